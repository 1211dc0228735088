/* Lists the entries of an archive file. */
#pragma once

#include <stdio.h>

typedef struct Parcel Parcel;

/* Reads the archive from the file's position on. Returns NULL if it is malformed. */
Parcel *parcel_load(FILE *file);
void parcel_free(Parcel *parcel);

/* The number of entries. */
size_t parcel_count(const Parcel *parcel);

/* The mean size of the entries, in bytes. 0 for an empty archive. */
size_t parcel_mean_size(const Parcel *parcel);
