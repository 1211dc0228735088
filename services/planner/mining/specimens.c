#include "planner/mining/specimens.h"

#include "apimodel/name.h"
#include "planner/mining/encodings.h"

#include <string.h>

#define MAX_FILES_READ 600
#define MAX_LARGE_BYTES (512 << 10)
#define MAX_LARGE_TEXT_BYTES (128 << 10)
#define MAX_LARGE_FILES_READ 40
/* Hex dumps take the most room. */
#define MAX_BYTES_PER_DECODED 4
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
        g_hash_table_insert(verdicts, g_strdup(file->extension), found);
    }
    return found && !listing_is(file, "txt text");
}

static bool is_eligible(const Listed *file, Specimens which)
{
    g_autofree char *name = g_ascii_strdown(file->name, -1);
    name[strcspn(name, ".")] = '\0';
    return !(file->places & PLACE_FUZZING) == (which != SPECIMENS_OF_FUZZING) &&
           !listing_is(file, CODE_EXTENSIONS) && !name_ends(name, WORDS_PROJECT_FILE);
}

static void offer_prose(Variety *variety, const Samples *samples)
{
    for (guint i = 0, read = 0; i < samples->files->len && read < MAX_FILES_READ; i++) {
        const Listed *file = samples->files->pdata[i];
        if (!is_eligible(file, SPECIMENS_PROSE) || file->places & PLACE_FOREIGN)
            continue;
        read++;
        g_autoptr(GString) bytes = listing_read(samples, file, MAX_PROSE_BYTES);
        if (bytes->len && !variety_is_binary(bytes->str, bytes->len))
            variety_offer(variety, bytes, 1, NULL);
    }
}

typedef struct {
    Variety *variety;
    const Samples *samples;
    bool wants_large;
} Offering;

/* The start of a binary file holds its headers, but a text that is cut short is only invalid. */
static void offer_small(Variety *variety, GString *bytes, bool is_binary, double weight)
{
    bool is_whole = bytes->len <= SPECIMENS_SMALL_BYTES;
    g_string_truncate(bytes, SPECIMENS_SMALL_BYTES);
    /* Text in UTF-16 or UTF-32 exercises one decoder, for which its start is enough. */
    if (!is_binary && strlen(bytes->str) < bytes->len) {
        g_string_truncate(bytes, MAX_WIDE_BYTES);
        weight /= 4;
    }
    if (is_binary || is_whole)
        variety_offer(variety, bytes, is_whole ? weight : weight / 2, NULL);
}

/* `bytes` has one more than is wanted, if the file goes on. */
static void offer_bytes(const Offering *offering, const Listed *file, GString *bytes, double weight,
                        bool must_be_binary)
{
    bool is_binary = variety_is_binary(bytes->str, bytes->len);
    /* Among files with no extension, the text beside binary ones is what a test should print. */
    weight *= is_binary && !*file->extension ? 8 : 1;
    if (!bytes->len || g_str_has_prefix(bytes->str, "#!") || (must_be_binary && !is_binary) ||
        (must_be_binary && g_str_has_prefix(bytes->str, "\177ELF")))
        return;
    if (!offering->wants_large)
        offer_small(offering->variety, bytes, is_binary, weight);
    else if (bytes->len > SPECIMENS_SMALL_BYTES &&
             bytes->len <= (is_binary ? MAX_LARGE_BYTES : MAX_LARGE_TEXT_BYTES))
        variety_offer(offering->variety, bytes, weight, NULL);
}

/* A packed file is offered as it is too, since unpacking may be the library's own work. */
static void offer_file(const Offering *offering, const Listed *file, double weight,
                       bool must_be_binary)
{
    size_t limit = 1 + (offering->wants_large ? MAX_LARGE_BYTES : SPECIMENS_SMALL_BYTES);
    bool is_encoded = listing_is(file, ENCODINGS_EXTENSIONS);
    g_autoptr(GString) bytes =
        listing_read(offering->samples, file, is_encoded ? MAX_BYTES_PER_DECODED * limit : limit);
    g_autoptr(GString) decoded =
        is_encoded ? encodings_decode(bytes, file->extension, limit) : NULL;
    if (decoded)
        offer_bytes(offering, file, decoded, weight, must_be_binary);
    if (!decoded || !decoded->len || listing_is(file, "gz"))
        offer_bytes(offering, file, g_string_truncate(bytes, limit), weight, must_be_binary);
}

static void offer_files(const Offering *offering, const GPtrArray *files, double weight,
                        bool must_be_binary)
{
    g_autoptr(GPtrArray) taken =
        listing_spread(files, offering->wants_large ? MAX_LARGE_FILES_READ : MAX_FILES_READ);
    for (guint i = 0; i < taken->len; i++) {
        const Listed *file = taken->pdata[i];
        bool is_refused = name_has(file->path, WORDS_INVALID_SAMPLE);
        offer_file(offering, file, is_refused ? weight / 4 : weight, must_be_binary);
    }
}

/* For "a.zip.uu" it asks of "zip" too. */
static bool is_of_named_format(const Listed *file, const char *vocabulary, GHashTable *verdicts)
{
    if (!listing_is(file, ENCODINGS_EXTENSIONS))
        return is_named(file, vocabulary, verdicts);
    g_autofree char *inner = g_strndup(file->name, (size_t)(file->extension - 1 - file->name));
    const char *dot = strrchr(inner, '.');
    return is_named(file, vocabulary, verdicts) ||
           (dot && is_named(&(Listed){.extension = dot + 1}, vocabulary, verdicts));
}

static void offer_samples(const Offering *offering, const Api *api, Specimens which)
{
    g_autofree char *vocabulary = vocabulary_of(api);
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    g_autoptr(GPtrArray) bare = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    g_autoptr(GPtrArray) of_tools = g_ptr_array_new();
    for (guint i = 0; i < offering->samples->files->len; i++) {
        Listed *file = offering->samples->files->pdata[i];
        bool is_encoded = listing_is(file, ENCODINGS_EXTENSIONS);
        if (!is_eligible(file, which) || name_has(file->name, WORDS_RESULT_FILE) ||
            name_has(file->path, WORDS_RESULT_FOLDER) ||
            (offering->wants_large && file->size <= SPECIMENS_SMALL_BYTES && !is_encoded))
            continue;
        bool is_foreign = file->places & PLACE_FOREIGN;
        bool is_of_tool = name_has(file->path, WORDS_TOOL_FOLDER);
        if ((!is_foreign || is_of_tool) && is_of_named_format(file, vocabulary, verdicts))
            g_ptr_array_add(named, file);
        else if (!is_foreign && (file->places || name_has(file->path, WORDS_DATA)))
            g_ptr_array_add(*file->extension && !is_encoded ? others : bare, file);
        else if (!is_foreign && is_of_tool)
            g_ptr_array_add(of_tools, file);
    }
    offer_files(offering, named, 4, false);
    offer_files(offering, bare, 1, false);
    if (named->len < ENOUGH_NAMED) {
        offer_files(offering, others, 1, false);
        offer_files(offering, of_tools, 0.5, true);
    }
}

void specimens_offer(Variety *variety, const Samples *samples, const Api *api, Specimens which)
{
    if (which == SPECIMENS_PROSE)
        offer_prose(variety, samples);
    else
        offer_samples(&(Offering){variety, samples, false}, api, which);
}

void specimens_offer_large(Variety *variety, const Samples *samples, const Api *api,
                           Specimens which)
{
    offer_samples(&(Offering){variety, samples, true}, api, which);
}
