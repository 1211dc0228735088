/*
 * Rewrites a checksum or length with the value that the library compared it with.
 *
 * While a watched input runs, each place that compares two variables notes the last pair that
 * differed. If one of a pair is spelled in the input, the next input has the other in its place.
 * That is a gain if the two are then equal and other code runs, and no less. A place whose repairs
 * often gain is proven: from then on most inputs are watched, and repaired there.
 */
#include "mutator.h"

#include <string.h>

#define SITES 4096
#define MAX_FAILED 256
#define MAX_INPUT_BYTES (1 << 20)
#define EXPLORE_ONE_IN 32
#define SEARCHES 4
#define MAX_REPAIRS_IN_A_ROW 4
#define REMEMBERED_TRIES 64
#define MAX_DIGITS 22

/* How a number is written: in digits of a base, or else in bytes. */
typedef struct {
    uint8_t base;
    uint8_t width;
    bool is_big_endian;
    bool is_second; /* which of the two operands the input has */
} Spelling;

typedef struct {
    uint64_t operands[2];
    uint64_t met;               /* the latest value of both */
    uint32_t failed_in, met_in; /* the numbers of runs */
    uint8_t width;
    uint8_t tries, gains;
    Spelling spelling; /* of the latest gain */
} Site;

typedef struct {
    size_t start, end;
    Spelling spelling;
    size_t weights; /* of all that were seen, of which this one was drawn */
} Field;

typedef struct {
    size_t count;
    size_t sum; /* of their positions, which tells two sets apart */
} Edges;

/* The linker gathers here a counter for each edge, which libFuzzer clears before each input. */
__attribute__((weak)) extern const uint8_t edges_start[] __asm__("__start___sancov_cntrs");
__attribute__((weak)) extern const uint8_t edges_end[] __asm__("__stop___sancov_cntrs");

static bool is_watching, is_probe;
static Site sites[SITES];
static int proven_sites;

static struct {
    uint32_t number;
    bool explores;
    int repairs;
    Site *failed[MAX_FAILED];
    size_t failed_count;
    Site *last_failed;
    size_t size;
    uint8_t input[MAX_INPUT_BYTES];
} run;

/* The repair that made the watched input. */
static struct {
    Site *site;
    Spelling spelling;
    uint64_t former, value;
    bool is_met;
    Edges before;
} attempt;

/* ---- Watching ---- */

/* The library's threads may race here, which can only spoil a guess. */
__attribute__((always_inline)) static inline void note_comparison(uintptr_t caller, uint8_t width,
                                                                  uint64_t one, uint64_t other)
{
    Site *site = &sites[((caller - (uintptr_t)sites) * 0x9E3779B97F4A7C15U >> 32) % SITES];
    if (one == other) {
        site->met = one;
        site->met_in = run.number;
        attempt.is_met |= site == attempt.site && one == attempt.value;
        return;
    }
    size_t count = run.failed_count;
    if (site->failed_in != run.number && count < MAX_FAILED) {
        run.failed[count] = site;
        run.failed_count = count + 1;
    }
    site->failed_in = run.number;
    site->operands[0] = one;
    site->operands[1] = other;
    site->width = width;
    run.last_failed = site;
}

/* libFuzzer tells comparisons apart by their return address, which a tail call keeps. */
#define PASS_ON(real)                                                                    \
    if (__builtin_expect(is_watching, false))                                            \
        note_comparison((uintptr_t)__builtin_return_address(0), sizeof one, one, other); \
    __attribute__((musttail)) return real(one, other)

WRAPPER(void, __sanitizer_cov_trace_cmp1, uint8_t one, uint8_t other)
{
    PASS_ON(real___sanitizer_cov_trace_cmp1);
}

WRAPPER(void, __sanitizer_cov_trace_cmp2, uint16_t one, uint16_t other)
{
    PASS_ON(real___sanitizer_cov_trace_cmp2);
}

WRAPPER(void, __sanitizer_cov_trace_cmp4, uint32_t one, uint32_t other)
{
    PASS_ON(real___sanitizer_cov_trace_cmp4);
}

WRAPPER(void, __sanitizer_cov_trace_cmp8, uint64_t one, uint64_t other)
{
    PASS_ON(real___sanitizer_cov_trace_cmp8);
}

static void watch(Span input)
{
    memcpy(run.input, input.data, run.size = input.size);
    run.number++;
    run.failed_count = 0;
    is_watching = true;
}

