#include "planner/mining/variety.h"

#include <math.h>
#include <string.h>

#define TRAITS (1 << 18)
#define HEADER_BYTES 64
#define MIN_TAG_BYTES 4
/* What running an input costs whatever its size, as a number of bytes. */
#define OVERHEAD_BYTES 48
/* A long text with fewer new traits than this slows fuzzing more than it helps. */
#define MAX_BYTES_PER_TRAIT 100

typedef struct {
    GBytes *bytes;
    GArray *traits; /* guint32, each once */
    guint needed;   /* the fewest new traits that make it worth having */
    double rate;    /* the worth of one new trait */
    double bound;   /* its worth when that was last counted, which can only have fallen */
} Offer;

struct Variety {
    GArray *offers;
    guint serial;                /* of the latest offer */
    guint last_seen[TRAITS];     /* the serial of the latest offer with the trait */
    bool is_known[TRAITS];       /* a pick has the trait */
    bool is_keyword[TRAITS];     /* by the hash of a word in the library's strings */
    bool is_known_pair[1 << 16]; /* two shapes that follow one another in a pick */
};

static guint32 mix(guint32 hash, guint32 value)
{
    hash = (hash ^ value) * 0x9E3779B1U;
    return hash ^ hash >> 15;
}

/* Passes over the letters at `*at`. */
static guint32 hash_word(const char **at, const char *end)
{
    guint32 hash = 1;
    for (; *at < end && g_ascii_isalpha(**at); ++*at)
        hash = mix(hash, (guint32)g_ascii_tolower(**at));
    return hash % TRAITS;
}

static void clear_offer(void *item)
{
    Offer *offer = item;
    g_bytes_unref(offer->bytes);
    g_array_unref(offer->traits);
}

Variety *variety_new(const Api *api)
{
    Variety *variety = g_new0(Variety, 1);
    variety->offers = g_array_new(false, false, sizeof(Offer));
    g_array_set_clear_func(variety->offers, clear_offer);
    for (guint i = 0; i < api->literals->len; i++) {
        const char *at = api->literals->pdata[i];
        const char *end = strchr(at, ' ') ? at : at + strlen(at);
        for (; at < end; at++)
            variety->is_keyword[hash_word(&at, end)] = true;
    }
    return variety;
}

void variety_free(Variety *variety)
{
    g_array_unref(variety->offers);
    g_free(variety);
}

bool variety_is_binary(const char *bytes, size_t size)
{
    /* A byte-order mark starts text whose characters are full of zero bytes. */
    if (size >= 4 && (memmem(bytes, 4, "\xFF\xFE", 2) || memmem(bytes, 4, "\xFE\xFF", 2)))
        return false;
    size_t controls = 0;
    size = MIN(size, 1024);
    for (size_t i = 0; i < size; i++)
        controls += g_ascii_iscntrl(bytes[i]) && !g_ascii_isspace(bytes[i]);
    return 20 * controls > size;
}

static guint8 shape_of(char byte)
{
    if (g_ascii_isalpha(byte) || byte == '_')
        return 'a';
    if (g_ascii_isdigit(byte))
        return '0';
    return (guint8)byte < 0x80 ? (guint8)byte : 0x80;
}

/* Passes over one sign, or over a run of letters, of digits, of spaces or of other scripts. */
static guint8 next_shape(const char **at, const char *end)
{
    guint8 shape = shape_of(*(*at)++);
    bool is_run = shape == 'a' || shape == '0' || shape == ' ' || shape == 0x80;
    while (is_run && *at < end && shape_of(**at) == shape)
        ++*at;
    return shape;
}

static void add_trait(Variety *variety, GArray *traits, guint32 hash)
{
    guint32 trait = hash % TRAITS;
    if (variety->last_seen[trait] != variety->serial)
        g_array_append_val(traits, trait);
    variety->last_seen[trait] = variety->serial;
}

