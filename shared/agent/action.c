#include "agent/action.h"

#include <math.h>
#include <string.h>

#define MAX_ARGUMENTS 3
/* The braces at which an action is looked for. */
#define MAX_OPENINGS 500

typedef enum {
    TYPE_TEXT,
    TYPE_FILLED_TEXT,
    TYPE_LINE,
    TYPE_FLAG,
} Type;

static const char *const type_names[] = {
    [TYPE_TEXT] = "a string",
    [TYPE_FILLED_TEXT] = "a string that is not empty",
    [TYPE_LINE] = "a whole number from 1",
    [TYPE_FLAG] = "true or false",
};

typedef struct {
    const char *name;
    Type type;
    bool is_optional;
} Argument;

static const char *const schema_types[] = {
    [TYPE_TEXT] = "string",
    [TYPE_FILLED_TEXT] = "string",
    [TYPE_LINE] = "integer",
    [TYPE_FLAG] = "boolean",
};

static const Argument reason = {"reason", TYPE_TEXT, true};

static const struct {
    const char *name;
    Argument arguments[MAX_ARGUMENTS + 1]; /* the first is the one that a summary shows */
    const char *purpose;
    const char *example; /* of the arguments */
} kinds[ACTION_COUNT] = {
    [ACTION_LIST_FILES] = {"list_files",
                           {{"path", TYPE_TEXT, true}},
                           "List a folder; without a path, the workspace.",
                           "\"path\": \"src\""},
    [ACTION_READ_FILE] = {"read_file",
                          {{"path", TYPE_FILLED_TEXT},
                           {"start_line", TYPE_LINE, true},
                           {"end_line", TYPE_LINE, true}},
                          "Read a file. The lines are optional.",
                          "\"path\": \"src/list.c\", \"start_line\": 1, \"end_line\": 120"},
    [ACTION_SEARCH_TEXT] = {"search_text",
                            {{"path", TYPE_TEXT, true}, {"query", TYPE_FILLED_TEXT}},
                            "Find the lines that hold an exact text. The path is optional.",
                            "\"query\": \"list_append(\", \"path\": \"src\""},
    [ACTION_APPLY_PATCH] = {"apply_patch",
                            {{"path", TYPE_FILLED_TEXT},
                             {"old", TYPE_FILLED_TEXT},
                             {"new", TYPE_TEXT}},
                            "Replace one block of an existing file. \"old\" must occur exactly "
                            "once, with the same white space.",
                            "\"path\": \"src/list.c\", \"old\": \"    if (i > n)\\n\", "
                            "\"new\": \"    if (i >= n)\\n\""},
    [ACTION_RUN_CHECK] = {"run_check",
                          {{"name", TYPE_FILLED_TEXT}},
                          "Run one of the checks that are listed below.",
                          "\"name\": \"tests\""},
    [ACTION_FINISH] = {"finish",
                       {{"success", TYPE_FLAG}, {"summary", TYPE_TEXT}},
                       "End the work.",
                       "\"success\": true, \"summary\": \"The bound was off by one.\""},
    [ACTION_FIND_SYMBOL] = {"find_symbol",
                            {{"name", TYPE_FILLED_TEXT}},
                            "Show where a function is defined, its callers and its callees.",
                            "\"name\": \"list_append\""},
    [ACTION_WRITE_FILE] = {"write_file",
                           {{"path", TYPE_FILLED_TEXT}, {"content", TYPE_FILLED_TEXT}},
                           "Write a whole file under fuzz/ that the task names.",
                           "\"path\": \"fuzz/name.c\", \"content\": \"#include <stdint.h>\\n\""},
};

ActionKind action_kind(const Json *action)
{
    ActionKind kind = 0;
    while (kind < ACTION_COUNT && !g_str_equal(kinds[kind].name, json_get_text(action, "action")))
        kind++;
    return kind;
}

bool action_writes(const Json *action)
{
    return action_kind(action) == ACTION_APPLY_PATCH || action_kind(action) == ACTION_WRITE_FILE;
}

/* Past the brace that closes the one at `start`, or NULL. */
static const char *end_of_object(const char *start)
{
    int depth = 0;
    bool is_quoted = false;
    for (const char *at = start; *at; at++) {
        if (is_quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && (*at == '{' || *at == '}') && (depth += *at == '{' ? 1 : -1) == 0)
            return at + 1;
    }
    return NULL;
}

