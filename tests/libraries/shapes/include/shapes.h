/* One function for each shape of parameter list. Each aborts if its contract is broken. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    MODE_FAST = 3,
    MODE_EXACT = 7,
    MODE_COUNT
} Mode;

typedef struct Tree Tree;
typedef struct Stream Stream;
typedef void *Session;

typedef struct {
    int ready;
    char *buffer;
} Scanner;

typedef struct {
    char *text;
} Report;

typedef struct {
    int start;
} Token;

typedef struct {
    char *position;
} Cursor;

typedef int (*Visitor)(void *user, const char *piece, size_t size);

void shapes_init(void);
void shapes_free(void *memory);

/* Bytes and strings. */
int length_after(const uint8_t *data, size_t size);
int length_before(size_t size, const void *data);
int short_length(const char *data, uint8_t length);
int unnamed_length(const void *, size_t);
int length_by_pointer(const uint8_t *data, size_t *size);
int begin_and_end(const char *begin, const char *end);
int size_and_count(const void *items, size_t size, size_t count);
int count_and_size(const void *items, size_t count, size_t size);
int fixed_block(const uint8_t key[16]);
int not_empty(const uint8_t *data, size_t size);
int plain_string(const char *text);
int unsigned_string(const unsigned char *text);
int string_and_size(const char *text, size_t size);
int two_strings(const char *pattern, const char *subject);
int key_called_path(const char *path);
void in_place(char *text);

/* Further arguments. */
int with_choices(const char *text, Mode mode, unsigned flags, int parts, size_t offset);
int into_buffer(const uint8_t *data, size_t size, char *out, size_t capacity);
int into_tokens(const char *text, Token *tokens, unsigned count);
int with_results(const char *text, long *number, const char **rest, char **copy);
void into_word(const char *text, uint32_t *word);
int with_visitor(const char *text, Visitor visit, void *user);
int into_report(const char *text, Report *report);
void report_release(Report *report);
char *duplicated(const char *text);
const char *interned(const char *text);

/* Objects. */
Tree *tree_parse(const char *text, size_t length);
int tree_load(const char *text, Tree **tree);
void tree_destroy(Tree *tree);
void tree_unref(Tree *tree);
Tree *tree_find(Tree *tree, const char *name);
Tree *tree_add(Tree *tree, const char *name);
Tree *tree_search(const Tree *tree, const char *name);
char *tree_print(const Tree *tree);

int scanner_init(Scanner *scanner);
int scanner_scan(Scanner *scanner, const char *text);
void scanner_cleanup(Scanner *scanner);

Stream *stream_new(void);
void stream_feed(Stream *stream, const void *data, size_t size);
/* The caller must release the tree. */
Tree *stream_finish(Stream *stream);
void stream_free(Stream *stream);

Session session_open(void);
int session_send(Session session, const char *text);
void session_close(Session session);

/* No harness may call these. */
void cursor_init(Cursor *cursor, void *arena);
int opens_through_helper(const char *name);
int formats_through_helper(const char *message);
int runs_command(const char *line);
int unsized_pixels(const void *pixels, int width, int height);
void unsized_output(const char *text, char *out);
void unsized_digest(const char *text, uint8_t *digest);
void unsized_state(const char *text, uint32_t *state);
void shapes_die(const char *why);
int tree_attach(Tree *tree, const char *name, Tree *child);
int tree_take_name(Tree *tree, char *name);
int writes_to(int fd, const char *text);
int asserts_level(const char *text, int level);
int cursor_move(Cursor *cursor, const char *text);
void set_default_name(const char *name);
int declared_only(const char *text);
