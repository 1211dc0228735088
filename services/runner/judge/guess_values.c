/* Guesses about one argument: a number, a null, a callback, a second object, a text, a size. */
#include "runner/judge/search.h"

#include "apimodel/name.h"

#include <string.h>

/* Nothing but its numbers can be wrong with such a call. */
static bool has_only_numbers(const Call *call)
{
    return call->act == ACT_CALL && call_subject(call) == NO_OBJECT && !call_takes_bytes(call);
}

/* An object may have several counts, and the harness asks it for the first. */
static bool is_of_that_count(const Call *call, const ApiParameter *index)
{
    return strlen(index->name) <= 2 || name_has(index->name, WORDS_INDEX) ||
           name_shared_words(index->name, name_unqualified(call->function->name));
}

static bool is_supported(const Search *search, const Call *call, const Value *value)
{
    const ApiParameter *parameter = call_parameter(call, value->label);
    FactSource exact =
        contract_source(search->contracts, call,
                        (Fact){FACT_NUMBER, value->label, NULL, value->number, value->number});
    bool is_faulting = call == search->faulting;
    if (exact == SOURCE_USER)
        return true;
    if (value->marks & MARK_COUNTED)
        return !parameter || !is_faulting || is_of_that_count(call, parameter);
    if (!parameter)
        return value->marks & MARK_ORDINARY;
    bool is_checked = search_holds(search, call, (Fact){FACT_CHECKED, value->label});
    bool is_choice = search_holds(search, call, (Fact){FACT_CHOICE, value->label});
    bool is_checked_index = is_checked && parameter->role == ROLE_INDEX;
    /* That a number is compared with one bound does not make all others valid. */
    if (is_faulting && has_only_numbers(call) && !is_choice && !is_checked_index &&
        parameter->partner == API_NO_PARTNER)
        return source_supports(exact) ||
               (value->marks & MARK_ORDINARY && value->usual != NO_USUAL &&
                search->symptom != SYMPTOM_EXCESS);
    if (value->marks & MARK_ORDINARY) {
        /* A recorded size was that of another buffer. */
        if (is_faulting && search->overruns_harness && !is_choice && value->number > 1 &&
            value->usual == NO_USUAL)
            return false;
        /* Nothing forbids a size of 0, but there need be no element 0. */
        return !is_faulting || is_checked ||
               !(parameter->role == ROLE_INDEX ||
                 (parameter->uses & USE_DIVISOR && !value->number));
    }
    /* A flag may waive a check, and a size may have to match a buffer. */
    if (search->overruns_harness)
        return false;
    /* An element that a recorded object had, this one may lack. */
    if (is_choice || (source_supports(exact) && parameter->role != ROLE_INDEX))
        return true;
    /* A bound, which is among the usual values too, does not promise that there is such memory. */
    return search->symptom != SYMPTOM_EXCESS && (is_checked || value->usual != NO_USUAL);
}

bool guess_number(Search *search, const Call *call, const Value *value)
{
    const ApiParameter *parameter = call_parameter(call, value->label);
    bool is_number = value->form == VALUE_NUMBER || value->form == VALUE_REAL;
    bool has_numbers = value->form == VALUE_ROOM && value->bytes &&
                       g_bytes_get_size(value->bytes) && parameter && parameter->role == ROLE_ARRAY;
    if (!has_numbers && (!is_number || is_supported(search, call, value)))
        return false;
    if (call->act == ACT_MAKE)
        return search_assume(search, call, "", NEVER, "A caller may put any values into a %s.",
                             name_untagged(call->detail));
    Remedy remedy = value->marks & MARK_ORDINARY || has_numbers ? NEVER
                    : value->number < 0                         ? (Remedy){"unsigned"}
                                                                : (Remedy){"zero"};
    return search_assume(search, call, value->label, remedy, "%s accepts any value for '%s'.",
                         call_name(call), value->label);
}

