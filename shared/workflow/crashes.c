#include "workflow/crashes.h"

#include "base/text.h"

#include <math.h>

#define MAX_FINGERPRINTS 16

bool verdict_is_reported(const char *verdict)
{
    return g_str_equal(verdict, VERDICT_BUG) || g_str_equal(verdict, VERDICT_POSSIBLE);
}

Json *crashes_finding(const JobState *state, const char *id)
{
    json_each (finding, state->findings) {
        if (g_str_equal(json_get_text(finding, "id"), id))
            return finding;
    }
    return NULL;
}

bool crashes_are_fault_of(const JobState *state, const char *signature, const char *fuzzer)
{
    const CrashRecord *known = state_crash(state, signature);
    return known->repaired &&
           (state_is_operations(state, fuzzer) || json_has_text(known->culprits, fuzzer));
}

bool crashes_are_settled(const JobState *state, const char *signature)
{
    const CrashRecord *known = state_crash(state, signature);
    return *known->name && !known->repaired;
}

static bool needs_verdict(const JobState *state, const char *fuzzer, const Json *crash)
{
    const CrashRecord *known = state_crash(state, json_get_text(crash, "signature"));
    if (!*known->name)
        return true;
    bool clears_harness = !crashes_are_fault_of(state, known->name, fuzzer) ||
                          (json_get(crash, "cured") && !json_get_bool(crash, "cured"));
    return clears_harness && known->repaired && *json_get_text(crash, "artifact");
}

bool crashes_record(JobState *state, const char *fuzzer, const Json *crash)
{
    bool is_new = needs_verdict(state, fuzzer, crash);
    double hits = fmax(json_get_number(crash, "hits"), 1);
    CrashRecord *known = state_add_crash(state, json_get_text(crash, "signature"));
    known->hits += hits;
    Json *finding = crashes_finding(state, known->finding);
    if (finding)
        json_add_number(finding, "hits", hits);
    if (!is_new)
        return false;

    Json *input = json_append(state->untriaged, json_copy(crash));
    json_remove(input, "hits");
    json_set_text(input, "fuzzer", fuzzer);
    known->repaired = json_get_bool(crash, "cured");
    if (!known->repaired)
        json_append(state_add_fuzzer(state, fuzzer)->artifacts,
                    json_copy(json_get(crash, "artifact")));
    return true;
}

void crashes_record_finding(JobState *state, const char *signature, const Json *reported)
{
    const char *id = json_get_text(reported, "id");
    CrashRecord *crash = state_add_crash(state, signature);
    bool is_counted = g_str_equal(crash->finding, id);
    crash->finding = state_text(state, id);

    /* Two signatures can be one finding. */
    Json *finding = crashes_finding(state, id);
    double hits = json_get_number(finding, "hits") + (is_counted ? 0 : crash->hits);
    bool stands = finding && json_get_bool(reported, "repaired");
    if (!finding)
        finding = json_append(state->findings, json_object());
    if (!stands) {
        json_remove(finding, "repaired");
        json_update(finding, reported);
    }
    json_set_number(finding, "hits", hits);
}

void crashes_record_settled(JobState *state, const Json *input, bool is_settled)
{
    const char *signature = json_get_text(input, "signature");
    const char *fuzzer = json_get_text(input, "fuzzer");
    if (!*state_crash(state, signature)->name)
        return;
    CrashRecord *crash = state_add_crash(state, signature);
    crash->repaired = !is_settled;
    if (!is_settled && !json_has_text(crash->culprits, fuzzer))
        json_append(crash->culprits, json_string(fuzzer));
}

/* Least first. A suppression is the user's word on the fault, whichever way it was reached. */
static int rank_of(const Json *row)
{
    const char *const *verdicts = STRINGS(VERDICT_UNREPRODUCIBLE, VERDICT_HARNESS, VERDICT_POSSIBLE,
                                          VERDICT_BUG, VERDICT_SUPPRESSED);
    return json_get_bool(row, "repaired") ? -1
                                          : text_index(verdicts, json_get_text(row, "verdict"));
}

static bool is_librarys(const Json *row)
{
    const char *verdict = json_get_text(row, "verdict");
    return verdict_is_reported(verdict) || g_str_equal(verdict, VERDICT_SUPPRESSED);
}

const Json *crashes_find_same(const JobState *state, const Json *row)
{
    json_each (other, state->findings) {
        if (is_librarys(row) && is_librarys(other) &&
            crashes_share_fingerprint(row, json_get(other, "fingerprints")))
            return other;
    }
    return crashes_finding(state, json_get_text(row, "id"));
}

bool crashes_outranks(const Json *row, const Json *earlier)
{
    return rank_of(row) > rank_of(earlier);
}

/* People write baselines too, so letter case does not count. */
static bool lists(const Json *ids, const char *id)
{
    json_each (listed, ids) {
        if (g_ascii_strcasecmp(json_text(listed), id) == 0)
            return true;
    }
    return false;
}

static bool has_form(const Json *entry, const char *pattern)
{
    return g_regex_match_simple(pattern, json_text(entry), G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The id of a function stands for one fault in it, where a fingerprint follows that says which. */
static bool is_narrowed(const Json *entry)
{
    return !has_form(entry, "^(access|release)-") && has_form(entry->next, "^(access|cause)-");
}

bool crashes_share_fingerprint(const Json *row, const Json *fingerprints)
{
    json_each (entry, fingerprints) {
        const char *text = json_text(entry);
        if (lists(json_get(row, "aliases"), text)
                ? !is_narrowed(entry)
                : lists(json_get(row, "fingerprints"), text) ||
                      g_ascii_strcasecmp(json_get_text(row, "id"), text) == 0)
            return true;
    }
    return false;
}

static void add_new(Json *list, const Json *texts, const Json *but)
{
    json_each (text, texts) {
        if (!lists(list, json_text(text)) && !lists(but, json_text(text)) &&
            json_length(list) < MAX_FINGERPRINTS)
            json_append(list, json_copy(text));
    }
}

void crashes_add_fingerprints(Json *row, const Json *other)
{
    const Json *given = is_librarys(other) ? other : NULL;
    Json *aliases = json_ensure_array(row, "aliases");
    add_new(aliases, json_get(given, "aliases"), NULL);
    /* A stored row may have an alias for a fingerprint, by which it would take in other causes. */
    Json *fingerprints = json_array();
    add_new(fingerprints, json_get(row, "fingerprints"), aliases);
    add_new(fingerprints, json_get(given, "fingerprints"), aliases);
    json_set(row, "fingerprints", fingerprints);
}
