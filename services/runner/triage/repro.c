#include "runner/triage/repro.h"

#include "base/text.h"
#include "calls/print.h"
#include "runner/crash/symptom.h"
#include "sandbox/for_step.h"

#include <math.h>

#define FOLDER_MOUNT "/work/repro"
#define SCRIPT "build_repro.py"
#define MAX_COMPILE_SEC 120.0
#define MAX_RUN_SEC 20.0
/* A program that runs for this long shows a hang. */
#define HANGING_SEC 2.0
#define TIME_TO_WRITE_SEC 0.3

extern const char embedded_build_repro_py[];

const char *repro_name(const Api *api)
{
    return api_is_cpp(api) ? "repro.cc" : "repro.c";
}

static char *print(const Crash *crash)
{
    const Report *report = crash->report;
    const Frame *frame = stack_innermost(report->stack, OWNER_LIBRARY);
    g_autofree char *comment =
        g_strdup_printf("%s in %s. Build with -fsanitize=address,undefined.", report->kind,
                        frame ? frame->function : "the library");
    Symptom symptom = symptom_of(report);
    ProgramStyle style = {
        .comment = comment,
        .copies_bytes = stack_actor(report->allocated) == OWNER_HARNESS || symptom == SYMPTOM_MISREAD,
        .callbacks_print = symptom == SYMPTOM_MISREAD,
    };
    return calls_print_program(crash->calls, style);
}

/* A variable that the harness has on the heap is on the program's stack, so kinds may differ. */
static bool shows_crash(const Report *report, const SandboxResult *result)
{
    Family family = report->info->family;
    if (result->end != SANDBOX_EXITED)
        return family == FAMILY_HANG || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);
    g_autoptr(Report) own = result->status ? report_parse(result->output->str, "") : NULL;
    if (!own)
        return result->status != 0 && g_str_equal(report->kind, "unexpected-exit");
    const Frame *wanted = stack_innermost(report->stack, OWNER_LIBRARY);
    const Frame *seen = stack_innermost(own->stack, OWNER_LIBRARY);
    bool is_anywhere = family == FAMILY_RECURSION || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);
    return own->info->family == family &&
           (is_anywhere || (wanted && seen && g_str_equal(wanted->function, seen->function) &&
                            wanted->line == seen->line));
}

static bool run(const Step *step, Sandbox *sandbox, SandboxCommand command, double seconds,
                SandboxResult *result, GError **error)
{
    command.timeout_sec = fmin(seconds, stop_seconds_left(step->stop) - TIME_TO_WRITE_SEC);
    bool has_run = command.timeout_sec > 0 && sandbox_run(sandbox, &command, result, error);
    return has_run && (result->end == SANDBOX_EXITED || command.timeout_sec == seconds);
}

static bool compile_and_run(const Step *step, const Crash *crash, Sandbox *sandbox, GError **error)
{
    g_autofree char *source = g_build_filename(FOLDER_MOUNT, repro_name(crash->api), NULL);
    SandboxCommand compile = {
        .argv = STRINGS("python3", "-B", (FOLDER_MOUNT "/" SCRIPT), RECIPE_FUZZ_MOUNT,
                        RECIPE_WORK_MOUNT, source, (FOLDER_MOUNT "/repro")),
        .environment = STRINGS(("PYTHONPATH=" RECIPE_FUZZ_MOUNT)),
    };
    g_auto(SandboxResult) built = {0};
    if (!run(step, sandbox, compile, MAX_COMPILE_SEC, &built, error) ||
        !folder_write_text(step->own, "repro.log", built.output->str, error) || built.status != 0)
        return false;

    g_auto(GStrv) environment = sanitizers_without_fuzzer(
        fuzzer_environment(crash->fuzzer, PURPOSE_REPLAY), &crash->fuzzer->limits);
    environment = sanitizers_with_whole_stacks(environment);
    SandboxCommand command = {
        .argv = STRINGS((FOLDER_MOUNT "/repro")),
        .environment = (const char *const *)environment,
    };
    g_auto(SandboxResult) result = {0};
    double seconds = crash->report->info->family == FAMILY_HANG ? HANGING_SEC : MAX_RUN_SEC;
    return run(step, sandbox, command, seconds, &result, error) &&
           folder_write_text(step->own, "repro.log", result.output->str, error) &&
           shows_crash(crash->report, &result);
}

static bool confirm(const Step *step, const Crash *crash, const char *text, GError **error)
{
    g_autoptr(Folder) source = step_recorded(step, NODE_INIT, "public/src", error);
    g_autoptr(Folder) library =
        source ? step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error) : NULL;
    g_autoptr(Folder) fuzz = library ? folder_make(step->own, "tmp/fuzz", error) : NULL;
    g_autoptr(Folder) own = fuzz ? folder_make(step->own, "tmp/repro", error) : NULL;
    if (!own || !step_gather_sources(step, fuzz, error) ||
        !folder_write_text(own, SCRIPT, embedded_build_repro_py, error) ||
        !folder_write_text(own, repro_name(crash->api), text, error))
        return false;
    SandboxSpec spec = sandbox_spec_for(step);
    spec.mounts[0] = (SandboxMount){source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){fuzz, RECIPE_FUZZ_MOUNT};
    spec.mounts[2] = (SandboxMount){library, RECIPE_WORK_MOUNT};
    spec.mounts[3] = (SandboxMount){own, FOLDER_MOUNT, .writable = true};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    return sandbox && compile_and_run(step, crash, sandbox, error);
}

bool repro_make(const Step *step, const Crash *crash, char **text, GError **error)
{
    g_autofree char *printed = crash->api ? print(crash) : NULL;
    g_autoptr(GError) cause = NULL;
    if (printed && confirm(step, crash, printed, &cause)) {
        *text = g_steal_pointer(&printed);
    } else if (printed && !cause) {
        /* Beside repro.log, for whoever wants to know why the finding has none. */
        return folder_write_text(step->own, repro_name(crash->api), printed, error);
    }
    return !fault_is(cause, FAULT_CANCELLED) || fail_with(error, &cause);
}
