#include "runner/run/scratch.h"

#include "crash/history.h"
#include "workspace/corpus.h"
#include "workspace/finds.h"
#include "workspace/tree.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CORPUS_MOUNT "/work/corpus"
#define SHA1_DIGITS 40

struct Scratch {
    const Folder *job;
    char *harness;
    GString *finds; /* a line for each input that scratch_sync has added */
    Folder *parent;
    const char *name; /* of the folder within `parent` that holds the next three */
    Folder *seeds;
    Folder *found;
    Folder *artifacts;
    Folder *corpus;
    GHashTable *synced; /* the names in the job's corpus that the fuzzer has been given, or gave */
};

static bool is_hash(const char *name)
{
    return strspn(name, "0123456789abcdef") == SHA1_DIGITS && !name[SHA1_DIGITS];
}

/*
 * libFuzzer names a crashing seed by the hash of the bytes that it ran, so a seed must have that
 * name to be found again. One that the user named, or that -max_len would cut, is copied.
 */
static bool copy_seed(const Scratch *scratch, const char *name, size_t max_len, GError **error)
{
    g_autoptr(GString) input = folder_read(scratch->corpus, name, CORPUS_MAX_INPUT_BYTES, NULL);
    if (!input)
        return true;
    g_string_truncate(input, max_len);
    return corpus_add(scratch->seeds, input->str, input->len, error);
}

