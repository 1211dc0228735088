/* The addresses of a host. */
#pragma once

#include "base/stop.h"

/*
 * The numeric addresses of a name or an address. The list is empty if it does not resolve within
 * 20 s, or before `stop_or_null` ends the work. An address needs no time.
 */
GStrv lookup_host(const char *host, const Stop *stop_or_null);
