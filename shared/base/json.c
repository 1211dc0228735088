#include "base/json.h"

#include "base/filename.h"

#include <math.h>
#include <string.h>

/* cJSON prints the very largest doubles rounded up, as numbers that nothing can read back. */
#define MAX_NUMBER 1e308

/* cJSON reports exhausted memory as NULL; like GLib, we end the process instead. */
static void *allocated(void *memory)
{
    if (!memory)
        g_error("out of memory");
    return memory;
}

static bool is_nonzero_code_unit(const char *digits)
{
    return strspn(digits, "0123456789abcdefABCDEF") >= 4 && !g_str_has_prefix(digits, "0000");
}

/* Finds what cJSON would accept silently or recurse too deeply on. */
static bool check_text(const char *text, GError **error)
{
    int depth = 0;
    bool quoted = false;
    for (const char *at = text; *at; at++) {
        if ((guchar)*at < ' ' && (quoted || !strchr("\t\r\n", *at)))
            return fail(error, FAULT_INVALID, "the JSON holds an unescaped control character");
        if (*at == '"') {
            quoted = !quoted;
        } else if (quoted && *at == '\\' && at[1]) {
            at++;
            if (*at == 'u' && !is_nonzero_code_unit(at + 1))
                return fail(error, FAULT_INVALID, "the JSON holds \\u0000 or a broken \\u escape");
        } else if (!quoted && (*at == '[' || *at == '{') && ++depth > JSON_MAX_DEPTH) {
            return fail(error, FAULT_INVALID, "the JSON is nested more than %d levels deep",
                        JSON_MAX_DEPTH);
        } else if (!quoted && (*at == ']' || *at == '}')) {
            depth--;
        }
    }
    return true;
}

static bool check_values(const Json *value, GError **error)
{
    if (json_is_number(value) && fabs(value->valuedouble) > MAX_NUMBER)
        return fail(error, FAULT_INVALID, "the JSON holds a number that is too large");
    g_autoptr(GHashTable) keys =
        json_is_object(value) ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    json_each (child, value) {
        if (keys && !g_hash_table_add(keys, child->string))
            return fail(error, FAULT_INVALID, "the JSON has the key \"%.80s\" twice",
                        child->string);
        if (!check_values(child, error))
            return false;
    }
    return true;
}

