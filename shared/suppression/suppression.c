#include "suppression/suppression.h"

#include "base/text.h"

#include <string.h>

#define MAX_LINE_BYTES 1000
#define COMMENT "(?:\\s+#.*)?$"
/* A word with neither a wildcard nor an id's digits is a slip, which would silently match none. */
#define BY_ID "^\\s*([\\w-]+-[0-9a-f]{8}|[\\w-]*[*?][\\w*?-]*)\\s*" COMMENT
#define BY_PLACE "^\\s*([\\w*?-]+)\\s+in\\s+([^#\\s].*?)\\s*" COMMENT

/* The line's patterns, from position 1 on, if it has this form. Else the vector is short. */
static GStrv split(const char *form, const char *line)
{
    return g_regex_split_simple(form, line, G_REGEX_CASELESS, 0);
}

static bool check_line(const char *line, int number, GError **error)
{
    if (strlen(line) > MAX_LINE_BYTES)
        return fail(error, FAULT_INVALID, "line %d is longer than %d bytes", number,
                    MAX_LINE_BYTES);
    return g_regex_match_simple(BY_ID "|" BY_PLACE, line, G_REGEX_CASELESS, 0) ||
           fail(error, FAULT_INVALID,
                "line %d must be a finding's id, or read like \"memory-leak in parse_*\"", number);
}

Json *suppressions_read(const char *bytes, size_t size, GError **error)
{
    if (size > SUPPRESSIONS_MAX_BYTES || !g_utf8_validate_len(bytes, size, NULL)) {
        fail(error, FAULT_INVALID, "it must be saved as UTF-8, in at most %d KiB",
             SUPPRESSIONS_MAX_BYTES >> 10);
        return NULL;
    }
    g_autofree char *text = g_strndup(bytes, size);
    g_auto(GStrv) lines = text_lines(text);
    g_autoptr(Json) kept = json_array();
    for (int i = 0, count = 0; lines[i]; i++) {
        const char *line = g_strstrip(g_strdelimit(lines[i], "\t", ' '));
        if (!*line || *line == '#')
            continue;
        if (!check_line(line, i + 1, error))
            return NULL;
        if (++count > SUPPRESSIONS_MAX_LINES) {
            fail(error, FAULT_INVALID, "it holds more than %d suppressions; use wildcards",
                 SUPPRESSIONS_MAX_LINES);
            return NULL;
        }
        json_append(kept, json_string(line));
    }
    return g_steal_pointer(&kept);
}

bool suppressions_check(const Json *lines, GError **error)
{
    int number = 0;
    json_each (line, lines) {
        if (!check_line(json_text(line), ++number, error))
            return false;
    }
    return true;
}

static bool fits_in_any_case(const char *pattern, const char *text)
{
    g_autofree char *lower_pattern = g_ascii_strdown(pattern, -1);
    g_autofree char *lower_text = g_ascii_strdown(text, -1);
    return g_pattern_match_simple(lower_pattern, lower_text);
}

/* A fingerprint counts only when it is given in full: "access-*" is no kind of bug. */
static bool names(const char *pattern, const Json *finding)
{
    json_each (fingerprint, json_get(finding, "fingerprints")) {
        if (g_ascii_strcasecmp(pattern, json_text(fingerprint)) == 0)
            return true;
    }
    return fits_in_any_case(pattern, json_get_text(finding, "id"));
}

static bool covers(const char *line, const Json *finding)
{
    g_auto(GStrv) id = split(BY_ID, line);
    if (g_strv_length(id) > 1)
        return names(id[1], finding);
    g_auto(GStrv) place = split(BY_PLACE, line);
    return g_strv_length(place) > 2 && fits_in_any_case(place[1], json_get_text(finding, "kind")) &&
           (g_pattern_match_simple(place[2], json_get_text(finding, "function")) ||
            g_pattern_match_simple(place[2], json_get_text(finding, "file")));
}

const char *suppressions_match(const Json *lines, const Json *finding)
{
    json_each (line, lines) {
        if (covers(json_text(line), finding))
            return json_text(line);
    }
    return NULL;
}
