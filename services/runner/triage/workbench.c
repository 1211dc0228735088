#include "runner/triage/workbench.h"

#include "base/text.h"
#include "recipe/recipe.h"
#include "sandbox/for_step.h"

#include <math.h>

#define SCRIPT "build_program.py"
#define MAX_COMPILE_SEC 120.0
#define TIME_TO_WRITE_SEC 0.3

bool workbench_open(Workbench *bench, const Step *step, GError **error)
{
    bench->step = step;
    if (!(bench->source = step_recorded(step, NODE_INIT, "public/src", error)) ||
        !(bench->library = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error)) ||
        !(bench->fuzz = folder_make(step->own, "tmp/fuzz", error)) ||
        !(bench->own = folder_make(step->own, "tmp/repro", error)) ||
        !step_gather_sources(step, bench->fuzz, error) ||
        !recipe_write_script(bench->fuzz, step_language(step), error))
        return false;
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){bench->source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){bench->fuzz, RECIPE_FUZZ_MOUNT};
    spec.mounts[2] = (SandboxMount){bench->library, RECIPE_WORK_MOUNT};
    spec.mounts[3] = (SandboxMount){bench->own, WORKBENCH_MOUNT, .writable = true};
    bench->variants = step_detection(step, STEP_DETECTORS_OUT);
    spec.mounts[4] = bench->made ? (SandboxMount){bench->made, WORKBENCH_MADE, .writable = true}
                                 : (SandboxMount){bench->variants, WORKBENCH_VARIANTS};
    bench->sandbox = sandbox_open(&spec, error);
    return bench->sandbox != NULL;
}

void workbench_clear(Workbench *bench)
{
    g_clear_pointer(&bench->sandbox, sandbox_close);
    g_clear_pointer(&bench->source, folder_close);
    g_clear_pointer(&bench->library, folder_close);
    g_clear_pointer(&bench->fuzz, folder_close);
    g_clear_pointer(&bench->variants, folder_close);
    g_clear_pointer(&bench->own, folder_close);
    g_clear_pointer(&bench->made, folder_close);
}

bool workbench_run(const Workbench *bench, SandboxCommand command, double seconds,
                   SandboxResult *result, GError **error)
{
    command.timeout_sec = fmin(seconds, stop_seconds_left(bench->step->stop) - TIME_TO_WRITE_SEC);
    bool has_run = command.timeout_sec > 0 && sandbox_run(bench->sandbox, &command, result, error);
    return has_run && (result->end == SANDBOX_EXITED || command.timeout_sec == seconds);
}

bool workbench_build(const Workbench *bench, const char *script, const char *const *arguments,
                     const char *log, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "python3", "-B", WORKBENCH_MOUNT "/" SCRIPT, RECIPE_FUZZ_MOUNT,
                            RECIPE_WORK_MOUNT, NULL);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = STRINGS(("PYTHONPATH=" RECIPE_FUZZ_MOUNT)),
    };
    g_auto(SandboxResult) built = {0};
    return folder_write_text(bench->own, SCRIPT, script, error) &&
           workbench_run(bench, command, MAX_COMPILE_SEC, &built, error) &&
           folder_write_text(bench->step->own, log, built.output->str, error) && built.status == 0;
}
