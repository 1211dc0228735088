#include "runner/triage/manual.h"

#include "runner/triage/excerpt.h"
#include "workspace/tree.h"

#include <string.h>

/* HTML is left out: where it is generated from the headers, it lists private classes too. */
#define PAGE "(^|/)README$|\\.(md|markdown|rst|adoc|asciidoc|texi|texinfo|pod|dox|txt|3)$"
#define NO_MANUAL "(^|/)(CMakeLists|change|news|history|todo)[^/]*$"
#define MAX_PAGE_BYTES (2 << 20)
#define OPENING_BYTES 1024
#define MAX_PAGES 500

typedef struct {
    const Folder *checkout;
    GRegex *word;
    int pages;
    bool found;
} Search;

static TreeAction search_page(const char *path, const struct stat *status, void *context,
                              GError **error G_GNUC_UNUSED)
{
    Search *search = context;
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
    if (*path == '.')
        return TREE_SKIP;
    if (!S_ISREG(status->st_mode) || !g_regex_match_simple(PAGE, path, flags, 0) ||
        g_regex_match_simple(NO_MANUAL, path, flags, 0))
        return TREE_CONTINUE;
    g_autoptr(GString) page = folder_read(search->checkout, path, MAX_PAGE_BYTES, NULL);
    search->found = page && g_regex_match(search->word, page->str, 0, NULL);
    return search->found || ++search->pages == MAX_PAGES ? TREE_FINISH : TREE_CONTINUE;
}

bool manual_mentions(const char *word, const void *step)
{
    g_autoptr(Folder) checkout = step_recorded(step, NODE_INIT, "public/src", NULL);
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strconcat("\\b", escaped, "\\b", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    Search search = {checkout, regex};
    return checkout && regex && tree_walk(checkout, search_page, &search, NULL) && search.found;
}

char *manual_text_from(const char *file, int line, const void *step)
{
    g_autofree char *text = excerpt_read_job_source(file, step);
    const char *start = text;
    for (int number = 1; start && number < line; number++) {
        const char *end = strchr(start, '\n');
        start = end ? end + 1 : NULL;
    }
    return start ? g_strndup(start, OPENING_BYTES) : NULL;
}
