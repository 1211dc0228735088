/* What is worth capturing of a call, by the types and roles of its function. */
#pragma once

#include "apimodel/api.h"
#include "recorder/embedded/record_format.h"

G_STATIC_ASSERT(MAX_PROBES == AT_PARAMETERS + API_MAX_PARAMETERS);

Probes probes_of(const Api *api, guint function);
