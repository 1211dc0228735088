/* What the build says of the library that is to be indexed. */
#pragma once

#include "base/json.h"

#include <clang-c/Index.h>

/* Paths are absolute. */
typedef struct {
    Json *document;
    char *root; /* of the repository, without links */
    bool is_cpp;
    const Json *flags; /* with which a harness is compiled */
    const Json *include_dirs;
    const Json *installed_headers;
    const Json *headers;
    const Json *units;    /* {file, flags[]} */
    GHashTable *exported; /* the symbols that the units define */
} Library;

MUST_CHECK Library *library_load(const char *path, GError **error);
void library_free(Library *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Library, library_free)

/* The part of `path` below `folder`, or NULL if it is elsewhere. */
const char *path_below(const char *folder, const char *path);

/* The path from the repository's root, or all of it for a file outside. */
const char *library_relative(const Library *library, const char *path);

/* Parses one of `units`, errors or not. NULL if libclang gives up. */
CXTranslationUnit library_parse_unit(CXIndex index, const Json *unit);

/* Parses another file with the unit's flags, for it to be precompiled. */
CXTranslationUnit library_parse_opening(CXIndex index, const Json *unit, const char *path);

/* Parses `text` in place of the unit's file, after those precompiled headers. */
CXTranslationUnit library_parse_rest(CXIndex index, const Json *unit, const char *compiled,
                                     const char *text, size_t size);

/* Parses source text as the build would compile a harness. */
CXTranslationUnit library_parse_text(const Library *library, CXIndex index, const char *text);
