/*
 * Cuts pieces out of the input, from halves down to single bytes, and keeps each cut that leaves
 * the crash as it was.
 *
 * Starting a sanitized process costs a thousand times what an input does, and naming its frames
 * more again. So one process tries many cuts, up to the first that crashes, and crashes are
 * compared by their bare addresses.
 */
#include "runner/triage/shrink.h"

#include "base/clock.h"
#include "constraints/constraints.h"
#include "runner/triage/replay.h"
#include "runner/triage/sequence.h"

#include <math.h>
#include <string.h>

#define BATCH 32
#define MAX_BATCH_BYTES (4 << 20)
/* A cut may turn the crash into a hang. */
#define MAX_RUN_SEC 1.0
#define RUNNING "Running: " REPLAY_MOUNT "/"

typedef struct {
    size_t start;
    size_t size; /* 0 once every cut has been tried */
} Cut;

typedef struct {
    const Fuzzer *fuzzer;
    const Folder *inputs;
    Sandbox *sandbox;
    double deadline;
    double run_sec;
    GString *best;
    size_t tail; /* how many bytes at its end stay as they are */
    char *print; /* of the crash to keep */
} Shrinking;

/* The cut itself if it lies within `length` bytes, or else the first of the next size. */
static Cut settle(Cut cut, size_t length)
{
    if (length == 0)
        return (Cut){0};
    if (cut.start < length)
        return cut;
    return (Cut){0, cut.size > 1 ? (MIN(cut.size, length) + 1) / 2 : 0};
}

static Cut after(Cut cut, size_t length)
{
    return settle((Cut){cut.start + cut.size, cut.size}, length);
}

static size_t open_length(const Shrinking *shrinking)
{
    return shrinking->best->len - shrinking->tail;
}

static GString *apply(const Shrinking *shrinking, Cut cut)
{
    GString *input = g_string_new_len(shrinking->best->str, (gssize)shrinking->best->len);
    return g_string_erase(input, (gssize)cut.start,
                          (gssize)MIN(cut.size, open_length(shrinking) - cut.start));
}

/* Gives the number of the last file that began, and its crash's print or NULL. */
static bool run_files(const Shrinking *shrinking, GStrvBuilder *words, double seconds,
                      guint64 *last, char **print, GError **error)
{
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment =
        sanitizers_without_symbols(fuzzer_environment(shrinking->fuzzer, PURPOSE_REPLAY));
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
        .timeout_sec = seconds,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox_run(shrinking->sandbox, &command, &result, error))
        return false;

    const char *running = g_strrstr(result.output->str, RUNNING);
    *last = running ? g_ascii_strtoull(running + strlen(RUNNING), NULL, 10) : G_MAXUINT64;
    bool died = running && result.end == SANDBOX_EXITED && result.status != 0;
    g_autoptr(Report) report = died ? report_parse(running, "") : NULL;
    *print = report ? report_bare_print(report) : NULL;
    return true;
}

/* Runs the input with each cut. Gives the last one that began, and its crash's print or NULL. */
static bool try_cuts(const Shrinking *shrinking, const Cut *cuts, int count, int *last,
                     char **print, GError **error)
{
    g_autoptr(GStrvBuilder) words = replay_command(shrinking->fuzzer);
    for (int i = 0; i < count; i++) {
        g_autoptr(GString) input = apply(shrinking, cuts[i]);
        g_autofree char *path = g_strdup_printf(REPLAY_MOUNT "/%d", i);
        if (!folder_write(shrinking->inputs, strrchr(path, '/') + 1, input->str, input->len, 0644,
                          error))
            return false;
        g_strv_builder_add(words, path);
    }
    guint64 number = 0;
    bool ran = run_files(shrinking, words, shrinking->run_sec, &number, print, error);
    *last = (int)MIN(number, (guint64)count - 1);
    return ran;
}

static bool sweep(Shrinking *shrinking, GError **error)
{
    size_t most = CLAMP(MAX_BATCH_BYTES / (shrinking->best->len + 1), 1, BATCH);
    Cut next = {0, open_length(shrinking)};
    while (next.size > 0 && clock_monotonic() < shrinking->deadline) {
        Cut cuts[BATCH] = {0};
        int count = 0;
        for (; next.size > 0 && count < (int)most; next = after(next, open_length(shrinking)))
            cuts[count++] = next;

        int last = 0;
        g_autofree char *print = NULL;
        if (!try_cuts(shrinking, cuts, count, &last, &print, error))
            return false;
        if (g_strcmp0(print, shrinking->print) != 0) {
            next = after(cuts[last], open_length(shrinking));
            continue;
        }
        g_autoptr(GString) longer = shrinking->best;
        shrinking->best = apply(shrinking, cuts[last]);
        next = settle(cuts[last], open_length(shrinking));
    }
    return true;
}

