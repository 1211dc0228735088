#include "planner/trips/pairs.h"

#include "base/text.h"
#include "calls/trips.h"

#include <string.h>

#define MAX_PRINTERS 24
#define MAX_CONVERTERS 32
#define MAX_DECODERS 3 /* for one encoder */
#define MAX_CODECS 24
#define MIN_REACH 2 /* of a function that converts, and so has a loop */

static void leg_free(void *leg)
{
    g_free(((Leg *)leg)->plan);
    g_free(leg);
}

GPtrArray *legs_new(void)
{
    return g_ptr_array_new_with_free_func(leg_free);
}

void legs_add(GPtrArray *legs, Leg leg)
{
    g_ptr_array_add(legs, g_memdup2(&leg, sizeof leg));
}

static int largest_first(const void *one, const void *other)
{
    return (*(const Leg *const *)other)->reader->reach - (*(const Leg *const *)one)->reader->reach;
}

static int nearest_first(const void *one, const void *other)
{
    return ((const Pair *)one)->distance - ((const Pair *)other)->distance;
}

/* Both sorts are stable. */
static void append_nearest(GArray *into, GArray *pairs, guint most)
{
    g_array_sort(pairs, nearest_first);
    g_array_append_vals(into, pairs->data, MIN(pairs->len, most));
}

/* As pack and unpack are, or toHex and fromHex. */
static bool are_related(const Pair *pair)
{
    const char *one = name_unqualified(pair_writer(pair)->name);
    const char *other = name_unqualified(pair_reader(pair)->name);
    size_t distance = text_distance(one, other);
    return pair->distance > 0 && 2 * distance <= MAX(strlen(one), strlen(other));
}

static void add_decoders(GArray *codecs, const Leg *encoder, const GPtrArray *converters)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(Pair));
    for (guint i = 0; i < converters->len; i++) {
        const Leg *decoder = converters->pdata[i];
        Pair pair = {encoder, decoder,
                     (int)text_distance(encoder->reader->name, decoder->reader->name)};
        if (are_related(&pair) && g_str_equal(encoder->gives, decoder->takes) &&
            g_str_equal(encoder->takes, decoder->gives))
            g_array_append_val(pairs, pair);
    }
    append_nearest(codecs, pairs, MAX_DECODERS);
}

GArray *pairs_of(const GPtrArray *legs)
{
    GArray *pairs = g_array_new(false, false, sizeof(Pair));
    g_autoptr(GPtrArray) converters = g_ptr_array_new();
    for (guint i = 0; i < legs->len; i++) {
        Leg *leg = legs->pdata[i];
        if (leg->reader == leg->writer && leg->reader->reach >= MIN_REACH)
            g_ptr_array_add(converters, leg);
        else if (leg->reader != leg->writer && pairs->len < MAX_PRINTERS &&
                 g_str_equal(leg->takes, leg->gives))
            g_array_append_val(pairs, ((Pair){leg, leg}));
    }
    g_ptr_array_sort(converters, largest_first);
    g_ptr_array_set_size(converters, (int)MIN(converters->len, MAX_CONVERTERS));
    g_autoptr(GArray) codecs = g_array_new(false, false, sizeof(Pair));
    for (guint i = 0; i < converters->len; i++) {
        const Leg *encoder = converters->pdata[i];
        /* Several texts may decode to the same value, so that way round proves nothing. */
        if (!api_is_named(encoder->reader, WORDS_PARSING))
            add_decoders(codecs, encoder, converters);
    }
    append_nearest(pairs, codecs, MAX_CODECS);
    return pairs;
}

char *pair_seal(const Pair *pair)
{
    g_autofree char *both =
        g_strconcat(pair_writer(pair)->prototype, "\n", pair_writer(pair)->name, "\n",
                    pair_reader(pair)->prototype, "\n", pair_reader(pair)->name, NULL);
    char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    digits[TRIP_SEAL_BYTES] = '\0';
    return digits;
}
