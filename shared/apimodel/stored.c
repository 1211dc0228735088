/* The model as JSON. A value that is empty, false or zero is left out of the document. */
#include "apimodel/schema.h"

#include "apimodel/expression.h"
#include "base/filename.h"
#include "base/text.h"

#include <string.h>

#define MAX_CODE_BYTES 1000
#define MAX_ANCESTORS 1000

static Json *write_struct(const void *item, const Shape *shape);

static Json *write_list(const GPtrArray *list, const Slot *slot)
{
    Json *array = json_array();
    for (guint i = 0; i < list->len; i++)
        json_append(array, slot->shape ? write_struct(list->pdata[i], slot->shape)
                                       : json_string(list->pdata[i]));
    return array;
}

static Json *write_bits(unsigned bits, const char *const *names)
{
    Json *array = json_array();
    for (int i = 0; names[i]; i++) {
        if (bits & 1U << i)
            json_append(array, json_string(names[i]));
    }
    return array;
}

static Json *write_ints(const GArray *numbers)
{
    Json *array = json_array();
    for (guint i = 0; i < numbers->len; i++)
        json_append(array, json_number(g_array_index(numbers, int, i)));
    return array;
}

static void write_slot(Json *object, const void *field, const Slot *slot)
{
    switch (slot->kind) {
    case SLOT_TEXT:
    case SLOT_EXPRESSION:
    case SLOT_CODE:
        if (**(const char *const *)field)
            json_set_text(object, slot->key, *(const char *const *)field);
        break;
    case SLOT_FLAG:
        if (*(const bool *)field)
            json_set_bool(object, slot->key, true);
        break;
    case SLOT_INT:
        if (*(const int *)field != slot->initial)
            json_set_number(object, slot->key, *(const int *)field);
        break;
    case SLOT_UNSIGNED:
        if (*(const unsigned *)field)
            json_set_number(object, slot->key, *(const unsigned *)field);
        break;
    case SLOT_ENUM:
        if (*(const unsigned *)field)
            json_set_text(object, slot->key, slot->names[*(const unsigned *)field]);
        break;
    case SLOT_BITS:
        if (*(const unsigned *)field)
            json_set(object, slot->key, write_bits(*(const unsigned *)field, slot->names));
        break;
    case SLOT_TEXTS:
    case SLOT_CODES:
    case SLOT_EXPRESSIONS:
    case SLOT_STRUCTS:
        if ((*(GPtrArray *const *)field)->len)
            json_set(object, slot->key, write_list(*(GPtrArray *const *)field, slot));
        break;
    case SLOT_INTS:
        if ((*(GArray *const *)field)->len)
            json_set(object, slot->key, write_ints(*(GArray *const *)field));
        break;
    case SLOT_STRUCT:
        json_set(object, slot->key, write_struct(field, slot->shape));
        break;
    }
}

static Json *write_struct(const void *item, const Shape *shape)
{
    Json *object = json_object();
    for (const Slot *slot = shape->slots; slot->key; slot++)
        write_slot(object, (const char *)item + slot->offset, slot);
    return object;
}

Json *api_to_json(const Api *api)
{
    return write_struct(api, &api_shape);
}

/* Only the name of a comparison may have a = or a !, and only at its very end. */
static bool is_comparison_sign(const char *text, const char *at)
{
    static const char *const signs[] = {"==", "!=", "<=", ">=", NULL};
    size_t length = strlen("operator");
    return at - text >= (ptrdiff_t)length && strncmp(at - length, "operator", length) == 0 &&
           (at - length == text || at[-(ptrdiff_t)length - 1] == ':') && g_strv_contains(signs, at);
}

bool api_is_code(const char *text)
{
    for (const char *at = text; *at && !is_comparison_sign(text, at); at++) {
        if (!g_ascii_isalnum(*at) && !strchr("_$:<>,*&[]()-. ", *at) && (guchar)*at < 0x80)
            return false;
    }
    return strlen(text) <= MAX_CODE_BYTES;
}

/* The length of the escape that starts after a backslash, or 0 if a compiler would refuse it. */
static size_t escape_length(const char *at)
{
    if (*at == 'x') {
        size_t digits = strspn(at + 1, "0123456789abcdefABCDEF");
        return digits == 1 || digits == 2 ? digits + 1 : 0;
    }
    size_t digits = MIN(strspn(at, "01234567"), 3);
    if (digits)
        return digits < 3 || *at <= '3' ? digits : 0;
    return *at && strchr("abfnrtv\\'\"?", *at) ? 1 : 0;
}

bool api_is_literal(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (g_ascii_iscntrl(*at) || *at == '"' || (*at == '\\' && !escape_length(at + 1)))
            return false;
        if (*at == '\\')
            at += escape_length(at + 1);
    }
    /* Two question marks may start a trigraph, one of which is a backslash. */
    return !strstr(text, "??") && g_utf8_validate(text, -1, NULL);
}

