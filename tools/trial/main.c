/*
 * sherpa-trial REQUEST_JSON RESULT_JSON
 *
 * Tries the operations harness, in the sandbox: it looks into the crashes that it is given, screens
 * the proposed programs, and fuzzes briefly. docs/nodes.md has the request and the result.
 */
#include "avoid.h"
#include "base/clock.h"
#include "base/text.h"
#include "calls/input.h"
#include "constraints/constraints.h"
#include "files.h"

#include <stdio.h>
#include <string.h>
#include <sys/personality.h>

#define EXECUTIONS "stat::number_of_executed_units: "
#define SIFTING_SEC 6.0
#define CRASHES_OVERTIME_SEC 8.0
#define MIN_TO_THIN_OUT 1000
#define MAX_ATTEMPTS_AT_PROPOSAL 4
#define MAX_STAYING_HITS 3
#define SHORTEST_FUZZING_SEC 0.1
#define SEED_LIST "/tmp/trial-seeds"
#define FRESH_FOLDER "/tmp/trial-found"

typedef struct {
    const Json *request;
    Json *result;
    Harness harness;
    int staying_hits;
    bool thins_out; /* every launch of the fuzzer reads the corpus, so few proposals may join it */
} Trial;

static CrashEnd avoid_file(Trial *trial, const char *path)
{
    g_autoptr(GBytes) input = files_read(path);
    return input ? avoid_crash(&trial->harness, input, json_get_text(trial->request, "out"),
                               trial->result)
                 : CRASH_GONE;
}

/* A leak that stays would end every later run at once. */
static void note_staying(Trial *trial, const Run *run)
{
    if (g_str_equal(run->report->kind, KIND_LEAK))
        trial->harness.detects_leaks = false;
    else
        trial->staying_hits++;
}

static void admit(const Trial *trial, const char *path)
{
    g_autoptr(GBytes) input = files_read(path);
    if (!input)
        return;
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, input);
    g_autofree char *copy = g_build_filename(json_get_text(trial->request, "found"), hash, NULL);
    files_write(copy, input);
}

/* Runs some proposals, admits those that pass, and moves `*next` past them. */
static Run run_some(Trial *trial, char *const **next, bool is_hasty)
{
    Run run = harness_screen(&trial->harness, *next, is_hasty);
    const char *at = strstr(run.output, SERVER_RUNNING "/");
    if (!at)
        run_clear(&run);
    for (const char *end = NULL; at && **next; at = end) {
        json_add_number(trial->result, "executions", 1);
        end = strstr(at + 1, SERVER_RUNNING "/");
        if (!end && run.has_failed)
            break;
        if (!trial->thins_out || g_strstr_len(at, end ? end - at : -1, SERVER_NEWS))
            admit(trial, **next);
        samples_add(trial->harness.samples, *(*next)++);
    }
    return run;
}

/* Admits all that pass as they are, so that none waits for the rules of others. Gives the rest. */
static GStrv set_aside_failures(Trial *trial, char *const *next)
{
    g_autoptr(GStrvBuilder) rest = g_strv_builder_new();
    while (*next && harness_has_time(&trial->harness)) {
        g_auto(Run) run = run_some(trial, &next, true);
        if (!run.output)
            break;
        if (run.has_failed && *next)
            g_strv_builder_add(rest, *next++);
    }
    return g_strv_builder_end(rest);
}

/* Whether the proposal that has crashed is worth another run, under a new rule. */
static bool learn_from(Trial *trial, const char *path, const Run *run)
{
    bool stays = g_hash_table_contains(trial->harness.staying, run->signature);
    CrashEnd end = stays ? CRASH_STAYS : avoid_file(trial, path);
    if (end == CRASH_STAYS)
        note_staying(trial, run);
    return end == CRASH_AVOIDED && !g_str_has_suffix(trial->harness.rules->str, " paused\n");
}

/*
 * Once the time for rules is over, it admits one proposal for each new crash, for a turn to meet. A
 * replay that crashes is dropped: the recorded program did not, so it did something that the
 * harness cannot. What there is no time to run is admitted as it is, but not of many proposals:
 * the crashes among those would keep every turn from getting past its corpus.
 */
