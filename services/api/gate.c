#include "api/gate.h"

#include <glib.h>
#include <string.h>

#define BEARER "Bearer "

bool gate_is_loopback(const char *authority)
{
    return g_regex_match_simple("^(localhost|127(\\.\\d{1,3}){3}|\\[::1\\])(:\\d{1,5})?\\z",
                                authority, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool bears(const char *authorization, const char *token)
{
    if (!authorization || g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
        return false;
    const char *offered = authorization + strlen(BEARER);
    offered += strspn(offered, " ");
    /* How long it takes to compare two digests says nothing about the token. */
    g_autofree char *ours = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
    g_autofree char *theirs = g_compute_checksum_for_string(G_CHECKSUM_SHA256, offered, -1);
    return g_str_equal(ours, theirs);
}

GateVerdict gate_judge(const char *token, Caller caller)
{
    if (*token)
        return bears(caller.authorization, token) ? GATE_OPEN : GATE_NO_TOKEN;
    if (!caller.host || !gate_is_loopback(caller.host))
        return GATE_FOREIGN_HOST;
    g_autofree char *own_origin = g_strconcat("http://", caller.host, NULL);
    return !caller.origin || g_ascii_strcasecmp(caller.origin, own_origin) == 0
               ? GATE_OPEN
               : GATE_FOREIGN_ORIGIN;
}