/* That it crashes shows that the test for null, if there is one, is not made on every path. */
bool guess_null(Search *search, const Call *call, const Value *value)
{
    bool is_needed = !(value->marks & MARK_ORDINARY) || !search->evidence->control.succeeded;
    return value->form == VALUE_NULL && search->symptom == SYMPTOM_REFUSAL && is_needed &&
           !search_holds(search, call, (Fact){FACT_NULLABLE, value->label}) &&
           search_assume(search, call, value->label, (Remedy){"present"}, "%s accepts a null '%s'.",
                         call_name(call), value->label);
}

/* The harness passes null for what it cannot make, and that has no value in the trace. */
bool guess_lacking(Search *search)
{
    const Call *call = search->faulting;
    const char *null = call->function ? strchr(call->shape, SHAPE_NULL) : NULL;
    int position = null ? (int)(null - call->shape) : 0;
    return null && position < api_arity(call->function) &&
           guess_null(search, call,
                      &(Value){call_label(call->function, position), .form = VALUE_NULL});
}

static bool has_run_unseen_callback(const Search *search)
{
    const GPtrArray *seen = search->evidence->control.callbacks;
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const GPtrArray *own = calls_at(search->calls, i)->callbacks;
        for (guint j = 0; j < own->len; j++) {
            if (!seen || !g_ptr_array_find((GPtrArray *)seen, g_intern_string(own->pdata[j]), NULL))
                return true;
        }
    }
    return false;
}

/* One that only delivers input is handed nothing. Parameters share stubs, so any may have run. */
static bool may_own_the_leak(const Search *search, const Value *callback)
{
    return search->symptom == SYMPTOM_LEAK && !callback->bytes && search->faulting->callbacks->len;
}

/* One that runs only where the input is refused may be one that must not return. */
bool guess_callback(Search *search, const Call *call, const Value *value)
{
    if (value->form == VALUE_CALLBACK && may_own_the_leak(search, value) &&
        search_assume(search, call, value->label, (Remedy){"null"},
                      "The callback '%s' of %s has nothing to release.", value->label,
                      call_name(call)))
        return true;
    return value->form == VALUE_CALLBACK &&
           (value->number % 2 ||
            (has_run_unseen_callback(search) &&
             !search_holds(search, call, (Fact){FACT_RETURNS, value->label}))) &&
           search_assume(search, call, value->label, (Remedy){"null"},
                         "The callback '%s' of %s may answer as the harness's does.", value->label,
                         call_name(call));
}

/* An object that the harness makes of callbacks is no more than the bytes which those deliver. */
static bool is_source(const Call *maker)
{
    for (guint i = 0; i < maker->values->len; i++) {
        if (call_value_at(maker, i)->form == VALUE_BYTES)
            return false;
    }
    return maker->act == ACT_MAKE;
}

/* Objects that were put together before the input was read, and with which other input is read
 * well. */
static bool is_proven_set_up(const Search *search, const Call *call)
{
    Control control = search->evidence->control;
    return call != search->faulting && search->faulting->takes_document &&
           search_is_in_reader(search) && control.succeeded > control.crashed &&
           !(search->symptom & (SYMPTOM_LIFETIME | SYMPTOM_LEAK));
}

/* A second object that has a history may have to fit the first: to be its child, or no part of it.
 */
bool guess_partner(Search *search, const Call *call, const Value *value)
{
    const Product *product = NULL;
    const Call *maker =
        value->form == VALUE_OBJECT ? calls_maker(search->calls, value->number, &product) : NULL;
    if (!maker || value == call_value(call, LABEL_RECEIVER) || value == call_value_at(call, 0))
        return false;
    gint64 subject = call_subject(call);
    bool is_fresh = product->is_owned &&
                    calls_previous_on(search->calls, call, value->number) == maker &&
                    (!call_takes_bytes(maker) || is_source(maker)) && value->number != subject;
    bool is_first = value->number == subject && call_value_at(call, 0)->form != VALUE_OBJECT;
    bool fits = search_holds(search, call, (Fact){FACT_FITS, value->label}) ||
                (search_holds(search, call, contract_origin(search->calls, call, value)) &&
                 search_holds(search, call,
                              contract_order(search->calls, call, value->number, value->label)));
    return !is_fresh && !is_first && !fits && !is_proven_set_up(search, call) &&
           search_assume(search, call, value->label, NEVER, "%s accepts any %s as '%s'.",
                         call_name(call), search_noun_of(search, value->number), value->label);
}

