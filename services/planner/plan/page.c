#include "planner/plan/page.h"

#include "base/markdown.h"
#include "planner/language.h"
#include "planner/plan/choice.h"
#include "planner/plan/existing.h"
#include "planner/plan/omission.h"

void page_add_place(GString *page, const ApiFunction *function)
{
    g_autofree char *place = g_strdup_printf("%s:%d", function->file, function->line);
    g_string_append(page, "| ");
    markdown_code(page, function->name);
    g_string_append(page, " | ");
    markdown_code(page, place);
    g_string_append(page, " | ");
}

static void add_fuzzer(GString *page, const Means *means, const GPtrArray *group,
                       GHashTable *called)
{
    const Target *first = group->pdata[0];
    g_string_append(page, "\n### ");
    markdown_code(page, first->fuzzer);
    if (first->source) {
        g_string_append(page, "\n\nThe repository's own harness, ");
        markdown_code(page, first->source);
        g_string_append(page, ".\n");
        return;
    }
    means->traits->describe(page, means, group, called);
}

/* Those that take input come first, since they are the ones that a reader will miss. */
static void add_left_out(GString *page, const Means *means, GHashTable *called, const JobSpec *spec,
                         bool is_edited)
{
    const GPtrArray *functions = means->api->functions;
    if (g_hash_table_size(called) == functions->len)
        return;
    g_string_append(page, "\n## Left out\n\n| Function | Declared at | Because |\n"
                          "| --- | --- | --- |\n");
    for (int takes_input = 1; takes_input >= 0; takes_input--) {
        for (guint i = 0; i < functions->len; i++) {
            const ApiFunction *function = functions->pdata[i];
            if (api_takes_input(function) != takes_input || g_hash_table_contains(called, function))
                continue;
            g_autofree char *reason = choice_explain(means, function, spec, is_edited);
            page_add_place(page, function);
            markdown_text(page, reason);
            g_string_append(page, " |\n");
        }
    }
}

static void add_excluded(GString *page, const Json *names)
{
    if (json_first(names))
        g_string_append(page, "\n## Excluded by `" STEP_PREFERENCES_FILE "`\n\n");
    json_each (name, names) {
        g_string_append(page, "- ");
        markdown_code(page, json_text(name));
        g_string_append_c(page, '\n');
    }
}

static void add_problems(GString *page, const GPtrArray *problems)
{
    if (problems->len)
        g_string_append(page, "\n## Not indexed\n\n");
    for (guint i = 0; i < problems->len; i++) {
        g_string_append(page, "- Skipped: ");
        markdown_text(page, problems->pdata[i]);
        g_string_append_c(page, '\n');
    }
}

void page_add_surplus(GString *page, const GPtrArray *existing)
{
    if (existing->len > EXISTING_MAX)
        g_string_append_printf(page,
                               "\n## Harnesses left out\n\nA job takes the repository's first %d. "
                               "Name one of these with `--target`.\n\n",
                               EXISTING_MAX);
    for (guint i = EXISTING_MAX; i < existing->len; i++) {
        g_string_append(page, "- ");
        markdown_code(page, existing->pdata[i]);
        g_string_append_c(page, '\n');
    }
}

char *page_write(const Means *means, const GPtrArray *targets, Policy policy, const JobSpec *spec,
                 bool is_edited, Json **omissions)
{
    GString *page = g_string_new("# Fuzzing plan\n\n");
    policy_write(page, policy);
    g_string_append(
        page, "\nA resume reads back the two lines above: the policy is `fix` or "
              "`report-only`, and the rounds are for\neach finding. To change what is fuzzed, "
              "edit `" TARGETS_FILE "`.\n\n"
              "## Fuzzers\n\n"
              "The best come first. A target's reach is the cyclomatic complexity of all the "
              "code that it can call.\n");

    g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = targets_by_fuzzer(targets);
    for (guint i = 0; i < groups->len; i++)
        add_fuzzer(page, means, groups->pdata[i], called);
    add_left_out(page, means, called, spec, is_edited);
    add_excluded(page, means->excluded);
    add_problems(page, means->api->problems);
    if (omissions)
        *omissions = omissions_list(means, called, spec, is_edited);
    return g_string_free(page, false);
}
