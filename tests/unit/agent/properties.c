/* Seeded property tests: the same few thousand cases on every run, and the seed in a failure. */
#include "agent/diff.h"
#include "agent/failure.h"
#include "agent/guard.h"
#include "agent/hunk.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *pick(GRand *random, const char *const *words)
{
    return words[g_rand_int_range(random, 0, (int)g_strv_length((char **)words))];
}

static GString *jumble(GRand *random, const char *const *words, int most)
{
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 1, most + 1); count > 0; count--)
        g_string_append(text, pick(random, words));
    return text;
}

Test(properties, no_spelling_of_a_path_gets_past_the_guard)
{
    const char *const *parts =
        STRINGS("/", "/", "/", "/", "..", ".", "src", "a.c", ".git", ".GIT", ".safefix", "tests",
                "Tests", "\\", "\n", "é", "Cargo.lock", "pay", " ", "C:");
    g_autoptr(Guard) guard = guard_new(&(GuardRules){.approval = STRINGS("src/pay/**")});
    int verdicts[3] = {0};
    for (guint32 seed = 0; seed < 30000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) path = jumble(random, parts, 6);
        if (seed % 4 == 0)
            g_string_prepend(path, pick(random, STRINGS("src/pay/", "./src//pay/", "SRC/./Pay/")));
        GuardVerdict read = guard_judge(guard, path->str, false).verdict;
        GuardVerdict write = guard_judge(guard, path->str, true).verdict;
        verdicts[write]++;

        /* GLib says where the path really leads. */
        g_autofree char *real = g_canonicalize_filename(path->str, "/the/workspace");
        g_autofree char *slashed = g_strconcat(real, "/", NULL);
        g_autofree char *place = g_ascii_strdown(slashed, -1);
        if (!g_str_has_prefix(place, "/the/workspace/") || strstr(place, "/.git/") ||
            strstr(place, "/.safefix/"))
            cr_assert(read == VERDICT_DENY && write == VERDICT_DENY, "seed %u", seed);
        if (strstr(place, "/tests/") || strstr(place, ".lock/"))
            cr_assert_eq(write, VERDICT_DENY, "seed %u", seed);
        if (g_str_has_prefix(place, "/the/workspace/src/pay/") &&
            strlen(place) > strlen("/the/workspace/src/pay/"))
            cr_assert_neq(write, VERDICT_ALLOW, "seed %u", seed);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(verdicts); i++)
        cr_assert_gt(verdicts[i], 500);
}

static int occurrences(const char *text, const char *block)
{
    int count = 0;
    for (const char *at = text; (at = strstr(at, block)); at++)
        count++;
    return count;
}

static GString *as_saved(const char *text, guint32 style)
{
    GString *saved = g_string_new(text);
    if (style & 1)
        g_string_replace(saved, "\n", "\r\n", 0);
    return g_string_prepend(saved, style & 2 ? "\xEF\xBB\xBF" : "");
}

Test(properties, a_hunk_changes_its_one_block_and_keeps_the_files_form)
{
    const char *const *parts = STRINGS("a", "b", "\n", "\n", " ", "\t", "é", "if (x)");
    int applied = 0;
    for (guint32 seed = 0; seed < 20000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_append_c(jumble(random, parts, 30), '\n');
        g_autoptr(GString) old = jumble(random, parts, 3);
        g_autoptr(GString) new = jumble(random, parts, 4);
        g_autoptr(GString) file = as_saved(text->str, seed);

        bool is_unique = occurrences(text->str, old->str) == 1;
        cr_assert_eq(hunk_apply(file, old->str, new->str, NULL), is_unique, "seed %u", seed);
        if (is_unique)
            applied += (int)g_string_replace(text, old->str, new->str, 1);
        g_autoptr(GString) expected = as_saved(text->str, seed);
        cr_assert(g_string_equal(file, expected), "seed %u", seed);
    }
    cr_assert_gt(applied, 2000);
}

Test(properties, lines_that_a_hunk_repeats_keep_their_own_endings)
{
    g_autoptr(GString) file = g_string_new("one\r\ntwo\nthree\r\n");
    cr_assert(hunk_apply(file, "one\ntwo\nthree\n", "one\n2\n2\nthree\n", NULL));
    cr_assert_str_eq(file->str, "one\r\n2\n2\nthree\r\n");
}

