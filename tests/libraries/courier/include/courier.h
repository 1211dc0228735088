/* Objects that take more than a constructor to come by. Each part shows one shape. */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

#define COURIER_VERSION "2.1.0"

/* A reader with a version, a context and callbacks, and a writer that can be its sink. */

typedef struct {
    const char *text;
    size_t size;
} Word;

typedef struct Lexer Lexer;
typedef struct Printer Printer;
typedef int (*WordSink)(void *handle, const Word *word);

Lexer *lexer_new(const char *version, void *handle, void (*free_handle)(void *),
                 WordSink word_sink);
int lexer_read(Lexer *lexer, const char *text);
void lexer_free(Lexer *lexer);

Printer *printer_new(void);
int printer_write_word(Printer *printer, const Word *word);
void printer_free(Printer *printer);

/* Errors leave by longjmp. A codec is made for one direction, and its notes go before it does. */

typedef struct Codec Codec;
typedef struct Notes Notes;
typedef void (*CodecChannel)(Codec *, unsigned char *, size_t);

jmp_buf *codec_jump_buffer(Codec *codec, size_t size);
#define codec_jmpbuf(codec) (*codec_jump_buffer((codec), sizeof(jmp_buf)))

Codec *codec_create_decoder(void);
Codec *codec_create_encoder(void);
Notes *codec_create_notes(const Codec *codec);
void codec_destroy_decoder(Codec **codec, Notes **notes);
void codec_destroy_encoder(Codec **codec, Notes **notes);
void codec_destroy_notes(const Codec *codec, Notes **notes);
void codec_decoder_pull_by(Codec *codec, void *io, CodecChannel read_fn);
void codec_decoder_run(Codec *codec, Notes *notes);

/* Errors leave through a callback that must not return. */

typedef struct Machine Machine;

Machine *machine_new(void);
void machine_on_panic(Machine *machine, void (*panic)(const char *message));
void machine_load(Machine *machine, const char *program);
void machine_free(Machine *machine);

/* One call fills a scanner and a cursor. An accessor is for one kind of item. */

typedef enum {
    ITEM_END,
    ITEM_NUMBER,
    ITEM_LIST
} ItemKind;
typedef enum {
    CURSOR_OK,
    CURSOR_ERROR_SHORT
} CursorStatus;

typedef struct {
    const unsigned char *end;
    int flags;
} Scanner;

typedef struct {
    const Scanner *scanner;
    const unsigned char *at;
    int depth;
    ItemKind kind;
} Cursor;

CursorStatus cursor_start(const unsigned char *data, size_t size, Scanner *scanner, Cursor *cursor);
bool cursor_is_list(const Cursor *cursor);
CursorStatus cursor_advance(Cursor *cursor);
CursorStatus cursor_enter(const Cursor *cursor, Cursor *inner);
int cursor_number(const Cursor *cursor);
int cursor_twice(const Cursor *cursor);
int cursor_weigh(const Cursor *cursor);
int cursor_count(const Cursor *cursor);
int cursor_byte(const Cursor *cursor, int index);

/* A table of callbacks to read from. */

typedef struct {
    size_t (*read)(void *user, char *buffer, size_t size);
    void *user;
} Tap;

int tap_count_lines(const Tap *tap);

/* A stream that is begun must be ended. Its name is for messages. */

typedef struct Pump Pump;

Pump *pump_new(void);
void pump_begin(Pump *pump, size_t (*read)(void *user, char *buffer, size_t size), void *user,
                const unsigned char *name, size_t page_size);
int pump_turn(Pump *pump);
void pump_end(Pump *pump);
void pump_free(Pump *pump);

/* A format is read only once it is turned on. */

typedef struct Crate Crate;

Crate *crate_new(void);
int crate_with_tagged(Crate *crate);
int crate_open(Crate *crate, const void *data, size_t size);
int crate_next(Crate *crate);
long crate_read(Crate *crate, void *buffer, size_t size);
void crate_free(Crate *crate);
