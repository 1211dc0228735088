#include "runner/judge/grounds.h"

#include "apimodel/name.h"
#include "crash/trip.h"

#define UNCONFIRMED "The experiments that the job had no time for would have found no misuse."

static void assumption_clear(Assumption *assumption)
{
    g_clear_pointer(&assumption->sentence, g_free);
    g_clear_pointer(&assumption->if_true, g_free);
    g_clear_pointer(&assumption->if_false, g_free);
}

void verdict_clear(Verdict *verdict)
{
    g_clear_pointer(&verdict->reason, g_free);
    assumption_clear(&verdict->assumption);
}

/* A macro has the routine of the function that it wraps, and a method may be overridden. */
static bool is_entered_at(const Api *api, const ApiFunction *function, const Frame *entry)
{
    const char *name = name_unqualified(entry->function);
    const ApiRoutine *routine =
        function->routine < 0 ? NULL : api->routines->pdata[function->routine];
    return g_str_equal(name_unqualified(function->name), name) ||
           (routine && g_str_equal(name_unqualified(routine->name), name));
}

const Call *judge_call_in(const Calls *calls, const GPtrArray *stack)
{
    const char *operation = stack_operation(stack);
    const Frame *entry = stack_outermost(stack, OWNER_LIBRARY);
    const Call *by_entry = NULL;
    for (guint i = calls->calls->len; i-- > 0;) {
        const Call *call = calls_at(calls, i);
        if (operation && g_str_equal(call->operation, operation))
            return call;
        if (!by_entry && entry && call->function &&
            is_entered_at(calls->api, call->function, entry))
            by_entry = call;
    }
    return by_entry;
}

const Call *grounds_faulting_call(const Evidence *evidence)
{
    const Calls *calls = evidence->calls;
    const Call *call = calls->has_ended ? judge_call_in(calls, evidence->report->stack) : NULL;
    for (guint i = calls->calls->len; !call && i-- > 0;) {
        bool is_aside = calls->has_ended && calls_at(calls, i)->act == ACT_RELEASE;
        call = call_is_block(calls_at(calls, i)) || is_aside ? NULL : calls_at(calls, i);
    }
    return call;
}

bool grounds_is_between_calls(const Evidence *evidence)
{
    const Calls *calls = evidence->calls;
    return !calls->is_plan && !calls->has_ended && calls->calls->len &&
           calls_at(calls, calls->calls->len - 1)->has_returned;
}

guint grounds_depth(const Report *report)
{
    guint frames = 0;
    for (guint i = 0; i < report->stack->len; i++)
        frames += ((const Frame *)report->stack->pdata[i])->owner == OWNER_LIBRARY;
    return frames;
}

bool judge_needs_no_more(const Evidence *evidence)
{
    g_autofree char *misuse = misuse_in_calls(evidence);
    return misuse || misuse_in_stacks(evidence->report);
}

static char *line_for(const Call *call, const char *argument, const char *rule)
{
    if (!call || !rule || call->act == ACT_RELEASE)
        return g_strdup("");
    return g_strdup_printf("{operation: %s, %s%s%srule: %s}", call->operation,
                           *argument ? "argument: " : "", argument, *argument ? ", " : "", rule);
}

/* It takes the guess's sentence over. */
static Verdict possible(Guess guess)
{
    return (Verdict){
        VERDICT_POSSIBLE,
        g_strconcat("It is a bug if this holds, which Sherpa has only assumed: ", guess.sentence,
                    NULL),
        {guess.sentence, line_for(guess.call, guess.argument, RULE_ALLOWED),
         line_for(guess.call, guess.rule_argument, guess.rule)},
        true,
    };
}

