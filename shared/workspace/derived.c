#include "workspace/derived.h"

#include "base/filename.h"
#include "base/text.h"

#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
/* What a compiler or a generator of code reads. */
#define CODE                                                                                    \
    "\\.([ch](pp|xx|\\+\\+)?|cc|hh|in[cl]|[it]pp|tcc|def|s|asm|ll?|yy?|r[el]|gperf|java|g4|jj|" \
    "proto)(\\.in|\\.cmake)?\\z"
/* Shorter ones and formats are in any code. */
#define MIN_STRING_BYTES 6
#define STRING "^\\s*#\\s*include.*|\"((?:[^\"\\\\\\n]|\\\\.)*+)\""

static const char *const made_from_index[] = {
    "api.json",       "PLAN.md",       "targets.json", "constraints.json",
    "build_full.log", "literals.dict", NULL,
};

/* What tells that a harness was made from withheld code. */
typedef struct {
    const Sharing *sharing;
    const Folder *source;
    GPtrArray *names;    /* of its files, functions and classes */
    GHashTable *strings; /* its literals */
} Signs;

static bool is_code(const char *path)
{
    return g_regex_match_simple(CODE, path, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool derived_inputs(const Sharing *sharing)
{
    for (guint i = 0; i < sharing->withheld->len; i++) {
        if (sharing->basis != SHARING_RECORDED || is_code(sharing->withheld->pdata[i]))
            return true;
    }
    return sharing->basis == SHARING_UNKNOWN;
}

static void add_strings(GHashTable *strings, const char *code)
{
    g_autoptr(GRegex) pattern = g_regex_new(STRING, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, code, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *string = g_match_info_fetch(match, 1);
        if (string && strlen(string) >= MIN_STRING_BYTES && !strchr(string, '%'))
            g_hash_table_add(strings, g_steal_pointer(&string));
    }
}

static void add_files(Signs *signs)
{
    for (guint i = 0; i < signs->sharing->withheld->len; i++) {
        const char *path = signs->sharing->withheld->pdata[i];
        if (!is_code(path))
            continue;
        g_autofree char *name = g_path_get_basename(path);
        if (!sharing_has_name(signs->sharing, name))
            g_ptr_array_add(signs->names, g_steal_pointer(&name));
        g_autoptr(GString) code = folder_read(signs->source, path, MAX_SOURCE_BYTES, NULL);
        add_strings(signs->strings, code ? code->str : "");
    }
}

/* A Java method's name says little without its class, which has the name of its file. */
static char *sign_of(const Json *function)
{
    const char *file = json_get_text(function, "file");
    return g_str_has_suffix(file, ".java") ? text_capture(file, "([^/]+)\\.java$")
                                           : g_strdup(json_get_text(function, "name"));
}

static void add_functions(Signs *signs, const Json *api)
{
    g_autoptr(GHashTable) withheld = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < signs->sharing->withheld->len; i++)
        g_hash_table_add(withheld, filename_spell(signs->sharing->withheld->pdata[i]));
    g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (routine, json_get(api, "routines")) {
        if (g_hash_table_contains(withheld, json_get_text(routine, "file")))
            g_hash_table_add(defined, (void *)json_get_text(routine, "name"));
    }
    json_each (function, json_get(api, "functions")) {
        if (g_hash_table_contains(withheld, json_get_text(function, "file")) ||
            g_hash_table_contains(defined, json_get_text(function, "name")))
            g_ptr_array_add(signs->names, sign_of(function));
    }
}

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; word && *word && (at = strstr(at, word)); at++) {
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return true;
    }
    return false;
}

static bool is_in_shared_file(const Signs *signs, const char *string)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(signs->sharing->shared);
    for (const GList *each = paths; each; each = each->next) {
        g_autoptr(GString) text = folder_read(signs->source, each->data, MAX_SOURCE_BYTES, NULL);
        if (text && strstr(text->str, string))
            return true;
    }
    return false;
}

static bool shows_signs(const Signs *signs, const char *harness)
{
    for (guint i = 0; i < signs->names->len; i++) {
        if (has_word(harness, signs->names->pdata[i]))
            return true;
    }
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_strings(own, harness);
    g_autoptr(GList) strings = g_hash_table_get_keys(own);
    for (const GList *each = strings; each; each = each->next) {
        if (g_hash_table_contains(signs->strings, each->data) &&
            !is_in_shared_file(signs, each->data))
            return true;
    }
    return false;
}

static void add_harnesses(GStrvBuilder *found, const Sharing *sharing, const Folder *source,
                          const Folder *fuzz)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Signs signs = {sharing, source, names, strings};
    g_autoptr(Json) api = folder_read_json(fuzz, "api.json", NULL);
    add_files(&signs);
    add_functions(&signs, api);

    g_auto(GStrv) files = attempt_sources(fuzz, ".");
    for (char **file = files; *file; file++) {
        g_autoptr(GString) text =
            is_code(*file) ? folder_read(fuzz, *file, MAX_SOURCE_BYTES, NULL) : NULL;
        if (text && shows_signs(&signs, text->str))
            g_strv_builder_add(found, *file);
    }
}

GStrv derived_files(const Sharing *sharing, const Folder *source, const Folder *fuzz)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    if (!derived_inputs(sharing))
        return g_strv_builder_end(found);
    g_strv_builder_addv(found, (const char **)made_from_index);
    if (sharing->basis != SHARING_UNKNOWN)
        add_harnesses(found, sharing, source, fuzz);
    return g_strv_builder_end(found);
}
