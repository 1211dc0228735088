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
        g_autoptr(Json) lines = suppressions_scan(cases[i].text, strlen(cases[i].text), NULL);
        cr_assert_not_null(lines, "%s", cases[i].text);
        cr_expect(suppressions_check(lines, NULL));
        cr_expect_eq(suppressions_match(lines, finding) != NULL, cases[i].covers, "%s",
                     cases[i].text);
    }
}

static bool covers(const char *text, const char *key, const char *other_value)
{
    g_autoptr(Json) finding = json_parse(FINDING, -1, NULL);
    if (key)
        json_set_text(finding, key, other_value);
    g_autoptr(Json) lines = suppressions_scan(text, strlen(text), NULL);
    return suppressions_match(lines, finding) != NULL;
}

Test(suppression, a_pasted_line_covers_its_finding_and_no_other)
{
    static const char *const cases[][2] = {
        {"  memory-leak in box::Lid::operator[] (src/my box.c:7), severity low", "file"},
        {"memory-leak in box::Lid::operator[] (src/my box.c:9), severity low, in the baseline",
         "kind"},
        {"**Result:** found a bug: memory-leak in box::Lid::operator\\[\\] (src/my box.c:7).",
         "file"},
        {"Result: found 2 bugs, the gravest: memory-leak in box::Lid::operator[] (src/my box.c)",
         "file"},
        {"# memory-leak in `box::Lid::operator[]`", "function"},
        {"- memory-leak in box::Lid::operator[]", "function"},
        {"[warn] f crashed: memory-leak in box::Lid::operator[]:7 < box::open:3 < main",
         "function"},
        {"12 inputs got no further than the memory-leak in box::Lid::operator[]; and so",
         "function"},
        {"    output/box-77d01c3e/findings/memory-leak-0123abcd/crash_info.md", "id"},
        {"'my timeout-77d01c3e/findings/memory-leak-0123abcd/crash_info.md'", "id"},
        {"<- triage ok bug: memory-leak in other, see findings/memory-leak-0123abcd dt=1ms", "id"},
        {"<- triage ok another way to reach memory-leak-0123abcd dt=1ms", "id"},
        {"| [memory-leak-0123abcd](findings/memory-leak-0123abcd/crash_info.md) | `bug` |", "id"},
        {"memory-leak-0123abcd\tbug\tlow\tCWE-401", "id"},
        {"\x1B[31m  memory-leak in box::* (src/my box.c:7)\x1B[0m", "file"},
        {"- Finding: `memory-leak-0123abcd`", "id"},
        {"`memory-leak-0123abcd`\xC2\xA0# ours", "id"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect(covers(cases[i][0], NULL, NULL), "%s", cases[i][0]);
        cr_expect_not(covers(cases[i][0], cases[i][1], "other"), "%s", cases[i][0]);
    }
    cr_expect_not(covers("# memory-leak in box::Lid::operator[]", NULL, NULL));
    cr_expect_not(covers("## memory-leak in `box::Lid::operator[]`", NULL, NULL));
    cr_expect_not(covers("timeout in f # unlike memory-leak-0123abcd", NULL, NULL));
}

Test(suppression, a_bad_line_is_named_and_costs_no_other)
{
    static const char *const cases[][2] = {
        {"# first\n\nmemory-leak\ntimeout in f", "line 3"},
        {"leak:parse\ntimeout in f", "line 1"},
        {"memory-leak in # nowhere\ntimeout in f", "line 1"},
        {"timeout in f # caf\xE9\nmemory-leak-0123abc", "line 2"},
        {"timeout in f\nReport    output/box-77d01c3e/run_summary.md", "line 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) problems = json_array();
        g_autoptr(Json) lines = suppressions_scan(cases[i][0], strlen(cases[i][0]), problems);
        cr_expect(json_length(lines) == 1 && json_length(problems) == 1, "%s", cases[i][0]);
        cr_expect_not_null(strstr(json_text(json_first(problems)), cases[i][1]), "%s", cases[i][0]);
    }
    g_autoptr(Json) problems = json_array();
    g_autoptr(Json) none = suppressions_scan("\xFF\xFEm\0\n\0m\0", 8, problems);
    cr_expect_eq(json_length(problems), 1);
    cr_expect_not_null(strstr(json_text(json_first(problems)), "UTF-8"));
}

#define TWO_CAUSES                                                                         \
    "[{'id': 'bad-free-0000000a', 'kind': 'bad-free', 'function': 'drop', 'file': 'a.c', " \
    "'fingerprints': ['cause-0000000b'], 'aliases': ['bad-free-0000000a']}, "              \
    "{'id': 'bad-free-0000000c', 'kind': 'bad-free', 'function': 'drop', 'file': 'a.c', "  \
    "'fingerprints': ['cause-0000000d'], 'aliases': ['bad-free-0000000a', 'access-0000000e']}]"

Test(suppression, an_alias_covers_all_its_findings_and_says_so)
{
    static const struct {
        const char *line;
        int covered;
        bool warns;
    } cases[] = {
        {"bad-free-0000000a", 2, true},  {"bad-free in drop", 2, true},
        {"bad-free-*a", 2, false},       {"bad-free in a.c", 2, false},
        {"bad-free-0000000c", 1, false}, {"cause-0000000b", 1, false},
        {"access-0000000e", 1, false},   {"access-*", 0, false},
    };
    g_autofree char *text = g_strdelimit(g_strdup(TWO_CAUSES), "'", '"');
    g_autoptr(Json) findings = json_parse(text, -1, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) lines = suppressions_scan(cases[i].line, strlen(cases[i].line), NULL);
        int covered = 0;
        json_each (finding, findings)
            covered += suppressions_match(lines, finding) != NULL;
        g_autofree char *warning = suppression_overreach(cases[i].line, findings);
        cr_expect_eq(covered, cases[i].covered, "%s", cases[i].line);
        cr_expect_eq(warning != NULL, cases[i].warns, "%s", cases[i].line);
        cr_expect(!warning || g_str_has_suffix(warning, ": cause-0000000b, bad-free-0000000c"));
    }
}
