/*
 * What a crash's calls rest on that no source supports.
 *
 * The shrinker has made every value as ordinary as the crash allows, so one that is not is needed.
 * Each kind of guess counts only for the symptoms that a wrong guess of that kind can cause.
 */
#include "runner/judge/search.h"

#include <string.h>

/* A size that has wrapped around is beyond what the sanitizer can even try. */
static bool guess_allocation(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    return report->info->family == FAMILY_ALLOCATION && search->symptom == SYMPTOM_EXCESS &&
           !strstr(report->text, " size 0xffff") &&
           search_holds(search, call, (Fact){FACT_FORETELLS}) &&
           search_assume(
               search, call, "", NEVER,
               "%s must limit what it allocates, though its caller can ask for the size first.",
               call_name(call));
}

static bool guess_helper(Search *search)
{
    const Call *call = search->faulting;
    return search_holds(search, call, (Fact){FACT_HELPER}) &&
           search_assume(search, call, "", NEVER,
                         "%s is meant for callers, though only the library uses it.",
                         call_name(call));
}

/* A library would hardly be released with a call that no input gets through. */
static bool guess_working(Search *search)
{
    Control control = search->evidence->control;
    return control.crashed && !control.returned && !search->is_recorded &&
           search->symptom != SYMPTOM_LEAK && search->faulting->act == ACT_CALL &&
           (search->overruns_harness || search->calls->calls->len == 1) &&
           search_assume(search, search->faulting, "", NEVER,
                         "%s may be called so, though it then crashes on every input.",
                         call_name(search->faulting));
}

static bool guess_ending(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    bool gives_up =
        report->info->family == FAMILY_GIVING_UP && !g_str_equal(report->kind, KIND_ASSERTION);
    bool refuses_otherwise =
        search_holds(search, call, (Fact){FACT_REFUSES}) && control.returned > control.crashed;
    return gives_up && !refuses_otherwise &&
           search_assume(search, call, "", NEVER, "%s must not end the process when it fails.",
                         call_name(call));
}

/* A negative index lands in whatever block lies before its own. */
static bool may_stray(const Call *call)
{
    bool has_negative = false;
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_ROOM || value->bytes)
            return false;
        has_negative |= value->form == VALUE_NUMBER && value->number < 0;
    }
    return has_negative;
}

/* No value of a caller's makes one call release its own block with the wrong operator. */
static bool is_own_mismatch(const Search *search)
{
    const Report *report = search->evidence->report;
    return g_str_has_suffix(report->kind, "-mismatch") && search->faulting->act == ACT_CALL &&
           stack_actor(report->allocated) == OWNER_LIBRARY &&
           search_is_only_call(search, search->faulting) &&
           judge_call_in(search->calls, report->allocated) == search->faulting;
}

/* What a recorded slice vouches for, if the calls follow one. */
static bool guess_usage(Search *search)
{
    return guess_each(search, guess_null) || guess_lacking(search) || guess_after_failure(search) ||
           (search->symptom == SYMPTOM_LIFETIME && guess_lifetime(search)) ||
           (search->symptom == SYMPTOM_LEAK && guess_leak(search)) ||
           guess_each(search, guess_partner);
}

static bool guess_state(Search *search)
{
    return guess_each(search, guess_callback) || guess_blank(search) ||
           guess_function_pointer(search) || guess_field(search) ||
           (!search->is_recorded && guess_usage(search)) || guess_allocation(search) ||
           guess_ending(search) || guess_order(search);
}

Guess assumption_find(const Evidence *evidence, Contracts *contracts)
{
    const Report *report = evidence->report;
    Search search = {evidence, contracts, evidence->calls, grounds_faulting_call(evidence),
                     symptom_of(report)};
    if (!search.faulting || is_own_mismatch(&search))
        return search.guess;
    const Frame *entry = stack_outermost(report->stack, OWNER_LIBRARY);
    if (entry && grounds_is_between_calls(evidence))
        return (Guess){g_strdup_printf("%s may be asked about any object.", entry->function)};
    search.is_recorded =
        contract_is_recorded(contracts, search.calls, search.symptom == SYMPTOM_LEAK);
    search.overruns_harness = g_str_equal(report->kind, "heap-buffer-overflow") &&
                              stack_actor(report->allocated) == OWNER_HARNESS &&
                              symptom_block(report).is_near && !may_stray(search.faulting);
    if (report->failed->len) {
        guess_recovery(&search);
        return search.guess;
    }
    const Call *owner = NULL;
    if (guess_helper(&search) || guess_each(&search, guess_number) ||
        guess_each(&search, guess_text) ||
        (search.overruns_harness && guess_buffer(&search, &owner)))
        return search.guess;
    /* No state of any object excuses going past a size that the call itself was given. */
    bool exceeds_given_size = owner && owner == search.faulting;
    (void)((!exceeds_given_size && guess_state(&search)) || guess_working(&search));
    return search.guess;
}
