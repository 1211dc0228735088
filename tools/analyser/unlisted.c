#include "unlisted.h"

#include <string.h>

/* A new set of what the pattern's first group matches in the file. */
static GHashTable *captures(const char *path, const char *pattern)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return found;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_hash_table_add(found, g_match_info_fetch(match, 1));
    return found;
}

static gboolean is_no_macro_of(void *word, void *value G_GNUC_UNUSED, void *known)
{
    return !g_regex_match_simple("\\A[A-Z][A-Z0-9_]+\\z", word, G_REGEX_RAW, 0) ||
           !g_hash_table_contains(known, word);
}

bool unlisted_is_public(const char *path, const GPtrArray *installed)
{
    static const char first_word[] = "^(?!typedef)(\\w+)[ \\t][\\w \\t*]+\\(";
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GHashTable) included = NULL;
    g_autoptr(GHashTable) macros = NULL;
    bool exports = false;
    for (guint i = 0; i < installed->len; i++) {
        g_autofree char *own_folder = g_path_get_dirname(installed->pdata[i]);
        if (!g_str_equal(own_folder, folder))
            continue;
        included = included ? included : captures(path, "^\\s*#\\s*include\\s*\"([^\"]+)\"");
        macros = macros ? macros : captures(path, first_word);
        const char *name = (const char *)installed->pdata[i] + strlen(folder) + 1;
        if (!g_hash_table_remove(included, name))
            continue;
        g_autoptr(GHashTable) known = captures(installed->pdata[i], first_word);
        exports |= g_hash_table_size(macros) && !g_hash_table_find(macros, is_no_macro_of, known);
    }
    return exports && g_hash_table_size(included) == 0;
}
