#include "prefs.h"

#include <string.h>

#define MAX_SECTION 24
#define MAX_TEXT 64

typedef struct {
    const char *at;
    const char *end;
    unsigned flags;
} Cursor;

static const char controls[] = "\a\b\t\n\v\f\r";

static int read_section(Cursor *cursor, char *section)
{
    size_t length = 0;
    for (cursor->at++; cursor->at < cursor->end && *cursor->at != ']'; cursor->at++) {
#ifndef BUG_long_section
        if (length + 1 >= MAX_SECTION)
            return -1;
#endif
        section[length++] = *cursor->at;
    }
    if (cursor->at == cursor->end || length >= MAX_SECTION)
        return -1;
    section[length] = '\0';
    cursor->at++;
    return 0;
}

static void skip_comment(Cursor *cursor)
{
    int depth = 0;
    do {
        char next = *(const volatile char *)cursor->at;
        depth += (next == '{') - (next == '}');
#ifdef BUG_comment_backslash
        if (next != '\\')
            cursor->at++;
#else
        cursor->at++;
#endif
    } while (depth > 0 && cursor->at < cursor->end);
}

static int unescape(const char *table, char digit)
{
#ifdef BUG_escape_digit
    if (digit < '0' || digit > '9')
#else
    if (digit < '0' || digit > '6')
#endif
        return -1;
    return table[digit - '0'];
}

static int read_until(Cursor *cursor, char last, char *text)
{
    size_t length = 0;
    while (cursor->at < cursor->end && *cursor->at != last) {
        int next = (unsigned char)*cursor->at++;
        if (next == '\\' && cursor->flags & PREFS_ESCAPES && cursor->at < cursor->end)
            next = unescape(controls, *cursor->at++);
        if (next < 0 || length + 1 >= MAX_TEXT)
            return -1;
        text[length++] = (char)next;
    }
    text[length] = '\0';
    cursor->at += cursor->at < cursor->end;
    return 0;
}

int prefs_read(const char *text, size_t length, unsigned flags, PrefsHandler handler, void *user)
{
    Cursor cursor = {text, text + length, flags};
    char section[MAX_SECTION] = "";
    int count = 0;
    while (cursor.at < cursor.end) {
        char name[MAX_TEXT];
        char value[MAX_TEXT];
        if (*cursor.at == '\n') {
            cursor.at++;
        } else if (*cursor.at == '{' && flags & PREFS_COMMENTS) {
            skip_comment(&cursor);
        } else if (*cursor.at == '[') {
            if (read_section(&cursor, section) != 0)
                return -1;
        } else if (read_until(&cursor, '=', name) != 0 || read_until(&cursor, '\n', value) != 0) {
            return -1;
        } else if (count++, handler && handler(user, section, name, value) != 0) {
            break;
        }
    }
    return count;
}
