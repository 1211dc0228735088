#include "request/settings.h"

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
    json_update(settings, saved);
    return settings;
}
