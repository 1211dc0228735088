/* Puts the operations' harness together: the engine, a function for each operation, and tables. */
#include "planner/operations/write.h"

#include "base/text.h"
#include "constraints/constraints.h"
#include "planner/operations/groups.h"
#include "planner/operations/writing.h"

#include <string.h>

/* The share of mutations that go to the document, which follows the code that only it can reach. */
#define LEAST_DOCUMENT_PERCENT 25
#define MOST_DOCUMENT_PERCENT 75
/* The share of new steps that stay within an input's groups, where there are groups. */
#define GROUP_PERCENT 75
#define LEADER_FACTOR 3
/* The engine has room for so many more operations and types, which a user may add. */
#define SPARE_ROWS 64

extern const char embedded_operations_in[], embedded_source_in[], embedded_engine_ties_in[],
    embedded_engine_state_in[], embedded_engine_trace_in[], embedded_engine_recorded_in[],
    embedded_engine_rules_in[], embedded_engine_values_in[], embedded_engine_objects_in[],
    embedded_engine_text_in[], embedded_engine_cost_in[], embedded_engine_mutator_in[],
    embedded_engine_cpp_in[];

/* One that has crashed keeps its code, or that crash could not be replayed. */
static GHashTable *turned_off(const Json *constraints)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    json_each (row, constraints) {
        if (constraint_has_rule(row, "off") && !constraint_names_crash(row))
            g_hash_table_add(names, (char *)json_get_text(row, "operation"));
    }
    return names;
}

static const char *description_of(Emitter *file, const Operation *operation)
{
    const ApiFunction *function = operation->function;
    switch (operation->deed) {
    case DEED_CALL:
        return function->prototype;
    case DEED_BUILD:
        return emit_text(file, "Makes a %s.", operation->slots[POSITION_RESULT].type->record->name);
    case DEED_FIELD:
        return emit_text(file, "Follows the field %s.", operation->field->name);
    default:
        return "Iterates over its elements.";
    }
}

static void write_operation(Writer *writer, Source *into, const Operation *operation)
{
    g_autoptr(Source) after = source_new(1);
    Writing writing = {writer, .after = after};
    scope_open(&writing.scope, &writer->file);
    if (operation->deed == DEED_CALL)
        write_call(&writing, operation);
    else
        write_extra(&writing, operation);
    source_append(writing.scope.body, after);
    source_comment(into, description_of(&writer->file, operation));
    scope_define(&writing.scope, into, emit_text(&writer->file, "call_%s(void)", operation->name));
    scope_clear(&writing.scope);
}

/* Those with no object come first, and then those of each type together. */
static void write_operations(Writer *writer, Source *into, GHashTable *off)
{
    const Repertoire *repertoire = writer->repertoire;
    for (int group = -1; group < (int)repertoire->types->len; group++) {
        const ObjectType *type = group < 0 ? NULL : repertoire->types->pdata[group];
        bool has_heading = false;
        for (guint i = 0; i < repertoire->operations->len; i++) {
            const Operation *operation = repertoire->operations->pdata[i];
            const ObjectType *subject = operation_subject(operation);
            if ((subject && subject->is_wanted ? subject : NULL) != type ||
                operation_is_built_in(operation) || g_hash_table_contains(off, operation->name))
                continue;
            if (!has_heading) {
                source_comment(into, type ? emit_text(&writer->file, "---- Operations on a %s ----",
                                                      type->record->name)
                                          : "---- Operations that need no object ----");
                source_gap(into);
            }
            has_heading = true;
            write_operation(writer, into, operation);
        }
    }
}

static const char *quoted(Emitter *file, const char *text)
{
    return emit_literal(file, text, strlen(text));
}

static const char *quoted_name(Emitter *file, const Operation *operation)
{
    return operation ? emit_text(file, "\"%s\"", operation->name) : "NULL";
}

