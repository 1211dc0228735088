#include "planner/synthesize/given.h"

#include "recipe/recipe.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

typedef struct {
    const Step *step;
    const Folder *given;
    const char *own; /* the only subfolder to take from, or NULL */
    const Folder *corpus;
} Seeding;

static TreeAction add_input(const char *path, const struct stat *status, void *context,
                            GError **error)
{
    const Seeding *seeding = context;
    if (S_ISDIR(status->st_mode))
        return !seeding->own || g_str_equal(path, seeding->own) ? TREE_CONTINUE : TREE_SKIP;
    /* It has the name that it will have in the corpus. */
    g_autofree char *name = g_path_get_basename(path);
    if (folder_has_file(seeding->corpus, name))
        return TREE_CONTINUE;
    g_autoptr(GString) input = folder_read(seeding->given, path, CORPUS_MAX_INPUT_BYTES, error);
    bool added = input && corpus_add(seeding->corpus, input->str, input->len, error);
    return added && stop_check(seeding->step->stop, error) ? TREE_CONTINUE : TREE_FAIL;
}

bool given_seed(const Step *step, const Json *recipe, GError **error)
{
    if (!*step->spec.corpus_dir)
        return true;
    g_autoptr(Folder) given = step_recorded(step, NODE_INIT, CORPUS_GIVEN, error);
    json_each (fuzzer, given ? recipe_fuzzers(recipe) : NULL) {
        const char *name = json_get_text(fuzzer, "name");
        g_autoptr(Folder) corpus = corpus_open(step->job, name, error);
        Seeding seeding = {step, given, folder_has_folder(given, name) ? name : NULL, corpus};
        if (!corpus || !tree_walk(given, add_input, &seeding, error))
            return false;
    }
    return given != NULL;
}
