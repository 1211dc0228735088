#include "base/text.h"
#include "llm/endpoint.h"
#include "llm/prompts.h"
#include "llm/protocol.h"
#include "llm/redact.h"

#include <criterion/criterion.h>
#include <string.h>

extern const char embedded_prompts_md[];

Test(endpoint, has_one_spelling)
{
    static const char *const cases[][2] = {
        {"HTTPS://Api.Example:443/v1/", "https://api.example/v1"},
        {" http://[::1]:8080 ", "http://[::1]:8080"},
        {"https://api.example:8443/V1", "https://api.example:8443/V1"},
        {"https://user:secret@api.example"},
        {"https://api.example/v1?key=secret"},
        {"ftp://api.example"},
        {"api.example"},
        {"https:///v1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *url = endpoint_normalise(cases[i][0], NULL);
        cr_assert_eq(g_strcmp0(url, cases[i][1]), 0, "%s", cases[i][0]);
    }
}

Test(endpoint, plain_http_needs_loopback_or_leave)
{
    cr_assert(endpoint_admit("http://127.0.0.2:1", "", NULL));
    cr_assert(endpoint_admit("http://[::1]", "", NULL));
    cr_assert(endpoint_admit("http://gpu.example", "one.example, GPU.example", NULL));
    cr_assert_not(endpoint_admit("http://gpu.example", "one.example", NULL));
    cr_assert_not(endpoint_admit("http://127.0.0.1.example", "", NULL));
    cr_assert_not(endpoint_admit("http://localhost.example", "", NULL));
}

Test(protocol, a_base_url_may_stop_anywhere)
{
    static const char *const cases[][2] = {
        {"http://v1.example", "http://v1.example/v1/chat/completions"},
        {"https://h.example/api/v1", "https://h.example/api/v1/chat/completions"},
        {"https://h.example/chat/completions", "https://h.example/chat/completions"},
        {"https://h.example/v1/responses", "https://h.example/v1/responses"},
        {"https://h.example/openai/deployments/d?api-version=1",
         "https://h.example/openai/deployments/d/chat/completions?api-version=1"},
        {"https://h.example/anthropic", "https://h.example/anthropic/v1/messages"},
        {"https://h.example/anthropic/v1", "https://h.example/anthropic/v1/messages"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *address = protocol_address(protocol_for("auto", cases[i][0]), cases[i][0]);
        cr_assert_str_eq(address, cases[i][1]);
    }
}

Test(protocol, a_minimax_key_alone_sets_a_model)
{
    g_autoptr(Config) config = config_load((char **)STRINGS("MINIMAX_API_KEY=abc"), NULL);
    ModelSettings settings = model_settings_from(config);
    const Protocol *protocol = protocol_for(settings.api, settings.url);
    g_auto(GStrv) headers = protocol->headers(&settings);
    cr_assert_str_eq(protocol->name, "anthropic");
    cr_assert_str_eq(settings.name, "MiniMax-M2.5");
    cr_assert_str_eq(*headers, "Authorization: Bearer abc");
}

Test(protocol, only_what_may_pass_is_tried_again)
{
    cr_assert(protocol_should_retry(429, NULL, ""));
    cr_assert(protocol_should_retry(529, NULL, ""));
    cr_assert(protocol_should_retry(400, "true", ""));
    cr_assert_not(protocol_should_retry(401, NULL, ""));
    cr_assert_not(protocol_should_retry(500, "false", ""));
    cr_assert_not(protocol_should_retry(429, NULL, "{\"code\": \"insufficient_quota\"}"));
    cr_assert_not(protocol_should_retry(500, NULL, "insufficient balance (1008)"));
}

Test(protocol, the_limit_has_its_new_name_at_azure_and_ollama_keeps_the_task)
{
    ModelSettings settings = {"https://a.services.ai.azure.com/openai/v1", "m", "", "auto", "auto"};
    cr_assert_str_eq(manner_for(&settings).limit_field, "max_completion_tokens");

    settings.url = "http://localhost:11434/v1";
    Manner manner = manner_for(&settings);
    g_autoptr(Json) messages =
        json_parse("[{\"role\": \"user\", \"content\": \"Task\"}]", -1, NULL);
    g_autoptr(Json) request =
        manner.protocol->request(&settings, &manner, &(Question){"Rules", messages});
    cr_assert_str_eq(json_get_text(json_first(json_get(request, "messages")), "content"),
                     "Rules\n\nTask");
}

Test(redact, hides_secrets_and_leaves_code)
{
    static const char *const cases[][2] = {
        {"a my-own-key b", "a " REDACTED " b"},
        {"k = sk-"
         "abcdefghij0123456789x;",
         "k = " REDACTED ";"},
        {"https://me:hunter2@host/x", "https://me:" REDACTED "@host/x"},
        {"https://me:voilà@host/x", "https://me:" REDACTED "@host/x"},
        {"password = \"correct1horse2\"", "password = \"" REDACTED "\""},
        {"-----BEGIN "
         "PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\nx",
         REDACTED "\n\n\nx"},
        {"token = next_token(parser2); token = \"identifier_name\";"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = redact(cases[i][0], -1, "my-own-key", 100);
        cr_assert_str_eq(text, cases[i][1] ? cases[i][1] : cases[i][0]);
    }
    g_autofree char *cut = redact("a my-own-key", -1, "my-own-key", 8);
    cr_assert_null(strstr(cut, "my-own"));
}

Test(prompts, the_file_is_read_as_people_save_it)
{
    g_autoptr(GString) text = g_string_new(strstr(embedded_prompts_md, "<!-- TEMPLATE"));
    cr_assert_eq(g_string_replace(text, "careful engineer", "café owner", 0), 1);
    g_autoptr(Json) plain = prompts_parse(text->str, NULL);
    cr_assert(g_str_has_prefix(json_get_text(plain, "agent_system"), "You are a café owner who"));

    g_string_replace(text, "-->\n", "--> \n\n", 0);
    g_string_replace(text, "\n<!--", "\n\n<!--", 0);
    g_string_replace(text, "\n", "\r\n", 0);
    g_string_prepend(text, "\xEF\xBB\xBF");
    g_autoptr(Json) saved = prompts_parse(text->str, NULL);
    cr_assert(json_equal(saved, plain));
}

Test(prompts, a_mistake_in_the_file_is_named)
{
    static const char *const cases[][3] = {
        {"TEMPLATE: plan_with_hint", "template:PLAN_with_hint"},
        {"{{error}}", "", "plan_fix_targets_schema: the template lacks {{error}}"},
        {"{{error}}", "{{error}} {{eror}}", "unknown variable {{eror}}"},
        {"TEMPLATE: plan_with_hint", "TEMPLATE: plan", "the template plan is unknown"},
        {"<!-- END TEMPLATE -->", "", "no END TEMPLATE"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(embedded_prompts_md);
        g_string_replace(text, cases[i][0], cases[i][1], 0);
        g_autoptr(GError) error = NULL;
        g_autoptr(Json) prompts = prompts_parse(text->str, &error);
        cr_assert(cases[i][2] ? error && strstr(error->message, cases[i][2]) : prompts != NULL,
                  "case %zu", i);
    }
    g_autoptr(GError) error = NULL;
    cr_assert_null(prompts_parse("", &error));
    cr_assert_str_eq(error->message, "the template plan_with_hint is missing");
}
