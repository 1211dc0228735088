#include "table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAME 64

struct parser {
    const char *text;
    size_t length;
    size_t at;
    tinyconf_flags flags;
    char section[MAX_NAME];
    tinyconf_error error;
};

static int refuse(struct parser *p, const char *message)
{
    p->error.message = message;
    return 0;
}

/* The next character. The end of the text reads as the end of a line. */
static int peek(const struct parser *p)
{
    return p->at < p->length ? (unsigned char)p->text[p->at] : '\n';
}

static int accept(struct parser *p, int wanted)
{
    while (peek(p) == ' ' || peek(p) == '\t' || peek(p) == '\r')
        p->at++;
    if (peek(p) != wanted)
        return 0;
    p->at++;
    return 1;
}

static size_t rest_of_line(const struct parser *p)
{
    size_t end = p->at;
    while (end < p->length && p->text[end] != '\n')
        end++;
    return end - p->at;
}

static int read_name(struct parser *p, char name[MAX_NAME])
{
    size_t size = 0;
    for (int c = peek(p); isalnum(c) || c == '_' || c == '-'; c = peek(p)) {
        if (size == MAX_NAME - 1)
            return refuse(p, "the name is too long");
        name[size++] = (char)(p->flags & TINYCONF_FOLD_CASE ? tolower(c) : c);
        p->at++;
    }
    name[size] = '\0';
    return size > 0 || refuse(p, "expected a name");
}

static int hex_digit(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    c = tolower((unsigned char)c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* The character that an escape stands for, or -1. The backslash has been read. */
static int read_escape(struct parser *p)
{
    int kind = peek(p);
    p->at++;
    switch (kind) {
    case 'n':
        return '\n';
    case 't':
        return '\t';
    case '\\':
    case '"':
        return kind;
    case 'x': {
        int high = hex_digit(p->text[p->at]);
        int low = hex_digit(p->text[p->at + 1]);
        p->at += 2;
        return high < 0 || low < 0 ? -1 : high * 16 + low;
    }
    default:
        return -1;
    }
}

static int read_quoted(struct parser *p, char *value)
{
    for (int c = peek(p); c != '"'; c = peek(p)) {
        if (c == '\n')
            return refuse(p, "the closing quote is missing");
        p->at++;
        if (c == '\\' && (c = read_escape(p)) < 0)
            return refuse(p, "unknown escape");
        *value++ = (char)c;
    }
    p->at++;
    return 1;
}

static void read_plain(struct parser *p, char *value)
{
    size_t size = rest_of_line(p);
    memcpy(value, p->text + p->at, size);
    p->at += size;
    while (size > 0 && isspace((unsigned char)value[size - 1]))
        value[--size] = '\0';
}

static char *read_value(struct parser *p)
{
    char *value = calloc(rest_of_line(p) + 1, 1);
    if (!value) {
        refuse(p, "out of memory");
    } else if (!accept(p, '"')) {
        read_plain(p, value);
    } else if (!read_quoted(p, value)) {
        free(value);
        return NULL;
    }
    return value;
}

static int read_setting(struct parser *p, tinyconf *conf)
{
    char name[MAX_NAME];
    if (!read_name(p, name))
        return 0;
    if (!accept(p, '='))
        return refuse(p, "expected '='");

    char *key = malloc(2 * MAX_NAME);
    if (!key)
        return refuse(p, "out of memory");
    strcpy(key, p->section);
    strcat(key, *key ? "." : "");
    strcat(key, name);

    int repeated = p->flags & TINYCONF_NO_DUPLICATES && tinyconf_get(conf, key);
    char *value = repeated ? NULL : read_value(p);
    if (!value) {
        free(key);
        return repeated ? refuse(p, "the key is set twice") : 0;
    }
    return table_set(conf, key, value) || refuse(p, "out of memory");
}

static int read_line(struct parser *p, tinyconf *conf)
{
    if (accept(p, '#') || accept(p, ';')) {
        p->at += rest_of_line(p);
    } else if (accept(p, '[')) {
        if (!read_name(p, p->section))
            return 0;
        if (!accept(p, ']'))
            return refuse(p, "expected ']'");
    } else if (peek(p) != '\n' && !read_setting(p, conf)) {
        return 0;
    }
    return accept(p, '\n') || refuse(p, "expected the end of the line");
}

tinyconf *tinyconf_parse(const char *text, size_t length, tinyconf_flags flags,
                         tinyconf_error *error)
{
    struct parser p = {text, length, 0, flags, "", {0, "out of memory"}};
    tinyconf *conf = table_new();
    while (conf && p.at < length) {
        p.error.line++;
        if (!read_line(&p, conf)) {
            tinyconf_free(conf);
            conf = NULL;
        }
    }
    if (!conf && error)
        *error = p.error;
    return conf;
}
