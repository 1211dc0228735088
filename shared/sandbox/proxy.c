#include "sandbox/proxy.h"

#include "sandbox/sandbox.h"

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

/* A saved setting comes first, then Sherpa's own variable, then the one that Git and apt read. */
static const char *setting_of(const char *saved, const char *own, const char *usual)
{
    g_autofree char *upper = g_ascii_strup(usual, -1);
    return either(saved, *own ? own : either(g_getenv(usual), either(g_getenv(upper), "")));
}

/* A daemon in a container of its own does not share the service's loopback. */
static char *seen_from_container(const char *url, const char *proxy_host)
{
    g_autoptr(GRegex) loopback = g_regex_new(
        "(^|(?<=//|@))(localhost|127\\.0\\.0\\.1|\\[::1\\])(?=(:\\d+)?/?$)", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(loopback, url, -1, 0, proxy_host, 0, NULL);
}

/* Programs disagree on the letter case of these variables. */
static GStrv set_in_both_cases(GStrv environment, const char *name, const char *value)
{
    g_autofree char *upper = g_ascii_strup(name, -1);
    return g_environ_setenv(g_environ_setenv(environment, name, value, true), upper, value, true);
}

GStrv proxy_environment(const Step *step)
{
    const Config *config = step->config;
    const char *proxies[][2] = {
        {"http_proxy", setting_of(step->spec.http_proxy, config->http_proxy, "http_proxy")},
        {"https_proxy", setting_of(step->spec.https_proxy, config->https_proxy, "https_proxy")},
    };
    const char *exceptions = setting_of(step->spec.no_proxy, config->no_proxy, "no_proxy");
    const char *host = either(step->spec.proxy_host, config->proxy_host);
    bool renames = *host && g_str_equal(sandbox_backend_name(config), "docker");

    GStrv environment = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(proxies); i++) {
        const char *url = proxies[i][1];
        g_autofree char *reachable = renames ? seen_from_container(url, host) : g_strdup(url);
        if (*url)
            environment = set_in_both_cases(environment, proxies[i][0], reachable);
    }
    if (*environment && *exceptions)
        environment = set_in_both_cases(environment, "no_proxy", exceptions);
    return environment;
}