bool api_is_header(const char *text)
{
    g_autofree char *name = filename_bytes(text);
    for (const char *at = name; *at; at++) {
        if (g_ascii_iscntrl(*at) || strchr("\"\\?>", *at))
            return false;
    }
    return *name;
}

static bool read_struct(Api *api, const Json *object, void *item, const Shape *shape,
                        GError **error);

static bool refuse(const Slot *slot, const char *expected, GError **error)
{
    return fail(error, FAULT_INVALID, "\"%s\" must be %s", slot->key, expected);
}

static bool read_text(Api *api, const Json *value, const Slot *slot, const char **text,
                      GError **error)
{
    if (!json_is_string(value))
        return refuse(slot, "text", error);
    if ((slot->kind == SLOT_CODE || slot->kind == SLOT_CODES) && !api_is_code(json_text(value)))
        return refuse(slot, "a name or a type", error);
    if ((slot->kind == SLOT_EXPRESSION || slot->kind == SLOT_EXPRESSIONS) &&
        !expression_is_sound(json_text(value)))
        return refuse(slot, "an expression with no quote, bracket or division", error);
    *text = api_text(api, json_text(value));
    return true;
}

static bool read_name(const Json *value, const Slot *slot, unsigned *position, GError **error)
{
    int found = text_index(slot->names, json_text(value));
    if (found < 0) {
        g_autofree char *names = g_strjoinv(", ", (char **)slot->names);
        return fail(error, FAULT_INVALID, "\"%s\" takes only %s", slot->key, names);
    }
    *position = (unsigned)found;
    return true;
}

static bool is_within(const Json *value, double lowest, double highest)
{
    return json_is_number(value) && value->valuedouble >= lowest && value->valuedouble <= highest;
}

static bool read_element(Api *api, const Json *element, void *field, const Slot *slot,
                         GError **error)
{
    if (slot->kind == SLOT_STRUCTS) {
        void *item = schema_append(api, *(GPtrArray **)field, slot->shape);
        if (read_struct(api, element, item, slot->shape, error))
            return true;
        g_prefix_error(error, "%s[%u]: ", slot->key, (*(GPtrArray **)field)->len - 1);
        return false;
    }
    if (slot->kind == SLOT_BITS) {
        unsigned bit = 0;
        bool known = read_name(element, slot, &bit, error);
        *(unsigned *)field |= 1U << bit;
        return known;
    }
    if (slot->kind == SLOT_INTS) {
        if (!is_within(element, 0, G_MAXINT))
            return refuse(slot, "a list of positions", error);
        g_array_append_val(*(GArray **)field, element->valueint);
        return true;
    }
    const char *text = "";
    bool valid = read_text(api, element, slot, &text, error);
    g_ptr_array_add(*(GPtrArray **)field, (char *)text);
    return valid;
}

static bool read_slot(Api *api, const Json *object, void *field, const Slot *slot, GError **error)
{
    const Json *value = json_get(object, slot->key);
    switch (slot->kind) {
    case SLOT_TEXT:
    case SLOT_EXPRESSION:
    case SLOT_CODE:
        return read_text(api, value, slot, field, error);
    case SLOT_FLAG:
        *(bool *)field = json_get_bool(object, slot->key);
        return json_is_bool(value) || refuse(slot, "true or false", error);
    case SLOT_INT:
        *(int *)field = json_get_int(object, slot->key);
        return is_within(value, G_MININT, G_MAXINT) || refuse(slot, "a 32-bit number", error);
    case SLOT_UNSIGNED:
        if (!is_within(value, 0, G_MAXUINT))
            return refuse(slot, "an unsigned 32-bit number", error);
        *(unsigned *)field = (unsigned)json_get_number(object, slot->key);
        return true;
    case SLOT_ENUM:
        return read_name(value, slot, field, error);
    case SLOT_STRUCT:
        return read_struct(api, value, field, slot->shape, error);
    default:
        json_each (element, json_is_array(value) ? value : NULL) {
            if (!read_element(api, element, field, slot, error))
                return false;
        }
        return json_is_array(value) || refuse(slot, "a list", error);
    }
}

static bool read_struct(Api *api, const Json *object, void *item, const Shape *shape,
                        GError **error)
{
    if (!json_is_object(object))
        return fail(error, FAULT_INVALID, "an object was expected");
    for (const Slot *slot = shape->slots; slot->key; slot++) {
        if (json_get(object, slot->key) &&
            !read_slot(api, object, (char *)item + slot->offset, slot, error))
            return false;
    }
    return true;
}