static void write_type_row(Writer *writer, Source *into, const ObjectType *type)
{
    Emitter *file = &writer->file;
    g_autoptr(GString) makers = g_string_new(NULL);
    for (int i = 0; i < REPERTOIRE_MAX_MAKERS && type->makers[i]; i++)
        g_string_append_printf(makers, "%s%s", i ? " " : "", type->makers[i]->name);
    const char *parent = write_type(writer, type->parent);
    const char *upcast = parent && !type->cleanup && !type->record->is_void
                             ? emit_text(file, "harness_upcast<%s, %s>", type->record->name,
                                         type->parent->record->name)
                             : "NULL";
    const char *release =
        write_release(writer, type->release.function ? type->release : (Release){0}, NULL);
    source_comment(into, write_type(writer, type));
    source_line(into, "{%s, \"%s\", %s, %s, %s, %s, %s, %s},", quoted(file, type->record->name),
                makers->str, quoted_name(file, type->loader), quoted_name(file, type->feeder),
                quoted_name(file, type->enabler), release, parent ? parent : "HARNESS_NONE",
                upcast);
}

static const char *write_groups(Writer *writer, const Operation *operation)
{
    const ObjectType *types[GROUPS_OF_OPERATION];
    groups_of(operation, types);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < GROUPS_OF_OPERATION; i++) {
        const char *name = write_type(writer, types[i]);
        g_string_append_printf(list, "%s%s", i ? ", " : "", name ? name : "HARNESS_NONE");
    }
    return emit_text(&writer->file, "{%s}", list->str);
}

static void write_tables(Writer *writer, Source *into, GHashTable *off)
{
    const Repertoire *repertoire = writer->repertoire;
    source_comment(
        into,
        "Name, makers, loader, feeder, enabler, destructor, and what else each can be passed as.");
    source_line(into, "static const HarnessType harness_type_table[] = {");
    for (guint i = 0; i < repertoire->types->len; i++)
        write_type_row(writer, into, repertoire->types->pdata[i]);
    source_line(into, "{NULL, NULL, NULL, NULL, NULL, NULL, HARNESS_NONE, NULL},\n};");
    source_gap(into);

    source_line(into, "static const HarnessReleaser harness_releaser_table[] = {");
    source_line(into, "%s{free, \"free\"},\n{NULL, \"delete\"},\n};", writer->releasers->str);
    source_gap(into);

    source_comment(into,
                   "The first gets a plain sample. An input names any other by its name's hash.");
    source_line(into, "static const HarnessOperation harness_operation_table[] = {");
    for (guint i = 0; i < repertoire->operations->len; i++) {
        const Operation *operation = repertoire->operations->pdata[i];
        bool is_off = g_hash_table_contains(off, operation->name);
        guint weight = operation_is_built_in(operation)
                           ? 2 + repertoire->operations->len / 32
                           : 1 + g_bit_storage((gulong)MAX(operation_reach(operation), 0)) / 3;
        g_autofree char *identity = operation_identity(operation);
        source_line(into, "{\"%s\", %s, %u, %s, %s,\n\t%s,\n\t%s},", operation->name,
                    is_off ? "NULL" : emit_text(&writer->file, "call_%s", operation->name),
                    weight * (operation->leads ? LEADER_FACTOR : 1),
                    write_traits(writer, operation->traits),
                    quoted_name(&writer->file, operation->after), quoted(&writer->file, identity),
                    write_groups(writer, operation));
    }
    source_line(into, "};");
}

static const char *type_names(Writer *writer)
{
    const GPtrArray *types = writer->repertoire->types;
    g_autoptr(Source) source = source_new(0);
    for (guint i = 0; i < types->len; i++)
        source_line(source, "%s%s,%s", i ? "" : "enum {\n", write_type(writer, types->pdata[i]),
                    i + 1 < types->len ? "" : "\n};");
    for (guint i = 0; writer->file.is_cpp && i < types->len; i++) {
        const ObjectType *type = types->pdata[i];
        if (type->record->is_deletable && type->record->is_complete && !type->cleanup)
            source_line(source, "template <> struct HarnessTypeOf<%s> : HarnessNumber<%s> {};",
                        type->record->name, write_type(writer, type));
    }
    return emit_text(&writer->file, "%s", source_text(source));
}

