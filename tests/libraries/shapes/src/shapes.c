#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shapes.h"

#include "extra.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())
#define REACHED()         \
    static int reached;   \
    REQUIRE(initialised); \
    if (!reached++)       \
    fprintf(stderr, "reached %s\n", __func__)

struct Tree {
    int references;
    char *name;
    Tree *child;
};

struct Stream {
    Tree *tree; /* leaks unless the stream is finished */
};

static int initialised;

void shapes_init(void)
{
    initialised = 1;
}

void shapes_free(void *memory)
{
    free(memory);
}

static int sum(const void *data, size_t size)
{
    unsigned total = 0;
    for (size_t i = 0; i < size; i++)
        total += ((const uint8_t *)data)[i];
    return total % 100;
}

static int measure(const char *text)
{
    return sum(text, strlen(text));
}

int length_after(const uint8_t *data, size_t size)
{
    REACHED();
    return sum(data, size);
}

int length_before(size_t size, const void *data)
{
    REACHED();
    return sum(data, size);
}

int short_length(const char *data, uint8_t length)
{
    REACHED();
    return sum(data, length);
}

int unnamed_length(const void *data, size_t size)
{
    REACHED();
    return sum(data, size);
}

int length_by_pointer(const uint8_t *data, size_t *size)
{
    REACHED();
    *size = (size_t)sum(data, *size);
    return 0;
}

int begin_and_end(const char *begin, const char *end)
{
    REACHED();
    return sum(begin, (size_t)(end - begin));
}

int size_and_count(const void *items, size_t size, size_t count)
{
    REACHED();
    return sum(items, size * count);
}

int count_and_size(const void *items, size_t count, size_t size)
{
    REACHED();
    return sum(items, count * size);
}

int fixed_block(const uint8_t key[16])
{
    REACHED();
    return sum(key, 16);
}

int not_empty(const uint8_t *data, size_t size)
{
    REACHED();
    assert(size > 0);
    return data[size - 1];
}

int plain_string(const char *text)
{
    REACHED();
    return measure(text);
}

int unsigned_string(const unsigned char *text)
{
    REACHED();
    return measure((const char *)text);
}

int string_and_size(const char *text, size_t size)
{
    REACHED();
    return measure(text) + (size > 3);
}

int two_strings(const char *pattern, const char *subject)
{
    REACHED();
    return strstr(subject, pattern) || strcmp(pattern, "MAGIC\x01\"word\"") == 0;
}

int key_called_path(const char *path)
{
    REACHED();
    return measure(path);
}

void in_place(char *text)
{
    REACHED();
    for (; *text; text++)
        *text |= 0x20;
}

int with_choices(const char *text, Mode mode, unsigned flags, int parts, size_t offset)
{
    REACHED();
    REQUIRE((mode == MODE_FAST || mode == MODE_EXACT) && flags <= 0x104 && flags % 4 == 0);
    return measure(text + offset) / parts + (flags & 0x4 ? 1 : 0) + (flags & 0x100 ? 1 : 0);
}

int into_buffer(const uint8_t *data, size_t size, char *out, size_t capacity)
{
    REACHED();
    memset(out, sum(data, size), capacity);
    return 0;
}

int into_tokens(const char *text, Token *tokens, unsigned count)
{
    REACHED();
    for (unsigned i = 0; i < count; i++)
        tokens[i].start = *text;
    return 0;
}

int with_results(const char *text, long *number, const char **rest, char **copy)
{
    REACHED();
    *number = measure(text);
    *rest = text;
    *copy = strdup(text);
    return 0;
}

void into_word(const char *text, uint32_t *word)
{
    REACHED();
    int length = measure(text);
    memcpy(word, &length, sizeof *word);
}

int with_visitor(const char *text, Visitor visit, void *user)
{
    REACHED();
    return visit(user, text, strlen(text));
}

int into_report(const char *text, Report *report)
{
    REACHED();
    report->text = strdup(text);
    if (*text == '!') {
        free(report->text);
        return -1;
    }
    return 0;
}

void report_release(Report *report)
{
    free(report->text);
}

char *duplicated(const char *text)
{
    REACHED();
    return strdup(text);
}

const char *interned(const char *text)
{
    REACHED();
    return *text ? "some" : "none";
}

static Tree *tree_named(const char *name, size_t length)
{
    Tree *tree = calloc(1, sizeof *tree);
    tree->references = 1;
    tree->name = strndup(name, length);
    return tree;
}

