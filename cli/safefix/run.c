/* safe-fix run: the loop's host, which runs checks and asks for approval in place. */
#include "safefix/command.h"

#include "agent/memory.h"
#include "base/text.h"
#include "llm/prompts.h"
#include "safefix/check.h"
#include "safefix/terminal.h"
#include "sandbox/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define MEMORY_FILE ".safefix/memory.json"

/* A signal handler can reach nothing else. */
static Stop stop;

static void on_signal(int signal G_GNUC_UNUSED)
{
    stop_request(&stop);
}

static void print_audit(const Json *entry, void *context G_GNUC_UNUSED)
{
    g_autofree char *line = json_print(entry);
    (void)fprintf(stderr, "%s\n", line);
}

static bool run_awaited_check(const Project *project, const LoopHost *host, Json *state,
                              GError **error)
{
    const Json *check = json_first(project->checks);
    while (!g_str_equal(json_get_text(check, "name"), loop_awaited_check(state)))
        check = check->next;
    double left = host->budget.seconds - json_get_number(state, "seconds");
    Json *result = check_run(project, check, left, &stop, error);
    if (!result)
        return false;
    g_autoptr(Json) results = json_array();
    json_append(results, result);
    loop_take_checks(host, state, results);
    return true;
}

static void ask_for_approval(const LoopHost *host, Json *state)
{
    const Json *request = loop_awaited_approval(state);
    g_autofree char *digest = g_strdup(json_get_text(request, "digest"));
    g_autofree char *reason = g_strdelimit(g_strdup(json_get_text(request, "reason")), "\n", ' ');
    g_autofree char *question = g_strdup_printf("\nReason: %s\n%sMake this change, once?", reason,
                                                json_get_text(request, "diff"));
    loop_take_decision(host, state, digest, terminal_confirm(question));
}

static void drive(const Project *project, const LoopHost *host, Json *state)
{
    bool goes_on = true;
    while (goes_on && loop_phase(state) != LOOP_OVER) {
        if (loop_phase(state) == LOOP_AWAITS_APPROVAL)
            ask_for_approval(host, state);
        else if (loop_phase(state) == LOOP_AWAITS_CHECK)
            goes_on = run_awaited_check(project, host, state, NULL);
        else
            goes_on = loop_ask(host, state, project->model, project->prompts, NULL);
    }
    if (!goes_on)
        loop_end(state, "INTERRUPTED", "a signal ended the run; the edits so far stay");
}

/* A memory that cannot be read or written costs the next run some hints, and nothing else. */
static Json *recall(const Project *project)
{
    g_autoptr(Json) saved = folder_read_json(project->workspace, MEMORY_FILE, NULL);
    return memory_merge(saved, NULL);
}

/* It fails for a file that holds more than the notes that can be read from it. */
static Json *read_whole_memory(const Folder *workspace, GError **error)
{
    struct stat status;
    if (!folder_stat(workspace, MEMORY_FILE, &status) || status.st_size == 0)
        return json_array();
    g_autoptr(GError) cause = NULL;
    g_autoptr(Json) saved = folder_read_json(workspace, MEMORY_FILE, &cause);
    if (memory_is_well_formed(saved))
        return g_steal_pointer(&saved);
    fail(error, FAULT_INVALID, "mend or delete " MEMORY_FILE " (%s)",
         cause ? cause->message : "it is not a list of notes");
    return NULL;
}

static bool add_notes(const Folder *workspace, const Json *notes, GError **error)
{
    g_autoptr(Json) earlier = read_whole_memory(workspace, error);
    g_autoptr(Json) merged = memory_merge(earlier, notes);
    return earlier && folder_write_json(workspace, MEMORY_FILE, merged, error) &&
           (folder_has_file(workspace, ".safefix/.gitignore") ||
            folder_write_text(workspace, ".safefix/.gitignore", "*\n", error));
}

static void remember(const Project *project, const Json *state)
{
    g_autoptr(GError) error = NULL;
    if (loop_notes(state) && !add_notes(project->workspace, loop_notes(state), &error))
        (void)fprintf(stderr, "safe-fix: the memory is not saved: %s\n", error->message);
}

static void tell_of_untracked(const Project *project, Json *result)
{
    if (!project->tracked || !project->tracked->withheld->len)
        return;
    g_autofree char *names = sharing_name_withheld(project->tracked);
    g_autofree char *text = g_strdup_printf(
        "Git does not track %s. To show such a file to the model, `git add` it.", names);
    json_set_text(result, "withheld", text);
}

static ExitStatus repair(const Project *project, const char *task)
{
    LoopHost host = {
        .desk = {{{"", project->workspace}}, .edits_in_place = true},
        .guard = project->guard,
        .actions = ACTIONS_BASIC,
        .checks = project->checks,
        .failure_pattern = project->profile->failure_pattern,
        .budget = project->budget,
        .key = project->key,
        .stop = &stop,
        .audit = print_audit,
    };
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_signal}, NULL);

    g_autofree char *prompt =
        prompts_fill(project->prompts, "safe_fix_task", STRINGS("task", task));
    g_autoptr(Json) memory = recall(project);
    g_autoptr(Json) state = loop_new(&host, prompt, memory, "");
    drive(project, &host, state);
    remember(project, state);

    g_autoptr(Json) result = loop_result(&host, state);
    tell_of_untracked(project, result);
    g_autofree char *text = json_print_pretty(result);
    (void)fputs(text, stdout);
    return loop_succeeded(state) ? EXIT_REPAIRED : EXIT_UNREPAIRED;
}

static bool can_start(const Project *project, const char *task, GError **error)
{
    const Config *config = project->sandbox;
    if (strlen(task) > project->budget.context_bytes / 4)
        return fail(error, FAULT_INVALID,
                    "--task is longer than a quarter of budgets.context_bytes; shorten it");
    return !config || sandbox_probe(config, sandbox_backend_name(config), error);
}

ExitStatus command_run(char **arguments, GError **error)
{
    g_autofree char *config = NULL;
    g_autofree char *task = NULL;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config, "The project's YAML file", "FILE"},
        {"task", 0, 0, G_OPTION_ARG_FILENAME, &task, "What is to be repaired", "TEXT"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(arguments, "", options, error);
    if (!operands)
        return EXIT_START_UP;
    if (*operands || !config || !task || !*g_strstrip(task)) {
        fail(error, FAULT_INVALID, "give --config FILE and --task TEXT, and quote the text");
        return EXIT_START_UP;
    }
    g_autoptr(Project) project = project_open(config, error);
    return project && can_start(project, task, error) ? repair(project, task) : EXIT_START_UP;
}