void sherpa_repair_probe(Buffer *bytes)
{
    size_t length = (size_t)16 << sherpa_random(7);
    size_t at = sherpa_random(bytes->size + length);
    for (size_t i = at < length ? 0 : at - length; i < at && i < bytes->size; i++)
        bytes->data[i] = (at - i) % 4 ? (uint8_t)('1' + sherpa_random(7)) : ' ';
    is_probe = true;
}

void sherpa_repair_watch(Span input)
{
    run.explores = is_probe || sherpa_random(EXPLORE_ONE_IN) == 0;
    is_probe = false;
    run.repairs = 0;
    if ((run.explores || (proven_sites && sherpa_random(2))) && input.size &&
        input.size <= sizeof run.input)
        watch(input);
}

/* Those of the input that has just run. */
static Edges count_edges(void)
{
    Edges edges = {0, 0};
    for (const uint8_t *at = edges_start; at < edges_end; at++) {
        uint64_t next = 1;
        if (edges_end - at >= 8)
            __builtin_memcpy(&next, at, 8);
        edges.count += *at != 0;
        edges.sum += *at ? (size_t)(at - edges_start) : 0;
        at += next ? 0 : 7;
    }
    return edges;
}

static bool is_proven(const Site *site)
{
    return site->gains >= 2 && 3 * site->gains >= site->tries;
}

static bool is_known(const Site *site, Spelling spelling)
{
    return site->gains && spelling.base == site->spelling.base &&
           spelling.width == site->spelling.width &&
           spelling.is_big_endian == site->spelling.is_big_endian &&
           spelling.is_second == site->spelling.is_second;
}

/* Returns whether it was a gain. */
static bool judge_attempt(void)
{
    Site *site = attempt.site;
    Edges edges = attempt.is_met ? count_edges() : attempt.before;
    bool has_gained = edges.count >= attempt.before.count && edges.sum != attempt.before.sum;
    proven_sites -= is_proven(site);
    /* Once a spelling has gained, failures of the others say nothing. */
    if (has_gained && !site->gains)
        site->tries = 2;
    else if (has_gained || !site->gains || is_known(site, attempt.spelling))
        site->tries++;
    if (site->tries == REMEMBERED_TRIES) {
        site->tries /= 2;
        site->gains /= 2;
    }
    site->gains += has_gained;
    site->spelling = has_gained ? attempt.spelling : site->spelling;
    proven_sites += is_proven(site);
    attempt.site = NULL;
    return has_gained;
}

/* ---- Finding the field ---- */

static unsigned digit_of(uint8_t byte)
{
    return byte - (unsigned)'0' < 10 ? byte - (unsigned)'0'
           : (byte | 32U) - 'a' < 6  ? (byte | 32U) - 'a' + 10
                                     : 16;
}

/* The longer a match is, the less likely is it to be chance. */
static void offer(Field *field, const Site *site, size_t start, size_t end, Spelling spelling)
{
    size_t length = end - start < 4 ? end - start : 4;
    /* A single digit is mostly chance, and would spoil the site's record. */
    if (length == 1 && spelling.base && !run.explores)
        return;
    size_t weight =
        (size_t)1 << (2 * length + (spelling.base ? 4 : 0) + (is_known(site, spelling) ? 6 : 0));
    field->weights += weight;
    if (sherpa_random(field->weights) < weight)
        *field = (Field){start, end, spelling, field->weights};
}

static uint8_t byte_of(uint64_t number, Spelling spelling, size_t position)
{
    return (uint8_t)(number >>
                     8 * (spelling.is_big_endian ? spelling.width - 1 - position : position));
}

/* Zeros are everywhere, so only the first few matches count. */
static void find_bytes(Field *field, const Site *site, Spelling spelling)
{
    uint8_t bytes[8];
    for (size_t i = 0; i < spelling.width; i++)
        bytes[i] = byte_of(site->operands[spelling.is_second], spelling, i);
    const uint8_t *at = run.input, *end = at + run.size;
    for (int left = 16; left-- && (at = memmem(at, (size_t)(end - at), bytes, spelling.width));
         at++)
        offer(field, site, (size_t)(at - run.input), (size_t)(at - run.input) + spelling.width,
              spelling);
}

/* A field may start within a run of digits. Zeros before its number belong to it. */
static void find_digits(Field *field, const Site *site, uint8_t base)
{
    for (size_t end = run.size, start = end; end > 0; end = start = start - (start > 0)) {
        size_t starts[2] = {end, end};
        for (uint64_t number = 0, unit = 1; start > 0 && digit_of(run.input[start - 1]) < base;
             unit *= base) {
            number += unit * digit_of(run.input[--start]);
            for (int i = 0; i < 2 && end - start <= MAX_DIGITS; i++)
                starts[i] = number == site->operands[i] ? start : starts[i];
        }
        for (int i = 0; i < 2; i++) {
            if (starts[i] < end)
                offer(field, site, starts[i], end, (Spelling){.base = base, .is_second = i});
        }
    }
}

