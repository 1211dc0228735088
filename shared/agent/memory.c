#include "agent/memory.h"

#include "base/text.h"

#define MAX_NOTE_CHARACTERS 500
#define RECALLED_NOTES 8

void memory_note(Json *notes, const char *topic, bool worked, const char *text)
{
    g_autofree char *line = g_strdelimit(text_printable(text, -1, MAX_NOTE_CHARACTERS), "\n", ' ');
    Json *note = json_object();
    json_set_text(note, "topic", topic);
    json_set_bool(note, "worked", worked);
    json_set_text(note, "text", line);
    json_each (earlier, notes) {
        if (json_equal(earlier, note)) {
            json_free(json_detach(notes, earlier));
            break;
        }
    }
    json_append(notes, note);
    if (json_length(notes) > MEMORY_MAX_NOTES)
        json_free(json_detach(notes, json_first(notes)));
}

static bool is_note(const Json *value)
{
    return *json_get_text(value, "text");
}

bool memory_is_well_formed(const Json *notes)
{
    json_each (note, notes) {
        if (!is_note(note))
            return false;
    }
    return json_is_array(notes);
}

Json *memory_merge(const Json *older, const Json *newer)
{
    Json *merged = json_array();
    const Json *both[] = {older, newer};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        json_each (note, both[i]) {
            if (is_note(note))
                memory_note(merged, json_get_text(note, "topic"), json_get_bool(note, "worked"),
                            json_get_text(note, "text"));
        }
    }
    return merged;
}

char *memory_recall(const Json *notes, const char *topic)
{
    int later = 0;
    json_each (note, notes)
        later += g_str_equal(json_get_text(note, "topic"), topic);
    GString *text = g_string_new(NULL);
    json_each (note, notes) {
        if (g_str_equal(json_get_text(note, "topic"), topic) && later-- <= RECALLED_NOTES)
            g_string_append_printf(text, "%s: %s\n",
                                   json_get_bool(note, "worked") ? "Worked" : "Failed",
                                   json_get_text(note, "text"));
    }
    return g_string_free(text, false);
}
