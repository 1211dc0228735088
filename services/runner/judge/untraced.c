/*
 * What a crash of a model's harness rests on. A model vouches for nothing and its harness has no
 * trace, so there are only the stacks and the controls to go by.
 */
#include "runner/judge/grounds.h"

#include <string.h>

/* Any harness returns for the input that is too short for it, and for one more that is refused. */
#define MIN_CONTROLS 3
#define MIN_WORKING_PER_CRASH 2
#define MAX_FRAMES_AT_ENTRY 2

static bool is_one_call(const GPtrArray *stack, const GPtrArray *other)
{
    const Frame *one = stack_outermost(stack, OWNER_HARNESS);
    const Frame *another = stack_outermost(other, OWNER_HARNESS);
    return one && another && one->line == another->line;
}

/* A string function has run off the fuzzer's own input, which has no terminator. */
static bool lacks_terminator(const Report *report)
{
    const Frame *top = report->stack->len ? report->stack->pdata[0] : NULL;
    return top && top->owner == OWNER_SYSTEM && strstr(top->function, "str") &&
           report->allocated->len && stack_actor(report->allocated) == OWNER_SYSTEM;
}

/* Each of these mistakes may show on some inputs only, so no control rules it out. */
static const char *doubt_in(const Report *report)
{
    Symptom symptom = symptom_of(report);
    if (symptom == SYMPTOM_LEAK)
        return "releases all that a caller has to";
    if (symptom == SYMPTOM_LIFETIME && !is_one_call(report->stack, report->freed))
        return "uses only what is still its own";
    if (symptom == SYMPTOM_BOUNDS &&
        (stack_actor(report->allocated) == OWNER_HARNESS || lacks_terminator(report)))
        return "gives buffers of the right size and form";
    if (symptom == SYMPTOM_REFUSAL && grounds_depth(report) <= MAX_FRAMES_AT_ENTRY)
        return "meets the conditions on entry";
    return NULL;
}

char *assumption_of_model(const Evidence *evidence)
{
    Control control = evidence->control;
    const char *doubt = doubt_in(evidence->report);
    if (!doubt && control.returned >= MAX(MIN_CONTROLS, MIN_WORKING_PER_CRASH * control.crashed))
        return NULL;
    return g_strdup_printf("The model's harness %s when it calls %s.",
                           doubt ? doubt : "does as the library requires",
                           stack_outermost(evidence->report->stack, OWNER_LIBRARY)->function);
}
