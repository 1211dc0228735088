#include "suppression/suppression.h"

#include <criterion/criterion.h>
#include <string.h>

#define FINDING                                                      \
    "{\"id\": \"memory-leak-0123abcd\", \"kind\": \"memory-leak\", " \
    "\"fingerprints\": [\"release-77d01c3e\"], "                     \
    "\"function\": \"box::Lid::operator[]\", \"file\": \"src/my box.c\"}"

Test(suppression, a_line_covers_a_finding_by_its_id_or_by_its_kind_and_place)
{
    static const struct {
        const char *text;
        bool covers;
    } cases[] = {
        {"memory-leak-0123abcd", true},
        {"MEMORY-LEAK-0123ABCD # known", true},
        {"memory-leak-0123abce", false},
        {"memory-leak-*", true},
        {"Memory-Leak IN box::Lid::operator[]\t# by design", true},
        {"* in src/my box.c", true},
        {"memory-* in src/*", true},
        {"memory-leak in BOX::*", false},
        {"timeout in *", false},
        {"Release-77D01C3E", true},
        {"release-*", false},
        {"# memory-leak-0123abcd", false},
        {"\xEF\xBB\xBF# saved on Windows\r\n\r\n  memory-leak-0123abcd  \r\n", true},
        {"", false},
    };
    g_autoptr(Json) finding = json_parse(FINDING, -1, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) lines = suppressions_read(cases[i].text, strlen(cases[i].text), NULL);
        cr_assert_not_null(lines, "%s", cases[i].text);
        cr_expect(suppressions_check(lines, NULL));
        cr_expect_eq(suppressions_match(lines, finding) != NULL, cases[i].covers, "%s",
                     cases[i].text);
    }
}

Test(suppression, a_file_that_would_match_nothing_by_mistake_is_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"# first\n\nmemory-leak\n", "line 3"},
        {"leak:parse", "line 1"},
        {"memory-leak in # nowhere", "line 1"},
        {"\xFF\xFEm", "UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Json) lines = suppressions_read(cases[i][0], strlen(cases[i][0]), &error);
        cr_assert_null(lines, "%s", cases[i][0]);
        cr_expect_not_null(strstr(error->message, cases[i][1]), "%s", error->message);
    }
}
