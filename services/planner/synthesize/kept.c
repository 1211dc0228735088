#include "planner/synthesize/kept.h"

#include "apimodel/name.h"
#include "planner/mining/listing.h"
#include "planner/plan/existing.h"
#include "workspace/corpus.h"

#include <string.h>

#define MAX_CORPUS_FILES 2000

/* The part of a path below the harness's folder; NULL if it is elsewhere. */
static const char *beside(const char *harness, const char *path)
{
    const char *slash = strrchr(harness, '/');
    size_t length = slash ? (size_t)(slash + 1 - harness) : 0;
    return strncmp(harness, path, length) == 0 ? path + length : NULL;
}

GPtrArray *kept_corpus(const Samples *samples, const char *harness)
{
    g_autofree char *stem = existing_stem(harness);
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (guint i = 0; i < samples->files->len; i++) {
        Listed *file = samples->files->pdata[i];
        g_autofree char *folder = g_path_get_dirname(file->path);
        const char *near = beside(harness, folder);
        if (listing_is(file, LISTING_CODE_EXTENSIONS " dict options") ||
            file->size > CORPUS_MAX_INPUT_BYTES)
            continue;
        if (strstr(near ? near : folder, stem) && name_has(folder, WORDS_CORPUS_OR_DATA))
            g_ptr_array_add(own, file);
        else if (near && name_has(near, WORDS_CORPUS))
            g_ptr_array_add(shared, file);
    }
    g_autoptr(GPtrArray) files = listing_spread(own->len ? own : shared, MAX_CORPUS_FILES);
    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < files->len; i++) {
        GString *bytes = listing_read(samples, files->pdata[i], CORPUS_MAX_INPUT_BYTES);
        g_ptr_array_add(contents, g_string_free_to_bytes(bytes));
    }
    return contents;
}

const char *kept_dictionary(const Samples *samples, const char *harness)
{
    g_autofree char *stem = existing_stem(harness);
    const char *best = NULL;
    int best_fit = 0;
    for (guint i = 0; i < samples->files->len; i++) {
        const Listed *file = samples->files->pdata[i];
        g_autofree char *name = existing_stem(file->path);
        bool is_near = beside(harness, file->path);
        bool is_dictionary = listing_is(file, "dict") ||
                             (is_near && !*file->extension && name_ends(name, WORDS_DICTIONARY));
        int fit = 2 * g_str_equal(name, stem) + is_near;
        if (is_dictionary && fit > best_fit) {
            best = file->path;
            best_fit = fit;
        }
    }
    return best;
}

static bool has_source_beside(const Samples *samples, const Listed *options)
{
    size_t length = (size_t)(options->extension - options->path);
    for (guint i = 0; i < samples->files->len; i++) {
        const Listed *file = samples->files->pdata[i];
        if (file->extension == file->path + length &&
            strncmp(file->path, options->path, length) == 0 &&
            listing_is(file, "c cc cpp cxx java"))
            return true;
    }
    return false;
}

const char *kept_options(const Samples *samples, const char *harness)
{
    g_autofree char *stem = existing_stem(harness);
    const char *elsewhere = NULL;
    for (guint i = 0; i < samples->files->len; i++) {
        const Listed *file = samples->files->pdata[i];
        g_autofree char *name = listing_is(file, "options") ? existing_stem(file->path) : NULL;
        if (!name || g_ascii_strcasecmp(name, stem) != 0)
            continue;
        if (beside(harness, file->path) == file->name)
            return file->path;
        if (!elsewhere && !(file->places & PLACE_FOREIGN) && !has_source_beside(samples, file))
            elsewhere = file->path;
    }
    return elsewhere;
}

const char *kept_file_named(const Samples *samples, const char *options, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(options);
    g_autofree char *root = g_build_filename("/", folder, NULL);
    g_autofree char *exact = g_canonicalize_filename(name, root);
    g_autofree char *base = g_path_get_basename(name);
    const char *elsewhere = NULL;
    for (guint i = 0; i < samples->files->len; i++) {
        const Listed *file = samples->files->pdata[i];
        if (!g_str_equal(file->name, base) || !g_utf8_validate(file->path, -1, NULL))
            continue;
        if (g_str_equal(file->path, exact + 1))
            return file->path;
        elsewhere = elsewhere ? elsewhere : file->path;
    }
    return elsewhere;
}
