#include "request/fields.h"

#include <math.h>
#include <string.h>

static bool is_line(const Json *value)
{
    const char *text = json_text(value);
    for (const char *at = text; *at; at++) {
        if (g_ascii_iscntrl(*at))
            return false;
    }
    return json_is_string(value) && strlen(text) <= FIELD_MAX_TEXT_BYTES;
}

static bool is_list_of_lines(const Json *value)
{
    json_each (item, value) {
        if (!is_line(item))
            return false;
    }
    return json_is_array(value) && json_length(value) <= FIELD_MAX_ITEMS;
}

static bool check(const Json *object, const Field *field, GError **error)
{
    const Json *value = json_get(object, field->name);
    double number = json_get_number(object, field->name);
    bool in_range = json_is_number(value) && number >= 0 && number <= field->maximum;
    switch (field->type) {
    case FIELD_TEXT:
        return is_line(value) ||
               fail(error, FAULT_INVALID, "%s must be one line of text, of at most %d bytes",
                    field->name, FIELD_MAX_TEXT_BYTES);
    case FIELD_TEXTS:
        return is_list_of_lines(value) ||
               fail(error, FAULT_INVALID, "%s must be a list of at most %d lines of text",
                    field->name, FIELD_MAX_ITEMS);
    case FIELD_FLAG:
        return json_is_bool(value) ||
               fail(error, FAULT_INVALID, "%s must be true or false", field->name);
    case FIELD_NUMBER:
        return in_range || fail(error, FAULT_INVALID, "%s must be a number from 0 to %.0f",
                                field->name, field->maximum);
    default:
        return (in_range && number == floor(number)) ||
               fail(error, FAULT_INVALID, "%s must be a whole number from 0 to %.0f", field->name,
                    field->maximum);
    }
}

Json *fields_read(const Json *object, const Field *fields, GError **error)
{
    g_autoptr(Json) known = json_object();
    for (const Field *field = fields; field->name; field++) {
        const Json *value = json_get(object, field->name);
        if (!value)
            continue;
        if (!check(object, field, error))
            return NULL;
        json_set(known, field->name, json_copy(value));
    }
    return g_steal_pointer(&known);
}
