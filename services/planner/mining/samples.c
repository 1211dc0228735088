#include "planner/mining/samples.h"

#include "planner/mining/outline.h"
#include "planner/mining/quotes.h"
#include "planner/mining/skeletons.h"
#include "planner/mining/specimens.h"

#include <string.h>

#define MAX_FILES 48
#define MAX_FILE_BYTES (96 << 10) /* of them all */
/* A library of binary formats may have a reader for each of many. */
#define MAX_FURTHER_BINARY_FILES 150
#define MAX_FURTHER_BINARY_BYTES (512 << 10)
#define MAX_LARGE_FILES 4
#define MAX_LARGE_BYTES (768 << 10)
#define ENOUGH_FILES 8
#define MAX_QUOTED 150
#define MAX_QUOTED_BESIDE_BINARY 4
#define MAX_QUOTED_BYTES (24 << 10)
#define MIN_QUOTE_BYTES 4
#define MAX_SHORT_BYTES 1024
#define ENOUGH_SHORT 24
#define MAX_PROSE 3
#define ENOUGH_QUOTED 8

#define MAX_PHRASES 200
#define MAX_KEYS 60
#define MIN_PHRASE_BYTES 2
#define MAX_PHRASE_BYTES 120
#define MAX_KEY_BYTES 32

static const double weights[] = {[QUOTE_PLAIN] = 1, [QUOTE_EXAMPLE] = 2, [QUOTE_ARGUMENT] = 3};

static GPtrArray *new_texts(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

/* Merges two rankings, each spread over the whole result, so that any start of it has both. */
static GPtrArray *interleave(const GPtrArray *one, const GPtrArray *other)
{
    GPtrArray *both = new_texts();
    for (guint i = 0, j = 0; i < one->len || j < other->len;) {
        bool is_turn_of_one = i < one->len && i * other->len <= j * one->len;
        g_ptr_array_add(both, g_bytes_ref(is_turn_of_one ? one->pdata[i++] : other->pdata[j++]));
    }
    return both;
}

static bool is_key(const GString *bytes)
{
    size_t length = 0;
    while (g_ascii_isalnum(bytes->str[length]) || bytes->str[length] == '_')
        length++;
    return length == bytes->len && g_ascii_isalpha(bytes->str[0]);
}

static bool is_binary(GBytes *document)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(document, &size);
    return variety_is_binary(bytes, size);
}

static guint count_texts(const GPtrArray *documents)
{
    guint count = 0;
    for (guint i = 0; i < documents->len; i++)
        count += !is_binary(documents->pdata[i]);
    return count;
}

/* Those that look like the sample files, which `variety` has picked already, are worth more. */
static GPtrArray *pick_quoted(Variety *variety, const Quotes *quotes, guint most)
{
    for (guint i = 0; i < quotes->all->len; i++) {
        const Quote *quote = quotes->all->pdata[i];
        if (quote->kind == QUOTE_REMARK || quote->bytes->len < MIN_QUOTE_BYTES ||
            is_key(quote->bytes))
            continue;
        double likeness = variety_likeness(variety, quote->bytes);
        double weight = weights[quote->kind] * (0.1 + likeness * likeness * likeness);
        /* Every byte at the start of binary data is a trait, which flatters it beside text. */
        if (variety_is_binary(quote->bytes->str, quote->bytes->len))
            weight /= 4;
        variety_offer(variety, quote->bytes, weight, NULL);
    }
    return variety_pick(variety, most, MAX_QUOTED_BYTES);
}

static GPtrArray *pick_files(Variety *variety, const Samples *samples, const Api *api,
                             Specimens which)
{
    specimens_offer(variety, samples, api, which);
    return variety_pick(variety, which == SPECIMENS_PROSE ? MAX_PROSE : MAX_FILES, MAX_FILE_BYTES);
}

static guint count_whole(const GPtrArray *files)
{
    guint count = 0;
    for (guint i = 0; i < files->len; i++)
        count += g_bytes_get_size(files->pdata[i]) < SPECIMENS_SMALL_BYTES;
    return count;
}

static bool are_binary(const GPtrArray *files)
{
    return 2 * count_texts(files) < files->len;
}

/*
 * With few small files, some large ones go whole beside their starts. libFuzzer keeps one only if
 * it reaches more than the smaller seeds do.
 */
static GPtrArray *pick_samples(Variety *variety, const Samples *samples, const Api *api,
                               Specimens which)
{
    GPtrArray *files = pick_files(variety, samples, api, which);
    if (are_binary(files)) {
        specimens_offer(variety, samples, api, which);
        g_ptr_array_extend_and_steal(
            files, variety_pick(variety, MAX_FURTHER_BINARY_FILES, MAX_FURTHER_BINARY_BYTES));
    }
    guint whole = count_whole(files);
    if (whole >= ENOUGH_FILES)
        return files;
    g_autoptr(Variety) of_large = variety_new(api);
    specimens_offer_large(of_large, samples, api, which);
    GPtrArray *large = variety_pick(of_large, MAX_LARGE_FILES, MAX_LARGE_BYTES);
    g_ptr_array_extend_and_steal(whole ? files : large, whole ? large : files);
    return whole ? files : large;
}

