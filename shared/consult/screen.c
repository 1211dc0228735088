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

static int count(const GRegex *regex, const GString *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    int found = 0;
    g_regex_match_full(regex, text->str, (gssize)text->len, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL))
        found++;
    return found;
}

char *screen_edit(const char *path G_GNUC_UNUSED, const GString *before, const GString *after,
                  void *unused G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cheats); i++) {
        g_autoptr(GRegex) regex = g_regex_new(cheats[i].pattern, G_REGEX_RAW, 0, NULL);
        if (count(regex, after) > count(regex, before))
            return g_strdup(cheats[i].objection);
    }
    return NULL;
}
