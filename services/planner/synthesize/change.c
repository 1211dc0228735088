#include "planner/synthesize/change.h"

#include "step/revision.h"
#include "workspace/tree.h"

#include <string.h>

#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_GOALS 32

/* The line on which the next function of the same file starts. */
static int line_after(const Api *api, const ApiRoutine *routine)
{
    int line = G_MAXINT;
    for (guint i = 0; i < api->routines->len; i++) {
        const ApiRoutine *other = api->routines->pdata[i];
        if (other->line > routine->line && other->line < line &&
            g_str_equal(other->file, routine->file))
            line = other->line;
    }
    return line;
}

static const char *start_of_line(const char *text, int line)
{
    for (; line > 1 && *text; text++)
        line -= *text == '\n';
    return text;
}

static bool is_changed(const Api *api, const ApiRoutine *routine, const char *now,
                       const GString *before)
{
    const char *start = start_of_line(now, routine->line);
    const char *end = start_of_line(start, line_after(api, routine) - routine->line + 1);
    while (end > start && end[-1] != '}')
        end--;
    return !before || !memmem(before->str, before->len, start, (size_t)(end - start));
}

static void mark_file(const Api *api, const char *file, const Folder *head, const Folder *base,
                      bool *changed)
{
    g_autoptr(GString) now = tree_same_entry(head, file, base, file)
                                 ? NULL
                                 : folder_read(head, file, MAX_SOURCE_BYTES, NULL);
    g_autoptr(GString) before = now ? folder_read(base, file, MAX_SOURCE_BYTES, NULL) : NULL;
    for (guint i = 0; now && i < api->routines->len; i++) {
        const ApiRoutine *routine = api->routines->pdata[i];
        if (g_str_equal(routine->file, file))
            changed[i] = is_changed(api, routine, now->str, before);
    }
}

/* A flag for each routine. */
static bool *changed_routines(const Step *step, const Api *api)
{
    bool *changed = g_new0(bool, api->routines->len + 1);
    g_autoptr(Folder) head = step_recorded(step, NODE_INIT, REVISION_SOURCE, NULL);
    g_autoptr(Folder) base = step_base_folder(step, REVISION_SOURCE, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; head && base && i < api->routines->len; i++) {
        const char *file = ((const ApiRoutine *)api->routines->pdata[i])->file;
        if (g_hash_table_add(files, (char *)file))
            mark_file(api, file, head, base, changed);
    }
    return changed;
}

static bool leads_to(const Api *api, const Operation *operation, const bool *changed)
{
    g_autofree bool *reached = g_new0(bool, api->routines->len + 1);
    if (operation->function)
        api_reach(api, operation->function, reached);
    for (guint i = 0; i < api->routines->len; i++) {
        if (reached[i] && changed[i])
            return true;
    }
    return false;
}

static int by_least_reach(const void *one, const void *other)
{
    return operation_reach(*(Operation *const *)one) - operation_reach(*(Operation *const *)other);
}

GPtrArray *change_goals(const Step *step, const Repertoire *repertoire)
{
    GPtrArray *goals = g_ptr_array_new();
    const GPtrArray *operations = repertoire->operations;
    g_autofree bool *changed =
        *state_base(step->state) ? changed_routines(step, repertoire->api) : NULL;
    for (guint i = 0; changed && i < operations->len; i++) {
        if (leads_to(repertoire->api, operations->pdata[i], changed))
            g_ptr_array_add(goals, operations->pdata[i]);
    }
    g_ptr_array_sort(goals, by_least_reach);
    g_ptr_array_set_size(goals,
                         goals->len > operations->len / 2 ? 0 : (int)MIN(goals->len, MAX_GOALS));
    return goals;
}
