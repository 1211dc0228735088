#include "planner/trips/trips.h"

#include "calls/trips.h"
#include "constraints/constraints.h"
#include "planner/language.h"
#include "recipe/recipe.h"

#define MAX_SAMPLES 200
#define MAX_SAMPLE_BYTES 16384 /* as HARNESS_MAX_DOCUMENT */
#define MAX_ALL_BYTES (512 << 10)

char *trips_place(const Api *api, const ApiFunction *function)
{
    const ApiRoutine *routine =
        function->routine < 0 ? NULL : api->routines->pdata[function->routine];
    bool is_defined = routine && routine->line;
    g_autofree char *path =
        g_canonicalize_filename(is_defined ? routine->file : function->file, RECIPE_SOURCE_MOUNT);
    return g_strdup_printf("%s %s:%d", function->name, path,
                           is_defined ? routine->line : function->line);
}

static bool is_off(const Json *constraints, const ApiFunction *function)
{
    g_autofree char *operation = call_operation_of(function);
    json_each (row, constraints) {
        if (constraint_has_rule(row, "off") && !constraint_names_crash(row) &&
            g_str_equal(json_get_text(row, "operation"), operation))
            return true;
    }
    return false;
}

/* With --target, a pair needs one of those functions. */
static bool is_wanted(const Json *targets, const Pair *pair)
{
    json_each (name, targets) {
        if (name_is(pair_reader(pair)->name, json_text(name)) ||
            name_is(pair_writer(pair)->name, json_text(name)))
            return true;
    }
    return !json_length(targets);
}

static GArray *pairs_for(const Synthesis *synthesis, const Json *constraints, GPtrArray *legs)
{
    synthesis->means->traits->find_legs(synthesis->means, legs);
    for (guint i = legs->len; i-- > 0;) {
        const Leg *leg = legs->pdata[i];
        if (is_off(constraints, leg->reader) || is_off(constraints, leg->writer))
            g_ptr_array_remove_index(legs, i);
    }
    GArray *pairs = pairs_of(legs);
    for (guint i = pairs->len; i-- > 0;) {
        if (!is_wanted(synthesis->step->spec.targets, &g_array_index(pairs, Pair, i)))
            g_array_remove_index(pairs, i);
    }
    return pairs;
}

/* Says whether a third of them are no text. */
static bool add_samples(Json *samples, const GPtrArray *documents)
{
    size_t total = 0;
    int binary = 0;
    for (guint i = 0; i < documents->len && json_length(samples) < MAX_SAMPLES; i++) {
        size_t size = 0;
        const guchar *bytes = g_bytes_get_data(documents->pdata[i], &size);
        if (!size || size > MAX_SAMPLE_BYTES || total + size > MAX_ALL_BYTES)
            continue;
        g_autofree char *digits = g_base64_encode(bytes, size);
        json_append(samples, json_string(digits));
        total += size;
        binary += !g_utf8_validate((const char *)bytes, (gssize)size, NULL);
    }
    return 3 * binary > json_length(samples);
}

static Json *row_of(const Pair *pair)
{
    g_autofree char *seal = pair_seal(pair);
    Json *row = json_object();
    json_set_text(row, "seal", seal);
    json_set_text(row, "writer", pair_writer(pair)->name);
    json_set_text(row, "reader", pair_reader(pair)->name);
    json_set_bool(row, "prints", pair_prints(pair));
    json_set_number(row, "distance", pair->distance);
    return row;
}

bool trips_add(const Synthesis *synthesis, GError **error)
{
    const Step *step = synthesis->step;
    g_autoptr(Json) constraints = constraints_load(step, error);
    if (!constraints)
        return false;
    g_autoptr(GPtrArray) legs = legs_new();
    g_autoptr(GArray) pairs = pairs_for(synthesis, constraints, legs);
    if (!pairs->len)
        return true;
    g_autoptr(Json) listing = json_object();
    Trips trips = {pairs, json_set(listing, "pairs", json_array())};
    trips.is_binary = add_samples(json_set(listing, "samples", json_array()), synthesis->documents);
    for (guint i = 0; i < pairs->len; i++)
        json_append(trips.rows, row_of(&g_array_index(pairs, Pair, i)));
    const char *source = synthesis->means->traits->write_trips(synthesis, &trips, error);
    if (!source)
        return false;
    recipe_set_round_trips(synthesis->recipe, TRIPS_FUZZER, source, synthesis->dictionary);
    return folder_write_json(step->public, "fuzz/" TRIPS_FILE, listing, error);
}
