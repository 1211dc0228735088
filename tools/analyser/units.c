#include "units.h"

#include "base/lock.h"
#include "opening.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_THREADS 8
/* Precompiling costs about as much as two parses. */
#define MIN_SHARERS 4

/* Some first directives under some flags. */
typedef struct Prefix {
    const struct Prefix *shorter;
    char *line;
    int sharers;
    GMutex lock; /* of the rest */
    int users;   /* that have yet to be parsed */
    bool was_tried;
    char *source, *compiled; /* their paths, or NULL */
} Prefix;

typedef struct {
    const Json *row;
    GArray *opening; /* Directive */
    Prefix *prefix;  /* NULL if it shares none */
    guint length;    /* of that, in directives */
} Unit;

struct Units {
    Program *program;
    GThreadPool *pool;
    GHashTable *prefixes; /* by the shorter one's address and the last line */
    GArray *units;
    int unread; /* atomic */
};

static void remove_files(Prefix *prefix)
{
    if (prefix->source)
        (void)remove(prefix->source);
    if (prefix->compiled)
        (void)remove(prefix->compiled);
    g_clear_pointer(&prefix->source, g_free);
    g_clear_pointer(&prefix->compiled, g_free);
}

static void prefix_free(void *prefix)
{
    g_mutex_clear(&((Prefix *)prefix)->lock);
    g_free(((Prefix *)prefix)->line);
    g_free(prefix);
}

static Prefix *share(Units *units, const Prefix *shorter, const char *line)
{
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)shorter, line);
    Prefix *prefix = g_hash_table_lookup(units->prefixes, key);
    if (!prefix) {
        prefix = g_new0(Prefix, 1);
        prefix->shorter = shorter;
        prefix->line = g_strdup(line);
        g_mutex_init(&prefix->lock);
        g_hash_table_insert(units->prefixes, g_steal_pointer(&key), prefix);
    }
    prefix->sharers++;
    return prefix;
}

static const char *extension_of(const Unit *unit)
{
    const char *dot = strrchr(json_get_text(unit->row, "file"), '.');
    return dot ? dot : "";
}

static Unit survey(Units *units, const Json *row)
{
    g_autofree char *text = NULL;
    g_autofree char *folder = g_path_get_dirname(json_get_text(row, "file"));
    g_file_get_contents(json_get_text(row, "file"), &text, NULL, NULL);
    Unit unit = {row, opening_read(text ? text : "", folder)};
    g_autoptr(GString) manner = g_string_new(extension_of(&unit));
    json_each (flag, json_get(row, "flags"))
        g_string_append_printf(manner, "\n%s", json_text(flag));
    unit.prefix = share(units, NULL, manner->str);
    for (; unit.length < unit.opening->len; unit.length++)
        unit.prefix =
            share(units, unit.prefix, g_array_index(unit.opening, Directive, unit.length).line);
    return unit;
}

/* The longest that enough others have, and that ends with a header. */
static void choose_prefix(Unit *unit)
{
    for (; unit->length && (unit->prefix->sharers < MIN_SHARERS ||
                            !g_array_index(unit->opening, Directive, unit->length - 1).includes);
         unit->length--)
        unit->prefix = (Prefix *)unit->prefix->shorter;
    unit->prefix = unit->length ? unit->prefix : NULL;
    if (unit->prefix)
        unit->prefix->users++;
}

static bool has_errors(CXTranslationUnit parsed)
{
    bool any = false;
    for (unsigned i = 0; i < clang_getNumDiagnostics(parsed); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(parsed, i);
        any |= clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        clang_disposeDiagnostic(diagnostic);
    }
    return any;
}

/* Headers that do not compile alone are left to each source. */
static void precompile(const Units *units, CXIndex index, const Unit *unit)
{
    Prefix *prefix = unit->prefix;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < unit->length; i++)
        g_string_append_printf(text, "%s\n", g_array_index(unit->opening, Directive, i).line);
    g_autofree char *name = g_strconcat("opening-XXXXXX", extension_of(unit), NULL);
    int file = g_file_open_tmp(name, &prefix->source, NULL);
    if (file < 0)
        return;
    bool is_written = write(file, text->str, text->len) == (ssize_t)text->len;
    close(file);
    CXTranslationUnit parsed =
        is_written ? library_parse_opening(index, unit->row, prefix->source) : NULL;
    if (!parsed)
        return;
    g_autofree char *compiled = g_strconcat(prefix->source, ".pch", NULL);
    if (!has_errors(parsed) && clang_saveTranslationUnit(parsed, compiled, 0) == CXSaveError_None) {
        prefix->compiled = g_steal_pointer(&compiled);
        program_add_unit(units->program, parsed);
    }
    clang_disposeTranslationUnit(parsed);
}

/* The path of its precompiled headers, or NULL. */
static const char *take_prefix(const Units *units, CXIndex index, const Unit *unit)
{
    WITH_LOCK(&unit->prefix->lock);
    if (!unit->prefix->was_tried && unit->prefix->users > 1)
        precompile(units, index, unit);
    unit->prefix->was_tried = true;
    return unit->prefix->compiled;
}

static void drop_prefix(Prefix *prefix)
{
    WITH_LOCK(&prefix->lock);
    if (--prefix->users == 0)
        remove_files(prefix);
}

/* The shared directives are blanked, so that every line and offset stays. */
static CXTranslationUnit parse_rest(CXIndex index, const Unit *unit, const char *compiled)
{
    g_autofree char *text = NULL;
    size_t size = 0, end = g_array_index(unit->opening, Directive, unit->length - 1).end;
    if (!g_file_get_contents(json_get_text(unit->row, "file"), &text, &size, NULL))
        return NULL;
    for (size_t i = 0; i < MIN(end, size); i++)
        text[i] = text[i] == '\n' ? '\n' : ' ';
    return library_parse_rest(index, unit->row, compiled, text, size);
}

static void read_unit(void *data, void *context)
{
    const Unit *unit = data;
    Units *units = context;
    /* What is precompiled has been scanned, so this index does not visit it. */
    CXIndex index = clang_createIndex(true, false);
    const char *compiled = unit->prefix ? take_prefix(units, index, unit) : NULL;
    CXTranslationUnit parsed =
        compiled ? parse_rest(index, unit, compiled) : library_parse_unit(index, unit->row);
    if (parsed) {
        program_add_unit(units->program, parsed);
        clang_disposeTranslationUnit(parsed);
    } else {
        g_atomic_int_inc(&units->unread);
    }
    clang_disposeIndex(index);
    if (unit->prefix)
        drop_prefix(unit->prefix);
    g_array_unref(unit->opening);
}

Units *units_start(const Library *library, Program *program)
{
    Units *units = g_new0(Units, 1);
    units->program = program;
    units->prefixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, prefix_free);
    units->units = g_array_new(false, false, sizeof(Unit));
    json_each (row, library->units) {
        Unit unit = survey(units, row);
        g_array_append_val(units->units, unit);
    }
    for (guint i = 0; i < units->units->len; i++)
        choose_prefix(&g_array_index(units->units, Unit, i));
    int threads = (int)MIN(g_get_num_processors(), MAX_THREADS);
    units->pool = g_thread_pool_new(read_unit, units, threads, false, NULL);
    for (guint i = 0; i < units->units->len; i++)
        g_thread_pool_push(units->pool, &g_array_index(units->units, Unit, i), NULL);
    return units;
}

int units_finish(Units *units)
{
    g_thread_pool_free(units->pool, false, true);
    int unread = units->unread;
    g_array_unref(units->units);
    g_hash_table_unref(units->prefixes);
    g_free(units);
    return unread;
}
