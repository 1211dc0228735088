#include "avoid.h"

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
    Harness *harness;
    Input *input; /* the smallest so far */
    Run run;      /* of that input, or for a hang of the first one */
    bool hangs;
} Search;

static void search_clear(Search *search)
{
    input_free(search->input);
    run_clear(&search->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static Run try_bytes(const Search *search, GBytes *bytes, const char *rules)
{
    return harness_replay(search->harness, bytes, rules, search->hangs ? HANGING_RUN_SEC : RUN_SEC);
}

static Run attempt(const Search *search, const char *rules)
{
    g_autoptr(GBytes) bytes = input_write(search->input);
    return try_bytes(search, bytes, rules);
}

static Run attempt_without_document(const Search *search)
{
    g_autoptr(GBytes) bytes = input_write(search->input);
    size_t skipped = g_bytes_get_size(search->input->document);
    g_autoptr(GBytes) steps =
        g_bytes_new_from_bytes(bytes, skipped, g_bytes_get_size(bytes) - skipped);
    return try_bytes(search, steps, "");
}

static bool is_same(const Search *search, const Run *run)
{
    return run->report ? g_str_equal(run->signature, search->run.signature)
                       : search->hangs && run->was_stopped;
}

/* Another crash, which no rule avoids, does not speak against a rule. */
static bool is_cured(const Search *search, const Run *run)
{
    return !run->was_stopped &&
           (!run->report || (!is_same(search, run) &&
                             g_hash_table_contains(search->harness->staying, run->signature)));
}

/* Keeps the run of an input with fewer steps, if it crashes alike. */
static Tried try_fewer_steps(const GPtrArray *inputs, void *context)
{
    Search *search = context;
    if (!harness_has_time(search->harness))
        return (Tried){0};
    g_auto(Run) run = try_bytes(search, inputs->pdata[0], "");
    if (!is_same(search, &run))
        return (Tried){1, false};
    if (run.report) {
        run_clear(&search->run);
        search->run = run;
        run = (Run){0};
    } else { /* the trace is the new one, and the report the old */
        g_free(search->run.output);
        search->run.output = g_strconcat(run.output, "\n", search->run.report->text, NULL);
    }
    return (Tried){1, true};
}

static char *line_of(const Remedy *remedy)
{
    return g_strdup_printf("%s %s %s\n", remedy->operation, remedy->argument, remedy->rule);
}

static bool is_in_force(const Harness *harness, const char *line)
{
    g_autofree char *within = g_strconcat("\n", line, NULL);
    return g_str_has_prefix(harness->rules->str, line) || strstr(harness->rules->str, within);
}

static bool all_return(const Calls *calls, const Run *run)
{
    for (guint i = 0; i < calls->calls->len; i++) {
        if (!calls_output_has_return(run->output, calls_at(calls, i)->operation))
            return false;
    }
    return true;
}

/* An object has been through its maker in any case, so such a rule only leaves other objects out.
 */
static bool only_names_a_maker(const Remedy *remedy, const Run *run)
{
    g_autoptr(Calls) calls =
        g_str_equal(remedy->rule, "after") ? remedies_read_calls(run->output) : NULL;
    return calls && !remedies_has_argument(calls, remedy->argument, "object", 0);
}

/* A rule that avoids one crash by chance tends to break other inputs, or to leave the call out. */
static bool spares_corpus(Harness *harness, const Remedy *remedy, const char *rules)
{
    char *const *paths = samples_of(harness->samples, remedy->operation);
    if (!*paths || g_str_equal(remedy->rule, "off"))
        return true;
    g_auto(Run) run = harness_replay_files(harness, paths, rules);
    if (!run.report)
        return !remedy->skips || calls_output_has_return(run.output, remedy->operation);
    /* An input that crashes without the rule as well says nothing against it. */
    g_auto(Run) control = harness_replay_files(harness, paths, "");
    return control.report != NULL;
}

/* If its caller were not to release what it gives, a call of it alone would leak. */
static bool only_moves_crash(const Search *search, const Remedy *remedy, const char *rules)
{
    if (!g_str_equal(remedy->rule, "borrowed"))
        return false;
    g_autoptr(Input) alone = input_new(search->input->document);
    input_add_step(alone, (StepHead){input_operation(remedy->operation)}, NULL);
    g_autoptr(GBytes) bytes = input_write(alone);
    g_auto(Run) run = try_bytes(search, bytes, rules);
    g_auto(Run) control = run.report ? try_bytes(search, bytes, "") : (Run){0};
    return run.report && !control.report;
}

/*
 * Fills `chosen` with rules that avoid the crash, on top of `given`. One input may show two faults,
 * so the first rule that changes the crash into another gets a second one to go with it.
 */
static bool find_rules(const Search *search, const Run *crash, const char *given, GArray *chosen)
{
    g_autoptr(Calls) calls = remedies_read_calls(crash->output);
    const Call *suspect = remedies_suspect(crash->report, calls);
    if (!suspect)
        return false;
    g_autoptr(GArray) remedies =
        remedies_for(crash->report, calls,
                     g_hash_table_contains(search->harness->completed, suspect->operation));
    g_auto(Run) changed = {0};
    Remedy changer = {0};
    for (guint i = 0; i < MIN(remedies->len, MAX_REMEDIES) && harness_has_time(search->harness);
         i++) {
        Remedy remedy = g_array_index(remedies, Remedy, i);
        g_autofree char *line = line_of(&remedy);
        g_autofree char *rules = g_strconcat(given, line, NULL);
        if (is_in_force(search->harness, line) || strstr(given, line))
            continue;
        /* Giving away what the library does not take avoids any use of it, and shows as a leak. */
        bool detects_leaks = search->harness->detects_leaks;
        search->harness->detects_leaks |= g_str_has_prefix(remedy.rule, "taken");
        g_auto(Run) run = attempt(search, rules);
        search->harness->detects_leaks = detects_leaks;
        /* Without its only maker, no function of a type would ever be called. */
        bool starves = g_str_equal(remedy.rule, "off") &&
                       !calls_output_has_return(run.output, suspect->operation);
        if (is_cured(search, &run) && (remedy.skips || all_return(calls, &run)) && !starves &&
            !only_names_a_maker(&remedy, &run) && !only_moves_crash(search, &remedy, rules) &&
            spares_corpus(search->harness, &remedy, rules)) {
            g_array_append_val(chosen, remedy);
            return true;
        }
        if (!*given && !changed.report && run.report && !is_same(search, &run) && !remedy.skips &&
            text_index(STRINGS("after", "finished-by"), remedy.rule) < 0) {
            changer = remedy;
            changed = run;
            run = (Run){0};
        }
    }
    g_autofree char *line = changed.report ? line_of(&changer) : NULL;
    if (!line || !find_rules(search, &changed, line, chosen))
        return false;
    g_array_prepend_val(chosen, changer);
    return true;
}

/* Whether the operation returns for some input of the corpus. */
static bool works_on_corpus(Harness *harness, const char *operation)
{
    char *const *paths = samples_of(harness->samples, operation);
    g_auto(Run) run = *paths ? harness_replay_files(harness, paths, "") : (Run){0};
    return run.output && calls_output_has_return(run.output, operation);
}

static bool impose(Harness *harness, const Remedy *remedy, const char *because, Json *result)
{
    g_autofree char *line = line_of(remedy);
    if (is_in_force(harness, line))
        return false;
    g_string_append(harness->rules, line);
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

void avoid_record_gone(const Run *run, GBytes *input, const char *out, Json *result)
{
    Json *row = record(run, input, out, result);
    /* Triage tries it after the inputs that came before. */
    const char *history = g_getenv(HISTORY_VARIABLE);
    g_autofree char *kept = g_strconcat(out, "/", json_get_text(row, "file"), HISTORY_SUFFIX, NULL);
    if (history)
        (void)rename(history, kept);
}

static bool keep_away(const Search *search, const Remedy *remedy, Json *result)
{
    g_autofree char *because = g_strconcat("it meets a crash: ", search->run.signature, NULL);
    return impose(search->harness, remedy, because, result);
}

static void impose_all(const Search *search, const GArray *chosen, Json *row, Json *result)
{
    const Remedy *first = &g_array_index(chosen, Remedy, 0);
    if (!first->is_lasting) {
        /* A pause is lifted now and then, unlike a rule. */
        Remedy pause = {first->operation, "-", "paused"};
        keep_away(search, first->must_go_on ? first : &pause, result);
        return;
    }
    json_set_bool(row, "cured", true);
    for (guint i = 0; i < chosen->len; i++) {
        const Remedy *remedy = &g_array_index(chosen, Remedy, i);
        g_autofree char *because =
            g_strdup_printf("%s (%s)", remedy->meaning, search->run.signature);
        impose(search->harness, remedy, because, result);
    }
}

static CrashEnd add_rules(const Search *search, Json *row, Json *result)
{
    Harness *harness = search->harness;
    const Run *run = &search->run;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(Remedy));
    if (find_rules(search, run, "", chosen)) {
        impose_all(search, chosen, row, result);
        return CRASH_AVOIDED;
    }
    g_autoptr(Calls) calls = remedies_read_calls(run->output);
    const Call *suspect = remedies_suspect(run->report, calls);
    g_auto(Run) bare = attempt_without_document(search);
    bool needs_document = is_cured(search, &bare);
    bool works =
        suspect && (g_hash_table_contains(harness->completed, suspect->operation) ||
                    (needs_document && calls_output_has_return(bare.output, suspect->operation)) ||
                    works_on_corpus(harness, suspect->operation));
    Remedy last = remedies_last_resort(run->report, calls, search->input->steps->len, works);
    /* A pause hides all the code behind a call, and a crash that needs a document may be rare. */
    bool is_tolerated = last.operation && g_str_equal(last.rule, "paused") && needs_document &&
                        g_hash_table_add(harness->tolerated, g_strdup(run->signature));
    /* A paused operation still replays, so its crash may come again although no search meets it. */
    if (!is_tolerated && last.operation)
        return keep_away(search, &last, result) ? CRASH_AVOIDED : CRASH_TOLERATED;
    json_set_bool(row, "stays", true);
    if (is_tolerated)
        return CRASH_TOLERATED;
    g_hash_table_add(harness->staying, g_strdup(run->signature));
    return CRASH_STAYS;
}

CrashEnd avoid_crash(Harness *harness, GBytes *input, const char *out, Json *result)
{
    harness_forget_leak(harness);
    g_auto(Search) search = {harness, input_read(input, OPERATIONS_LAYOUT),
                             harness_replay(harness, input, "", FIRST_RUN_SEC)};
    if (search.run.was_stopped) {
        run_clear(&search.run);
        search.run = harness_replay_alone(harness, input, FIRST_RUN_SEC);
    }
    const Report *report = search.run.report;
    if (!report)
        return CRASH_GONE;
    if (g_hash_table_contains(harness->staying, search.run.signature))
        return CRASH_STAYS;
    search.hangs =
        g_str_equal(report->kind, KIND_TIMEOUT) || g_str_equal(report->kind, KIND_OUT_OF_MEMORY);

    /* A search that was cut short would pause an operation for want of trying. */
    double deadline = harness->deadline;
    harness->deadline = MAX(deadline, clock_monotonic() + MAX_OVERTIME_SEC);
    input_shrink(&search.input,
                 &(Shrinker){try_fewer_steps, &search, 1, MAX_STEP_RUNS, .only_steps = true});
    g_autoptr(GBytes) smallest = input_write(search.input);
    CrashEnd end = add_rules(&search, record(&search.run, smallest, out, result), result);
    harness->deadline = deadline;
    return end;
}
