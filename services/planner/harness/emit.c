/* Text, names and scopes for the rest of the emitter. */
#include "planner/harness/emit.h"

void scope_open(Scope *scope, Emitter *file)
{
    *scope = (Scope){file, source_new(1), g_hash_table_new(g_str_hash, g_str_equal)};
}

void scope_clear(Scope *scope)
{
    g_clear_pointer(&scope->body, source_free);
    g_clear_pointer(&scope->names, g_hash_table_unref);
    g_queue_clear_full(&scope->inputs, g_free);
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
    for (; *wish; wish++) {
        if (g_ascii_isalnum(*wish))
            g_string_append_c(plain, *wish);
        else if (!g_str_has_suffix(plain->str, "_"))
            g_string_append_c(plain, '_');
    }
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
