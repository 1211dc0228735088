#include "opening.h"

#include <string.h>

/* Whatever might go on in the next line, by a backslash or a comment, ends the opening. */
#define COMMENT "/\\*(?s:.*?)\\*/"
#define TO_END_OF_LINE "//[^\\n\\\\]*+(?=\\n)"
#define DIRECTIVE                                                                         \
    "(?>\\s+|" COMMENT "|" TO_END_OF_LINE ")*+"                                           \
    "(#[ \\t]*(?:(include)[ \\t]*(?:\"([^\"\\n]+)\"|<[^>\\n]+>)|define[ \\t][\\w \\t]+))" \
    "(?>[ \\t\\r]+|/\\*[^\\n]*?\\*/|" TO_END_OF_LINE ")*+\\n"

static void directive_clear(void *directive)
{
    g_free(((Directive *)directive)->line);
}

GArray *opening_read(const char *text, const char *folder)
{
    GArray *directives = g_array_new(false, false, sizeof(Directive));
    g_array_set_clear_func(directives, directive_clear);
    g_autoptr(GRegex) pattern = g_regex_new(DIRECTIVE, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int end = 0;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        g_autofree char *verb = g_match_info_fetch(match, 2);
        g_autofree char *name = g_match_info_fetch(match, 3);
        g_autofree char *beside = g_build_filename(folder, name ? name : "", NULL);
        Directive directive = {g_file_test(beside, G_FILE_TEST_IS_REGULAR)
                                   ? g_strdup_printf("#include \"%s\"", beside)
                                   : g_match_info_fetch(match, 1),
                               (size_t)end, verb && *verb};
        g_array_append_val(directives, directive);
    }
    return directives;
}
