#include "calls/emit.h"

#include "apimodel/name.h"

#include <string.h>

#define MAX_ENUMERATORS 256
#define LITERAL_WIDTH 64
/* Those that a type's name may well end with. */
#define KEYWORDS                                                                                 \
    "auto bool case char class const default double enum float int long namespace new operator " \
    "register short struct switch template this union void"

static void reserve_words(Emitter *file, const char *code)
{
    g_auto(GStrv) words = g_strsplit_set(code, " *&:<>,()[]", -1);
    for (char **word = words; *word; word++) {
        if (!g_hash_table_contains(file->names, *word))
            g_hash_table_add(file->names, (char *)emit_text(file, "%s", *word));
    }
}

/* A variable must not hide anything that the harness may go on to name. */
static void reserve_names(Emitter *file)
{
    reserve_words(file, "input choices free strlen size_t harness memcpy malloc calloc main open");
    reserve_words(file, KEYWORDS);
    for (guint i = 0; i < file->api->functions->len; i++) {
        const ApiFunction *function = file->api->functions->pdata[i];
        if (function->form == FORM_FUNCTION)
            reserve_words(file, function->name);
        reserve_words(file, function->result.spelling);
        for (int position = 0; position < api_arity(function); position++)
            reserve_words(file, api_parameter(function, position)->type.spelling);
    }
}

void emitter_open(Emitter *file, const Api *api)
{
    *file = (Emitter){
        .api = api,
        .is_cpp = api_is_cpp(api),
        .texts = g_string_chunk_new(1 << 12),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
        .support = source_new(0),
        .headers = g_ptr_array_copy(api->prelude, NULL, NULL),
        .helpers = g_hash_table_new(g_str_hash, g_str_equal),
    };
    reserve_names(file);
}

void emitter_clear(Emitter *file)
{
    g_hash_table_unref(file->helpers);
    source_free(file->support);
    g_ptr_array_unref(file->headers);
    g_hash_table_unref(file->names);
    g_string_chunk_free(file->texts);
}

void scope_open(Scope *scope, Emitter *file)
{
    *scope = (Scope){file, source_new(1), g_hash_table_new(g_str_hash, g_str_equal)};
}

void scope_clear(Scope *scope)
{
    g_clear_pointer(&scope->body, source_free);
    g_clear_pointer(&scope->names, g_hash_table_unref);
}

void scope_define(const Scope *scope, Source *into, const char *declarator)
{
    source_line(into, "static void %s", declarator);
    source_block(into, scope->body);
    source_gap(into);
}

const char *emit_text(Emitter *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(file->texts, text);
}

const char *emit_name(Emitter *file, Scope *scope, const char *wish)
{
    g_autoptr(GString) plain = g_string_new(g_ascii_isdigit(*wish) ? "_" : "");
    name_append_plain(plain, wish, G_MAXSIZE);
    const char *name = emit_text(file, "%s", plain->str);
    for (int number = 2; g_hash_table_contains(file->names, name) ||
                         (scope && g_hash_table_contains(scope->names, name));
         number++)
        name = emit_text(file, "%s%d", plain->str, number);
    g_hash_table_add(scope ? scope->names : file->names, (char *)name);
    return name;
}

const char *emit_declarator(Emitter *file, const char *type, const char *name)
{
    bool is_tight = g_str_has_suffix(type, "*") || g_str_has_suffix(type, "&");
    return emit_text(file, "%s%s%s", type, is_tight ? "" : " ", name);
}

void emit_need_header(Emitter *file, const char *standard)
{
    if (!g_ptr_array_find_with_equal_func(file->headers, standard, g_str_equal, NULL))
        g_ptr_array_add(file->headers, (char *)standard);
}

const char *emit_includes(Emitter *file)
{
    const Api *api = file->api;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < file->headers->len; i++)
        g_string_append_printf(text, "#include <%s>\n", (const char *)file->headers->pdata[i]);
    g_string_append_c(text, '\n');
    for (int i = 0; i < file->includes; i++) {
        if (!file->only_includes ||
            g_hash_table_contains(file->only_includes, GINT_TO_POINTER(i + 1)))
            g_string_append_printf(text, "#include \"%s\"\n",
                                   (const char *)api->includes->pdata[i]);
    }
    return emit_text(file, "%s", text->str);
}

GPtrArray *emit_enumerators(const ApiEnum *enumeration)
{
    GPtrArray *constants = g_ptr_array_new();
    g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
    guint count = enumeration ? enumeration->constants->len : 0;
    for (guint i = 0; i < count && constants->len < MAX_ENUMERATORS; i++) {
        const ApiConstant *constant = enumeration->constants->pdata[i];
        bool is_sentinel =
            constant->value < 0 || constant->value == G_MAXINT ||
            (i == count - 1 && name_has(name_unqualified(constant->name), WORDS_SENTINEL));
        if (!is_sentinel && g_hash_table_add(values, GINT_TO_POINTER(constant->value)))
            g_ptr_array_add(constants, (void *)constant);
    }
    return constants;
}

bool emit_claim(Emitter *file, const char *purpose, const char *wish, const char **name)
{
    *name = g_hash_table_lookup(file->helpers, purpose);
    if (*name)
        return false;
    *name = emit_name(file, NULL, wish);
    g_hash_table_insert(file->helpers, (char *)emit_text(file, "%s", purpose), (char *)*name);
    return true;
}

const char *emit_helper(Emitter *file, const char *wish, const char *text)
{
    const char *name = NULL;
    if (emit_claim(file, wish, wish, &name)) {
        g_autoptr(GString) renamed = g_string_new(text);
        g_string_replace(renamed, wish, name, 0);
        source_verbatim(file->support, renamed->str);
        source_gap(file->support);
    }
    return name;
}

const char *emit_wide_copy(Emitter *file)
{
    extern const char embedded_wide_copy_in[];
    return emit_helper(file, "wide_copy", embedded_wide_copy_in);
}

const char *emit_literal(Emitter *file, const void *bytes, size_t size)
{
    static const char special[] = "\n\r\t\"\\", escapes[] = "nrt\"\\";
    g_autoptr(GString) text = g_string_new("\"");
    const guint8 *at = bytes;
    for (size_t i = 0, start = 0; i < size; i++) {
        if (text->len - start > LITERAL_WIDTH) {
            g_string_append(text, "\"\n\t\"");
            start = text->len;
        }
        const char *known = at[i] ? strchr(special, at[i]) : NULL;
        guint8 next = i + 1 < size ? at[i + 1] : 0;
        bool is_trigraph = at[i] == '?' && next == '?';
        if (known)
            g_string_append_printf(text, "\\%c", escapes[known - special]);
        else if (g_ascii_isprint(at[i]) && !is_trigraph)
            g_string_append_c(text, (char)at[i]);
        else
            g_string_append_printf(text, at[i] || g_ascii_isdigit(next) ? "\\%03o" : "\\%o", at[i]);
    }
    return emit_text(file, "%s\"", text->str);
}
