/* finding.json, for programs that show or patch a finding. */
#include "runner/triage/finding.h"

#include "runner/triage/sequence.h"

#define SCHEMA_VERSION 1
#define MAX_FRAMES 32

static const char *const owners[] = {
    [OWNER_SYSTEM] = "system",
    [OWNER_HARNESS] = "harness",
    [OWNER_LIBRARY] = "library",
};

static const char *const replays[] = {
    [REPLAY_CRASHED] = "crashed",
    [REPLAY_SURVIVED] = "survived",
    [REPLAY_CUT_SHORT] = "cut_short",
    [REPLAY_LEFT_OUT] = "left_out",
};

static Json *frame_row(const Frame *frame)
{
    Json *row = json_object();
    json_set_text(row, "function", frame->function);
    json_set_text(row, "file", frame->file);
    json_set_number(row, "line", frame->line);
    json_set_text(row, "owner", owners[frame->owner]);
    Json *source = json_set(row, "source", json_array());
    for (int i = 0; frame->excerpt && frame->excerpt[i]; i++) {
        Json *line = json_append(source, json_object());
        json_set_number(line, "line", frame->first_line + i);
        json_set_text(line, "text", frame->excerpt[i]);
    }
    return row;
}

static Json *stack_rows(const GPtrArray *stack)
{
    Json *rows = json_array();
    guint shown = MIN(stack_telling_length(stack), MAX_FRAMES);
    for (guint i = 0; i < shown; i++)
        json_append(rows, frame_row(stack->pdata[i]));
    return rows;
}

Json *finding_calls(const Finding *finding)
{
    Json *rows = json_array();
    const Calls *calls = finding->crash->calls;
    const Call *last = NULL;
    Json *row = NULL;
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        if (call_is_block(call) || (call->act == ACT_RELEASE && !call->function))
            continue;
        if (!last || !g_str_equal(last->operation, call->operation)) {
            row = json_append(rows, json_object());
            json_set_text(row, "function", call_name(call));
            json_set_text(row, "prototype", call->function ? call->function->prototype : "");
            json_set_text(row, "operation", finding->crash->fuzzer->rules ? call->operation : "");
        }
        json_add_number(row, "times", 1);
        last = call;
    }
    return rows;
}

Json *finding_document(const Finding *finding)
{
    const Report *report = finding->crash->report;
    g_autoptr(Json) row = finding_row(finding);
    Json *document = json_object();
    json_set_number(document, "schema_version", SCHEMA_VERSION);
    json_update(document, row);
    json_set_bool(document, "repaired", finding->repaired);
    json_set_text(document, "program_text", finding->program ? finding->program : "");
    json_set_text(document, "meaning", report->info->meaning);
    json_set_text(document, "assertion", report->assertion);
    json_set_text(document, "replay", replays[finding->crash->replay]);
    json_set_number(document, "input_bytes", (double)finding->crash->input->len);
    json_set_bool(document, "by_recording", finding->by_recording);
    json_set_number(document, "listed_inputs", (double)sequence_count_in(finding->crash->input));
    json_set_number(document, "found_bytes", (double)finding->crash->found_size);
    json_set(document, "calls", finding_calls(finding));
    json_set(document, "stack", stack_rows(report->stack));
    json_set(document, "freed", stack_rows(report->freed));
    json_set(document, "allocated", stack_rows(report->allocated));
    json_set(document, "failed", stack_rows(report->failed));
    json_set_text(document, "report", report->text);
    return document;
}
