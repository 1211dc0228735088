#include "sherpa/regressions.h"

#include "sherpa/command.h"
#include "workspace/tree.h"

#define MAX_BUILD_FILE_BYTES (16 << 20)
/* The answer comes from a sandbox, so it may name no other file. */
#define FOLDERS "\\A([^./][^/]*/)*"
#define TEST_FILE FOLDERS "regressions/[\\w-]+\\.(c|cc|txt|build|sh)\\z"
#define BUILD_FILE FOLDERS "(CMakeLists\\.txt|meson\\.build|(GNU|BSD)?[Mm]akefile(\\.am|\\.in)?)\\z"

extern const char embedded_enlist_py[];

static bool check_names(const Json *files, const char *pattern, GError **error)
{
    json_each (file, files) {
        if (!g_regex_match_simple(pattern, json_key(file), G_REGEX_RAW, 0))
            return fail(error, FAULT_INVALID, "a test would change a file that is none of its own");
    }
    return true;
}

static void tell(const char *label, const char *text)
{
    command_say("%-14s %s\n", label, text);
}

static bool write_tests(const Json *answer, const Folder *checkout, GError **error)
{
    json_each (file, json_get(answer, "files")) {
        if (!folder_write_text(checkout, json_key(file), json_text(file), error))
            return false;
        tell("wrote", json_key(file));
    }
    json_each (file, json_get(answer, "append")) {
        g_autoptr(GString) text =
            folder_read(checkout, json_key(file), MAX_BUILD_FILE_BYTES, error);
        if (!text)
            return false;
        g_string_append(text, json_text(file));
        if (!folder_replace(checkout, json_key(file), text->str, text->len, error))
            return false;
        tell("added to", json_key(file));
    }
    return true;
}

bool regressions_add(Workbench *bench, const Folder *job, const Json *fixed, const Folder *checkout,
                     GError **error)
{
    g_autoptr(Json) question = json_object();
    Json *programs = json_ensure_object(question, "programs");
    json_each (finding, fixed) {
        if (*json_get_text(finding, "program"))
            json_set_text(programs, json_get_text(finding, "id"),
                          json_get_text(finding, "program"));
    }
    if (!json_first(programs))
        return fail(error, FAULT_INVALID,
                    "no test was added, since no fixed finding has a program");
    g_autoptr(Json) answer = tree_copy(job, "src", bench->work, "before", error)
                                 ? workbench_ask(bench, embedded_enlist_py, question, error)
                                 : NULL;
    if (!answer || !check_names(json_get(answer, "files"), TEST_FILE, error) ||
        !check_names(json_get(answer, "append"), BUILD_FILE, error)) {
        g_prefix_error(error, "no test was added: ");
        return false;
    }
    if (!write_tests(answer, checkout, error))
        return false;
    json_each (finding, fixed) {
        if (!json_has_text(json_get(answer, "tests"), json_get_text(finding, "id")))
            tell("no test for", json_get_text(finding, "id"));
    }
    command_say("Each test fails on the job's source, and passes on yours. To run them:\n  %s\n",
                json_get_text(answer, "command"));
    return true;
}
