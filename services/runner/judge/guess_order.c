/* The guess that the faulting call may be made on its object as that is. */
#include "runner/judge/search.h"

#include <string.h>

/* A function that reaches less code than this is too small to serve objects of every kind. */
#define MIN_GENERAL_REACH 10
#define MAX_SHALLOW_FRAMES 2
/* Of the controls of a call that reads no input, so many must work for each that crashes. */
#define MIN_WORKING_PER_CRASH 2
#define RARE_CRASH 10 /* one in so many */
/* What is left of a statement that returns a constant. */
#define REFUSAL "^(?:-?\\d+|[A-Z][A-Z_\\d]+|nullptr|false)$"

/* One call frees the library's own memory and goes on to use it, so no order is to blame. */
static bool frees_under_itself(const Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    return g_str_equal(report->kind, "heap-use-after-free") && call->act == ACT_CALL &&
           search_is_only_call(search, call) && !search->calls->is_plan &&
           !search->evidence->is_list && judge_call_in(search->calls, report->freed) == call &&
           stack_actor(report->allocated) == OWNER_LIBRARY && search_count_objects(search) <= 1;
}

/* Whether the called function begins by turning some objects away, and so is meant for any. */
static bool screens_its_object(const Search *search)
{
    const Frame *entry = stack_outermost(search->evidence->report->stack, OWNER_LIBRARY);
    const Body *body = entry ? entry->body : NULL;
    if (!body || !body->parameters[0] || !g_str_equal(search->evidence->report->kind, KIND_NULL))
        return false;
    g_autofree char *field = g_strconcat(body->parameters[0], "->", NULL);
    for (int i = 0; i < body->at; i++) {
        if (strstr(body_guard(body, i), field) &&
            g_regex_match_simple(REFUSAL, body_statement(body, i)->text, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static bool has_kinds(const Search *search)
{
    return contract_has_kinds(search->calls->api,
                              search_type_of(search, call_subject(search->faulting)));
}

static bool fails_at_once(const Search *search)
{
    return search->symptom == SYMPTOM_REFUSAL &&
           grounds_depth(search->evidence->report) <= MAX_SHALLOW_FRAMES &&
           !screens_its_object(search);
}

/* A call that reads no input may be meant for some objects only, and then works on some documents.
 */
static bool is_choosy(const Search *search)
{
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    bool is_for_one_kind = search_reach_of(call) < MIN_GENERAL_REACH && has_kinds(search) &&
                           (search->symptom == SYMPTOM_REFUSAL || control.crashed);
    return control.returned < MIN_WORKING_PER_CRASH * control.crashed ||
           (call->act != ACT_RELEASE && (fails_at_once(search) || is_for_one_kind));
}

/* The document decides what its object is, and ordinary ones make one that the call cannot take. */
static bool is_for_some_documents(const Search *search)
{
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    bool is_refused = search->symptom == SYMPTOM_REFUSAL;
    return call->act != ACT_RELEASE && !call->takes_document && control.crashed_on_documents &&
           call_subject(call) != NO_OBJECT && (has_kinds(search) || fails_at_once(search)) &&
           (is_refused || control.returned < MIN_WORKING_PER_CRASH * control.crashed);
}

/* Whether each call on the object is known to follow the one before it, and no control objects. */
static bool has_known_order(const Search *search, gint64 object)
{
    Control control = search->evidence->control;
    const Call *call = search->faulting;
    if (object == NO_OBJECT || control.crashed_on_documents || fails_at_once(search) ||
        (control.crashed && !control.returned && !calls_takes_document(search->calls)))
        return false;
    for (; call && (call == search->faulting || call_is_given(call, object));
         call = calls_previous_on(search->calls, call, object)) {
        if (call_subject(call) == object &&
            !search_holds(search, call, contract_order(search->calls, call, object, NULL)))
            return false;
    }
    return true;
}

/* An object that lacks some set-up fails on all input that gets as far, and works on the rest. */
static bool lacks_set_up(const Search *search)
{
    Control control = search->evidence->control;
    return search->symptom == SYMPTOM_REFUSAL && call_subject(search->faulting) != NO_OBJECT &&
           control.crashed > control.succeeded && control.returned < RARE_CRASH * control.crashed;
}

/*
 * The crash needs a call between the object's making and its use, and the library's programs never
 * go from that one to this. On other input the two may pass each other by, so controls show
 * nothing.
 */
static bool has_unseen_order(const Search *search)
{
    const Call *call = search->faulting;
    gint64 subject = call_subject(call);
    const Call *previous =
        subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
    return contract_has_recording(search->contracts) && call->act == ACT_CALL && previous &&
           previous != calls_maker(search->calls, subject, NULL) && !previous->takes_document &&
           !search_holds(search, call, contract_order(search->calls, call, subject, NULL));
}

/* The call that has read the document has left something unset, which it sets for others. */
static bool is_left_unset_by_reader(const Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    gint64 subject = call_subject(call);
    const Call *previous =
        subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
    return g_str_equal(report->kind, KIND_UNINITIALISED) && previous && previous->takes_document &&
           judge_call_in(search->calls, report->allocated) == previous &&
           search->evidence->control.returned > 0 && !has_kinds(search);
}

bool guess_order(Search *search)
{
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    gint64 subject = call_subject(call);
    if (subject == NO_OBJECT && (search->calls->calls->len == 1 || search->evidence->is_list))
        return false;
    bool needs_success = search->symptom & (SYMPTOM_REFUSAL | SYMPTOM_LIFETIME);
    bool is_first = subject == NO_OBJECT && calls_position(search->calls, call) == 0;
    bool has_worked =
        search_is_in_reader(search)
            ? is_first || ((needs_success ? control.succeeded : control.returned) > 0 &&
                           !lacks_set_up(search))
            : control.returned > 0 && !is_choosy(search) && !has_unseen_order(search);
    /* An ordinary number may take a way on which the wrong variant of an object goes unnoticed. */
    if (control.works_on_same && search->symptom == SYMPTOM_REFUSAL && has_kinds(search))
        has_worked = control.works_on_same = false;
    if (control.works_on_same || frees_under_itself(search) || is_left_unset_by_reader(search) ||
        has_known_order(search, subject) ||
        ((has_worked || search->is_recorded) && !is_for_some_documents(search)))
        return false;
    const Call *previous =
        subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
    if (call->act == ACT_RELEASE && previous)
        return search_assume(search, previous, "", NEVER, "A %s may be released with %s after %s.",
                             search_noun_of(search, subject), call_name(call), call_name(previous));
    if (previous && call_is_given(previous, subject))
        return search_assume(search, call, "", (Remedy){"never-after", previous->operation},
                             "%s may be called after %s.", call_name(call), call_name(previous));
    return search_assume(search, call, "", NEVER,
                         "%s may be called on any %s, with no other call first.", call_name(call),
                         search_noun_of(search, subject));
}
