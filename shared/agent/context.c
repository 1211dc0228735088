#include "agent/context.h"

#include "llm/redact.h"

#include <string.h>

#define FULL_TURNS 16
/* Of the room, at most these shares go to the task and to the lines about older turns. */
#define TASK_SHARE 2
#define DIGEST_SHARE 10
#define CUT_MARK "\n[cut]"
#define WRAPPER_BYTES 32

static void cut(GString *text, size_t max_bytes)
{
    if (text->len <= max_bytes)
        return;
    size_t length = max_bytes - MIN(max_bytes, strlen(CUT_MARK));
    while (length && (text->str[length] & 0xC0) == 0x80)
        length--;
    g_string_append(g_string_truncate(text, length), CUT_MARK);
}

char *context_data(const char *text, const char *key, size_t max_bytes)
{
    g_autofree char *clean = redact(text, -1, key, G_MAXSIZE);
    GString *data = g_string_new(NULL);
    for (const char *at = clean; *at && data->len <= max_bytes; at++) {
        const char *name = *at == '<' ? at + 1 + strspn(at + 1, "/ \t\n") : "";
        /* "at < data_end" and "vector<Data>" must stay as they are, or no patch could match them.
         */
        bool follows_name = at > clean && (g_ascii_isalnum(at[-1]) || at[-1] == '_');
        bool is_tag = g_ascii_strncasecmp(name, "data", 4) == 0 &&
                      (memchr(at, '/', (size_t)(name - at)) || (name[4] == '>' && !follows_name));
        g_string_append_len(data, is_tag ? "&lt;" : at, is_tag ? 4 : 1);
    }
    cut(data, max_bytes);
    g_string_append(data, g_str_has_suffix(data->str, "\n") ? "</data>" : "\n</data>");
    return g_string_free(g_string_prepend(data, "<data>\n"), false);
}

void context_add_turn(Json *history, Json *turn)
{
    json_append(history, turn);
    int later = json_length(history);
    json_each (earlier, history) {
        if (later-- == FULL_TURNS + 1) {
            json_remove(earlier, "said");
            json_remove(earlier, "heard");
        }
    }
}

static void add_message(Json *messages, const char *role, const char *content)
{
    Json *message = json_append(messages, json_object());
    json_set_text(message, "role", role);
    json_set_text(message, "content", content);
}

/* A line for as many of the first `count` turns as fit, the latest first to be kept. */
static void append_digest(GString *opening, const GPtrArray *turns, guint count, size_t room)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (; count > 0; count--) {
        const Json *turn = turns->pdata[count - 1];
        g_autofree char *line = g_strdup_printf(
            "%d. %s %s: %s\n", json_get_int(turn, "step"), json_get_text(turn, "action"),
            json_get_text(turn, "summary"), json_get_text(turn, "code"));
        if (lines->len + strlen(line) + 2 * WRAPPER_BYTES > room)
            break;
        g_string_prepend(lines, line);
    }
    g_autofree char *data = context_data(lines->str, "", lines->len);
    if (lines->len)
        g_string_append_printf(opening, "\n\nYour earlier actions:\n%s", data);
}

Json *context_messages(const char *task, const Json *history, size_t max_bytes)
{
    g_autoptr(GString) opening = g_string_new(task);
    cut(opening, max_bytes / TASK_SHARE);
    g_autoptr(GPtrArray) turns = g_ptr_array_new();
    json_each (turn, history)
        g_ptr_array_add(turns, turn);

    size_t room = max_bytes - opening->len - max_bytes / DIGEST_SHARE;
    guint first = turns->len;
    for (; first > 0 && json_get(turns->pdata[first - 1], "heard"); first--) {
        const Json *turn = turns->pdata[first - 1];
        size_t size = strlen(json_get_text(turn, "said")) + strlen(json_get_text(turn, "heard"));
        if (size > room)
            break;
        room -= size;
    }
    append_digest(opening, turns, first, max_bytes / DIGEST_SHARE);

    Json *messages = json_array();
    add_message(messages, "user", opening->str);
    for (guint i = first; i < turns->len; i++) {
        add_message(messages, "assistant", json_get_text(turns->pdata[i], "said"));
        add_message(messages, "user", json_get_text(turns->pdata[i], "heard"));
    }
    return messages;
}
