/* The address of a model's API. Nothing here resolves a name or connects. */
#pragma once

#include "base/fault.h"

/*
 * One spelling for each endpoint: scheme and host in lower case, no default port, no final slash.
 * Fails with FAULT_INVALID, and never quotes the URL, in which a careless user may have put a key.
 */
MUST_CHECK char *endpoint_normalise(const char *url, GError **error);

/* The following take a normalised URL. */

char *endpoint_host(const char *url);
bool endpoint_is_loopback(const char *url);

/* Plain HTTP needs loopback, or a host that `plain_hosts` lists between commas. */
MUST_CHECK bool endpoint_admit(const char *url, const char *plain_hosts, GError **error);
