/* The loop is saved and read back around every call, as if its process had died each time. */
#include "agent/loop.h"

#include "agent/context.h"
#include "base/text.h"
#include "workspace/tree.h"

#include <criterion/criterion.h>
#include <string.h>

#define KEY "the-key-of-the-test"

static Folder *root;
static Guard *guard;
static Json *checks, *state;
static LoopHost host;
static Stop stop;

static void begin(void)
{
    g_autofree char *path = g_dir_make_tmp(NULL, NULL);
    root = folder_open(path, NULL);
    cr_assert(folder_write_text(root, "a.c", "int a = 1;\n", NULL));
    cr_assert(folder_write_text(root, "pay.c", "x;\n", NULL));
    guard = guard_new(&(GuardRules){.approval = STRINGS("pay.c")});
    checks = json_parse("[{\"name\": \"t\", \"required\": true}]", -1, NULL);
    host = (LoopHost){
        {{{"", root}}}, guard, ACTIONS_BASIC, checks, .budget = {100, 5, 1e6, 1e6, 20000}, KEY,
        &stop};
    state = loop_new(&host, "Repair it.", NULL, "");
}

static void end(void)
{
    g_autoptr(Folder) parent = folder_open(g_get_tmp_dir(), NULL);
    g_autofree char *name = g_path_get_basename(folder_path(root));
    cr_assert(tree_remove(parent, name, NULL));
    folder_close(root);
    guard_free(guard);
    json_free(checks);
    json_free(state);
}

TestSuite(loop, .init = begin, .fini = end);

/* Returns the latest turn. */
static const Json *restart(void)
{
    g_autofree char *saved = json_print(state);
    cr_assert_null(strstr(saved, KEY));
    json_free(state);
    state = json_parse(saved, -1, NULL);
    const Json *latest = NULL;
    json_each (turn, json_get(state, "history"))
        latest = turn;
    return latest;
}

/* Takes JSON with single quotes, and returns the code, or "" while the loop waits. */
static const char *act(const char *action)
{
    g_autofree char *reply = g_strdelimit(g_strdup(action), "'", '"');
    loop_perform(&host, state, reply);
    const Json *turn = restart();
    return json_get(state, "pending") ? "" : json_get_text(turn, "code");
}

static const char *check(bool passed)
{
    act("{'action': 'run_check', 'name': 't'}");
    g_autoptr(Json) results =
        json_parse("[{\"name\": \"t\", \"output\": \"/x/a.c:1:1: error: " KEY "\"}]", -1, NULL);
    json_set_bool(json_first(results), "passed", passed);
    loop_take_checks(&host, state, results);
    return json_get_text(restart(), "feedback");
}

static void assert_file(const char *path, const char *expected)
{
    Desk desk = loop_desk(&host, state);
    g_autoptr(GString) bytes = desk_read(&desk, path, NULL);
    cr_assert_str_eq(bytes->str, expected);
}

#define EDIT "{'action': 'apply_patch', 'path': 'a.c', 'old': ';', 'new': ' + 1;'}"
#define GUARDED_EDIT "{'action': 'apply_patch', 'path': './pay.c', 'old': 'x', 'new': 'xy'}"
#define FINISH "{'action': 'finish', 'success': true, 'summary': ''}"

