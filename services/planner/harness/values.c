/* Writes the arguments that are not objects: copies of the input, choices, and room for output. */
#include "planner/harness/emit.h"

#include "apimodel/name.h"

#include <string.h>

#define SCRATCH_BYTES 4096
#define SCRATCH_ELEMENTS 256

static const char *name_for(Scope *scope, const ApiParameter *parameter, const char *fallback)
{
    return emit_name(scope->file, scope, *parameter->name ? parameter->name : fallback);
}

static const char *take_bytes(Scope *scope, int count)
{
    scope->file->helpers |= HELPER_CHOOSE;
    scope->choice_bytes += count;
    return emit_text(scope->file, "harness_choose(choices, %d)", count);
}

const char *emit_choice(Scope *scope, guint limit)
{
    const char *number = take_bytes(scope, limit > 256 ? 2 : 1);
    return limit == 256 ? number : emit_text(scope->file, "%s %% %u", number, limit);
}

/* The type of the number that a parameter is, or points to. */
static const char *number_type(const ApiParameter *parameter)
{
    return parameter->type.pointers ? parameter->type.pointee : parameter->type.spelling;
}

static const char *converted(Emitter *file, const char *type, const char *size)
{
    return g_str_equal(type, "size_t") ? size : emit_text(file, "(%s)%s", type, size);
}

/* The most that a parameter can say, whether or not it is signed; 0 if any input fits. */
static int length_limit(const ApiFunction *function, const ApiParameter *buffer)
{
    const ApiParameter *length =
        buffer->partner == API_NO_PARTNER ? NULL : api_parameter(function, buffer->partner);
    if (!length || length->role != ROLE_LENGTH)
        return 0;
    return length->type.size == 1 ? G_MAXINT8 : length->type.size == 2 ? G_MAXINT16 : 0;
}

typedef struct {
    const ApiFunction *function;
    const ApiParameter *parameter;
    const char *bytes; /* the HarnessBytes that it is copied from */
} Demand;

/* In the order of emit_call: the makers of a call's objects, then its own parameters. */
static void list_inputs(const Call *call, GArray *demands)
{
    for (int i = POSITION_RECEIVER; i >= 0; i--) {
        if (call->arguments[i].supply == SUPPLY_MADE)
            list_inputs(call->arguments[i].maker, demands);
    }
    for (int i = 0; i < api_arity(call->function); i++) {
        const ApiParameter *parameter = api_parameter(call->function, i);
        if (api_is_input(parameter) && call->arguments[i].supply == SUPPLY_BY_ROLE)
            g_array_append_val(demands, ((Demand){call->function, parameter}));
    }
}

/* Most of the input goes to the parser: to its sized bytes if it has some, else its first string.
 */
static const Demand *find_bulk(const Call *call, const GArray *demands)
{
    const Call *parser = call->is_operation ? call->arguments[call->subject].maker : call;
    const Demand *best = NULL;
    int best_rank = -1;
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        const ApiParameter *parameter = demand->parameter;
        int rank = 8 * (demand->function == parser->function) + 4 * !parameter->type.extent +
                   2 * !name_has(parameter->name, "*name key encoding delim* sep* label") +
                   (parameter->partner != API_NO_PARTNER);
        if (rank > best_rank) {
            best = demand;
            best_rank = rank;
        }
    }
    return best;
}

static void emit_guard(Scope *scope, const Demand *demand)
{
    int limit = length_limit(demand->function, demand->parameter);
    if (limit)
        source_line(scope->body, "if (%s.size > %d)\n\treturn;", demand->bytes, limit);
    int partner = demand->parameter->partner;
    if (partner != API_NO_PARTNER && api_parameter(demand->function, partner)->uses & USE_ASSERTED)
        source_line(scope->body, "if (%s.size == 0)\n\treturn;", demand->bytes);
}

static Input emit_container(Scope *scope, const Demand *demand, const char *name)
{
    Emitter *file = scope->file;
    const ApiType *type = &demand->parameter->type;
    const char *spelling = type->pointers ? type->pointee : type->spelling;
    if (type->kind == KIND_CONTAINER) {
        file->helpers |= HELPER_CONTAINER;
        source_line(scope->body, "auto %s = harness_container<%s>(%s);", name, spelling,
                    demand->bytes);
    } else {
        file->helpers |= HELPER_COPY;
        const char *copy = emit_name(file, scope, emit_text(file, "%s_copy", name));
        source_line(scope->body, "void *%s = harness_copy(%s);", copy, demand->bytes);
        source_line(scope->body, "%s %s((%s::pointer)%s, %s.size);", spelling, name, spelling, copy,
                    demand->bytes);
        source_defer(scope->body, "free(%s);", copy);
    }
    return (Input){type->pointers ? emit_text(file, "&%s", name) : name, ""};
}

