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
