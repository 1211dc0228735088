#include "workspace/attempts.h"

#include "base/filename.h"
#include "base/text.h"
#include "workspace/tree.h"

#include <string.h>

char *attempt_path(int step, const char *node, int attempt)
{
    return g_strdup_printf(ATTEMPTS_STEPS "/%03d-%s-%d", step, node, attempt);
}

int attempt_step(const char *path)
{
    return (int)g_ascii_strtoll(path + strlen(ATTEMPTS_STEPS "/"), NULL, 10);
}

static int by_step(const void *one, const void *other)
{
    return attempt_step(*(char *const *)one) - attempt_step(*(char *const *)other);
}

GPtrArray *attempt_list(const Folder *job)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = folder_list(job, ATTEMPTS_STEPS, NULL);
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename(ATTEMPTS_STEPS, *name, NULL);
        if (attempt_step(path) > 0 && !strstr(*name, "-" ATTEMPTS_EDITS "-"))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_step);
    return paths;
}

/* Of several attempts, the last is the one that was published. */
Folder *attempt_open_fetched(const Folder *job)
{
    g_autoptr(GPtrArray) attempts = attempt_list(job);
    for (guint i = attempts->len; i-- > 0;) {
        g_autofree char *path = g_build_filename(attempts->pdata[i], "public/src", NULL);
        if (strstr(path, "-init-") && folder_has_folder(job, path))
            return folder_enter(job, path, NULL);
    }
    return NULL;
}

void attempt_revoke(const Folder *job, const char *path)
{
    /* Only an attempt that is still staging can get in the way, and the database will refuse it. */
    g_autofree char *staged = g_build_filename(path, ATTEMPTS_STAGED, NULL);
    bool removed G_GNUC_UNUSED = tree_remove(job, staged, NULL);
}

bool attempt_tidy(const Folder *own, GError **error)
{
    return tree_remove(own, "tmp", error) && tree_remove(own, ATTEMPTS_STAGED, error);
}

GStrv attempt_sources(const Folder *folder, const char *fuzz_path)
{
    g_autoptr(GStrvBuilder) sources = g_strv_builder_new();
    g_auto(GStrv) names = folder_list(folder, fuzz_path, NULL);
    for (char **name = names; names && *name; name++) {
        if (**name != '.' && text_index(STRINGS("out", "corpus", "__pycache__"), *name) < 0)
            g_strv_builder_add(sources, *name);
    }
    return g_strv_builder_end(sources);
}

static bool is_same(const Folder *job, const char *path, const char *original)
{
    if (folder_has_folder(job, path)) {
        g_auto(GStrv) names = attempt_sources(job, path);
        for (char **name = names; *name; name++) {
            g_autofree char *inner = g_build_filename(path, *name, NULL);
            g_autofree char *inner_original = g_build_filename(original, *name, NULL);
            if (!is_same(job, inner, inner_original))
                return false;
        }
        return folder_has_folder(job, original);
    }
    return tree_same_entry(job, path, job, original);
}

static bool was_written_by(const Folder *job, const char *name, const char *attempt)
{
    g_autofree char *path = g_build_filename("fuzz", name, NULL);
    g_autofree char *original = g_build_filename(attempt, "public", path, NULL);
    return *attempt && is_same(job, path, original);
}

GStrv attempt_capture_edits(const Folder *job, const Json *recorded, const Json *unrecorded,
                            const char *into, GError **error)
{
    json_each (attempt, unrecorded)
        attempt_revoke(job, json_text(attempt));
    g_autoptr(GStrvBuilder) edits = g_strv_builder_new();
    g_auto(GStrv) names = attempt_sources(job, "fuzz");
    for (char **name = names; *name; name++) {
        g_autofree char *key = filename_spell(*name);
        bool edited = !g_str_has_suffix(*name, ".log") && !g_str_has_suffix(*name, PLAIN_SUFFIX) &&
                      !was_written_by(job, *name, json_get_text(recorded, key));
        json_each (attempt, unrecorded)
            edited = edited && !was_written_by(job, *name, json_text(attempt));
        if (!edited)
            continue;

        g_autofree char *path = g_build_filename("fuzz", *name, NULL);
        g_autofree char *copy = g_build_filename(into, "public", path, NULL);
        if (!tree_copy(job, path, job, copy, error))
            return NULL;
        g_strv_builder_add(edits, *name);
    }
    return g_strv_builder_end(edits);
}
