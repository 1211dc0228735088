/*
 * The guesses of a crash that follows a failed allocation. The same calls work without that, so
 * what is in doubt is what a caller may do once a call has failed for lack of memory.
 */
#include "runner/judge/search.h"

#define STARVED " has run out of memory"

/* The call in which the allocation failed. Of several of its name, one that has failed. */
static const Call *starved_call(const Search *search)
{
    const Call *named = judge_call_in(search->calls, search->evidence->report->failed);
    for (guint i = 0; named && i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        if (call->has_failed && g_str_equal(call->operation, named->operation))
            return call;
    }
    return named;
}

/* An object but the first, or memory that the library may take. */
static const Value *handed_over(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->marks & MARK_TAKEN ||
            (value->form == VALUE_OBJECT && value->number != call_subject(call)))
            return value;
    }
    return NULL;
}

/* An object that a failed call has left may be fit only to be released. */
static bool guess_further_use(Search *search, const Call *starved)
{
    gint64 subject = call_subject(starved);
    const Call *call = search->faulting;
    bool is_later = calls_position(search->calls, call) > calls_position(search->calls, starved);
    bool may_have_told = starved->has_failed || starved->has_thrown || starved->has_jumped ||
                         search->calls->is_plan || !starved->products->len;
    return is_later && call->act != ACT_RELEASE && may_have_told &&
           search_assume(search, call, "", (Remedy){"never-after", starved->operation},
                         "A %s may still be used after %s" STARVED ".",
                         subject == NO_OBJECT ? "result" : search_noun_of(search, subject),
                         call_name(starved));
}

static bool guess_custody(Search *search, const Call *starved)
{
    const Report *report = search->evidence->report;
    const GPtrArray *origin = search->symptom == SYMPTOM_LEAK ? report->stack : report->allocated;
    const Call *maker = judge_call_in(search->calls, origin);
    bool is_own = maker && g_str_equal(maker->operation, starved->operation);
    const Value *given = handed_over(starved);
    if (!(search->symptom & (SYMPTOM_LEAK | SYMPTOM_LIFETIME)))
        return false;
    if (given && !is_own)
        return search_assume(search, starved, given->label, NEVER,
                             "The harness knows who releases '%s' once %s" STARVED ".",
                             given->label, call_name(starved));
    const char *output = search->symptom == SYMPTOM_LEAK
                             ? misuse_unreleased_output(search->calls, search->faulting)
                             : NULL;
    return output && !(starved == search->faulting && g_str_equal(output, LABEL_RESULT)) &&
           search_assume(search, search->faulting, output, (Remedy){"owned"},
                         "What %s gives as '%s' is not the caller's to release.",
                         call_name(search->faulting), output);
}

bool guess_recovery(Search *search)
{
    const Call *starved = starved_call(search);
    if (!starved || !search->evidence->control.works_on_same)
        return search_assume(search, search->faulting, "", NEVER,
                             "The calls are valid, and only the failed allocation is to blame.");
    return guess_each(search, guess_null) || guess_further_use(search, starved) ||
           guess_custody(search, starved);
}
