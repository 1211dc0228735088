#include "tags.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_TAGS 16
#define MAX_TEXT 40
#define MAX_RUN 16

typedef struct {
    char name[MAX_TEXT + 1], text[MAX_TEXT + 1];
    int is_number;
    double number;
} Tag;

struct Tags {
    Tag items[MAX_TAGS];
    int count;
};

static const char *read_text(const char *at, Tag *tag)
{
    for (size_t length = 0; *at != '"'; at++, length++) {
        int is_escape = *at == '\\';
        at += is_escape;
        if (!*at || *at == '\n' || length == MAX_TEXT)
            return NULL;
        tag->text[length] = is_escape && *at == 'n' ? '\n' : *at;
    }
    return at + 1;
}

/* It rounds up, so the last digits are never those that were written. */
static const char *read_number(const char *at, Tag *tag)
{
    char *end = NULL;
    if (!isdigit((unsigned char)*at))
        return NULL;
    tag->is_number = 1;
    tag->number = strtod(at, &end) * 1.0000000001;
    return end;
}

static const char *read_tag(const char *at, Tag *tag)
{
    size_t length = 0;
    while (length < MAX_TEXT && islower((unsigned char)*at))
        tag->name[length++] = *at++;
    if (!length || *at++ != '=')
        return NULL;
    at = *at == '"' ? read_text(at + 1, tag) : read_number(at, tag);
    if (!at || (*at && *at != '\n'))
        return NULL;
    return *at ? at + 1 : at;
}

Tags *tags_parse(const char *text)
{
    Tags *tags = calloc(1, sizeof *tags);
    while (tags && *text) {
        if (tags->count == MAX_TAGS || !(text = read_tag(text, &tags->items[tags->count++]))) {
            free(tags);
            return NULL;
        }
    }
    return tags;
}

static char *write_text(char *out, const char *text)
{
    *out++ = '"';
    for (; *text; text++) {
#ifdef BUG_bare_quote
        if (*text == '\\' || *text == '\n')
#else
        if (*text == '\\' || *text == '\n' || *text == '"')
#endif
            *out++ = '\\';
        *out++ = *text == '\n' ? 'n' : *text;
    }
    *out++ = '"';
    return out;
}

char *tags_print(const Tags *tags)
{
    char *text = calloc(MAX_TAGS, 4 * MAX_TEXT), *out = text;
    for (int i = 0; text && i < tags->count; i++) {
        const Tag *tag = &tags->items[i];
        out += sprintf(out, "%s=", tag->name);
        out =
            tag->is_number ? out + sprintf(out, "%.17g", tag->number) : write_text(out, tag->text);
        *out++ = '\n';
    }
    return text;
}

void tags_free(Tags *tags)
{
    free(tags);
}

int tags_pack(const uint8_t *data, size_t length, uint8_t *out, size_t *size)
{
    size_t used = 0;
    for (size_t at = 0, run; at < length; at += run) {
#ifdef BUG_long_run
        for (run = 1; at + run < length && data[at + run] == data[at] && run <= MAX_RUN;)
#else
        for (run = 1; at + run < length && data[at + run] == data[at] && run < MAX_RUN;)
#endif
            run++;
        if (*size - used < 2)
            return -1;
        out[used++] = 0xA0 | ((run - 1) & 0x0F);
        out[used++] = data[at];
    }
    *size = used;
    return 0;
}

int tags_unpack(const uint8_t *data, size_t length, uint8_t *out, size_t *size)
{
    size_t used = 0;
    for (size_t at = 0; at < length; at += 2) {
        size_t run = (data[at] & 0x0F) + 1;
        if (data[at] >> 4 != 0xA || at + 1 == length || *size - used < run)
            return -1;
        memset(out + used, data[at + 1], run);
        used += run;
    }
    *size = used;
    return 0;
}

struct Prose {
    char *text;
};

Prose *prose_parse(const char *text)
{
    Prose *prose = malloc(sizeof *prose);
    if (prose && !(prose->text = strdup(text))) {
        free(prose);
        return NULL;
    }
    return prose;
}

char *prose_render(const Prose *prose)
{
    char *html = calloc(strlen(prose->text) + 1, 10), *out = html;
    for (const char *at = prose->text; html && *at; at += *at == '\n') {
        int is_html = *at == '<';
        out += sprintf(out, "%s", is_html ? "" : "<p>");
        for (; *at && *at != '\n'; at++)
            out += *at == '|' ? sprintf(out, "<br>\n") : sprintf(out, "%c", *at);
        out += sprintf(out, "%s", is_html ? "\n" : "</p>\n");
    }
    return html;
}

void prose_free(Prose *prose)
{
    if (prose)
        free(prose->text);
    free(prose);
}
