/* The facts that the rows of constraints.json state. The rows have been checked. */
#include "contract/sources.h"

#include "constraints/constraints.h"

/* Which part of a row gives a fact its `argument` and its `other`. */
typedef enum {
    OF_ARGUMENT, /* and its value is the other */
    OF_VALUE,    /* its value names an argument */
    OF_ORDER,    /* its argument is the other */
    OF_RANGE,    /* its value is `least` and `most` */
    OF_ITSELF,   /* its value adds nothing */
} Reading;

static const struct {
    const char *rule;
    Reading reading;
    Fact fact;
} meanings[] = {
    {RULE_ALLOWED, OF_ARGUMENT, {FACT_ALLOWED}},
    {"off", OF_ARGUMENT, {FACT_CALLABLE, .is_denied = true}},
    {"nullable", OF_ARGUMENT, {FACT_NULLABLE}},
    {"null", OF_ARGUMENT, {FACT_NULLABLE}},
    {"present", OF_ARGUMENT, {FACT_NULLABLE, .is_denied = true}},
    {"length-of", OF_VALUE, {FACT_SIZED}},
    {"range", OF_RANGE, {FACT_NUMBER}},
    {"range", OF_RANGE, {FACT_LIMIT}},
    {"zero", OF_ARGUMENT, {FACT_LIMIT}},
    {"unsigned", OF_ARGUMENT, {FACT_LIMIT, .most = G_MAXINT64}},
    {"after", OF_ORDER, {FACT_FOLLOWS}},
    {"after", OF_ORDER, {FACT_REQUIRES}},
    {"never-after", OF_ORDER, {FACT_FOLLOWS, .is_denied = true}},
    {"never-after", OF_ORDER, {FACT_FOLLOWS_FAILURE, .is_denied = true}},
    {"made-by", OF_ARGUMENT, {FACT_ONLY_MADE_BY}},
    {"made-by", OF_ITSELF, {FACT_FITS}},
    {"child", OF_ARGUMENT, {FACT_FITS}},
    {"apart", OF_ARGUMENT, {FACT_FITS}},
    {"lent", OF_ARGUMENT, {FACT_CUSTODY}},
    {"kept", OF_ARGUMENT, {FACT_CUSTODY}},
    {"taken", OF_ARGUMENT, {FACT_CUSTODY}},
    {"taken-on-success", OF_ARGUMENT, {FACT_CUSTODY}},
    {"owned", OF_ARGUMENT, {FACT_OWNED}},
    {"released-by", OF_ITSELF, {FACT_OWNED}},
    {"borrowed", OF_ARGUMENT, {FACT_OWNED, .is_denied = true}},
};

static FactSource source_of(const Json *row)
{
    return constraint_is_from(row, CONSTRAINT_TRIAL)      ? SOURCE_GUESS
           : constraint_is_from(row, CONSTRAINT_OBSERVED) ? SOURCE_OBSERVED
                                                          : SOURCE_USER;
}

static Fact read_fact(const Json *row, Reading reading, Fact fact)
{
    const char *argument = json_get_text(row, "argument"), *value = json_get_text(row, "value");
    fact.argument = reading == OF_ORDER ? NULL : reading == OF_VALUE ? value : argument;
    fact.other = reading == OF_ORDER ? argument : reading == OF_ARGUMENT ? value : NULL;
    if (reading == OF_RANGE)
        constraint_range(row, &fact.least, &fact.most);
    return fact;
}

static ApiRole role_of(const Json *row)
{
    return constraint_has_rule(row, "role") ? api_role_named(json_get_text(row, "value"))
                                            : ROLE_UNKNOWN;
}

void stated_add(GArray *facts, const Json *rows, const char *operation)
{
    json_each (row, rows) {
        if (!g_str_equal(json_get_text(row, "operation"), operation))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
            if (constraint_has_rule(row, meanings[i].rule))
                facts_add(facts, source_of(row),
                          read_fact(row, meanings[i].reading, meanings[i].fact));
        }
        if (role_of(row) == ROLE_STRING)
            facts_add(facts, source_of(row), read_fact(row, OF_ITSELF, (Fact){FACT_TERMINATED}));
    }
}

static int position_of(const ApiFunction *function, const char *label)
{
    for (int i = 0; i < api_arity(function); i++) {
        if (g_str_equal(call_label(function, i), label))
            return i;
    }
    return API_NO_PARTNER;
}

