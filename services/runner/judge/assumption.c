/*
 * What a crash's calls rest on that no source supports.
 *
 * The shrinker has made every value as ordinary as the crash allows, so one that is not is needed.
 * Each kind of guess counts only for the symptoms that a wrong guess of that kind can cause.
 */
#include "runner/judge/grounds.h"

#include "apimodel/name.h"
#include "calls/history.h"

#include <string.h>

/* A function that reaches less code than this is too small to serve objects of every kind. */
#define MIN_GENERAL_REACH 10
#define MAX_SHALLOW_FRAMES 2
/* Of the controls of a call that reads no input, so many must work for each that crashes. */
#define MIN_WORKING_PER_CRASH 2
/* What is left of a statement that returns a constant. */
#define REFUSAL "^(?:-?\\d+|[A-Z][A-Z_\\d]+|nullptr|false)$"

typedef struct {
    const Evidence *evidence;
    Contracts *contracts;
    const Calls *calls;
    const Call *faulting;
    Symptom symptom;
    bool overruns_harness; /* the block that is overrun is one that the harness allocated */
    bool is_recorded;      /* but for their bytes, the calls are those of a recorded slice */
    Guess guess;
} Search;

typedef struct {
    const char *rule;
    const char *argument; /* NULL for the one that the guess is about */
} Remedy;

static bool holds(const Search *search, const Call *call, Fact fact)
{
    return contract_supports(search->contracts, call, fact);
}

/* Notes a guess, unless the user has vouched for it. Returns whether the search is over. */
static G_GNUC_PRINTF(5, 6) bool assume(Search *search, const Call *call, const char *argument,
                                       Remedy remedy, const char *format, ...)
{
    if (holds(search, call, (Fact){FACT_ALLOWED, argument}))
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
        has_bytes |= call_takes_bytes(call);
        if (call_takes_bytes(call) && reach_of(call) > reach_of(search->faulting) &&
            !call_takes_bytes(search->faulting))
            return false;
    }
    return has_bytes && search->faulting->act == ACT_CALL;
}

/* ---- Values ---- */

static bool is_supported(const Search *search, const Call *call, const Value *value)
{
    const ApiParameter *parameter = call_parameter(call, value->label);
    FactSource exact =
        contract_source(search->contracts, call,
                        (Fact){FACT_NUMBER, value->label, NULL, value->number, value->number});
    if (value->marks & MARK_COUNTED || exact == SOURCE_USER)
        return true;
    if (!parameter)
        return value->marks & MARK_ORDINARY;
    bool is_checked = holds(search, call, (Fact){FACT_CHECKED, value->label});
    bool is_choice = holds(search, call, (Fact){FACT_CHOICE, value->label});
    if (value->marks & MARK_ORDINARY) {
        /* A recorded size was that of another buffer. */
        if (call == search->faulting && search->overruns_harness && !is_choice &&
            value->number > 1 && value->usual == NO_USUAL)
            return false;
        /* Nothing forbids a size of 0, but there need be no element 0. */
        return call != search->faulting || is_checked ||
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
           !holds(search, call, (Fact){FACT_NULLABLE, value->label}) &&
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
           (value->number % 2 || (has_run_unseen_callback(search) &&
                                  !holds(search, call, (Fact){FACT_RETURNS, value->label}))) &&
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
    bool is_fresh = product->is_owned &&
                    calls_previous_on(search->calls, call, value->number) == maker &&
                    !call_takes_bytes(maker) && value->number != subject;
    bool is_first = value->number == subject && call_value_at(call, 0)->form != VALUE_OBJECT;
    bool fits =
        holds(search, call, (Fact){FACT_FITS, value->label}) ||
        (holds(search, call, contract_origin(search->calls, call, value)) &&
         holds(search, call, contract_order(search->calls, call, value->number, value->label)));
    return !is_fresh && !is_first && !fits &&
           assume(search, call, value->label, NEVER, "%s accepts any %s as '%s'.", call_name(call),
                  noun_of(search, value->number), value->label);
}

static bool guess_text(Search *search, const Call *call, const Value *value)
{
    return call == search->faulting && value->form == VALUE_BYTES && value->bytes &&
           g_bytes_get_size(value->bytes) && call_parameter(call, value->label) &&
           !holds(search, call, (Fact){FACT_ANY_TEXT, value->label}) &&
           assume(search, call, value->label, NEVER,
                  "%s accepts any text as '%s', though it has no way to refuse one.",
                  call_name(call), value->label);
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
            bool is_declared =
                !parameter ? call->act != ACT_MAKE
                           : holds(search, call, (Fact){FACT_SIZED, value->label}) ||
                                 (!symptom_is_write(report) &&
                                  holds(search, call, (Fact){FACT_TERMINATED, value->label}));
            if (!is_declared &&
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

/* Whether the faulting call's objects come straight from their makers, of which `owner` is one. */
static bool comes_straight_from(const Search *search, const Call *owner)
{
    const Call *call = search->faulting;
    bool is_of_owner = false;
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form != VALUE_OBJECT)
            continue;
        const Call *maker = calls_maker(search->calls, value->number, NULL);
        if (!maker || maker->act != ACT_CALL || call_subject(maker) != NO_OBJECT ||
            calls_previous_on(search->calls, call, value->number) != maker)
            return false;
        is_of_owner |= maker == owner;
    }
    return is_of_owner;
}

/*
 * No state of any object excuses going past a size that the call itself was given. Nor is there a
 * state to blame if its object is new, and is overrun whatever the bytes are.
 */
static bool exceeds_given_size(const Search *search, const Call *owner)
{
    return owner == search->faulting ||
           (owner && !search->evidence->control.returned && search->evidence->control.crashed &&
            comes_straight_from(search, owner));
}

/* ---- Objects ---- */

/* A struct that the faulting call was only meant to fill, and that it reads. */
static const ApiRecord *blank_that_is_read(const Search *search)
{
    const Call *call = search->faulting;
    for (int i = 0; call->function && i < api_arity(call->function) && call->shape[i]; i++) {
        const ApiParameter *parameter = api_parameter(call->function, i);
        if (call->shape[i] == SHAPE_BLANK && parameter->type.kind == KIND_RECORD &&
            (parameter->uses & (USE_READ | USE_CLEARED)) == USE_READ)
            return api_record(search->calls->api, parameter->type.base);
    }
    return NULL;
}

static bool guess_blank(Search *search)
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
        bool has_worked = search->evidence->control.succeeded && does_the_reading(search) &&
                          (search->faulting->function->success != SUCCESS_UNKNOWN ||
                           (record && !record->holds_pointers));
        if (record && !record->is_class && !has_worked &&
            assume(search, call, "", NEVER, "A %s that the caller has only zeroed is fit for use.",
                   name_untagged(record->name)))
            return true;
    }
    return false;
}

