/*
 * What a crash's calls rest on that no source supports.
 *
 * The shrinker has made every value as ordinary as the crash allows, so one that is not is needed.
 * Each kind of guess counts only for the symptoms that a wrong guess of that kind can cause.
 */
#include "runner/judge/grounds.h"

#include "apimodel/name.h"
#include "contract/contract.h"

#include <string.h>

/* A function that reaches less code than this is too small to serve objects of every kind. */
#define MIN_GENERAL_REACH 10
#define MAX_SHALLOW_FRAMES 2
/* Of the controls of a call that reads no input, so many must work for each that crashes. */
#define MIN_WORKING_PER_CRASH 2

typedef struct {
    const Evidence *evidence;
    const Calls *calls;
    const Call *faulting;
    Symptom symptom;
    bool overruns_harness; /* the block that is overrun is one that the harness allocated */
    Guess guess;
} Search;

typedef struct {
    const char *rule;
    const char *argument; /* NULL for the one that the guess is about */
} Remedy;

/* Notes a guess, unless the user has vouched for it. Returns whether the search is over. */
static G_GNUC_PRINTF(5, 6) bool assume(Search *search, const Call *call, const char *argument,
                                       Remedy remedy, const char *format, ...)
{
    if (contract_states(search->evidence->constraints, call->operation, argument, RULE_ALLOWED))
        return false;
    va_list arguments;
    va_start(arguments, format);
    search->guess = (Guess){g_strdup_vprintf(format, arguments), call, argument, remedy.rule,
                            remedy.argument ? remedy.argument : argument};
    va_end(arguments);
    return true;
}

#define NEVER ((Remedy){"off", ""})

static const char *type_of(const Search *search, gint64 object)
{
    const Product *product = NULL;
    return calls_maker(search->calls, object, &product) && *product->type ? product->type
                                                                          : "object";
}

static const char *noun_of(const Search *search, gint64 object)
{
    return name_untagged(type_of(search, object));
}

static guint position_of(const Search *search, const Call *call)
{
    guint position = 0;
    g_ptr_array_find(search->calls->calls, call, &position);
    return position;
}

static bool is_given(const Call *call, gint64 object)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_OBJECT && value->number == object)
            return true;
    }
    return false;
}

/* The latest call before `call` that made the object or was given it. */
static const Call *previous_on(const Search *search, const Call *call, gint64 object)
{
    for (guint i = position_of(search, call); i-- > 0;) {
        if (is_given(calls_at(search->calls, i), object))
            return calls_at(search->calls, i);
    }
    return calls_maker(search->calls, object, NULL);
}

static bool takes_bytes(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_FILE || (value->bytes && value->form != VALUE_ROOM))
            return true;
    }
    return false;
}

static int reach_of(const Call *call)
{
    return call->function ? call->function->reach : 0;
}

/* Whether the faulting call is the parser: no call that was given bytes reaches more code. */
static bool does_the_reading(const Search *search)
{
    bool has_bytes = false;
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        has_bytes |= takes_bytes(call);
        if (takes_bytes(call) && reach_of(call) > reach_of(search->faulting) &&
            !takes_bytes(search->faulting))
            return false;
    }
    return has_bytes && search->faulting->act == ACT_CALL;
}

/* ---- Values ---- */

static bool is_supported(const Search *search, const Call *call, const Value *value)
{
    const ApiParameter *parameter = call_parameter(call, value->label);
    if (value->marks & MARK_COUNTED)
        return true;
    if (value->marks & MARK_ORDINARY) {
        /* Nothing forbids a size of 0, but there need be no element 0. */
        return !parameter || call != search->faulting ||
               source_supports(contract_range(parameter)) ||
               !(parameter->role == ROLE_INDEX ||
                 (parameter->uses & USE_DIVISOR && !value->number));
    }
    /* A flag may waive a check, and a size may have to match a buffer. */
    if (!parameter || search->overruns_harness)
        return false;
    FactSource range = search->symptom == SYMPTOM_EXCESS ? SOURCE_GUESS : contract_range(parameter);
    FactSource usual = value->usual == NO_USUAL ? SOURCE_GUESS : SOURCE_OBSERVED;
    return source_supports(MIN(contract_choice(parameter), MIN(range, usual)));
}

