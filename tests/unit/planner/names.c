#include "planner/operations/repertoire.h"

#include <criterion/criterion.h>

static const ApiFunction *add_function(Api *api, const char *name, int reach)
{
    ApiFunction *function = api_add_function(api);
    function->prototype = function->name = api_text(api, name);
    function->routine = (int)api->routines->len;
    function->reach = api_add_routine(api)->complexity = reach;
    ApiParameter *text = api_add_parameter(api, function);
    text->name = "text";
    text->role = ROLE_STRING;
    text->type.spelling = "const char *";
    text->type.kind = KIND_CHAR;
    text->type.pointers = 1;
    return function;
}

/* The names of the last two of three overloads, and today's name for the former "put". */
static char *names_among(int others)
{
    g_autoptr(Api) api = api_new();
    add_function(api, "put", 1);
    const ApiFunction *second = add_function(api, "put", 50);
    const ApiFunction *third = add_function(api, "put", 90);
    for (int i = 0; i < others; i++) {
        g_autofree char *name = g_strdup_printf("take_%d", i);
        add_function(api, name, 10);
    }
    g_autoptr(Catalog) catalog = catalog_new(api);
    g_autoptr(Repertoire) repertoire = repertoire_new(api, catalog);
    return g_strjoin(" ", repertoire_find(repertoire, second)->name,
                     repertoire_find(repertoire, third)->name,
                     repertoire_renamed(repertoire, "put"), NULL);
}

Test(names, other_functions_do_not_rename_an_overload)
{
    g_autofree char *few = names_among(5);
    g_autofree char *too_many = names_among(905);
    cr_expect_str_eq(few, "put_2 put_3 put");
    cr_expect_str_eq(too_many, "put_2 put_3 put_3");
}