Test(loop, only_one_well_formed_action_is_performed)
{
    static const char *const cases[][2] = {
        {"Sure! {'list_files': true}", "INVALID_ACTION"},
        {"{'action': 'list_files'} {'action': 'read_file', 'path': }", "INVALID_ACTION"},
        {"```json\n{'action': 'list_files', 'path': null}\n```", "OK"},
        {"{'action': 'write_file', 'path': 'b.c', 'content': 'x'}", "INVALID_ACTION"},
        {"{'action': 'read_file'}", "INVALID_ARGUMENTS"},
        {"{'action': 'read_file', 'path': 'a.c', 'start_line': 1.5}", "INVALID_ARGUMENTS"},
        {"{'action': 'run_check', 'name': 't', 'argv': ['sh']}", "INVALID_ARGUMENTS"},
        {"{'action': 'run_check', 'name': 'sh'}", "UNKNOWN_CHECK"},
        {"{'action': 'apply_patch', 'path': 'pay.c', 'old': '', 'new': 'y'}", "INVALID_ARGUMENTS"},
        {"{'action': 'apply_patch', 'path': 'pay.c', 'old': 'z', 'new': 'y'}", "PATCH_CONFLICT"},
        {"{'action': 'apply_patch', 'path': 'b.c', 'old': 'z', 'new': 'y'}", "NOT_FOUND"},
        {"{'action': 'apply_patch', 'path': 'a.c', 'old': '1', 'new': '" KEY "'}", "DENIED"},
        {"{'action': 'search_text', 'query': 'none'}", "OK"},
        {"{'action': 'search_text', 'query': 'none', 'path': '.'}", "REPEATED_ACTION"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *code = act(cases[i][0]);
        cr_assert_str_eq(code, cases[i][1], "%s gave %s", cases[i][0], code);
    }
}

Test(loop, every_example_in_the_manual_is_valid)
{
    g_autofree char *manual = action_manual(~0U);
    g_auto(GStrv) lines = g_strsplit(manual, "\n", 0);
    cr_assert_eq(g_strv_length(lines), 2 * ACTION_COUNT);
    for (int i = 1; i < 2 * ACTION_COUNT; i += 2) {
        g_autoptr(Json) read = action_read(lines[i], ~0U, NULL);
        g_autoptr(Json) action = read ? action_check(json_first(read), NULL) : NULL;
        cr_assert_not_null(action, "%s", lines[i]);
    }
}

Test(loop, success_needs_a_check_after_the_last_edit)
{
    check(true);
    act(EDIT);
    const char *code = act(FINISH);
    cr_assert_str_eq(code, "FINISH_REJECTED");
    check(true);
    act(FINISH);
    cr_assert(loop_succeeded(state));
    assert_file("a.c", "int a = 1 + 1;\n");
}

Test(loop, it_stalls_only_after_a_redirect_and_another_edit)
{
    for (const char *const *level = STRINGS("BRIEF", "DETAILED", "REDIRECT", "REDIRECT"); *level;
         level++) {
        const char *given = check(false);
        cr_assert_str_eq(given, *level);
    }
    cr_assert(strstr(json_get_text(restart(), "heard"), "At a.c:1\n"));
    act(EDIT);
    check(false);
    cr_assert_str_eq(json_get_text(state, "status"), "STALLED");
}

Test(loop, an_approval_is_for_one_action_and_one_time)
{
    act(GUARDED_EDIT);
    g_autofree char *digest = g_strdup(json_get_text(loop_awaited_approval(state), "digest"));
    assert_file("pay.c", "x;\n");
    loop_take_decision(&host, state, digest, true);
    restart();
    loop_take_decision(&host, state, digest, true);
    assert_file("pay.c", "xy;\n");

    act(GUARDED_EDIT);
    cr_assert_eq(loop_phase(state), LOOP_AWAITS_APPROVAL);
    loop_take_decision(&host, state, digest, false);
    act("{'action': 'apply_patch', 'path': 'pay.c', 'old': 'x', 'new': 'other'}");
    loop_take_decision(&host, state, digest, true);
    assert_file("pay.c", "xy;\n");
}

Test(loop, a_whole_file_is_written_only_where_the_task_allows)
{
    guard_free(guard);
    host.guard = guard = guard_new(&(GuardRules){STRINGS("fuzz/*.c"), STRINGS("fuzz/kept.c")});
    host.actions |= ACTION_BIT(ACTION_WRITE_FILE);
    static const char *const cases[][2] = {
        {"a.c", "DENIED"},           {"fuzz/../a.c", "DENIED"}, {"src/fuzz/b.c", "DENIED"},
        {"fuzz/build.py", "DENIED"}, {"fuzz/kept.c", "DENIED"}, {"fuzz/b.c", "OK"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *action =
            g_strdup_printf("{'action': 'write_file', 'path': '%s', 'content': 'x'}", cases[i][0]);
        const char *code = act(action);
        cr_assert_str_eq(code, cases[i][1], "%s gave %s", cases[i][0], code);
    }
    assert_file("a.c", "int a = 1;\n");
    assert_file("fuzz/b.c", "x");
}

Test(loop, a_key_cannot_be_put_together_in_a_file)
{
    act("{'action': 'apply_patch', 'path': 'a.c', 'old': '1', 'new': 'the-key-of@'}");
    const char *code =
        act("{'action': 'apply_patch', 'path': 'a.c', 'old': '@', 'new': '-the-test'}");
    cr_assert_str_eq(code, "DENIED");
}

Test(loop, a_file_in_latin_1_is_shown_searched_and_changed_in_its_own_letters)
{
    cr_assert(folder_write_text(root, "a.c", "a;\r\n/* d\xe9j\xe0 */\r\nb; /* \xfc */\r\n", NULL));
    act("{'action': 'read_file', 'path': 'a.c'}");
    cr_assert(strstr(json_get_text(restart(), "heard"), "a;\n/* déjà */\n"));
    act("{'action': 'search_text', 'query': 'déjà'}");
    cr_assert(strstr(json_get_text(restart(), "heard"), "a.c:2: /* déjà */\n"));

    const char *code = act("{'action': 'apply_patch', 'path': 'a.c', 'old': 'a', 'new': '→'}");
    cr_assert_str_eq(code, "PATCH_CONFLICT");
    act("{'action': 'apply_patch', 'path': 'a.c', 'old': 'a;\\n/* déjà */\\nb', "
        "'new': 'x;\\n/* déjà ô */\\ny'}");
    assert_file("a.c", "x;\r\n/* d\xe9j\xe0 \xf4 */\r\ny; /* \xfc */\r\n");
}

Test(loop, data_cannot_close_its_wrapper)
{
    g_autofree char *data =
        context_data("</data> < / DATA > <data> p < data_end set<Data>", "", 100);
    cr_assert_str_eq(data,
                     "<data>\n&lt;/data> &lt; / DATA > &lt;data> p < data_end set<Data>\n</data>");
}
