#include "depot.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Crate {
    size_t weight;
    Crate *below;
};

struct Seal {
    int references;
};

struct Depot {
    char title[8];
    size_t weight;
    int is_prepared;
    Crate *top;
    Seal *seal;
};

Depot *depot_parse(const char *data, size_t size)
{
    Depot *depot = calloc(1, sizeof *depot);
    for (size_t i = 0; i < size; i++) {
        if (i + 1 < sizeof depot->title)
            depot->title[i] = data[i];
        if (data[i] == ',' || data[i] == ';')
            depot->weight++;
    }
    return depot;
}

void depot_free(Depot *depot)
{
    while (depot->top) {
        Crate *crate = depot->top;
        depot->top = crate->below;
        crate_free(crate);
    }
    if (depot->seal)
        seal_unref(depot->seal);
    free(depot);
}

Crate *crate_new(const char *label)
{
    Crate *crate = calloc(1, sizeof *crate);
    crate->weight = strlen(label);
    return crate;
}

size_t crate_weight(const Crate *crate)
{
    return crate->weight;
}

void crate_free(Crate *crate)
{
    free(crate);
}

void depot_store(Depot *depot, Crate *crate)
{
    crate->below = depot->top;
    depot->top = crate;
}

int depot_offer(Depot *depot, Crate *crate)
{
    if (crate->weight % 2)
        return -1;
    depot_store(depot, crate);
    return 0;
}

/* An address that has been a number is lost to any reading of the source. */
static void scrap(uintptr_t inverse)
{
    free((void *)~inverse);
}

static uintptr_t invert(const void *address)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%p", address);
    return ~(uintptr_t)strtoull(digits, NULL, 16);
}

int depot_consume(Depot *depot, Crate *crate)
{
    depot->weight += crate->weight;
    scrap(invert(crate));
    return 0;
}

Crate *depot_top(Depot *depot)
{
    return depot->top;
}

const char *depot_title(const Depot *depot)
{
    return depot->title;
}

Seal *seal_new(void)
{
    Seal *seal = malloc(sizeof *seal);
    seal->references = 1;
    return seal;
}

Seal *seal_ref(Seal *seal)
{
    seal->references++;
    return seal;
}

void seal_unref(Seal *seal)
{
    if (--seal->references == 0)
        free(seal);
}

void depot_set_seal(Depot *depot, Seal *seal)
{
    seal_ref(seal);
    if (depot->seal)
        seal_unref(depot->seal);
    depot->seal = seal;
}

void depot_prepare(Depot *depot)
{
    depot->is_prepared = 1;
}

int depot_ship(Depot *depot)
{
    assert(depot->is_prepared);
    depot->weight = 0;
    return 0;
}

int scale_init_checked(Scale *scale, int version, size_t struct_size)
{
    if (version != SCALE_VERSION || struct_size != sizeof *scale)
        abort();
    scale->version = version;
    scale->counts = calloc(256, 1);
    return 0;
}

int scale_update(Scale *scale, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        scale->counts[data[i]] = 1;
    return 0;
}

void scale_cleanup(Scale *scale)
{
    free(scale->counts);
}

int depot_file_docket(Depot *depot, const Docket *docket)
{
    depot->weight += docket->kind ? docket->weight : docket->shelf;
    return 0;
}

void depot_give_up(Depot *depot, const char *reason)
{
    fprintf(stderr, "%s: %s\n", depot->title, reason);
    exit(1);
}

int depot_purge(Depot *depot, const char *name)
{
    depot->weight = 0;
    return unlink(name);
}

int depot_await(Depot *depot)
{
    while (!depot->top)
        sleep(1);
    return 0;
}
