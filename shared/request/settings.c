#include "request/settings.h"

#include "base/text.h"
#include "request/fields.h"
#include "request/request.h"

#include <string.h>

static const Field fields[] = {
    {"fuzz_time_budget", FIELD_WHOLE, FIELD_MAX_SECONDS},
    {"sherpa_run_unlimited_round_budget_sec", FIELD_WHOLE, FIELD_MAX_SECONDS},
    {"fuzz_use_docker", FIELD_FLAG},
    {"fuzz_docker_image", FIELD_TEXT},
    {"oss_fuzz_dir", FIELD_TEXT},
    {"sherpa_git_mirrors", FIELD_TEXT},
    {"sherpa_docker_http_proxy", FIELD_TEXT},
    {"sherpa_docker_https_proxy", FIELD_TEXT},
    {"sherpa_docker_no_proxy", FIELD_TEXT},
    {"sherpa_docker_proxy_host", FIELD_TEXT},
    {0},
};

Json *settings_in_effect(const Config *config, const Json *saved)
{
    Json *settings = json_object();
    json_set_number(settings, "fuzz_time_budget", SETTINGS_DEFAULT_BUDGET_SEC);
    json_set_number(settings, "sherpa_run_unlimited_round_budget_sec", config->unlimited_round_sec);
    json_set_bool(settings, "fuzz_use_docker", true);
    json_set_text(settings, "fuzz_docker_image", "auto");
    json_set_text(settings, "oss_fuzz_dir", config->oss_fuzz_dir);
    json_set_text(settings, "sherpa_git_mirrors", config->git_mirrors);
    json_set_text(settings, "sherpa_docker_http_proxy", config->http_proxy);
    json_set_text(settings, "sherpa_docker_https_proxy", config->https_proxy);
    json_set_text(settings, "sherpa_docker_no_proxy", config->no_proxy);
    json_set_text(settings, "sherpa_docker_proxy_host", config->proxy_host);
    json_set_number(settings, "version", 1);
    json_set_text(settings, "openai_api_key", "");
    json_set_bool(settings, "openai_api_key_set", false);
    json_set_text(settings, "openai_base_url", "");
    json_set_text(settings, "openai_model", "");
    json_update(settings, saved);
    return settings;
}

Json *settings_for_clients(const Json *in_effect)
{
    Json *shown = json_copy(in_effect);
    json_each (setting, in_effect) {
        if (!json_is_string(setting))
            continue;
        /* A proxy may be given with no scheme. */
        const char *text = json_text(setting);
        bool bare = g_str_has_suffix(json_key(setting), "_proxy") && !strstr(text, "://") &&
                    strchr(text, '@');
        g_autofree char *masked =
            bare ? g_strconcat("***", strrchr(text, '@'), NULL) : text_mask_credentials(text);
        json_set_text(shown, json_key(setting), masked);
    }
    return shown;
}

static bool check_values(const Json *given, const Config *config, GError **error)
{
    const char *folder = json_get_text(given, "oss_fuzz_dir");
    if (json_get(given, "fuzz_use_docker") && !json_get_bool(given, "fuzz_use_docker"))
        return fail(error, FAULT_INVALID,
                    "fuzz_use_docker cannot be false: every job runs in a sandbox");
    if (*folder && !g_path_is_absolute(folder))
        return fail(error, FAULT_INVALID, "oss_fuzz_dir must be an absolute path, or empty");
    json_each (setting, given) {
        if (strstr(json_text(setting), "***@"))
            return fail(error, FAULT_INVALID, "%s has *** in place of its credentials; give them",
                        json_key(setting));
    }
    return request_check_image("fuzz_docker_image", json_get_text(given, "fuzz_docker_image"),
                               config, error);
}

Json *settings_changes(const Json *body, const Json *in_effect, const Config *config,
                       GError **error)
{
    if (!json_is_object(body)) {
        fail(error, FAULT_INVALID, "the settings must be a JSON object");
        return NULL;
    }
    g_autoptr(Json) changes = fields_read(body, fields, error);
    g_autoptr(Json) shown = settings_for_clients(in_effect);
    for (const Field *field = fields; changes && field->name; field++) {
        if (json_equal(json_get(changes, field->name), json_get(shown, field->name)))
            json_remove(changes, field->name);
        else if (json_has_null(body, field->name))
            json_set(changes, field->name, json_null());
    }
    return changes && check_values(changes, config, error) ? g_steal_pointer(&changes) : NULL;
}
