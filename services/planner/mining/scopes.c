#include "planner/mining/scopes.h"

#include "planner/mining/lexer.h"

#include <string.h>

#define MAX_KEY_BYTES 48
#define MAX_DEPTH 64
#define MIN_CODE 10 /* the fuzzer finds smaller numbers unaided */

typedef struct {
    GArray *scope;
    int loops;
    bool is_braced; /* else it ends with its one statement */
    bool is_table;
} Block;

typedef struct {
    Scopes *scopes;
    Lexer lexer;
    Token token, previous;
    Block blocks[MAX_DEPTH];
    int depth;
    int too_deep; /* braces beyond those */
} Reader;

Scopes *scopes_new(void)
{
    Scopes *scopes = g_new0(Scopes, 1);
    scopes->named = g_hash_table_new(g_str_hash, g_str_equal);
    scopes->all = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    scopes->texts = g_string_chunk_new(1 << 16);
    return scopes;
}

void scopes_free(Scopes *scopes)
{
    g_hash_table_unref(scopes->named);
    g_ptr_array_unref(scopes->all);
    g_string_chunk_free(scopes->texts);
    g_free(scopes);
}

static GArray *new_scope(Scopes *scopes)
{
    GArray *scope = g_array_new(false, false, sizeof(Mention));
    g_ptr_array_add(scopes->all, scope);
    return scope;
}

static char *text_of(const Reader *reader, Token token)
{
    return g_string_chunk_insert_len(reader->scopes->texts, token.start, (gssize)token.length);
}

static void advance(Reader *reader)
{
    reader->previous = reader->token;
    reader->token = lexer_next(&reader->lexer);
    if (reader->token.kind == TOKEN_CHARACTER)
        reader->scopes->characters[(guint8)reader->lexer.value->str[0]] = true;
}

static bool is_at(const Reader *reader, const char *text)
{
    return token_is(reader->token, text);
}

static Block *innermost(Reader *reader)
{
    return &reader->blocks[reader->depth - 1];
}

static void mention(Reader *reader, const char *text, bool is_key, GArray *within)
{
    Mention mention = {text, is_key, within, innermost(reader)->loops};
    g_array_append_val(innermost(reader)->scope, mention);
}

/* The current token as a key, or NULL. */
static const char *key_here(const Reader *reader)
{
    const GString *value = reader->lexer.value;
    if (reader->token.kind != TOKEN_STRING || value->len > MAX_KEY_BYTES ||
        !g_ascii_isalpha(value->str[0]))
        return NULL;
    for (size_t i = 0; i < value->len; i++) {
        if (!g_ascii_isalnum(value->str[i]) && value->str[i] != '_' && value->str[i] != '-')
            return NULL;
    }
    return g_string_chunk_insert(reader->scopes->texts, value->str);
}

/* Takes the opening brace, if there is one. */
static void open_block(Reader *reader, Block block)
{
    block.is_braced = is_at(reader, "{");
    if (reader->depth < MAX_DEPTH)
        reader->blocks[reader->depth++] = block;
    else
        reader->too_deep += block.is_braced;
    if (block.is_braced)
        advance(reader);
}

static void end_statement(Reader *reader)
{
    while (reader->depth && !innermost(reader)->is_braced)
        reader->depth--;
}

/* From the keyword to what it governs. The keys of one condition share what is within them. */
static void read_head(Reader *reader)
{
    bool is_condition = is_at(reader, "if");
    Block block = {innermost(reader)->scope, innermost(reader)->loops + !is_condition};
    GArray *within = NULL;
    advance(reader);
    for (int open = 0; reader->token.kind && (open || is_at(reader, "("));) {
        open += is_at(reader, "(") - is_at(reader, ")");
        const char *key = is_condition ? key_here(reader) : NULL;
        if (key)
            mention(reader, key, true, within = within ? within : new_scope(reader->scopes));
        else if (reader->token.kind == TOKEN_NAME)
            mention(reader, text_of(reader, reader->token), false, NULL);
        advance(reader);
        if (!open || is_at(reader, "{"))
            break;
    }
    open_block(reader, within ? (Block){within} : block);
}

static void read_row(Reader *reader)
{
    Block *row = innermost(reader);
    const char *key = key_here(reader);
    if (!key || !token_is(reader->previous, "{") || reader->depth < 2)
        return;
    /* A table is searched for each of a document's members. */
    row->loops = 1;
    GArray *within = new_scope(reader->scopes);
    mention(reader, key, true, within);
    *row = (Block){within, .is_braced = true};
}

static void read_label(Reader *reader)
{
    Token token = reader->token;
    bool is_code = token.kind == TOKEN_NUMBER && token.number >= MIN_CODE &&
                   strspn(token.start, "0123456789") == token.length;
    const char *key = is_code ? text_of(reader, token) : key_here(reader);
    if (key)
        mention(reader, key, true, NULL);
}

static void read_within(Reader *reader)
{
    if (is_at(reader, "if") || is_at(reader, "for") || is_at(reader, "while") ||
        is_at(reader, "do")) {
        read_head(reader);
        return;
    }
    if (is_at(reader, "{")) {
        open_block(reader, *innermost(reader));
        return;
    }
    if (is_at(reader, "}") && reader->too_deep) {
        reader->too_deep--;
    } else if (is_at(reader, "}")) {
        end_statement(reader);
        /* Branches of the preprocessor may open more braces than they close. */
        bool ends_all = reader->token.start[-1] == '\n';
        reader->depth = ends_all || !reader->depth ? 0 : reader->depth - 1;
        end_statement(reader);
    } else if (is_at(reader, ";")) {
        end_statement(reader);
    } else if (reader->token.kind == TOKEN_NAME) {
        mention(reader, text_of(reader, reader->token), false, NULL);
    } else if (token_is(reader->previous, "case")) {
        read_label(reader);
    } else if (innermost(reader)->is_table) {
        read_row(reader);
    }
    advance(reader);
}

/* Passes over all up to the next function's body or table. Namespaces and classes only hold them.
 */
static void find_definition(Reader *reader)
{
    Token name = {0};
    for (; reader->token.kind && !(name.kind && is_at(reader, "{")); advance(reader)) {
        if (is_at(reader, ";") || is_at(reader, "}"))
            name = (Token){0};
        else if (reader->previous.kind == TOKEN_NAME &&
                 (is_at(reader, "(") || (is_at(reader, "[") && !name.kind)))
            name = reader->previous;
        for (int open = is_at(reader, "("); open && reader->token.kind;) {
            advance(reader);
            open += is_at(reader, "(") - is_at(reader, ")");
        }
    }
    if (!reader->token.kind)
        return;
    char *text = text_of(reader, name);
    if (!g_hash_table_contains(reader->scopes->named, text))
        g_hash_table_insert(reader->scopes->named, text, new_scope(reader->scopes));
    open_block(reader, (Block){g_hash_table_lookup(reader->scopes->named, text),
                               .is_table = token_is(reader->previous, "=")});
}

void scopes_add(Scopes *scopes, const char *source)
{
    Reader reader = {scopes, lexer_start(source), {0, ""}};
    for (advance(&reader); reader.token.kind;)
        (reader.depth ? read_within : find_definition)(&reader);
    lexer_clear(&reader.lexer);
}
