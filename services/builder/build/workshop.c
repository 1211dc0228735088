#include "builder/build/workshop.h"

#include "base/program.h"
#include "base/text.h"
#include "sandbox/for_step.h"
#include "workspace/tree.h"

#include <math.h>
#include <string.h>

#define FULL_LOG "build_full.log"
#define MAX_EARLIER_LOG_BYTES (8 << 20)
#define MAX_MESSAGE_CHARACTERS 300

/* A build system that hangs must leave the next one some of the step's time. */
#define SHARE_OF_ONE_BUILD_SYSTEM 0.75

extern const char embedded_toolchain_sh[];

struct Workshop {
    const Step *step;
    WorkshopSpec spec;
    Folder *source;
    Folder *fuzz;
    Sandbox *sandbox;
    GString *log;
};

Workshop *workshop_open(const Step *step, const WorkshopSpec *spec, GError **error)
{
    g_autoptr(Workshop) workshop = g_new(Workshop, 1);
    *workshop = (Workshop){.step = step, .spec = *spec, .log = g_string_new("")};
    workshop->source = step_recorded(step, NODE_INIT, "public/src", error);
    workshop->fuzz = workshop->source ? folder_make(step->own, "tmp/fuzz", error) : NULL;
    /* The script goes in first, so that a user's edit of it wins. */
    if (!workshop->fuzz || !recipe_write_script(workshop->fuzz, step_language(step), error) ||
        !step_gather_sources(step, workshop->fuzz, error))
        return NULL;
    return g_steal_pointer(&workshop);
}

Folder *workshop_copy_tool(const Step *step, const char *name, GError **error)
{
    g_autoptr(Folder) tools = folder_make(step->own, "tmp/tools", error);
    if (!tools || !name)
        return g_steal_pointer(&tools);
    g_autofree char *path = program_sibling(name);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(Folder) programs = folder_open(parent, error);
    return programs && tree_copy(programs, name, tools, name, error) ? g_steal_pointer(&tools)
                                                                     : NULL;
}

const Folder *workshop_source(const Workshop *workshop)
{
    return workshop->source;
}

const Folder *workshop_fuzz(const Workshop *workshop)
{
    return workshop->fuzz;
}

static SandboxSpec sandbox_spec_of(const Workshop *workshop)
{
    SandboxSpec sandbox = sandbox_spec_for(workshop->step);
    sandbox.mounts[0] = (SandboxMount){workshop->source, RECIPE_SOURCE_MOUNT};
    sandbox.mounts[1] = (SandboxMount){workshop->fuzz, RECIPE_FUZZ_MOUNT};
    sandbox.mounts[2] = workshop->spec.mounts[0];
    sandbox.mounts[3] = workshop->spec.mounts[1];
    return sandbox;
}

static bool open_sandbox(Workshop *workshop, GError **error)
{
    SandboxSpec spec = sandbox_spec_of(workshop);
    return workshop->sandbox || (workshop->sandbox = sandbox_open(&spec, error));
}

char *workshop_describe_toolchain(Workshop *workshop, GError **error)
{
    SandboxCommand command = {.argv = STRINGS("sh", "-c", embedded_toolchain_sh)};
    g_auto(SandboxResult) result = {0};
    if (!open_sandbox(workshop, error) || !sandbox_run(workshop->sandbox, &command, &result, error))
        return NULL;
    const Step *step = workshop->step;
    return g_strjoin("\n", sandbox_backend_name(step->config), step->spec.image,
                     image_for(step->config, step_language(step)), result.output->str, NULL);
}

static bool save_logs(const Step *step, const char *log, GError **error)
{
    g_autofree char *earlier = step_source_path(step, FULL_LOG);
    g_autoptr(GString) full =
        earlier ? folder_read_tail(step->job, earlier, MAX_EARLIER_LOG_BYTES, error)
                : g_string_new("");
    if (!full)
        return false;
    g_string_append_printf(full, "%s===== Step %d =====\n%s", earlier ? "\n" : "", step->number,
                           log);
    return folder_write_text(step->own, RECIPE_STEP_LOG, log, error) &&
           folder_write(step->public, "fuzz/" FULL_LOG, full->str, full->len, 0644, error);
}