/* A field may be narrower than the variable that it is read into. */
static Field find_field(const Site *site)
{
    static const uint8_t bases[] = {8, 10, 16};
    Field field = {0};
    uint64_t both = site->operands[0] | site->operands[1];
    for (uint8_t width = site->width; width && (width == 8 || both >> 8 * width == 0); width /= 2) {
        for (int way = 0; way < (width > 1 ? 4 : 2); way++) {
            Spelling spelling = {0, width, way / 2, way % 2};
            if (!is_proven(site) || is_known(site, spelling))
                find_bytes(&field, site, spelling);
        }
    }
    for (size_t i = 0; i < COUNT(bases); i++) {
        if (!is_proven(site) || site->spelling.base == bases[i])
            find_digits(&field, site, bases[i]);
    }
    return field;
}

/* A check tends to be the last comparison before the library gives up. */
static Site *draw_site(void)
{
    Site *drawn = NULL;
    for (size_t i = 0, weights = 0; i < run.failed_count; i++) {
        Site *site = run.failed[i];
        if (site->failed_in != run.number || !(run.explores || is_proven(site)))
            continue;
        /* Proven sites have their own turns. */
        size_t gains = run.explores && is_proven(site) ? 0 : site->gains;
        size_t weight = (1 + 16 * gains) * REMEMBERED_TRIES / (1U + site->tries);
        weights += weight <<= site == run.last_failed ? 2 : 0;
        drawn = sherpa_random(weights) < weight ? site : drawn;
    }
    return drawn;
}

/* ---- Rewriting it ---- */

/* More digits run on, so that what follows stays in place. Text may also make room for them. */
static bool write_digits(Buffer *input, Field field, uint64_t number)
{
    const char *alphabet = "0123456789abcdef";
    for (size_t at = field.start; at < field.end; at++)
        alphabet = input->data[at] - (unsigned)'A' < 6 ? "0123456789ABCDEF" : alphabet;
    uint8_t digits[MAX_DIGITS], base = field.spelling.base;
    size_t count = 0;
    for (; number || field.start + count < field.end; number /= base)
        digits[MAX_DIGITS - ++count] = (uint8_t)alphabet[number % base];
    size_t end = field.start + count;
    if (end > input->size || (sherpa_is_text((Span){input->data, input->size}) && sherpa_random(2)))
        end = field.end;
    else if (end < input->size && digit_of(input->data[end]) < base)
        input->data[end] = ' ';
    return sherpa_splice(input, field.start, end, (Span){digits + MAX_DIGITS - count, count});
}

static bool write_field(Buffer *input, Field field, uint64_t number)
{
    if (field.spelling.base)
        return write_digits(input, field, number);
    for (size_t i = 0; i < field.spelling.width; i++)
        input->data[field.start + i] = byte_of(number, field.spelling, i);
    return true;
}

/* A single digit does not tell its base. What the library made of several does. */
static bool was_misread(void)
{
    const Site *site = attempt.site;
    return site && !attempt.is_met && attempt.spelling.base && site->failed_in == run.number &&
           site->operands[!attempt.spelling.is_second] == attempt.value &&
           site->operands[attempt.spelling.is_second] != attempt.former;
}

size_t sherpa_repair(Buffer buffer)
{
    if (!is_watching)
        return 0;
    is_watching = false;
    Site *again = run.repairs == 1 && was_misread() ? attempt.site : NULL;
    if ((attempt.site && !judge_attempt() && !again) || run.repairs == MAX_REPAIRS_IN_A_ROW)
        return 0;
    for (int i = 0; i < (again ? 1 : SEARCHES); i++) {
        Site *site = again ? again : draw_site();
        if (!site)
            return 0;
        site->failed_in = 0;
        Field field = find_field(site);
        uint64_t value = site->operands[!field.spelling.is_second];
        /* A loop's counter has met its bound already. */
        if (!field.weights || (site->met_in == run.number && site->met == value))
            continue;
        Buffer input = {run.input, run.size, MAX_INPUT_BYTES};
        if (!write_field(&input, field, value) || input.size > buffer.capacity)
            return 0;
        attempt = (typeof(attempt)){site,  field.spelling, site->operands[field.spelling.is_second],
                                    value, false,          count_edges()};
        memcpy(buffer.data, input.data, input.size);
        run.explores = false;
        run.repairs++;
        watch((Span){buffer.data, input.size});
        return input.size;
    }
    return 0;
}
