#include "preferences/proofread.h"

#include "base/text.h"
#include "constraints/constraints.h"
#include "kind/kind.h"
#include "preferences/preferences.h"
#include "preferences/unmatched.h"
#include "suppression/suppression.h"

#include <fnmatch.h>
#include <string.h>

#define MAX_SLIPS_IN_FILE_NAME 2

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The file, or with `folder_end` the folder, that is nearest by its whole path or its own name. */
static char *nearest_path(Lexicon *lexicon, const char *pattern, const char *folder_end)
{
    const GPtrArray *files = lexicon_files(lexicon);
    char *nearest = NULL;
    size_t least = G_MAXSIZE;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_strdup(files->pdata[i]);
        for (const char *end = "";; end = folder_end) {
            size_t apart =
                MIN(text_distance(pattern, path), text_distance(pattern, base_name(path)) + 1);
            if (apart < least) {
                g_free(nearest);
                nearest = g_strconcat(path, end, NULL);
                least = apart;
            }
            if (!strchr(path, '/'))
                break;
            *strrchr(path, '/') = '\0';
        }
    }
    return nearest;
}

/* As the build reads a pattern: it names files, or folders and so all that is in them. */
static bool selects_a_file(Lexicon *lexicon, const char *pattern)
{
    const GPtrArray *files = lexicon_files(lexicon);
    g_autofree char *rooted = g_canonicalize_filename(pattern, "/");
    for (guint i = 0; i < files->len; i++) {
        if (fnmatch(rooted + 1, files->pdata[i], FNM_NOESCAPE | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static bool fits_a_file(Lexicon *lexicon, const char *pattern)
{
    const GPtrArray *files = lexicon_files(lexicon);
    g_autoptr(GPatternSpec) spec = g_pattern_spec_new(pattern);
    for (guint i = 0; i < files->len; i++) {
        if (g_pattern_spec_match_string(spec, files->pdata[i]))
            return true;
    }
    return false;
}

static void check_file_name(Lexicon *lexicon, const char *proper, Json *rows)
{
    const GPtrArray *files = lexicon_files(lexicon);
    g_autofree char *as_text = g_strconcat(proper, ".txt", NULL);
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        bool is_near =
            !strchr(path, '/') && (text_distance(proper, path) <= MAX_SLIPS_IN_FILE_NAME ||
                                   text_distance(as_text, path) == 0);
        if (is_near && !fits_a_file(lexicon, proper))
            unmatched_say(rows, "%s is not read; the nearest name is %s", path, proper);
    }
}

void proofread_paths(Lexicon *lexicon, const Json *preferences, Json *rows)
{
    static const char *const lists[][2] = {{"exclude", "files"}, {"build", "include"}};
    if (!preferences)
        check_file_name(lexicon, STEP_PREFERENCES_FILE, rows);
    check_file_name(lexicon, SUPPRESSIONS_FILE, rows);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *where =
            g_strconcat(STEP_PREFERENCES_FILE ": ", lists[i][0], ".", lists[i][1], NULL);
        json_each (item, json_get(json_get(preferences, lists[i][0]), lists[i][1])) {
            if (unmatched_is_full(rows) || selects_a_file(lexicon, json_text(item)))
                continue;
            g_autofree char *nearest = nearest_path(lexicon, json_text(item), "");
            unmatched_add(rows, where, json_text(item), "file", nearest);
        }
    }
}

/* An id starts with a kind, and a fingerprint with a word of its own. */
static Json *check_kind(const Suppression *suppression, const char *where, Json *rows)
{
    g_autofree char *kind =
        g_ascii_strdown(suppression->id ? suppression->id : suppression->kind, -1);
    bool is_whole_id = suppression->id && !strpbrk(kind, "*?");
    if (is_whole_id)
        *strrchr(kind, '-') = '\0';
    /* With wildcards, only what is left once an id's digits are taken off can be judged. */
    g_autofree char *start =
        suppression->id && !is_whole_id
            ? text_capture(kind, "^(.*?)(?:-[0-9a-f?*]*|(?<=\\*)[0-9a-f?*]+)?$")
            : NULL;
    g_autofree char *pattern = start ? g_strconcat(start, "*", NULL) : g_strdup(kind);
    g_auto(GStrv) kinds = kind_names(is_whole_id);
    for (char **known = kinds; *known; known++) {
        if (g_pattern_match_simple(pattern, *known))
            return NULL;
    }
    const char *written = suppression->id ? pattern : suppression->kind;
    return unmatched_add(rows, where, start ? suppression->id : written, "kind of finding",
                         text_nearest(kind_from_tool(written), (const char *const *)kinds));
}

static Json *check_file(Lexicon *lexicon, const char *pattern, const char *where, Json *rows)
{
    if (fits_a_file(lexicon, pattern))
        return NULL;
    g_autofree char *nearest = nearest_path(lexicon, pattern, "/*");
    return unmatched_add(rows, where, pattern, "file", nearest);
}

static Json *check_place(Lexicon *lexicon, const char *place, const char *where, Json *rows)
{
    g_autofree char *unnumbered = text_capture(place, "^(.*?)(?::\\d+)*$");
    g_autofree char *contents = g_strconcat(place, "/*", NULL);
    g_autofree char *nearest = NULL;
    bool is_path = (strpbrk(place, "/\\") && !strstr(place, "operator")) ||
                   (unnumbered && lexicon_is_source(unnumbered));
    if (is_path || fits_a_file(lexicon, place))
        return check_file(lexicon, place, where, rows);
    if (lexicon_has_function(lexicon, place, &nearest))
        return NULL;
    return unmatched_add(rows, where, place, "function or file",
                         fits_a_file(lexicon, contents) ? contents : nearest);
}

void proofread_suppressions(Lexicon *lexicon, const char *where, const Json *lines, Json *rows)
{
    json_each (line, lines) {
        g_auto(Suppression) it = {0};
        if (unmatched_is_full(rows) || !suppression_parse(json_text(line), &it))
            continue;
        Json *added[3] = {check_kind(&it, where, rows)};
        added[1] = it.place ? check_place(lexicon, it.place, where, rows) : NULL;
        added[2] = it.file ? check_file(lexicon, it.file, where, rows) : NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(added); i++) {
            if (added[i])
                json_set_text(added[i], "suppression", json_text(line));
        }
    }
}

Json *proofread_own_suppressions(Lexicon *lexicon, const Folder *root, Json *rows)
{
    g_autoptr(Json) problems = json_array();
    Json *lines = suppressions_of_repository(root, problems);
    json_each (problem, problems)
        unmatched_say(rows, SUPPRESSIONS_FILE ": %s", json_text(problem));
    proofread_suppressions(lexicon, SUPPRESSIONS_FILE, lines, rows);
    return lines;
}

/* A target may be an existing harness, by its path or by its name without the suffix. */
static bool names_a_harness(Lexicon *lexicon, const char *target)
{
    const GPtrArray *files = lexicon_files(lexicon);
    size_t length = strlen(target);
    for (guint i = 0; i < files->len; i++) {
        const char *name = base_name(files->pdata[i]);
        if (g_str_equal(files->pdata[i], target) ||
            (g_str_has_prefix(name, target) && strrchr(name, '.') == name + length))
            return true;
    }
    return false;
}

static void check_functions(Lexicon *lexicon, const Json *names, bool are_targets, Json *rows)
{
    const char *where = are_targets ? STEP_PREFERENCES_FILE ": targets" : PREFERENCES_EXCLUSIONS;
    json_each (item, names) {
        const char *name = json_text(item);
        g_autofree char *nearest = NULL;
        if (unmatched_is_full(rows) || (are_targets && names_a_harness(lexicon, name)))
            continue;
        if (!lexicon_has_function(lexicon, name, &nearest))
            unmatched_add(rows, where, name, "function", nearest);
        else if (are_targets && strpbrk(name, "*?") && !strstr(name, "operator"))
            unmatched_say(rows, "%s: \"%s\" is a pattern; name each function", where, name);
    }
}

static void check_constraint(Lexicon *lexicon, const Json *row, Json *rows)
{
    const char *where = PREFERENCES_CONSTRAINTS;
    const char *operation = json_get_text(row, "operation");
    const char *argument = json_get_text(row, "argument");
    g_autofree char *nearest = NULL;
    g_autofree char *thing = g_strconcat("argument of ", operation, NULL);
    bool is_order = constraint_is_order(row);
    const char *value = json_get_text(row, "value");
    bool names_function = constraint_has_rule(row, "made-by") ||
                          (constraint_has_rule(row, "released-by") && !g_str_equal(value, "free"));
    if (!lexicon_has_operation(lexicon, operation, &nearest))
        unmatched_add(rows, where, operation, "operation", nearest);
    else if (is_order && !lexicon_has_operation(lexicon, argument, &nearest))
        unmatched_add(rows, where, argument, "operation", nearest);
    else if (!is_order && *argument &&
             !lexicon_has_argument(lexicon, operation, argument, &nearest))
        unmatched_add(rows, where, argument, thing, nearest);
    else if (constraint_has_rule(row, "length-of") &&
             !lexicon_has_argument(lexicon, operation, value, &nearest))
        unmatched_add(rows, where, value, thing, nearest);
    else if (names_function && !lexicon_has_operation(lexicon, value, &nearest))
        unmatched_add(rows, where, value, "operation", nearest);
}

void proofread_functions(Lexicon *lexicon, const Json *preferences, Json *rows)
{
    check_functions(lexicon, json_get(preferences, "targets"), true, rows);
    check_functions(lexicon, json_get(json_get(preferences, "exclude"), "functions"), false, rows);
    json_each (row, json_get(preferences, "constraints")) {
        if (!unmatched_is_full(rows))
            check_constraint(lexicon, row, rows);
    }
}

void proofread_subdir(Lexicon *lexicon, const Json *preferences, Json *rows)
{
    const char *subdir = json_get_text(json_get(preferences, "build"), "subdir");
    g_autofree char *contents = g_build_filename(subdir, "*", NULL);
    if (!*subdir || selects_a_file(lexicon, contents))
        return;
    g_autofree char *nearest = nearest_path(lexicon, subdir, "");
    unmatched_add(rows, STEP_PREFERENCES_FILE ": build.subdir", subdir, "folder", nearest);
}