Tree *tree_parse(const char *text, size_t length)
{
    REACHED();
    size_t start = 0;
    while (start < length && (text[start] == ' ' || text[start] == '\t' || text[start] == '\n'))
        start++;
    if (start == length || text[start] == '!' || text[start] == '?' || text[start] == '%')
        return NULL;
    return tree_named(text + start, length - start);
}

int tree_load(const char *text, Tree **tree)
{
    REACHED();
    *tree = tree_parse(text, strlen(text));
    return *tree ? 0 : -1;
}

void tree_destroy(Tree *tree)
{
    REQUIRE(tree->references == 0);
    if (tree->child)
        tree_unref(tree->child);
    free(tree->name);
    free(tree);
}

void tree_unref(Tree *tree)
{
    if (--tree->references == 0)
        tree_destroy(tree);
}

Tree *tree_find(Tree *tree, const char *name)
{
    REACHED();
    return strcmp(tree->name, name) == 0 ? tree : tree->child;
}

Tree *tree_add(Tree *tree, const char *name)
{
    REACHED();
    Tree *child = tree_named(name, strlen(name));
    child->child = tree->child;
    tree->child = child;
    return child;
}

Tree *tree_search(const Tree *tree, const char *name)
{
    REACHED();
    return tree_named(tree->name, strlen(name));
}

char *tree_print(const Tree *tree)
{
    REACHED();
    return strdup(tree->name);
}

int scanner_init(Scanner *scanner)
{
    scanner->ready = 1;
    scanner->buffer = malloc(8);
    return 0;
}

int scanner_scan(Scanner *scanner, const char *text)
{
    REACHED();
    REQUIRE(scanner->ready);
    scanner->buffer[0] = *text;
    return 0;
}

void scanner_cleanup(Scanner *scanner)
{
    free(scanner->buffer);
}

Stream *stream_new(void)
{
    Stream *stream = malloc(sizeof *stream);
    stream->tree = tree_named("", 0);
    return stream;
}

void stream_feed(Stream *stream, const void *data, size_t size)
{
    REACHED();
    stream->tree->references += sum(data, size) < 0;
}

Tree *stream_finish(Stream *stream)
{
    REACHED();
    Tree *tree = stream->tree;
    stream->tree = NULL;
    return tree;
}

void stream_free(Stream *stream)
{
    free(stream);
}

Session session_open(void)
{
    return calloc(1, sizeof(int));
}

int session_send(Session session, const char *text)
{
    REACHED();
    return *(int *)session = measure(text);
}

void session_close(Session session)
{
    REACHED();
    free(session);
}

int from_extra_header(const char *text, Mode mode)
{
    REACHED();
    return measure(text) + (int)mode;
}

int from_stream(FILE *stream)
{
    return fgetc(stream);
}

static FILE *open_in_folder(const char *name)
{
    char full[100];
    snprintf(full, sizeof full, "data/%s", name);
    return fopen(full, "r");
}

int opens_through_helper(const char *name)
{
    return open_in_folder(name) != NULL;
}

static int say(const char *what)
{
    return printf(what, 0);
}

int formats_through_helper(const char *message)
{
    return say(message);
}

int runs_command(const char *line)
{
    REQUIRE(!line);
    return system(line);
}

int unsized_pixels(const void *pixels, int width, int height)
{
    return sum(pixels, (size_t)width * (size_t)height);
}

void unsized_output(const char *text, char *out)
{
    strcpy(out, text);
}

void unsized_digest(const char *text, uint8_t *digest)
{
    int words[4] = {measure(text)};
    memcpy(digest, words, sizeof words);
}

void unsized_state(const char *text, uint32_t *state)
{
    memset(state, measure(text), 4 * sizeof *state);
}

void shapes_die(const char *why)
{
    fputs(why, stderr);
    abort();
}

int tree_attach(Tree *tree, const char *name, Tree *child)
{
    tree->child = child;
    return measure(name);
}

int tree_take_name(Tree *tree, char *name)
{
    free(tree->name);
    tree->name = name;
    return measure(name);
}

int writes_to(int fd, const char *text)
{
    return (int)write(fd, text, strlen(text));
}

int asserts_level(const char *text, int level)
{
    assert(level == 1000);
    return measure(text);
}

void cursor_init(Cursor *cursor, void *arena)
{
    cursor->position = arena;
}

int cursor_move(Cursor *cursor, const char *text)
{
    return *cursor->position++ = *text;
}

static const char *default_name;

void set_default_name(const char *name)
{
    default_name = name;
}
