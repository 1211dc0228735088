/*
 * What people write by hand: the environment, Kafka's properties, suppressions, the policy in
 * PLAN.md and the prompt file. Each reader puts what it has read into words, or fails.
 */
#include "support/fuzz.h"

#include "base/text.h"
#include "bus/kafka/properties.h"
#include "config/config.h"
#include "llm/prompts.h"
#include "planner/plan/policy.h"
#include "suppression/suppression.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef char *Reader(const char *text, GError **error);

static char *read_environment(const char *text, GError **error)
{
    g_auto(GStrv) lines = text_lines(text);
    g_autoptr(Config) config = config_load(lines, error);
    if (!config)
        return NULL;
    g_assert_true(g_strv_contains(STRINGS("auto", "docker", "bwrap"), config->sandbox));
    g_assert_true(config->lease_sec >= 2 && config->lease_sec <= 3600 && *config->output_dir);
    return g_strdup_printf("%s %d %s", config->sandbox, config->lease_sec, config->output_dir);
}

static char *read_properties(const char *text, GError **error)
{
    g_autoptr(GPtrArray) properties = properties_parse(text, error);
    if (!properties)
        return NULL;
    GString *words = g_string_new(NULL);
    for (guint i = 0; i < properties->len; i++) {
        const Property *property = properties->pdata[i];
        g_string_append_printf(words, "%d %s=%s\n", property->line, property->name,
                               property->value);
    }
    return g_string_free(words, false);
}

/* The lines of a file are also fit for a request. */
static char *read_suppressions(const char *text, GError **error)
{
    g_autoptr(Json) problems = json_array();
    g_autoptr(Json) lines = suppressions_scan(text, strlen(text), problems);
    if (json_first(problems)) {
        fail(error, FAULT_INVALID, "%s", json_text(json_first(problems)));
        return NULL;
    }
    g_assert_true(suppressions_check(lines, NULL));
    g_autoptr(Json) finding = json_parse(
        "{\"id\": \"memory-leak-5c1e09ab\", \"fingerprints\": [\"access-77d01c3e\"],"
        " \"kind\": \"memory-leak\", \"function\": \"cache_add\", \"file\": \"src/café.c\"}",
        -1, NULL);
    const char *match = suppressions_match(lines, finding);
    g_assert_true(!match || json_has_text(lines, match));
    return json_print(lines);
}

static char *read_policy(const char *text, GError **error)
{
    Policy policy = POLICY_DEFAULT, again = {0};
    if (!policy_read(text, &policy, error))
        return NULL;
    GString *page = g_string_new(NULL);
    policy_write(page, policy);
    g_assert_true(policy_read(page->str, &again, NULL));
    g_assert_true(again.fix_on_crash == policy.fix_on_crash);
    g_assert_cmpint(again.max_fix_rounds, ==, policy.max_fix_rounds);
    return g_string_free(page, false);
}

/* A template that was accepted can be filled in. */
static char *read_prompts(const char *text, GError **error)
{
    g_autoptr(Json) prompts = prompts_parse(text, error);
    if (!prompts)
        return NULL;
    g_autofree char *filled = prompts_fill(prompts, "plan_with_hint", STRINGS("hint", "{{x}}"));
    g_assert_nonnull(strstr(filled, "{{x}}"));
    return json_print(prompts);
}

/* That of UTF-8, or of UTF-16 in either order. */
static bool has_mark(const char *text)
{
    return g_str_has_prefix(text, BYTE_ORDER_MARK) || g_str_has_prefix(text, "\xFF\xFE") ||
           g_str_has_prefix(text, "\xFE\xFF");
}

static char *outcome_of(Reader *read, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *words = read(text, &error);
    char *outcome = g_strconcat(words ? words : "", error ? error->message : "", NULL);
    fuzz_accepted(words, &error);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    /* NAME_FILE would read a file, and librdkafka would load a plug-in. */
    if (strstr(text, "_FILE") || strcasestr(text, "plugin"))
        return -1;
    g_autoptr(GString) from_windows = g_string_new(text);
    if (!strchr(text, '\r'))
        g_string_replace(from_windows, "\n", "\r\n", 0);
    if (!has_mark(text))
        g_string_prepend(from_windows, BYTE_ORDER_MARK);

    Reader *readers[] = {read_environment, read_properties, read_suppressions, read_policy,
                         read_prompts};
    /* The last is by far the slowest, and finds nothing to read in a text with no marker. */
    size_t count = G_N_ELEMENTS(readers) - !strstr(text, "<!--");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *outcome = outcome_of(readers[i], text);
        g_autofree char *windows_outcome = outcome_of(readers[i], from_windows->str);
        g_assert_cmpstr(outcome, ==, windows_outcome);
    }
    return 0;
}
