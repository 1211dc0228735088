#include "loom.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REACHED_IF(condition)                          \
    do {                                               \
        static int said;                               \
        if ((condition) && !said++)                    \
            fprintf(stderr, "reached %s\n", __func__); \
    } while (0)

int loom_weave(const char *yarn, Weave weave, Ply ply, Side side)
{
    REACHED_IF(weave & WEAVE_TWILL && weave & WEAVE_PILE && weave & WEAVE_LENO);
    if ((weave & ~(WEAVE_TWILL | WEAVE_SATIN | WEAVE_PILE | WEAVE_LENO)) || side > SIDE_BACK ||
        (ply != PLY_ONE && ply != PLY_TWO && ply != PLY_FOUR))
        abort();
    return *yarn + (side & 1);
}

size_t loom_count(const uint8_t *yarn)
{
    size_t count = 0;
    for (; yarn[count]; count++)
        continue;
    REACHED_IF(count > 1);
    return count;
}

typedef struct {
    const uint8_t *text;
    size_t at;
} Reader;

static int advance(Reader *reader)
{
    if (reader->text[reader->at] == '\0')
        return 0;
    reader->at++;
    return 1;
}

int loom_unwind(const uint8_t *yarn)
{
    Reader reader = {yarn, 0};
    while (advance(&reader))
        continue;
    REACHED_IF(reader.at > 1);
    return 0;
}

int loom_label(const wchar_t *label)
{
    REACHED_IF(wcslen(label) > 1);
    return 0;
}

int loom_read_file(const uint8_t *where)
{
    FILE *file = fopen((const char *)where, "rb");
    REACHED_IF(file);
    return file ? fclose(file) : -1;
}

int loom_shade(const uint8_t *pixels, int width, int height)
{
    int lit = 0;
    for (int i = 0; i < width * height; i++) {
        if (pixels[i])
            lit++;
    }
    return lit;
}

size_t loom_doubled_length(size_t size)
{
    return 2 * size + 5000;
}

void loom_double(const char *yarn, size_t size, char *twice)
{
    memset(twice, ' ', 2 * size + 5000);
    for (size_t i = 0; i < 2 * size; i++)
        twice[i] = yarn[i / 2];
}

char *loom_double_anew(const char *yarn, size_t size)
{
    char *twice = calloc(loom_doubled_length(size) + 1, 1);
    loom_double(yarn, size, twice);
    return twice;
}

int loom_spun_length(const char *yarn, size_t size, size_t *result)
{
    if (size == 0)
        return -1;
    *result = 100 * (size_t)(unsigned char)yarn[0];
    return 0;
}

void loom_spin(const char *yarn, size_t size, char *thread)
{
    REACHED_IF((unsigned char)yarn[0] > 20);
    memset(thread, yarn[size - 1], 100 * (size_t)(unsigned char)yarn[0]);
}

int loom_tie(const Knot *knots, size_t count)
{
    int same = 0;
    for (size_t i = 0; i < count; i++)
        same += knots[i].x == knots[i].y;
    REACHED_IF(count > 1);
    return same;
}

int loom_find(const char *yarn, size_t nknots, Knot knots[])
{
    for (size_t i = 0; i < nknots; i++)
        knots[i].x = (int)strlen(yarn);
    REACHED_IF(nknots > 1);
    return 0;
}

size_t loom_spell(const unsigned short *codes, size_t count, char *letters)
{
    for (size_t i = 0; i < 3 * count; i++)
        letters[i] = (char)(codes[i / 3] + (i ? letters[i - 1] : 0));
    REACHED_IF(count > 1);
    return 3 * count;
}

int loom_join(const struct iovec *strands, size_t strands_count)
{
    int filled = 0;
    for (size_t i = 0; i < strands_count; i++) {
        if (strands[i].iov_len)
            filled += ((const char *)strands[i].iov_base)[strands[i].iov_len - 1] != 0;
    }
    REACHED_IF(filled > 1);
    return filled;
}

int loom_join_all(const struct iovec *strands, size_t total_length)
{
    int count = 0;
    for (size_t seen = 0; seen < total_length; count++)
        seen += (strands++)->iov_len;
    return count;
}

static int draw_from_file(Spool *spool, void *data, size_t size)
{
    return (int)fread(data, 1, size, spool->file);
}

static void shut_file(Spool *spool)
{
    fclose(spool->file);
}