static int line_at(const char *text, const char *position)
{
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

Json *json_parse(const char *text, gssize length, GError **error)
{
    size_t size = length < 0 ? strlen(text) : (size_t)length;
    if (!g_utf8_validate_len(text, size, NULL)) {
        fail(error, FAULT_INVALID, "the JSON is not UTF-8 text; save it as UTF-8");
        return NULL;
    }
    g_autofree char *terminated = g_strndup(size ? text : "", size);
    if (!check_text(terminated, error))
        return NULL;

    const char *end = terminated;
    g_autoptr(Json) value = cJSON_ParseWithOpts(terminated, &end, true);
    if (!value) {
        fail(error, FAULT_INVALID, "the JSON has a syntax error on line %d",
             line_at(terminated, end));
        return NULL;
    }
    return check_values(value, error) ? g_steal_pointer(&value) : NULL;
}

Json *json_parse_file(const char *text, size_t size, GError **error)
{
    g_autoptr(GString) spelled = filename_respell_json(text, size);
    return json_parse(spelled->str, (gssize)spelled->len, error);
}

void json_unspell(Json *value)
{
    if (json_is_string(value)) {
        g_autofree char *bytes = filename_bytes(value->valuestring);
        allocated(cJSON_SetValuestring(value, bytes));
    }
    json_each (child, value)
        json_unspell(child);
}

char *json_print(const Json *value)
{
    return value ? allocated(cJSON_PrintUnformatted(value)) : g_strdup("null");
}

char *json_print_pretty(const Json *value)
{
    /* cJSON lays out with tabs. Those inside strings are escaped, so every raw one is layout. */
    g_autofree char *tabbed = allocated(cJSON_Print(value));
    GString *text = g_string_new(NULL);
    for (const char *at = tabbed; *at; at++) {
        if (*at != '\t')
            g_string_append_c(text, *at);
        else
            g_string_append(text, at[-1] == ':' ? " " : "  ");
    }
    return g_string_free(g_string_append_c(text, '\n'), false);
}

Json *json_object(void)
{
    return allocated(cJSON_CreateObject());
}

Json *json_array(void)
{
    return allocated(cJSON_CreateArray());
}

Json *json_string(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = filename_spell(text);
    return allocated(cJSON_CreateString(valid));
}

Json *json_number(double number)
{
    return allocated(cJSON_CreateNumber(number));
}

Json *json_bool(bool flag)
{
    return allocated(cJSON_CreateBool(flag));
}

Json *json_null(void)
{
    return allocated(cJSON_CreateNull());
}

Json *json_from_strv(char *const *strings)
{
    Json *array = json_array();
    for (; strings && *strings; strings++)
        json_append(array, json_string(*strings));
    return array;
}

Json *json_copy(const Json *value)
{
    return value ? allocated(cJSON_Duplicate(value, true)) : NULL;
}

void json_free(Json *value)
{
    cJSON_Delete(value);
}

Json *json_get(const Json *object, const char *key)
{
    Json *member = json_is_object(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

Json *json_first(const Json *parent)
{
    return parent ? parent->child : NULL;
}

const char *json_key(const Json *member)
{
    return member->string;
}

int json_length(const Json *parent)
{
    return cJSON_GetArraySize(parent);
}

const char *json_text(const Json *value)
{
    return json_is_string(value) ? value->valuestring : "";
}

const char *json_get_text(const Json *object, const char *key)
{
    return json_text(json_get(object, key));
}

double json_get_number(const Json *object, const char *key)
{
    const Json *member = json_get(object, key);
    return json_is_number(member) ? member->valuedouble : 0;
}

int json_get_int(const Json *object, const char *key)
{
    const Json *member = json_get(object, key);
    return json_is_number(member) ? member->valueint : 0;
}

bool json_get_bool(const Json *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_has_null(const Json *object, const char *key)
{
    return json_is_object(object) && cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(object, key));
}

bool json_equal(const Json *one, const Json *other)
{
    /* cJSON compares each member of an object twice, which doubles the time at every level. */
    bool are_objects = json_is_object(one) && json_is_object(other);
    if (!are_objects && !(json_is_array(one) && json_is_array(other)))
        return cJSON_Compare(one, other, true);
    const Json *twin = other->child;
    json_each (item, one) {
        if (!twin ||
            !json_equal(item,
                        are_objects ? cJSON_GetObjectItemCaseSensitive(other, item->string) : twin))
            return false;
        twin = twin->next;
    }
    return !twin;
}

bool json_has_text(const Json *array, const char *text)
{
    json_each (item, array) {
        if (json_is_string(item) && g_str_equal(item->valuestring, text))
            return true;
    }
    return false;
}

GStrv json_to_strv(const Json *array)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    json_each (item, array) {
        if (json_is_string(item))
            g_strv_builder_add(strings, item->valuestring);
    }
    return g_strv_builder_end(strings);
}

bool json_is_object(const Json *value)
{
    return value && cJSON_IsObject(value);
}

bool json_is_array(const Json *value)
{
    return value && cJSON_IsArray(value);
}

bool json_is_string(const Json *value)
{
    return value && cJSON_IsString(value);
}

bool json_is_number(const Json *value)
{
    return value && cJSON_IsNumber(value);
}

bool json_is_bool(const Json *value)
{
    return value && cJSON_IsBool(value);
}

Json *json_set(Json *object, const char *key, Json *value)
{
    g_assert(json_is_object(object));
    g_autofree char *name = filename_spell(key);
    value = value ? value : json_null();
    if (cJSON_GetObjectItemCaseSensitive(object, name))
        cJSON_ReplaceItemInObjectCaseSensitive(object, name, value);
    else
        cJSON_AddItemToObject(object, name, value);
    return value;
}

Json *json_append(Json *array, Json *value)
{
    g_assert(json_is_array(array));
    value = value ? value : json_null();
    cJSON_AddItemToArray(array, value);
    return value;
}

void json_set_text(Json *object, const char *key, const char *text)
{
    json_set(object, key, json_string(text));
}

void json_set_number(Json *object, const char *key, double number)
{
    json_set(object, key, json_number(number));
}

void json_set_bool(Json *object, const char *key, bool flag)
{
    json_set(object, key, json_bool(flag));
}

void json_add_number(Json *object, const char *key, double increase)
{
    json_set_number(object, key, json_get_number(object, key) + increase);
}

void json_remove(Json *object, const char *key)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
}

Json *json_detach(Json *parent, Json *item)
{
    return cJSON_DetachItemViaPointer(parent, item);
}

void json_update(Json *object, const Json *from)
{
    json_each (member, from)
        json_set(object, json_key(member), json_copy(member));
}

Json *json_ensure_object(Json *object, const char *key)
{
    Json *member = json_get(object, key);
    return json_is_object(member) ? member : json_set(object, key, json_object());
}

Json *json_ensure_array(Json *object, const char *key)
{
    Json *member = json_get(object, key);
    return json_is_array(member) ? member : json_set(object, key, json_array());
}
