#include "tinyconf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                            \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            exit(1);                                                \
        }                                                           \
    } while (0)

static tinyconf *parse(const char *text, tinyconf_flags flags, tinyconf_error *error)
{
    return tinyconf_parse(text, strlen(text), flags, error);
}

static void reads_values(void)
{
    tinyconf *conf =
        parse("; note\n[Net]\nPort = 80 \nname = \"a\\t\\x42\"\n", TINYCONF_FOLD_CASE, NULL);
    CHECK(conf);
    CHECK(tinyconf_count(conf) == 2);
    CHECK(tinyconf_get_int(conf, "net.port", 0) == 80);
    CHECK(tinyconf_get_int(conf, "net.name", -1) == -1);
    CHECK(strcmp(tinyconf_get(conf, "net.name"), "a\tB") == 0);
    CHECK(!tinyconf_get(conf, "port"));
    tinyconf_free(conf);
}

static void reports_errors(void)
{
    tinyconf_error error;
    CHECK(!parse("a = 1\na = 2\n", TINYCONF_NO_DUPLICATES, &error));
    CHECK(error.line == 2);
    CHECK(!parse("a = \"open\n", TINYCONF_DEFAULT, &error));
    CHECK(strstr(error.message, "quote"));
    CHECK(!parse("[net\n", TINYCONF_DEFAULT, NULL));
}

int main(void)
{
    reads_values();
    reports_errors();
    return 0;
}
