#include "planner/synthesize/samples.h"

#include "apimodel/name.h"
#include "planner/plan/existing.h"
#include "workspace/corpus.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_FILES 100000
#define MAX_MINED 64
/* libFuzzer lets inputs grow to the size of the largest seed, and large inputs are slow. */
#define MAX_MINED_BYTES (16 << 10)
#define MAX_CORPUS_FILES 2000

#define FUZZING_WORDS "fuzz fuzzer* fuzzing *fuzz afl corpus corpora seed seeds dict crash crashes"
#define CORPUS_WORDS "corpus corpora seed seeds input inputs in testcases cases"
#define SAMPLE_WORDS "test* sample* example* fixture* data input* cases suite* " FUZZING_WORDS
#define RESULT_WORDS "expect* output* out error* err result* env log golden"
#define CODE_EXTENSIONS                                                                          \
    "c h cc cpp cxx hh hpp hxx inc inl ipp s asm py pyc sh bat ps rb pl go rs java cs cmake in " \
    "am "                                                                                        \
    "ac m mk make o a so def map pc supp dict options zip lock nix re sln vcxproj"
#define PROJECT_FILES                                                                       \
    "makefile cmakelists configure license licence copying authors contributors changelog " \
    "changes "                                                                              \
    "news dockerfile doxyfile meson build install notice version"

typedef struct {
    char *path;
    gint64 size;
    int score;
} File;

struct Samples {
    const Folder *repository;
    bool with_fuzzing;
    GArray *files; /* File, in the order of their paths */
};

static void clear_file(void *file)
{
    g_free(((File *)file)->path);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    return dot ? dot + 1 : "";
}

static TreeAction visit(const char *path, const struct stat *status, void *context,
                        GError **error G_GNUC_UNUSED)
{
    Samples *samples = context;
    const char *name = base_name(path);
    if (name[0] == '.' || (!samples->with_fuzzing && name_has(name, FUZZING_WORDS)))
        return S_ISDIR(status->st_mode) ? TREE_SKIP : TREE_CONTINUE;
    if (S_ISREG(status->st_mode) && status->st_size > 0)
        g_array_append_val(samples->files, ((File){g_strdup(path), status->st_size}));
    return samples->files->len < MAX_FILES ? TREE_CONTINUE : TREE_FINISH;
}

Samples *samples_list(const Folder *repository, bool with_fuzzing, GError **error)
{
    g_autoptr(Samples) samples = g_new(Samples, 1);
    *samples = (Samples){repository, with_fuzzing, g_array_new(false, false, sizeof(File))};
    g_array_set_clear_func(samples->files, clear_file);
    return tree_walk(repository, visit, samples, error) ? g_steal_pointer(&samples) : NULL;
}

void samples_free(Samples *samples)
{
    g_array_unref(samples->files);
    g_free(samples);
}

static bool is_code(const char *path)
{
    g_autofree char *stem = existing_stem(path);
    const char *extension = extension_of(path);
    return (*extension && name_has(extension, CODE_EXTENSIONS)) || name_ends(stem, PROJECT_FILES);
}

/* The names of the API, in which a library tends to mention the format that it reads. */
static char *vocabulary_of(const Api *api)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < api->functions->len; i++)
        g_string_append_printf(names, "%s ", ((const ApiFunction *)api->functions->pdata[i])->name);
    for (guint i = 0; i < api->includes->len; i++)
        g_string_append_printf(names, "%s ", (const char *)api->includes->pdata[i]);
    return g_ascii_strdown(names->str, -1);
}

/* Zero for a file that is no use. Prose is a last resort: some libraries do read it. */
static int score_of(const File *file, const char *vocabulary)
{
    if (file->size > MAX_MINED_BYTES || is_code(file->path))
        return 0;
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *extension = g_ascii_strdown(extension_of(file->path), -1);
    const char *name = base_name(file->path);
    bool is_named_format = strlen(extension) >= 3 && strstr(vocabulary, extension);
    if (name_has(name, RESULT_WORDS) || name_has(name, "readme"))
        return 1;
    return 1 + 4 * is_named_format + 2 * name_has(folder, SAMPLE_WORDS) +
           name_has(name, SAMPLE_WORDS);
}