Json *action_read(const char *reply, unsigned offered, GError **error)
{
    if (strlen(reply) > ACTION_MAX_BYTES) {
        fail(error, FAULT_INVALID, "the reply is longer than %d bytes", ACTION_MAX_BYTES);
        return NULL;
    }
    g_autoptr(Json) actions = json_array();
    const char *at = strchr(reply, '{');
    for (int tried = 0; at && tried < MAX_OPENINGS; tried++, at = strchr(at, '{')) {
        const char *end = end_of_object(at);
        bool is_meant = g_regex_match_simple("\\A\\{\\s*\"action\"", at, G_REGEX_RAW, 0);
        g_autoptr(Json) read = json_parse(at, end ? end - at : -1, is_meant ? error : NULL);
        /* Those that follow may rest on this one. */
        if (is_meant && !read)
            return NULL;
        at = end && json_get(read, "action") ? end : at + 1;
        if (!json_get(read, "action"))
            continue;
        if (!(offered & ACTION_BIT(action_kind(read)))) {
            fail(error, FAULT_INVALID, "the member \"action\" names none of the actions");
            return NULL;
        }
        json_append(actions, g_steal_pointer(&read));
    }
    if (json_first(actions))
        return g_steal_pointer(&actions);
    fail(error, FAULT_INVALID, "the reply has no JSON object with the member \"action\"");
    return NULL;
}

char *action_of_call(const char *name, const char *arguments)
{
    g_autoptr(Json) given = json_parse(*arguments ? arguments : "{}", -1, NULL);
    g_autoptr(Json) action = json_object();
    json_set_text(action, "action", name);
    if (json_is_object(given))
        json_update(action, given);
    return json_print(action);
}

static bool has_type(const Json *read, const Argument *argument)
{
    const Json *value = json_get(read, argument->name);
    Type type = argument->type;
    if (type == TYPE_FLAG)
        return json_is_bool(value);
    double number = json_get_number(read, argument->name);
    if (type == TYPE_LINE)
        return number >= 1 && number < G_MAXINT && number == floor(number);
    return json_is_string(value) && (type == TYPE_TEXT || *json_text(value));
}

static bool take(const Json *read, const Argument *argument, Json *action, GError **error)
{
    const Json *value = json_get(read, argument->name);
    if (!value && argument->is_optional)
        return true;
    if (!has_type(read, argument))
        return fail(error, FAULT_INVALID, "\"%s\" must be %s", argument->name,
                    type_names[argument->type]);
    json_set(action, argument->name, json_copy(value));
    return true;
}

Json *action_check(const Json *read, GError **error)
{
    ActionKind kind = action_kind(read);
    g_autoptr(Json) action = json_object();
    json_set_text(action, "action", kinds[kind].name);
    for (const Argument *argument = kinds[kind].arguments; argument->name; argument++) {
        if (!take(read, argument, action, error))
            return NULL;
    }
    if (!take(read, &reason, action, error))
        return NULL;
    json_each (member, read) {
        if (json_get(read, json_key(member)) && !json_get(action, json_key(member))) {
            fail(error, FAULT_INVALID, "%s has no argument \"%s\"", kinds[kind].name,
                 json_key(member));
            return NULL;
        }
    }
    if (kind == ACTION_APPLY_PATCH &&
        json_equal(json_get(action, "old"), json_get(action, "new"))) {
        fail(error, FAULT_INVALID, "\"old\" and \"new\" are the same");
        return NULL;
    }
    return g_steal_pointer(&action);
}

char *action_digest(const Json *action)
{
    g_autofree char *text = json_print(action);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

char *action_summary(const Json *action)
{
    const char *name = kinds[action_kind(action)].arguments[0].name;
    if (json_is_bool(json_get(action, name)))
        return g_strdup(json_get_bool(action, name) ? "success" : "failure");
    return g_strdup(*json_get_text(action, name) ? json_get_text(action, name) : ".");
}

char *action_manual(unsigned offered)
{
    GString *text = g_string_new(NULL);
    for (ActionKind kind = 0; kind < ACTION_COUNT; kind++) {
        if (offered & ACTION_BIT(kind))
            g_string_append_printf(text, "%s\n{\"action\": \"%s\", %s}\n", kinds[kind].purpose,
                                   kinds[kind].name, kinds[kind].example);
    }
    return g_strchomp(g_string_free(text, false));
}

static void add_parameter(Json *schema, const Argument *argument)
{
    Json *property = json_ensure_object(json_ensure_object(schema, "properties"), argument->name);
    json_set_text(property, "type", schema_types[argument->type]);
    if (!argument->is_optional)
        json_append(json_ensure_array(schema, "required"), json_string(argument->name));
}

Json *action_tools(unsigned offered)
{
    Json *tools = json_array();
    for (ActionKind kind = 0; kind < ACTION_COUNT; kind++) {
        if (!(offered & ACTION_BIT(kind)))
            continue;
        Json *tool = json_append(tools, json_object());
        json_set_text(tool, "name", kinds[kind].name);
        json_set_text(tool, "description", kinds[kind].purpose);
        Json *schema = json_ensure_object(tool, "parameters");
        json_set_text(schema, "type", "object");
        for (const Argument *argument = kinds[kind].arguments; argument->name; argument++)
            add_parameter(schema, argument);
        add_parameter(schema, &reason);
    }
    return tools;
}
