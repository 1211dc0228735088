#include "runner/triage/lines.h"

#include "crash/excerpt.h"
#include "crash/identity.h"
#include "libfuzzer/sanitizers.h"
#include "runner/language.h"
#include "runner/triage/workbench.h"
#include "workflow/variant.h"

#define PROGRAM WORKBENCH_MOUNT "/unoptimised"
#define MAX_RUN_SEC 30.0

extern const char embedded_build_unoptimised_py[];

static bool is_lineless(const Frame *frame)
{
    return frame && frame->line == 0;
}

static GPtrArray *library_frames(const GPtrArray *stack)
{
    GPtrArray *frames = g_ptr_array_new();
    for (guint i = 0; i < stack->len; i++) {
        if (((const Frame *)stack->pdata[i])->owner == OWNER_LIBRARY)
            g_ptr_array_add(frames, stack->pdata[i]);
    }
    return frames;
}

bool lines_are_missing(const Report *report)
{
    Family family = report->info->family;
    return family != FAMILY_RECURSION && family != FAMILY_HANG &&
           (is_lineless(stack_innermost(report->stack, OWNER_LIBRARY)) ||
            is_lineless(identity_frame(report)) ||
            is_lineless(stack_innermost(report->freed, OWNER_LIBRARY)));
}

/*
 * What two inlined calls have in common belongs to their caller, so the exact stack may have more
 * frames inside. The two are therefore laid side by side from the outside.
 */
static bool take_stack(const GPtrArray *stack, const GPtrArray *exact_stack)
{
    g_autoptr(GPtrArray) frames = library_frames(stack);
    g_autoptr(GPtrArray) exact = library_frames(exact_stack);
    if (exact->len < frames->len)
        return false;
    Frame **twins = (Frame **)exact->pdata + (exact->len - frames->len);
    for (guint i = 0; i < frames->len; i++) {
        if (!g_str_equal(((const Frame *)frames->pdata[i])->function, twins[i]->function))
            return false;
    }
    for (guint i = 0; i < frames->len; i++) {
        Frame *frame = frames->pdata[i];
        if (is_lineless(frame) && g_str_equal(frame->file, twins[i]->file)) {
            frame->line = twins[i]->line;
            frame->column = twins[i]->column;
        }
    }
    return true;
}

bool lines_take(Report *report, const Report *exact)
{
    if (report->info->family != exact->info->family || !take_stack(report->stack, exact->stack))
        return false;
    take_stack(report->freed, exact->freed);
    take_stack(report->allocated, exact->allocated);
    return true;
}

static bool build(const Workbench *bench, const Crash *crash, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, PROGRAM, crash->fuzzer->name, NULL);
    const GPtrArray *stacks[] = {crash->report->stack, crash->report->freed};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autoptr(GPtrArray) frames = library_frames(stacks[i]);
        for (guint j = 0; j < frames->len; j++)
            g_strv_builder_add(words, ((const Frame *)frames->pdata[j])->file);
    }
    g_auto(GStrv) arguments = g_strv_builder_end(words);
    return workbench_build(bench, embedded_build_unoptimised_py, (const char *const *)arguments,
                           "unoptimised.log", error);
}

static Report *replay_unoptimised(const Step *step, const Crash *crash, GError **error)
{
    g_auto(Workbench) bench = {0};
    if (!workbench_open(&bench, step, error) || !build(&bench, crash, error) ||
        !folder_write(bench.own, "input", crash->input->str, crash->input->len, 0644, error))
        return NULL;
    Fuzzer fuzzer = *crash->fuzzer;
    fuzzer.program = PROGRAM;
    g_autoptr(GStrvBuilder) words = replay_command(&fuzzer);
    g_strv_builder_add(words, WORKBENCH_MOUNT "/input");
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment =
        sanitizers_with_whole_stacks(fuzzer_environment(&fuzzer, PURPOSE_REPLAY));
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
    };
    g_auto(SandboxResult) result = {0};
    bool died = workbench_run(&bench, command, MAX_RUN_SEC, &result, error) && result.status != 0;
    return died ? report_parse(result.output->str, fuzzer.harness) : NULL;
}

bool lines_recover(const Step *step, Crash *crash, GError **error)
{
    if (step_language(step) != LANGUAGE_NATIVE ||
        variant_of(crash->fuzzer->name) != VARIANT_USUAL || !lines_are_missing(crash->report))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Report) exact = replay_unoptimised(step, crash, &cause);
    if (exact && lines_take(crash->report, exact))
        excerpt_attach(crash->report, excerpt_read_job_source, step);
    return !fault_is(cause, FAULT_CANCELLED) || fail_with(error, &cause);
}
