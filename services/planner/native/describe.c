#include "planner/native/native.h"

#include "base/markdown.h"
#include "constraints/constraints.h"
#include "planner/plan/page.h"

static void add_name(GString *page, const ApiFunction *function, GHashTable *listed)
{
    if (!function || !g_hash_table_add(listed, (void *)function))
        return;
    if (g_hash_table_size(listed) > 1)
        g_string_append(page, ", ");
    markdown_code(page, function->name);
}

/* The operation's function, and those that release what it leaves. */
static void add_functions(GPtrArray *functions, const Operation *operation)
{
    if (operation->function)
        g_ptr_array_add(functions, (void *)operation->function);
    for (int position = 0; position <= POSITION_RESULT; position++) {
        const Slot *slot = &operation->slots[position];
        if (slot->traits & TRAIT_OWNED && slot->release.function)
            g_ptr_array_add(functions, (void *)slot->release.function);
    }
}

static void add_target(GString *page, const Sequence *call, GPtrArray *functions)
{
    const ApiFunction *target = call->target->function;
    page_add_place(page, target);
    g_string_append_printf(page, "%d | ", target->reach);
    guint first = functions->len;
    for (guint i = 0; i < call->links->len; i++)
        add_functions(functions, sequence_at(call, i)->operation);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = first; i < functions->len; i++) {
        if (functions->pdata[i] != target)
            add_name(page, functions->pdata[i], listed);
    }
    g_string_append(page, " |\n");
}

static void add_operations(GString *page, const GPtrArray *group, GPtrArray *functions)
{
    g_string_append(page,
                    "\n\nIt calls these in any order. `" CONSTRAINTS_FILE "` has what trials "
                    "have shown about them.\n\n"
                    "| Target | Declared at | Reach | Operation |\n| --- | --- | --: | --- |\n");
    for (guint i = 0; i < group->len; i++) {
        const Operation *operation = ((const Target *)group->pdata[i])->operation;
        page_add_place(page, operation->function);
        g_string_append_printf(page, "%d | ", operation->function->reach);
        markdown_code(page, operation->name);
        g_string_append(page, " |\n");
        add_functions(functions, operation);
    }
}

static void add_targets(GString *page, const GPtrArray *group, GPtrArray *functions)
{
    const Calls *slice = ((const Target *)group->pdata[0])->call->slice;
    if (slice) {
        g_string_append(page, "\n\nIt makes the calls that ");
        markdown_code(page, slice->program);
        g_string_append(page, " was seen to make.");
    }
    g_string_append(page, "\n\n| Target | Declared at | Reach | Called with it |\n"
                          "| --- | --- | --: | --- |\n");
    for (guint i = 0; i < group->len; i++)
        add_target(page, ((const Target *)group->pdata[i])->call, functions);
}

void native_describe(GString *page, const Means *means, const GPtrArray *group, GHashTable *called)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    if (catalog_startup(means->catalog))
        g_ptr_array_add(functions, (void *)catalog_startup(means->catalog));
    (((const Target *)group->pdata[0])->operation ? add_operations : add_targets)(page, group,
                                                                                  functions);
    for (guint i = 0; i < functions->len; i++)
        g_hash_table_add(called, functions->pdata[i]);
}
