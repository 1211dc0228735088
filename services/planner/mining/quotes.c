#include "planner/mining/quotes.h"

#include "apimodel/name.h"
#include "planner/mining/fences.h"
#include "planner/mining/lexer.h"

#include <string.h>

#define MAX_FILES 600
#define MAX_READ_BYTES (4 << 20)
#define MAX_QUOTES 30000
#define MAX_QUOTE_BYTES 4096
#define MIN_ARRAY_BYTES 8
#define MIN_DUMP_BYTES 4
#define MAX_NESTING 16

#define SCRIPT_EXTENSIONS "t sh bats test"
#define PROSE_EXTENSIONS "md markdown txt text"

/* Whether it is a file's name, a format for printf, or words with hardly a sign among them. */
static bool reads_like_remark(const GString *bytes)
{
    size_t signs = 0;
    size_t spaces = 0;
    for (const char *at = bytes->str; at < bytes->str + bytes->len; at++) {
        if (*at == '%' && at[1] && strchr("sdzlu", at[1]))
            return true;
        spaces += *at == ' ';
        signs += !g_ascii_isalnum(*at) && (!*at || !strchr(" .,:_-'()/!\n", *at));
    }
    const char *dot = strrchr(bytes->str, '.');
    bool is_file =
        dot && !spaces && !signs && strlen(dot) <= 6 && strlen(dot) > 2 && g_ascii_islower(dot[1]);
    const char *newline = strchr(bytes->str, '\n');
    bool is_one_line = !newline || !newline[1];
    return is_file || (is_one_line && spaces >= 2 && 30 * signs < bytes->len);
}

static void add(Quotes *quotes, const GString *bytes, QuoteKind kind, const char *callee)
{
    if (!bytes->len || bytes->len > MAX_QUOTE_BYTES)
        return;
    Quote *quote = g_hash_table_lookup(quotes->by_bytes, bytes);
    if (!quote && quotes->all->len == MAX_QUOTES)
        return;
    if (!quote) {
        quote = g_new(Quote, 1);
        *quote = (Quote){g_string_new_len(bytes->str, (gssize)bytes->len), QUOTE_REMARK, ""};
        g_ptr_array_add(quotes->all, quote);
        g_hash_table_insert(quotes->by_bytes, quote->bytes, quote);
    }
    quote->count++;
    if (kind > quote->kind && (kind != QUOTE_PLAIN || !reads_like_remark(bytes))) {
        quote->kind = kind;
        quote->callee = g_string_chunk_insert_const(quotes->names, callee);
    }
}

/* The calls that are open at some point of a source file, the outermost first. */
typedef struct {
    Token callees[MAX_NESTING];
    int depth; /* may pass MAX_NESTING */
} Calls;

static void follow_calls(Calls *calls, Token token, Token previous)
{
    if (*token.start == '(' && calls->depth++ < MAX_NESTING)
        calls->callees[calls->depth - 1] = previous.kind == TOKEN_NAME ? previous : (Token){0, ""};
    else if (*token.start == ')' && calls->depth > 0)
        calls->depth--;
    else if (*token.start == ';')
        calls->depth = 0;
}

/* Replaces a text such as "1f 8b 8 0" with the bytes that it lists. False if it is not one. */
static bool decode_dump(GString *text)
{
    if (strspn(text->str, "0123456789abcdefABCDEF ") != text->len ||
        !strpbrk(text->str, "abcdefABCDEF"))
        return false;
    g_auto(GStrv) groups = g_strsplit(text->str, " ", -1);
    for (char **group = groups; *group; group++) {
        if (!**group || strlen(*group) > 2)
            return false;
    }
    if (g_strv_length(groups) < MIN_DUMP_BYTES)
        return false;
    g_string_truncate(text, 0);
    for (char **group = groups; *group; group++)
        g_string_append_c(text, (char)g_ascii_strtoull(*group, NULL, 16));
    return true;
}

/* The innermost call that tells anything decides, since a literal may be wrapped in a macro. */
static void add_literal(Quotes *quotes, const GString *bytes, const Calls *calls)
{
    QuoteKind kind = QUOTE_PLAIN;
    char name[64] = "";
    for (int i = MIN(calls->depth, MAX_NESTING) - 1; i >= 0; i--) {
        g_snprintf(name, sizeof name, "%.*s", (int)calls->callees[i].length,
                   calls->callees[i].start);
        if (kind == QUOTE_PLAIN && g_hash_table_contains(quotes->readers, name))
            kind = QUOTE_ARGUMENT;
        else if (kind == QUOTE_PLAIN && name_ends(name, WORDS_REMARKING))
            kind = QUOTE_REMARK;
    }
    add(quotes, bytes, kind, name);
}

/* Binary documents are written as arrays of hexadecimal bytes. */
static void follow_array(Quotes *quotes, GString *array, Token token)
{
    if (token.kind == TOKEN_NUMBER && token.number <= 0xFF && token.length > 2 &&
        token.start[1] == 'x') {
        g_string_append_c(array, (char)token.number);
    } else if (array->len && !token_is(token, ",")) {
        if (array->len >= MIN_ARRAY_BYTES && token_is(token, "}"))
            add(quotes, array, QUOTE_PLAIN, "");
        g_string_truncate(array, 0);
    }
}

