/* Where the source leaves a parameter or a result in doubt, what the library's programs do decides.
 */
#include "contract/contract.h"

/* What was passed for one parameter, over all its recorded calls. */
typedef struct {
    int texts, others;
    bool is_null;      /* in a call that succeeded */
    bool has_lengths;  /* its texts differ in that */
    bool is_unbounded; /* one of them had no terminator */
    bool is_filled;    /* the call has left something there */
    bool is_released;  /* that, by the program */
    bool is_set_up;    /* a struct that held nothing, by a call that succeeded */
} Passed;

static Passed passed_for(const GArray *sightings, const char *label)
{
    Passed passed = {0};
    size_t length = 0;
    for (guint i = 0; i < sightings->len; i++) {
        const Call *call = g_array_index(sightings, Sighting, i).call;
        const Value *value = call_value(call, label);
        const Product *product = call_product(call, label);
        passed.is_filled |= product != NULL;
        passed.is_set_up |= product && !value && !call->has_failed;
        passed.is_released |= product && product->is_owned;
        if (value && value->form == VALUE_BYTES && value->bytes) {
            passed.has_lengths |= passed.texts++ && length != g_bytes_get_size(value->bytes);
            passed.is_unbounded |= !(value->marks & MARK_TERMINATED);
            length = g_bytes_get_size(value->bytes);
        } else if (value) {
            passed.is_null |= value->form == VALUE_NULL && !call->has_failed;
            passed.others += value->form != VALUE_NULL;
        }
    }
    return passed;
}

static bool is_unsized(const ApiParameter *parameter)
{
    return (parameter->role == ROLE_BYTES || parameter->role == ROLE_OUTPUT ||
            parameter->role == ROLE_ARRAY) &&
           parameter->partner == API_NO_PARTNER && !parameter->type.extent;
}

static ApiRole role_by(const ApiParameter *parameter, Passed passed)
{
    const ApiType *type = &parameter->type;
    /* Four bytes that are always four may only look like a string. */
    bool is_string = passed.has_lengths && !passed.is_unbounded && !passed.others &&
                     api_is_memory(type) && type->is_const;
    if (parameter->role == ROLE_PATH)
        return is_string && !(parameter->uses & USE_PATH) ? ROLE_STRING : ROLE_PATH;
    if (!type->pointers || type->is_reference ||
        (parameter->role != ROLE_UNKNOWN && !is_unsized(parameter)))
        return parameter->role;
    if (type->pointers == 2 && passed.is_filled)
        return ROLE_RESULT;
    bool is_only_kept = type->kind == KIND_VOID && passed.others &&
                        !(parameter->uses & (USE_READ | USE_WRITTEN | USE_FREED));
    return is_string                        ? ROLE_STRING
           : passed.is_null || is_only_kept ? ROLE_CONTEXT
                                            : parameter->role;
}

static const ApiType *callback_type(const Api *api, const Call *call, const char *label)
{
    const ApiParameter *parameter = call->function ? call_parameter(call, label) : NULL;
    const ApiRecord *record = call->act == ACT_MAKE ? api_record(api, call->detail) : NULL;
    for (guint i = 0; record && i < record->fields->len; i++) {
        const ApiField *field = record->fields->pdata[i];
        if (g_str_equal(field->name, label))
            return &field->type;
    }
    return parameter ? &parameter->type : NULL;
}

static void learn_answers(const Api *api, const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        const ApiType *type = value->marks & (MARK_ANSWERS_ZERO | MARK_ANSWERS_ONE)
                                  ? callback_type(api, call, value->label)
                                  : NULL;
        if (type && type->parts->len)
            ((ApiParameter *)type->parts->pdata[0])->success =
                value->marks & MARK_ANSWERS_ONE ? SUCCESS_NONZERO : SUCCESS_ZERO;
    }
}

void contract_learn(Api *api, const Recording *recording)
{
    const GPtrArray *slices = recording_slices(recording);
    for (guint i = 0; i < slices->len; i++) {
        const Calls *slice = slices->pdata[i];
        for (guint j = 0; j < slice->calls->len; j++)
            learn_answers(api, calls_at(slice, j));
    }
    for (guint i = 0; i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        const GArray *sightings = recording_of(recording, function);
        for (int j = 0; sightings->len && j < api_arity(function); j++) {
            ApiParameter *parameter = api_parameter(function, j);
            Passed passed = passed_for(sightings, call_label(function, j));
            parameter->role = role_by(parameter, passed);
            if (parameter->role == ROLE_OBJECT && passed.is_set_up)
                parameter->uses |= USE_CLEARED;
            if (parameter->ownership == OWNERSHIP_UNKNOWN && passed.is_released)
                parameter->ownership = OWNERSHIP_CALLER;
        }
        if (function->ownership == OWNERSHIP_UNKNOWN &&
            passed_for(sightings, LABEL_RESULT).is_released)
            function->ownership = OWNERSHIP_CALLER;
    }
}
