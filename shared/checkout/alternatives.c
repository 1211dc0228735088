#include "checkout/alternatives.h"

#include <string.h>

#define MIRRORED_HOST "github.com"

static void add_mirror(GStrvBuilder *urls, const char *mirror, const char *url, const char *path)
{
    if (strstr(mirror, "{url}")) {
        g_autoptr(GString) filled = g_string_new(mirror);
        g_string_replace(filled, "{url}", url, 0);
        g_strv_builder_add(urls, filled->str);
        return;
    }
    /* A base either stands in for the host, or is a relay that takes the whole URL. */
    g_autofree char *stand_in = g_build_path("/", mirror, path, NULL);
    g_autofree char *relayed = g_build_path("/", mirror, url, NULL);
    g_strv_builder_add_many(urls, stand_in, relayed, NULL);
}

GStrv alternatives_for(const Origin *origin, const char *mirrors)
{
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    const char *path = origin->path + strspn(origin->path, "/");
    g_autofree char *https = g_strdup_printf(
        strchr(origin->host, ':') ? "https://[%s]/%s" : "https://%s/%s", origin->host, path);
    if (origin->kind == ORIGIN_SSH)
        g_strv_builder_add(urls, https);

    g_auto(GStrv) listed = g_strsplit_set(mirrors, ", \t\r\n", -1);
    for (char **mirror = listed; *mirror; mirror++) {
        if (**mirror && g_str_equal(origin->host, MIRRORED_HOST))
            add_mirror(urls, *mirror, https, path);
    }
    return g_strv_builder_end(urls);
}