/* A length or an end that loses its buffer is a number like any other, and the buffer has none. */
static void part(const ApiFunction *function, int position)
{
    api_parameter(function, position)->partner = API_NO_PARTNER;
    for (int i = 0; i < api_arity(function); i++) {
        ApiParameter *other = api_parameter(function, i);
        if (other->partner != position)
            continue;
        other->partner = API_NO_PARTNER;
        if (other->role == ROLE_LENGTH || other->role == ROLE_COUNT || other->role == ROLE_END)
            other->role = other->type.pointers ? ROLE_UNKNOWN : ROLE_NUMBER;
    }
}

static void pair(const ApiFunction *function, int length, int buffer)
{
    ApiParameter *size = api_parameter(function, length), *data = api_parameter(function, buffer);
    part(function, length);
    part(function, buffer);
    size->role = ROLE_LENGTH;
    size->partner = buffer;
    data->partner = length;
    if (data->role != ROLE_OUTPUT && data->role != ROLE_ARRAY)
        data->role = api_is_memory(&data->type) ? ROLE_BYTES : ROLE_ARRAY;
}

static bool suits(const Api *api, const ApiType *type, ApiRole role)
{
    bool is_number = type->kind >= KIND_BOOL && type->kind <= KIND_ENUM;
    switch (role) {
    case ROLE_BYTES:
    case ROLE_STRING:
    case ROLE_PATH:
    case ROLE_FORMAT:
        return api_is_memory(type) || api_is_text_class(type);
    case ROLE_OUTPUT:
    case ROLE_ARRAY:
    case ROLE_RESULT:
    case ROLE_CONTEXT:
        return type->kind != KIND_FUNCTION && (type->pointers || type->is_reference);
    case ROLE_LENGTH:
        return is_number && type->pointers <= 1;
    case ROLE_OBJECT:
        return api_record(api, type->base) != NULL;
    case ROLE_CALLBACK:
        return type->kind == KIND_FUNCTION;
    case ROLE_STREAM:
        return type->kind == KIND_STREAM;
    default:
        return is_number && !type->pointers;
    }
}

static bool amend_release(Api *api, ApiFunction *function, ApiParameter *output, const char *name)
{
    const ApiFunction *releaser = api_function(api, name);
    if (releaser ? api_arity(releaser) != 1 : !g_str_equal(name, "free"))
        return false;
    *(output ? &output->ownership : &function->ownership) = OWNERSHIP_CALLER;
    *(output ? &output->releaser : &function->releaser) = api_text(api, name);
    return true;
}

/* False if the row does not suit the function. One that names no argument of it is passed over. */
static bool amend(Api *api, ApiFunction *function, const Json *row)
{
    const char *label = json_get_text(row, "argument"), *value = json_get_text(row, "value");
    int position = position_of(function, label);
    ApiParameter *parameter = position == API_NO_PARTNER ? NULL : api_parameter(function, position);
    if (constraint_has_rule(row, "released-by") && (parameter || g_str_equal(label, LABEL_RESULT)))
        return amend_release(api, function, parameter, value);
    if (!parameter)
        return true;
    if (constraint_has_rule(row, "nullable"))
        parameter->uses = (parameter->uses | USE_TESTED | USE_GUARDED) & ~(unsigned)USE_ASSERTED;
    if (constraint_has_rule(row, "length-of")) {
        int buffer = position_of(function, value);
        if (buffer == API_NO_PARTNER || buffer == position ||
            !suits(api, &parameter->type, ROLE_LENGTH) ||
            !suits(api, &api_parameter(function, buffer)->type, ROLE_ARRAY))
            return false;
        pair(function, position, buffer);
    }
    ApiRole role = constraint_has_rule(row, "flags") ? ROLE_FLAGS : role_of(row);
    if (role == ROLE_UNKNOWN)
        return true;
    if (role != ROLE_BYTES && role != ROLE_OUTPUT && role != ROLE_ARRAY)
        part(function, position);
    parameter->role = role;
    if (constraint_has_rule(row, "flags"))
        parameter->mask = (unsigned)g_ascii_strtoull(value, NULL, 0);
    return suits(api, &parameter->type, role);
}

bool contract_amend(Api *api, const Json *rows, GError **error)
{
    for (guint i = 0; json_first(rows) && i < api->functions->len; i++) {
        ApiFunction *function = api->functions->pdata[i];
        g_autofree char *operation = call_operation_of(function);
        json_each (row, rows) {
            if (g_str_equal(operation, json_get_text(row, "operation")) &&
                !amend(api, function, row))
                return fail(error, FAULT_INVALID,
                            "the constraint \"%s: %s\" does not suit '%s' in %s",
                            json_get_text(row, "rule"), json_get_text(row, "value"),
                            json_get_text(row, "argument"), function->prototype);
        }
    }
    return true;
}
