#include "tiles.h"

#include <stdlib.h>
#include <string.h>

struct tiles {
    size_t count;
    unsigned char *cells;
    int is_hidden;
};

static int read_colour(unsigned char letter, unsigned char *colour)
{
    if (letter >= 'a' && letter <= 'z')
        *colour = (unsigned char)(letter - 'a');
#ifndef BUG_unknown_colour
    else
        *colour = 0;
#endif
    return letter != 0;
}

static void paint(tiles *map, size_t at, unsigned char letter)
{
    unsigned char colour;
    if (read_colour(letter, &colour) && at < map->count && colour > 0)
        map->cells[at] = colour;
}

static int add_row(tiles *map, size_t width)
{
    unsigned char *cells = realloc(map->cells, map->count + width);
    if (!cells)
        return -1;
#ifndef BUG_new_row
    memset(cells + map->count, 0, width);
#endif
    map->cells = cells;
    map->count += width;
    return 0;
}

tiles *tiles_decode(const unsigned char *data, size_t size)
{
    if (size < 2 || size > 200 || !(data[0] & 15) || !(data[1] & 15))
        return NULL;
    tiles *map = malloc(sizeof *map);
    if (!map)
        return NULL;
    map->count = (size_t)(data[0] & 15) * (data[1] & 15);
    map->cells = calloc(map->count, 1);
#ifdef BUG_no_default
    if (size > 2)
        map->is_hidden = 0;
#else
    map->is_hidden = 0;
#endif
    int status = map->cells ? 0 : -1;
    for (size_t i = 2; status == 0 && i + 1 < size; i += 2) {
        if (data[i] == 'H')
            map->is_hidden = 1;
        else if (data[i] == 'R')
            status = add_row(map, data[0] & 15);
        else
            paint(map, data[i], data[i + 1]);
    }
    if (status == 0)
        return map;
    tiles_free(map);
    return NULL;
}

static int count_cells(const tiles *map)
{
    int painted = 0;
    for (size_t i = 0; i < map->count; i++) {
        if (map->cells[i])
            painted++;
    }
    return painted;
}

int tiles_painted(const tiles *map)
{
    if (map->is_hidden)
        return -1;
    return count_cells(map);
}

void tiles_free(tiles *map)
{
    if (map)
        free(map->cells);
    free(map);
}