static int document_percent(const Repertoire *repertoire)
{
    g_autofree bool *reached = g_new0(bool, repertoire->api->routines->len + 1);
    gint64 reaches[2] = {0};
    for (int is_other = 0; is_other <= 1; is_other++) {
        for (guint i = 0; i < repertoire->operations->len; i++) {
            const Operation *operation = repertoire->operations->pdata[i];
            const ObjectType *subject = operation_subject(operation);
            bool reads = i == 0 || operation_is_fed(operation) || operation->enables ||
                         (subject && subject->is_cursor);
            if (operation->function && reads != is_other)
                reaches[is_other] += api_reach(repertoire->api, operation->function, reached);
        }
    }
    /* The orders of a few operations are soon tried, and then only the document leads further. */
    int least =
        MAX(MOST_DOCUMENT_PERCENT - 2 * (int)repertoire->operations->len, LEAST_DOCUMENT_PERCENT);
    return (int)CLAMP(100 * reaches[0] / (reaches[0] + reaches[1] + 1), least,
                      MOST_DOCUMENT_PERCENT);
}

static const char *introduction(Writer *writer)
{
    const GPtrArray *operations = writer->repertoire->operations;
    g_autoptr(Source) comment = source_new(0);
    source_comment(
        comment,
        emit_text(&writer->file,
                  "A libFuzzer harness for %s and %u more operations, written by Sherpa.\n\n"
                  "An input is a document and then a list of steps. Each step calls one operation "
                  "with objects that earlier steps gave, or that are made for it. A plain sample "
                  "file is a valid input too. The first part of this file is the same for every "
                  "library; what is particular to this one starts at \"The library\".\n\n"
                  "Set HARNESS_TRACE=1 to see which operations an input calls, or =all for their "
                  "values too.",
                  ((const Operation *)operations->pdata[0])->name, operations->len - 1));
    return emit_text(&writer->file, "%s", source_text(comment));
}

static const char *startup_line(Writer *writer)
{
    const ApiFunction *startup = catalog_startup(writer->repertoire->catalog);
    if (!startup)
        return "";
    writer->file.includes = MAX(writer->file.includes, startup->include);
    return emit_text(&writer->file, "    HARNESS_SAY(\"starts %s\\n\");\n    (void)%s();\n",
                     startup->name, startup->name);
}

static void writer_clear(Writer *writer)
{
    g_string_free(writer->releasers, true);
    emitter_clear(&writer->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

char *operations_write(const Repertoire *repertoire, const Json *constraints, GError **error)
{
    g_auto(Writer) writer = {.repertoire = repertoire, .releasers = g_string_new(NULL)};
    Emitter *file = &writer.file;
    emitter_open(file, repertoire->api);
    writer.stubs_leave = stub_may_leave(repertoire->api);
    g_autoptr(GHashTable) off = turned_off(constraints);
    const char *types = type_names(&writer);
    g_autoptr(Source) operations = source_new(0);
    write_operations(&writer, operations, off);
    g_autoptr(Source) tables = source_new(0);
    write_tables(&writer, tables, off);
    const char *startup = startup_line(&writer);
    g_autofree char *engine =
        g_strconcat(embedded_engine_state_in, embedded_engine_trace_in, embedded_engine_recorded_in,
                    embedded_engine_rules_in, embedded_source_in, "\n", embedded_engine_values_in,
                    embedded_engine_objects_in, embedded_engine_ties_in,
                    file->is_cpp ? embedded_engine_cpp_in : "", embedded_engine_text_in,
                    embedded_engine_cost_in, embedded_engine_mutator_in, NULL);

    /* clang-format off */
    g_autofree char *source = text_expand(embedded_operations_in, STRINGS(
        "introduction", introduction(&writer),
        "standard_includes", file->is_cpp ? "\n#include <sstream>\n#include <type_traits>\n#include <utility>\n" : "",
        "max_operations", emit_text(file, "%u", repertoire->operations->len + SPARE_ROWS),
        "max_types", emit_text(file, "%u", repertoire->types->len + SPARE_ROWS),
        "group_percent", emit_text(file, "%d", groups_are_needed(repertoire) ? GROUP_PERCENT : 0),
        "engine", engine,
        "includes", emit_includes(file),
        "type_names", types,
        "support", source_text(file->support),
        "operations", source_text(operations),
        "tables", source_text(tables),
        "linkage", file->is_cpp ? "extern \"C\" " : "",
        "startup", startup,
        "document_percent", emit_text(file, "%d", document_percent(repertoire))), error);
    /* clang-format on */
    return source ? constraints_bake(source, constraints) : NULL;
}
