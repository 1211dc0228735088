#include "planner/summary/unreached.h"

#include "apimodel/name.h"
#include "base/markdown.h"
#include "constraints/constraints.h"
#include "planner/summary/shortfall.h"

#include <stdlib.h>

#define MAX_PARTS 5
#define MIN_PERCENT 1 /* of the library's branches */

typedef struct {
    const ApiRoutine *routine;
    const Json *measured;      /* NULL if it was not compiled, or is a table */
    const ApiFunction *public; /* or NULL */
    const Json *omission;
    const ApiRoutine *caller; /* one that ran */
    bool has_run;
    bool is_called;
    bool follows_input; /* a function that ran and takes input leads to it */
    bool is_told;
    int visit;
} Place;

typedef struct {
    const UnreachedInput *input;
    Place *places; /* one for each routine */
    guint count;
    int visit;
} Map;

/* ---- What is known of each routine ---- */

static char *key_of(const char *file, const char *name)
{
    return g_strconcat(file, ":", name_unqualified(name), NULL);
}

/* Of namesakes in one file, a row belongs to the routine that starts nearest to it. */
static void match_measured(Map *map)
{
    g_autoptr(GHashTable) namesakes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (Place *place = map->places; place < map->places + map->count; place++) {
        g_autofree char *key = key_of(place->routine->file, place->routine->name);
        if (!g_hash_table_contains(namesakes, key))
            g_hash_table_insert(namesakes, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(namesakes, key), place);
    }
    json_each (row, map->input->functions) {
        g_autofree char *key = key_of(json_get_text(row, "file"), json_get_text(row, "name"));
        const GPtrArray *places = g_hash_table_lookup(namesakes, key);
        gint64 line = json_get_int(row, "line");
        Place *best = NULL;
        for (guint i = 0; places && i < places->len; i++) {
            Place *place = places->pdata[i];
            if (!best || llabs(place->routine->line - line) < llabs(best->routine->line - line))
                best = place;
        }
        if (best && !best->has_run) {
            best->measured = row;
            best->has_run = json_get_number(row, "calls") > 0;
        }
    }
}

static void match_public(Map *map)
{
    g_autoptr(GHashTable) omissions = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (row, map->input->omissions)
        g_hash_table_insert(omissions, (char *)json_get_text(row, "function"), row);
    const GPtrArray *functions = map->input->api->functions;
    for (guint i = 0; i < functions->len; i++) {
        const ApiFunction *function = functions->pdata[i];
        Place *place = function->routine < 0 ? NULL : &map->places[function->routine];
        /* A macro that is called counts for the function that it wraps. */
        if (place && (!place->public || place->omission)) {
            place->public = function;
            place->omission = g_hash_table_lookup(omissions, function->name);
        }
    }
}

static bool is_unrun(const Place *place)
{
    return place->measured && !place->has_run;
}

static bool has_not_run(const Place *place)
{
    return !place->has_run && !place->is_told;
}

static bool is_not_unrun(const Place *place)
{
    return !is_unrun(place);
}

static bool is_unmeasured(const Place *place)
{
    return !place->measured;
}

/* Adds to the places all that they call, and goes on through those that `passes` accepts. */
static void spread(Map *map, GPtrArray *places, bool (*passes)(const Place *))
{
    map->visit++;
    guint starts = places->len;
    for (guint i = 0; i < starts; i++)
        ((Place *)places->pdata[i])->visit = map->visit;
    for (guint i = 0; i < places->len; i++) {
        const GArray *calls = ((const Place *)places->pdata[i])->routine->calls;
        for (guint j = 0; j < calls->len && (i < starts || passes(places->pdata[i])); j++) {
            Place *callee = &map->places[g_array_index(calls, int, j)];
            if (callee->visit != map->visit)
                g_ptr_array_add(places, callee);
            callee->visit = map->visit;
        }
    }
}