/* Declares a pointer to new memory, and defers its release. */
static void emit_allocation(Scope *scope, const ApiType *type, const char *name, const char *call)
{
    Emitter *file = scope->file;
    const char *cast = file->is_cpp ? emit_text(file, "(%s)", type->spelling) : "";
    source_line(scope->body, "%s = %s%s;", emit_declarator(file, type->spelling, name), cast, call);
    source_defer(scope->body, "free(%s%s);", type->is_const ? "(void *)" : "", name);
}

static Input emit_copy(Scope *scope, const Demand *demand)
{
    Emitter *file = scope->file;
    const ApiParameter *parameter = demand->parameter;
    const ApiType *type = &parameter->type;
    const char *name = name_for(scope, parameter, "text");
    if (api_is_text_class(type))
        return emit_container(scope, demand, name);

    if (parameter->role == ROLE_STRING) {
        file->helpers |= HELPER_STRING;
        emit_allocation(scope, type, name, emit_text(file, "harness_string(%s)", demand->bytes));
        const char *cast = type->kind == KIND_CHAR ? "" : "(const char *)";
        return (Input){name, emit_text(file, "strlen(%s%s)", cast, name)};
    }
    file->helpers |= type->extent ? HELPER_BLOCK : HELPER_COPY;
    emit_allocation(scope, type, name,
                    type->extent
                        ? emit_text(file, "harness_block(%s, %d)", demand->bytes, type->extent)
                        : emit_text(file, "harness_copy(%s)", demand->bytes));
    /* Constant characters of a stated number are a word, with room for its terminator. */
    if (type->extent && type->kind == KIND_CHAR && type->is_const)
        source_line(scope->body, "((char *)%s)[%d] = 0;", name, type->extent - 1);
    return (Input){name, emit_text(file, "%s.size", demand->bytes)};
}

int emit_inputs(Scope *scope, const Call *call)
{
    Emitter *file = scope->file;
    g_autoptr(GArray) demands = g_array_new(false, false, sizeof(Demand));
    list_inputs(call, demands);
    const Demand *bulk = find_bulk(call, demands);

    for (guint i = 0; i < demands->len; i++) {
        Demand *demand = &g_array_index(demands, Demand, i);
        demand->bytes = "input";
        if (demand == bulk)
            continue;
        file->helpers |= HELPER_FIELD;
        const char *name = *demand->parameter->name ? demand->parameter->name : "text";
        demand->bytes = emit_name(file, scope, emit_text(file, "%s_field", name));
        source_line(scope->body, "HarnessBytes %s = harness_cut_field(&input);", demand->bytes);
    }
    for (guint i = 0; i < demands->len; i++)
        emit_guard(scope, &g_array_index(demands, Demand, i));
    /* The copies are made first and so freed last, since an object may keep pointing into one. */
    for (guint i = 0; i < demands->len; i++) {
        Input input = emit_copy(scope, &g_array_index(demands, Demand, i));
        g_queue_push_tail(&scope->inputs, g_memdup2(&input, sizeof input));
    }
    return (int)demands->len - 1;
}

static void emit_size(Scope *scope, const Call *call, int buffer, const char *size,
                      const char **values)
{
    Emitter *file = scope->file;
    int position = api_parameter(call->function, buffer)->partner;
    if (position == API_NO_PARTNER)
        return;
    const ApiParameter *length = api_parameter(call->function, position);
    if (length->role == ROLE_END) {
        values[position] = emit_text(file, "%s + %s", values[buffer], size);
        return;
    }
    values[position] = converted(file, number_type(length), size);
    if (length->type.pointers || length->type.is_reference) {
        const char *name = name_for(scope, length, "length");
        source_line(scope->body, "%s %s = %s;", number_type(length), name, values[position]);
        values[position] = length->type.pointers ? emit_text(file, "&%s", name) : name;
    }
}

/* An input without choices gets the most room, and one with them tries every smaller size. */
static void emit_scratch(Scope *scope, const Call *call, int position, const char **values)
{
    Emitter *file = scope->file;
    const ApiParameter *buffer = api_parameter(call->function, position);
    values[position] = name_for(scope, buffer, "output");
    const char *count = emit_text(file, "%d", buffer->type.extent);
    if (buffer->partner != API_NO_PARTNER) {
        int limit = length_limit(call->function, buffer);
        int most =
            MIN(buffer->type.size > 1 ? SCRATCH_ELEMENTS : SCRATCH_BYTES, limit ? limit : G_MAXINT);
        count = emit_name(file, scope, "capacity");
        source_line(scope->body, "size_t %s = %d - %s;", count, most,
                    emit_choice(scope, (guint)most));
    }
    file->helpers |= HELPER_SCRATCH;
    const char *size =
        buffer->type.size > 1 ? emit_text(file, "%s * sizeof *%s", count, values[position]) : count;
    emit_allocation(scope, &buffer->type, values[position],
                    emit_text(file, "harness_scratch(%s)", size));
    emit_size(scope, call, position, count, values);
}

