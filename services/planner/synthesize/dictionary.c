#include "planner/synthesize/dictionary.h"

#include <string.h>

#define MAX_WORDS 400
#define MIN_WORD_BYTES 2 /* the fuzzer finds single bytes unaided */
#define MAX_WORD_BYTES 32

/* Undoes the escapes with which clang prints a string. */
static GString *unescape(const char *literal)
{
    static const char letters[] = "abfnrtv";
    static const char controls[] = "\a\b\f\n\r\t\v";
    GString *bytes = g_string_new(NULL);
    for (const char *at = literal; *at;) {
        char byte = *at++;
        if (byte == '\\' && *at >= '0' && *at <= '7') {
            int code = 0;
            for (int digits = 0; digits < 3 && *at >= '0' && *at <= '7'; digits++)
                code = 8 * code + *at++ - '0';
            byte = (char)code;
        } else if (byte == '\\' && *at) {
            const char *letter = strchr(letters, *at);
            byte = *(letter ? &controls[letter - letters] : at);
            at++;
        }
        g_string_append_c(bytes, byte);
    }
    return bytes;
}

/* Messages and formats are what a library writes, not what it reads. */
static bool is_word(const char *literal, const GString *bytes)
{
    return bytes->len >= MIN_WORD_BYTES && bytes->len <= MAX_WORD_BYTES &&
           !g_regex_match_simple("[a-z]{2} [a-z']|%[-.*0-9lzh]*[sdiuxXgfc]\\b", literal,
                                 G_REGEX_RAW, 0);
}

static void add_word(GString *text, const GString *bytes)
{
    g_string_append_c(text, '"');
    for (size_t i = 0; i < bytes->len; i++) {
        char byte = bytes->str[i];
        if (g_ascii_isprint(byte) && byte != '"' && byte != '\\')
            g_string_append_c(text, byte);
        else
            g_string_append_printf(text, "\\x%02X", (unsigned char)byte);
    }
    g_string_append(text, "\"\n");
}

char *dictionary_write(const Api *api)
{
    g_autoptr(GString) text = g_string_new("# Strings from the library's source.\n");
    int words = 0;
    for (guint i = 0; i < api->literals->len && words < MAX_WORDS; i++) {
        g_autoptr(GString) bytes = unescape(api->literals->pdata[i]);
        if (is_word(api->literals->pdata[i], bytes)) {
            add_word(text, bytes);
            words++;
        }
    }
    return words ? g_strdup(text->str) : NULL;
}