static void find_callers(Map *map)
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (Place *place = map->places; place < map->places + map->count; place++) {
        if (place->has_run && place->public && api_takes_input(place->public))
            g_ptr_array_add(readers, place);
        g_autoptr(GPtrArray) callees = g_ptr_array_new();
        g_ptr_array_add(callees, place);
        if (place->measured)
            spread(map, callees, is_unmeasured);
        for (guint i = 1; i < callees->len; i++) {
            Place *callee = callees->pdata[i];
            callee->is_called = true;
            callee->caller = place->has_run && !callee->caller ? place->routine : callee->caller;
        }
    }
    spread(map, readers, is_not_unrun);
    for (guint i = 0; i < readers->len; i++)
        ((Place *)readers->pdata[i])->follows_input = true;
}

/* ---- Causes ---- */

static const Json *row_with(const Json *rows, const char *key, const char *text)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, key), text))
            return row;
    }
    return NULL;
}

/* Takes both texts over. */
static bool tell(Json *row, char *cause, char *edit)
{
    json_set_text(row, "cause", cause);
    json_set_text(row, "edit", edit);
    g_free(cause);
    g_free(edit);
    return true;
}

static bool tell_of_target(const UnreachedInput *input, const Json *target, Json *row)
{
    const char *fuzzer = json_get_text(target, "build_target");
    const Json *idle = row_with(json_get(input->summary, "never_ran"), "fuzzer", fuzzer);
    if (idle)
        return tell(row, g_strdup_printf("%s never ran: %s", fuzzer, json_get_text(idle, "reason")),
                    g_strdup("mend that, and run the job again"));
    json_each (rule, input->constraints) {
        const char *operation = json_get_text(rule, "operation");
        bool is_off = constraint_has_rule(rule, "off");
        if (!g_str_equal(operation, json_get_text(target, "operation")) ||
            !(is_off || constraint_has_rule(rule, "paused")))
            continue;
        const char *because = json_get_text(rule, "because");
        return tell(row,
                    g_strdup_printf("a constraint %s%s%s", is_off ? "turns it off" : "pauses it",
                                    *because ? ": " : "", because),
                    is_off ? g_strdup_printf("replace the rule \"off\" for %s by one that says how "
                                             "to call it",
                                             operation)
                           : g_strdup("fix that crash"));
    }
    return false;
}

static bool tell_of_caller(const UnreachedInput *input, const Place *place, Json *row)
{
    const char *caller = place->caller->name;
    const Json *finding = row_with(json_get(input->summary, "findings"), "function", caller);
    if (json_get_int(finding, "hits") >= SHORTFALL_MANY_HITS)
        return tell(row,
                    g_strdup_printf("%d inputs end at the %s in its caller %s",
                                    json_get_int(finding, "hits"), json_get_text(finding, "kind"),
                                    caller),
                    g_strdup_printf("fix %s", json_get_text(finding, "id")));
    if (place->follows_input)
        return tell(row, g_strdup_printf("%s runs, but no input makes it call this", caller),
                    g_strdup("add a sample that needs it to --corpus"));
    return tell(row,
                g_strdup_printf("%s runs, but no order of calls or choice of values makes it call "
                                "this",
                                caller),
                g_strdup_printf("write a harness that sets up what %s tests for", caller));
}

static void tell_cause(const UnreachedInput *input, const Place *place, Json *row)
{
    const Json *target =
        place->public ? row_with(input->targets, "api", place->public->name) : NULL;
    if (place->omission) {
        tell(row, g_strdup(json_get_text(place->omission, "cause")),
             g_strdup(json_get_text(place->omission, "edit")));
    } else if (target && tell_of_target(input, target, row)) {
        return;
    } else if (place->public && (target || !place->caller)) {
        tell(row, g_strdup("a harness has the call, but never had all that it needs for it"),
             g_strdup_printf("add --target %s, which gives it all the time", place->public->name));
    } else if (place->caller) {
        tell_of_caller(input, place, row);
    } else if (g_regex_match_simple("\\.h(h|pp|xx)?$", place->routine->file, G_REGEX_RAW, 0)) {
        tell(
            row, g_strdup("it is not public, and no public function is seen to lead to it"),
            g_strdup_printf("if it is for users, have the build install %s", place->routine->file));
    } else {
        tell(row, g_strdup("no public function is seen to lead to it"),
             g_strdup("write a harness that calls it, and add it to the repository"));
    }
}

/* ---- Parts ---- */

typedef struct {
    GPtrArray *starts; /* Place: functions that are left out for one first cause, or else one */
    gint64 branches;   /* at most */
} Part;

