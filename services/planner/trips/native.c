/* Prints the round trips of a library in C or C++: one harness for all, and a program for each. */
#include "planner/trips/trips.h"

#include "base/text.h"
#include "calls/output.h"
#include "calls/print.h"
#include "calls/trips.h"

#include <string.h>

extern const char embedded_trips_harness_in[], embedded_trips_program_in[];

typedef struct {
    Emitter file;
    Source *functions;
    const char *startup; /* a statement, or "" */
} Unit;

static void unit_open(Unit *unit, const Means *means)
{
    Emitter *file = &unit->file;
    emitter_open(file, means->api);
    emit_need_header(file, "stdio.h");
    output_variable(file);
    unit->functions = source_new(0);
    const ApiFunction *startup = catalog_startup(means->catalog);
    file->includes = startup ? startup->include : 0;
    unit->startup = startup ? emit_text(file, "    (void)%s();\n", startup->name) : "";
}

static void unit_clear(Unit *unit)
{
    source_free(unit->functions);
    emitter_clear(&unit->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_clear)

/* Gives the name of the leg's function, and writes that unless it is there. */
static const char *function_for(Unit *unit, const Leg *leg)
{
    Emitter *file = &unit->file;
    const char *name = NULL;
    if (!emit_claim(file, leg->plan,
                    emit_text(file, "through_%s", name_unqualified(leg->writer->name)), &name))
        return name;
    g_autoptr(Calls) plan = calls_read(leg->plan, file->api);
    g_auto(Scope) scope = {0};
    scope_open(&scope, file);
    calls_print_open(plan, &scope);
    scope_define(
        &scope, unit->functions,
        emit_text(file, "%s(HarnessBytes input, HarnessBytes *%s)", name, output_variable(file)));
    return name;
}

static const char *quoted(Unit *unit, const char *text)
{
    return emit_literal(&unit->file, text, strlen(text));
}

static char *program_for(const Means *means, const Pair *pair, GError **error)
{
    g_auto(Unit) unit = {0};
    unit_open(&unit, means);
    const char *there = function_for(&unit, pair->there), *back = function_for(&unit, pair->back);
    /* clang-format off */
    return text_expand(embedded_trips_program_in, STRINGS(
        "includes", emit_includes(&unit.file),
        "support", source_text(unit.file.support),
        "functions", source_text(unit.functions),
        "parameters", unit.file.is_cpp ? "" : "void",
        "startup", unit.startup,
        "document", TRIPS_DOCUMENT,
        "there", there,
        "back", back,
        "wanted", pair_prints(pair) ? "first" : "input"), error);
    /* clang-format on */
}

const char *trips_write_native(const Synthesis *synthesis, const Trips *trips, GError **error)
{
    const Means *means = synthesis->means;
    g_auto(Unit) unit = {0};
    unit_open(&unit, means);
    g_autoptr(Source) table = source_new(1);
    const Pair *pair = &g_array_index(trips->pairs, Pair, 0);
    json_each (row, trips->rows) {
        g_autofree char *program = program_for(means, pair, error);
        if (!program)
            return NULL;
        json_set_text(row, "program", program);
        g_autofree char *writer = trips_place(means->api, pair_writer(pair));
        g_autofree char *reader = trips_place(means->api, pair_reader(pair));
        const char *there = function_for(&unit, pair->there);
        source_verbatim(
            table, emit_text(&unit.file, "    {\"%s\", %s, %s, %d, %d,\n     %s,\n     %s},\n",
                             json_get_text(row, "seal"), there, function_for(&unit, pair->back),
                             pair->there->takes_text || pair->back->gives_text,
                             pair->back->takes_text, quoted(&unit, writer), quoted(&unit, reader)));
        pair++;
    }
    /* clang-format off */
    g_autofree char *text = text_expand(embedded_trips_harness_in, STRINGS(
        "includes", emit_includes(&unit.file),
        "support", source_text(unit.file.support),
        "functions", source_text(unit.functions),
        "pairs", source_text(table),
        "binary", trips->is_binary ? "1" : "0",
        "startup", unit.startup,
        "linkage", unit.file.is_cpp ? "extern \"C\" " : ""), error);
    /* clang-format on */
    const char *source = unit.file.is_cpp ? TRIPS_FUZZER ".cc" : TRIPS_FUZZER ".c";
    g_autofree char *path = g_build_filename("fuzz", source, NULL);
    return text && folder_write_text(synthesis->step->public, path, text, error) ? source : NULL;
}
