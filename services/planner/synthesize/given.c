#include "planner/synthesize/given.h"

#include "calls/input.h"
#include "constraints/constraints.h"
#include "planner/synthesize/migration.h"
#include "recipe/recipe.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

typedef struct {
    const Step *step;
    const Folder *given;
    const char *own; /* the only subfolder to take from, or NULL */
    const Folder *corpus;
    bool migrates;
    const char *const *places; /* of the earlier job's operations harness, or NULL */
    int stripped;              /* how many inputs have lost their steps */
} Seeding;

static bool add_input(Seeding *seeding, const char *path, GError **error)
{
    g_autoptr(GString) input = folder_read(seeding->given, path, CORPUS_MAX_INPUT_BYTES, error);
    if (!input)
        return false;
    const char *const *places =
        g_str_has_prefix(path, OPERATIONS_FUZZER "/") ? seeding->places : NULL;
    g_autoptr(GBytes) migrated = seeding->migrates ? input_migrate(input, places) : NULL;
    seeding->stripped += migrated && !places;
    size_t size = input->len;
    const void *bytes = migrated ? g_bytes_get_data(migrated, &size) : input->str;
    return corpus_add(seeding->corpus, bytes, size, error);
}

static TreeAction visit(const char *path, const struct stat *status, void *context, GError **error)
{
    Seeding *seeding = context;
    if (S_ISDIR(status->st_mode))
        return !seeding->own || g_str_equal(path, seeding->own) ? TREE_CONTINUE : TREE_SKIP;
    /* Unless it is migrated, it has the name that it will have in the corpus. */
    g_autofree char *name = g_path_get_basename(path);
    if (folder_has_file(seeding->corpus, name))
        return TREE_CONTINUE;
    return add_input(seeding, path, error) && stop_check(seeding->step->stop, error) ? TREE_CONTINUE
                                                                                     : TREE_FAIL;
}

static bool seed(const Synthesis *synthesis, const Folder *recorded, const Folder *given,
                 const Json *fuzzer, GError **error)
{
    const Step *step = synthesis->step;
    const Repertoire *repertoire = synthesis->means->repertoire;
    const char *name = json_get_text(fuzzer, "name");
    bool migrates = g_str_equal(name, json_get_text(synthesis->facts, FACT_OPERATIONS)) &&
                    !migration_is_ruled_out(step, json_get_text(fuzzer, "source"), repertoire);
    g_auto(GStrv) places =
        migrates ? migration_places(recorded, CORPUS_GIVEN_HARNESS, repertoire) : NULL;
    g_autoptr(Folder) corpus = corpus_open(step->job, name, error);
    Seeding seeding = {step,   given,    folder_has_folder(given, name) ? name : NULL,
                       corpus, migrates, (const char *const *)places};
    if (!corpus || !tree_walk(given, visit, &seeding, error))
        return false;
    if (seeding.stripped)
        step_log(step, LEVEL_INFO, CATEGORY_JOB,
                 "inputs of an earlier version that came without their harness, and keep only "
                 "their documents: %d",
                 seeding.stripped);
    return true;
}

bool given_seed(const Synthesis *synthesis, GError **error)
{
    g_autoptr(Folder) recorded = step_recorded(synthesis->step, NODE_INIT, ".", NULL);
    g_autoptr(Folder) given = recorded ? folder_enter(recorded, CORPUS_GIVEN, NULL) : NULL;
    json_each (fuzzer, given ? recipe_fuzzers(synthesis->recipe) : NULL) {
        if (!seed(synthesis, recorded, given, fuzzer, error))
            return false;
    }
    return true;
}
