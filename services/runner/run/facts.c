/* What a turn reports to the router, and its row of run_details. */
#include "runner/run/turn.h"

#include "base/text.h"
#include "workspace/corpus.h"

#include <math.h>
#include <string.h>

#define LOG_TAIL_BYTES 2000
#define MAX_LAST_WORDS 200
/* Lines that say nothing about why a fuzzer failed: libFuzzer's routine, and launch.sh's. */
#define ROUTINE_LINE                                                                            \
    "^(\\s*$|#\\d|INFO: |Flag: |Reload: |Written |Dictionary: |Done |stat::|Alarm|" STATUS_MARK \
    "|\\d+m[\\d.]+s )"

const Json *turn_previous_detail(const Turn *turn)
{
    return state_fuzzer(turn->step->state, turn->fuzzer->name)->detail;
}

/* The last whole lines of the last launch's output. */
static char *log_tail(const Turn *turn)
{
    const GString *output = turn->result.output;
    if (!output)
        return g_strdup("");
    const char *end = output->str + output->len;
    const char *start = end - MIN(output->len, LOG_TAIL_BYTES);
    const char *newline = start > output->str ? memchr(start, '\n', (size_t)(end - start)) : NULL;
    if (newline)
        start = newline + 1;
    return text_printable(start, end - start, LOG_TAIL_BYTES);
}

static char *last_words(const char *tail)
{
    g_auto(GStrv) lines = text_lines(tail);
    for (guint i = g_strv_length(lines); i > 0; i--) {
        if (!g_regex_match_simple(ROUTINE_LINE, lines[i - 1], 0, 0))
            return text_printable(lines[i - 1], -1, MAX_LAST_WORDS);
    }
    return NULL;
}

static char *explain_failure(const Turn *turn, const char *tail)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the fuzzer %s %s", turn->fuzzer->name, turn->failure->cause);
    if (turn->launch.cutoff == CUTOFF_NONE)
        g_string_append_printf(text, ", with status %d", turn->launch.rc);
    g_autofree char *words = last_words(tail);
    if (words)
        g_string_append_printf(text, ", after printing \"%s\"", words);
    g_string_append_printf(text, ". %s", turn->failure->remedy);
    return g_string_free(text, false);
}

static const char *error_kind(const Turn *turn, const GError *error)
{
    if (fault_is(error, FAULT_OUT_OF_TIME))
        return fault_name(FAULT_OUT_OF_TIME);
    if (error && !fault_is(error, FAULT_CANCELLED))
        return "run_exception";
    return turn->failure ? turn->failure->kind : "";
}

static void describe_ending(Json *detail, const Turn *turn, const GError *error)
{
    g_autofree char *tail = log_tail(turn);
    g_autofree char *message = error           ? fault_explain(error)
                               : turn->failure ? explain_failure(turn, tail)
                                               : g_strdup("");
    const char *kind = error_kind(turn, error);
    /* Being killed when the time is up is no failure, and exiting early with 0 is one. */
    bool ended_badly = *kind || json_first(turn->artifacts);
    json_set_number(detail, "rc", turn->launch.rc);
    json_set_number(detail, "effective_rc", ended_badly ? MAX(turn->launch.rc, 1) : 0);
    json_set_bool(detail, "crash_found", !g_str_equal(turn->evidence, "none"));
    json_set_text(detail, "crash_evidence", turn->evidence);
    json_set_text(detail, "run_error_kind", kind);
    json_set_text(detail, "exception_kind", error && *kind ? fault_name(fault_of(error)) : "");
    json_set_text(detail, "error", message);
    json_set_text(detail, "log_tail", tail);
    json_set(detail, "new_artifacts", json_copy(turn->artifacts));
    json_set_text(detail, "first_artifact", json_text(json_first(turn->artifacts)));
}

static void describe_work(Json *detail, const Turn *turn)
{
    const FuzzerStatus *best = &turn->best;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"final_cov", best->edges},
        {"final_ft", best->features},
        {"final_iteration", (double)turn->executions},
        {"final_execs_per_sec",
         round((double)turn->executions / fmax(turn->launch.ended_at, 1e-3))},
        {"final_rss_mb", best->rss_mb},
        {"final_corpus_files", best->corpus_files},
        {"final_corpus_size_bytes", (double)best->corpus_bytes},
    };
    /* A turn that ended among its seeds has not measured the corpus, so the last figures stand. */
    const Json *previous = best->seeded ? NULL : turn_previous_detail(turn);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *key = figures[i].key;
        json_set_number(detail, key, previous ? json_get_number(previous, key) : figures[i].value);
    }

    CorpusSize size = turn->scratch ? corpus_size(scratch_corpus(turn->scratch)) : (CorpusSize){0};
    json_set_number(detail, "corpus_files", size.files);
    json_set_number(detail, "corpus_size_bytes", (double)size.bytes);
    json_set(detail, "crashing_seeds", json_copy(turn->crashing_seeds));
    json_set(detail, "crash_places", json_copy(turn->places));
    json_set_bool(detail, "counts_hits", turn->counts_hits);
}

void turn_report(const Turn *turn, const GError *error, Outcome *outcome)
{
    Json *facts = outcome->facts;
    int new_edges = turn->seed_edges ? MAX(turn->best.edges - turn->seed_edges, 0) : 0;
    if (turn->first_execution_at > 0)
        json_set_number(facts, "first_execution_at", turn->first_execution_at);
    json_set_number(facts, "cpu_sec", turn->cpu_sec);
    json_set_number(facts, "executions", (double)turn->executions);
    json_set_number(facts, "new_edges", new_edges);
    step_name_copy(turn->step, json_set(facts, "crashes", json_copy(turn->crashes)));

    Json *detail = json_set(facts, "detail", json_object());
    json_set_text(detail, "fuzzer", turn->fuzzer->name);
    describe_ending(detail, turn, error);
    describe_work(detail, turn);

    if (error)
        return;
    if (turn->failure)
        outcome_set(outcome, OUTCOME_FUZZER_FAILED, "%s", json_get_text(detail, "error"));
    else
        outcome_set(outcome, OUTCOME_OK, "%s: %" G_GINT64_FORMAT " executions, %d edges (%d new)%s",
                    turn->fuzzer->name, turn->executions, json_get_int(detail, "final_cov"),
                    new_edges,
                    json_first(turn->artifacts) ? ", a new crash"
                    : turn->crashed_at > 0      ? ", a crash to try"
                                                : "");
}
