#include "calls/recording.h"

#include <string.h>

#define SLICE_START CALLS_TRACE_PREFIX "records "

struct Recording {
    GPtrArray *slices;
    GHashTable *by_function; /* arrays of Sighting; under NULL, an empty one */
};

static bool is_left_before(const Calls *slice, gint64 object, guint position)
{
    guint place = 0;
    const Call *maker = calls_maker(slice, object, NULL);
    return maker && g_ptr_array_find(slice->calls, maker, &place) && place < position;
}

static bool is_sound(const Calls *slice, guint position)
{
    const Call *call = calls_at(slice, position);
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_OBJECT && !is_left_before(slice, value->number, position))
            return false;
    }
    if (call->act == ACT_RELEASE)
        return is_left_before(slice, call->object, position);
    if (call->act == ACT_MAKE)
        return api_record(slice->api, call->detail) != NULL;
    return call->act == ACT_CALL && call->function &&
           (int)strlen(call->shape) >= api_arity(call->function);
}

/* A test may show an error by its result. Which results are errors, only the library's code tells.
 */
static bool has_failed(const Call *call)
{
    const ApiFunction *function = call->function;
    if (call->has_thrown || !function || !call->has_result)
        return call->has_thrown;
    if (function->result.pointers || function->success == SUCCESS_NONZERO)
        return call->result == 0;
    return function->success == SUCCESS_ZERO && call->result != 0;
}

static GArray *sightings_of(const Recording *recording, const ApiFunction *function)
{
    GArray *sightings = g_hash_table_lookup(recording->by_function, function);
    if (!sightings) {
        sightings = g_array_new(false, false, sizeof(Sighting));
        g_hash_table_insert(recording->by_function, (void *)function, sightings);
    }
    return sightings;
}

/* It takes the slice over, and leaves out each call that is not sound. */
static void add_slice(const Recording *recording, Calls *slice)
{
    for (guint i = 0; i < slice->calls->len;) {
        Call *call = calls_at(slice, i);
        if (!is_sound(slice, i)) {
            g_ptr_array_remove_index(slice->calls, i);
            continue;
        }
        call->has_failed = has_failed(call);
        if (call->function)
            g_array_append_val(sightings_of(recording, call->function),
                               ((Sighting){slice, call, i}));
        i++;
    }
    if (slice->calls->len)
        g_ptr_array_add(recording->slices, slice);
    else
        calls_free(slice);
}

Recording *recording_read(const char *text, const Api *api)
{
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){
        g_ptr_array_new_with_free_func((GDestroyNotify)calls_free),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    sightings_of(recording, NULL);
    for (const char *start = text ? strstr(text, SLICE_START) : NULL, *end;
         start && recording->slices->len < RECORDING_MAX_SLICES; start = end) {
        end = strstr(start + 1, SLICE_START);
        g_autofree char *own = end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start);
        add_slice(recording, calls_read(own, api));
    }
    return recording;
}

void recording_free(Recording *recording)
{
    g_hash_table_unref(recording->by_function);
    g_ptr_array_unref(recording->slices);
    g_free(recording);
}

const GPtrArray *recording_slices(const Recording *recording)
{
    return recording->slices;
}

const GArray *recording_of(const Recording *recording, const ApiFunction *function)
{
    const GArray *sightings = g_hash_table_lookup(recording->by_function, function);
    return sightings ? sightings : g_hash_table_lookup(recording->by_function, NULL);
}
