#include "planner/summary/findings.h"

#include "base/text.h"

#include <string.h>

#define MAX_PROGRAM_CHARACTERS 8000

/* Gravest first, and in step with each other. */
static const char *const verdicts[] = {VERDICT_BUG, VERDICT_POSSIBLE, VERDICT_HARNESS,
                                       VERDICT_UNREPRODUCIBLE, NULL};
static const char *const bundles[] = {"challenge_bundle", "challenge_bundle", "false_positive",
                                      "unreproducible", NULL};

static int rank_in(const char *const *words, const Json *finding, const char *key)
{
    int rank = text_index(words, json_get_text(finding, key));
    return rank < 0 ? (int)g_strv_length((char **)words) : rank;
}

static int by_gravity(const void *left, const void *right)
{
    const Json *a = *(const Json *const *)left;
    const Json *b = *(const Json *const *)right;
    const char *const *severities = STRINGS("high", "medium", "low");
    int order = json_get_bool(a, "repaired") - json_get_bool(b, "repaired");
    order = order ? order : rank_in(verdicts, a, "verdict") - rank_in(verdicts, b, "verdict");
    order = order ? order : json_get_bool(a, "known") - json_get_bool(b, "known");
    return order ? order : rank_in(severities, a, "severity") - rank_in(severities, b, "severity");
}

Json *findings_ranked(const JobState *state)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    json_each (finding, state->findings)
        g_ptr_array_add(rows, finding);
    g_ptr_array_sort(rows, by_gravity); /* which is stable */

    Json *ranked = json_array();
    for (guint i = 0; i < rows->len; i++) {
        Json *row = json_append(ranked, json_copy(rows->pdata[i]));
        if (!json_get(row, "patch"))
            json_set(row, "patch", json_null());
        json_set_bool(row, "repaired", json_get_bool(row, "repaired"));
        json_set_bool(row, "known", json_get_bool(row, "known"));
        json_ensure_array(row, "fingerprints");
        finding_complete(row);
    }
    return ranked;
}

const Json *findings_gravest(const Json *ranked)
{
    const Json *first = json_first(ranked);
    return json_get_bool(first, "repaired") || finding_has_verdict(first, VERDICT_SUPPRESSED)
               ? NULL
               : first;
}

char *finding_location(const Json *finding)
{
    const char *file = json_get_text(finding, "file");
    int line = json_get_int(finding, "line");
    return line > 0 ? g_strdup_printf("%s:%d", file, line) : g_strdup(file);
}

const char *finding_program_name(const Json *finding)
{
    const char *slash = strrchr(json_get_text(finding, "program"), '/');
    return slash ? slash + 1 : NULL;
}

char *finding_program_text(const Json *detail)
{
    const char *text = json_get_text(detail, "program_text");
    return *text ? text_printable(text, -1, MAX_PROGRAM_CHARACTERS) : NULL;
}

const char *finding_bundle(const Json *finding)
{
    return bundles[rank_in(verdicts, finding, "verdict")];
}

const char *const *findings_bundles(void)
{
    return bundles;
}

const FindingStack *findings_stacks(void)
{
    static const FindingStack stacks[] = {
        {"stack", "Stack"},
        {"freed", "Where the memory was freed"},
        {"allocated", "Where the memory was allocated"},
        {"failed", "Where an allocation was made to fail"},
        {NULL},
    };
    return stacks;
}
