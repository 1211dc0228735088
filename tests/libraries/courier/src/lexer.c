#include "checks.h"
#include "courier.h"

#include <string.h>

struct Lexer {
    void *handle;
    void (*free_handle)(void *);
    WordSink word_sink;
};

struct Printer {
    size_t size;
};

static bool running;

static bool is_our_version(const char *version)
{
    return strcmp(version, COURIER_VERSION) == 0;
}

Lexer *lexer_new(const char *version, void *handle, void (*free_handle)(void *), WordSink word_sink)
{
    if (!is_our_version(version))
        return NULL;
    Lexer *lexer = calloc(1, sizeof *lexer);
    lexer->handle = handle;
    lexer->free_handle = free_handle;
    lexer->word_sink = word_sink;
    return lexer;
}

int lexer_read(Lexer *lexer, const char *text)
{
    REACHED(lexer_with_version);
    int count = 0;
    running = true;
    for (Word word; *text; text += word.size + (text[word.size] == ' ')) {
        word = (Word){text, strcspn(text, " ")};
        count += lexer->word_sink(lexer->handle, &word) == 0;
    }
    running = false;
    return count;
}

void lexer_free(Lexer *lexer)
{
    if (lexer->free_handle)
        lexer->free_handle(lexer->handle);
    free(lexer);
}

Printer *printer_new(void)
{
    return calloc(1, sizeof(Printer));
}

int printer_write_word(Printer *printer, const Word *word)
{
    if (running)
        REACHED(printer_as_sink);
    printer->size += word->size;
    return 0;
}

void printer_free(Printer *printer)
{
    free(printer);
}
