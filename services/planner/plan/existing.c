#include "planner/plan/existing.h"

#include "apimodel/name.h"
#include "base/filename.h"
#include "planner/language.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_SOURCE_BYTES (1 << 20)

typedef struct {
    const LanguageTraits *traits;
    const Folder *folder;
    const char *prefix;
    const char *subdir;
    GPtrArray *paths;
    const Folder
        *overlay; /* a file that it has at the same path takes the other's place; or NULL */
} Search;

bool existing_is_source(const LanguageTraits *traits, const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && g_strv_contains(traits->extensions, extension);
}

const char *existing_method(const char *harness)
{
    const char *sign = strrchr(harness, '#');
    return sign && !strpbrk(sign, "./") ? sign + 1 : NULL;
}

char *existing_file(const char *harness)
{
    const char *method = existing_method(harness);
    return method ? g_strndup(harness, (size_t)(method - 1 - harness)) : g_strdup(harness);
}

char *existing_stem(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *extension = strrchr(name, '.');
    if (extension && extension != name)
        *extension = '\0';
    return g_strjoin("_", name, existing_method(path), NULL);
}

/* Projects keep harnesses beside the library's folder as often as in it. */
static bool is_relevant(const Search *search, const char *path)
{
    return !*search->subdir || g_str_has_prefix(path, search->subdir) || name_has(path, WORDS_FUZZ);
}

static TreeAction visit(const char *path, const struct stat *status, void *context,
                        GError **error G_GNUC_UNUSED)
{
    Search *search = context;
    g_autofree char *name = g_path_get_basename(path);
    if (S_ISDIR(status->st_mode)) {
        bool is_foreign = g_regex_match_simple(
            "^(\\.git|(third|3rd)[-_]?party|vendor(ed)?|_?deps|extern(als?)?|subprojects)$", name,
            G_REGEX_RAW | G_REGEX_CASELESS, 0);
        return is_foreign ? TREE_SKIP : TREE_CONTINUE;
    }
    if (!S_ISREG(status->st_mode) || !existing_is_source(search->traits, path) ||
        !is_relevant(search, path) || (search->overlay && folder_has_file(search->overlay, path)))
        return TREE_CONTINUE;
    g_autoptr(GString) text = folder_read(search->folder, path, MAX_SOURCE_BYTES, NULL);
    g_auto(GStrv) fuzzers = search->traits->find_fuzzers(text ? text->str : "");
    g_autofree char *spelled = filename_spell(path);
    for (char **method = fuzzers; *method; method++)
        g_ptr_array_add(search->paths,
                        g_strconcat(search->prefix, spelled, **method ? "#" : "", *method, NULL));
    return TREE_CONTINUE;
}

GPtrArray *existing_find(const LanguageTraits *traits, const Shelves *shelves, const char *subdir,
                         GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    Search own = {traits, shelves->repository, "", subdir, paths, shelves->imported};
    Search imported = {traits, shelves->imported, EXISTING_IMPORTED, "", paths};
    if (!tree_walk(own.folder, visit, &own, error) ||
        (imported.folder && !tree_walk(imported.folder, visit, &imported, error)))
        return NULL;
    return g_steal_pointer(&paths);
}

const char *existing_as_imported(const char *path)
{
    return g_str_has_prefix(path, EXISTING_IMPORTED) ? path + strlen(EXISTING_IMPORTED) : NULL;
}

bool existing_is_there(const Shelves *shelves, const char *path)
{
    const char *imported = existing_as_imported(path);
    return imported ? shelves->imported && folder_has_file(shelves->imported, imported)
                    : folder_has_file(shelves->repository, path);
}

bool shelves_open(const Step *step, Shelves *shelves, GError **error)
{
    g_autofree char *imported = step_source_path(step, RECIPE_IMPORTED);
    return (shelves->repository = step_recorded(step, NODE_INIT, "public/src", error)) &&
           (!imported || (shelves->imported = folder_enter(step->job, imported, error)));
}

void shelves_clear(Shelves *shelves)
{
    g_clear_pointer(&shelves->repository, folder_close);
    g_clear_pointer(&shelves->imported, folder_close);
}
