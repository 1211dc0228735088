#include "workflow/baseline.h"

#include "workflow/findings.h"

#include <string.h>

#define MARK VERDICT_POSSIBLE ":"

static void add(Json *baseline, const Json *finding, const char *text)
{
    g_autofree char *entry =
        g_strconcat(finding_has_verdict(finding, VERDICT_POSSIBLE) ? MARK : "", text, NULL);
    json_append(baseline, json_string(entry));
}

void baseline_add(Json *baseline, const Json *finding)
{
    if (!finding_is_reported(finding))
        return;
    if (!json_has_text(json_get(finding, "fingerprints"), json_get_text(finding, "id")))
        add(baseline, finding, json_get_text(finding, "id"));
    json_each (fingerprint, json_get(finding, "fingerprints"))
        add(baseline, finding, json_text(fingerprint));
}

bool baseline_has(const Json *baseline, const Json *finding)
{
    g_autoptr(Json) texts = json_array();
    json_each (entry, baseline) {
        bool is_marked = g_ascii_strncasecmp(json_text(entry), MARK, strlen(MARK)) == 0;
        if (!is_marked || !finding_has_verdict(finding, VERDICT_BUG))
            json_append(texts, json_string(json_text(entry) + (is_marked ? strlen(MARK) : 0)));
    }
    return crashes_share_fingerprint(finding, texts);
}
