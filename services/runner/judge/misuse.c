/* The evidence that shows a harness's fault. That a crash goes under some rule is none. */
#include "runner/judge/grounds.h"

#include "base/lexeme.h"
#include "calls/history.h"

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

static bool has_bytes(const Call *call)
{
    for (guint i = 0; i < call->values->len; i++) {
        if (call_value_at(call, i)->bytes && g_bytes_get_size(call_value_at(call, i)->bytes))
            return true;
    }
    return false;
}

/* Whether the condition speaks of arguments alone, and not of what their bytes hold.
 * `call` is NULL for one that the trace does not show. */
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
        const ApiParameter *parameter = call ? call_parameter(call, name) : NULL;
        if (call && has_bytes(call) && (!parameter || api_is_input(parameter)))
            return false;
        names_one = true;
    }
    return names_one;
}

/* Whether it names a number that the called function hands on to be asserted. */
static bool is_of_number_handed_on(const Call *call, const char *condition)
{
    for (int i = 0; call && call->function && i < api_arity(call->function); i++) {
        const ApiParameter *parameter = api_parameter(call->function, i);
        g_autofree char *word = g_strdup_printf("\\b%s\\b", call_label(call->function, i));
        if (parameter->uses & USE_ASSERTED && !parameter->type.pointers &&
            g_regex_match_simple(word, condition, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

static bool has_loop(const char *source)
{
    g_autofree char *code = g_strdup(source);
    lexeme_bare(code, g_ascii_toupper);
    return g_regex_match_simple(LOOP, code, G_REGEX_RAW, 0);
}

static bool asserts_on_entry(const Evidence *evidence, const Call *call)
{
    const Report *report = evidence->report;
    return g_str_equal(report->kind, KIND_ASSERTION) && (!call || call->act != ACT_RELEASE) &&
           (grounds_depth(report) <= MAX_FRAMES_AT_ENTRY ||
            is_of_number_handed_on(call, report->assertion)) &&
           evidence->opening && !has_loop(evidence->opening) &&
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
    const Call *last = grounds_faulting_call(evidence);
    const Call *call = grounds_is_between_calls(evidence) ? NULL : last;
    const Frame *entry = stack_outermost(evidence->report->stack, OWNER_LIBRARY);
    if (last && entry && evidence->is_generated && evidence->calls->has_values &&
        asserts_on_entry(evidence, call))
        return g_strdup_printf("%s asserts on entry a condition that the harness does not meet.",
                               call ? call_name(call) : entry->function);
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

static bool is_released(const Calls *calls, const Product *product)
{
    for (guint i = 0; i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        if (call->act == ACT_RELEASE && call->object == product->id)
            return true;
    }
    return false;
}

const char *misuse_unreleased_output(const Calls *calls, const Call *call)
{
    for (guint i = 0; i < call->products->len; i++) {
        if (!is_released(calls, call_product_at(call, i)))
            return call_product_at(call, i)->label;
    }
    const ApiFunction *function = call->function;
    for (int i = 0; function && i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        const ApiRecord *record = api_record(calls->api, parameter->type.base);
        bool is_blank = (size_t)i < strlen(call->shape) && call->shape[i] == SHAPE_BLANK;
        bool is_pointer = parameter->role == ROLE_RESULT && parameter->type.pointers > 1 &&
                          !parameter->type.is_const && !call->has_failed;
        /* A struct that a failing call has begun to fill may still be the caller's to clean up. */
        bool is_struct = is_blank && record && record->holds_pointers && !record->is_class &&
                         parameter->type.pointers <= 1 && !parameter->type.is_const;
        /* Room of no type may be taken for a struct, and get a pointer. */
        const Value *value = call_value(call, call_label(function, i));
        bool is_untyped = value && value->form == VALUE_ROOM && !parameter->type.is_const &&
                          parameter->type.kind == KIND_VOID && parameter->partner == API_NO_PARTNER;
        if ((is_pointer || is_struct || is_untyped) && !call_product(call, call_label(function, i)))
            return call_label(function, i);
    }
    bool has_result = function && function->result.pointers && !call->has_failed;
    return has_result && !call_product(call, LABEL_RESULT) ? LABEL_RESULT : NULL;
}

static bool has_been_through(const Calls *calls, const Call *call, const char *operation)
{
    for (const Call *it = call; (it = calls_previous_on(calls, it, call_subject(call)));) {
        if (g_str_equal(it->operation, operation))
            return true;
        if (!call_is_given(it, call_subject(call)))
            break;
    }
    return false;
}

/* A value that is not ordinary is one that the crash needs, whichever call has it. */
static bool breaks(const Calls *calls, const Call *call, bool is_faulting, const Fact *fact)
{
    const Value *value = fact->argument ? call_value(call, fact->argument) : NULL;
    ValueForm form =
        value && (is_faulting || !(value->marks & MARK_ORDINARY)) ? value->form : VALUE_UNTOLD;
    const Call *maker = form == VALUE_OBJECT ? calls_maker(calls, value->number, NULL) : NULL;
    bool has_order = is_faulting && call_subject(call) != NO_OBJECT;
    switch (fact->kind) {
    case FACT_CALLABLE:
        return is_faulting && fact->is_denied;
    case FACT_NULLABLE:
        return form == VALUE_NULL && fact->is_denied;
    case FACT_LIMIT:
        return form == VALUE_NUMBER && (value->number < fact->least || value->number > fact->most);
    case FACT_ONLY_MADE_BY:
        return maker && !g_str_equal(maker->operation, fact->other);
    case FACT_REQUIRES:
        return has_order && !has_been_through(calls, call, fact->other);
    case FACT_FOLLOWS:
        return has_order && fact->is_denied && has_been_through(calls, call, fact->other);
    default:
        return false;
    }
}

char *misuse_in_contract(const Evidence *evidence, Contracts *contracts)
{
    const Calls *calls = evidence->calls;
    const Call *faulting = grounds_faulting_call(evidence);
    const char *output = faulting && symptom_of(evidence->report) == SYMPTOM_LEAK
                             ? misuse_unreleased_output(calls, faulting)
                             : NULL;
    if (output && contract_supports(contracts, faulting, (Fact){FACT_OWNED, output}))
        return g_strdup_printf("What %s gives as '%s' is the caller's to release, and the harness "
                               "does not.",
                               call_name(faulting), output);
    /* The operations harness obeys the rules by itself. */
    for (guint i = 0; faulting && calls->is_plan && i < calls->calls->len; i++) {
        const Call *call = calls_at(calls, i);
        const GArray *facts = contract_of(contracts, call);
        for (guint j = 0; j < facts->len; j++) {
            const Fact *fact = &g_array_index(facts, Fact, j);
            if (source_supports(fact->source) && breaks(calls, call, call == faulting, fact))
                return g_strdup_printf("The calls break a constraint on %s.", call->operation);
        }
    }
    return NULL;
}