static void free_part(void *part)
{
    g_ptr_array_unref(((Part *)part)->starts);
    g_free(part);
}

static GPtrArray *list_parts(const Map *map)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(free_part);
    g_autoptr(GHashTable) by_first = g_hash_table_new(g_str_hash, g_str_equal);
    for (Place *place = map->places; place < map->places + map->count; place++) {
        if (!is_unrun(place) || !(place->public || place->caller || !place->is_called))
            continue;
        const char *first = json_get_text(place->omission, "first");
        Part *part = *first ? g_hash_table_lookup(by_first, first) : NULL;
        if (!part) {
            part = g_memdup2(&(Part){g_ptr_array_new(), G_MAXINT64}, sizeof(Part));
            g_ptr_array_add(parts, part);
            g_hash_table_insert(by_first, (char *)first, part);
        }
        g_ptr_array_add(part->starts, place);
    }
    return parts;
}

/* The branches behind `count` starts that no earlier part has. With `claims`, they are taken. */
static gint64 weigh(Map *map, void **starts, guint count, bool claims)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        if (has_not_run(starts[i]))
            g_ptr_array_add(places, starts[i]);
    }
    spread(map, places, has_not_run);
    gint64 branches = 0;
    for (guint i = 0; i < places->len; i++) {
        Place *place = places->pdata[i];
        branches += has_not_run(place) ? json_get_int(place->measured, "branches") : 0;
        place->is_told |= claims;
    }
    return branches;
}

static Part *largest_part(Map *map, const GPtrArray *parts)
{
    Part *best = NULL;
    for (guint i = 0; i < parts->len; i++) {
        Part *part = parts->pdata[i];
        if (best && part->branches <= best->branches)
            continue;
        part->branches = weigh(map, part->starts->pdata, part->starts->len, false);
        best = !best || part->branches > best->branches ? part : best;
    }
    return best;
}

static const Place *largest_start(Map *map, const Part *part)
{
    const Place *best = NULL;
    gint64 most = -1;
    for (guint i = 0; i < part->starts->len; i++) {
        gint64 branches = weigh(map, part->starts->pdata + i, 1, false);
        best = branches > most ? part->starts->pdata[i] : best;
        most = MAX(most, branches);
    }
    return best;
}

Json *unreached_list(const UnreachedInput *input)
{
    const GPtrArray *routines = input->api->routines;
    g_autofree Place *places = g_new0(Place, routines->len + 1);
    for (guint i = 0; i < routines->len; i++)
        places[i].routine = routines->pdata[i];
    Map map = {input, places, routines->len};
    match_measured(&map);
    match_public(&map);
    find_callers(&map);

    gint64 total = 0;
    json_each (function, input->functions)
        total += json_get_int(function, "branches");
    g_autoptr(GPtrArray) parts = list_parts(&map);
    Json *rows = json_array();
    for (int i = 0; i < MAX_PARTS; i++) {
        const Part *part = largest_part(&map, parts);
        if (!part || !part->branches || 100 * part->branches < MIN_PERCENT * total)
            break;
        const Place *start = largest_start(&map, part);
        Json *row = json_append(rows, json_object());
        json_set_text(row, "function", start->public ? start->public->name : start->routine->name);
        json_set_text(row, "file", start->routine->file);
        json_set_number(row, "branches",
                        (double)weigh(&map, part->starts->pdata, part->starts->len, true));
        tell_cause(input, start, row);
    }
    return rows;
}

void unreached_add_section(GString *page, const Json *rows)
{
    if (json_first(rows))
        g_string_append(page, "\n" UNREACHED_HEADING "\n\n"
                              "| Code behind | Branches | Did not run because | To open it |\n"
                              "| --- | --: | --- | --- |\n");
    json_each (row, rows) {
        g_string_append(page, "| ");
        markdown_code(page, json_get_text(row, "function"));
        g_string_append_printf(page, " | %d | ", json_get_int(row, "branches"));
        markdown_text(page, json_get_text(row, "cause"));
        g_string_append(page, " | ");
        markdown_text(page, json_get_text(row, "edit"));
        g_string_append(page, " |\n");
    }
}