/* A buffer and its length or end must name each other. */
static bool partner_agrees(const GPtrArray *parameters, int position)
{
    const ApiParameter *parameter = parameters->pdata[position];
    bool is_size = parameter->role == ROLE_LENGTH || parameter->role == ROLE_END;
    if (parameter->partner == API_NO_PARTNER)
        return !is_size;
    if (parameter->partner < 0 || parameter->partner >= (int)parameters->len)
        return false;
    const ApiParameter *other = parameters->pdata[parameter->partner];
    const ApiParameter *buffer = is_size ? other : parameter;
    const ApiParameter *size = is_size ? parameter : other;
    return other->partner == position && (size->role == ROLE_LENGTH || size->role == ROLE_END) &&
           (api_is_input(buffer) || buffer->role == ROLE_OUTPUT || buffer->role == ROLE_ARRAY);
}

static bool check_type(const ApiType *type, const char *owner, GError **error);

static bool check_parameters(const GPtrArray *parameters, const char *owner, GError **error)
{
    for (int i = 0; i < (int)parameters->len; i++) {
        const ApiParameter *parameter = parameters->pdata[i];
        if (!partner_agrees(parameters, i))
            return fail(error, FAULT_INVALID,
                        "parameter %d of %s: a buffer and its length must be each other's partner",
                        i, owner);
        if (parameter->role == ROLE_CONSTANT && !parameter->values->len)
            return fail(error, FAULT_INVALID, "parameter %d of %s: a constant needs a value", i,
                        owner);
        for (guint text = 0; text < parameter->texts->len; text++) {
            if (!api_is_literal(parameter->texts->pdata[text]))
                return fail(error, FAULT_INVALID,
                            "parameter %d of %s: a text must be fit to stand between quotes", i,
                            owner);
        }
        if (!check_type(&parameter->type, owner, error))
            return false;
    }
    return true;
}

static bool check_type(const ApiType *type, const char *owner, GError **error)
{
    if (type->parts->len == 0)
        return true;
    g_autofree char *callback = g_strconcat("a callback of ", owner, NULL);
    if (type->parts->len > API_MAX_PARAMETERS)
        return fail(error, FAULT_INVALID, "%s has more than %d parts", callback,
                    API_MAX_PARAMETERS);
    return check_parameters(type->parts, callback, error);
}

static bool check_record(const Api *api, const ApiRecord *record, GError **error)
{
    for (guint i = 0; i < record->fields->len; i++) {
        if (!check_type(&((const ApiField *)record->fields->pdata[i])->type, record->name, error))
            return false;
    }
    for (guint i = 0; i < record->methods->len; i++) {
        if (!check_type(&((const ApiField *)record->methods->pdata[i])->type, record->name, error))
            return false;
    }
    const ApiRecord *ancestor = record;
    for (int steps = 0; ancestor && *ancestor->parent; steps++) {
        if (steps == MAX_ANCESTORS)
            return fail(error, FAULT_INVALID, "the parents of %s have no end", record->name);
        ancestor = api_record(api, ancestor->parent);
    }
    return true;
}

static bool check_function(const Api *api, const ApiFunction *function, GError **error)
{
    if (!*function->name)
        return fail(error, FAULT_INVALID, "a function has no name");
    if (api_arity(function) > API_MAX_PARAMETERS)
        return fail(error, FAULT_INVALID, "%s has more than %d parameters", function->name,
                    API_MAX_PARAMETERS);
    if (function->routine < -1 || function->routine >= (int)api->routines->len ||
        function->include < 0 || function->include > (int)api->includes->len)
        return fail(error, FAULT_INVALID, "%s has a routine or an include that is not listed",
                    function->name);
    return check_parameters(function->parameters, function->name, error) &&
           check_type(&function->result, function->name, error);
}

static bool check_headers(const GPtrArray *headers, const char *key, GError **error)
{
    for (guint i = 0; i < headers->len; i++) {
        if (!api_is_header(headers->pdata[i]))
            return fail(error, FAULT_INVALID, "%s[%u] cannot be written in an #include", key, i);
    }
    return true;
}

static bool check_model(const Api *api, GError **error)
{
    if (!check_headers(api->prelude, "prelude", error) ||
        !check_headers(api->includes, "includes", error))
        return false;
    for (guint i = 0; i < api->routines->len; i++) {
        const GArray *calls = ((const ApiRoutine *)api->routines->pdata[i])->calls;
        for (guint call = 0; call < calls->len; call++) {
            if (g_array_index(calls, int, call) >= (int)api->routines->len)
                return fail(error, FAULT_INVALID, "routines[%u] calls one that is not listed", i);
        }
    }
    for (guint i = 0; i < api->records->len; i++) {
        if (!check_record(api, api->records->pdata[i], error))
            return false;
    }
    for (guint i = 0; i < api->functions->len; i++) {
        if (!check_function(api, api->functions->pdata[i], error))
            return false;
    }
    return true;
}

Api *api_from_json(const Json *document, GError **error)
{
    g_autoptr(Api) api = api_new();
    bool is_read = read_struct(api, document, api, &api_shape, error);
    schema_index(api);
    if (!is_read || !check_model(api, error)) {
        g_prefix_error(error, "fuzz/" API_FILE " needs correcting: ");
        return NULL;
    }
    return g_steal_pointer(&api);
}
