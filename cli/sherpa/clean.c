/* sherpa clean: removes what only a resume would need. After an interruption it carries on. */
#include "base/fd.h"
#include "base/text.h"
#include "sherpa/command.h"
#include "sherpa/job_file.h"
#include "workspace/originals.h"
#include "workspace/sharing.h"
#include "workspace/tree.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#define BLOCK_BYTES 512

typedef struct {
    const Folder *job;
    guint64 freed; /* bytes of the disk */
} Cleaning;

static TreeAction add_size(const char *path G_GNUC_UNUSED, const struct stat *status, void *bytes,
                           GError **error G_GNUC_UNUSED)
{
    *(guint64 *)bytes += (guint64)status->st_blocks * BLOCK_BYTES;
    return TREE_CONTINUE;
}

static bool discard(Cleaning *cleaning, const Folder *folder, const char *path, GError **error)
{
    struct stat status;
    if (folder_stat(folder, path, &status))
        add_size(path, &status, &cleaning->freed, NULL);
    g_autoptr(Folder) tree = folder_enter(folder, path, NULL);
    /* A build may have left a folder that cannot be read, which only the count misses. */
    bool counted G_GNUC_UNUSED = !tree || tree_walk(tree, add_size, &cleaning->freed, NULL);
    return tree_remove(folder, path, error);
}

/* The summary of a job that was resumed and then killed lacks what it has found since. */
static bool has_ended(const Folder *job)
{
    g_autoptr(GPtrArray) attempts = attempt_list(job);
    return folder_has_file(job, "run_summary.json") &&
           (attempts->len == 0 || strstr(attempts->pdata[attempts->len - 1], "-summary-"));
}

static bool names_fuzzer(const Json *rows, const char *fuzzer)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "fuzzer"), fuzzer))
            return true;
    }
    return false;
}

/* build.py makes them again. One that has crashed stays, so that the crash replays as it was. */
static bool discard_fuzzers(Cleaning *cleaning, GError **error)
{
    g_autoptr(Json) summary = folder_read_json(cleaning->job, "run_summary.json", NULL);
    g_autoptr(Originals) originals = originals_open(cleaning->job);
    json_each (program, json_get(json_get(summary, "fuzz_inventory"), "fuzzer_binaries")) {
        g_autofree char *name = g_path_get_basename(json_text(program));
        g_autofree char *path = g_build_filename("fuzz/out", name, NULL);
        g_autofree char *foreign = originals_find_foreign(originals, path);
        bool stays = foreign || !folder_has_file(cleaning->job, path) ||
                     names_fuzzer(json_get(summary, "findings"), name) ||
                     names_fuzzer(json_get(summary, "untriaged"), name);
        if (!stays && !discard(cleaning, cleaning->job, path, error))
            return false;
    }
    return true;
}

typedef struct {
    const Folder *one;
    const Folder *other;
} Pair;

static TreeAction match(const char *path, const struct stat *status G_GNUC_UNUSED, void *context,
                        GError **error)
{
    const Pair *pair = context;
    if (g_str_equal(path, ".git"))
        return TREE_SKIP;
    if (tree_same_entry(pair->one, path, pair->other, path))
        return TREE_CONTINUE;
    fail(error, FAULT_INVALID, "%s differs", path);
    return TREE_FAIL;
}

/* `sherpa diff` needs it for a src/ that is edited, and an export for a job with no record. */
static bool needs_fetched(const Folder *job, const Folder *fetched)
{
    g_autoptr(Folder) source = folder_enter(job, "src", NULL);
    Pair pair = {fetched, source};
    return !source || !folder_has_file(job, SHARING_RECORD) ||
           !tree_walk(fetched, match, &pair, NULL) || !tree_walk(source, match, &pair, NULL);
}

static bool discard_steps(Cleaning *cleaning, GError **error)
{
    g_autoptr(Folder) steps = folder_enter(cleaning->job, ATTEMPTS_STEPS, NULL);
    g_autoptr(Folder) fetched = attempt_open_fetched(cleaning->job);
    if (!fetched || !needs_fetched(cleaning->job, fetched))
        return discard(cleaning, cleaning->job, ATTEMPTS_STEPS, error);
    g_auto(GStrv) names = folder_list(steps, ".", error);
    for (char **name = names; names && *name; name++) {
        if (!strstr(*name, "-init-") && !discard(cleaning, steps, *name, error))
            return false;
    }
    return names != NULL;
}

static bool is_state_in_use(const Folder *parent, const char *state)
{
    g_auto(GStrv) names = folder_list(parent, ".", NULL);
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename(folder_path(parent), *name, NULL);
        g_autoptr(Json) stored = job_file_load(path, NULL);
        if (g_str_equal(json_get_text(stored, "state"), state) && !json_get_bool(stored, "cleaned"))
            return true;
    }
    return !names;
}

static bool discard_database(Cleaning *cleaning, const Folder *state, GError **error)
{
    for (const char *const *name = STRINGS("db", "db.new", "postgres.log", "services.log"); *name;
         name++) {
        if (!discard(cleaning, state, *name, error))
            return false;
    }
    return true;
}

static bool clean(Cleaning *cleaning, Json *stored, GError **error)
{
    const Folder *job = cleaning->job;
    const char *name = json_get_text(stored, "state");
    bool is_shared = g_regex_match_simple("^\\.sherpa-[0-9a-f]{8}\\z", name, G_REGEX_RAW, 0);
    g_autofree char *parent_path = g_path_get_dirname(folder_path(job));
    g_autoptr(Folder) parent = is_shared ? folder_open(parent_path, NULL) : NULL;
    g_autoptr(Folder) state =
        parent ? folder_enter(parent, name, NULL) : folder_enter(job, ATTEMPTS_ROOT, NULL);

    SCOPED_FD int lock = state ? folder_open_file(state, "lock", NULL) : -1;
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0)
        return fail(error, FAULT_INVALID,
                    "a job is running in %s. Wait for its end, or stop it with Ctrl-C.",
                    folder_path(job));
    if (!json_get_bool(stored, "cleaned") && !has_ended(job))
        return fail(error, FAULT_INVALID,
                    "the job in %s was killed before it wrote its reports. Finish it with `sherpa "
                    "resume` first.",
                    folder_path(job));
    if (!job_file_mark_cleaned(job, stored, error) || !discard_fuzzers(cleaning, error) ||
        !discard_steps(cleaning, error))
        return false;
    if (!parent)
        return discard_database(cleaning, state, error);
    return !state || is_state_in_use(parent, name) || discard(cleaning, parent, name, error);
}

ExitStatus command_clean(int argc, char **argv, Config *config G_GNUC_UNUSED, GError **error)
{
    static const Syntax syntax = {
        "DIR",
        "Removes the database, the steps' files and the fuzzers that found nothing from the\n"
        "output folder of a job that has ended. The reports, findings, patches, harnesses,\n"
        "constraints, corpus and src/ stay. The job can then no longer be resumed.",
        1, 1};
    g_auto(GStrv) operands = command_parse(&syntax, (GOptionEntry[]){{0}}, argc, argv, error);
    g_autoptr(Json) stored = operands ? job_file_load(operands[0], error) : NULL;
    g_autoptr(Folder) job = stored ? folder_open(operands[0], error) : NULL;
    Cleaning cleaning = {job};
    if (!job || !clean(&cleaning, stored, error))
        return EXIT_USAGE;
    g_autofree char *size = g_format_size(cleaning.freed);
    g_autofree char *shown = text_printable(operands[0], -1, G_MAXSIZE);
    (void)printf("Freed %s in %s.\n", size, shown);
    return EXIT_NO_BUG;
}