static bool guess_number(Search *search, const Call *call, const Value *value)
{
    const ApiParameter *parameter = call_parameter(call, value->label);
    bool is_number = value->form == VALUE_NUMBER || value->form == VALUE_REAL;
    bool has_numbers = value->form == VALUE_ROOM && value->bytes &&
                       g_bytes_get_size(value->bytes) && parameter && parameter->role == ROLE_ARRAY;
    if (!has_numbers && (!is_number || is_supported(search, call, value)))
        return false;
    if (call->act == ACT_MAKE)
        return assume(search, call, "", NEVER, "A caller may put any values into a %s.",
                      name_untagged(call->detail));
    Remedy remedy = value->marks & MARK_ORDINARY || has_numbers ? NEVER
                    : value->number < 0                         ? (Remedy){"unsigned"}
                                                                : (Remedy){"zero"};
    return assume(search, call, value->label, remedy, "%s accepts any value for '%s'.",
                  call_name(call), value->label);
}

/* That it crashes shows that the test for null, if there is one, is not made on every path. */
static bool guess_null(Search *search, const Call *call, const Value *value)
{
    bool is_needed = !(value->marks & MARK_ORDINARY) || !search->evidence->control.succeeded;
    return value->form == VALUE_NULL && search->symptom == SYMPTOM_REFUSAL && is_needed &&
           assume(search, call, value->label, (Remedy){"present"}, "%s accepts a null '%s'.",
                  call_name(call), value->label);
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

/* One that runs only where the input is refused may be one that must not return. */
static bool guess_callback(Search *search, const Call *call, const Value *value)
{
    return value->form == VALUE_CALLBACK &&
           (value->number % 2 || has_run_unseen_callback(search)) &&
           assume(search, call, value->label, (Remedy){"null"},
                  "The callback '%s' of %s may answer as the harness's does.", value->label,
                  call_name(call));
}

/* A second object that has a history may have to fit the first: to be its child, or no part of it.
 */
static bool guess_partner(Search *search, const Call *call, const Value *value)
{
    const Product *product = NULL;
    const Call *maker =
        value->form == VALUE_OBJECT ? calls_maker(search->calls, value->number, &product) : NULL;
    if (!maker || value == call_value(call, LABEL_RECEIVER) || value == call_value_at(call, 0))
        return false;
    gint64 subject = call_subject(call);
    bool is_fresh = product->is_owned && previous_on(search, call, value->number) == maker &&
                    !takes_bytes(maker) && value->number != subject;
    bool is_first = value->number == subject && call_value_at(call, 0)->form != VALUE_OBJECT;
    return !is_fresh && !is_first &&
           assume(search, call, value->label, NEVER, "%s accepts any %s as '%s'.", call_name(call),
                  noun_of(search, value->number), value->label);
}

typedef bool ValueGuess(Search *search, const Call *call, const Value *value);

/* The latest call is the likeliest to be at fault. */
static bool guess_each(Search *search, ValueGuess *guess)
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

/* ---- Buffers ---- */

static bool fills_block(const Value *value, const ApiParameter *parameter, Block block)
{
    guint64 size = value->form == VALUE_ROOM
                       ? (guint64)value->number * (parameter ? MAX(parameter->type.size, 1) : 1)
                       : g_bytes_get_size(value->bytes) + !!(value->marks & MARK_TERMINATED);
    /* A container has room to spare. */
    return parameter && parameter->type.kind == KIND_CONTAINER ? block.size >= size
                                                               : block.size == MAX(size, 1);
}

/* Sets `owner` to the call that was given the overrun block, if its size is no guess. */
static bool guess_buffer(Search *search, const Call **owner)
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
            FactSource source =
                parameter ? contract_extent(call->function, parameter, symptom_is_write(report))
                : call->act == ACT_MAKE ? SOURCE_GUESS
                                        : SOURCE_DECLARED;
            if (!source_supports(source) &&
                assume(search, call, value->label, NEVER,
                       "%s needs no larger a buffer for '%s' than the harness gives.",
                       call_name(call), value->label))
                return true;
        }
    }
    return !*owner &&
           assume(search, search->faulting, "", NEVER,
                  "Each pointer that %s writes through or follows needs only one element.",
                  call_name(search->faulting));
}

/* ---- Objects ---- */

