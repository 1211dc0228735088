/*
 * Where a repository comes from, and whether Sherpa may fetch from there.
 *
 * Parsing separates a URL from its credentials, so that everything but `credentials` is safe to
 * store and show. No error message quotes a part of the text that could be a password.
 */
#pragma once

#include "base/stop.h"

#define ORIGIN_MAX_BYTES 4096

typedef enum {
    ORIGIN_FOLDER,
    ORIGIN_FILE,
    ORIGIN_HTTP,
    ORIGIN_HTTPS,
    ORIGIN_GIT,
    ORIGIN_SSH,
} OriginKind;

/* No string is NULL. */
typedef struct {
    char *location;    /* the URL without credentials, or the absolute path of a folder */
    char *credentials; /* "user:password", percent-encoded, or "" */
    char *slug;        /* the repository's name, in characters that suit any file name */
    char *host;        /* in lower case and without brackets; "" if local */
    bool is_local;     /* a folder or a file:// URL */
    OriginKind kind;
    int port;   /* the scheme's usual one unless the URL names another; 0 if local */
    char *path; /* on the host; for a local origin it is absolute and not percent-encoded */
    /* NULL unless the user named the host: then the addresses that it had at that moment. */
    GStrv named_addresses;
} Origin;

/*
 * Reads an https, http, git, ssh or file URL, "user@host:path", or the path of a folder, which is
 * taken from the working directory and need not exist. Fails with FAULT_INVALID.
 */
MUST_CHECK Origin *origin_parse(const char *text, GError **error);

/* As origin_parse, but "./" and "../" start from `base`, as they do in a submodule's URL. */
MUST_CHECK Origin *origin_parse_relative(const Origin *base, const char *text, GError **error);

void origin_free(Origin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Origin, origin_free)

/* Whether both are on one server, so that the credentials of one may be sent to the other. */
bool origin_same_server(const Origin *one, const Origin *other);

/*
 * Marks an origin as one that the user named, so that the policy admits it on any network. This
 * resolves the name once and for all: no later answer can lead elsewhere.
 */
void origin_mark_named(Origin *origin, const Stop *stop_or_null);

/*
 * Passes that mark to an origin that `from` leads to, if it is on the same host. Another port gets
 * it only if the host has no public address, or a stranger's name could list a private one too.
 */
void origin_inherit_named(Origin *origin, const Origin *from);

/*
 * The address policy. A local origin needs `allow_local`. A host may have no loopback, private or
 * link-local address unless `allowed_hosts` lists it: names, addresses and CIDR ranges separated by
 * commas, or "*", or the user named it. Fails with FAULT_INVALID.
 *
 * This resolves the name, as lookup_host does. A name that does not resolve in time passes.
 */
MUST_CHECK bool origin_admit(const Origin *origin, bool allow_local, const char *allowed_hosts,
                             GError **error);

/*
 * The same for a caller that has a time limit, or must use the very addresses that were judged.
 * *addresses is empty if the name did not resolve, and NULL if any address will do.
 */
MUST_CHECK bool origin_admit_addresses(const Origin *origin, bool allow_local,
                                       const char *allowed_hosts, const Stop *stop_or_null,
                                       GStrv *addresses, GError **error);

/* The policy's verdict on one numeric IPv4 or IPv6 address. */
bool origin_address_allowed(const char *address, const char *allowed_hosts);