static bool guess_after_failure(Search *search)
{
    for (guint i = 0; i <= calls_position(search->calls, search->faulting); i++) {
        const Call *call = calls_at(search->calls, i);
        gint64 subject = call_subject(call);
        const Call *previous =
            subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
        if (call->act == ACT_CALL && previous && previous->has_failed &&
            !holds(search, call, contract_order(search->calls, call, subject, NULL)) &&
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
            bool is_needed = false;
            for (guint k = i + 1; k < search->calls->calls->len && !is_needed; k++)
                is_needed = call_is_given(calls_at(search->calls, k), id) ||
                            (calls_at(search->calls, k) == search->faulting &&
                             search->faulting->object == id);
            count += is_needed;
        }
    }
    return count;
}

/* One call frees the library's own memory and goes on to use it, so no order of calls is to blame.
 */
static bool frees_under_itself(const Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    int times = 0;
    for (guint i = 0; i < search->calls->calls->len; i++)
        times += g_str_equal(calls_at(search->calls, i)->operation, call->operation);
    return g_str_equal(report->kind, "heap-use-after-free") && call->act == ACT_CALL &&
           times == 1 && !search->calls->is_plan && !search->evidence->is_list &&
           judge_call_in(search->calls, report->freed) == call &&
           stack_actor(report->allocated) == OWNER_LIBRARY && count_objects(search) <= 1;
}

/* Whether it is known who releases each object that the call is given. */
static bool has_known_custody(const Search *search, const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        const Value *value = call_value_at(call, i);
        if (value->form == VALUE_BYTES ||
            (value->form == VALUE_OBJECT &&
             !holds(search, call, (Fact){FACT_CUSTODY, value->label})))
            return false;
    }
    return call_subject(call) != NO_OBJECT && !call->has_failed && !call->products->len;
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
                         : subject != NO_OBJECT
                             ? calls_previous_on(search->calls, faulting, subject)
                             : faulting;
    blamed = blamed ? blamed : faulting;
    if (is_librarys && faulting->act == ACT_RELEASE && has_known_custody(search, blamed))
        return false;
    return assume(search, blamed, "", NEVER,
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
    return output && !holds(search, call, (Fact){FACT_OWNED, output, .is_denied = true}) &&
           assume(search, call, output, (Remedy){"owned"},
                  "What %s gives as '%s' is not the caller's to release.", call_name(call), output);
}