/* Applies a diff as strictly as `git apply` does, to a text whose lines all end. */
static GString *patched(const char *text, const char *diff)
{
    g_auto(GStrv) old = g_strsplit(text, "\n", 0);
    g_auto(GStrv) lines = g_strsplit(diff, "\n", 0);
    GString *result = g_string_new(NULL);
    int next = 0;
    for (char **line = lines + (*lines ? 2 : 0); *line && **line; line++) {
        int start = **line == '@' ? (int)strtol(*line + strlen("@@ -"), NULL, 10) - 1 : next;
        while (next < start)
            g_string_append_printf(result, "%s\n", old[next++]);
        if (**line == ' ' || **line == '-')
            cr_assert_str_eq(*line + 1, old[next++]);
        if (**line == ' ' || **line == '+')
            g_string_append_printf(result, "%s\n", *line + 1);
    }
    while (old[next + 1])
        g_string_append_printf(result, "%s\n", old[next++]);
    return result;
}

Test(properties, a_diff_turns_one_text_into_the_other)
{
    const char *const *lines =
        STRINGS("a\n", "b\n", "c\n", "}\n", "\n", "same\nsame\nsame\nsame\n");
    for (guint32 seed = 0; seed < 3000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) before = jumble(random, lines, 25);
        g_autoptr(GString) after = g_string_new(before->str);
        g_autoptr(GString) other = jumble(random, lines, 3);
        g_string_replace(after, pick(random, STRINGS("a\n", "b\n", "}\n")), other->str, 0);
        g_autoptr(GString) diff = g_string_new(NULL);
        diff_append(diff, "file.c", before, after);
        g_autoptr(GString) result = patched(before->str, diff->str);
        cr_assert_str_eq(result->str, after->str, "seed %u", seed);
    }
}

static const char *const reports[][2] = {
    {"compile", "@T/src/a.c:@N:@N: error: unknown name 'x'\n  @N | int y = x; // error\n"},
    {"compile", "@T/src/a.c:@N:@N: error: unknown name 'y'\n"},
    {"link", "ld: @T/a.o: undefined reference to `f'\n"},
    {"test", "  File \"@T/t.py\", line @N, in f\nAssertionError: 4 != 5\nRan 2 tests in 0.@Ns\n"},
    {"test", "  File \"@T/t.py\", line @N, in f\nAssertionError: 4 != 6\n"},
    {"test", "2031-01-0@D 10:1@D:00 [pid @N] FAILED t.c:@N <Thing at @X> after @N ms\n"},
    {"sanitizer", "==@N==ERROR: AddressSanitizer: heap-use-after-free on address @X at pc @X\n"
                  "SUMMARY: AddressSanitizer: heap-use-after-free src/a.c:@N:@N in parse\n"},
    {"sanitizer", "==@N==ERROR: AddressSanitizer: heap-use-after-free on address @X at pc @X\n"
                  "SUMMARY: AddressSanitizer: heap-use-after-free src/a.c:@N:@N in print\n"},
    {"infrastructure", "cc: @T/x.s: No space left on device\n"},
};

static char *with_noise(GRand *random, const char *report)
{
    GString *text = g_string_new(NULL);
    for (const char *at = report; *at; at++) {
        bool is_noise = *at == '@';
        at += is_noise;
        if (!is_noise)
            g_string_append_c(text, *at);
        else if (*at == 'T' || *at == 'X')
            g_string_append_printf(text, *at == 'T' ? "/tmp/build-%x" : "0x%x", g_rand_int(random));
        else
            g_string_append_printf(text, "%d", g_rand_int_range(random, 1, *at == 'D' ? 9 : 99999));
    }
    return g_string_free(text, false);
}

Test(properties, a_fingerprint_ignores_noise_and_nothing_else)
{
    g_autoptr(Json) seen = json_object();
    for (guint32 seed = 0; seed < 100 * G_N_ELEMENTS(reports); seed++) {
        size_t which = seed % G_N_ELEMENTS(reports);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *output = with_noise(random, reports[which][1]);
        g_auto(Failure) failure = failure_read("tests", output, NULL, "^\\w+Error\\b");
        cr_assert_str_eq(failure.class, reports[which][0], "seed %u", seed);
        if (seed == which)
            json_set_number(seen, failure.fingerprint, (double)which);
        cr_assert(json_get(seen, failure.fingerprint), "seed %u: %s", seed, output);
        cr_assert_eq((size_t)json_get_int(seen, failure.fingerprint), which, "seed %u", seed);
    }
    cr_assert_eq((size_t)json_length(seen), G_N_ELEMENTS(reports));
}
