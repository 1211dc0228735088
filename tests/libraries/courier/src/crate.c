#include "checks.h"
#include "courier.h"

struct Crate {
    int (*next)(Crate *crate);
    const unsigned char *at, *end;
    int entries, reads;
};

Crate *crate_new(void)
{
    return calloc(1, sizeof(Crate));
}

#define FOUR(tag) \
    case tag:     \
    case tag + 1: \
    case tag + 2: \
    case tag + 3
#define SIXTEEN(tag) FOUR(tag) : FOUR(tag + 4) : FOUR(tag + 8) : FOUR(tag + 12)

static int next_tagged(Crate *crate)
{
    if (crate->at == crate->end)
        return -1;
    switch (*crate->at++) {
        SIXTEEN('0') : SIXTEEN('A') : SIXTEEN('a') : crate->entries++;
        return 0;
    default:
        return -1;
    }
}

int crate_with_tagged(Crate *crate)
{
    crate->next = next_tagged;
    return 0;
}

int crate_open(Crate *crate, const void *data, size_t size)
{
    if (!crate->next)
        return -1;
    crate->at = data;
    crate->end = crate->at + size;
    return 0;
}

int crate_next(Crate *crate)
{
    if (!crate->at)
        return -1;
    crate->reads += crate->reads < crate->entries ? 1000 : 0;
    return crate->next(crate);
}

long crate_read(Crate *crate, void *buffer, size_t size)
{
    if (!size || crate->reads + 1 != crate->entries)
        return -1;
    if (++crate->reads == 12)
        REACHED(every_entry_read);
    *(unsigned char *)buffer = 1;
    return 1;
}

void crate_free(Crate *crate)
{
    free(crate);
}
