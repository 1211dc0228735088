#include "inquiry.h"

#include "base/clock.h"
#include "base/text.h"
#include "calls/shrink.h"
#include "crash/history.h"
#include "files.h"
#include "remedies.h"

#include <stdio.h>
#include <string.h>

/* The first run may wait for libFuzzer's own report. Later ones take being stopped for the same. */
#define FIRST_RUN_SEC 8
#define RUN_SEC 1.5
#define HANGING_RUN_SEC 0.25
#define MAX_OVERTIME_SEC 3
#define MAX_REMEDIES 40
#define MAX_STEP_RUNS 100

typedef struct {
    Lab *lab;
    Input *input; /* the smallest so far */
    Run run;      /* of that input, or for a hang of the first one */
    bool hangs;
} Inquiry;

static void inquiry_clear(Inquiry *inquiry)
{
    input_free(inquiry->input);
    run_clear(&inquiry->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

static Run try_bytes(const Inquiry *inquiry, GBytes *bytes, const char *rules)
{
    return lab_try(inquiry->lab, bytes, rules, inquiry->hangs ? HANGING_RUN_SEC : RUN_SEC);
}

static Run attempt(const Inquiry *inquiry, const char *rules)
{
    g_autoptr(GBytes) bytes = input_write(inquiry->input);
    return try_bytes(inquiry, bytes, rules);
}

static Run attempt_without_document(const Inquiry *inquiry)
{
    g_autoptr(GBytes) bytes = input_write(inquiry->input);
    size_t skipped = g_bytes_get_size(inquiry->input->document);
    g_autoptr(GBytes) steps =
        g_bytes_new_from_bytes(bytes, skipped, g_bytes_get_size(bytes) - skipped);
    return try_bytes(inquiry, steps, "");
}

static bool is_same(const Inquiry *inquiry, const Run *run)
{
    return run->report ? g_str_equal(run->signature, inquiry->run.signature)
                       : inquiry->hangs && run->was_stopped;
}

/* Another crash that is known to be the library's does not speak against a rule. */
static bool is_cured(const Inquiry *inquiry, const Run *run)
{
    return !run->was_stopped &&
           (!run->report || (!is_same(inquiry, run) &&
                             g_hash_table_contains(inquiry->lab->standing, run->signature)));
}

/* Keeps the run of an input with fewer steps, if it crashes alike. */
static Tried try_fewer_steps(const GPtrArray *inputs, void *context)
{
    Inquiry *inquiry = context;
    if (!lab_has_time(inquiry->lab))
        return (Tried){0};
    g_auto(Run) run = try_bytes(inquiry, inputs->pdata[0], "");
    if (!is_same(inquiry, &run))
        return (Tried){1, false};
    if (run.report) {
        run_clear(&inquiry->run);
        inquiry->run = run;
        run = (Run){0};
    } else { /* the trace is the new one, and the report the old */
        g_free(inquiry->run.output);
        inquiry->run.output = g_strconcat(run.output, "\n", inquiry->run.report->text, NULL);
    }
    return (Tried){1, true};
}

static char *line_of(const Remedy *remedy)
{
    return g_strdup_printf("%s %s %s\n", remedy->operation, remedy->argument, remedy->rule);
}

static bool is_in_force(const Lab *lab, const char *line)
{
    g_autofree char *within = g_strconcat("\n", line, NULL);
    return g_str_has_prefix(lab->rules->str, line) || strstr(lab->rules->str, within);
}

static bool all_return(const Trace *trace, const Run *run)
{
    for (guint i = 0; i < trace->calls->len; i++) {
        if (!calls_output_has_return(run->output, g_array_index(trace->calls, Called, i).name))
            return false;
    }
    return true;
}

/* An object has been through its maker in any case, so such a rule only leaves other objects out.
 */
static bool is_hollow(const Remedy *remedy, const Run *run, const Run *crash)
{
    if (!g_str_equal(remedy->rule, "after"))
        return false;
    g_auto(Trace) trace = trace_read(run->output, crash->report);
    return !trace_has_argument(&trace, remedy->argument, "object", 0);
}

/* A rule that leaves calls out must not leave out all of them. */
static bool spares_witnesses(const Inquiry *inquiry, const Remedy *remedy, const char *rules)
{
    g_autoptr(GPtrArray) paths = witnesses_of(inquiry->lab->witnesses, remedy->operation);
    if (!paths->len || g_str_equal(remedy->rule, "off"))
        return true;
    g_ptr_array_add(paths, NULL);
    g_auto(Run) run = lab_screen(inquiry->lab, (char *const *)paths->pdata, rules);
    if (!run.report)
        return !remedy->skips || calls_output_has_return(run.output, remedy->operation);
    /* A witness that crashes without the rule as well says nothing against it. */
    g_auto(Run) control = lab_screen(inquiry->lab, (char *const *)paths->pdata, "");
    return control.report != NULL;
}

/*
 * Fills `chosen` with rules that avoid the crash, on top of `given`. One input may show two faults,
 * so the first rule that changes the crash into another gets a second one to go with it.
 */
static bool find_rules(const Inquiry *inquiry, const Run *crash, const char *given, GArray *chosen)
{
    g_auto(Trace) trace = trace_read(crash->output, crash->report);
    if (!trace.culprit.name)
        return false;
    g_autoptr(GArray) remedies = remedies_for(
        crash->report, &trace, g_hash_table_contains(inquiry->lab->completed, trace.culprit.name));
    g_auto(Run) changed = {0};
    Remedy changer = {0};
    for (guint i = 0; i < MIN(remedies->len, MAX_REMEDIES) && lab_has_time(inquiry->lab); i++) {
        Remedy remedy = g_array_index(remedies, Remedy, i);
        g_autofree char *line = line_of(&remedy);
        g_autofree char *rules = g_strconcat(given, line, NULL);
        if (is_in_force(inquiry->lab, line) || strstr(given, line))
            continue;
        g_auto(Run) run = attempt(inquiry, rules);
        if (is_cured(inquiry, &run) && (remedy.skips || all_return(&trace, &run)) &&
            !is_hollow(&remedy, &run, crash) && spares_witnesses(inquiry, &remedy, rules)) {
            g_array_append_val(chosen, remedy);
            return true;
        }
        if (!*given && !changed.report && run.report && !is_same(inquiry, &run) && !remedy.skips &&
            text_index(STRINGS("after", "finished-by"), remedy.rule) < 0) {
            changer = remedy;
            changed = run;
            run = (Run){0};
        }
    }
    g_autofree char *line = changed.report ? line_of(&changer) : NULL;
    if (!line || !find_rules(inquiry, &changed, line, chosen))
        return false;
    g_array_prepend_val(chosen, changer);
    return true;
}

/* Whether the same steps get through with no document. */
static bool works_without_document(const Inquiry *inquiry, const char *culprit)
{
    g_auto(Run) run = attempt_without_document(inquiry);
    return is_cured(inquiry, &run) && calls_output_has_return(run.output, culprit);
}

/* Whether the corpus has an input for which the call returns. */
static bool works_for_witness(const Inquiry *inquiry, const Called *culprit)
{
    g_autoptr(GPtrArray) paths = witnesses_of(inquiry->lab->witnesses, culprit->name);
    if (!paths->len)
        return false;
    g_ptr_array_add(paths, NULL);
    g_auto(Run) run = lab_screen(inquiry->lab, (char *const *)paths->pdata, "");
    return calls_output_has_return(run.output, culprit->name);
}

/*
 * A pause hides all the code behind a call. A crash that takes a particular document may be rare,
 * so it is borne until it comes a second time in one trial.
 */
static bool is_borne(const Inquiry *inquiry, Json *row)
{
    if (g_hash_table_contains(inquiry->lab->borne, inquiry->run.signature))
        return false;
    g_auto(Run) run = attempt_without_document(inquiry);
    if (!is_cured(inquiry, &run))
        return false;
    json_set_bool(row, "standing", true);
    return g_hash_table_add(inquiry->lab->borne, g_strdup(inquiry->run.signature));
}

static bool impose(Lab *lab, const Remedy *remedy, const char *because, Json *result)
{
    g_autofree char *line = line_of(remedy);
    if (is_in_force(lab, line))
        return false;
    g_string_append(lab->rules, line);
    Json *row = json_append(json_ensure_array(result, "constraints"), json_object());
    json_set_text(row, "operation", remedy->operation);
    if (!g_str_equal(remedy->argument, "-"))
        json_set_text(row, "argument", remedy->argument);
    json_set_text(row, "rule", remedy->rule);
    json_set_text(row, "because", because);
    return true;
}

static Json *record(const Run *run, GBytes *input, const char *out, Json *result)
{
    Json *crashes = json_ensure_array(result, "crashes");
    g_autofree char *name = g_strdup_printf("crash-%d", json_length(crashes) + 1);
    g_autofree char *path = g_build_filename(out, name, NULL);
    g_autofree char *log = g_strconcat(path, ".log", NULL);
    files_write(path, input);
    g_file_set_contents_full(log, run->output, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
    Json *row = json_append(crashes, json_object());
    json_set_text(row, "signature", run->signature);
    json_set_text(row, "file", name);
    return row;
}

void inquiry_record_elusive(const Run *run, GBytes *input, const char *out, Json *result)
{
    Json *row = record(run, input, out, result);
    /* Triage tries it after the inputs that came before. */
    const char *history = g_getenv(HISTORY_VARIABLE);
    g_autofree char *kept = g_strconcat(out, "/", json_get_text(row, "file"), HISTORY_SUFFIX, NULL);
    if (history)
        (void)rename(history, kept);
}

static void conclude_remedied(const Inquiry *inquiry, const Trace *trace, const GArray *chosen,
                              Json *row, Json *result)
{
    const Remedy *first = &g_array_index(chosen, Remedy, 0);
    const char *signature = inquiry->run.signature;
    if (!first->is_lasting) {
        /* A pause is lifted now and then, unlike a rule. But the main operation must go on. */
        const Called *called = trace_find(trace, first->operation);
        Remedy pause = {first->operation, "-", "paused"};
        g_autofree char *because = g_strconcat("it meets a crash: ", signature, NULL);
        impose(inquiry->lab, called && called->is_main ? first : &pause, because, result);
        return;
    }
    json_set_bool(row, "cured", true);
    for (guint i = 0; i < chosen->len; i++) {
        const Remedy *remedy = &g_array_index(chosen, Remedy, i);
        g_autofree char *because = g_strdup_printf("%s (%s)", remedy->meaning, signature);
        impose(inquiry->lab, remedy, because, result);
    }
}

static InquiryEnd conclude(const Inquiry *inquiry, Json *row, Json *result)
{
    Lab *lab = inquiry->lab;
    const Run *run = &inquiry->run;
    g_auto(Trace) trace = trace_read(run->output, run->report);
    const char *culprit = trace.culprit.name;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(Remedy));
    if (find_rules(inquiry, run, "", chosen)) {
        conclude_remedied(inquiry, &trace, chosen, row, result);
        return INQUIRY_AVOIDED;
    }
    bool has_completed = culprit && (g_hash_table_contains(lab->completed, culprit) ||
                                     works_without_document(inquiry, culprit) ||
                                     works_for_witness(inquiry, &trace.culprit));
    Evasion evasion =
        remedies_evade(run->report, &trace, inquiry->input->steps->len, has_completed);
    if (evasion.operation && evasion.may_work && is_borne(inquiry, row))
        return INQUIRY_BORNE;
    g_autofree char *because = g_strdup_printf("it meets a crash: %s", run->signature);
    Remedy remedy = {evasion.operation, "-", evasion.may_work ? "paused" : "off"};
    if (evasion.operation && impose(lab, &remedy, because, result))
        return INQUIRY_AVOIDED;
    json_set_bool(row, "standing", true);
    g_hash_table_add(lab->standing, g_strdup(run->signature));
    return INQUIRY_STANDING;
}

InquiryEnd inquiry_hold(Lab *lab, GBytes *input, const char *out, Json *result)
{
    g_auto(Inquiry) inquiry = {lab, input_read(input, OPERATIONS_LAYOUT),
                               lab_try(lab, input, "", FIRST_RUN_SEC)};
    const Report *report = inquiry.run.report;
    if (!report)
        return INQUIRY_NO_CRASH;
    if (g_hash_table_contains(lab->standing, inquiry.run.signature))
        return INQUIRY_STANDING;
    inquiry.hangs =
        g_str_equal(report->kind, KIND_TIMEOUT) || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);

    /* An inquiry that was cut short would pause an operation for want of trying. */
    double deadline = lab->deadline;
    lab->deadline = MAX(deadline, clock_monotonic() + MAX_OVERTIME_SEC);
    input_shrink(&inquiry.input,
                 &(Shrinker){try_fewer_steps, &inquiry, 1, MAX_STEP_RUNS, .only_steps = true});
    g_autoptr(GBytes) smallest = input_write(inquiry.input);
    InquiryEnd end = conclude(&inquiry, record(&inquiry.run, smallest, out, result), result);
    lab->deadline = deadline;
    return end;
}