static void screen(Trial *trial, char *const *next)
{
    Harness *harness = &trial->harness;
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double deadline = harness->deadline;
    harness->deadline = MAX(deadline, clock_monotonic()) + SIFTING_SEC;
    trial->thins_out = g_strv_length((char **)next) >= MIN_TO_THIN_OUT;
    g_auto(GStrv) failures = trial->thins_out ? set_aside_failures(trial, next) : NULL;
    next = failures ? failures : next;
    for (int attempts = 0; *next && harness_has_time(harness);) {
        char *const *first = next;
        g_auto(Run) run = run_some(trial, &next, false);
        if (!run.output)
            break;
        attempts = next == first ? attempts + 1 : 1;
        if (!run.has_failed || !*next)
            continue;
        bool teaches = run.report && !strstr(*next, "/" INPUT_REPLAY_PREFIX);
        if (teaches && clock_monotonic() < deadline) {
            if (learn_from(trial, *next, &run) && attempts < MAX_ATTEMPTS_AT_PROPOSAL)
                continue;
        } else if (teaches && !g_hash_table_contains(harness->staying, run.signature) &&
                   g_hash_table_add(met, g_strdup(run.signature))) {
            admit(trial, *next);
        }
        next++;
        attempts = 0;
    }
    harness->deadline = deadline;
    for (; *next && !trial->thins_out; next++)
        admit(trial, *next);
}

static Run fuzz_by_time(Trial *trial, Fuzzing fuzzing, double seconds)
{
    const char *const *folders =
        STRINGS(json_get_text(trial->request, "found"), json_get_text(trial->request, "corpus"));
    return harness_fuzz(&trial->harness, fuzzing, (char *const *)folders, seconds);
}

/* libFuzzer takes a folder's files in the file system's order, so it gets a list and an empty one.
 */
static Run fuzz_by_count(Trial *trial, Fuzzing fuzzing, double seconds)
{
    const char *found = json_get_text(trial->request, "found");
    g_autoptr(GString) list = g_string_new(NULL);
    for (const char *const *folder = STRINGS(found, json_get_text(trial->request, "corpus"));
         *folder; folder++) {
        g_auto(GStrv) paths = files_list(*folder);
        for (char **path = paths; *path; path++)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *path);
    }
    g_autoptr(GBytes) text = g_bytes_new(list->str, list->len);
    files_write(SEED_LIST, text);
    g_mkdir_with_parents(FRESH_FOLDER, 0700);
    fuzzing.seed_list = list->len ? SEED_LIST : NULL;
    char *arguments[] = {FRESH_FOLDER, NULL};
    Run run = harness_fuzz(&trial->harness, fuzzing, arguments, seconds);

    g_auto(GStrv) fresh = files_list(FRESH_FOLDER);
    for (char **path = fresh; *path; path++) {
        g_autoptr(GBytes) input = files_read(*path);
        g_autofree char *copy = g_strconcat(found, *path + strlen(FRESH_FOLDER), NULL);
        if (input)
            files_write(copy, input);
        (void)remove(*path);
    }
    return run;
}

static void fuzz(Trial *trial)
{
    const Json *request = trial->request;
    bool is_counted = trial->harness.is_counted;
    int launches = 0;
    gint64 screened = json_get_int(trial->result, "executions");
    for (trial->staying_hits = 0; trial->staying_hits < MAX_STAYING_HITS;) {
        double seconds = MIN(json_get_number(request, "fuzz_seconds") -
                                 json_get_number(trial->result, "cpu_sec"),
                             trial->harness.deadline - clock_monotonic());
        gint64 done = json_get_int(trial->result, "executions") - screened;
        Fuzzing fuzzing = {
            .runs = is_counted ? json_get_int(request, "runs") - done : 0,
            .seed = flags_seed(json_get_int(request, "seed"), launches++),
            .dictionary =
                json_get(request, "dictionary") ? json_get_text(request, "dictionary") : NULL,
        };
        if (seconds < SHORTEST_FUZZING_SEC || (is_counted && fuzzing.runs <= 0))
            return;
        g_auto(Run) run = (is_counted ? fuzz_by_count : fuzz_by_time)(trial, fuzzing, seconds);
        const char *executions = g_strrstr(run.output, EXECUTIONS);
        json_add_number(trial->result, "cpu_sec", run.cpu_sec);
        json_add_number(trial->result, "executions",
                        executions ? g_ascii_strtod(executions + strlen(EXECUTIONS), NULL) : 0);
        g_autoptr(GBytes) input = run.report ? files_read(HARNESS_ARTIFACT) : NULL;
        if (!input)
            return;
        const char *out = json_get_text(trial->request, "out");
        CrashEnd end = avoid_crash(&trial->harness, input, out, trial->result);
        if (end == CRASH_GONE)
            avoid_record_gone(&run, input, out, trial->result);
        if (end != CRASH_AVOIDED && end != CRASH_TOLERATED)
            note_staying(trial, &run);
    }
}

