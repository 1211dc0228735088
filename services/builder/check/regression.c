#include "builder/check/regression.h"

#include "crash/identity.h"
#include "crash/symptom.h"
#include "workflow/crashes.h"

/* Either may be the coarser: a frame may have no line, and a stored row may go by aliases. */
static bool is_same_fault(const Json *row, const Report *report)
{
    g_autoptr(Json) own = json_object();
    identity_describe(report, own);
    return crashes_share_fingerprint(row, json_get(own, "fingerprints")) ||
           crashes_share_fingerprint(own, json_get(row, "fingerprints"));
}

static bool is_patched(const Patch *patch, const Frame *frame)
{
    json_each (symbol, patch->functions) {
        g_autofree char *name = frame_plain_name(json_text(symbol));
        if (g_str_equal(name, frame->function))
            return true;
    }
    return false;
}

const char *regression_in(const Patch *patch, const Report *before, const Report *after)
{
    if (is_same_fault(patch->finding, after))
        return "the crash comes back";
    if (patch->is_of_harness)
        return stack_actor(after->stack) == OWNER_HARNESS ? "the harness crashes" : NULL;

    /* Any other was there before, or was hidden by this one, unless the patch has moved it. */
    const Frame *top = stack_innermost(after->stack, OWNER_LIBRARY);
    if (!top || !before || !is_patched(patch, top) || !is_same_fault(patch->finding, before))
        return NULL;
    const Frame *earlier = stack_innermost(before->stack, OWNER_LIBRARY);
    bool is_alike = earlier && g_str_equal(earlier->function, top->function) &&
                    symptom_of(before) == symptom_of(after);
    return is_alike ? NULL : "the patched code crashes in another way";
}
