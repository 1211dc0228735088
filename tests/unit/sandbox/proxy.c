#include "sandbox/proxy.h"

#include "base/text.h"

#include <criterion/criterion.h>

static GStrv environment_under(const char *sandbox, JobSpec spec)
{
    g_autoptr(Config) config = config_load(
        (char **)STRINGS(sandbox, "SHERPA_DOCKER_HTTP_PROXY=http://me@localhost:3128",
                         "SHERPA_DOCKER_PROXY_HOST=gateway", "SHERPA_DOCKER_NO_PROXY=.corp"),
        NULL);
    return proxy_environment(&(Step){.config = config, .spec = spec});
}

Test(proxy, only_a_container_reaches_loopback_by_the_proxy_host)
{
    g_auto(GStrv) docker = environment_under("SHERPA_SANDBOX=docker", (JobSpec){0});
    cr_assert_str_eq(g_environ_getenv(docker, "HTTP_PROXY"), "http://me@gateway:3128");
    cr_assert_str_eq(g_environ_getenv(docker, "no_proxy"), ".corp");
    g_auto(GStrv) bwrap = environment_under("SHERPA_SANDBOX=bwrap", (JobSpec){0});
    cr_assert_str_eq(g_environ_getenv(bwrap, "http_proxy"), "http://me@localhost:3128");
}

Test(proxy, an_empty_saved_setting_removes_the_proxy)
{
    g_auto(GStrv) none = environment_under("SHERPA_SANDBOX=bwrap", (JobSpec){.http_proxy = ""});
    cr_assert_null(*none);
}