static bool guess_blank(Search *search)
{
    for (guint i = 0;
         search->symptom & (SYMPTOM_REFUSAL | SYMPTOM_LEAK) && i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        const ApiRecord *record =
            call->act == ACT_MAKE ? api_record(search->calls->api, call->detail) : NULL;
        /* What the parser does with options that are all zero shows where it succeeds. */
        bool has_worked = search->evidence->control.succeeded && does_the_reading(search) &&
                          search->faulting->function->success != SUCCESS_UNKNOWN;
        if (record && !record->is_class && !has_worked &&
            assume(search, call, "", NEVER, "A %s that the caller has only zeroed is fit for use.",
                   name_untagged(record->name)))
            return true;
    }
    return false;
}

static bool guess_after_failure(Search *search)
{
    for (guint i = 0; i <= position_of(search, search->faulting); i++) {
        const Call *call = calls_at(search->calls, i);
        gint64 subject = call_subject(call);
        const Call *previous = subject == NO_OBJECT ? NULL : previous_on(search, call, subject);
        if (call->act == ACT_CALL && previous && previous->has_failed &&
            assume(search, call, "", (Remedy){"never-after", previous->operation},
                   "A %s may still be used after %s has failed.", noun_of(search, subject),
                   call_name(previous)))
            return true;
    }
    return false;
}

/* The objects that the calls use and that are no mere options. */
static int count_objects(const Search *search)
{
    int count = 0;
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *maker = calls_at(search->calls, i);
        for (guint j = 0; maker->act != ACT_MAKE && j < maker->products->len; j++) {
            gint64 id = call_product_at(maker, j)->id;
            bool is_used = false;
            for (guint k = i + 1; k < search->calls->calls->len && !is_used; k++)
                is_used = is_given(calls_at(search->calls, k), id) ||
                          (calls_at(search->calls, k) == search->faulting &&
                           search->faulting->object == id);
            count += is_used;
        }
    }
    return count;
}

static bool guess_lifetime(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *freeing = judge_call_in(search->calls, report->freed);
    const Call *faulting = search->faulting;
    bool is_librarys = stack_actor(report->allocated) == OWNER_LIBRARY;
    bool is_own_doing = freeing && freeing == faulting;
    bool is_inside_one = freeing && freeing->act != ACT_RELEASE && count_objects(search) <= 1;
    if (is_librarys && (is_own_doing || is_inside_one))
        return false;
    gint64 subject = call_subject(faulting);
    const Call *blamed = freeing && freeing->act != ACT_RELEASE ? freeing
                         : subject != NO_OBJECT ? previous_on(search, faulting, subject)
                                                : faulting;
    blamed = blamed ? blamed : faulting;
    return assume(search, blamed, "", NEVER,
                  "What the caller holds stays valid, and its own to release, after %s.",
                  call_name(blamed));
}

static bool is_released(const Search *search, const Product *product)
{
    for (guint i = 0; i < search->calls->calls->len; i++) {
        const Call *call = calls_at(search->calls, i);
        if (call->act == ACT_RELEASE && call->object == product->id)
            return true;
    }
    return false;
}

/* The label of a pointer that the call may have handed out, and that nothing releases; or NULL. */
static const char *unreleased_output(const Search *search, const Call *call)
{
    for (guint i = 0; i < call->products->len; i++) {
        if (!is_released(search, call_product_at(call, i)))
            return call_product_at(call, i)->label;
    }
    const ApiFunction *function = call->has_failed ? NULL : call->function;
    for (int i = 0; function && i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        const ApiRecord *record = api_record(search->calls->api, parameter->type.base);
        bool is_blank = (size_t)i < strlen(call->shape) && call->shape[i] == SHAPE_BLANK;
        bool may_hold = (parameter->role == ROLE_RESULT && parameter->type.pointers > 1) ||
                        (is_blank && record && record->holds_pointers && !record->is_class);
        if (may_hold && !call_product(call, call_label(function, i)))
            return call_label(function, i);
    }
    return function && function->result.pointers && !call_product(call, LABEL_RESULT) ? LABEL_RESULT
                                                                                      : NULL;
}

