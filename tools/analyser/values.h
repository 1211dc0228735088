/* Gathers the constants that are worth passing for each parameter. */
#pragma once

#include "body.h"
#include "named_numbers.h"

typedef struct Values Values;

Values *values_new(Api *api, const NamedNumbers *numbers);
void values_free(Values *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Values, values_free)

/* Counts one caller that passes the constant. One that does not suit the type is ignored. */
void values_count(Values *values, const ApiParameter *parameter, Constant constant);

/* Adds, to rank below all that callers pass, what a body and its callees compare a parameter with.
 */
void values_add_compared(Values *values, const ApiParameter *parameter, const Body *body,
                         guint position);

/*
 * Fills the values and texts of the function's parameters, whose roles must have been assigned.
 * Named bits among them complete the mask of flags.
 */
void values_assign(Values *values, ApiFunction *function);
