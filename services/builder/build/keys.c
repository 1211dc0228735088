#include "builder/build/keys.h"

#include "constraints/constraints.h"
#include "workspace/digest.h"

#include <limits.h>
#include <string.h>

#define MAX_HARNESS_BYTES (16 << 20)
#define MAX_INCLUDED_FILES 1000

static void add_json(GChecksum *sum, const Json *value)
{
    g_autofree char *text = value ? json_print(value) : g_strdup("");
    digest_add_text(sum, text);
}

/* build.py leaves these out of its copy, and no two clones have the same. */
static bool outside_git(const char *path)
{
    return !g_str_equal(path, ".git") && !g_str_has_suffix(path, "/.git");
}

static bool scripts(const char *path)
{
    return g_str_has_prefix(path, "sherpa_build") || g_str_has_suffix(path, ".py");
}

/* All but the files that serve one fuzzer, or no compiler at all. */
static bool shared_files(const char *path)
{
    return !g_regex_match_simple("\\A[^/]*\\.(c|calls|cc|cpp|cxx|dict|json|log|md|txt)\\z", path,
                                 G_REGEX_RAW, 0);
}

/* A file of the fuzz folder, and in turn those that it includes. */
static void add_with_includes(GChecksum *sum, const Folder *fuzz, const char *name,
                              GHashTable *seen)
{
    char *path = g_canonicalize_filename(name, "/fuzz");
    if (g_hash_table_size(seen) == MAX_INCLUDED_FILES || g_hash_table_contains(seen, path)) {
        g_free(path);
        return;
    }
    g_hash_table_add(seen, path);
    digest_add_text(sum, path);
    g_autoptr(GString) text =
        g_str_has_prefix(path, "/fuzz/")
            ? folder_read(fuzz, path + strlen("/fuzz/"), MAX_HARNESS_BYTES, NULL)
            : NULL;
    if (!text)
        return;
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text->str, text->len);
    digest_add_text(sum, digest);

    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(GStrv) parts =
        g_regex_split_simple("#\\s*include\\s*\"([^\"\\n]+)\"", text->str, G_REGEX_RAW, 0);
    for (guint i = 1, count = g_strv_length(parts); i < count; i += 2) {
        g_autofree char *included = g_build_filename(folder, parts[i], NULL);
        add_with_includes(sum, fuzz, included, seen);
    }
}

static GChecksum *begin(const char *kind, const char *basis)
{
    GChecksum *sum = g_checksum_new(G_CHECKSUM_SHA256);
    digest_add_text(sum, kind);
    digest_add_text(sum, basis);
    return sum;
}

char *key_of_setting(const Folder *source, const Folder *fuzz, const Folder *tools,
                     const char *toolchain, GError **error)
{
    g_autoptr(GChecksum) sum = begin("setting", toolchain);
    bool read = digest_add_tree(sum, source, outside_git, error) &&
                digest_add_tree(sum, fuzz, scripts, error) &&
                digest_add_tree(sum, tools, NULL, error);
    return read ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

char *key_of(const char *kind, const char *setting, const Json *document)
{
    g_autoptr(GChecksum) sum = begin(kind, setting);
    add_json(sum, document);
    return g_strdup(g_checksum_get_string(sum));
}

char *key_of_harnesses(const char *library_key, const Json *recipe, const Folder *fuzz,
                       GError **error)
{
    g_autoptr(GChecksum) sum = begin("harnesses", library_key);
    add_json(sum, json_get(recipe, "harness"));
    bool read = digest_add_tree(sum, fuzz, shared_files, error);
    return read ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

char *key_of_fuzzer(const char *harnesses_key, const Json *fuzzer, const Folder *fuzz)
{
    g_autoptr(GChecksum) sum = begin("fuzzer", harnesses_key);
    add_json(sum, fuzzer);
    /* A file of the repository's is not in this folder, and is part of the library's key. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_with_includes(sum, fuzz, json_get_text(fuzzer, "source"), seen);
    add_with_includes(sum, fuzz, json_get_text(fuzzer, "dictionary"), seen);
    return g_strdup(g_checksum_get_string(sum));
}

char *key_of_operations(const char *harnesses_key, const Json *fuzzer, const Folder *fuzz)
{
    g_autoptr(GString) source =
        folder_read(fuzz, json_get_text(fuzzer, "source"), MAX_HARNESS_BYTES, NULL);
    if (!source)
        return key_of_fuzzer(harnesses_key, fuzzer, fuzz);
    g_autoptr(GChecksum) sum = begin("candidate", harnesses_key);
    add_json(sum, fuzzer);
    g_autofree char *without_rules = constraints_bake(source->str, NULL);
    digest_add_text(sum, without_rules);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_with_includes(sum, fuzz, json_get_text(fuzzer, "dictionary"), seen);
    return g_strdup(g_checksum_get_string(sum));
}