static Verdict by_contracts(const Evidence *evidence, const Recording *recording)
{
    const Calls *calls = evidence->calls;
    g_autoptr(Contracts) contracts = contracts_new(calls->api, evidence->constraints, recording);
    char *misuse = calls->has_values ? misuse_in_contract(evidence, contracts) : NULL;
    if (misuse)
        return (Verdict){VERDICT_HARNESS, misuse, .is_of_calls = true};
    Guess guess = calls->has_values ? assumption_find(evidence, contracts) : (Guess){0};
    bool is_unconfirmed =
        evidence->replay != REPLAY_CRASHED && evidence->report->info->family == FAMILY_HANG;
    if (is_unconfirmed || (evidence->is_cut_short && (guess.sentence || !calls->has_values))) {
        g_free(guess.sentence);
        return possible((Guess){g_strdup(UNCONFIRMED)});
    }
    if (guess.sentence)
        return possible(guess);
    if (evidence->report->failed->len)
        return (Verdict){VERDICT_BUG,
                         g_strdup("The same calls work while every allocation succeeds.")};
    return (Verdict){
        VERDICT_BUG,
        g_strdup(evidence->control.returned > 0
                     ? "The same calls work on other input, and the library's types or "
                       "code allow each of their values."
                     : "The library's types or code allow each call and each value that "
                       "the crash needs.")};
}

static Verdict by_controls(const Evidence *evidence)
{
    const Call *entry = grounds_faulting_call(evidence);
    g_autofree char *name = entry && entry->function ? call_operation_of(entry->function) : NULL;
    Call call = name ? *entry : (Call){0};
    call.operation = name;
    g_autoptr(Contracts) contracts =
        contracts_new(evidence->calls->api, evidence->constraints, NULL);
    if (name && contract_supports(contracts, &call, (Fact){FACT_ALLOWED, ""}))
        return (Verdict){VERDICT_BUG, g_strdup("A constraint allows the harness's call.")};
    char *sentence = assumption_of_model(evidence);
    if (sentence)
        return possible((Guess){sentence, name ? &call : NULL, ""});
    return (Verdict){
        VERDICT_BUG,
        g_strdup(
            "The model's harness works on other input, and nothing in the report points to it.")};
}

/* The detector has turned the pair on by the samples, and its harness has run the controls. */
static Verdict by_samples(const Report *report)
{
    const char *assumption = trip_assumption(report);
    if (assumption)
        return possible((Guess){g_strdup(assumption)});
    return (Verdict){VERDICT_BUG,
                     g_strdup("The same round trip works on samples from the repository.")};
}

Verdict judge(const Evidence *evidence)
{
    if (evidence->replay == REPLAY_SURVIVED)
        return (Verdict){VERDICT_UNREPRODUCIBLE,
                         g_strdup("It does not happen again in a fresh process. It may depend on "
                                  "timing, on chance or on the machine's load.")};
    if (trip_has_failed(evidence->report))
        return by_samples(evidence->report);
    const char *in_stacks = misuse_in_stacks(evidence->report);
    if (in_stacks)
        return (Verdict){VERDICT_HARNESS, g_strdup(in_stacks)};
    char *misuse = misuse_in_calls(evidence);
    if (misuse || (misuse = misuse_in_experiments(evidence)))
        return (Verdict){VERDICT_HARNESS, misuse, .is_of_calls = true};
    if (evidence->remarks.guess)
        return possible((Guess){
            g_strdup(evidence->remarks.guess),
            evidence->calls->has_values ? grounds_faulting_call(evidence) : NULL, "", "off", ""});
    if (evidence->is_of_model)
        return by_controls(evidence);
    if (!evidence->is_generated)
        return (Verdict){VERDICT_BUG, g_strdup("The fault is in the library, and nothing in the "
                                               "report points to the harness.")};

    Verdict verdict = by_contracts(evidence, evidence->recording);
    if (evidence->recording && !g_str_equal(verdict.name, VERDICT_POSSIBLE)) {
        g_auto(Verdict) without = by_contracts(evidence, NULL);
        verdict.needs_recording = g_str_equal(without.name, VERDICT_POSSIBLE);
    }
    if (verdict.needs_recording && g_str_equal(verdict.name, VERDICT_BUG)) {
        g_free(verdict.reason);
        verdict.reason = g_strdup("The library's own programs make such calls, and its types or "
                                  "code allow the rest.");
    }
    return verdict;
}