static void add_traits(Variety *variety, GArray *traits, const GString *bytes)
{
    const char *end = bytes->str + bytes->len;
    bool is_binary = variety_is_binary(bytes->str, bytes->len);
    for (guint32 i = 0; is_binary && i < MIN(bytes->len, HEADER_BYTES); i++)
        add_trait(variety, traits, mix(2, i << 8 | (guint8)bytes->str[i]));
    guint32 recent = 0;
    for (const char *at = bytes->str; !is_binary && at < end;) {
        recent = (recent << 8 | next_shape(&at, end)) & 0xFFFFFF;
        add_trait(variety, traits, mix(3, recent));
    }
    for (const char *at = bytes->str; at < end; at++) {
        const char *start = at;
        guint32 word = hash_word(&at, end);
        if (is_binary ? at - start >= MIN_TAG_BYTES : at - start > 1 && variety->is_keyword[word])
            add_trait(variety, traits, word);
    }
}

void variety_offer(Variety *variety, const GString *bytes, double weight, const char *origin)
{
    Offer offer = {g_bytes_new(bytes->str, bytes->len), g_array_new(false, false, sizeof(guint32))};
    variety->serial++;
    add_traits(variety, offer.traits, bytes);
    if (origin)
        add_trait(variety, offer.traits, mix(4, g_str_hash(origin)));
    if (!variety_is_binary(bytes->str, bytes->len))
        offer.needed = (guint)(bytes->len / MAX_BYTES_PER_TRAIT);
    offer.rate = weight / sqrt((double)(OVERHEAD_BYTES + bytes->len));
    offer.bound = offer.rate * offer.traits->len;
    g_array_append_val(variety->offers, offer);
}

static Offer *best_offer(const Variety *variety, size_t room, bool is_first)
{
    Offer *best = NULL;
    double best_worth = 0;
    for (guint i = 0; i < variety->offers->len; i++) {
        Offer *offer = &g_array_index(variety->offers, Offer, i);
        if (offer->bound <= best_worth || g_bytes_get_size(offer->bytes) > room)
            continue;
        guint fresh = 0;
        for (guint j = 0; j < offer->traits->len; j++)
            fresh += !variety->is_known[g_array_index(offer->traits, guint32, j)];
        offer->bound = fresh >= offer->needed || is_first ? offer->rate * fresh : 0;
        if (offer->bound > best_worth) {
            best = offer;
            best_worth = offer->bound;
        }
    }
    return best;
}

static void learn(Variety *variety, const Offer *offer)
{
    for (guint i = 0; i < offer->traits->len; i++)
        variety->is_known[g_array_index(offer->traits, guint32, i)] = true;
    size_t size = 0;
    const char *at = g_bytes_get_data(offer->bytes, &size);
    if (variety_is_binary(at, size))
        return;
    guint16 pair = 0;
    for (const char *end = at + size; at < end;) {
        pair = (guint16)(pair << 8 | next_shape(&at, end));
        variety->is_known_pair[pair] = true;
    }
}

GPtrArray *variety_pick(Variety *variety, guint most, size_t most_bytes)
{
    GPtrArray *picks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    while (picks->len < most) {
        const Offer *offer = best_offer(variety, most_bytes, !picks->len);
        if (!offer)
            break;
        learn(variety, offer);
        most_bytes -= g_bytes_get_size(offer->bytes);
        g_ptr_array_add(picks, g_bytes_ref(offer->bytes));
    }
    g_array_set_size(variety->offers, 0);
    return picks;
}

double variety_likeness(const Variety *variety, const GString *bytes)
{
    guint known = 0;
    guint all = 0;
    guint16 pair = 0;
    for (const char *at = bytes->str, *end = at + bytes->len; at < end; all++) {
        pair = (guint16)(pair << 8 | next_shape(&at, end));
        known += variety->is_known_pair[pair];
    }
    return all ? (double)known / all : 0;
}