static void read_code(Quotes *quotes, const char *source)
{
    g_auto(Lexer) lexer = lexer_start(source);
    g_autoptr(GString) array = g_string_new(NULL);
    Calls calls = {0};
    for (Token token, previous = {0}; (token = lexer_next(&lexer)).kind; previous = token) {
        follow_array(quotes, array, token);
        if (token.kind == TOKEN_SIGN)
            follow_calls(&calls, token, previous);
        else if (token.kind == TOKEN_STRING && decode_dump(lexer.value))
            add(quotes, lexer.value, QUOTE_EXAMPLE, "");
        else if (token.kind == TOKEN_STRING)
            add_literal(quotes, lexer.value, &calls);
    }
}

/* Whether what starts at `quote` is a program or a pattern for one of the shell's usual tools. */
static bool is_for_tool(const char *source, const char *quote)
{
    const char *start = quote;
    while (start > source && start[-1] != '\n' && start[-1] != '\'')
        start--;
    g_autofree char *command = g_strndup(start, (size_t)(quote - start));
    return name_has(command, WORDS_SCRIPTED_COMMAND);
}

/* A shell script quotes a document in single quotes, within which nothing is special. */
static void read_script(Quotes *quotes, const char *source)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (const char *at = source; *(at += strcspn(at, "'\"#\\"));) {
        const char *end = *at == '\\' ? at + 1 : strchr(at + 1, *at == '#' ? '\n' : *at);
        if (!end || !*end)
            return;
        if (*at == '\'' && !is_for_tool(source, at)) {
            g_string_append_len(g_string_truncate(bytes, 0), at + 1, end - at - 1);
            add(quotes, bytes, QUOTE_PLAIN, "");
        }
        at = end + 1;
    }
}

/* A block with no language is as often code or a command as it is a document. */
static void read_prose(Quotes *quotes, const char *text, bool is_test)
{
    for (Fence fence; fences_next(&text, &fence);) {
        g_autofree char *language = g_strndup(fence.language, fence.language_length);
        g_autoptr(GString) body = g_string_new_len(fence.body, (gssize)fence.body_length);
        bool is_code = strstr(body->str, ");") || strstr(body->str, "#include");
        if (name_has(language, WORDS_C_LANGUAGE) || (!*language && is_code))
            read_code(quotes, body->str);
        else if (!name_has(language, WORDS_OTHER_LANGUAGE) && !g_str_has_prefix(body->str, "$ "))
            add(quotes, body, *language || is_test ? QUOTE_EXAMPLE : QUOTE_PLAIN, "");
    }
}

static bool is_prose(const Listed *file)
{
    return listing_is(file, PROSE_EXTENSIONS) || g_ascii_strcasecmp(file->name, "readme") == 0;
}

static bool may_quote(const Listed *file)
{
    if (file->places & (PLACE_FUZZING | PLACE_FOREIGN))
        return false;
    if (file->places & PLACE_TESTS)
        return is_prose(file) || listing_is(file, LISTING_CODE_EXTENSIONS " " SCRIPT_EXTENSIONS);
    return is_prose(file) && name_has(file->path, WORDS_MANUAL);
}

static void free_quote(void *quote)
{
    g_string_free(((Quote *)quote)->bytes, true);
    g_free(quote);
}

static Quotes *quotes_new(const Api *api)
{
    Quotes *quotes = g_new(Quotes, 1);
    *quotes = (Quotes){
        .all = g_ptr_array_new_with_free_func(free_quote),
        .by_bytes = g_hash_table_new((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal),
        .readers = g_hash_table_new(g_str_hash, g_str_equal),
        .names = g_string_chunk_new(4096),
    };
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (api_takes_input(function))
            g_hash_table_add(quotes->readers, g_string_chunk_insert(
                                                  quotes->names, name_unqualified(function->name)));
    }
    return quotes;
}

Quotes *quotes_gather(const Samples *samples, const Api *api)
{
    g_autoptr(GPtrArray) quoting = g_ptr_array_new();
    for (guint i = 0; i < samples->files->len; i++) {
        if (may_quote(samples->files->pdata[i]))
            g_ptr_array_add(quoting, samples->files->pdata[i]);
    }
    g_autoptr(GPtrArray) files = listing_spread(quoting, MAX_FILES);
    size_t share = listing_share(files, MAX_READ_BYTES);

    Quotes *quotes = quotes_new(api);
    for (guint i = 0; i < files->len; i++) {
        const Listed *file = files->pdata[i];
        g_autoptr(GString) text = listing_read(samples, file, share);
        if (is_prose(file))
            read_prose(quotes, text->str, file->places & PLACE_TESTS);
        else if (listing_is(file, SCRIPT_EXTENSIONS))
            read_script(quotes, text->str);
        else
            read_code(quotes, text->str);
    }
    return quotes;
}

void quotes_free(Quotes *quotes)
{
    g_hash_table_unref(quotes->by_bytes);
    g_hash_table_unref(quotes->readers);
    g_ptr_array_unref(quotes->all);
    g_string_chunk_free(quotes->names);
    g_free(quotes);
}
