/*
 * All public headers are parsed together, as one source file that includes each of them. That costs
 * one parse where headers are in good order. One that does not compile may rely on another, so it
 * moves to the end; if it fails there too, it is left out.
 */
#include "headers.h"

#include "apimodel/name.h"
#include "cursor.h"
#include "unlisted.h"
#include "visibility.h"

#include <stdlib.h>
#include <string.h>

#define MAX_MOVES 2

static const char *const c_prelude[] = {"stddef.h", "stdint.h", "stdlib.h", "string.h", NULL};
static const char *const cpp_prelude[] = {"string", "vector", NULL};
/* What a header that is not self-contained tends to take for granted. */
static const char *const wider_prelude[] = {"stdarg.h",    "stdbool.h", "stdio.h",
                                            "sys/types.h", "time.h",    NULL};

typedef struct {
    const char *path; /* real and interned */
    const char *name; /* for an #include */
    int failures;
    const char *error; /* the first in the latest parse, or NULL */
    bool is_entered;   /* in the latest parse; not so if an earlier header includes it */
    bool is_repeated;  /* an earlier one includes it, and no guard has kept it out */
} Header;

typedef struct {
    const Api *api;
    GPtrArray *headers; /* Header, in the order of inclusion */
    GHashTable *roots;  /* from each file that was read to the Header that brought it in */
} Attempt;

static bool is_found_as(const Library *library, const char *name, const char *path)
{
    json_each (folder, library->include_dirs) {
        g_autofree char *candidate = g_build_filename(json_text(folder), name, NULL);
        g_autofree char *real = realpath(candidate, NULL);
        if (real)
            return g_str_equal(real, path);
    }
    return false;
}

static const char *include_name(const Library *library, const char *path)
{
    json_each (folder, library->include_dirs) {
        g_autofree char *real = realpath(json_text(folder), NULL);
        const char *name = real ? path_below(real, path) : NULL;
        if (name && is_found_as(library, name, path))
            return name;
    }
    return library_relative(library, path);
}

static int depth(const char *path)
{
    int slashes = 0;
    for (; *path; path++)
        slashes += *path == '/';
    return slashes;
}

/* A library's main header tends to be the nearest to the root, with the shortest name. */
static int main_header_first(const void *one, const void *other)
{
    const char *a = (*(Header *const *)one)->path;
    const char *b = (*(Header *const *)other)->path;
    if (depth(a) != depth(b))
        return depth(a) - depth(b);
    return strlen(a) != strlen(b) ? (int)strlen(a) - (int)strlen(b) : strcmp(a, b);
}

static bool is_in_include_folder(const char *relative)
{
    return g_str_has_prefix(relative, "include/") || strstr(relative, "/include/");
}

static bool is_not_private(const char *relative)
{
    return !name_has(relative, WORDS_PRIVATE) && !g_str_has_suffix(relative, "_p.h");
}

static GPtrArray *select_headers(const Library *library, const Json *paths,
                                 bool (*accept)(const char *relative))
{
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    json_each (listed, paths) {
        g_autofree char *real = realpath(json_text(listed), NULL);
        if (!real || (!library->is_cpp && !g_str_has_suffix(real, ".h")))
            continue;
        Header header = {.path = g_intern_string(real)};
        header.name = include_name(library, header.path);
        const char *relative = library_relative(library, header.path);
        if (api_is_header(header.name) && is_not_private(relative) && (!accept || accept(relative)))
            g_ptr_array_add(headers, g_memdup2(&header, sizeof header));
    }
    g_ptr_array_sort(headers, main_header_first);
    return headers;
}

static bool file_matches(const char *path, const char *pattern)
{
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static bool is_in_folder(const char *path, const char *folder)
{
    g_autofree char *real = realpath(path, NULL);
    const char *name = real ? path_below(folder, real) : NULL;
    return name && !strchr(name, '/');
}

static bool has_program(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_pattern_match_simple("*.c*", name) && file_matches(path, "^(int\\s+)?main\\s*\\("))
            return true;
    }
    return false;
}

/* Whether it lies beside a program and no source of the library, and nothing else includes it. */
static bool is_of_tool(const Library *library, const Header *header)
{
    g_autofree char *folder = g_path_get_dirname(header->path);
    if (!json_length(library->units) || g_str_equal(folder, library->root))
        return false;
    json_each (unit, library->units) {
        if (is_in_folder(json_get_text(unit, "file"), folder))
            return false;
    }
    if (!has_program(folder))
        return false;
    g_autofree char *name = g_regex_escape_string(header->path + strlen(folder) + 1, -1);
    g_autofree char *inclusion = g_strdup_printf("#\\s*include.*[\"</]%s[\">]", name);
    json_each (unit, library->units) {
        if (file_matches(json_get_text(unit, "file"), inclusion))
            return false;
    }
    json_each (other, library->headers) {
        if (!is_in_folder(json_text(other), folder) && file_matches(json_text(other), inclusion))
            return false;
    }
    return true;
}

