#include "base/lookup.h"

#include "base/bounded.h"
#include "base/text.h"

#include <netdb.h>

#define PATIENCE_SEC 20.0

static GStrv resolve(const char *host, int flags)
{
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();
    struct addrinfo wanted = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    if (getaddrinfo(host, NULL, &wanted, &found) != 0)
        return g_strv_builder_end(addresses);
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        char text[NI_MAXHOST];
        if (!getnameinfo(each->ai_addr, each->ai_addrlen, text, sizeof text, NULL, 0,
                         NI_NUMERICHOST))
            g_strv_builder_add(addresses, text);
    }
    freeaddrinfo(found);
    return g_strv_builder_end(addresses);
}

static void *resolve_name(char *const *arguments)
{
    return resolve(*arguments, 0);
}

GStrv lookup_host(const char *host, const Stop *stop_or_null)
{
    g_auto(GStrv) numeric = resolve(host, AI_NUMERICHOST);
    GStrv named = *numeric || (stop_or_null && !stop_check(stop_or_null, NULL))
                      ? NULL
                      : bounded_call(resolve_name, STRINGS(host), (GDestroyNotify)g_strfreev,
                                     PATIENCE_SEC, stop_or_null);
    return named ? named : g_steal_pointer(&numeric);
}
