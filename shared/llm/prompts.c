#include "llm/prompts.h"

#include "base/text.h"

#include <string.h>

#define MAX_FILE_BYTES (256 << 10)
#define MAX_VARIABLES 3

extern const char embedded_prompts_md[];

static const struct Template {
    const char *name;
    const char *variables[MAX_VARIABLES + 1];
    bool is_optional; /* an operator's file need not repeat it */
} templates[] = {
    {"agent_system", {"actions", "checks"}, .is_optional = true},
    {"safe_fix_task", {"task"}, .is_optional = true},
    {"plan_with_hint", {"hint"}},
    {"plan_fix_targets_schema", {"error"}},
    {"synthesize_with_hint", {"hint", "files"}},
    {"synthesize_java", {"hint", "files"}, .is_optional = true},
    {"fix_build_execute", {"failure", "recipe", "tried"}},
    {"fix_build_java", {"failure", "recipe", "tried"}, .is_optional = true},
    {"fix_crash_harness_error", {"finding", "harness", "code"}},
    {"fix_crash_upstream_bug", {"finding", "code", "tried"}},
};

static bool is_template(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
        if (g_str_equal(templates[i].name, name))
            return true;
    }
    return false;
}

static Json *split(const char *text, GError **error)
{
    g_autoptr(GRegex) marker =
        g_regex_new("^\\s*<!--\\s*(?:TEMPLATE:\\s*(\\w+)|END TEMPLATE)\\s*-->",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = text_lines(text);
    g_autoptr(Json) found = json_object();
    g_autoptr(GString) body = g_string_new(NULL);
    g_autofree char *open = NULL;
    for (int i = 0; lines[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(marker, lines[i], 0, &match)) {
            g_string_append_printf(body, "%s\n", lines[i]);
            continue;
        }
        g_autofree char *name = g_match_info_fetch(match, 1);
        bool opens = name && *name;
        if (opens == (open != NULL)) {
            fail(error, FAULT_INVALID, "line %d: %s", i + 1,
                 opens ? "the template before has no END TEMPLATE" : "no template is open");
            return NULL;
        }
        if (open)
            json_set_text(found, open, g_strstrip(body->str));
        g_string_truncate(body, 0);
        g_free(open);
        open = opens ? g_ascii_strdown(name, -1) : NULL;
        if (open && (!is_template(open) || json_get(found, open))) {
            fail(error, FAULT_INVALID, "line %d: the template %s is unknown or repeated", i + 1,
                 open);
            return NULL;
        }
    }
    if (open)
        fail(error, FAULT_INVALID, "the template %s has no END TEMPLATE", open);
    return open ? NULL : g_steal_pointer(&found);
}

static bool check_variables(const struct Template *template, const char *text, GError **error)
{
    const char *pairs[2 * MAX_VARIABLES + 1] = {0};
    for (size_t i = 0; template->variables[i]; i++) {
        g_autofree char *use = g_strdup_printf("{{%s}}", template->variables[i]);
        if (!strstr(text, use))
            return fail(error, FAULT_INVALID, "%s: the template lacks %s", template->name, use);
        pairs[2 * i] = pairs[2 * i + 1] = template->variables[i];
    }
    g_autofree char *filled = text_expand(text, pairs, error);
    if (!filled)
        g_prefix_error(error, "%s: ", template->name);
    return filled != NULL;
}

Json *prompts_parse(const char *text, GError **error)
{
    g_autoptr(Json) built_in = split(embedded_prompts_md, NULL);
    g_autoptr(Json) prompts = split(text, error);
    for (size_t i = 0; prompts && i < G_N_ELEMENTS(templates); i++) {
        const char *name = templates[i].name;
        if (!json_get(prompts, name) && !templates[i].is_optional) {
            fail(error, FAULT_INVALID, "the template %s is missing", name);
            return NULL;
        }
        if (!json_get(prompts, name))
            json_set_text(prompts, name, json_get_text(built_in, name));
        if (!check_variables(&templates[i], json_get_text(prompts, name), error))
            return NULL;
    }
    return g_steal_pointer(&prompts);
}

Json *prompts_load(const char *path, GError **error)
{
    if (!*path)
        return prompts_parse(embedded_prompts_md, error);
    g_autofree char *text = NULL;
    size_t size = 0;
    Json *prompts = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, &size, NULL))
        fail(error, FAULT_INVALID, "there is no such file to read");
    else if (size > MAX_FILE_BYTES || !g_utf8_validate_len(text, size, NULL))
        fail(error, FAULT_INVALID, "save it as UTF-8, in at most %d bytes", MAX_FILE_BYTES);
    else
        prompts = prompts_parse(text, error);
    if (!prompts)
        g_prefix_error(error, "%s: ", path);
    return prompts;
}

char *prompts_fill(const Json *prompts, const char *name, const char *const *names_and_values)
{
    char *text = text_expand(json_get_text(prompts, name), names_and_values, NULL);
    g_assert(text);
    return text;
}
