#include "runner/triage/repro.h"

#include "base/text.h"
#include "calls/print.h"
#include "crash/failure.h"
#include "crash/identity.h"
#include "crash/symptom.h"
#include "crash/trip.h"
#include "runner/detect/detect.h"
#include "runner/java/java.h"
#include "runner/triage/trips.h"
#include "runner/triage/workbench.h"

#include <string.h>

#define PROGRAM WORKBENCH_MOUNT "/repro"
#define MAX_RUN_SEC 20.0
/* A program that runs for this long shows a hang. */
#define HANGING_SEC 2.0
#define MAX_TRIES 4

extern const char embedded_build_repro_py[];

const char *repro_name(const Api *api)
{
    return g_str_equal(api->language, "java") ? JAVA_PROGRAM
           : api_is_cpp(api)                  ? "repro.cc"
                                              : "repro.c";
}

static char *comment_for(const Crash *crash)
{
    static const char *const forms[VARIANT_COUNT] = {
        [VARIANT_USUAL] = "Build with -fsanitize=address,undefined",
        [VARIANT_MSAN] = "Build it and the library with -O0 -fsanitize=memory",
        [VARIANT_FILLS] = "Build it and the library with -O0, and run it under Valgrind",
        [VARIANT_POOLS] = "Apply " POOLS_PATCH ", and build with -fsanitize=address",
    };
    return g_strdup_printf("%s to see the %s.", forms[variant_of(crash->fuzzer->name)],
                           crash->report->kind);
}

char *repro_print_native(const Crash *crash)
{
    const Report *report = crash->report;
    if (trip_has_failed(report))
        return trips_program(crash);
    g_autofree char *comment = comment_for(crash);
    Failure failure = failure_read(crash->input);
    g_autofree char *failing =
        report->failed->len ? failure_print(&failure, api_is_cpp(crash->api)) : NULL;
    g_autofree char *arming =
        g_strdup_printf(FAILURE_COUNTDOWN " = %d;", (int)failure.nth - crash->harness_allocations);
    Symptom symptom = symptom_of(report);
    ProgramStyle style = {
        .comment = comment,
        .copies_bytes =
            stack_actor(report->allocated) == OWNER_HARNESS || symptom == SYMPTOM_MISREAD,
        .callbacks_print = symptom == SYMPTOM_MISREAD,
        .is_lean = crash->is_lean,
        .support = failing,
        .opening = failing ? arming : NULL,
    };
    return calls_print_program(crash->calls, style);
}

/* A variable that the harness has on the heap is on the program's stack, so kinds may differ. */
static bool shows_crash(const Crash *crash, const SandboxResult *result, bool may_have_moved)
{
    const Report *report = crash->report;
    Family family = report->info->family;
    if (result->end != SANDBOX_EXITED)
        return family == FAMILY_HANG || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);
    if (trip_has_failed(report))
        return result->status != 0 && strstr(result->output->str, KIND_ROUND_TRIP ": ");
    g_autoptr(Report) own =
        result->status ? crash->fuzzer->traits->parse(result->output->str, "") : NULL;
    if (!own)
        return result->status != 0 && g_str_equal(report->kind, "unexpected-exit");
    if (may_have_moved)
        return identity_recurs(report, own);
    const Frame *wanted = stack_innermost(report->stack, OWNER_LIBRARY);
    const Frame *seen = stack_innermost(own->stack, OWNER_LIBRARY);
    bool is_anywhere = family == FAMILY_RECURSION || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);
    /* Two fills part ways at the first branch that the value decides, which may be another. */
    if (g_str_equal(report->kind, KIND_UNINITIALISED)) {
        wanted = stack_innermost(report->allocated, OWNER_LIBRARY);
        seen = stack_innermost(own->allocated, OWNER_LIBRARY);
    }
    return own->info->family == family &&
           (is_anywhere || (wanted && seen && g_str_equal(wanted->function, seen->function) &&
                            wanted->line == seen->line));
}

bool repro_run_native(const Step *step, const Crash *crash, const char *text, double seconds,
                      SandboxResult *result, GError **error)
{
    g_autofree char *source = g_build_filename(WORKBENCH_MOUNT, repro_name(crash->api), NULL);
    g_auto(Workbench) bench = {0};
    if (!workbench_open(&bench, step, error) ||
        !folder_write_text(bench.own, repro_name(crash->api), text, error) ||
        !workbench_build(&bench, embedded_build_repro_py,
                         STRINGS(source, (PROGRAM), variant_name(variant_of(crash->fuzzer->name)),
                                 WORKBENCH_VARIANTS),
                         "repro.log", error))
        return false;

    g_auto(GStrv) environment = sanitizers_without_fuzzer(
        fuzzer_environment(crash->fuzzer, PURPOSE_REPLAY), &crash->fuzzer->limits);
    environment = sanitizers_with_whole_stacks(environment);
    if (crash->report->failed->len)
        environment = sanitizers_without_thread(environment);
    SandboxCommand command = {
        /* With two fills it runs as a harness, which needs some file for an input. */
        .argv = STRINGS((PROGRAM), source),
        .environment = (const char *const *)environment,
    };
    return workbench_run(&bench, command, seconds, result, error);
}

static bool run(const Step *step, const Crash *crash, const char *text, SandboxResult *result,
                GError **error)
{
    double seconds = crash->report->info->family == FAMILY_HANG ? HANGING_SEC : MAX_RUN_SEC;
    return crash->fuzzer->traits->run_program(step, crash, text, seconds, result, error) &&
           folder_write_text(step->own, "repro.log", result->output->str, error);
}

static bool confirm(const Step *step, const Crash *crash, const char *text, GError **error)
{
    g_auto(SandboxResult) result = {0};
    return run(step, crash, text, &result, error) && shows_crash(crash, &result, false);
}

bool repro_recurs(const Step *step, const Crash *crash, const char *text, bool *crashes,
                  GError **error)
{
    g_auto(SandboxResult) result = {0};
    g_autoptr(GError) cause = NULL;
    *crashes = run(step, crash, text, &result, &cause) && shows_crash(crash, &result, true);
    return !cause || fail_with(error, &cause);
}

bool repro_make(const Step *step, const Crash *crash, char **text, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *printed = NULL;
    /* The harness may have allocated as much as the allocation that fails, which the program need
     * not. */
    int tries =
        crash->report->failed->len ? (int)MIN(failure_read(crash->input).nth, MAX_TRIES) : 1;
    for (Crash tried = *crash; crash->api && !cause && tried.harness_allocations < tries;
         tried.harness_allocations++) {
        g_free(printed);
        printed = crash->fuzzer->traits->print_program(&tried);
        if (printed && confirm(step, crash, printed, &cause)) {
            tried.is_lean = true;
            g_autofree char *lean = crash->fuzzer->traits->print_program(&tried);
            bool will_do = lean && !g_str_equal(lean, printed) && confirm(step, crash, lean, NULL);
            *text = g_strdup(will_do ? lean : printed);
            return true;
        }
    }
    /* Beside repro.log, for whoever wants to know why the finding has none. */
    if (printed && !cause)
        return folder_write_text(step->own, repro_name(crash->api), printed, error);
    return !fault_is(cause, FAULT_CANCELLED) || fail_with(error, &cause);
}
