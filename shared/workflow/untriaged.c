#include "workflow/untriaged.h"

#include "workflow/candidate.h"
#include "workflow/crashes.h"

static void add(Json *rows, const char *signature, const char *fuzzer, const Json *crash)
{
    json_each (row, rows) {
        if (g_str_equal(json_get_text(row, "signature"), signature))
            return;
    }
    const char *artifact = json_get_text(crash, "artifact");
    g_autofree char *name = g_path_get_basename(artifact);
    g_autofree char *input = g_build_filename(UNTRIAGED_INPUTS, name, NULL);
    Json *row = json_append(rows, json_object());
    json_set_text(row, "signature", signature);
    json_set_text(row, "fuzzer", fuzzer);
    json_set_text(row, "artifact", artifact);
    json_set_text(row, "input", *artifact ? input : "");
    json_set_text(row, "error", json_get_text(crash, "error"));
}

static void add_triage_input(Json *rows, const Json *input)
{
    add(rows, json_get_text(input, "signature"), json_get_text(input, "fuzzer"), input);
}

Json *untriaged_list(const Json *state, const Json *open)
{
    Json *rows = json_array();
    json_each (step, open) {
        if (g_str_equal(json_get_text(step, "node"), node_name(NODE_TRIAGE)))
            add_triage_input(rows, json_get(step, "input"));
    }
    json_each (input, json_get(state, "untriaged"))
        add_triage_input(rows, input);
    json_each (crash, json_get(candidate_of(state), "crashes")) {
        const char *signature = json_get_text(crash, "signature");
        if (!crashes_are_settled(state, signature))
            add(rows, signature, candidate_name(state), crash);
    }
    json_each (crash, json_get(state, "crashes")) {
        if (!json_get(crash, "finding"))
            add(rows, json_key(crash), "", NULL);
    }
    return rows;
}
