#include "mill.h"

#include "checks.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

struct Mill {
    unsigned char *bytes;
    size_t count;
    Grain grain;
    unsigned flags;
};

static int append(Mill *mill, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    mill->bytes = realloc(mill->bytes, mill->count + size + 1);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != ' ')
            mill->bytes[mill->count++] = bytes[i];
    }
    return 0;
}

static int append_file(Mill *mill, FILE *file)
{
    char block[64];
    size_t size = fread(block, 1, sizeof block, file);
    append(mill, block, size);
    return size ? 0 : -1;
}

Mill *mill_parse(const uint8_t *data, size_t size)
{
    REACHED_IF(size > 0);
    Mill *mill = calloc(1, sizeof *mill);
    append(mill, data, size);
    return mill;
}

int mill_open(Mill **mill, const char *text)
{
    REACHED_IF(*text);
    if (*text == '#')
        return -1;
    *mill = calloc(1, sizeof **mill);
    return append(*mill, text, strlen(text));
}

void mill_free(Mill *mill)
{
    free(mill->bytes);
    free(mill);
}

int mill_add_counted(Mill *mill, size_t size, const void *data)
{
    REACHED_IF(size > 0);
    return append(mill, data, size);
}

int mill_add_range(Mill *mill, const char *begin, const char *end)
{
    REACHED_IF(begin < end);
    return append(mill, begin, (size_t)(end - begin));
}

int mill_load_path(Mill *mill, const char *path)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    int status = append_file(mill, file);
    REACHED_IF(status == 0);
    fclose(file);
    return status;
}

int mill_load_file(Mill *mill, FILE *file)
{
    int status = append_file(mill, file);
    REACHED_IF(status == 0);
    return status;
}

int mill_load_descriptor(Mill *mill, int fd)
{
    char block[64];
    ssize_t size = read(fd, block, sizeof block);
    REQUIRE(size >= 0);
    REACHED_IF(size > 0);
    return append(mill, block, (size_t)size);
}

int mill_load_callback(Mill *mill, MillRead *read, void *context)
{
    unsigned char block[8];
    size_t size = read(context, block, sizeof block);
    REQUIRE(size <= sizeof block);
    REACHED_IF(size > 0);
    return append(mill, block, size);
}

int mill_load_with(Mill *mill, const char *text, const MillOptions *options)
{
    REACHED_IF(options->grain == GRAIN_OAT || options->grain == GRAIN_SPELT);
    return append(mill, text, strlen(text));
}

size_t mill_dump(const Mill *mill, char *out, size_t capacity)
{
    REACHED_IF(capacity > 0);
    memset(out, '.', capacity);
    return mill->count < capacity ? mill->count : capacity;
}

size_t mill_count(const Mill *mill)
{
    return mill->count;
}

int mill_at(const Mill *mill, size_t index)
{
    REACHED_IF(index > 0);
    return mill->bytes[index];
}

int mill_reserve(Mill *mill, size_t size)
{
    REACHED_IF(size > 0);
    mill->bytes = realloc(mill->bytes, mill->count + size + 1);
    return 0;
}

void mill_set_grain(Mill *mill, Grain grain)
{
    REQUIRE(grain == GRAIN_RYE || grain == GRAIN_OAT || grain == GRAIN_SPELT);
    REACHED_IF(grain == GRAIN_SPELT);
    mill->grain = grain;
}

void mill_set_flags(Mill *mill, unsigned flags)
{
    REACHED_IF(flags & MILL_FLAG_DRY && flags & MILL_FLAG_FINE);
    mill->flags = flags;
}

int mill_visit(const Mill *mill, MillVisit *visit, void *context)
{
    REACHED_IF(mill->count > 0);
    return visit(context, (const char *)mill->bytes, mill->count);
}

int mill_note(Mill *mill, const char *format, ...)
{
    char line[32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    REACHED_IF(*format);
    return append(mill, line, strlen(line));
}
