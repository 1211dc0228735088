/* TCP ports on 127.0.0.1. */
#pragma once

#include "base/fault.h"

/* Fails, advising to change `flag`, if no server could listen on the port. */
MUST_CHECK bool port_check_free(int port, const char *flag, GError **error);

/* A port that is free at this moment, or 0. */
MUST_CHECK int port_pick(GError **error);

/* Whether a service there answers /readyz with 200. */
bool port_is_ready(int port);
