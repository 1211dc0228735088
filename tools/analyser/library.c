#include "library.h"

#include <stdlib.h>
#include <string.h>

#define PARSE_OPTIONS CXTranslationUnit_KeepGoing

Library *library_load(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    g_autoptr(Json) document = json_parse_file(text, size, error);
    if (!document) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    json_unspell(document);
    char *root = realpath(json_get_text(document, "root"), NULL);
    if (!root) {
        fail_errno(error, "%s: \"root\" must name the repository's folder", path);
        return NULL;
    }

    Library *library = g_new(Library, 1);
    *library = (Library){
        .root = root,
        .is_cpp = g_str_equal(json_get_text(document, "language"), "c++"),
        .flags = json_get(document, "flags"),
        .include_dirs = json_get(document, "include_dirs"),
        .installed_headers = json_get(document, "installed_headers"),
        .headers = json_get(document, "headers"),
        .units = json_get(document, "units"),
        .exported = g_hash_table_new(g_str_hash, g_str_equal),
    };
    json_each (symbol, json_get(document, "exported"))
        g_hash_table_add(library->exported, (char *)json_text(symbol));
    library->document = g_steal_pointer(&document);
    return library;
}

void library_free(Library *library)
{
    g_hash_table_unref(library->exported);
    json_free(library->document);
    free(library->root);
    g_free(library);
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *library_relative(const Library *library, const char *path)
{
    const char *relative = path_below(library->root, path);
    return relative ? relative : path;
}

static GPtrArray *arguments_from(const Json *flags)
{
    GPtrArray *arguments = g_ptr_array_new();
    json_each (flag, flags)
        g_ptr_array_add(arguments, (char *)json_text(flag));
    g_ptr_array_add(arguments, "-w");
    g_ptr_array_add(arguments, "-UNDEBUG"); /* assertions state preconditions */
    return arguments;
}

CXTranslationUnit library_parse_unit(CXIndex index, const Json *unit)
{
    g_autoptr(GPtrArray) arguments = arguments_from(json_get(unit, "flags"));
    return clang_parseTranslationUnit(index, json_get_text(unit, "file"),
                                      (const char *const *)arguments->pdata, (int)arguments->len,
                                      NULL, 0, PARSE_OPTIONS);
}

CXTranslationUnit library_parse_opening(CXIndex index, const Json *unit, const char *path)
{
    g_autoptr(GPtrArray) arguments = arguments_from(json_get(unit, "flags"));
    return clang_parseTranslationUnit(
        index, path, (const char *const *)arguments->pdata, (int)arguments->len, NULL, 0,
        PARSE_OPTIONS | CXTranslationUnit_Incomplete | CXTranslationUnit_ForSerialization);
}

CXTranslationUnit library_parse_rest(CXIndex index, const Json *unit, const char *compiled,
                                     const char *text, size_t size)
{
    g_autoptr(GPtrArray) arguments = arguments_from(json_get(unit, "flags"));
    g_ptr_array_add(arguments, "-include-pch");
    g_ptr_array_add(arguments, (char *)compiled);
    struct CXUnsavedFile file = {json_get_text(unit, "file"), text, size};
    return clang_parseTranslationUnit(index, file.Filename, (const char *const *)arguments->pdata,
                                      (int)arguments->len, &file, 1, PARSE_OPTIONS);
}

CXTranslationUnit library_parse_text(const Library *library, CXIndex index, const char *text)
{
    g_autoptr(GPtrArray) arguments = arguments_from(library->flags);
    g_ptr_array_add(arguments, "-fparse-all-comments");
    g_ptr_array_add(arguments, "-ferror-limit=0");
    json_each (folder, library->include_dirs) {
        g_ptr_array_add(arguments, "-I");
        g_ptr_array_add(arguments, (char *)json_text(folder));
    }
    struct CXUnsavedFile file = {library->is_cpp ? "/harness.cc" : "/harness.c", text,
                                 strlen(text)};
    return clang_parseTranslationUnit(
        index, file.Filename, (const char *const *)arguments->pdata, (int)arguments->len, &file, 1,
        PARSE_OPTIONS | CXTranslationUnit_DetailedPreprocessingRecord);
}
