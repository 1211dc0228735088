#include "follow.h"

#define MAX_CALLEE_DEPTH 4
#define MAX_CALLEES 64

typedef struct {
    bool is_strict;
    FollowTest *test;
    void *context;
    int followed;
} Follower;

static bool follow(Follower *follower, const Body *body, guint position, int depth)
{
    if (position >= body->parameters->len)
        return false;
    if (follower->test(body, position, follower->context))
        return true;
    for (guint i = 0; depth < MAX_CALLEE_DEPTH && i < body->calls->len; i++) {
        const Call *call = body->calls->pdata[i];
        for (guint j = 0; call->target && j < call->arguments->len; j++) {
            const Value *argument = call->arguments->pdata[j];
            bool is_passed = follower->is_strict
                                 ? call->is_certain && argument == body->parameters->pdata[position]
                                 : argument && argument->aliases & 1U << position;
            if (is_passed && follower->followed++ < MAX_CALLEES &&
                follow(follower, call->target, j, depth + 1))
                return true;
        }
    }
    return false;
}

bool follow_argument(const Body *body, guint position, bool is_strict, FollowTest *test,
                     void *context)
{
    return follow(&(Follower){is_strict, test, context}, body, position, 0);
}
