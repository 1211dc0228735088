/* Runs the tries of calls/shrink.h and of sequence.h in the sandbox. */
#include "runner/triage/shrink.h"

#include "base/clock.h"
#include "calls/shrink.h"
#include "crash/failure.h"
#include "runner/triage/batch.h"
#include "runner/triage/sequence.h"

#define BATCH 32
#define CALL_RUNS 120
#define BYTE_RUNS 100
/* A cut may turn the crash into a hang. */
#define MAX_RUN_SEC 4.0
/* Each run that still hangs takes this long, so there are few. */
#define HANGING_SEC 0.6
#define HANGING_RUNS 8

typedef struct {
    Batch batch;
    char *print;      /* of the crash to keep */
    double crash_sec; /* that the latest list took to crash */
} Shrinking;

static void shrinking_clear(Shrinking *shrinking)
{
    batch_clear(&shrinking->batch);
    g_free(shrinking->print);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shrinking, shrinking_clear)

/* The first crash is the one to keep. */
static bool is_alike(Shrinking *shrinking)
{
    const char *print = shrinking->batch.print;
    if (!shrinking->print)
        shrinking->print = g_strdup(print);
    return print && g_str_equal(print, shrinking->print);
}

static guint run_one(Shrinking *shrinking, const GString *text, double seconds)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(inputs, g_bytes_new(text->str, text->len));
    return batch_run(&shrinking->batch, inputs, seconds);
}

static Tried try_inputs(const GPtrArray *inputs, void *context)
{
    Shrinking *shrinking = context;
    bool hangs = shrinking->batch.fuzzer->is_slow;
    guint count = batch_run(&shrinking->batch, inputs, hangs ? HANGING_SEC : MAX_RUN_SEC);
    return (Tried){count, hangs ? shrinking->batch.was_stopped : is_alike(shrinking)};
}

GString *shrink_input(const Step *step, const Fuzzer *fuzzer, const GString *input, double seconds,
                      GError **error)
{
    g_auto(Shrinking) shrinking = {0};
    batch_open(&shrinking.batch, step, fuzzer, seconds);
    size_t given = failure_read(input).input_size;
    shrinking.batch.ending = input->str + given;
    g_autoptr(GBytes) whole = g_bytes_new(input->str, given);
    g_autoptr(Input) smallest = input_read(whole, fuzzer->layout);
    Shrinker shrinker = {try_inputs, &shrinking, BATCH, fuzzer->is_slow ? HANGING_RUNS : CALL_RUNS,
                         fuzzer->is_slow ? 0 : BYTE_RUNS};
    if (fuzzer->is_slow ||
        (run_one(&shrinking, &(GString){input->str, given}, MAX_RUN_SEC) && is_alike(&shrinking)))
        input_shrink(&smallest, &shrinker);
    g_autoptr(GBytes) bytes = input_write(smallest);
    size_t size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return batch_finish(&shrinking.batch, error)
               ? g_string_append(g_string_new_len(data, (gssize)size), shrinking.batch.ending)
               : NULL;
}

static SequenceResult try_sequence(const GArray *sequence, void *context)
{
    Shrinking *shrinking = context;
    g_autoptr(GString) text = sequence_text(sequence);
    double began = clock_monotonic();
    /* A list that survives may wait for a thread that never ends. */
    if (!run_one(shrinking, text,
                 shrinking->print ? 2 * shrinking->crash_sec + HANGING_SEC : G_MAXINT))
        return SEQUENCE_STOP;
    if (!is_alike(shrinking))
        return SEQUENCE_SURVIVES;
    shrinking->crash_sec = clock_monotonic() - began;
    return SEQUENCE_CRASHES;
}

GString *shrink_sequence(const Step *step, const Fuzzer *fuzzer, const GArray *sequence,
                         double seconds, GError **error)
{
    g_auto(Shrinking) shrinking = {0};
    batch_open(&shrinking.batch, step, fuzzer, seconds);
    g_autoptr(GString) best = try_sequence(sequence, &shrinking) == SEQUENCE_CRASHES
                                  ? sequence_shrink(sequence, try_sequence, &shrinking)
                                  : sequence_text(sequence);
    return batch_finish(&shrinking.batch, error) ? g_steal_pointer(&best) : NULL;
}
