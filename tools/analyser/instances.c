#include "instances.h"

#include "cursor.h"
#include "visibility.h"

#include <string.h>

typedef struct {
    Instances *instances;
    const GPtrArray *arguments; /* by line of the probe, from 0 */
    GHashTable *failed_lines;
    GHashTable *seen;
} Reading;

/* An error within a template has a note at the call that asked for the instance. */
static void note_lines(CXDiagnostic diagnostic, GHashTable *lines)
{
    CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
    unsigned line = 0;
    clang_getExpansionLocation(location, NULL, &line, NULL, NULL);
    if (clang_Location_isFromMainFile(location))
        g_hash_table_add(lines, GUINT_TO_POINTER(line));

    CXDiagnosticSet notes = clang_getChildDiagnostics(diagnostic);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(notes); i++) {
        CXDiagnostic note = clang_getDiagnosticInSet(notes, i);
        note_lines(note, lines);
        clang_disposeDiagnostic(note);
    }
}

static GHashTable *find_failed_lines(CXTranslationUnit unit)
{
    GHashTable *lines = g_hash_table_new(NULL, NULL);
    CXDiagnosticSet all = clang_getDiagnosticSetFromTU(unit);
    for (unsigned i = 0; i < clang_getNumDiagnosticsInSet(all); i++) {
        CXDiagnostic diagnostic = clang_getDiagnosticInSet(all, i);
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
            note_lines(diagnostic, lines);
        clang_disposeDiagnostic(diagnostic);
    }
    clang_disposeDiagnosticSet(all);
    return lines;
}

static void add(Reading *reading, CXCursor function, const char *arguments)
{
    /* A second type may have been deduced from the stand-in for an argument. */
    const char *type = cursor_spell(clang_getCursorType(function));
    if (!strstr(type, PROBE_STAND_IN) && function.kind != CXCursor_FunctionTemplate &&
        cursor_is_instance(function) && !clang_isInvalidDeclaration(function) &&
        !cursor_is_system(function) && visibility_is_public(function) &&
        g_hash_table_add(reading->seen, (char *)cursor_text(clang_getCursorUSR(function))))
        g_array_append_val(reading->instances->functions, ((Instance){function, arguments}));
}

static enum CXChildVisitResult visit_probe(CXCursor cursor, CXCursor parent G_GNUC_UNUSED,
                                           void *context)
{
    Reading *reading = context;
    if (cursor.kind == CXCursor_UsingDeclaration) {
        CXCursor overloads = clang_getCursorReferenced(cursor);
        for (unsigned i = 0; i < clang_getNumOverloadedDecls(overloads); i++)
            add(reading, clang_getOverloadedDecl(overloads, i), "");
        return CXChildVisit_Continue;
    }
    if (cursor.kind != CXCursor_CallExpr)
        return CXChildVisit_Recurse;
    int line = 0;
    cursor_file(cursor, &line);
    if (line > 0 && (guint)line <= reading->arguments->len &&
        !g_hash_table_contains(reading->failed_lines, GINT_TO_POINTER(line)))
        add(reading, clang_getCursorReferenced(cursor), reading->arguments->pdata[line - 1]);
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *reading)
{
    if (clang_isDeclaration(cursor.kind) &&
        clang_Location_isFromMainFile(clang_getCursorLocation(cursor)) &&
        g_str_has_prefix(cursor_name(cursor), PROBE_PREFIX))
        clang_visitChildren(cursor, visit_probe, reading);
    return CXChildVisit_Continue;
}

Instances instances_find(const Library *library, CXIndex index, const Headers *headers,
                         const Api *api)
{
    Instances instances = {
        .functions = g_array_new(false, false, sizeof(Instance)),
        .aliases = g_array_new(false, false, sizeof(Alias)),
    };
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_autofree char *source = library->is_cpp && headers->unit
                                  ? probe_write(headers, api, instances.aliases, arguments)
                                  : NULL;
    instances.unit = source ? library_parse_text(library, index, source) : NULL;
    if (instances.unit) {
        g_autoptr(GHashTable) failed_lines = find_failed_lines(instances.unit);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        clang_visitChildren(clang_getTranslationUnitCursor(instances.unit), visit,
                            &(Reading){&instances, arguments, failed_lines, seen});
    }
    return instances;
}

void instances_clear(Instances *instances)
{
    g_clear_pointer(&instances->unit, clang_disposeTranslationUnit);
    g_clear_pointer(&instances->functions, g_array_unref);
    g_clear_pointer(&instances->aliases, g_array_unref);
}