/* libFuzzer lets every input grow to the size of the largest seed, which can halve its speed. */
static void drop_long_texts(GPtrArray *documents)
{
    guint short_ones = 0;
    for (guint i = 0; i < documents->len; i++)
        short_ones += g_bytes_get_size(documents->pdata[i]) <= MAX_SHORT_BYTES;
    for (guint i = documents->len; short_ones >= ENOUGH_SHORT && i > 0; i--) {
        GBytes *document = documents->pdata[i - 1];
        if (g_bytes_get_size(document) > MAX_SHORT_BYTES && !is_binary(document))
            g_ptr_array_remove_index(documents, i - 1);
    }
}

GPtrArray *samples_mine(const Samples *samples, const Api *api)
{
    g_autoptr(Variety) variety = variety_new(api);
    g_autoptr(Quotes) quotes = quotes_gather(samples, api);
    g_autoptr(GPtrArray) files = pick_samples(variety, samples, api, SPECIMENS_LIKELY);
    bool reads_binary = are_binary(files);
    g_autoptr(GPtrArray) quoted =
        pick_quoted(variety, quotes, reads_binary ? MAX_QUOTED_BESIDE_BINARY : MAX_QUOTED);

    GPtrArray *documents = interleave(files, quoted);
    if (!files->len && count_texts(quoted) < ENOUGH_QUOTED) {
        g_ptr_array_extend_and_steal(documents, skeletons_make(samples, api));
        g_ptr_array_extend_and_steal(documents, pick_files(variety, samples, api, SPECIMENS_PROSE));
    }
    drop_long_texts(documents);
    if (!reads_binary && files->len < ENOUGH_FILES) {
        g_autoptr(Outline) outline = outline_read(samples, api);
        g_ptr_array_extend_and_steal(documents, outline_documents(outline));
    }
    g_ptr_array_extend_and_steal(documents,
                                 pick_samples(variety, samples, api, SPECIMENS_OF_FUZZING));
    return documents;
}

static bool is_phrase(const Quote *quote)
{
    const GString *bytes = quote->bytes;
    return quote->kind != QUOTE_REMARK && quote->kind != QUOTE_EXAMPLE &&
           bytes->len >= MIN_PHRASE_BYTES && bytes->len <= MAX_PHRASE_BYTES &&
           strlen(bytes->str) == bytes->len;
}

static int most_used_first(const void *one, const void *other)
{
    const Quote *first = *(Quote *const *)one;
    const Quote *second = *(Quote *const *)other;
    return first->kind != second->kind ? (int)second->kind - (int)first->kind
                                       : second->count - first->count;
}

/* Words all have one shape, so they go by how often they are used. */
static GPtrArray *pick_keys(const Quotes *quotes)
{
    g_autoptr(GPtrArray) ranking = g_ptr_array_new();
    for (guint i = 0; i < quotes->all->len; i++) {
        Quote *quote = quotes->all->pdata[i];
        if (is_phrase(quote) && is_key(quote->bytes) && quote->bytes->len <= MAX_KEY_BYTES)
            g_ptr_array_add(ranking, quote);
    }
    g_ptr_array_sort(ranking, most_used_first);
    GPtrArray *keys = new_texts();
    for (guint i = 0; i < MIN(ranking->len, MAX_KEYS); i++) {
        const GString *bytes = ((const Quote *)ranking->pdata[i])->bytes;
        g_ptr_array_add(keys, g_bytes_new(bytes->str, bytes->len));
    }
    return keys;
}

GPtrArray *samples_phrases(const Samples *samples, const Api *api)
{
    g_autoptr(Quotes) quotes = quotes_gather(samples, api);
    g_autoptr(Variety) variety = variety_new(api);
    /* The shapes of whole documents are thereby known, and count for nothing in a phrase. */
    g_ptr_array_unref(pick_files(variety, samples, api, SPECIMENS_LIKELY));
    for (guint i = 0; i < quotes->all->len; i++) {
        const Quote *quote = quotes->all->pdata[i];
        if (!is_phrase(quote) || is_key(quote->bytes))
            continue;
        bool is_one_line = !strchr(quote->bytes->str, '\n');
        variety_offer(variety, quote->bytes, weights[quote->kind] * (is_one_line ? 1 : 0.25),
                      quote->callee);
    }
    g_autoptr(GPtrArray) keys = pick_keys(quotes);
    g_autoptr(GPtrArray) expressions = variety_pick(variety, MAX_PHRASES - keys->len, G_MAXSIZE);
    return interleave(keys, expressions);
}
