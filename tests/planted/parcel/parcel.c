/* After the magic number, each entry is the length of its name, that name, and its size. */
#include "parcel.h"

#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 16

struct Parcel {
    char *names[MAX_ENTRIES];
    size_t count;
    size_t total;
};

void parcel_free(Parcel *parcel)
{
    for (size_t i = 0; i < parcel->count; i++)
        free(parcel->names[i]);
    free(parcel);
}

static int read_entry(Parcel *parcel, FILE *file, size_t length)
{
    char *name = calloc(1, length + 1);
    if (fread(name, 1, length, file) != length) {
#ifndef BUG_short_name
        free(name);
#endif
        return -1;
    }
    parcel->names[parcel->count++] = name;
    if (strncmp(name, "../", 3) == 0) {
#ifdef BUG_refused_name
        free(name);
#endif
        return -1;
    }
    int size = fgetc(file);
    parcel->total += size == EOF ? 0 : (size_t)size;
    return size == EOF ? -1 : 0;
}

Parcel *parcel_load(FILE *file)
{
    char magic[4];
    if (fread(magic, 1, sizeof magic, file) != sizeof magic || memcmp(magic, "PRCL", 4) != 0)
        return NULL;
    Parcel *parcel = calloc(1, sizeof *parcel);
    for (int length; (length = fgetc(file)) != EOF;) {
        if (parcel->count == MAX_ENTRIES || read_entry(parcel, file, (size_t)length) != 0) {
            parcel_free(parcel);
            return NULL;
        }
    }
    return parcel;
}

size_t parcel_count(const Parcel *parcel)
{
    return parcel->count;
}

size_t parcel_mean_size(const Parcel *parcel)
{
#ifndef BUG_no_entries
    if (parcel->count == 0)
        return 0;
#endif
    return parcel->total / parcel->count;
}
