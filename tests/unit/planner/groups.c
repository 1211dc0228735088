#include "planner/operations/groups.h"

#include <criterion/criterion.h>

static ApiFunction *add_function(Api *api, const char *name, int complexity, ApiKind kind)
{
    ApiFunction *function = api_add_function(api);
    function->prototype = function->name = api_text(api, name);
    function->routine = (int)api->routines->len;
    function->reach = api_add_routine(api)->complexity = complexity;
    ApiParameter *only = api_add_parameter(api, function);
    only->name = "data";
    only->role = kind == KIND_CHAR ? ROLE_STRING : ROLE_UNKNOWN;
    only->uses = kind == KIND_CHAR ? USE_READ : USE_FREED;
    only->type.spelling = kind == KIND_CHAR ? "const char *" : "void *";
    only->type.kind = kind;
    only->type.pointers = 1;
    return function;
}

/* Which lead, of a parser and of a function that does little but call it. */
static char *leaders_among(int others)
{
    g_autoptr(Api) api = api_new();
    ApiFunction *outer = add_function(api, "load_all", 20, KIND_CHAR);
    const ApiFunction *inner = add_function(api, "load_schema", 2000, KIND_CHAR);
    g_array_append_val(((ApiRoutine *)api->routines->pdata[0])->calls, inner->routine);
    outer->reach += inner->reach;
    for (int i = 0; i < others; i++) {
        g_autofree char *name = g_strdup_printf("take_%d", i);
        add_function(api, name, 10, KIND_CHAR);
    }
    g_autoptr(Catalog) catalog = catalog_new(api);
    g_autoptr(Repertoire) repertoire = repertoire_new(api, catalog);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < api->functions->len; i++) {
        const Operation *operation = repertoire_find(repertoire, api->functions->pdata[i]);
        g_string_append(names, !operation ? "?" : operation->leads ? operation->name : "");
    }
    return g_string_free(names, false);
}

Test(groups, a_large_api_keeps_every_function_and_is_led_by_the_shortest_way_to_much_code)
{
    g_autofree char *small = leaders_among(5);
    g_autofree char *large = leaders_among(1200);
    cr_expect_str_eq(small, "");
    cr_expect_str_eq(large, "load_schema");
}

Test(groups, what_closes_a_stream_releases_no_string)
{
    g_autoptr(Api) api = api_new();
    ApiFunction *copy = add_function(api, "file_name_copy", 1, KIND_CHAR);
    copy->result = api_parameter(copy, 0)->type;
    add_function(api, "file_close", 1, KIND_VOID)->ownership = OWNERSHIP_NONE;
    g_autoptr(Catalog) without = catalog_new(api);
    cr_expect_eq(catalog_release(without, copy, POSITION_RESULT).kind, RELEASE_BY_FREE);

    ApiFunction *release = add_function(api, "memory_free", 1, KIND_VOID);
    release->ownership = OWNERSHIP_NONE;
    g_autoptr(Catalog) with = catalog_new(api);
    cr_expect_eq(catalog_release(with, copy, POSITION_RESULT).function, release);
}