static void add_unlisted(const Library *library, GPtrArray *installed)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < installed->len; i++)
        g_ptr_array_add(paths, (char *)((const Header *)installed->pdata[i])->path);
    g_autoptr(GPtrArray) all = select_headers(library, library->headers, NULL);
    for (guint i = 0; i < all->len; i++) {
        const Header *header = all->pdata[i];
        if (!g_ptr_array_find(paths, header->path, NULL) && unlisted_is_public(header->path, paths))
            g_ptr_array_add(installed, g_memdup2(header, sizeof *header));
    }
}

/* What the build installs; else what is in an include/ folder; else all but those of tools. */
static GPtrArray *public_headers(const Library *library)
{
    g_autoptr(GPtrArray) installed = select_headers(library, library->installed_headers, NULL);
    if (installed->len) {
        add_unlisted(library, installed);
        return g_steal_pointer(&installed);
    }
    g_autoptr(GPtrArray) set_apart =
        select_headers(library, library->headers, is_in_include_folder);
    if (set_apart->len)
        return g_steal_pointer(&set_apart);
    GPtrArray *all = select_headers(library, library->headers, NULL);
    for (guint i = all->len; i-- > 0 && all->len > 1;) {
        if (is_of_tool(library, all->pdata[i]))
            g_ptr_array_remove_index(all, i);
    }
    return all;
}

static void add_to_prelude(Api *api, const char *const *names)
{
    for (; *names; names++)
        g_ptr_array_add(api->prelude, (char *)*names);
}

static char *source_of(const Attempt *attempt)
{
    GString *source = g_string_new(NULL);
    for (guint i = 0; i < attempt->api->prelude->len; i++)
        g_string_append_printf(source, "#include <%s>\n", (char *)attempt->api->prelude->pdata[i]);
    for (guint i = 0; i < attempt->headers->len; i++)
        g_string_append_printf(source, "#include \"%s\"\n",
                               ((Header *)attempt->headers->pdata[i])->name);
    return g_string_free(source, false);
}

/* The header that a line of the generated source includes, or NULL. */
static Header *header_at(const Attempt *attempt, CXSourceLocation location)
{
    unsigned line = 0;
    clang_getExpansionLocation(location, NULL, &line, NULL, NULL);
    guint position = line - 1 - attempt->api->prelude->len;
    return position < attempt->headers->len ? attempt->headers->pdata[position] : NULL;
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned height, void *context)
{
    Attempt *attempt = context;
    Header *root = height ? header_at(attempt, stack[height - 1]) : NULL;
    const char *path = cursor_file_path(file);
    if (root && !g_hash_table_contains(attempt->roots, path)) {
        root->is_entered = true;
        g_hash_table_insert(attempt->roots, (char *)path, root);
    } else if (root && height == 1) {
        root->is_repeated = true;
    }
}

static Header *culprit_of(const Attempt *attempt, CXDiagnostic diagnostic)
{
    CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
    if (clang_Location_isFromMainFile(location))
        return header_at(attempt, location);
    CXFile file = NULL;
    clang_getExpansionLocation(location, &file, NULL, NULL, NULL);
    return g_hash_table_lookup(attempt->roots, cursor_file_path(file));
}

/* Notes what each header brought in and whether it compiled. True if all did. */
static bool assess(Attempt *attempt, CXTranslationUnit unit)
{
    g_hash_table_remove_all(attempt->roots);
    for (guint i = 0; i < attempt->headers->len; i++) {
        Header *header = attempt->headers->pdata[i];
        header->error = NULL;
        header->is_entered = header->is_repeated = false;
    }
    clang_getInclusions(unit, note_inclusion, attempt);

    bool is_clean = true;
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        bool is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
        Header *culprit = is_error ? culprit_of(attempt, diagnostic) : NULL;
        if (culprit && !culprit->error)
            culprit->error = cursor_text(clang_getDiagnosticSpelling(diagnostic));
        is_clean &= !culprit;
        clang_disposeDiagnostic(diagnostic);
    }
    return is_clean;
}

/* The errors of such a part are blamed on the header that brought it in first, which is sound. */
static bool drop_repeated(Attempt *attempt)
{
    guint before = attempt->headers->len;
    for (guint i = before; i-- > 0;) {
        const Header *header = attempt->headers->pdata[i];
        const Header *root = g_hash_table_lookup(attempt->roots, header->path);
        if (header->is_repeated && root && root != header && root->error)
            g_ptr_array_remove_index(attempt->headers, i);
    }
    return attempt->headers->len < before;
}