static bool link_seed(const Scratch *scratch, const char *name, GError **error)
{
    g_autofree char *target = g_strconcat(CORPUS_MOUNT "/", name, NULL);
    if (symlinkat(target, folder_fd(scratch->seeds), name) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot write to %s", folder_path(scratch->seeds));
    return true;
}

static bool is_longer(const Folder *folder, const char *name, int max_len)
{
    struct stat status;
    return max_len > 0 && folder_stat(folder, name, &status) && status.st_size > max_len;
}

static bool lay_out_seeds(const Scratch *scratch, int max_len, GError **error)
{
    g_auto(GStrv) names = corpus_list(scratch->corpus, error);
    for (char **name = names; names && *name; name++) {
        g_hash_table_add(scratch->synced, g_strdup(*name));
        bool laid_out =
            is_hash(*name) && !is_longer(scratch->corpus, *name, max_len)
                ? link_seed(scratch, *name, error)
                : copy_seed(scratch, *name, max_len ? (size_t)max_len : SIZE_MAX, error);
        if (!laid_out)
            return false;
    }
    return names != NULL;
}

static bool make_folders(Scratch *scratch, const Step *step, GError **error)
{
    const char *local = step->config->scratch_dir;
    scratch->parent = *local ? folder_create(local, error) : folder_make(step->own, "tmp", error);
    g_autoptr(Folder) root =
        scratch->parent ? folder_make(scratch->parent, scratch->name, error) : NULL;
    scratch->seeds = root ? folder_make(root, "seeds", error) : NULL;
    scratch->found = scratch->seeds ? folder_make(root, "found", error) : NULL;
    scratch->artifacts = scratch->found ? folder_make(root, "artifacts", error) : NULL;
    return scratch->artifacts != NULL;
}

Scratch *scratch_open(const Step *step, const Fuzzer *fuzzer, const Json *left_out, GError **error)
{
    g_autoptr(Scratch) scratch = g_new0(Scratch, 1);
    scratch->job = step->job;
    scratch->harness = g_strdup(fuzzer->harness_name);
    scratch->finds = g_string_new(NULL);
    scratch->name = step->name;
    scratch->synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    scratch->corpus = corpus_open(step->job, fuzzer->harness_name, error);
    if (!scratch->corpus || !make_folders(scratch, step, error) ||
        !lay_out_seeds(scratch, fuzzer->limits.max_len, error))
        return NULL;
    json_each (hash, left_out)
        scratch_leave_out(scratch, json_text(hash));
    return g_steal_pointer(&scratch);
}

void scratch_close(Scratch *scratch)
{
    if (!scratch)
        return;
    g_autoptr(GError) error = NULL;
    if (scratch->parent && !tree_remove(scratch->parent, scratch->name, &error))
        g_message("%s", error->message);
    g_clear_error(&error);
    if (!finds_record(scratch->job, scratch->harness, scratch->name, scratch->finds->str, &error))
        g_message("%s", error->message);
    g_free(scratch->harness);
    g_string_free(scratch->finds, true);
    folder_close(scratch->parent);
    folder_close(scratch->seeds);
    folder_close(scratch->found);
    folder_close(scratch->artifacts);
    folder_close(scratch->corpus);
    g_hash_table_unref(scratch->synced);
    g_free(scratch);
}

void scratch_mounts(const Scratch *scratch, SandboxMount mounts[static SCRATCH_MOUNTS])
{
    mounts[0] = (SandboxMount){scratch->corpus, CORPUS_MOUNT};
    mounts[1] = (SandboxMount){scratch->seeds, SCRATCH_SEEDS_MOUNT};
    mounts[2] = (SandboxMount){scratch->found, SCRATCH_FOUND_MOUNT, .writable = true};
    mounts[3] = (SandboxMount){scratch->artifacts, SCRATCH_ARTIFACTS_MOUNT, .writable = true};
}

const Folder *scratch_corpus(const Scratch *scratch)
{
    return scratch->corpus;
}

const Folder *scratch_artifacts(const Scratch *scratch)
{
    return scratch->artifacts;
}

bool scratch_sync(Scratch *scratch, GError **error)
{
    g_auto(GStrv) names = folder_list(scratch->found, ".", error);
    for (char **name = names; names && *name; name++) {
        if (!is_hash(*name) || g_hash_table_contains(scratch->synced, *name))
            continue;
        /* The fuzzer may have replaced the file with a shorter one, or still be writing it. */
        g_autoptr(GString) input = folder_read(scratch->found, *name, CORPUS_MAX_INPUT_BYTES, NULL);
        g_autofree char *hash = input ? corpus_name(input->str, input->len) : NULL;
        if (!hash || !g_str_equal(hash, *name))
            continue;
        if (!folder_has_file(scratch->corpus, hash))
            g_string_append_printf(scratch->finds, "%s\n", hash);
        if (!corpus_add(scratch->corpus, input->str, input->len, error))
            return false;
        g_hash_table_add(scratch->synced, g_steal_pointer(&hash));
    }
    return names != NULL;
}

/* libFuzzer looks for new files by their time, which a link would take from its target. */
bool scratch_take_in(Scratch *scratch, GError **error)
{
    g_auto(GStrv) names = corpus_list(scratch->corpus, error);
    for (char **name = names; names && *name; name++) {
        if (!is_hash(*name) || !g_hash_table_add(scratch->synced, g_strdup(*name)))
            continue;
        g_autoptr(GString) input =
            folder_read(scratch->corpus, *name, CORPUS_MAX_INPUT_BYTES, NULL);
        if (input && !corpus_add(scratch->found, input->str, input->len, error))
            return false;
    }
    return names != NULL;
}

bool scratch_take_found(const Scratch *scratch, GError **error)
{
    g_auto(GStrv) names = folder_list(scratch->found, ".", error);
    for (char **name = names; names && *name; name++) {
        g_autoptr(GString) input = folder_read(scratch->found, *name, CORPUS_MAX_INPUT_BYTES, NULL);
        if (input && !corpus_add(scratch->corpus, input->str, input->len, error))
            return false;
    }
    return names != NULL;
}

bool scratch_list_seeds(const Scratch *scratch, int *count, GError **error)
{
    g_auto(GStrv) found = folder_list(scratch->found, ".", error);
    for (char **name = found; found && *name; name++) {
        if (is_hash(*name) &&
            renameat(folder_fd(scratch->found), *name, folder_fd(scratch->seeds), *name) < 0)
            return fail_errno(error, "cannot write to %s", folder_path(scratch->seeds));
    }
    g_auto(GStrv) names = found ? folder_list(scratch->seeds, ".", error) : NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    *count = 0;
    for (char **name = names; names && *name; name++) {
        if (is_hash(*name))
            g_string_append_printf(list, "%s" SCRATCH_SEEDS_MOUNT "/%s", (*count)++ ? "," : "",
                                   *name);
    }
    return names && folder_write_text(scratch->seeds, SCRATCH_SEED_LIST, list->str, error);
}

typedef struct {
    const char *name;
    off_t size;
} Seed;

static int by_size(const void *one, const void *other)
{
    off_t difference = ((const Seed *)one)->size - ((const Seed *)other)->size;
    return (difference > 0) - (difference < 0);
}

GStrv scratch_seeds_by_size(const Scratch *scratch)
{
    g_auto(GStrv) names = folder_list(scratch->seeds, ".", NULL);
    g_autoptr(GArray) seeds = g_array_new(false, false, sizeof(Seed));
    for (char **name = names; names && *name; name++) {
        struct stat status;
        if (folder_stat(scratch->corpus, *name, &status) && S_ISREG(status.st_mode))
            g_array_append_vals(seeds, &(Seed){*name, status.st_size}, 1);
    }
    g_array_sort(seeds, by_size);
    g_autoptr(GStrvBuilder) sorted = g_strv_builder_new();
    for (guint i = 0; i < seeds->len; i++)
        g_strv_builder_add(sorted, g_array_index(seeds, Seed, i).name);
    return g_strv_builder_end(sorted);
}

bool scratch_leave_out(const Scratch *scratch, const char *hash)
{
    if (!is_hash(hash))
        return false;
    bool was_seed = unlinkat(folder_fd(scratch->seeds), hash, 0) == 0;
    bool was_found = unlinkat(folder_fd(scratch->found), hash, 0) == 0;
    return was_seed || was_found;
}

GString *scratch_take_named(const Scratch *scratch, const char *name)
{
    if (!g_regex_match_simple("^(crash|leak|oom|timeout)-[0-9a-f]{40}\\z", name, G_REGEX_RAW, 0))
        return NULL;
    GString *input = folder_read(scratch->artifacts, name, FUZZER_MAX_ARTIFACT_BYTES, NULL);
    unlinkat(folder_fd(scratch->artifacts), name, 0);
    return input;
}

GString *scratch_take_artifact(const Scratch *scratch, char **name)
{
    GString *input = NULL;
    g_auto(GStrv) entries = folder_list(scratch->artifacts, ".", NULL);
    for (char **entry = entries; entries && *entry; entry++) {
        if (!input) {
            input = scratch_take_named(scratch, *entry);
            *name = input ? g_strdup(*entry) : NULL;
        }
        /* The next launch removes its predecessor's. */
        if (!g_str_equal(*entry, HISTORY_FILE))
            unlinkat(folder_fd(scratch->artifacts), *entry, 0);
    }
    return input;
}
