/* The address policy. Every address is held as IPv6, with IPv4 in its mapped form. */
#include "origin/origin.h"

#include "base/lookup.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <string.h>

#define ADDRESS_BITS 128
#define IPV4_BITS 32
#define IPV4_OFFSET 12
#define NAT64_RANGE "64:ff9b::/96"

/* What IANA's special-purpose registries do not call globally reachable, and tunnels to it. */
static const char *const internal_ranges[] = {
    "0.0.0.0/8",      "10.0.0.0/8",     "100.64.0.0/10",
    "127.0.0.0/8",    "169.254.0.0/16", "172.16.0.0/12",
    "192.0.0.0/24",   "192.168.0.0/16", "198.18.0.0/15",
    "224.0.0.0/3",    "::/96",          "2001::/32",
    "64:ff9b:1::/48", "2002::/16",      "fc00::/7",
    "fe80::/9",       "ff00::/8",       NULL,
};

static void map_ipv4(struct in6_addr *address)
{
    static const uint8_t prefix[IPV4_OFFSET] = {[10] = 0xff, [11] = 0xff};
    memcpy(address->s6_addr, prefix, sizeof prefix);
}

/* How many bits the text spells out: 32, 128, or 0 if it is no address. */
static int parse_address(const char *text, struct in6_addr *address)
{
    if (inet_pton(AF_INET6, text, address) == 1)
        return ADDRESS_BITS;
    map_ipv4(address);
    return inet_pton(AF_INET, text, address->s6_addr + IPV4_OFFSET) == 1 ? IPV4_BITS : 0;
}

/* `range` is an address or a CIDR range. Anything else contains nothing. */
static bool in_range(const struct in6_addr *address, const char *range)
{
    g_auto(GStrv) parts = g_strsplit(range, "/", 2);
    struct in6_addr network;
    guint64 width = parts[0] ? (guint64)parse_address(parts[0], &network) : 0;
    guint64 prefix = width;
    if (!width || (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, width, &prefix, NULL)))
        return false;

    for (guint64 bit = 0; bit < ADDRESS_BITS - width + prefix; bit++) {
        if ((address->s6_addr[bit / 8] ^ network.s6_addr[bit / 8]) & (0x80 >> bit % 8))
            return false;
    }
    return true;
}

static bool in_any_range(const struct in6_addr *address, const char *const *ranges)
{
    while (*ranges && !in_range(address, *ranges))
        ranges++;
    return *ranges != NULL;
}

static GStrv split_list(const char *list)
{
    return g_strsplit_set(list, ", \t\r\n", -1);
}

static bool lists_name(const char *allowed_hosts, const char *name)
{
    g_auto(GStrv) allowed = split_list(allowed_hosts);
    return text_index((const char *const *)allowed, "*") >= 0 ||
           text_index((const char *const *)allowed, name) >= 0;
}

bool origin_address_allowed(const char *address, const char *allowed_hosts)
{
    struct in6_addr parsed;
    if (!parse_address(address, &parsed))
        return false;
    if (in_range(&parsed, NAT64_RANGE))
        map_ipv4(&parsed);
    g_auto(GStrv) allowed = split_list(allowed_hosts);
    return !in_any_range(&parsed, internal_ranges) || lists_name(allowed_hosts, address) ||
           in_any_range(&parsed, (const char *const *)allowed);
}

void origin_mark_named(Origin *origin, const Stop *stop_or_null)
{
    if (!origin->is_local && !origin->named_addresses)
        origin->named_addresses = lookup_host(origin->host, stop_or_null);
}

void origin_inherit_named(Origin *origin, const Origin *from)
{
    if (!from->named_addresses || !g_str_equal(origin->host, from->host))
        return;
    for (char **address = from->named_addresses; *address; address++) {
        if (origin->port != from->port && origin_address_allowed(*address, ""))
            return;
    }
    origin->named_addresses = g_strdupv(from->named_addresses);
}

bool origin_admit_addresses(const Origin *origin, bool allow_local, const char *allowed_hosts,
                            const Stop *stop_or_null, GStrv *addresses, GError **error)
{
    *addresses = NULL;
    if (origin->is_local && !allow_local)
        return fail(error, FAULT_INVALID,
                    "%s is a local path, which this server does not admit; give a Git URL, or "
                    "start the server with --allow-local",
                    origin->location);
    if (origin->is_local || lists_name(allowed_hosts, origin->host))
        return true;
    if (origin->named_addresses) {
        *addresses = g_strdupv(origin->named_addresses);
        return true;
    }

    g_auto(GStrv) found = lookup_host(origin->host, stop_or_null);
    for (char **address = found; *address; address++) {
        if (!origin_address_allowed(*address, allowed_hosts))
            return fail(error, FAULT_INVALID,
                        "%s is a loopback, private or link-local address; to fetch from it, list "
                        "it in SHERPA_ALLOWED_PRIVATE_HOSTS",
                        origin->host);
    }
    *addresses = g_steal_pointer(&found);
    return true;
}

bool origin_admit(const Origin *origin, bool allow_local, const char *allowed_hosts, GError **error)
{
    g_auto(GStrv) addresses = NULL;
    return origin_admit_addresses(origin, allow_local, allowed_hosts, NULL, &addresses, error);
}
