/* Carries what each body shows to all the others, until nothing more is learned. */
#pragma once

#include "body.h"

/*
 * Sets each call's target from `by_key`, then completes every value's uses, mask, aliases and
 * origins, and every body's effects and handed_out.
 */
void flow_solve(const GPtrArray *bodies, GHashTable *by_key);

/* A parameter's ApiUse as its callers see it. */
unsigned flow_visible_uses(const Value *parameter);

/* A value's ApiOrigin as the callers of its function see it. */
unsigned flow_visible_origins(const Value *value);
