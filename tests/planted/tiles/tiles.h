/* A map of tiles: a width and a height, then commands that paint it. Unpainted tiles are 0. */
#pragma once

#include <stddef.h>

typedef struct tiles tiles;

/* NULL if it is malformed. Release it with tiles_free. */
tiles *tiles_decode(const unsigned char *data, size_t size);

/* How many tiles are painted, or -1 for a map that is marked as hidden. */
int tiles_painted(const tiles *map);

void tiles_free(tiles *map);