static GHashTable *set_of(const Json *texts)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_each (text, texts)
        g_hash_table_add(set, g_strdup(json_text(text)));
    return set;
}

static void run_trial(const Json *request, Json *result)
{
    Trial trial = {request, result};
    Harness *harness = &trial.harness;
    int timeout_sec =
        harness_options_get(json_get(request, "options"), "timeout", HARNESS_TIMEOUT_SEC);
    *harness = (Harness){
        .program = json_get_text(request, "program"),
        .source = json_get_text(request, "harness"),
        .limits = {.options = json_get(request, "options"),
                   .max_len = json_get_int(request, "max_len"),
                   .timeout_sec = timeout_sec,
                   .replay_timeout_sec = timeout_sec,
                   .memory_mb = json_get_int(request, "rss_limit_mb"),
                   .allocation_mb = json_get_int(request, "rss_limit_mb")},
        .is_counted = json_get_int(request, "runs") > 0,
        .deadline = clock_monotonic() + json_get_number(request, "seconds"),
        .rules = g_string_new(g_getenv(CONSTRAINTS_VARIABLE)),
        .detects_leaks = true,
        .completed = set_of(json_get(request, "completed")),
        .staying = set_of(NULL),
        .tolerated = set_of(NULL),
        .symbols = symbols_new(),
        .samples = samples_new(json_get_text(request, "corpus")),
    };
    if (harness->is_counted) {
        g_setenv(REPEATABLE_VARIABLE, "1", true);
        /* Addresses reach libFuzzer through comparisons. Docker keeps them random. */
        personality(ADDR_NO_RANDOMIZE);
    }
    json_set_number(result, "first_execution_at", clock_unix());
    json_each (path, json_get(request, "crashes")) {
        if (clock_monotonic() < harness->deadline + CRASHES_OVERTIME_SEC)
            avoid_file(&trial, json_text(path));
    }
    g_auto(GStrv) proposals = files_list(json_get_text(request, "proposals"));
    screen(&trial, proposals);
    fuzz(&trial);

    g_autofree char **completed = (char **)g_hash_table_get_keys_as_array(harness->completed, NULL);
    qsort(completed, g_strv_length(completed), sizeof *completed, text_compare);
    json_set(result, "completed", json_from_strv(completed));
    g_clear_pointer(&harness->server, server_free);
    harness_forget_leak(harness);
    samples_free(harness->samples);
    symbols_free(harness->symbols);
    g_hash_table_unref(harness->tolerated);
    g_hash_table_unref(harness->staying);
    g_hash_table_unref(harness->completed);
    g_string_free(harness->rules, true);
}

static bool run(const char *request_path, const char *result_path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_get_contents(request_path, &text, &size, error))
        return false;
    g_autoptr(Json) request = json_parse(text, (gssize)size, error);
    if (!request)
        return false;
    g_autoptr(Json) result = json_object();
    run_trial(request, result);
    g_autofree char *printed = json_print_pretty(result);
    return g_file_set_contents_full(result_path, printed, -1, G_FILE_SET_CONTENTS_NONE, 0644,
                                    error);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: sherpa-trial REQUEST_JSON RESULT_JSON\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (run(argv[1], argv[2], &error))
        return 0;
    fprintf(stderr, "sherpa-trial: %s\n", error->message);
    return 1;
}
