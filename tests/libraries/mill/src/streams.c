#include "mill.h"

#include "checks.h"

struct Hopper {
    int pieces;
    size_t lines;
};

Hopper *hopper_new(void)
{
    return calloc(1, sizeof(Hopper));
}

int hopper_feed(Hopper *hopper, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n')
            hopper->lines++;
    }
    hopper->pieces += size > 0;
    REACHED_IF(hopper->pieces > 1);
    return 0;
}

int hopper_finish(Hopper *hopper)
{
    REACHED_IF(hopper->pieces > 0);
    hopper->pieces = 0;
    return 0;
}

void hopper_free(Hopper *hopper)
{
    free(hopper);
}

int sieve_init(Sieve *sieve)
{
    sieve->at = NULL;
    sieve->left = 0;
    sieve->scratch = malloc(1);
    return 0;
}

void sieve_set_input(Sieve *sieve, const unsigned char *data, size_t size)
{
    sieve->at = data;
    sieve->left = size;
}

static int kind_of(unsigned char byte)
{
    if (byte >= '0' && byte <= '9')
        return 1;
    if (byte >= 'a' && byte <= 'z')
        return 2;
    if (byte == ' ' || byte == '\n' || byte == '\t')
        return 3;
    return 4;
}

int sieve_next(Sieve *sieve, Speck *speck)
{
    if (!sieve->left)
        return -1;
    int was_started = *sieve->scratch == 1;
    *sieve->scratch = 1;
    speck->kind = kind_of(*sieve->at++);
    sieve->left--;
    REACHED_IF(was_started && !sieve->left);
    return 0;
}

void sieve_cleanup(Sieve *sieve)
{
    free(sieve->scratch);
}

struct ChuteState {
    size_t width;
};

static int start(Chute *chute, size_t width)
{
    chute->state = malloc(sizeof *chute->state);
    chute->state->width = width;
    return 0;
}

static size_t pour(Chute *chute)
{
    size_t count = 0;
    for (; chute->avail_in && chute->avail_out >= chute->state->width; count++) {
        for (size_t i = 0; i < chute->state->width; i++, chute->avail_out--)
            *chute->next_out++ = *chute->next_in;
        chute->next_in++;
        chute->avail_in--;
    }
    return count;
}

int widen_init(Chute *chute)
{
    return start(chute, 2);
}

int widen_run(Chute *chute)
{
    REQUIRE(chute->state->width == 2);
    size_t count = pour(chute);
    REACHED_IF(count > 0);
    return count ? 0 : -1;
}

void widen_end(Chute *chute)
{
    REQUIRE(chute->state->width == 2);
    free(chute->state);
}

int narrow_init(Chute *chute)
{
    return start(chute, 1);
}

int narrow_run(Chute *chute)
{
    REQUIRE(chute->state->width == 1);
    size_t count = pour(chute);
    REACHED_IF(count > 0);
    return count ? 0 : -1;
}

void narrow_end(Chute *chute)
{
    REQUIRE(chute->state->width == 1);
    free(chute->state);
}
