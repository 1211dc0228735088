/* What is worth capturing of a call, by the types and roles of its function. */
#pragma once

#include "apimodel/api.h"
#include "recorder/embedded/record_format.h"

G_STATIC_ASSERT(MAX_PROBES == AT_PARAMETERS + API_MAX_PARAMETERS);

Probes probes_of(const Api *api, guint function);

/* The first field of a struct that is a callback which delivers input, or NULL. */
const ApiField *probes_reader(const ApiRecord *record, guint *offset);
