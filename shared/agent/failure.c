#include "agent/failure.h"

#include "base/text.h"

#include <string.h>

#define MAX_LINES 40
#define MAX_LINE_CHARACTERS 300
#define MAX_PLACES 200
#define FALLBACK_LINES 8
#define FINGERPRINT_DIGITS 16
/* Opens the output of a check that says in its own words why it has failed. */
#define HEADLINE "Failed: "

/* The first row that any line matches gives the class. */
static const struct {
    const char *class;
    const char *pattern;
} signs[] = {
    {"infrastructure", "(?i)no space left on device|cannot allocate memory|command not found$"
                       "|could not resolve host|LeakSanitizer has encountered a fatal error"},
    {"sanitizer", "ERROR: \\w+Sanitizer|SUMMARY: \\w+|: runtime error: |ERROR: libFuzzer"},
    {"link", "undefined (reference|symbol)|duplicate symbol|multiple definition|cannot find -l"},
    {"compile",
     ":\\d+(:\\d+)?: (fatal )?error\\b|^error(\\[\\w+\\])?: |^(Syntax|Indentation)Error"},
    {"test", "(?i)\\bfail(ed|ure|s)?\\b|\\bassert|\\berror\\b|\\bexpected\\b|^not ok\\b|\\bpanic"},
};

static const char noise[] =
    "(?:/var)?/tmp/[^" RAW_SPACE ":\"')]*"
    "|\\b0x[[:xdigit:]]+|\\bBuildId: \\w+"
    "|\\d{4}-\\d\\d-\\d\\d[T ][\\d:.]+Z?|\\b\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?"
    "|\\b\\d+(?:\\.\\d+)? ?(?:[mnu]?s|secs?|seconds?)\\b"
    "|==\\d+==|(?i:\\b(?:pid|process|thread|line)[ =:]+T?)\\d+"
    "|(?<=\\w)(?::\\d+)+|(?<=\\w\\()\\d+(?:,\\d+)?(?=\\))";

bool failure_quotes_source(const char *line)
{
    return line[strspn(line, " 0123456789")] == '|';
}

/* Sorted, because parallel builds and test runners report in any order. */
static char *fingerprint_of(const char *check, const char *class, char *const *lines)
{
    g_autoptr(GRegex) varying = g_regex_new(noise, G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) steady = g_ptr_array_new_with_free_func(g_free);
    for (; *lines; lines++) {
        char *line = g_regex_replace_literal(varying, *lines, -1, 0, "#", 0, NULL);
        g_ptr_array_add(steady, line ? line : g_strdup(""));
    }
    g_ptr_array_sort(steady, text_compare);
    g_ptr_array_add(steady, NULL);
    g_autofree char *joined = g_strjoinv("\n", (char **)steady->pdata);
    g_autofree char *all = g_strjoin("\n", check, class, joined, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    return g_strndup(digest, FINGERPRINT_DIGITS);
}

static GStrv lines_matching(char *const *lines, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (int count = 0; *lines && count < MAX_LINES; lines++) {
        if (failure_quotes_source(*lines) || !g_regex_match(regex, *lines, 0, NULL))
            continue;
        g_autofree char *line = text_printable(*lines, -1, MAX_LINE_CHARACTERS);
        g_strv_builder_add(found, g_strstrip(line));
        count++;
    }
    return g_strv_builder_end(found);
}

/* Takes `telling` over. */
static GStrv with_headline(GStrv telling, const char *headline)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_autofree char *line = text_printable(headline, -1, MAX_LINE_CHARACTERS);
    g_strv_builder_add(all, line);
    g_strv_builder_addv(all, (const char **)telling);
    g_strfreev(telling);
    return g_strv_builder_end(all);
}

Failure failure_read(const char *check, const char *output, const char *class, const char *pattern)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", 0);
    g_auto(GStrv) telling = NULL;
    const char *shown = "test";
    for (size_t i = 0; i < G_N_ELEMENTS(signs) && !(telling && *telling); i++) {
        bool is_last = i + 1 == G_N_ELEMENTS(signs);
        g_autofree char *both = g_strjoin("|", signs[i].pattern, is_last ? pattern : NULL, NULL);
        g_strfreev(telling);
        telling = lines_matching(lines, both);
        shown = signs[i].class;
    }
    if (*telling && g_str_has_prefix(output, HEADLINE) && !g_str_has_prefix(*telling, HEADLINE))
        telling = with_headline(telling, *lines);
    if (!*telling) {
        guint count = g_strv_length(lines);
        g_strfreev(telling);
        telling = lines_matching(lines + count - MIN(count, FALLBACK_LINES), "\\S");
    }
    class = class ? class : shown;
    /* How far a check got before its time was up is chance. */
    bool is_timeout = g_str_equal(class, "timeout");
    char *fingerprint = fingerprint_of(check, class, is_timeout ? (char *[]){NULL} : telling);
    return (Failure){class, g_steal_pointer(&telling), fingerprint};
}

void failure_clear(Failure *failure)
{
    g_clear_pointer(&failure->lines, g_strfreev);
    g_clear_pointer(&failure->fingerprint, g_free);
}

Json *failure_places(const char *output)
{
    g_autoptr(GRegex) place = g_regex_new(
        "(?<![\\w./+-])([\\w./+-]{1,300}+)(?<=[a-zA-Z])(?::|\", line |\\()(\\d{1,7})\\b",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    Json *places = json_array();
    g_regex_match(place, output, 0, &match);
    for (int count = 0; count < MAX_PLACES && g_match_info_matches(match); count++) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        g_autofree char *line = g_match_info_fetch(match, 2);
        Json *row = json_append(places, json_object());
        json_set_text(row, "path", path);
        json_set_number(row, "line", g_ascii_strtod(line, NULL));
        g_match_info_next(match, NULL);
    }
    return places;
}
