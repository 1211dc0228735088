/* Guesses about objects: that they are set up, still usable, and released by the right side. */
#include "runner/judge/search.h"

#include "apimodel/name.h"

#include <string.h>

/* A struct that the faulting call was only meant to fill, and that it reads. */
static const ApiRecord *blank_that_is_read(const Search *search)
{
    const Call *call = search->faulting;
    if (!call->function || search->symptom != SYMPTOM_REFUSAL)
        return NULL;
    for (int i = 0; i < api_arity(call->function) && call->shape[i]; i++) {
        const ApiParameter *parameter = api_parameter(call->function, i);
        if (call->shape[i] == SHAPE_BLANK && parameter->type.kind == KIND_RECORD &&
            (parameter->uses & (USE_READ | USE_CLEARED)) == USE_READ)
            return api_record(search->calls->api, parameter->type.base);
    }
    return NULL;
}

bool guess_blank(Search *search)
{
    for (guint i = 0;
         search->symptom & (SYMPTOM_REFUSAL | SYMPTOM_LEAK) && i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        const ApiRecord *record = call->act == ACT_MAKE
                                      ? api_record(search->calls->api, call->detail)
                                  : call == search->faulting && !search->evidence->control.succeeded
                                      ? blank_that_is_read(search)
                                      : NULL;
        /* What the parser does with options that are all zero shows where it succeeds. */
        bool has_worked = search->evidence->control.succeeded && search_is_in_reader(search) &&
                          (search->faulting->function->success != SUCCESS_UNKNOWN ||
                           (record && !record->holds_pointers));
        if (record && !record->is_class && !has_worked &&
            search_assume(search, call, "", NEVER,
                          "A %s that the caller has only zeroed is fit for use.",
                          name_untagged(record->name)))
            return true;
    }
    return false;
}

/* Whoever was to set the pointer, it is most often the caller. */
bool guess_function_pointer(Search *search)
{
    return strstr(search->evidence->report->text, "Hint: pc points to the zero page") &&
           search_assume(search, search->faulting, "", NEVER,
                         "%s needs no callback but those that are set.",
                         call_name(search->faulting));
}

/* A field may point to an array that has no element. */
bool guess_field(Search *search)
{
    Block block = symptom_block(search->evidence->report);
    for (guint i = 0; search->symptom == SYMPTOM_BOUNDS && i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        const Product *product =
            call->act == ACT_FIELD && call->products->len ? call_product_at(call, 0) : NULL;
        if (product && block.start && product->address == block.start &&
            search_assume(search, call, "", NEVER, "The field '%s' points to a whole %s.",
                          call->detail, search_noun_of(search, product->id)))
            return true;
    }
    return false;
}

bool guess_after_failure(Search *search)
{
    for (guint i = 0; i <= calls_position(search->calls, search->faulting); i++) {
        const Call *call = calls_at(search->calls, i);
        gint64 subject = call_subject(call);
        const Call *previous =
            subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
        if (call->act == ACT_CALL && previous && previous->has_failed &&
            !search_holds(search, call, contract_order(search->calls, call, subject, NULL)) &&
            search_assume(search, call, "", (Remedy){"never-after", previous->operation},
                          "A %s may still be used after %s has failed.",
                          search_noun_of(search, subject), call_name(previous)))
            return true;
    }
    return false;
}

/* Whether it is known who releases each object that the call is given. */
static bool has_known_custody(const Search *search, const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_BYTES ||
            (value->form == VALUE_OBJECT &&
             !search_holds(search, call, (Fact){FACT_CUSTODY, value->label})))
            return false;
    }
    return call_subject(call) != NO_OBJECT && !call->has_failed && !call->products->len;
}

bool guess_lifetime(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *freeing = judge_call_in(search->calls, report->freed);
    const Call *faulting = search->faulting;
    bool is_librarys = stack_actor(report->allocated) == OWNER_LIBRARY;
    bool is_unique = search_is_only_call(search, faulting) || search_count_objects(search) <= 1;
    bool is_own_doing =
        is_unique && freeing && g_str_equal(freeing->operation, faulting->operation);
    bool is_inside_one =
        freeing && freeing->act != ACT_RELEASE && search_count_objects(search) <= 1;
    if (is_librarys && (is_own_doing || is_inside_one))
        return false;
    const Call *blamed = freeing && freeing->act != ACT_RELEASE
                             ? freeing
                             : calls_previous_on(search->calls, faulting, call_subject(faulting));
    blamed = blamed ? blamed : faulting;
    if (is_librarys && faulting->act == ACT_RELEASE && has_known_custody(search, blamed))
        return false;
    return search_assume(search, blamed, "", NEVER,
                         "What the caller holds stays valid, and its own to release, after %s.",
                         call_name(blamed));
}

static bool is_used(const Search *search, gint64 object)
{
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        if (call_is_given(call, object) || (call->act == ACT_RELEASE && call->object == object))
            return true;
    }
    return false;
}

static bool guess_output(Search *search, const Call *call, const char *output)
{
    return output && !search_holds(search, call, (Fact){FACT_OWNED, output, .is_denied = true}) &&
           search_assume(search, call, output, (Remedy){"owned"},
                         "What %s gives as '%s' is not the caller's to release.", call_name(call),
                         output);
}

bool guess_leak(Search *search)
{
    const Calls *calls = search->calls;
    const Call *call = search->faulting;
    if (guess_output(search, call, misuse_unreleased_output(calls, call)))
        return true;
    /* A call that the leak needs, and whose result nothing uses, may have counted a reference. */
    for (guint i = calls_position(calls, call) + 1; !calls->is_plan && i < calls->calls->len; i++) {
        const Call *later = calls_at(calls, i);
        const Product *result = call_product(later, LABEL_RESULT);
        if (result && *result->type && !is_used(search, result->id) &&
            guess_output(search, later, LABEL_RESULT))
            return true;
    }
    const Call *maker = calls_maker(calls, call_subject(call), NULL);
    bool is_settled = search_count_objects(search) <= 1 &&
                      (!maker || calls->is_plan || !misuse_unreleased_output(calls, maker));
    /* What is lost whatever the bytes are may be for another call to release. */
    Control control = search->evidence->control;
    bool may_begin = maker && !call->has_failed && search_is_only_call(search, call);
    if (may_begin)
        is_settled &= !control.works_on_same && (control.returned || !control.crashed);
    else
        is_settled &= control.returned || !control.crashed || call_takes_bytes(call);
    /* The second of two calls that read into one object may be meant for a new one. */
    const Call *previous = maker ? calls_previous_on(calls, call, call_subject(call)) : NULL;
    if (previous && call_takes_bytes(previous) && call_takes_bytes(call) &&
        contract_has_recording(search->contracts))
        is_settled &=
            search_holds(search, call, contract_order(calls, call, call_subject(call), NULL));
    return !is_settled && search_assume(search, call, "", NEVER,
                                        "After %s, the harness releases all that a caller has to.",
                                        call_name(call));
}