bool guess_text(Search *search, const Call *call, const Value *value)
{
    return call == search->faulting && value->form == VALUE_BYTES && value->bytes &&
           g_bytes_get_size(value->bytes) && call_parameter(call, value->label) &&
           !search_holds(search, call, (Fact){FACT_ANY_TEXT, value->label}) &&
           search_assume(search, call, value->label, NEVER,
                         "%s accepts any text as '%s', though it has no way to refuse one.",
                         call_name(call), value->label);
}

/* The latest call is the likeliest to be at fault. */
bool guess_each(Search *search, ValueGuess *guess)
{
    for (guint i = search->calls->calls->len; i-- > 0;) {
        const Call *call = calls_at(search->calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            if (guess(search, call, call_value_at(call, j)))
                return true;
        }
    }
    return false;
}

static bool fills_block(const Value *value, const ApiParameter *parameter, Block block)
{
    guint64 size = value->form == VALUE_ROOM
                       ? (guint64)value->number * (parameter ? MAX(parameter->type.size, 1) : 1)
                       : g_bytes_get_size(value->bytes) + !!(value->marks & MARK_TERMINATED);
    /* A container has room to spare. */
    return parameter && parameter->type.kind == KIND_CONTAINER ? block.size >= size
                                                               : block.size == MAX(size, 1);
}

/*
 * The number after a buffer may be something else: a count of larger elements, or another size.
 * Then the call reads too far for most bytes, or never looks at that number at all.
 */
static bool belies_length(const Search *search, const Call *call, const Value *value)
{
    const Report *report = search->evidence->report;
    const ApiParameter *buffer = call_parameter(call, value->label);
    Control control = search->evidence->control;
    Fact sized = {FACT_SIZED, value->label};
    if (call != search->faulting || call_subject(call) == NO_OBJECT || value->form != VALUE_BYTES ||
        buffer->partner == API_NO_PARTNER || symptom_is_write(report) ||
        contract_source(search->contracts, call, sized) == SOURCE_USER)
        return false;
    bool is_ignored = !api_parameter(call->function, buffer->partner)->uses &&
                      grounds_depth(report) == 1 && !g_bytes_get_size(value->bytes);
    /* Another document leaves the call's own text as it is. */
    int crashed = control.crashed - (call->takes_document ? 0 : control.crashed_on_documents);
    return is_ignored || crashed > control.returned;
}

/* Sets `owner` to the call that was given the overrun block, if its size is no guess. */
bool guess_buffer(Search *search, const Call **owner)
{
    const Report *report = search->evidence->report;
    for (guint i = search->calls->calls->len; i-- > 0 && !*owner;) {
        const Call *call = calls_at(search->calls, i);
        for (guint j = 0; j < call->values->len; j++) {
            const Value *value = call_value_at(call, j);
            const ApiParameter *parameter = call_parameter(call, value->label);
            bool is_buffer =
                value->form == VALUE_ROOM || (value->form == VALUE_BYTES && value->bytes);
            if (!is_buffer || !fills_block(value, parameter, symptom_block(report)))
                continue;
            *owner = call;
            bool is_declared =
                !parameter
                    ? call->act != ACT_MAKE
                    : search_holds(search, call, (Fact){FACT_SIZED, value->label}) ||
                          (!symptom_is_write(report) &&
                           search_holds(search, call, (Fact){FACT_TERMINATED, value->label}));
            if ((!is_declared || (parameter && belies_length(search, call, value))) &&
                search_assume(search, call, value->label, NEVER,
                              "%s needs no larger a buffer for '%s' than the harness gives.",
                              call_name(call), value->label))
                return true;
        }
    }
    return !*owner &&
           search_assume(search, search->faulting, "", NEVER,
                         "Each pointer that %s writes through or follows needs only one element.",
                         call_name(search->faulting));
}