bool workshop_log(Workshop *workshop, const char *text, GError **error)
{
    g_string_append(workshop->log, text);
    return save_logs(workshop->step, workshop->log->str, error);
}

static bool run_logged(Workshop *workshop, Sandbox *sandbox, const SandboxCommand *command,
                       SandboxResult *result, GError **error)
{
    bool ran = sandbox_run(sandbox, command, result, error);
    g_autofree char *line = g_strjoinv(" ", (char **)command->argv);
    g_autofree char *output =
        text_printable(result->output->str, (gssize)result->output->len, G_MAXSIZE);
    g_autofree char *entry = g_strdup_printf("$ %s\n%s", line, output);
    return workshop_log(workshop, entry, ran ? error : NULL) && ran;
}

bool workshop_run(Workshop *workshop, const SandboxCommand *command, SandboxResult *result,
                  GError **error)
{
    return open_sandbox(workshop, error) &&
           run_logged(workshop, workshop->sandbox, command, result, error);
}

/* One line for the job's log. fix_build reads the rest. */
static char *headline(const SandboxResult *result)
{
    const char *start = strstr(result->output->str, RECIPE_ERROR_MARK);
    if (!start)
        return g_strdup_printf("build.py ended with status %d", result->status);
    start += strlen(RECIPE_ERROR_MARK);
    return text_printable(start, (gssize)strcspn(start, "\n"), MAX_MESSAGE_CHARACTERS);
}

static bool run_script(Workshop *workshop, Sandbox *sandbox, const Json *recipe,
                       const char *const *options, const char *const *environment, Outcome *outcome,
                       GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "python3", RECIPE_FUZZ_MOUNT "/build.py", "--work",
                            RECIPE_WORK_MOUNT, NULL);
    g_strv_builder_addv(words, (const char **)options);
    double limit = stop_seconds_left(workshop->step->stop) * SHARE_OF_ONE_BUILD_SYSTEM;
    if (isfinite(limit)) {
        g_autofree char *seconds = g_strdup_printf("%.0f", ceil(limit));
        g_strv_builder_add_many(words, "--time-limit", seconds, NULL);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);

    g_auto(SandboxResult) result = {0};
    SandboxCommand command = {.argv = (const char *const *)argv, .environment = environment};
    if (!folder_write_json(workshop->fuzz, RECIPE_FILE, recipe, error) ||
        !run_logged(workshop, sandbox, &command, &result, error))
        return false;
    json_set_number(outcome->facts, "rc", result.status);
    if (result.status == 0)
        return true;
    g_autofree char *message = headline(&result);
    return outcome_set(outcome, OUTCOME_BUILD_FAILED, "%s", message);
}

bool workshop_build(Workshop *workshop, const Json *recipe, const char *only,
                    const char *const *environment, Outcome *outcome, GError **error)
{
    return open_sandbox(workshop, error) &&
           run_script(workshop, workshop->sandbox, recipe, STRINGS("--only", only), environment,
                      outcome, error);
}

bool workshop_fetch(Workshop *workshop, const WorkshopFetch *fetch, Outcome *outcome,
                    GError **error)
{
    g_autofree char *name = g_strconcat(workshop->step->name, "-fetch", NULL);
    SandboxSpec spec = sandbox_spec_of(workshop);
    spec.name = name;
    spec.network = true;
    spec.mounts[3] = fetch->mount;
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    return sandbox && run_script(workshop, sandbox, fetch->recipe, fetch->options,
                                 fetch->environment, outcome, error);
}

void workshop_close(Workshop *workshop)
{
    if (workshop->sandbox)
        sandbox_close(workshop->sandbox);
    folder_close(workshop->fuzz);
    folder_close(workshop->source);
    g_string_free(workshop->log, true);
    g_free(workshop);
}
