#include "builder/observe/report.h"

#include "base/text.h"

#define MAX_LEFT_OUT 12
#define MAX_CHARACTERS 200

static void copy_text(Json *to, const Json *from, const char *key)
{
    g_autofree char *text = text_printable(json_get_text(from, key), -1, MAX_CHARACTERS);
    json_set_text(to, key, g_strdelimit(text, "\n", ' '));
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

void report_facts(const Json *programs, const Json *recorded, Json *facts)
{
    Json *left_out = json_ensure_array(facts, "left_out");
    int built = 0;
    json_each (program, programs) {
        built += json_get_bool(program, "built");
        if (*json_get_text(program, "reason") && json_length(left_out) < MAX_LEFT_OUT) {
            Json *row = json_append(left_out, json_object());
            copy_text(row, program, "program");
            copy_text(row, program, "reason");
        }
    }
    int count = json_length(programs);
    int calls = MAX(json_get_int(recorded, "calls"), 0);
    int slices = MAX(json_get_int(recorded, "slices"), 0);
    int documents = MAX(json_get_int(recorded, "documents"), 0);
    json_set_number(facts, "programs", count);
    json_set_number(facts, "built", built);
    json_set_number(facts, "calls", calls);
    json_set_number(facts, "slices", slices);
    json_set_number(facts, "documents", documents);
    g_autofree char *account = g_strdup_printf(
        "built %d of %d program%s, and recorded %d call%s: %d sequence%s and %d input%s", built,
        count, plural(count), calls, plural(calls), slices, plural(slices), documents,
        plural(documents));
    json_set_text(facts, "account", account);
}
