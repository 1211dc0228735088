#include "agent/browse.h"

#include "base/text.h"
#include "llm/redact.h"

#include <string.h>

#define MAX_LINE_CHARACTERS 200
#define MAX_NOTE_BYTES 200

typedef struct Walk Walk;
struct Walk {
    const Browser *browser;
    void (*visit)(Walk *walk, const char *file);
    const char *query;
    GString *text;
};

static bool is_full(const Walk *walk)
{
    return walk->text->len + MAX_NOTE_BYTES > walk->browser->max_bytes;
}

/* The paths in a folder that may be read, a folder's with a final slash. */
static GStrv entries_of(const Browser *browser, const char *folder, GError **error)
{
    g_auto(GStrv) names = desk_list(browser->desk, folder, error);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_strconcat(folder, *folder ? "/" : "", *name, NULL);
        if (guard_judge(browser->guard, path, false).verdict == VERDICT_ALLOW)
            g_strv_builder_add(paths, path);
    }
    return names ? g_strv_builder_end(paths) : NULL;
}

/* The guard's limit on the length of a path bounds the depth. */
static void walk_entries(Walk *walk, char *const *paths)
{
    for (; paths && *paths && !is_full(walk) && stop_check(walk->browser->stop, NULL); paths++) {
        if (!g_str_has_suffix(*paths, "/")) {
            walk->visit(walk, *paths);
            continue;
        }
        g_autofree char *folder = guard_tidy(*paths);
        g_auto(GStrv) inner = entries_of(walk->browser, folder, NULL);
        walk_entries(walk, inner);
    }
}

static void note_path(Walk *walk, const char *path)
{
    g_string_append_printf(walk->text, "%s\n", path);
}

char *browse_list(const Browser *browser, const char *path, GError **error)
{
    g_auto(GStrv) paths = entries_of(browser, path, error);
    if (!paths)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    Walk walk = {browser, note_path, .text = text};
    walk_entries(&walk, paths);
    if (is_full(&walk)) {
        g_string_assign(text, "There are too many files to list; these are directly inside.\n");
        char **next = paths;
        while (*next && !is_full(&walk))
            note_path(&walk, *next++);
        if (*next)
            g_string_append_printf(text, "and %u more; use search_text\n", g_strv_length(next));
    }
    return redact(text->str, -1, browser->key, G_MAXSIZE);
}

static bool is_binary(const GString *bytes)
{
    return memchr(bytes->str, '\0', bytes->len) != NULL;
}

static char *redacted_text(const Browser *browser, const GString *bytes)
{
    g_autofree char *text = text_decode(bytes->str);
    return redact(text, -1, browser->key, G_MAXSIZE);
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

char *browse_read(const Browser *browser, const char *path, int first, int last, GError **error)
{
    g_autoptr(GString) bytes = desk_read(browser->desk, path, error);
    if (!bytes)
        return NULL;
    if (is_binary(bytes)) {
        fail(error, FAULT_INVALID, "%s is not a text file", path);
        return NULL;
    }
    g_autofree char *text = redacted_text(browser, bytes);
    first = MAX(first, 1);
    const char *from = NULL, *to = NULL;
    int count = 0, shown = 0;
    for (const char *line = text; *line; line = next_line(line)) {
        from = ++count == first ? line : from;
        bool fits = from && (size_t)(next_line(line) - from) + MAX_NOTE_BYTES <= browser->max_bytes;
        if (count == first || (fits && (!last || count <= last))) {
            to = next_line(line);
            shown = count;
        }
    }
    if (from)
        return g_strdup_printf("Lines %d to %d of %d:\n%.*s", first, shown, count, (int)(to - from),
                               from);
    if (count == 0)
        return g_strdup("The file is empty.");
    fail(error, FAULT_INVALID, "%s has only %d lines", path, count);
    return NULL;
}

static void search_file(Walk *walk, const char *path)
{
    g_autoptr(GString) bytes = desk_read(walk->browser->desk, path, NULL);
    g_autofree char *sought = bytes ? text_encode_like(walk->query, bytes->str) : NULL;
    if (!sought || !strstr(bytes->str, sought) || is_binary(bytes))
        return;
    /* Matching the redacted text keeps a search from spelling a secret out letter by letter. */
    g_autofree char *text = redacted_text(walk->browser, bytes);
    int number = 1;
    for (const char *line = text; *line && !is_full(walk); line = next_line(line), number++) {
        size_t length = strcspn(line, "\n");
        if (!memmem(line, length, walk->query, strlen(walk->query)))
            continue;
        g_autofree char *shown = redact(line, (gssize)length, "", MAX_LINE_CHARACTERS);
        g_string_append_printf(walk->text, "%s:%d: %s\n", path, number, shown);
    }
}

char *browse_search(const Browser *browser, const char *path, const char *query, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Walk walk = {browser, search_file, query, text};
    if (desk_has_file(browser->desk, path)) {
        search_file(&walk, path);
    } else {
        g_auto(GStrv) paths = entries_of(browser, path, error);
        if (!paths)
            return NULL;
        walk_entries(&walk, paths);
    }
    if (is_full(&walk))
        g_string_append(text, "There may be more; narrow the query or the path.\n");
    return redact(text->str, -1, browser->key, G_MAXSIZE);
}