static const char *choose_enumerator(Scope *scope, const ApiParameter *parameter, const char *name)
{
    Emitter *file = scope->file;
    g_autoptr(GPtrArray) names = emit_enumerators(api_enum(file->api, parameter->type.base));
    guint count = names->len;
    if (count < 2)
        return count ? names->pdata[0] : emit_text(file, "(%s)0", parameter->type.spelling);
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);
    const char *table = emit_name(file, scope, emit_text(file, "%s_values", name));
    source_line(scope->body, "static const %s %s[] = {%s};", parameter->type.spelling, table, list);
    return emit_text(file, "%s[%s]", table, emit_choice(scope, count));
}

static const char *choose_number(Scope *scope, const ApiParameter *parameter)
{
    Emitter *file = scope->file;
    const char *number = NULL;
    if (parameter->role == ROLE_FLAGS)
        number = emit_text(file, "%s & 0x%x",
                           take_bytes(scope, ((int)g_bit_storage(parameter->mask) + 7) / 8),
                           parameter->mask);
    else if (parameter->role == ROLE_CHOICE)
        number = emit_choice(scope, 2);
    else if (parameter->uses & USE_DIVISOR)
        number = emit_text(file, "1 + %s", emit_choice(scope, G_MAXINT8));
    else
        number = emit_choice(scope, parameter->type.size == 1 ? G_MAXINT8 + 1 : 256);
    return parameter->type.kind == KIND_ENUM
               ? emit_text(file, "(%s)(%s)", parameter->type.spelling, number)
               : number;
}

static const char *emit_chosen(Scope *scope, const ApiParameter *parameter)
{
    const char *name = name_for(scope, parameter, "choice");
    bool is_enumerator = parameter->role == ROLE_CHOICE && parameter->type.kind == KIND_ENUM;
    const char *value =
        is_enumerator ? choose_enumerator(scope, parameter, name) : choose_number(scope, parameter);
    source_line(scope->body, "%s %s = %s;", parameter->type.spelling, name, value);
    return name;
}

static const char *emit_callback(Emitter *file, const ApiParameter *parameter)
{
    const GPtrArray *signature = parameter->type.signature;
    const char *result = signature->pdata[0];
    const char *name = emit_name(
        file, NULL, emit_text(file, "stub_%s", *parameter->name ? parameter->name : "callback"));
    g_autoptr(GString) list = g_string_new(signature->len == 1 ? "void" : "");
    for (guint i = 1; i < signature->len; i++)
        g_string_append_printf(
            list, "%s%s", i > 1 ? ", " : "",
            emit_declarator(file, signature->pdata[i], emit_text(file, "argument%u", i)));

    source_line(file->support, "static %s %s(%s)\n{", result, name, list->str);
    for (guint i = 1; i < signature->len; i++)
        source_line(file->support, "(void)argument%u;", i);
    if (!g_str_equal(result, "void"))
        source_line(file->support, file->is_cpp ? "return {};" : "return (%s){0};", result);
    source_line(file->support, "}");
    source_gap(file->support);
    return name;
}

/* The cast picks among C++ overloads. */
static const char *constant(Emitter *file, const ApiParameter *parameter, int number)
{
    return file->is_cpp ? emit_text(file, "(%s)%d", parameter->type.spelling, number)
                        : emit_text(file, "%d", number);
}

void emit_value(Scope *scope, const Call *call, int position, const char **values)
{
    const ApiParameter *parameter = api_parameter(call->function, position);
    switch (parameter->role) {
    case ROLE_BYTES:
    case ROLE_STRING: {
        g_autofree Input *input = g_queue_pop_head(&scope->inputs);
        values[position] = input->argument;
        emit_size(scope, call, position, input->size, values);
        break;
    }
    case ROLE_OUTPUT:
    case ROLE_ARRAY:
        emit_scratch(scope, call, position, values);
        break;
    case ROLE_COUNT:
    case ROLE_INDEX:
        values[position] = constant(scope->file, parameter, parameter->role == ROLE_COUNT);
        break;
    case ROLE_FLAGS:
    case ROLE_CHOICE:
    case ROLE_NUMBER:
        values[position] = emit_chosen(scope, parameter);
        break;
    case ROLE_CALLBACK:
        values[position] = emit_callback(scope->file, parameter);
        break;
    default:
        break;
    }
}
