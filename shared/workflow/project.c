#include "workflow/project.h"

#include "base/text.h"
#include "workflow/conclusion.h"
#include "workflow/findings.h"

#define MAX_HEADS 16
#define MAX_ENTRIES 1000
#define FIXED "fixed"

void project_brief(Json *spec, const Json *heads, const Json *findings)
{
    JobSpec view = spec_view(spec);
    /* A counted job runs the same inputs every time. */
    json_each (head, view.fresh || view.fuzz_runs ? NULL : heads)
        json_append(json_ensure_array(spec, "earlier"), json_copy(json_get(head, "folder")));
    json_each (entry, findings) {
        if (*json_get_text(entry, "decision"))
            json_append(json_ensure_array(spec, "decided"), json_copy(json_get(entry, "id")));
    }
}

Json *project_finding(const Json *findings, const char *id)
{
    json_each (entry, findings) {
        if (g_str_equal(json_get_text(entry, "id"), id))
            return entry;
    }
    return NULL;
}

static Json *find_same(const Json *findings, const Json *row)
{
    json_each (entry, findings) {
        if (crashes_share_fingerprint(row, json_get(entry, "fingerprints")))
            return entry;
    }
    return project_finding(findings, json_get_text(row, "id"));
}

static bool is_fixed(const Json *entry)
{
    return g_str_equal(json_get_text(entry, "state"), FIXED);
}

const char *project_standing(const Json *entry)
{
    if (is_fixed(entry))
        return FIXED;
    if (*json_get_text(entry, "decision"))
        return json_get_text(entry, "decision");
    return json_get_bool(entry, "is_suppressed") ? PROJECT_ACCEPTED : json_get_text(entry, "state");
}

static void describe(Json *entry, const ProjectJob *job, const Json *row)
{
    bool is_suppressed = finding_has_verdict(row, VERDICT_SUPPRESSED);
    const char *const *key = STRINGS("kind", "severity", "function", "file", "line", "fuzzer");
    for (; *key; key++)
        json_set(entry, *key, json_copy(json_get(row, *key)));
    /* A suppressed row has lost its verdict, which is needed again if the decision is withdrawn. */
    for (key = STRINGS("verdict", "if_false"); *key; key++) {
        if (!is_suppressed || !json_get(entry, *key))
            json_set_text(entry, *key, json_get_text(row, *key));
    }
    crashes_add_fingerprints(entry, row);
    json_set_bool(entry, "is_suppressed", is_suppressed && !*json_get_text(entry, "decision"));
    json_set_text(entry, "last_job", job->id);
    json_set_text(entry, "last_id", json_get_text(row, "id"));
    json_set_text(entry, "ref", job->spec.ref);
    json_set_text(entry, "commit", json_get_text(state_facts(job->state, NODE_INIT), "commit"));
    json_set_number(entry, "last_seen", job->now);
}

const Json *project_note(Json *findings, const ProjectJob *job, const Json *row, bool *is_news)
{
    *is_news = false;
    /* What a change brings is no part of the project until it is merged. */
    if (*job->spec.base ||
        !(finding_is_reported(row) || finding_has_verdict(row, VERDICT_SUPPRESSED)))
        return NULL;
    Json *entry = find_same(findings, row);
    if (!entry && json_length(findings) >= MAX_ENTRIES)
        return NULL;
    bool was_open_bug = finding_has_verdict(entry, VERDICT_BUG) && !is_fixed(entry);
    if (!entry) {
        entry = json_append(findings, json_object());
        json_set_text(entry, "id", json_get_text(row, "id"));
        json_set_text(entry, "state", "new");
        json_set_text(entry, "first_job", job->id);
        json_set_number(entry, "first_seen", job->now);
    } else if (is_fixed(entry)) {
        json_set_text(entry, "state", "back_again");
    } else if (!g_str_equal(json_get_text(entry, "last_job"), job->id)) {
        json_set_text(entry, "state", "known");
    }
    describe(entry, job, row);
    *is_news = finding_has_verdict(row, VERDICT_BUG) && !was_open_bug &&
               !*json_get_text(entry, "decision");
    return entry;
}

/* The job has run the finding's input on a later source of the same branch, and judged all. */
static bool shows_fixed(const ProjectJob *job, const Json *entry)
{
    const char *commit = json_get_text(state_facts(job->state, NODE_INIT), "commit");
    bool may_be_edited = *job->spec.source == '/' && !*job->spec.ref;
    return !is_fixed(entry) && !g_str_equal(json_get_text(entry, "last_job"), job->id) &&
           json_has_text(job->spec.earlier, json_get_text(entry, "kept_in")) &&
           g_str_equal(json_get_text(entry, "ref"), job->spec.ref) &&
           (may_be_edited || !g_str_equal(json_get_text(entry, "commit"), commit)) &&
           !*job->spec.base && !json_first(job->spec.targets) &&
           state_fuzzer(job->state, json_get_text(entry, "fuzzer"))->executions > 0;
}

/* Which fuzzers the job has: "" for all. */
static char *scope_of(const JobSpec *spec)
{
    g_autofree char *targets = json_first(spec->targets) ? json_print(spec->targets) : NULL;
    g_autofree char *digest =
        targets ? g_compute_checksum_for_string(G_CHECKSUM_SHA1, targets, -1) : NULL;
    return g_strconcat(g_str_equal(spec->harnesses, "both") ? "" : spec->harnesses, digest, NULL);
}

/*
 * Returns the folders that the job takes the place of. One with only some of the fuzzers has left
 * the others' inputs where they were, and one that has failed may have left any.
 */
static Json *replace_heads(Json *heads, const ProjectJob *job, bool is_whole)
{
    Json *taken = json_array();
    g_autofree char *scope = scope_of(&job->spec);
    for (Json *head = json_first(heads), *next = NULL; head; head = next) {
        next = head->next;
        const char *folder = json_get_text(head, "folder");
        bool is_covered = is_whole && json_has_text(job->spec.earlier, folder) &&
                          (!*scope || g_str_equal(scope, json_get_text(head, "scope")));
        if (!is_covered && !g_str_equal(folder, job->folder))
            continue;
        json_append(taken, json_string(folder));
        json_free(json_detach(heads, head));
    }
    Json *own = json_append(heads, json_object());
    json_set_text(own, "folder", job->folder);
    json_set_text(own, "scope", scope);
    if (json_length(heads) > MAX_HEADS)
        json_free(json_detach(heads, json_first(heads)));
    return taken;
}

Json *project_conclude(Json *heads, Json *findings, const ProjectJob *job)
{
    Json *fixed = json_array();
    if (!conclusion_has_fuzzed(job->state))
        return fixed;
    g_auto(Conclusion) conclusion = conclusion_of(job->state, NULL);
    bool is_whole = !*conclusion.failure.message;
    g_autoptr(Json) taken = replace_heads(heads, job, is_whole);
    json_each (entry, findings) {
        if (is_whole && shows_fixed(job, entry)) {
            json_set_text(entry, "state", FIXED);
            json_append(fixed, json_copy(json_get(entry, "id")));
        }
        if (g_str_equal(json_get_text(entry, "last_job"), job->id) ||
            json_has_text(taken, json_get_text(entry, "kept_in")))
            json_set_text(entry, "kept_in", job->folder);
    }
    return fixed;
}
