#include "suppression/suppression.h"

#include "base/text.h"

#include <string.h>

#define MAX_LINE_BYTES 1000
#define MAX_PROBLEMS 100
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

static bool check_line(const char *line, int number, GError **error)
{
    if (strlen(line) > MAX_LINE_BYTES)
        return fail(error, FAULT_INVALID, "line %d is longer than %d bytes", number,
                    MAX_LINE_BYTES);
    g_auto(Suppression) suppression = {0};
    return suppression_parse(line, &suppression) ||
           fail(error, FAULT_INVALID, "line %d " SUPPRESSIONS_FORMS, number);
}

static void complain(Json *problems, const char *text)
{
    if (problems && json_length(problems) < MAX_PROBLEMS)
        json_append(problems, json_string(text));
}

Json *suppressions_scan(const char *bytes, size_t size, Json *problems)
{
    Json *kept = json_array();
    if (size > SUPPRESSIONS_MAX_BYTES) {
        complain(problems, "it is larger than 1 MiB");
        return kept;
    }
    /* A comment may then be in any encoding. A name that is spoilt here matches nothing. */
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)size);
    g_auto(GStrv) lines = text_lines(text);
    bool is_garbled = false;
    for (int i = 0, count = 0; lines[i]; i++) {
        const char *line = g_strstrip(g_strdelimit(lines[i], "\t", ' '));
        g_autoptr(GError) error = NULL;
        if (!*line || suppression_is_comment(line))
            continue;
        if (!check_line(line, i + 1, &error)) {
            g_autofree char *advice =
                g_strdup_printf("line %d has a NUL or is not UTF-8; save the file as UTF-8", i + 1);
            if (!strstr(line, REPLACEMENT_CHARACTER))
                complain(problems, error->message);
            else if (!is_garbled) /* in UTF-16, every line is */
                complain(problems, advice);
            is_garbled |= strstr(line, REPLACEMENT_CHARACTER) != NULL;
        } else if (++count > SUPPRESSIONS_MAX_LINES) {
            complain(problems, "it holds more than " G_STRINGIFY(
                                   SUPPRESSIONS_MAX_LINES) " suppressions; use wildcards");
            break;
        } else {
            json_append(kept, json_string(line));
        }
    }
    return kept;
}

Json *suppressions_of_repository(const Folder *checkout, Json *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text =
        folder_read(checkout, SUPPRESSIONS_FILE, SUPPRESSIONS_MAX_BYTES, &error);
    if (text)
        return suppressions_scan(text->str, text->len, problems);
    if (!fault_is(error, FAULT_NOT_FOUND))
        complain(problems, error->message);
    return json_array();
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

const char *suppressions_match(const Json *lines, const Json *finding)
{
    json_each (line, lines) {
        g_auto(Suppression) suppression = {0};
        if (suppression_parse(json_text(line), &suppression) &&
            suppression_covers(&suppression, finding))
            return json_text(line);
    }
    return NULL;
}

char *suppression_overreach(const char *line, const Json *findings)
{
    g_auto(Suppression) suppression = {0};
    g_autofree char *text =
        suppression_parse(line, &suppression) ? suppression_text(&suppression) : NULL;
    if (!text || strpbrk(text, "*?"))
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    json_each (finding, findings) {
        /* A whole file is meant to have several. */
        bool is_by_file = !g_strcmp0(suppression.place, json_get_text(finding, "file"));
        if (is_by_file || !suppression_covers(&suppression, finding))
            continue;
        /* Its id may be the very alias that covers the others. */
        const char *id = json_get_text(finding, "id");
        bool is_shared = json_has_text(json_get(finding, "aliases"), id);
        g_string_append_printf(names, "%s%s", count++ ? ", " : "",
                               is_shared ? json_text(json_first(json_get(finding, "fingerprints")))
                                         : id);
    }
    return count > 1
               ? g_strdup_printf("\"%s\" covers %d findings; to accept only some, name them: %s",
                                 text, count, names->str)
               : NULL;
}
