#include "planner/mining/outline.h"

#include "apimodel/name.h"
#include "planner/mining/scopes.h"

#include <string.h>

#define MAX_KEYS 3000
#define MAX_KEYS_WITHIN 64
#define MAX_CALL_DEPTH 6
#define MAX_DOCUMENTS 120
#define MIN_TOP_KEYS 3

typedef struct Key Key;
struct Key {
    const char *text; /* empty for the top */
    const Key *parent;
    const GArray *scope;
    int loops;   /* the fewest on the way to a key within it */
    guint first; /* of those, among the outline's keys */
    guint count;
};

struct Outline {
    Scopes *scopes;
    GPtrArray *keys; /* Key, by depth; the first is the top */
};

/* ---- Reading ---- */

typedef struct {
    const GArray *scope;
    int loops;
    int depth;
} Visit;

static void add_key(Outline *outline, Key *parent, const Mention *mention, int loops)
{
    if (parent->count == MAX_KEYS_WITHIN || outline->keys->len == MAX_KEYS)
        return;
    Key key = {mention->text, parent, mention->within};
    g_ptr_array_add(outline->keys, g_memdup2(&key, sizeof key));
    parent->loops = parent->count++ ? MIN(parent->loops, loops) : loops;
}

/* The nearest come first, since the far ones may belong to some other part of the library. */
static void add_keys_within(Outline *outline, Key *key, const GArray *start)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Visit));
    g_array_append_vals(queue, &(Visit){start}, 1);
    key->first = outline->keys->len;
    for (guint i = 0; i < queue->len && key->count < MAX_KEYS_WITHIN; i++) {
        Visit visit = g_array_index(queue, Visit, i);
        for (guint j = 0; j < visit.scope->len; j++) {
            const Mention *mention = &g_array_index(visit.scope, Mention, j);
            Visit next = {NULL, visit.loops + mention->loops, visit.depth + 1};
            if (mention->is_key)
                add_key(outline, key, mention, next.loops);
            else if (visit.depth < MAX_CALL_DEPTH &&
                     (next.scope = g_hash_table_lookup(outline->scopes->named, mention->text)) &&
                     g_hash_table_add(seen, (void *)next.scope))
                g_array_append_val(queue, next);
        }
    }
}

Outline *outline_read(const Samples *samples, const Api *api)
{
    Outline *outline = g_new(Outline, 1);
    *outline = (Outline){scopes_new(), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) sources = listing_sources(samples, api);
    for (guint i = 0; i < sources->len; i++)
        scopes_add(outline->scopes, ((const GString *)sources->pdata[i])->str);

    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Mention));
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        if (api_takes_input(function))
            g_array_append_vals(entries, &(Mention){name_unqualified(function->name)}, 1);
    }
    g_ptr_array_add(outline->keys, g_memdup2(&(Key){""}, sizeof(Key)));
    add_keys_within(outline, outline->keys->pdata[0], entries);
    g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
    for (guint i = 1; i < outline->keys->len; i++) {
        Key *key = outline->keys->pdata[i];
        if (key->scope && g_hash_table_add(opened, (void *)key->text))
            add_keys_within(outline, key, key->scope);
    }
    return outline;
}

void outline_free(Outline *outline)
{
    scopes_free(outline->scopes);
    g_ptr_array_unref(outline->keys);
    g_free(outline);
}

/* ---- The dictionary ---- */

/* Numbers are values, and a few words that some function tests for are no format. */
static bool has_format(const Outline *outline)
{
    const Key *top = outline->keys->pdata[0];
    guint words = 0;
    for (guint i = 0; i < top->count; i++)
        words += g_ascii_isalpha(*((const Key *)outline->keys->pdata[top->first + i])->text);
    return words >= MIN_TOP_KEYS;
}

static bool has_members(const Key *key)
{
    return key->parent && key->loops > 0;
}

/* Keys of one name share a line. */
static void print_branch(const Outline *outline, guint position, GString *dictionary)
{
    const char *name = ((const Key *)outline->keys->pdata[position])->text;
    g_autoptr(GHashTable) printed = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append_printf(dictionary, "#> %s:", name);
    for (guint i = position; i < outline->keys->len; i++) {
        const Key *key = outline->keys->pdata[i];
        for (guint j = 0; j < key->count && g_str_equal(key->text, name); j++) {
            const Key *within = outline->keys->pdata[key->first + j];
            if (g_hash_table_add(printed, (void *)within->text))
                g_string_append_printf(dictionary, " %s", within->text);
        }
    }
    g_string_append_c(dictionary, '\n');
}

void outline_print(const Outline *outline, GString *dictionary)
{
    if (!has_format(outline))
        return;
    g_string_append(dictionary, "# The keys that it looks for: at the top, then within each.\n");
    g_autoptr(GHashTable) printed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outline->keys->len; i++) {
        const Key *key = outline->keys->pdata[i];
        if (key->count && g_hash_table_add(printed, (void *)key->text))
            print_branch(outline, i, dictionary);
    }
}

/* ---- Documents ---- */

/* Each is given a key that is not the top, and the first of those within it or NULL. */
typedef char *Writer(const Key *key, const Key *first);

static char *as_json(const Key *key, const Key *first)
{
    GString *text = g_string_new(first ? "{}" : "0");
    for (; key->parent; key = key->parent) {
        g_autofree char *opening =
            g_strdup_printf("{\"%s\":%s", key->text, key->loops > 1 ? "[" : "");
        g_string_append(g_string_prepend(text, opening), key->loops > 1 ? "]}" : "}");
    }
    return g_string_free(text, false);
}

static char *as_xml(const Key *key, const Key *first)
{
    GString *text = g_string_new(first ? "" : "0");
    for (; key->parent; key = key->parent) {
        g_autofree char *opening = g_strdup_printf("<%s>", key->text);
        g_string_append_printf(g_string_prepend(text, opening), "</%s>", key->text);
    }
    return g_string_free(text, false);
}

static char *as_ini(const Key *key, const Key *first)
{
    return first ? g_strdup_printf("[%s]\n%s=0\n", key->text, first->text)
                 : g_strdup_printf("%s=0\n", key->text);
}

static const struct {
    const char *signs;
    Writer *write;
} syntaxes[] = {{"{}:\"", as_json}, {"<>/", as_xml}, {"=\n", as_ini}};

static bool names_all(const Outline *outline, const char *signs)
{
    while (*signs && outline->scopes->characters[(guint8)*signs])
        signs++;
    return !*signs;
}

GPtrArray *outline_documents(const Outline *outline)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    bool names_any = false;
    for (size_t i = 0; i < G_N_ELEMENTS(syntaxes); i++)
        names_any |= names_all(outline, syntaxes[i].signs);
    for (guint i = 1; i < outline->keys->len && has_format(outline); i++) {
        const Key *key = outline->keys->pdata[i];
        bool is_wanted = has_members(key) || (!key->parent->parent && g_ascii_isalpha(*key->text));
        for (size_t j = 0; is_wanted && j < G_N_ELEMENTS(syntaxes); j++) {
            if (documents->len == MAX_DOCUMENTS ||
                (names_any && !names_all(outline, syntaxes[j].signs)))
                continue;
            char *text =
                syntaxes[j].write(key, key->count ? outline->keys->pdata[key->first] : NULL);
            g_ptr_array_add(documents, g_bytes_new_take(text, strlen(text)));
        }
    }
    return documents;
}