static int local_includes(const Header *header)
{
    g_autofree char *text = NULL;
    int count = 0;
    if (g_file_get_contents(header->path, &text, NULL, NULL)) {
        for (const char *at = text; (at = strstr(at, "#include \"")); at++)
            count++;
    }
    return count;
}

static int umbrella_first(const void *one, const void *other)
{
    return local_includes(*(Header *const *)other) - local_includes(*(Header *const *)one);
}

/*
 * Moves the headers that failed to the end, or gives up on them. They go there in reverse, so that
 * of two that fail, each has a turn after the other. One that includes others goes before them,
 * since a part that has failed alone spoils it through its include guard.
 */
static void rearrange(Attempt *attempt, const Library *library, Api *api)
{
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    for (guint i = attempt->headers->len; i-- > 0;) {
        Header *header = attempt->headers->pdata[i];
        if (!header->error)
            continue;
        g_ptr_array_remove_index(attempt->headers, i);
        if (++header->failures <= MAX_MOVES) {
            g_ptr_array_add(moved, header);
            continue;
        }
        g_autofree char *problem = g_strdup_printf(
            "%s does not compile: %s", library_relative(library, header->path), header->error);
        g_ptr_array_add(api->problems, (char *)api_text(api, problem));
    }
    g_ptr_array_sort(moved, umbrella_first);
    g_ptr_array_extend(attempt->headers, moved, NULL, NULL);
}

static GHashTable *publish(const Attempt *attempt, const GPtrArray *candidates, Api *api)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < attempt->headers->len; i++) {
        Header *header = attempt->headers->pdata[i];
        if (!header->is_entered)
            continue;
        g_ptr_array_add(api->includes, (char *)api_text(api, header->name));
        g_hash_table_insert(counts, header, GUINT_TO_POINTER(api->includes->len));
    }
    GHashTable *public = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidates->len; i++) {
        const Header *header = candidates->pdata[i];
        const Header *root = g_hash_table_lookup(attempt->roots, header->path);
        if (root)
            g_hash_table_insert(public, (char *)header->path, g_hash_table_lookup(counts, root));
    }
    return public;
}

static enum CXChildVisitResult stop_at_declaration(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                                   void *public)
{
    int line = 0;
    /* A macro for a pragma may end in a static assertion, or leave a lone semicolon. */
    if (!clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_StaticAssert ||
        !g_hash_table_contains(public, cursor_file(cursor, &line)))
        return CXChildVisit_Continue;
    return cursor.kind == CXCursor_UnexposedDecl ? CXChildVisit_Recurse : CXChildVisit_Break;
}

/* If the public headers only include others, those hold the API, whatever they are named. */
static void open_umbrellas(const Attempt *attempt, const Library *library, const Headers *headers)
{
    CXCursor top = clang_getTranslationUnitCursor(headers->unit);
    if (clang_visitChildren(top, stop_at_declaration, headers->public))
        return;
    GHashTableIter files;
    void *path, *root;
    for (g_hash_table_iter_init(&files, attempt->roots);
         g_hash_table_iter_next(&files, &path, &root);) {
        if (!g_path_is_absolute(library_relative(library, path)))
            g_hash_table_insert(headers->public, path,
                                g_hash_table_lookup(headers->public, ((Header *)root)->path));
    }
}

Headers headers_parse(const Library *library, CXIndex index, Api *api)
{
    g_autoptr(GPtrArray) candidates = public_headers(library);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, candidates, NULL, NULL);
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
    Attempt attempt = {api, order, roots};

    add_to_prelude(api, c_prelude);
    if (library->is_cpp)
        add_to_prelude(api, cpp_prelude);
    for (int round = 0;; round++) {
        g_autofree char *source = source_of(&attempt);
        CXTranslationUnit unit = library_parse_text(library, index, source);
        if (!unit) {
            g_ptr_array_add(api->problems, "libclang cannot parse the public headers");
            return (Headers){0};
        }
        if (assess(&attempt, unit)) {
            Headers headers = {unit, publish(&attempt, candidates, api)};
            open_umbrellas(&attempt, library, &headers);
            return headers;
        }
        clang_disposeTranslationUnit(unit);
        if (round == 0)
            add_to_prelude(api, wider_prelude);
        if (!drop_repeated(&attempt))
            rearrange(&attempt, library, api);
    }
}

void headers_clear(Headers *headers)
{
    g_clear_pointer(&headers->unit, clang_disposeTranslationUnit);
    g_clear_pointer(&headers->public, g_hash_table_unref);
}
