#include "planner/synthesize/migration.h"

#include "calls/input.h"
#include "constraints/constraints.h"
#include "workflow/untriaged.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

#define MAX_CRASH_BYTES (64 << 20)

typedef struct {
    const Step *step;
    const char *const *places;
    const FuzzerRecord *record; /* the fuzzer's, in the state */
    Json *migrated;             /* the fact */
} Migration;

GStrv migration_places(const Folder *folder, const char *path, const Repertoire *repertoire)
{
    g_autoptr(GString) source = folder_read(folder, path, CORPUS_MAX_HARNESS_BYTES, NULL);
    g_auto(GStrv) former = source ? input_places_of(source->str) : NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **name = former; former && *name; name++)
        g_strv_builder_add(names, repertoire_renamed(repertoire, *name));
    return former ? g_strv_builder_end(names) : NULL;
}

static GStrv recorded_places(const Step *step, const char *source, const Repertoire *repertoire)
{
    g_autofree char *path = step_source_path(step, source);
    return path ? migration_places(step->job, path, repertoire) : NULL;
}

bool migration_is_ruled_out(const Step *step, const char *source, const Repertoire *repertoire)
{
    g_auto(GStrv) places =
        state_keeps(step->state, source) ? recorded_places(step, source, repertoire) : NULL;
    return places != NULL;
}

static bool migrate_seed(const Migration *migration, const Folder *corpus, const char *name,
                         GError **error)
{
    g_autoptr(GString) old = folder_read(corpus, name, CORPUS_MAX_INPUT_BYTES, NULL);
    g_autoptr(GBytes) input = old ? input_migrate(old, migration->places) : NULL;
    if (!input)
        return true;
    size_t size = 0;
    const void *bytes = g_bytes_get_data(input, &size);
    if (json_has_text(json_get(migration->record->detail, "crashing_seeds"), name)) {
        g_autofree char *new_name = corpus_name(bytes, size);
        json_set_text(migration->migrated, name, new_name);
    }
    return corpus_add(corpus, bytes, size, error) && corpus_supersede(corpus, name, error);
}

/* It goes through the superseded ones too, since an attempt that was lost has reported nothing. */
static bool migrate_corpus(const Migration *migration, GError **error)
{
    g_autoptr(Folder) corpus = corpus_open(migration->step->job, OPERATIONS_FUZZER, error);
    g_auto(GStrv) names = corpus ? folder_list(corpus, ".", error) : NULL;
    for (char **name = names; names && *name; name++) {
        if (!stop_check(migration->step->stop, error) ||
            (**name != '.' && !migrate_seed(migration, corpus, *name, error)))
            return false;
    }
    return names != NULL;
}

/* Copies a file of the job's in today's format. Whoever needs a missing one will say so. */
static bool migrate_file(const Migration *migration, const char *path, const Folder *into,
                         const char *copy, GError **error)
{
    g_autoptr(GString) old = folder_read(migration->step->job, path, MAX_CRASH_BYTES, NULL);
    if (!old)
        return true;
    g_autoptr(GBytes) input = input_migrate(old, migration->places);
    size_t size = old->len;
    const void *bytes = input ? g_bytes_get_data(input, &size) : old->str;
    return folder_write(into, copy, bytes, size, 0644, error);
}

/* Its log lies beside it. */
static bool migrate_crash(const Migration *migration, const Json *crash, GError **error)
{
    const Step *step = migration->step;
    const char *artifact = json_get_text(crash, "artifact");
    if (!*artifact || json_get(migration->migrated, artifact))
        return true;
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *copy =
        g_strdup_printf("migrated/%d/%s", json_length(migration->migrated), name);
    g_autofree char *log = g_strconcat(artifact, ".log", NULL);
    g_autofree char *log_copy = g_strconcat(copy, ".log", NULL);
    if (!migrate_file(migration, artifact, step->own, copy, error) ||
        (folder_has_file(step->job, log) && !tree_copy(step->job, log, step->own, log_copy, error)))
        return false;
    g_autofree char *path = g_build_filename(step->own_path, copy, NULL);
    json_set_text(migration->migrated, artifact, path);
    return true;
}

static bool is_of_operations(const Json *row)
{
    return g_str_equal(json_get_text(row, "fuzzer"), OPERATIONS_FUZZER);
}

static bool migrate_waiting_crashes(const Migration *migration, GError **error)
{
    const JobState *state = migration->step->state;
    json_each (crash, state->untriaged) {
        if (is_of_operations(crash) && !migrate_crash(migration, crash, error))
            return false;
    }
    json_each (crash, state->operations.crashes) {
        if (!migrate_crash(migration, crash, error))
            return false;
    }
    return true;
}

/* `sherpa reproduce` and the checks of a patch give these to the new fuzzer. */
static bool migrate_published(const Migration *migration, GError **error)
{
    const Step *step = migration->step;
    json_each (finding, step->state->findings) {
        const char *path = json_get_text(finding, "input");
        if (is_of_operations(finding) && !migrate_file(migration, path, step->public, path, error))
            return false;
    }
    json_each (artifact, migration->record->artifacts) {
        g_autofree char *name = g_path_get_basename(json_text(artifact));
        g_autofree char *path = g_build_filename(UNTRIAGED_INPUTS, name, NULL);
        if (!migrate_file(migration, path, step->public, path, error))
            return false;
    }
    return true;
}

static void rename_operation(Json *row, const char *key, const Repertoire *repertoire)
{
    g_autofree char *name = g_strdup(repertoire_renamed(repertoire, json_get_text(row, key)));
    json_set_text(row, key, name);
}

bool migration_run(const Step *step, const char *source, const Repertoire *repertoire,
                   Json *constraints, Json *facts, GError **error)
{
    g_auto(GStrv) places =
        state_keeps(step->state, source) ? NULL : recorded_places(step, source, repertoire);
    if (!places)
        return true;
    step_log(step, LEVEL_INFO, CATEGORY_JOB,
             "%s is of an earlier version: it is written anew, and its inputs are migrated",
             source);
    json_each (row, constraints) {
        rename_operation(row, "operation", repertoire);
        if (constraint_is_order(row))
            rename_operation(row, "argument", repertoire);
    }
    Migration migration = {step, (const char *const *)places,
                           state_fuzzer(step->state, OPERATIONS_FUZZER),
                           json_ensure_object(facts, "migrated")};
    return migrate_corpus(&migration, error) && migrate_waiting_crashes(&migration, error) &&
           migrate_published(&migration, error);
}