static int best_first(const void *one, const void *other)
{
    return ((const File *)other)->score - ((const File *)one)->score;
}

static void add_contents(GPtrArray *contents, const Samples *samples, const char *path)
{
    GString *text = folder_read(samples->repository, path, CORPUS_MAX_INPUT_BYTES, NULL);
    if (text)
        g_ptr_array_add(contents, g_string_free_to_bytes(text));
}

/* Takes files at even steps, since neighbours tend to be alike. */
static void add_spread(GPtrArray *contents, const Samples *samples, const File *files, guint count,
                       guint most)
{
    guint taken = MIN(count, most);
    for (guint i = 0; i < taken; i++)
        add_contents(contents, samples, files[(guint64)i * count / taken].path);
}

GPtrArray *samples_mine(const Samples *samples, const Api *api)
{
    g_autofree char *vocabulary = vocabulary_of(api);
    g_autoptr(GArray) ranking = g_array_new(false, false, sizeof(File));
    for (guint i = 0; i < samples->files->len; i++) {
        File file = g_array_index(samples->files, File, i);
        file.score = score_of(&file, vocabulary);
        if (file.score)
            g_array_append_val(ranking, file);
    }
    g_array_sort(ranking, best_first);

    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const File *files = (const File *)ranking->data;
    for (guint start = 0, end = 0; start < ranking->len; start = end) {
        while (end < ranking->len && files[end].score == files[start].score)
            end++;
        guint room = MAX_MINED - contents->len;
        if (files[start].score == 1)
            room = contents->len ? 0 : MAX_MINED / 8;
        add_spread(contents, samples, files + start, end - start, room);
    }
    return contents;
}

/* The part of a path below the harness's folder; NULL if it is elsewhere. */
static const char *beside(const char *harness, const char *path)
{
    size_t length = (size_t)(base_name(harness) - harness);
    return strncmp(harness, path, length) == 0 ? path + length : NULL;
}

GPtrArray *samples_corpus_of(const Samples *samples, const char *harness)
{
    g_autofree char *stem = existing_stem(harness);
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(File));
    g_autoptr(GArray) shared = g_array_new(false, false, sizeof(File));
    for (guint i = 0; i < samples->files->len; i++) {
        File file = g_array_index(samples->files, File, i);
        g_autofree char *folder = g_path_get_dirname(file.path);
        const char *near = beside(harness, folder);
        if (existing_is_source(file.path) || g_str_equal(extension_of(file.path), "dict"))
            continue;
        if (strstr(near ? near : folder, stem) && name_has(folder, CORPUS_WORDS))
            g_array_append_val(own, file);
        else if (near && name_has(near, CORPUS_WORDS))
            g_array_append_val(shared, file);
    }
    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const GArray *files = own->len ? own : shared;
    add_spread(contents, samples, (const File *)files->data, files->len, MAX_CORPUS_FILES);
    return contents;
}

const char *samples_dictionary_of(const Samples *samples, const char *harness)
{
    g_autofree char *stem = existing_stem(harness);
    const char *best = NULL;
    int best_fit = 0;
    for (guint i = 0; i < samples->files->len; i++) {
        const char *path = g_array_index(samples->files, File, i).path;
        g_autofree char *name = existing_stem(path);
        bool is_near = beside(harness, path);
        bool is_dictionary = g_str_equal(extension_of(path), "dict") ||
                             (is_near && !*extension_of(path) && name_ends(name, "dictionary"));
        int fit = 2 * g_str_equal(name, stem) + is_near;
        if (is_dictionary && fit > best_fit && g_utf8_validate(path, -1, NULL)) {
            best = path;
            best_fit = fit;
        }
    }
    return best;
}
