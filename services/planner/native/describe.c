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

/* Visits every function that a call's tree uses. */
static void walk(const CallTree *call, GPtrArray *functions)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        if (call->arguments[i].maker)
            walk(call->arguments[i].maker, functions);
    }
    g_ptr_array_add(functions, (void *)call->function);
    if (call->finisher)
        walk(call->finisher, functions);
    for (int i = 0; i <= POSITION_RESULT; i++) {
        const Argument *argument = &call->arguments[i];
        for (guint j = 0; argument->writers && j < argument->writers->len; j++)
            walk(argument->writers->pdata[j], functions);
        if (argument->releaser)
            g_ptr_array_add(functions, (void *)argument->releaser);
    }
}

static void add_target(GString *page, const CallTree *call, GHashTable *called)
{
    page_add_place(page, call->function);
    g_string_append_printf(page, "%d | ", call->function->reach);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    walk(call, functions);
    for (guint i = 0; i < functions->len; i++) {
        g_hash_table_add(called, functions->pdata[i]);
        if (functions->pdata[i] != call->function)
            add_name(page, functions->pdata[i], listed);
    }
    g_string_append(page, " |\n");
}

static void add_operations(GString *page, const GPtrArray *group, GHashTable *called)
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
        g_hash_table_add(called, (void *)operation->function);
        for (int position = 0; position <= POSITION_RESULT; position++) {
            const Slot *slot = &operation->slots[position];
            if (slot->traits & TRAIT_OWNED && slot->release.function)
                g_hash_table_add(called, (void *)slot->release.function);
        }
    }
}

void native_describe(GString *page, const Means *means, const GPtrArray *group, GHashTable *called)
{
    const Target *first = group->pdata[0];
    const ApiFunction *startup = catalog_startup(caller_catalog(means->caller));
    if (startup)
        g_hash_table_add(called, (void *)startup);
    if (first->operation) {
        add_operations(page, group, called);
        return;
    }
    g_string_append(page, "\n\n| Target | Declared at | Reach | Called with it |\n"
                          "| --- | --- | --: | --- |\n");
    for (guint i = 0; i < group->len; i++)
        add_target(page, ((const Target *)group->pdata[i])->call, called);
}
