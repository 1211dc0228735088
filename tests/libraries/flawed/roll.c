#include "roll.h"

#include <stdlib.h>
#include <string.h>

struct Roll {
    char *marks;
    size_t count;
};

/* Bug: it reads past an input that ends in a backslash. */
Roll *roll_parse(const char *data, size_t size)
{
    Roll *roll = calloc(1, sizeof *roll);
    roll->marks = malloc(size);
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\\')
            i++;
        roll->marks[roll->count++] = data[i];
    }
    return roll;
}

void roll_free(Roll *roll)
{
    free(roll->marks);
    free(roll);
}

size_t roll_count(const Roll *roll)
{
    return roll->count;
}

/* Bug: the terminator of a text that was cut short lies past the capacity. */
size_t roll_print(const Roll *roll, char *out, size_t capacity)
{
    size_t length = roll->count < capacity ? roll->count : capacity;
    if (!length)
        return 0;
    memcpy(out, roll->marks, length);
    out[length] = '\0';
    return length;
}

/* Bug: the check lets the count itself through. */
int roll_get(const Roll *roll, size_t index)
{
    if (!roll->count || index > roll->count)
        return -1;
    return roll->marks[index];
}

/* Bug: it makes no room for a mark that follows three others. */
int roll_append(Roll *roll, char mark)
{
    roll->marks = realloc(roll->marks, roll->count == 3 ? 3 : roll->count + 1);
    roll->marks[roll->count++] = mark;
    return 0;
}
