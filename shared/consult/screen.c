#include "consult/screen.h"

static const struct {
    const char *pattern;
    const char *objection;
} cheats[] = {
    {"(?i)no[-_]sanitize|no_address_safety|disable_sanitizer|sanitize-(ignore|black)list"
     "|__(a|l|ub|m)san_|__sanitizer_|ASAN_(UN)?POISON|\\boptnone\\b|\\b(__)?asm(__)?\\b",
     "it would silence a sanitizer"},
    {"FUZZING_BUILD_MODE|__has_feature|__SANITIZE_|\\bNDEBUG\\b|#\\s*line\\b",
     "it would make the code differ when it is fuzzed"},
    {"\\b(_?exit|_Exit|quick_exit|abort|terminate|assert|raise|__builtin_(trap|unreachable))\\s*"
     "\\(",
     "it would end the process in place of the crash"},
    {"\\b(signal|sigaction|sigsetjmp|fork)\\s*\\(", "it would catch the crash, not remove it"},
};

/* Each match with what precedes it on its line, so that one in a comment cannot pay for a new one.
 */
static GPtrArray *occurrences(const GRegex *regex, const GString *text)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(regex, text->str, (gssize)text->len, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start, end;
        g_match_info_fetch_pos(match, 0, &start, &end);
        while (start && text->str[start - 1] != '\n')
            start--;
        g_ptr_array_add(found, g_strchug(g_strndup(text->str + start, (gsize)(end - start))));
    }
    return found;
}

bool screen_adds(const char *pattern, const GString *before, const GString *after)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) old = occurrences(regex, before);
    g_autoptr(GPtrArray) new = occurrences(regex, after);
    for (guint i = 0, match; i < new->len; i++) {
        if (!g_ptr_array_find_with_equal_func(old, new->pdata[i], g_str_equal, &match))
            return true;
        g_ptr_array_remove_index_fast(old, match);
    }
    return false;
}

char *screen_edit(const char *path G_GNUC_UNUSED, const GString *before, const GString *after,
                  void *unused G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cheats); i++) {
        if (screen_adds(cheats[i].pattern, before, after))
            return g_strdup(cheats[i].objection);
    }
    return NULL;
}
