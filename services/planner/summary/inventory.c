#include "planner/summary/inventory.h"

#include "base/text.h"
#include "planner/plan/page.h"
#include "workspace/corpus.h"

#define MAX_HASHED_BYTES (64 << 20)

static Json *absolute_path(const Step *step, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder_path(step->job), folder, name, NULL);
    return json_string(path);
}

static Json *list_files(const Step *step, const char *folder, const char *suffix)
{
    Json *paths = json_array();
    g_auto(GStrv) names = folder_list(step->job, folder, NULL);
    for (char **name = names; names && *name; name++) {
        if (**name != '.' && g_str_has_suffix(*name, suffix))
            json_append(paths, absolute_path(step, folder, *name));
    }
    return paths;
}

static void set_size(Json *object, const char *prefix, CorpusSize size)
{
    g_autofree char *files = g_strconcat(prefix, "files", NULL);
    g_autofree char *bytes = g_strconcat(prefix, "bytes", NULL);
    g_autofree char *human = g_strconcat(prefix, "human", NULL);
    g_autofree char *formatted = g_format_size_full((guint64)size.bytes, G_FORMAT_SIZE_IEC_UNITS);
    /* GLib separates the unit with a no-break space. */
    g_autofree char *plain = g_utf8_normalize(formatted, -1, G_NORMALIZE_NFKC);
    json_set_number(object, files, size.files);
    json_set_number(object, bytes, (double)size.bytes);
    json_set_text(object, human, plain);
}

static void add_corpora(Json *inventory, const Step *step)
{
    Json *stats = json_set(inventory, "corpus_stats", json_object());
    CorpusSize total = {0};
    g_autoptr(Folder) corpora = folder_enter(step->job, "fuzz/corpus", NULL);
    g_auto(GStrv) names = corpora ? folder_list(corpora, ".", NULL) : NULL;
    for (char **name = names; names && *name; name++) {
        g_autoptr(Folder) corpus = folder_enter(corpora, *name, NULL);
        if (!corpus)
            continue;
        CorpusSize size = corpus_size(corpus);
        set_size(json_set(stats, *name, json_object()), "", size);
        total.files += size.files;
        total.bytes += size.bytes;
    }
    set_size(inventory, "corpus_total_", total);
}

Json *inventory_take(const Step *step)
{
    Json *inventory = json_object();
    json_set(inventory, "fuzz_dir", absolute_path(step, "fuzz", NULL));
    json_set(inventory, "fuzz_out_dir", absolute_path(step, "fuzz/out", NULL));
    json_set(inventory, "fuzz_corpus_dir", absolute_path(step, "fuzz/corpus", NULL));

    Json *binaries = json_set(inventory, "fuzzer_binaries", json_array());
    json_each (name, json_get(step_facts(step, NODE_BUILD), "fuzzers"))
        json_append(binaries, absolute_path(step, "fuzz/out", json_text(name)));
    json_set_number(inventory, "fuzzer_count", json_length(binaries));
    json_set(inventory, "options_files", list_files(step, "fuzz/out", ".options"));

    Json *artifacts =
        json_set(inventory, "artifact_files", list_files(step, "fuzz/out/artifacts", ""));
    json_set_number(inventory, "artifact_count", json_length(artifacts));
    add_corpora(inventory, step);
    return inventory;
}

Json *inventory_hashes(const Step *step)
{
    Json *hashes = json_object();
    for (const char *const *name = STRINGS(PAGE_FILE, TARGETS_FILE, "build.py"); *name; name++) {
        g_autofree char *recorded = step_source_path(step, *name);
        g_autofree char *path = g_build_filename("fuzz", *name, NULL);
        /* This very step may be about to replace it. */
        g_autoptr(GString) bytes = folder_read(step->public, path, MAX_HASHED_BYTES, NULL);
        if (!bytes && recorded)
            bytes = folder_read(step->job, recorded, MAX_HASHED_BYTES, NULL);
        if (!bytes)
            continue;
        g_autofree char *hash =
            g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes->str, bytes->len);
        json_set_text(hashes, path, hash);
    }
    return hashes;
}
