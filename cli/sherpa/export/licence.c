#include "sherpa/export/licence.h"

#include "base/text.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
#define HEAD_BYTES 1000

/* As the licence's appendix prescribes it. */
static const char *const notice[] = {
    "",
    "Licensed under the Apache License, Version 2.0 (the \"License\");",
    "you may not use this file except in compliance with the License.",
    "You may obtain a copy of the License at",
    "",
    "     http://www.apache.org/licenses/LICENSE-2.0",
    "",
    "Unless required by applicable law or agreed to in writing, software",
    "distributed under the License is distributed on an \"AS IS\" BASIS,",
    "WITHOUT WARRANTIES OR CONDITIONS OF ANY KIND, either express or implied.",
    "See the License for the specific language governing permissions and",
    "limitations under the License.",
};

bool licence_is_holder(const char *holder)
{
    return g_utf8_validate(holder, -1, NULL) &&
           g_regex_match_simple("\\A[^\\p{C}\\p{Zl}\\p{Zp}\\\\]{1,200}\\z", holder, 0, 0);
}

static const char *comment_mark(const char *path)
{
    if (g_regex_match_simple("(^Dockerfile|\\.(sh|py))\\z", path, G_REGEX_RAW, 0))
        return "#";
    bool is_source = g_regex_match_simple("\\.(c|cc|cpp|cxx|h|hpp|java)\\z", path, G_REGEX_RAW, 0);
    return is_source ? "//" : NULL;
}

static void add_header(GString *text, const char *mark, const char *holder)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autoptr(GString) header = g_string_new(NULL);
    g_string_printf(header, "%s Copyright %d %s\n", mark, g_date_time_get_year(now), holder);
    for (size_t i = 0; i < G_N_ELEMENTS(notice); i++)
        g_string_append_printf(header, "%s%s%s\n", mark, *notice[i] ? " " : "", notice[i]);
    g_string_append_c(header, '\n');
    const char *first_end = g_str_has_prefix(text->str, "#!") ? strchr(text->str, '\n') : NULL;
    g_string_insert(text, first_end ? first_end + 1 - text->str : 0, header->str);
}

typedef struct {
    const Folder *project;
    const char *holder;
} Grant;

static TreeAction visit(const char *path, const struct stat *status, void *context, GError **error)
{
    const Grant *grant = context;
    const char *mark = S_ISREG(status->st_mode) ? comment_mark(path) : NULL;
    if (!mark)
        return TREE_CONTINUE;
    g_autoptr(GString) text = folder_read(grant->project, path, MAX_SOURCE_BYTES, error);
    if (!text)
        return TREE_FAIL;
    if (g_strstr_len(text->str, HEAD_BYTES, "Copyright"))
        return TREE_CONTINUE;
    add_header(text, mark, grant->holder);
    return folder_write(grant->project, path, text->str, text->len, status->st_mode & 0777, error)
               ? TREE_CONTINUE
               : TREE_FAIL;
}

bool licence_apply(const Folder *project, const char *holder, GError **error)
{
    return tree_walk(project, visit, &(Grant){project, holder}, error);
}
