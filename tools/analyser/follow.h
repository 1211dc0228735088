/* Follows one argument down through the functions that it is passed to. */
#pragma once

#include "body.h"

typedef bool FollowTest(const Body *body, guint position, void *context);

/* Whether the test holds for the body's parameter at `position`, or for one of a callee's that gets
 * it. With `is_strict`, only calls count that always pass on the very parameter. */
bool follow_argument(const Body *body, guint position, bool is_strict, FollowTest *test,
                     void *context);
