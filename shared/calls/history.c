#include "calls/history.h"

guint calls_position(const Calls *calls, const Call *call)
{
    guint position = 0;
    g_ptr_array_find(calls->calls, call, &position);
    return position;
}

bool call_is_given(const Call *call, gint64 object)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_OBJECT && value->number == object)
            return true;
    }
    return false;
}

bool call_takes_bytes(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_FILE || (value->bytes && value->form != VALUE_ROOM))
            return true;
    }
    return false;
}

const Call *calls_previous_on(const Calls *calls, const Call *call, gint64 object)
{
    for (guint i = calls_position(calls, call); i-- > 0;) {
        if (call_is_given(calls_at(calls, i), object))
            return calls_at(calls, i);
    }
    return calls_maker(calls, object, NULL);
}
