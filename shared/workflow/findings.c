#include "workflow/findings.h"

#include "base/text.h"

bool finding_has_verdict(const Json *finding, const char *verdict)
{
    return g_str_equal(json_get_text(finding, "verdict"), verdict);
}

bool finding_is_reported(const Json *finding)
{
    return verdict_is_reported(json_get_text(finding, "verdict"));
}

void finding_complete(Json *finding)
{
    const char *const *keys =
        STRINGS("assumption", "if_true", "if_false", "program", "introduced_by", "provenance");
    for (; *keys; keys++) {
        if (!json_get(finding, *keys))
            json_set_text(finding, *keys, "");
    }
    json_set_bool(finding, "introduced", json_get_bool(finding, "introduced"));
}

int findings_count(const Json *findings, const char *verdict)
{
    int count = 0;
    json_each (finding, findings)
        count += finding_has_verdict(finding, verdict);
    return count;
}

int findings_count_new(const Json *findings, const char *verdict)
{
    int count = 0;
    json_each (finding, findings)
        count += finding_has_verdict(finding, verdict) && !json_get_bool(finding, "known");
    return count;
}

int findings_count_failing(const Json *findings)
{
    int count = findings_count_new(findings, VERDICT_BUG);
    json_each (finding, findings)
        count +=
            finding_has_verdict(finding, VERDICT_POSSIBLE) && json_get_bool(finding, "introduced");
    return count;
}

const char *finding_standing(const Json *finding)
{
    return json_get_bool(finding, "introduced")    ? ", brought by the change"
           : *json_get_text(finding, "provenance") ? ", at the base too"
           : json_get_bool(finding, "known")       ? ", in the baseline"
                                                   : "";
}

static Json *group_for(Json *groups, const char *assumption)
{
    json_each (group, groups) {
        if (g_str_equal(json_get_text(group, "assumption"), assumption))
            return group;
    }
    Json *added = json_append(groups, json_object());
    json_set_text(added, "assumption", assumption);
    return added;
}

static void join_group(Json *groups, const Json *finding)
{
    Json *group = group_for(groups, json_get_text(finding, "assumption"));
    for (const Settlement *way = findings_settlements(); way->key; way++) {
        Json *items = json_ensure_array(group, way->key);
        const char *item = json_get_text(finding, way->key);
        if (*item && !json_has_text(items, item))
            json_append(items, json_string(item));
    }
    json_append(json_ensure_array(group, "findings"), json_copy(finding));
}

Json *findings_by_assumption(const Json *findings)
{
    Json *groups = json_array();
    for (int known = 0; known <= 1; known++) {
        json_each (finding, findings) {
            if (finding_has_verdict(finding, VERDICT_POSSIBLE) &&
                json_get_bool(finding, "known") == known)
                join_group(groups, finding);
        }
    }
    return groups;
}

const Settlement *findings_settlements(void)
{
    static const Settlement ways[] = {
        {"if_true", "If it holds"},
        {"if_false", "If it does not hold"},
        {NULL},
    };
    return ways;
}
