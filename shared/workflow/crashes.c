#include "workflow/crashes.h"

#include "workflow/candidate.h"

#include <math.h>

static Json *find_finding(const Json *state, const char *id)
{
    json_each (finding, json_get(state, "findings")) {
        if (g_str_equal(json_get_text(finding, "id"), id))
            return finding;
    }
    return NULL;
}

bool crashes_are_repaired(const Json *state, const char *signature)
{
    return json_get_bool(json_get(json_get(state, "crashes"), signature), "repaired");
}

bool crashes_are_settled(const Json *state, const char *signature)
{
    return json_get(json_get(state, "crashes"), signature) &&
           !crashes_are_repaired(state, signature);
}

static bool needs_verdict(const Json *state, const char *fuzzer, const Json *crash)
{
    const char *signature = json_get_text(crash, "signature");
    if (!json_get(json_get(state, "crashes"), signature))
        return true;
    bool clears_candidate =
        !candidate_is(state, fuzzer) || g_str_equal(json_get_text(crash, "blame"), BLAME_LIBRARY);
    return clears_candidate && crashes_are_repaired(state, signature) &&
           *json_get_text(crash, "artifact");
}

bool crashes_record(Json *state, const char *fuzzer, const Json *crash)
{
    bool is_new = needs_verdict(state, fuzzer, crash);
    double hits = fmax(json_get_number(crash, "hits"), 1);
    Json *known =
        json_ensure_object(json_ensure_object(state, "crashes"), json_get_text(crash, "signature"));
    json_add_number(known, "hits", hits);
    Json *finding = find_finding(state, json_get_text(known, "finding"));
    if (finding)
        json_add_number(finding, "hits", hits);
    if (!is_new)
        return false;

    Json *input = json_append(json_ensure_array(state, "untriaged"), json_copy(crash));
    json_remove(input, "hits");
    json_set_text(input, "fuzzer", fuzzer);
    if (g_str_equal(json_get_text(crash, "blame"), BLAME_HARNESS)) {
        json_set_bool(known, "repaired", true);
    } else {
        json_remove(known, "repaired");
        Json *record = json_ensure_object(json_ensure_object(state, "fuzzers"), fuzzer);
        json_append(json_ensure_array(record, "artifacts"), json_copy(json_get(crash, "artifact")));
    }
    return true;
}

void crashes_record_finding(Json *state, const char *signature, const Json *reported)
{
    const char *id = json_get_text(reported, "id");
    Json *crash = json_ensure_object(json_ensure_object(state, "crashes"), signature);
    bool is_counted = g_str_equal(json_get_text(crash, "finding"), id);
    json_set_text(crash, "finding", id);

    /* Two signatures can be one finding. */
    Json *finding = find_finding(state, id);
    double hits =
        json_get_number(finding, "hits") + (is_counted ? 0 : json_get_number(crash, "hits"));
    bool stands = finding && json_get_bool(reported, "repaired");
    if (!finding)
        finding = json_append(json_ensure_array(state, "findings"), json_object());
    if (!stands) {
        json_remove(finding, "repaired");
        json_update(finding, reported);
    }
    json_set_number(finding, "hits", hits);
}
