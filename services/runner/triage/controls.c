#include "runner/triage/controls.h"

#include "crash/failure.h"
#include "crash/symptom.h"

#include "runner/language.h"
#include "runner/triage/batch.h"
#include "workspace/corpus.h"

/* Most of a corpus is input that the library refuses, so it takes many to find some that it does
 * not. */
#define MAX_DOCUMENTS 200
#define MAX_FILES 1000
#define MAX_DOCUMENT_BYTES (32 << 10)
#define BATCH 50
/* Each costs a process. */
#define MAX_CRASHES 12
#define MAX_HANGS 3
#define MAX_RUN_SEC 5.0
#define HANGING_SEC 1.0

/* Files are named by their hash, so the first in order are a fair sample. */
static GPtrArray *sample_documents(const Step *step, const Fuzzer *fuzzer)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(Folder) corpus = corpus_open(step->job, fuzzer->harness_name, NULL);
    g_auto(GStrv) names = corpus ? corpus_list(corpus, NULL) : NULL;
    for (int i = 0; names && names[i] && i < MAX_FILES && documents->len < MAX_DOCUMENTS; i++) {
        GString *text = folder_read(corpus, names[i], MAX_DOCUMENT_BYTES, NULL);
        g_autoptr(GBytes) bytes = text ? g_string_free_to_bytes(text) : NULL;
        g_autoptr(Input) input = bytes ? input_read(bytes, fuzzer->layout) : NULL;
        if (input && !g_hash_table_contains(known, input->document)) {
            g_ptr_array_add(documents, g_bytes_ref(input->document));
            g_hash_table_add(known, input->document);
        }
    }
    return documents;
}

static void count_outputs(const Batch *batch, Crash *crash)
{
    for (char **output = batch->outputs; *output; output++) {
        g_autoptr(Calls) run = batch->trace ? calls_read(*output, NULL) : NULL;
        control_add(&crash->control, crash->calls, run,
                    !output[1] && (batch->print || batch->was_stopped));
    }
}

static bool runs_clean(Batch *batch, GBytes *bytes)
{
    return batch_run(batch, &(GPtrArray){(void **)&bytes, 1}, MAX_RUN_SEC) && !batch->print &&
           !batch->was_stopped;
}

static bool works_with_ordinary_numbers(Batch *batch, const Input *input, Crash *crash)
{
    g_autoptr(GBytes) bytes = control_with_ordinary_numbers(input, crash->calls);
    if (!bytes || !runs_clean(batch, bytes))
        return false;
    count_outputs(batch, crash);
    return crash->control.works_on_same = crash->control.returned > 0;
}

/* Uses the inputs up, until so many have crashed or hung that more would tell nothing. */
static void run_all(Batch *batch, GPtrArray *inputs, Crash *crash, int *crashes, int *hangs)
{
    while (inputs->len && *crashes < MAX_CRASHES && *hangs < MAX_HANGS) {
        GPtrArray some = {inputs->pdata, MIN(inputs->len, BATCH)};
        guint count = batch_run(batch, &some, crash->fuzzer->is_slow ? HANGING_SEC : MAX_RUN_SEC);
        if (!count) {
            crash->is_cut_short = true;
            return;
        }
        count_outputs(batch, crash);
        *crashes += batch->print != NULL;
        *hangs += batch->was_stopped;
        g_ptr_array_remove_range(inputs, 0, count);
    }
}

bool controls_run(const Step *step, Crash *crash, double seconds, GError **error)
{
    const Fuzzer *fuzzer = crash->fuzzer;
    if (fuzzer->traits->run_controls && !crash->is_of_model)
        return fuzzer->traits->run_controls(step, crash, seconds, error);
    g_autoptr(GBytes) bytes = g_bytes_new(crash->input->str, failure_read(crash->input).input_size);
    g_autoptr(Input) input = input_read(bytes, fuzzer->layout);
    g_auto(Batch) batch = {0};
    batch_open(&batch, step, fuzzer, seconds);
    batch.trace = fuzzer->layout.has_steps ? CALLS_TRACE_CALLS : NULL;
    /* The calls are sound if they work while no allocation fails. */
    if (crash->report->failed->len) {
        crash->control.works_on_same = runs_clean(&batch, bytes);
        crash->control.returned = crash->control.succeeded = crash->control.works_on_same;
        crash->control.crashed = batch.print != NULL;
        return batch_finish(&batch, error);
    }
    if (works_with_ordinary_numbers(&batch, input, crash) && crash->control.succeeded)
        return true;
    g_autoptr(GPtrArray) documents = crash->is_of_model || calls_takes_document(crash->calls)
                                         ? sample_documents(step, fuzzer)
                                         : g_ptr_array_new();
    g_autoptr(GPtrArray) with_texts = control_with_texts(input);
    g_autoptr(GPtrArray) with_documents = control_with_documents(input, documents);
    int crashes = 0, hangs = 0;
    if (!with_documents->len || !control_needs_no_texts(input, crash->calls))
        run_all(&batch, with_texts, crash, &crashes, &hangs);
    g_autoptr(GPtrArray) with_less_history = control_with_less_history(input);
    if (symptom_of(crash->report) == SYMPTOM_LIFETIME)
        run_all(&batch, with_less_history, crash, &crashes, &hangs);
    int on_its_own = crash->control.crashed;
    run_all(&batch, with_documents, crash, &crashes, &hangs);
    crash->control.crashed_on_documents = crash->control.crashed - on_its_own;
    return batch_finish(&batch, error);
}