static bool guess_leak(Search *search)
{
    const Call *call = search->faulting;
    const char *output = unreleased_output(search, call);
    if (output && !search->calls->is_plan)
        return assume(search, call, output, (Remedy){"owned"},
                      "What %s gives as '%s' is not the caller's to release.", call_name(call),
                      output);
    const Product *subject = NULL;
    calls_maker(search->calls, call_subject(call), &subject);
    bool is_settled = count_objects(search) <= 1 &&
                      (!subject || search->calls->is_plan || is_released(search, subject));
    /* What is lost whatever the input is may be for another call to release. */
    Control control = search->evidence->control;
    is_settled &= control.returned || !control.crashed || takes_bytes(call);
    return !is_settled &&
           assume(search, call, "", NEVER,
                  "After %s, the harness releases all that a caller has to.", call_name(call));
}

static bool guess_ending(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    bool gives_up =
        report->info->family == FAMILY_GIVING_UP && !g_str_equal(report->kind, KIND_ASSERTION);
    bool refuses_otherwise = call->function && source_supports(contract_refuses(call->function)) &&
                             control.returned > control.crashed;
    return gives_up && !refuses_otherwise &&
           assume(search, call, "", NEVER, "%s must not end the process when it fails.",
                  call_name(call));
}

/* A call that reads no input may be meant for some objects only, and then works on some documents.
 */
static bool is_choosy(const Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    guint frames = 0;
    for (guint i = 0; i < report->stack->len; i++)
        frames += ((const Frame *)report->stack->pdata[i])->owner == OWNER_LIBRARY;
    bool is_for_one_kind =
        reach_of(call) < MIN_GENERAL_REACH &&
        contract_has_kinds(search->calls->api, type_of(search, call_subject(call)));
    bool is_refused = search->symptom == SYMPTOM_REFUSAL;
    return control.returned < MIN_WORKING_PER_CRASH * control.crashed ||
           (call->act != ACT_RELEASE && ((is_refused && frames <= MAX_SHALLOW_FRAMES) ||
                                         (is_for_one_kind && (is_refused || control.crashed))));
}

static bool guess_order(Search *search)
{
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    gint64 subject = call_subject(call);
    if (subject == NO_OBJECT && (search->calls->calls->len == 1 || search->evidence->is_list))
        return false;
    bool needs_success = search->symptom & (SYMPTOM_REFUSAL | SYMPTOM_LIFETIME);
    bool is_first = subject == NO_OBJECT && position_of(search, call) == 0;
    bool has_worked = does_the_reading(search)
                          ? is_first || (needs_success ? control.succeeded : control.returned) > 0
                          : control.returned > 0 && !is_choosy(search);
    if (has_worked || control.works_on_same)
        return false;
    const Call *previous = subject == NO_OBJECT ? NULL : previous_on(search, call, subject);
    if (call->act == ACT_RELEASE && previous)
        return assume(search, previous, "", NEVER, "A %s may be released with %s after %s.",
                      noun_of(search, subject), call_name(call), call_name(previous));
    if (previous && is_given(previous, subject))
        return assume(search, call, "", (Remedy){"never-after", previous->operation},
                      "%s may be called after %s.", call_name(call), call_name(previous));
    return assume(search, call, "", NEVER, "%s may be called on any %s, with no other call first.",
                  call_name(call), noun_of(search, subject));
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

Guess assumption_find(const Evidence *evidence)
{
    const Report *report = evidence->report;
    Search search = {evidence, evidence->calls, grounds_faulting_call(evidence),
                     symptom_of(report)};
    if (!search.faulting)
        return search.guess;
    search.overruns_harness = g_str_equal(report->kind, "heap-buffer-overflow") &&
                              stack_actor(report->allocated) == OWNER_HARNESS &&
                              symptom_block(report).is_near && !may_stray(search.faulting);
    const Call *owner = NULL;
    if (guess_each(&search, guess_number) ||
        (search.overruns_harness && guess_buffer(&search, &owner)))
        return search.guess;
    /* No state of any object excuses going past a size that the call itself was given. */
    if (owner == search.faulting)
        return search.guess;
    (void)(guess_each(&search, guess_null) || guess_each(&search, guess_callback) ||
           guess_blank(&search) || guess_after_failure(&search) ||
           (search.symptom == SYMPTOM_LIFETIME && guess_lifetime(&search)) ||
           (search.symptom == SYMPTOM_LEAK && guess_leak(&search)) ||
           guess_each(&search, guess_partner) || guess_ending(&search) || guess_order(&search));
    return search.guess;
}
