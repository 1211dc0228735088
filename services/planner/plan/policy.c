#include "planner/plan/policy.h"

#include "base/text.h"

#include <string.h>

/* The value of a "Label: value" line, even as a list item or with emphasis; NULL for other lines.
 */
static char *value_of(const char *line, const char *label)
{
    g_autofree char *pattern =
        g_strdup_printf("^[\\s*_`>+-]*%s[\\s*_`]*:[\\s*_`]*(.*?)[\\s*_`.]*$", label);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool read_action(const char *value, Policy *policy, GError **error)
{
    int found = text_index(STRINGS("fix", "report-only", "report only", "report_only"), value);
    if (found < 0)
        return fail(error, FAULT_INVALID,
                    "fuzz/PLAN.md has the crash policy \"%.40s\"; write fix or report-only", value);
    policy->fix_on_crash = found == 0;
    return true;
}

static bool read_rounds(const char *value, Policy *policy, GError **error)
{
    guint64 rounds = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 0, POLICY_MAX_FIX_ROUNDS, &rounds, NULL))
        return fail(error, FAULT_INVALID,
                    "fuzz/PLAN.md has \"%.40s\" fix rounds; write a number from 0 to %d", value,
                    POLICY_MAX_FIX_ROUNDS);
    policy->max_fix_rounds = (int)rounds;
    return true;
}

bool policy_read(const char *page, Policy *policy, GError **error)
{
    /* No line of such a page would match, and its policy would be passed over in silence. */
    if (g_str_has_prefix(page, "\xFF\xFE") || g_str_has_prefix(page, "\xFE\xFF"))
        return fail(error, FAULT_INVALID, "fuzz/PLAN.md is in UTF-16; write it as UTF-8");
    g_auto(GStrv) lines = text_lines(page);
    for (char **line = lines; *line; line++) {
        if (!strchr(*line, ':') || **line == '|')
            continue;
        g_autofree char *action = value_of(*line, "crash\\s+policy");
        g_autofree char *rounds = value_of(*line, "max\\s+fix\\s+rounds");
        if ((action && !read_action(action, policy, error)) ||
            (rounds && !read_rounds(rounds, policy, error)))
            return false;
    }
    return true;
}

void policy_write(GString *page, Policy policy)
{
    g_string_append_printf(page, "Crash policy: %s\n\nMax fix rounds: %d\n",
                           policy.fix_on_crash ? "fix" : "report-only", policy.max_fix_rounds);
}
