#include "checks.h"
#include "courier.h"

#include <assert.h>

static CursorStatus look(Cursor *cursor)
{
    if (cursor->at == cursor->scanner->end)
        return CURSOR_ERROR_SHORT;
    cursor->kind = *cursor->at < '0' ? ITEM_END : *cursor->at > '9' ? ITEM_LIST : ITEM_NUMBER;
    return CURSOR_OK;
}

CursorStatus cursor_start(const unsigned char *data, size_t size, Scanner *scanner, Cursor *cursor)
{
    *scanner = (Scanner){data + size};
    cursor->scanner = scanner;
    cursor->at = data;
    cursor->depth = 0;
    return look(cursor);
}

bool cursor_is_list(const Cursor *cursor)
{
    return cursor->kind == ITEM_LIST;
}

static bool is_item(ItemKind kind)
{
    return kind != ITEM_END;
}

CursorStatus cursor_advance(Cursor *cursor)
{
    assert(is_item(cursor->kind));
    cursor->at++;
    return look(cursor);
}

CursorStatus cursor_enter(const Cursor *cursor, Cursor *inner)
{
    assert(cursor_is_list(cursor));
    *inner = *cursor;
    inner->depth++;
    inner->at++;
    return look(inner);
}

static int digit(const Cursor *cursor)
{
    assert(cursor && cursor->kind == ITEM_NUMBER);
    if (cursor->depth)
        REACHED(number_in_list);
    return *cursor->at - '0';
}

int cursor_number(const Cursor *cursor)
{
    return digit(cursor);
}

int cursor_twice(const Cursor *cursor)
{
    if (cursor->kind == ITEM_END)
        return 0;
    Cursor copy = *cursor;
    int number = digit(&copy);
    REACHED(guard_of_a_copy);
    return 2 * number;
}

/* It asserts nothing, but is no more for a cursor at the end than cursor_advance is. */
int cursor_weigh(const Cursor *cursor)
{
    MISUSED_IF(cursor->kind == ITEM_END);
    int weight = 0;
    for (const unsigned char *at = cursor->at; at < cursor->scanner->end; at++)
        weight += *at < '0' ? 0 : *at <= '9' ? 1 : *at < 'A' ? 2 : *at <= 'Z' ? 3 : 4;
    return weight;
}

int cursor_count(const Cursor *cursor)
{
    assert(cursor_is_list(cursor));
    return (int)(cursor->scanner->end - cursor->at);
}

int cursor_byte(const Cursor *cursor, int index)
{
    return cursor->at[index];
}

int tap_count_lines(const Tap *tap)
{
    int lines = 0;
    for (char next = 0; tap->read(tap->user, &next, 1) == 1; lines += next == '\n')
        REACHED(table_delivers);
    return lines;
}
