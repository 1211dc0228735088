#include "runner/triage/elsewhere.h"

#include "base/text.h"
#include "crash/failure.h"
#include "crash/identity.h"
#include "runner/triage/repro.h"
#include "runner/triage/workbench.h"
#include "workflow/variant.h"
#include "workspace/tree.h"

/* The fuzzer is built where a turn of the detectors would have left it, with its variant's library.
 */
#define SCRATCH "tmp/elsewhere"
#define OUT SCRATCH "/" STEP_DETECTORS "/" STEP_DETECTORS_OUT
#define COUNTDOWN "(?<=" FAILURE_COUNTDOWN " = )\\d+"
/* A change may add or remove allocations before the one that fails. */
#define MAX_SHIFT 4
/* With less time left, a command has not failed: it was cut short. */
#define LAST_SEC 1.0

static bool check_time(const Step *step, GError **error)
{
    return stop_seconds_left(step->stop) > LAST_SEC ||
           fail(error, FAULT_OUT_OF_TIME, "no time is left to replay the crash at the base");
}

static bool narrow_recipe(const Step *step, const Fuzzer *fuzzer, const Folder *fuzz,
                          GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    const Json *row = recipe_fuzzer(recipe, fuzzer->harness_name);
    Json *alone = json_array();
    if (row)
        json_append(alone, json_copy(row));
    if (!recipe) {
        json_free(alone);
        return false;
    }
    json_set(recipe, "fuzzers", alone);
    return folder_write_json(fuzz, RECIPE_FILE, recipe, error);
}

/* The folder lacks the fuzzer if that does not build. */
static Folder *build_fuzzer(const Step *step, const Fuzzer *fuzzer, GError **error)
{
    g_auto(Workbench) bench = {0};
    if (!tree_remove(step->own, SCRATCH, error) ||
        !(bench.made = folder_make(step->own, OUT, error)) ||
        !workbench_open(&bench, step, error) || !narrow_recipe(step, fuzzer, bench.fuzz, error))
        return NULL;
    const char *variant = variant_name(variant_of(fuzzer->name));
    SandboxCommand command = {
        .argv = STRINGS("python3", (RECIPE_FUZZ_MOUNT "/build.py"), "--work", RECIPE_WORK_MOUNT,
                        "--only", "fuzzers", *variant ? "--variant" : NULL, variant),
        .environment = STRINGS(("OUT=" WORKBENCH_MADE)),
    };
    g_auto(SandboxResult) result = {0};
    return sandbox_run(bench.sandbox, &command, &result, error) &&
                   folder_write_text(step->own, "elsewhere.log", result.output->str, error)
               ? folder_enter(step->own, OUT, error)
               : NULL;
}

static bool run_program(const Step *step, const Crash *crash, const char *program, bool *crashes,
                        GError **error)
{
    g_autofree char *digits =
        crash->report->failed->len ? text_capture(program, "(" COUNTDOWN ")") : NULL;
    gint64 countdown = digits ? g_ascii_strtoll(digits, NULL, 10) : 0;
    g_autoptr(GRegex) number = g_regex_new(COUNTDOWN, G_REGEX_RAW, 0, NULL);
    for (int i = 0; !*crashes && i <= (digits ? 2 * MAX_SHIFT : 0); i++) {
        gint64 shifted = countdown + (i % 2 ? -(i + 1) / 2 : i / 2);
        g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, MAX(shifted, 1));
        g_autofree char *tried =
            i ? g_regex_replace_literal(number, program, -1, 0, text, 0, NULL) : g_strdup(program);
        if (!repro_recurs(step, crash, tried, crashes, error))
            return false;
    }
    return true;
}

static bool replay(const Step *step, const Crash *crash, bool *crashes, GError **error)
{
    g_auto(Replay) again = {0};
    if (!replay_input(step, crash->fuzzer, crash->input, &again, error))
        return false;
    *crashes = again.report && identity_recurs(crash->report, again.report);
    return again.end != REPLAY_CUT_SHORT ||
           fail(error, FAULT_OUT_OF_TIME, "no time is left to replay the crash at the base");
}

bool elsewhere_try(StepAt *at, const Crash *crash, const char *program, Elsewhere *result,
                   GError **error)
{
    const Step *step = &at->step;
    bool needs_only_library = program && step_language(step) == LANGUAGE_NATIVE &&
                              variant_of(crash->fuzzer->name) == VARIANT_USUAL;
    g_autoptr(Folder) out = needs_only_library ? NULL : build_fuzzer(step, crash->fuzzer, error);
    if (!out && !needs_only_library)
        return false;
    *result = ELSEWHERE_IS_UNTRIED;
    if (!program && !folder_has_file(out, crash->fuzzer->name))
        return true;

    g_autofree char *path = g_build_filename(FUZZER_OUT_MOUNT, crash->fuzzer->name, NULL);
    g_autofree char *scratch = g_build_filename(step->own_path, SCRATCH, NULL);
    Fuzzer fuzzer = *crash->fuzzer;
    fuzzer.out = out;
    fuzzer.program = path;
    Crash there = *crash;
    there.fuzzer = &fuzzer;
    at->state.detection.folder = scratch;
    bool crashes = false;
    bool has_run = program ? run_program(step, &there, program, &crashes, error)
                           : replay(step, &there, &crashes, error);
    at->state.detection.folder = "";
    *result = crashes ? ELSEWHERE_CRASHES : ELSEWHERE_IS_ABSENT;
    return has_run && (crashes || check_time(step, error));
}