static bool shrink(Shrinking *shrinking, GError **error)
{
    int last = 0;
    if (!try_cuts(shrinking, &(Cut){0}, 1, &last, &shrinking->print, error))
        return false;
    for (size_t before = G_MAXSIZE; shrinking->print && shrinking->best->len < before;) {
        before = shrinking->best->len;
        if (!sweep(shrinking, error))
            return false;
    }
    return true;
}

GString *shrink_input(const Step *step, const Fuzzer *fuzzer, const GString *input, double seconds,
                      GError **error)
{
    /* A trial has cut the candidate's steps down, and its verdict is on those. */
    const char *steps =
        fuzzer->rules ? memmem(input->str, input->len, STEP_MARKER, strlen(STEP_MARKER)) : NULL;
    g_autoptr(Folder) inputs = folder_make(step->own, "tmp/shrink", error);
    if (!inputs)
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Sandbox) sandbox = replay_open_sandbox(step, fuzzer, inputs, &cause);
    Shrinking shrinking = {
        .fuzzer = fuzzer,
        .inputs = inputs,
        .sandbox = sandbox,
        .run_sec = step->spec.fuzz_runs ? REPLAY_TIMEOUT_SEC : MAX_RUN_SEC,
        .deadline = clock_monotonic() + seconds,
        .best = g_string_new_len(input->str, (gssize)input->len),
        .tail = steps ? input->len - (size_t)(steps - input->str) : 0,
    };
    /* Whatever else goes wrong costs only bytes, and the replay will meet it if it matters. */
    bool is_cancelled =
        !(sandbox && shrink(&shrinking, &cause)) && fault_is(cause, FAULT_CANCELLED);
    g_autoptr(GString) best = shrinking.best;
    g_free(shrinking.print);
    if (!is_cancelled)
        return g_steal_pointer(&best);
    fail_with(error, &cause);
    return NULL;
}

typedef struct {
    Shrinking shrinking;
    double crash_sec; /* that the latest list took to crash */
    GError *error;
} ListShrinking;

/* The first list is the whole one, and its crash is the one to keep. */
static SequenceResult try_sequence(const GArray *sequence, void *context)
{
    ListShrinking *list = context;
    Shrinking *shrinking = &list->shrinking;
    g_autoptr(GString) text = sequence_text(sequence);
    double began = clock_monotonic(), seconds = shrinking->deadline - began;
    /* A list that survives may wait for a thread that never ends. */
    if (shrinking->print)
        seconds = fmin(seconds, 2 * list->crash_sec + MAX_RUN_SEC / 2);
    g_autoptr(GStrvBuilder) words = replay_command(shrinking->fuzzer);
    g_strv_builder_add(words, REPLAY_MOUNT "/0");
    guint64 last = 0;
    g_autofree char *print = NULL;
    if (seconds <= 0 ||
        !folder_write(shrinking->inputs, "0", text->str, text->len, 0644, &list->error) ||
        !run_files(shrinking, words, seconds, &last, &print, &list->error))
        return SEQUENCE_STOP;
    if (!shrinking->print)
        shrinking->print = g_strdup(print);
    if (!print || !g_str_equal(print, shrinking->print))
        return SEQUENCE_SURVIVES;
    list->crash_sec = clock_monotonic() - began;
    return SEQUENCE_CRASHES;
}

GString *shrink_sequence(const Step *step, const Fuzzer *fuzzer, const GArray *sequence,
                         double seconds, GError **error)
{
    g_autoptr(Folder) inputs = folder_make(step->own, "tmp/shrink", error);
    if (!inputs)
        return NULL;
    ListShrinking list = {{fuzzer, inputs, .deadline = clock_monotonic() + seconds}};
    g_autoptr(Sandbox) sandbox = replay_open_sandbox(step, fuzzer, inputs, &list.error);
    list.shrinking.sandbox = sandbox;
    g_autoptr(GString) best = sandbox && try_sequence(sequence, &list) == SEQUENCE_CRASHES
                                  ? sequence_shrink(sequence, try_sequence, &list)
                                  : sequence_text(sequence);
    g_free(list.shrinking.print);
    g_autoptr(GError) cause = list.error;
    if (!fault_is(cause, FAULT_CANCELLED))
        return g_steal_pointer(&best);
    fail_with(error, &cause);
    return NULL;
}