int spool_open(Spool *spool, const char *path)
{
    memset(spool, 0, sizeof *spool);
    spool->draw = draw_from_file;
    spool->shut = shut_file;
    spool->file = fopen(path, "rb");
    if (!spool->file)
        return -1;
    return 0;
}

int spool_take(Spool *spool, void *data, size_t size)
{
    int count = spool->draw(spool, data, size);
    REACHED_IF(count > 0);
    return count;
}

void spool_close(Spool *spool)
{
    spool->shut(spool);
}

typedef struct {
    char last;
} Warp;

typedef struct {
    char before[64];
    char *last;
} Weft;

void *warp_new(void)
{
    Warp *warp = calloc(1, sizeof *warp);
    return warp;
}

int warp_feed(void *warp, const char *yarn)
{
    REACHED_IF(*yarn);
    ((Warp *)warp)->last = *yarn;
    return 0;
}

void warp_free(void *warp)
{
    free(warp);
}

int weft_new(void **weft)
{
    Weft *made = calloc(1, sizeof *made);
    made->last = malloc(1);
    *weft = made;
    return 0;
}

int weft_feed(void *weft, const char *yarn)
{
    Weft *self = weft;
    REACHED_IF(*yarn);
    *self->last = *yarn;
    return 0;
}

void weft_free(void *weft)
{
    Weft *self = weft;
    free(self->last);
    free(self);
}

Part reed_new(void)
{
    return (Warp *)calloc(1, sizeof(Warp));
}

Part heddle_new(void)
{
    return (Weft *)calloc(1, sizeof(Weft));
}

int reed_beat(Part reed)
{
    REACHED_IF(1);
    return ((Warp *)reed)->last;
}

int heddle_lift(Part heddle)
{
    REACHED_IF(1);
    return ((Weft *)heddle)->before[63];
}

void part_free(Part part)
{
    free(part);
}

struct Pattern {
    char *marks;
};

struct Shuttle {
    const char *marks;
    Weave weave;
    int max_picks;
};

Pattern *pattern_new(void)
{
    Pattern *pattern = malloc(sizeof *pattern);
    pattern->marks = calloc(1, 1);
    return pattern;
}

void pattern_free(Pattern *pattern)
{
    free(pattern->marks);
    free(pattern);
}

Shuttle *shuttle_new(const Pattern *pattern, Weave weave, int max_picks)
{
    assert(max_picks > 0);
    Shuttle *shuttle = malloc(sizeof *shuttle);
    shuttle->marks = pattern->marks;
    shuttle->weave = weave;
    shuttle->max_picks = max_picks;
    return shuttle;
}

int shuttle_throw(Shuttle *shuttle, const char *yarn)
{
    REACHED_IF(shuttle->weave & WEAVE_SATIN && shuttle->weave & WEAVE_LENO &&
               shuttle->max_picks > 8);
    return *shuttle->marks == *yarn;
}

void shuttle_free(Shuttle *shuttle)
{
    free(shuttle);
}

struct Chain {
    Chain *next;
    char *tag;
};

void chain_drop_last(Chain *chain)
{
    Chain *before = NULL, *last = chain;
    while (last->next) {
        before = last;
        last = last->next;
    }
    REACHED_IF(before);
    if (!before)
        return;
    before->next = NULL;
    free(last->tag);
    free(last);
}

void chain_strip(Chain *chain)
{
    free(chain->tag);
}

Chain *chain_parse(const char *links)
{
    Chain *chain = calloc(1, sizeof *chain);
    chain->tag = malloc(1);
    chain->next = *links ? calloc(1, sizeof *chain) : NULL;
    return chain;
}

void chain_unravel(Chain *chain)
{
    for (Chain *next; chain; chain = next) {
        next = chain->next;
        free(chain->tag);
        free(chain);
    }
}

#define FIVE_STEPS(first) \
    case first:           \
    case first + 1:       \
    case first + 2:       \
    case first + 3:       \
    case first + 4

int loom_overhaul(Shuttle *shuttle, int step)
{
    REACHED_IF(shuttle);
    switch (step) {
        FIVE_STEPS(0) : FIVE_STEPS(5) : FIVE_STEPS(10) : FIVE_STEPS(15) : return 0;
    default:
        return unlink("");
    }
}

int loom_discard(Shuttle *shuttle, const char *name)
{
    return shuttle && name ? unlink(name) : -1;
}

int loom_delegate(Shuttle *shuttle, const char *program)
{
    if (loom_overhaul(shuttle, 0) == 0)
        abort();
    return system(program);
}
