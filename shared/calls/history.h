/* What the objects of a sequence have been through. */
#pragma once

#include "calls/calls.h"

guint calls_position(const Calls *calls, const Call *call);

/* Whether the object is one of the call's arguments. */
bool call_is_given(const Call *call, gint64 object);

/* Whether it is given a buffer, a string or a file to read. */
bool call_takes_bytes(const Call *call);

/* The latest call before `call` that was given the object, or else its maker. May be NULL. */
const Call *calls_previous_on(const Calls *calls, const Call *call, gint64 object);
