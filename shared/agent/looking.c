/* The loop's actions that change nothing. */
#include "agent/turn.h"

#include <string.h>

static void search(const Turn *turn, const Browser *browser, const char *path)
{
    const char *query = json_get_text(turn->action, "query");
    g_autofree char *both = g_strconcat(path, "\n", query, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    if (strchr(query, '\n')) {
        turn_answer(turn, "INVALID_ARGUMENTS", NULL, "A query is a part of one line.");
        return;
    }
    if (json_has_text(json_get(turn->state, "empty_searches"), digest)) {
        turn_answer(turn, "REPEATED_ACTION", NULL, "This search has already found nothing.");
        return;
    }

    g_autoptr(GError) error = NULL;
    g_autofree char *found = browse_search(browser, path, query, &error);
    if (!found) {
        turn_refuse(turn, error);
    } else if (*found) {
        turn_answer(turn, "OK", found, "These lines match.");
    } else {
        json_append(json_ensure_array(turn->state, "empty_searches"), json_string(digest));
        turn_answer(turn, "OK", NULL,
                    "No line matches. The query is exact text, not a pattern: try a shorter one or "
                    "a wider path, or list the files. Do not repeat this search.");
    }
}

void turn_look(const Turn *turn)
{
    const Json *action = turn->action;
    const char *path = json_get_text(action, "path");
    Browser browser = turn_browser(turn);
    g_autoptr(GError) error = NULL;
    g_autofree char *seen = NULL;
    switch (action_kind(action)) {
    case ACTION_SEARCH_TEXT:
        search(turn, &browser, path);
        return;
    case ACTION_LIST_FILES:
        seen = browse_list(&browser, path, &error);
        break;
    case ACTION_READ_FILE:
        seen = browse_read(&browser, path, json_get_int(action, "start_line"),
                           json_get_int(action, "end_line"), &error);
        break;
    default:
        seen = turn->host->find_symbol(json_get_text(action, "name"), turn->host->context);
        if (!seen)
            fail(&error, FAULT_NOT_FOUND, "the index has no such function; try search_text");
    }
    if (seen)
        turn_answer(turn, "OK", seen, "Here it is.");
    else
        turn_refuse(turn, error);
}
