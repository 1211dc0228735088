/* The edits that wait for a person, and that person's word. */
#include "api/call.h"
#include "base/text.h"
#include "store/approvals.h"

Json *route_approvals(Call *call, GError **error)
{
    const char *status = NULL;
    if (!call_word(call, "status", STRINGS("pending", "approved", "denied"), &status, error))
        return NULL;
    return call_items(approvals_list(call->store, status, error));
}

static Json *decide(Call *call, bool approved, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Json *item = approvals_decide(call->store, call->id, approved, &cause);
    bool is_unknown = fault_is(cause, FAULT_NOT_FOUND);
    call->answered = is_unknown || fault_is(cause, FAULT_CONFLICT);
    if (call->answered)
        http_send_error(call->http, is_unknown ? 404 : 409,
                        is_unknown ? "approval_not_found" : "approval_decided", cause->message);
    else if (cause)
        fail_with(error, &cause);
    return item;
}

Json *route_approve(Call *call, GError **error)
{
    return decide(call, true, error);
}

Json *route_deny(Call *call, GError **error)
{
    return decide(call, false, error);
}
