"""Pieces of a small library, from which tests put together repositories that build in many ways."""

HEADER = """\
#include <stddef.h>
#ifdef __cplusplus
extern "C"
#endif
int tally_parse(const unsigned char *data, size_t size);
"""

BODY = """\
int tally_parse(const unsigned char *data, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == ',')
            count++;
    }
    return count;
}
"""

SOURCE = '#include "tally.h"\n' + BODY

# Compiles only after a build system has written config.h, so no lower rung can stand in.
CONFIGURED_SOURCE = '#include "config.h"\n' + SOURCE

# Reads past its input if that starts with '!'.
FAULTY_SOURCE = SOURCE.replace("int count = 0;", "int count = size && *data == '!' && data[size];")

HARNESS = """\
#include "tally.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    tally_parse(data, size);
    return 0;
}
"""

# Meets no fault, so that a job fuzzes enough for a result even if its other harness keeps crashing.
SOUND_HARNESS = HARNESS.replace("(data, size);", '((const unsigned char *)"a,b", size % 4);')

PROGRAM = "int main(void) { return 0; }\n"

PLAIN = {"tally.h": HEADER, "tally.c": SOURCE}

# Its seed meets its bug, so a job of any length finds that.
FAULTY = {**PLAIN, "tally.c": FAULTY_SOURCE, "fuzz/corpus/overflow": "!"}

# Most of its code takes several calls on one object.
JAR_HEADER = """\
typedef struct Jar Jar;
Jar *jar_parse(const char *text);
void jar_free(Jar *jar);
int jar_add(Jar *jar, int beans);
int jar_shake(Jar *jar);
int jar_find(const Jar *jar, const char *key);
"""
JAR_SOURCE = """\
#include "jar.h"
#include <stdlib.h>
struct Jar { unsigned beans, shakes; };
Jar *jar_parse(const char *text)
{
    Jar *jar = calloc(1, sizeof *jar);
    for (; jar && *text; text++)
        if (*text == 'o')
            jar->beans++;
    return jar;
}
void jar_free(Jar *jar) { free(jar); }
int jar_add(Jar *jar, int beans)
{
    if (beans < 0 || beans > 9)
        return -1;
    jar->beans += beans;
    return 0;
}
int jar_shake(Jar *jar)
{
    if (jar->beans > 3 && jar->shakes++)
        jar->beans /= 2;
    return 0;
}
int jar_find(const Jar *jar, const char *key)
{
    if (jar->shakes && *key == 'k')
        return jar->beans;
    return -1;
}
"""
