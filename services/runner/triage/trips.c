#include "runner/triage/trips.h"

#include "calls/emit.h"
#include "calls/trips.h"

static size_t document_size(const GString *input)
{
    return input->len - MIN(input->len, TRIP_SEAL_BYTES);
}

Calls *trips_calls(const Api *api, const Report *report, const GString *input)
{
    Calls *calls = calls_new(api);
    for (guint i = 0; i < report->stack->len; i++) {
        const char *name = ((const Frame *)report->stack->pdata[i])->function;
        calls_add(calls, call_new(calls, ACT_CALL, name))->function =
            api ? api_function(api, name) : NULL;
    }
    Value *document = call_ensure_value(calls, calls_at(calls, 0), "document");
    document->marks = MARK_DOCUMENT;
    document->bytes = g_bytes_new(input->str, document_size(input));
    return calls;
}

char *trips_program(const Crash *crash)
{
    size_t size = document_size(crash->input);
    json_each (pair, json_get(crash->trips, "pairs")) {
        if (!g_str_equal(json_get_text(pair, "seal"), crash->input->str + size))
            continue;
        g_auto(Emitter) file = {0};
        emitter_open(&file, crash->api);
        GString *program = g_string_new(json_get_text(pair, "program"));
        const char *literal = emit_literal(&file, crash->input->str, size);
        g_string_replace(program, TRIPS_DOCUMENT, emit_text(&file, "%s, %zu", literal, size), 1);
        return g_string_free(program, false);
    }
    return NULL;
}
