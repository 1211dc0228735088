/*
 * sherpa-index LIBRARY_JSON API_JSON
 *
 * Reads a built library's headers and sources with libclang, and writes the model of its API. It
 * runs in the sandbox, since it parses what a stranger wrote. Code that cannot be parsed is no
 * failure: the model lists it under `problems`, and names and comments stand in for it.
 */
#include "declarations.h"
#include "delegates.h"
#include "examples.h"
#include "jumps.h"
#include "units.h"

#include <stdio.h>

static Api *index_library(const Library *library)
{
    Api *api = api_new();
    api->language = library->is_cpp ? "c++" : "c";
    g_autoptr(Program) program = program_new();

    /* The first index sets libclang up, which must be over before other threads make theirs. */
    CXIndex index = clang_createIndex(false, false);
    Units *units = units_start(library, program);

    Headers headers = headers_parse(library, index, api);
    g_autoptr(GPtrArray) macros = macros_collect(&headers);
    Instances instances = instances_find(library, index, &headers, api);
    g_autoptr(GPtrArray) declared =
        declarations_collect(library, &headers, macros, &instances, api);
    jumps_assign(api, macros);
    g_auto(Public) public = public_of(&headers, macros);
    g_autoptr(NamedNumbers) numbers = named_numbers_new(library, &headers, macros);
    g_autoptr(Values) values = values_new(api, numbers);
    examples_mine(library, numbers, api, values);
    int unread = units_finish(units);
    program_add_instances(program, &instances);
    instances_clear(&instances);
    if (headers.unit)
        program_add_unit(program, headers.unit);
    headers_clear(&headers);
    clang_disposeIndex(index);

    if (unread) {
        g_autofree char *problem = g_strdup_printf("%d of %d source files could not be parsed",
                                                   unread, json_length(library->units));
        g_ptr_array_add(api->problems, (char *)api_text(api, problem));
    }
    program_describe(program, library, declared, public, api);
    program_offer_values(program, declared, values);
    for (guint i = 0; i < api->functions->len; i++) {
        values_assign(values, api->functions->pdata[i]);
        delegates_assign(api, api->functions->pdata[i]);
    }
    return api;
}

static bool run(const char *library_path, const char *api_path, GError **error)
{
    g_autoptr(Library) library = library_load(library_path, error);
    if (!library)
        return false;
    g_autoptr(Api) api = index_library(library);
    g_autoptr(Json) document = api_to_json(api);
    g_autofree char *text = json_print_pretty(document);
    return g_file_set_contents_full(api_path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
                                    error);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: sherpa-index LIBRARY_JSON API_JSON\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (run(argv[1], argv[2], &error))
        return 0;
    fprintf(stderr, "sherpa-index: %s\n", error->message);
    return 1;
}
