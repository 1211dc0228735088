#include "planner/mining/keywords.h"

#include "apimodel/name.h"
#include "planner/mining/lexer.h"

#include <string.h>

#define MAX_GAP_TOKENS 16
#define MAX_SIGNATURE_BYTES 16
#define MAX_OPENING_PARTS 3
#define MAX_PREFIXES 2
#define MAX_PREFIX_BYTES 4

typedef struct {
    Keywords *keywords;
    GHashTable *macros; /* name to byte plus one, for those that stand for one character */
    Token previous;
    Token name;    /* the latest one that is no such macro */
    Token subject; /* what the latest list or macro is named */

    GString *run;
    bool is_list;    /* the run is in braces, as opposed to a chain of comparisons */
    bool is_numeric; /* it has a member that is written as a number */
    bool is_negated; /* it is a chain of != and || */
    int gap;         /* the tokens since its last member */
    int links;       /* of those, the operators that continue the chain */

    GString *tags; /* bytes that constants name as such */

    GString *opening;  /* the strings that the current function has compared bytes with */
    int opening_parts; /* how many those are */
    bool is_comparing; /* such a string is due */
} Scan;

static void add_copy(GPtrArray *list, const GString *bytes)
{
    g_ptr_array_add(list, g_string_new_len(bytes->str, (gssize)bytes->len));
}

static bool is_named(Token name, Words words)
{
    g_autofree char *text = g_strndup(name.start, name.length);
    return text && name_has(text, words);
}

static bool names_signature(Token name)
{
    return is_named(name, WORDS_SIGNATURE);
}

static bool is_all_letters(const GString *run)
{
    size_t letters = 0;
    while (g_ascii_isalpha(run->str[letters]))
        letters++;
    return letters == run->len && letters > 2;
}

/* Most lists of numbers are tables for a computation. */
static void end_run(Scan *scan)
{
    GString *run = scan->run;
    if (scan->is_list && run->len && !run->str[run->len - 1])
        g_string_truncate(run, run->len - 1);
    bool is_table = scan->is_list && scan->is_numeric && !is_all_letters(run) &&
                    (run->len > MAX_SIGNATURE_BYTES || !names_signature(scan->subject));
    if (run->len > 1 && !is_table)
        add_copy(scan->keywords->runs, run);
    if (run->len > 1 && scan->is_list && run->len <= MAX_SIGNATURE_BYTES &&
        names_signature(scan->subject))
        add_copy(scan->keywords->openings, run);
    g_string_truncate(run, 0);
    scan->is_numeric = false;
}

static bool is_hexadecimal(Token token)
{
    return token.kind == TOKEN_NUMBER && token.length > 2 && g_ascii_tolower(token.start[1]) == 'x';
}

/* The byte that a token stands for, or -1. */
static int byte_of(const Scan *scan, Token token, const GString *value)
{
    if (token.kind == TOKEN_CHARACTER)
        return value->len == 1 ? (guint8)value->str[0] : -1;
    if (token.kind == TOKEN_NUMBER)
        return token.number <= 0xFF ? (int)token.number : -1;
    char name[64];
    if (token.kind != TOKEN_NAME || token.length >= sizeof name)
        return -1;
    memcpy(name, token.start, token.length);
    name[token.length] = '\0';
    return GPOINTER_TO_INT(g_hash_table_lookup(scan->macros, name)) - 1;
}

static void follow_list(Scan *scan, Token token, int byte)
{
    if (byte >= 0) {
        g_string_append_c(scan->run, (char)byte);
        scan->is_numeric |= token.kind == TOKEN_NUMBER && byte;
    } else if (!token_is(token, ",")) {
        if (!token_is(token, "}"))
            g_string_truncate(scan->run, 0);
        end_run(scan);
        scan->is_list = false;
    }
}

/* As in p[0] == 'a' && p[1] == 'b', in its negation, and in next(p, 'a') && next(p, 'b'). */
static void follow_chain(Scan *scan, Token token, int byte)
{
    bool is_negated = token_is(scan->previous, "!=");
    bool is_compared = is_negated || token_is(scan->previous, "==");
    bool is_member = token.kind == TOKEN_NUMBER ? is_compared && is_hexadecimal(token)
                                                : is_compared || (token.kind == TOKEN_CHARACTER &&
                                                                  token_is(scan->previous, ","));
    if (byte >= 0 && is_member) {
        if (scan->links != 1 || is_negated != scan->is_negated)
            end_run(scan);
        g_string_append_c(scan->run, (char)byte);
        scan->is_negated = is_negated;
        scan->gap = scan->links = 0;
    } else if (!scan->run->len) {
        return;
    } else if (token_is(token, scan->is_negated ? "||" : "&&")) {
        scan->links++;
    } else if (++scan->gap > MAX_GAP_TOKENS || strchr(";{}", *token.start) ||
               token_is(token, scan->is_negated ? "&&" : "||")) {
        end_run(scan);
    }
}

static void add_magic(Scan *scan, const char *bytes, size_t size)
{
    GString *reversed = g_string_new(NULL);
    for (size_t i = size; i > 0; i--)
        g_string_append_c(reversed, bytes[i - 1]);
    g_ptr_array_add(scan->keywords->magic, g_string_new_len(bytes, (gssize)size));
    g_ptr_array_add(scan->keywords->magic, reversed);
}

