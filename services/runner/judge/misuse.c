/* The evidence that shows a harness's fault. That a crash goes under some rule is none. */
#include "runner/judge/grounds.h"

#include <string.h>

/* The called function, and one that it hands its arguments to. */
#define MAX_FRAMES_AT_ENTRY 2
#define LOOP "\\b(for|while|do|goto)\\b"
/* A variable: no field, no function and no constant. */
#define VARIABLE "(?<![\\w.>\"'])(?!(?:sizeof|nullptr|true|false|this)\\b)[a-z_]\\w*\\b(?!\\s*[(:])"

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

static const struct {
    bool (*applies)(const Report *report);
    const char *reason;
} in_stacks[] = {
    {library_was_not_running, "No function of the library is on the stack."},
    {harness_freed_it, "The harness itself freed the memory while the library still had a use "
                       "for it."},
    {input_was_over, "The harness let the library keep a pointer to the fuzzer's input, which "
                     "lasts for one call."},
    {callback_failed_by_itself, "The fault is in a callback that the harness gave to the library."},
};

static bool takes_bytes(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        if (call_value_at(call, i)->bytes && g_bytes_get_size(call_value_at(call, i)->bytes))
            return true;
    }
    return false;
}

/* Whether the condition speaks of arguments alone, and not of what their bytes hold. */
static bool is_of_arguments(const Call *call, const char *condition)
{
    g_autoptr(GRegex) variable = g_regex_new(VARIABLE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *code =
        g_strndup(condition, strcspn(condition, "\"")); /* without its message */
    bool names_one = false;
    for (g_regex_match(variable, code, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        const ApiParameter *parameter = call_parameter(call, name);
        if (takes_bytes(call) && (!parameter || api_is_input(parameter)))
            return false;
        names_one = true;
    }
    return names_one;
}

static bool asserts_on_entry(const Evidence *evidence, const Call *call)
{
    const Report *report = evidence->report;
    guint frames = 0;
    for (guint i = 0; i < report->stack->len; i++)
        frames += ((const Frame *)report->stack->pdata[i])->owner == OWNER_LIBRARY;
    return g_str_equal(report->kind, KIND_ASSERTION) && call && call->act != ACT_RELEASE &&
           frames <= MAX_FRAMES_AT_ENTRY && evidence->opening &&
           !g_regex_match_simple(LOOP, evidence->opening, G_REGEX_RAW, 0) &&
           is_of_arguments(call, report->assertion);
}

const char *misuse_in_stacks(const Report *report)
{
    for (size_t i = 0; i < G_N_ELEMENTS(in_stacks); i++) {
        if (in_stacks[i].applies(report))
            return in_stacks[i].reason;
    }
    return NULL;
}

char *misuse_in_calls(const Evidence *evidence)
{
    if (evidence->remarks.misuse)
        return g_strdup(evidence->remarks.misuse);
    const Call *call = grounds_faulting_call(evidence);
    if (evidence->is_generated && evidence->calls->has_values && asserts_on_entry(evidence, call))
        return g_strdup_printf("%s asserts on entry a condition that the harness does not meet.",
                               call_name(call));
    return NULL;
}

static bool is_within(const Calls *calls, gint64 object, Block block)
{
    const Product *product = NULL;
    return calls_maker(calls, object, &product) && product->address >= block.start &&
           product->address < block.start + block.size;
}

static bool is_given_block(const Calls *calls, const Call *call, Block block)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_OBJECT && is_within(calls, value->number, block))
            return true;
    }
    return call->act == ACT_RELEASE && is_within(calls, call->object, block);
}

/* If an object ends in one call whatever the input, then that is what the call is for. */
char *misuse_in_experiments(const Evidence *evidence)
{
    const Report *report = evidence->report;
    const Call *call = grounds_faulting_call(evidence);
    const Call *freeing = judge_call_in(evidence->calls, report->freed);
    Control control = evidence->control;
    bool is_usual = !control.returned && control.crashed && !evidence->is_cut_short;
    if (symptom_of(report) != SYMPTOM_LIFETIME || !call || !freeing || !is_usual ||
        (freeing == call && call->act != ACT_RELEASE) ||
        !is_given_block(evidence->calls, call, symptom_block(report)))
        return NULL;
    return g_strdup_printf("%s frees an object whatever the input is, and the harness then gives "
                           "that object to %s.",
                           call_name(freeing), call_name(call));
}
