#include "sherpa/export/seeds.h"

#include "workspace/corpus.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

/* For each fuzzer. Seeds are committed, and a repository keeps them for ever. */
#define MAX_SEEDS 200
#define MAX_SEED_BYTES (32 << 10)

/* The names that the inputs which are known to crash would have in a corpus. */
static Json *crashing_inputs(const Folder *job, const Json *summary)
{
    Json *names = json_array();
    json_each (details, json_get(summary, "run_details")) {
        json_each (name, json_get(details, "crashing_seeds"))
            json_append(names, json_copy(name));
    }
    g_auto(GStrv) artifacts = folder_list(job, "fuzz/out/artifacts", NULL);
    for (char **name = artifacts; name && *name; name++) {
        const char *dash = strrchr(*name, '-');
        if (dash)
            json_append(names, json_string(dash + 1));
    }
    json_each (finding, json_get(summary, "findings")) {
        g_autoptr(GString) input =
            folder_read(job, json_get_text(finding, "input"), CORPUS_MAX_INPUT_BYTES, NULL);
        g_autofree char *name =
            input ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, input->str, (gssize)input->len)
                  : NULL;
        json_append(names, json_string(name));
    }
    return names;
}

static la_ssize_t append(struct archive *zip G_GNUC_UNUSED, void *bytes, const void *more,
                         size_t size)
{
    g_string_append_len(bytes, more, (gssize)size);
    return (la_ssize_t)size;
}

static bool add_file(struct archive *zip, const char *path, const GString *bytes)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)bytes->len);
    bool added = archive_write_header(zip, entry) == ARCHIVE_OK &&
                 archive_write_data(zip, bytes->str, bytes->len) >= 0;
    archive_entry_free(entry);
    return added;
}

/* Inputs are named by their hashes, so the first few are a fair sample. */
static bool add_sample(struct archive *zip, const Folder *job, const Json *fuzzer,
                       const Json *crashing)
{
    g_autofree char *path = g_build_filename("fuzz/corpus", json_key(fuzzer), NULL);
    g_autoptr(Folder) corpus = folder_enter(job, path, NULL);
    g_auto(GStrv) names = corpus ? corpus_list(corpus, NULL) : NULL;
    int count = 0;
    for (char **name = names; names && *name && count < MAX_SEEDS; name++) {
        g_autoptr(GString) input = folder_read(corpus, *name, MAX_SEED_BYTES, NULL);
        if (!input || json_has_text(crashing, *name))
            continue;
        g_autofree char *copy = g_strdup_printf("%s/%03d", json_text(fuzzer), ++count);
        if (!add_file(zip, copy, input))
            return false;
    }
    return true;
}

bool seeds_write(const Folder *job, const Json *summary, const Json *names, const Folder *into,
                 GError **error)
{
    g_autoptr(Json) crashing = crashing_inputs(job, summary);
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct archive *zip = archive_write_new();
    bool packed = archive_write_set_format_zip(zip) == ARCHIVE_OK &&
                  archive_write_set_bytes_in_last_block(zip, 1) == ARCHIVE_OK &&
                  archive_write_open(zip, bytes, NULL, append, NULL) == ARCHIVE_OK;
    json_each (fuzzer, names)
        packed = packed && add_sample(zip, job, fuzzer, crashing);
    packed = (packed && archive_write_close(zip) == ARCHIVE_OK) ||
             fail(error, FAULT_SYSTEM, "the seeds cannot be packed: %s", archive_error_string(zip));
    archive_write_free(zip);
    return packed && folder_write(into, "seeds.zip", bytes->str, bytes->len, 0644, error);
}
