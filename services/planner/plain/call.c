/* Plans every argument but objects, and the release of results. */
#include "planner/plain/planning.h"

#include "apimodel/name.h"
#include "planner/operations/hazard.h"

#include <string.h>

#define MAX_CALLS_IN_TREE 6
#define MAX_WRITERS 12

Caller *caller_new(const Api *api)
{
    Caller *caller = g_new(Caller, 1);
    *caller = (Caller){
        .api = api,
        .catalog = catalog_new(api),
        .calls = g_ptr_array_new_with_free_func(g_free),
        .made = g_hash_table_new(NULL, NULL),
        .writers =
            g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    return caller;
}

void caller_free(Caller *caller)
{
    g_hash_table_unref(caller->writers);
    g_hash_table_unref(caller->made);
    g_ptr_array_unref(caller->calls);
    catalog_free(caller->catalog);
    g_free(caller);
}

const Api *caller_api(const Caller *caller)
{
    return caller->api;
}

const Catalog *caller_catalog(const Caller *caller)
{
    return caller->catalog;
}

const char *call_record(const CallTree *call, int position)
{
    if (position == POSITION_RECEIVER)
        return call->function->receiver;
    return position == POSITION_RESULT ? call->function->result.base
                                       : api_parameter(call->function, position)->type.base;
}

static bool check_buffer(const Caller *caller, const CallTree *call, int position, GError **error)
{
    const ApiParameter *buffer = api_parameter(call->function, position);
    if (hazard_lacks_size(call->function, position))
        return hazard_refuse(error, call->function, position, "is not told the size of", "");

    unsigned taken = buffer->role == ROLE_OUTPUT ? USE_FREED : USE_FREED | USE_ADOPTED;
    if (buffer->type.pointers && !buffer->type.is_const && buffer->uses & taken)
        return hazard_refuse(error, call->function, position, "may take over the memory of", "");

    const ApiRecord *record = api_record(caller->api, buffer->type.base);
    bool may_fill = call->function->effects & EFFECT_ALLOCATES || buffer->role == ROLE_ARRAY;
    if (record && record->holds_pointers && may_fill)
        return hazard_refuse(error, call->function, position, "may use pointers in the elements of",
                             "");
    return true;
}

static bool check_number(const CallTree *call, int position, GError **error)
{
    const ApiParameter *number = api_parameter(call->function, position);
    if (name_has(number->name, WORDS_SOCKET_OR_DESCRIPTOR))
        return hazard_refuse(error, call->function, position, "takes a file descriptor as", "");
    if (number->uses & USE_ASSERTED && number->role != ROLE_INDEX)
        return hazard_refuse(error, call->function, position, "asserts a condition on",
                             " that a harness might break");
    return true;
}

static bool check_callback(const CallTree *call, int position, GError **error)
{
    const GPtrArray *signature = api_parameter(call->function, position)->type.signature;
    if (signature->len && !g_str_has_suffix(signature->pdata[0], "*") &&
        !g_str_has_suffix(signature->pdata[0], "&"))
        return true;
    return hazard_refuse(error, call->function, position, "needs more than an empty callback for",
                         "");
}

/* Finds how to release something that the call hands out at a position. */
static bool plan_release(const Caller *caller, CallTree *call, int position, GError **error)
{
    const ApiFunction *function = call->function;
    const ApiParameter *out =
        position == POSITION_RESULT ? NULL : api_parameter(function, position);
    ApiOwnership ownership = out ? out->ownership : function->ownership;
    if (ownership == OWNERSHIP_NONE)
        return true;
    if (ownership == OWNERSHIP_UNKNOWN)
        return hazard_refuse(error, call->function, position, "does not show who must release", "");

    Release release = catalog_release(caller->catalog, function, position);
    call->arguments[position].release = release.kind;
    call->arguments[position].releaser = release.function;
    return release.kind != RELEASE_NOTHING ||
           hazard_refuse(error, call->function, position, "has no public function to release", "");
}

static bool supply(Caller *caller, CallTree *call, int position, GError **error)
{
    const ApiParameter *parameter = api_parameter(call->function, position);
    call->arguments[position].supply = SUPPLY_BY_ROLE;
    if (hazard_stays_in_global(call->function, parameter) && parameter->role != ROLE_CALLBACK &&
        parameter->role != ROLE_CONTEXT)
        return hazard_refuse(error, call->function, position, "leaves a global pointing to", "");
    switch (parameter->role) {
    case ROLE_BYTES:
    case ROLE_STRING:
    case ROLE_OUTPUT:
    case ROLE_ARRAY:
        return check_buffer(caller, call, position, error);
    case ROLE_LENGTH:
    case ROLE_END:
    case ROLE_COUNT:
    case ROLE_FLAGS:
        return true;
    case ROLE_CHOICE:
    case ROLE_INDEX:
    case ROLE_NUMBER:
        return check_number(call, position, error);
    case ROLE_DESCRIPTOR:
        return hazard_refuse(error, call->function, position, "takes a file descriptor as", "");
    case ROLE_RESULT:
        return plan_release(caller, call, position, error);
    case ROLE_OBJECT:
        if (api_parameter(call->function, position)->type.extent > 1)
            return hazard_refuse(error, call->function, position, "needs an array of objects for",
                                 "");
        return supply_object(caller, call, position, error);
    case ROLE_CALLBACK:
        return check_callback(call, position, error);
    case ROLE_CONTEXT:
        call->arguments[position].supply = SUPPLY_NULL;
        return true;
    case ROLE_PATH:
        return hazard_refuse(error, call->function, position, "takes a path as", "");
    case ROLE_FORMAT:
        return hazard_refuse(error, call->function, position, "takes a format as", "");
    case ROLE_STREAM:
        return hazard_refuse(error, call->function, position, "takes a stream as", "");
    default:
        return hazard_refuse(error, call->function, position, "does not show what to pass for", "");
    }
}

/* Null will do for an extra that the function checks for. */
static bool is_optional(const Caller *caller, const CallTree *call, int position)
{
    const ApiParameter *parameter = api_parameter(call->function, position);
    /* An allocated object that is the call's only one is what it works on, and no extra. */
    if (parameter->role == ROLE_OBJECT && call->subject < 0 &&
        catalog_destructor(caller->catalog, call->function, parameter->type.base))
        return false;
    bool is_extra = parameter->role == ROLE_RESULT || parameter->role == ROLE_CALLBACK ||
                    parameter->role == ROLE_OBJECT || parameter->role == ROLE_PATH ||
                    parameter->role == ROLE_UNKNOWN;
    return is_extra && position > 0 && position != call->product && parameter->type.pointers &&
           (parameter->uses & (USE_TESTED | USE_ASSERTED)) == USE_TESTED;
}

static bool supply_all(Caller *caller, CallTree *call, Purpose purpose, GError **error)
{
    const ApiFunction *function = call->function;
    if (function->form == FORM_METHOD && purpose.subject != POSITION_RECEIVER &&
        !supply_object(caller, call, POSITION_RECEIVER, error))
        return false;
    for (int i = 0; i < api_arity(function); i++) {
        const ApiParameter *parameter = api_parameter(function, i);
        g_autoptr(GError) refusal = NULL;
        if (i == purpose.subject || supply(caller, call, i, &refusal))
            continue;
        call->arguments[i] = (Argument){SUPPLY_ABSENT};
        if (parameter->has_default && parameter->partner == API_NO_PARTNER &&
            !api_is_input(parameter))
            return true;
        if (!is_optional(caller, call, i))
            return fail_with(error, &refusal);
        call->arguments[i].supply = SUPPLY_NULL;
    }
    return true;
}

CallTree *plan_call(Caller *caller, const ApiFunction *function, Purpose purpose, GError **error)
{
    g_autofree CallTree *call = g_new(CallTree, 1);
    *call = (CallTree){function, .product = purpose.product, .subject = purpose.subject, .size = 1};
    if (purpose.subject >= 0)
        call->arguments[purpose.subject].supply = SUPPLY_SUBJECT;
    if (!supply_all(caller, call, purpose, error) ||
        !plan_release(caller, call, POSITION_RESULT, error) || !check_custody(call, error))
        return NULL;

    const char *obstacle = NULL;
    if (function->is_variadic)
        obstacle = "it takes a variable number of arguments";
    else if (strpbrk(name_unqualified(function->name), "<>[(="))
        obstacle = "it is an operator or needs a template's arguments";
    else if (hazard_ends_process(function))
        obstacle = "it is meant to end the process";
    else if (function->form != FORM_FUNCTION && !*function->receiver)
        obstacle = "it belongs to a class that a harness cannot name";
    else if (call->size > MAX_CALLS_IN_TREE)
        obstacle = "it needs too many other calls to make its objects";
    if (obstacle) {
        fail(error, FAULT_INVALID, "%s", obstacle);
        return NULL;
    }
    g_ptr_array_add(caller->calls, call);
    return g_steal_pointer(&call);
}

/* A call on a given object that needs no other. */
static CallTree *plan_on_subject(Caller *caller, Maker user)
{
    CallTree *call = plan_call(caller, user.function, (Purpose){-1, user.position}, NULL);
    return call && call->size == 1 && !api_find_role(user.function, ROLE_INDEX) ? call : NULL;
}

static const GPtrArray *writers_of(Caller *caller, const char *record)
{
    GPtrArray *writers = g_hash_table_lookup(caller->writers, record);
    if (!writers) {
        writers = g_ptr_array_new();
        g_hash_table_insert(caller->writers, (char *)record, writers);
        const GArray *users = catalog_writers(caller->catalog, record);
        for (guint i = 0; users && i < users->len && writers->len < MAX_WRITERS; i++) {
            CallTree *writer = plan_on_subject(caller, g_array_index(users, Maker, i));
            if (writer)
                g_ptr_array_add(writers, writer);
        }
    }
    return writers->len ? writers : NULL;
}

static bool is_worth_writing(const Caller *caller, const CallTree *call, int position)
{
    const Argument *argument = &call->arguments[position];
    const ApiRecord *record = api_record(caller->api, call_record(call, position));
    if (!record)
        return false;
    if (position == POSITION_RESULT)
        return argument->release != RELEASE_NOTHING && call->function->result.pointers == 1;
    if (position == POSITION_RECEIVER)
        return argument->supply == SUPPLY_BLANK && call->function->form == FORM_METHOD;

    const ApiParameter *parameter = api_parameter(call->function, position);
    if (parameter->type.is_const)
        return false;
    if (argument->supply == SUPPLY_MADE)
        return call->is_operation && position == call->subject;
    return argument->release != RELEASE_NOTHING ||
           (argument->supply == SUPPLY_BLANK && record->is_class);
}

static void add_writers(Caller *caller, CallTree *call)
{
    for (int i = 0; i <= POSITION_RESULT; i++) {
        if ((i < api_arity(call->function) || i >= POSITION_RECEIVER) &&
            is_worth_writing(caller, call, i))
            call->arguments[i].writers = writers_of(caller, call_record(call, i));
    }
}

/* An object that is fed input may do its work, or let go of its product, only when told to. */
static void add_finisher(Caller *caller, CallTree *call)
{
    if (call->subject < 0 || call->is_operation)
        return;
    const GArray *users = catalog_finishers(caller->catalog, call_record(call, call->subject));
    for (guint i = 0; users && i < users->len && !call->finisher; i++) {
        CallTree *finisher = plan_on_subject(caller, g_array_index(users, Maker, i));
        if (finisher)
            add_writers(caller, finisher);
        call->finisher = finisher;
    }
}

static bool supplies_input(const CallTree *call)
{
    for (int i = 0; i < api_arity(call->function); i++) {
        if (api_is_input(api_parameter(call->function, i)) &&
            call->arguments[i].supply == SUPPLY_BY_ROLE)
            return true;
    }
    return false;
}

static void explain_no_input(const ApiFunction *function, GError **error)
{
    const char *other = api_find_role(function, ROLE_PATH)     ? "only a path"
                        : api_find_role(function, ROLE_FORMAT) ? "only a format"
                        : api_find_role(function, ROLE_STREAM) ? "only a stream"
                                                               : "neither bytes nor a string";
    fail(error, FAULT_INVALID, "it takes %s", other);
}

const CallTree *caller_plan(Caller *caller, const ApiFunction *function, GError **error)
{
    if (!api_takes_input(function)) {
        explain_no_input(function, error);
        return NULL;
    }
    CallTree *call = plan_call(caller, function, (Purpose){-1, -1}, error);
    if (!call)
        return NULL;
    if (!supplies_input(call)) {
        fail(error, FAULT_INVALID, "it takes its input after a parameter that cannot be supplied");
        return NULL;
    }
    add_writers(caller, call);
    add_finisher(caller, call);
    return call;
}
