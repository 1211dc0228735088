#include "planner/mining/specimens.h"

#include "apimodel/name.h"

#include <string.h>

#define MAX_FILES_READ 400
/* libFuzzer lets inputs grow to the size of the largest seed, and large inputs are slow. */
#define MAX_BYTES (16 << 10)
#define MAX_WIDE_BYTES 1024
#define MAX_PROSE_BYTES 1024
/* With so many files of the library's own format, those of other formats are only noise. */
#define ENOUGH_NAMED 4

#define CODE_EXTENSIONS                                                                            \
    LISTING_CODE_EXTENSIONS " s asm py pyc sh t bats bat ps1 rb pl go rs kt scala class jar "      \
                            "gradle cs cmake in am ac m4 "                                         \
                            "mk make o a so def map pc supp dict options lock nix re sln vcxproj " \
                            "vcproj build bazel"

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

/* `verdicts` remembers the answer for each extension, since the vocabulary may be long. */
static bool is_named(const Listed *file, const char *vocabulary, GHashTable *verdicts)
{
    void *found = NULL;
    if (!g_hash_table_lookup_extended(verdicts, file->extension, NULL, &found)) {
        g_autofree char *extension = g_ascii_strdown(file->extension, -1);
        found = strlen(extension) >= 3 ? strstr(vocabulary, extension) : NULL;
        g_hash_table_insert(verdicts, (void *)file->extension, found);
    }
    return found && !listing_is(file, "txt text");
}

static bool is_eligible(const Listed *file, Specimens which)
{
    g_autofree char *name = g_ascii_strdown(file->name, -1);
    name[strcspn(name, ".")] = '\0';
    return !(file->places & PLACE_FOREIGN) &&
           !(file->places & PLACE_FUZZING) == (which != SPECIMENS_OF_FUZZING) &&
           !listing_is(file, CODE_EXTENSIONS) && !name_ends(name, WORDS_PROJECT_FILE);
}

/* The start of a binary file holds its headers, but a text that is cut short is only invalid. */
static void offer_file(Variety *variety, const Samples *samples, const Listed *file, double weight)
{
    g_autoptr(GString) bytes = listing_read(samples, file, MAX_BYTES);
    bool is_binary = variety_is_binary(bytes->str, bytes->len);
    /* Among files with no extension, the text beside binary ones is what a test should print. */
    weight *= is_binary && !*file->extension ? 8 : 1;
    /* Text in UTF-16 or UTF-32 exercises one decoder, for which its start is enough. */
    if (!is_binary && strlen(bytes->str) < bytes->len) {
        g_string_truncate(bytes, MAX_WIDE_BYTES);
        weight /= 4;
    }
    if (bytes->len && !g_str_has_prefix(bytes->str, "#!") && (is_binary || file->size <= MAX_BYTES))
        variety_offer(variety, bytes, file->size <= MAX_BYTES ? weight : weight / 2, NULL);
}

static void offer_files(Variety *variety, const Samples *samples, const GPtrArray *files,
                        double weight)
{
    g_autoptr(GPtrArray) taken = listing_spread(files, MAX_FILES_READ);
    for (guint i = 0; i < taken->len; i++) {
        const Listed *file = taken->pdata[i];
        bool is_refused = name_has(file->path, WORDS_INVALID_SAMPLE);
        offer_file(variety, samples, file, is_refused ? weight / 4 : weight);
    }
}

static void offer_prose(Variety *variety, const Samples *samples)
{
    for (guint i = 0, read = 0; i < samples->files->len && read < MAX_FILES_READ; i++) {
        const Listed *file = samples->files->pdata[i];
        if (!is_eligible(file, SPECIMENS_PROSE))
            continue;
        read++;
        g_autoptr(GString) bytes = listing_read(samples, file, MAX_PROSE_BYTES);
        if (bytes->len && !variety_is_binary(bytes->str, bytes->len))
            variety_offer(variety, bytes, 1, NULL);
    }
}

void specimens_offer(Variety *variety, const Samples *samples, const Api *api, Specimens which)
{
    if (which == SPECIMENS_PROSE) {
        offer_prose(variety, samples);
        return;
    }
    g_autofree char *vocabulary = vocabulary_of(api);
    g_autoptr(GHashTable) verdicts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) bare = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < samples->files->len; i++) {
        Listed *file = samples->files->pdata[i];
        if (!is_eligible(file, which) || name_has(file->name, WORDS_RESULT_FILE) ||
            name_has(file->path, WORDS_RESULT_FOLDER))
            continue;
        if (is_named(file, vocabulary, verdicts))
            g_ptr_array_add(named, file);
        else if (file->places || name_has(file->path, WORDS_DATA))
            g_ptr_array_add(*file->extension ? others : bare, file);
    }
    offer_files(variety, samples, named, 4);
    offer_files(variety, samples, bare, 1);
    if (named->len < ENOUGH_NAMED)
        offer_files(variety, samples, others, 1);
}
