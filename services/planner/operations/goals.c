#include "planner/operations/goals.h"

#define MAX_GOALS 8
#define MIN_GAIN 4 /* branches */

/* For each routine, its branches that no input has taken. */
static int *unreached_branches(const Api *api, const Json *functions)
{
    g_autoptr(GHashTable) missed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_each (row, functions) {
        char *place =
            g_strdup_printf("%s:%d", json_get_text(row, "file"), json_get_int(row, "line"));
        int branches = json_get_int(row, "branches") - json_get_int(row, "covered");
        g_hash_table_insert(missed, place, GINT_TO_POINTER(branches));
    }
    int *branches = g_new0(int, api->routines->len + 1);
    for (guint i = 0; i < api->routines->len; i++) {
        const ApiRoutine *routine = api->routines->pdata[i];
        /* Coverage gives the line of the opening brace, which may come a few after the name. */
        for (int offset = 0; offset < 4; offset++) {
            g_autofree char *place =
                g_strdup_printf("%s:%d", routine->file, routine->line + offset);
            void *found = NULL;
            if (g_hash_table_lookup_extended(missed, place, NULL, &found)) {
                branches[i] = MAX(GPOINTER_TO_INT(found), 0);
                break;
            }
        }
    }
    return branches;
}

/* With `takes`, what it can reach no longer counts for any other. */
static int gain_of(const Api *api, const Operation *operation, int *branches, bool takes)
{
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    if (operation->function)
        api_reach(api, operation->function, reached);
    int gain = 0;
    for (guint i = 0; i < api->routines->len; i++) {
        gain += reached[i] ? branches[i] : 0;
        branches[i] = reached[i] && takes ? 0 : branches[i];
    }
    return gain;
}

GPtrArray *goals_choose(const Repertoire *repertoire, const Json *functions)
{
    g_autofree int *branches = unreached_branches(repertoire->api, functions);
    GPtrArray *goals = g_ptr_array_new();
    while (goals->len < MAX_GOALS) {
        Operation *best = NULL;
        int best_gain = MIN_GAIN - 1;
        for (guint i = 0; i < repertoire->operations->len; i++) {
            int gain = gain_of(repertoire->api, repertoire->operations->pdata[i], branches, false);
            if (gain > best_gain) {
                best = repertoire->operations->pdata[i];
                best_gain = gain;
            }
        }
        if (!best)
            break;
        gain_of(repertoire->api, best, branches, true);
        g_ptr_array_add(goals, best);
    }
    return goals;
}
