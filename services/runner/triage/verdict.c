#include "runner/triage/verdict.h"

static bool library_was_not_running(const Report *report)
{
    return !stack_innermost(report->stack, OWNER_LIBRARY);
}

static bool harness_freed_it(const Report *report)
{
    return stack_actor(report->freed) == OWNER_HARNESS &&
           !stack_innermost(report->freed, OWNER_LIBRARY);
}

/* Of a list, each input is freed before the next. */
static bool input_was_over(const Report *report)
{
    for (guint i = 0; i < report->freed->len && stack_actor(report->freed) == OWNER_SYSTEM; i++) {
        if (g_str_equal(((const Frame *)report->freed->pdata[i])->function, "sherpa_replay_entry"))
            return true;
    }
    return false;
}

/* A callback that reads or allocates does so at the library's word. Anything else is its own. */
static bool callback_failed_by_itself(const Report *report)
{
    Family family = report->info->family;
    return stack_actor(report->stack) == OWNER_HARNESS &&
           (family == FAMILY_OPERATION || family == FAMILY_GIVING_UP);
}

/* The first that applies clears the library. */
static const struct {
    bool (*applies)(const Report *report);
    const char *reason;
} harness_faults[] = {
    {library_was_not_running, "No function of the library is on the stack."},
    {harness_freed_it, "The harness itself freed the memory while the library still had a use "
                       "for it."},
    {input_was_over, "The harness let the library keep a pointer to the fuzzer's input, which "
                     "lasts for one call."},
    {callback_failed_by_itself, "The fault is in a callback that the harness gave to the library."},
};

Verdict verdict_of(const Report *report, ReplayEnd replay)
{
    if (replay == REPLAY_SURVIVED)
        return (Verdict){VERDICT_UNREPRODUCIBLE,
                         "It does not happen again in a fresh process. It may depend on timing, "
                         "on chance or on the machine's load."};
    for (size_t i = 0; i < G_N_ELEMENTS(harness_faults); i++) {
        if (harness_faults[i].applies(report))
            return (Verdict){VERDICT_HARNESS, harness_faults[i].reason};
    }
    return (Verdict){VERDICT_BUG, "The fault happens during a call into the library, and nothing "
                                  "in the report points to the harness."};
}
