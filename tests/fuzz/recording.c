/* An api.json, a NUL, and the log of a program that called that API. */
#include "support/fuzz.h"

#include "calls/calls.h"
#include "recorder/collection.h"
#include "recorder/slice.h"

#include <string.h>

static void check_slice(const char *text, const Api *api)
{
    g_autoptr(Calls) calls = calls_read(text, api);
    g_assert_cmpuint(calls->calls->len, <=, MAX_SLICE_ACTIONS);
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            g_assert_true(value->form != VALUE_OBJECT || calls_maker(calls, value->number, NULL));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *model = fuzz_text(data, size);
    g_autoptr(Json) document = json_parse(model, -1, NULL);
    g_autoptr(Api) api = document ? api_from_json(document, NULL) : NULL;
    size_t start = strlen(model) + 1;
    if (!api || start > size || strstr(model, CALLS_TRACE_PREFIX))
        return 0;
    g_autoptr(Collection) collection = collection_new(api);
    collection_add_log(collection, data + start, size - start);
    g_auto(Recorded) recorded = collection_finish(collection);
    g_auto(GStrv) slices = g_strsplit(recorded.calls->str, CALLS_TRACE_PREFIX "records ", -1);
    for (char **slice = slices; *slice; slice++)
        check_slice(*slice, api);
    return 0;
}