static void follow_magic(Scan *scan, Token token, const GString *value)
{
    if (token.kind == TOKEN_CHARACTER && value->len == 4 && g_ascii_isalpha(value->str[0]))
        add_magic(scan, value->str, value->len);
    if (!is_hexadecimal(token))
        return;
    if (token.number <= 0xFF) {
        bool is_definition = token_is(scan->previous, "=") || scan->previous.kind == TOKEN_NAME;
        if (is_definition && is_named(scan->name, WORDS_TAG))
            g_string_append_c(scan->tags, (char)token.number);
        return;
    }
    size_t digits = strspn(token.start + 2, "0123456789abcdefABCDEF");
    bool is_mask = strspn(token.start + 2, "0178fF") >= digits;
    bool is_compared = token_is(scan->previous, "==") || token_is(scan->previous, "!=") ||
                       token_is(scan->previous, "case");
    if (is_mask || digits > 16 || !(is_compared || names_signature(scan->name)))
        return;
    guint64 big_endian = GUINT64_TO_BE(token.number);
    size_t size = (digits + 1) / 2;
    add_magic(scan, (const char *)&big_endian + sizeof big_endian - size, size);
}

/* A reader that checks a signature and then a version accepts no input that lacks either. */
static void follow_opening(Scan *scan, Token token, const GString *value, bool starts_line)
{
    if (token_is(token, "}") && starts_line) {
        g_string_truncate(scan->opening, 0);
        scan->opening_parts = 0;
    } else if (token_is(token, "memcmp") || token_is(token, ";") || token_is(token, "{")) {
        scan->is_comparing = token.kind == TOKEN_NAME;
    } else if (token.kind == TOKEN_STRING && value->len > 1 && value->len <= MAX_SIGNATURE_BYTES) {
        if (scan->is_comparing && scan->opening_parts++ < MAX_OPENING_PARTS)
            add_copy(scan->keywords->openings,
                     g_string_append_len(scan->opening, value->str, (gssize)value->len));
        else if (!scan->is_comparing && !token_is(scan->previous, "(") &&
                 !token_is(scan->previous, ",") && names_signature(scan->name))
            add_copy(scan->keywords->openings, value);
        scan->is_comparing = false;
    }
}

static void scan_source(Scan *scan, const char *source)
{
    g_auto(Lexer) lexer = lexer_start(source);
    scan->previous = scan->name = scan->subject = (Token){0, ""};
    for (Token token; (token = lexer_next(&lexer)).kind; scan->previous = token) {
        int byte = byte_of(scan, token, lexer.value);
        follow_magic(scan, token, lexer.value);
        follow_opening(scan, token, lexer.value, token.start > source && token.start[-1] == '\n');
        if (scan->is_list)
            follow_list(scan, token, byte);
        else
            follow_chain(scan, token, byte);
        if (token_is(token, "{")) {
            scan->is_list = true;
            scan->subject = scan->name;
        } else if (token.kind == TOKEN_NAME && byte < 0) {
            scan->name = token;
        }
    }
    end_run(scan);
    scan->is_list = false;
}

/* A hexadecimal number is a character only in a macro whose name says so. */
static void learn_macros(GHashTable *macros, const char *source)
{
    for (const char *at = source; (at = strstr(at, "define")); at++) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));
        g_auto(Lexer) lexer = lexer_start(line + strlen("define"));
        Token name = lexer_next(&lexer);
        Token value = lexer_next(&lexer);
        g_autofree char *text = g_strndup(name.start, name.length);
        int byte = -1;
        if (value.kind == TOKEN_CHARACTER && lexer.value->len == 1)
            byte = (guint8)lexer.value->str[0];
        else if (value.kind == TOKEN_NUMBER && value.number < 0x80 &&
                 name_has(text, WORDS_CHARACTER))
            byte = (int)value.number;
        at += strlen(line) - 1;
        if (name.kind == TOKEN_NAME && byte >= 0 && !lexer_next(&lexer).kind)
            g_hash_table_insert(macros, g_steal_pointer(&text), GINT_TO_POINTER(byte + 1));
    }
}

/* Comparisons of single bytes give the fuzzer no hint, so a tag is hard to find unaided. */
static void add_markers(Keywords *keywords, const GString *tags)
{
    for (guint i = 0, prefixes = 0; i < keywords->runs->len && prefixes < MAX_PREFIXES; i++) {
        const GString *prefix = keywords->runs->pdata[i];
        if (prefix->len > MAX_PREFIX_BYTES || g_ascii_isprint(prefix->str[0]))
            continue;
        prefixes++;
        for (size_t j = 0; j < tags->len; j++) {
            GString *marker = g_string_new_len(prefix->str, (gssize)prefix->len);
            g_ptr_array_add(keywords->markers, g_string_append_c(marker, tags->str[j]));
        }
    }
}

void keywords_gather(Keywords *keywords, const Samples *samples, const Api *api)
{
    *keywords = (Keywords){listing_new_strings(), listing_new_strings(), listing_new_strings(),
                           listing_new_strings()};
    g_autoptr(GPtrArray) sources = listing_sources(samples, api);
    g_autoptr(GHashTable) macros = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sources->len; i++)
        learn_macros(macros, ((GString *)sources->pdata[i])->str);
    g_autoptr(GString) run = g_string_new(NULL);
    g_autoptr(GString) opening = g_string_new(NULL);
    g_autoptr(GString) tags = g_string_new(NULL);
    Scan scan = {keywords, macros, .run = run, .tags = tags, .opening = opening};
    for (guint i = 0; i < sources->len; i++)
        scan_source(&scan, ((GString *)sources->pdata[i])->str);
    add_markers(keywords, tags);
}

void keywords_clear(Keywords *keywords)
{
    g_clear_pointer(&keywords->runs, g_ptr_array_unref);
    g_clear_pointer(&keywords->magic, g_ptr_array_unref);
    g_clear_pointer(&keywords->markers, g_ptr_array_unref);
    g_clear_pointer(&keywords->openings, g_ptr_array_unref);
}