static bool guess_leak(Search *search)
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
    bool is_settled = count_objects(search) <= 1 &&
                      (!maker || calls->is_plan || !misuse_unreleased_output(calls, maker));
    /* What is lost whatever the input is may be for another call to release. */
    Control control = search->evidence->control;
    is_settled &= control.returned || !control.crashed || call_takes_bytes(call);
    return !is_settled &&
           assume(search, call, "", NEVER,
                  "After %s, the harness releases all that a caller has to.", call_name(call));
}

/* A size that has wrapped around is beyond what the sanitizer can even try. */
static bool guess_allocation(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    return report->info->family == FAMILY_ALLOCATION && search->symptom == SYMPTOM_EXCESS &&
           !strstr(report->text, " size 0xffff") && holds(search, call, (Fact){FACT_FORETELLS}) &&
           assume(search, call, "", NEVER,
                  "%s must limit what it allocates, though its caller can ask for the size first.",
                  call_name(call));
}

static bool guess_ending(Search *search)
{
    const Report *report = search->evidence->report;
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    bool gives_up =
        report->info->family == FAMILY_GIVING_UP && !g_str_equal(report->kind, KIND_ASSERTION);
    bool refuses_otherwise =
        holds(search, call, (Fact){FACT_REFUSES}) && control.returned > control.crashed;
    return gives_up && !refuses_otherwise &&
           assume(search, call, "", NEVER, "%s must not end the process when it fails.",
                  call_name(call));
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
    return contract_has_kinds(search->calls->api, type_of(search, call_subject(search->faulting)));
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
    bool is_for_one_kind = reach_of(call) < MIN_GENERAL_REACH && has_kinds(search) &&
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
            !holds(search, call, contract_order(search->calls, call, object, NULL)))
            return false;
    }
    return true;
}

static bool guess_order(Search *search)
{
    const Call *call = search->faulting;
    Control control = search->evidence->control;
    gint64 subject = call_subject(call);
    if (subject == NO_OBJECT && (search->calls->calls->len == 1 || search->evidence->is_list))
        return false;
    bool needs_success = search->symptom & (SYMPTOM_REFUSAL | SYMPTOM_LIFETIME);
    bool is_first = subject == NO_OBJECT && calls_position(search->calls, call) == 0;
    bool has_worked = does_the_reading(search)
                          ? is_first || (needs_success ? control.succeeded : control.returned) > 0
                          : control.returned > 0 && !is_choosy(search);
    if (control.works_on_same || frees_under_itself(search) || has_known_order(search, subject) ||
        ((has_worked || search->is_recorded) && !is_for_some_documents(search)))
        return false;
    const Call *previous =
        subject == NO_OBJECT ? NULL : calls_previous_on(search->calls, call, subject);
    if (call->act == ACT_RELEASE && previous)
        return assume(search, previous, "", NEVER, "A %s may be released with %s after %s.",
                      noun_of(search, subject), call_name(call), call_name(previous));
    if (previous && call_is_given(previous, subject))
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

/* What a recorded slice vouches for, if the calls follow one. */
static bool guess_usage(Search *search)
{
    return guess_each(search, guess_null) || guess_after_failure(search) ||
           (search->symptom == SYMPTOM_LIFETIME && guess_lifetime(search)) ||
           (search->symptom == SYMPTOM_LEAK && guess_leak(search)) ||
           guess_each(search, guess_partner);
}

Guess assumption_find(const Evidence *evidence, Contracts *contracts)
{
    const Report *report = evidence->report;
    Search search = {evidence, contracts, evidence->calls, grounds_faulting_call(evidence),
                     symptom_of(report)};
    if (!search.faulting)
        return search.guess;
    const Frame *entry = stack_outermost(report->stack, OWNER_LIBRARY);
    if (entry && grounds_is_between_calls(evidence))
        return (Guess){g_strdup_printf("%s may be asked about any object.", entry->function)};
    search.is_recorded =
        contract_is_recorded(contracts, search.calls, search.symptom == SYMPTOM_LEAK);
    search.overruns_harness = g_str_equal(report->kind, "heap-buffer-overflow") &&
                              stack_actor(report->allocated) == OWNER_HARNESS &&
                              symptom_block(report).is_near && !may_stray(search.faulting);
    const Call *owner = NULL;
    if (guess_each(&search, guess_number) || guess_each(&search, guess_text) ||
        (search.overruns_harness && guess_buffer(&search, &owner)) ||
        exceeds_given_size(&search, owner))
        return search.guess;
    (void)(guess_each(&search, guess_callback) || guess_blank(&search) ||
           (!search.is_recorded && guess_usage(&search)) || guess_allocation(&search) ||
           guess_ending(&search) || guess_order(&search));
    return search.guess;
}
