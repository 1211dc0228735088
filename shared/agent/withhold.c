#include "agent/withhold.h"

#include "agent/desk.h"
#include "agent/guard.h"
#include "base/text.h"

#include <string.h>

/* What follows a path: in compilers and traces, in Maven, in the linker, in Python. */
#define POSITION ":\\[?\\d|:\\(|\", line \\d"
/* The margin of the source that a compiler quotes. */
#define MARGIN "^ *\\d* \\|"
#define BEFORE_PATH "/ \t\"'(["
#define MIN_QUOTE_BYTES 4
#define MAX_QUOTE_BYTES 1024

typedef struct {
    const Sharing *sharing;
    const Folder *source;
    GHashTable *files;  /* the withheld ones that the text names, and whether each is text */
    GHashTable *quotes; /* their lines, stripped */
} Reading;

/* A Java trace, or a compiler in the file's own folder, gives only the name. */
static const char *withheld_by_name(const Sharing *sharing, const char *name)
{
    for (guint i = 0; i < sharing->withheld->len; i++) {
        const char *slash = strrchr(sharing->withheld->pdata[i], '/');
        if (slash && g_str_equal(slash + 1, name))
            return sharing_has_name(sharing, name) ? NULL : sharing->withheld->pdata[i];
    }
    return NULL;
}

/* The withheld file whose path ends the text. A tool runs anywhere, so the longest ending wins. */
static const char *withheld_at_end(const Reading *reading, const char *text)
{
    const char *by_name = NULL;
    for (const char *at = text; *at; at++) {
        if (*at == '/' || (at > text && !strchr(BEFORE_PATH, at[-1])))
            continue;
        g_autofree char *path = guard_tidy(at);
        if (folder_has_file(reading->source, path))
            return sharing_has_spelled(reading->sharing, path) ? NULL : at;
        by_name = by_name ? by_name : withheld_by_name(reading->sharing, at);
    }
    return by_name;
}

/* Whether it is a text file. A program's name may stand before a position in its source. */
static bool take_quotes(Reading *reading, const char *path)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(reading->files, path, NULL, &known))
        return known != NULL;
    g_autoptr(GString) bytes = folder_read(reading->source, path, DESK_MAX_FILE_BYTES, NULL);
    bool is_text = !bytes || strlen(bytes->str) == bytes->len;
    g_hash_table_insert(reading->files, g_strdup(path), is_text ? reading : NULL);
    g_auto(GStrv) lines = text_lines(bytes && is_text ? bytes->str : "");
    for (char **line = lines; *line; line++) {
        if (strlen(g_strstrip(*line)) >= MIN_QUOTE_BYTES)
            g_hash_table_add(reading->quotes, g_strdup(*line));
    }
    return is_text;
}

static bool names_withheld(Reading *reading, const GRegex *position, const char *line)
{
    bool names = false;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(position, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int end = 0;
        g_match_info_fetch_pos(match, 0, &end, NULL);
        int start = MAX(end - GUARD_MAX_PATH_BYTES, 0);
        g_autofree char *before = g_strndup(line + start, (gsize)(end - start));
        const char *path = withheld_at_end(reading, before);
        names |= path && take_quotes(reading, path);
    }
    return names;
}

static bool ends_with_quote(const Reading *reading, const char *line)
{
    g_autofree char *text = g_strstrip(g_strdup(line));
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++) {
        bool may_start = i == 0 || (length - i <= MAX_QUOTE_BYTES && g_ascii_isspace(text[i - 1]));
        if (may_start && g_hash_table_contains(reading->quotes, text + i))
            return true;
    }
    return false;
}

char *withhold_quotes(const Sharing *sharing, const Folder *source, const char *text)
{
    if (!sharing)
        return g_strdup(text);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) quotes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reading reading = {sharing, source, files, quotes};
    g_autoptr(GRegex) position = g_regex_new(POSITION, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) margin = g_regex_new(MARGIN, G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree bool *held = g_new0(bool, g_strv_length(lines) + 1);
    for (int i = 0; lines[i]; i++)
        held[i] = names_withheld(&reading, position, lines[i]) ||
                  (i > 0 && held[i - 1] && g_regex_match(margin, lines[i], 0, NULL));
    for (int i = 0; lines[i]; i++) {
        if (held[i] || ends_with_quote(&reading, lines[i])) {
            g_free(lines[i]);
            lines[i] = g_strdup(WITHHELD_LINE);
        }
    }
    return g_strjoinv("\n", lines);
}
