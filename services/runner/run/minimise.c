/*
 * The fuzzer runs the corpus, smallest input first, as the inner half of libFuzzer's merge does. An
 * input that crashes, hangs or is not reached in time has no verdict, and stays.
 */
#include "runner/run/minimise.h"

#include "constraints/constraints.h"
#include "runner/language.h"
#include "workspace/finds.h"
#include "workspace/tree.h"

#include <math.h>
#include <string.h>

#define CONTROL "merge"
#define MAX_CONTROL_BYTES (256 << 20)
#define SHARE_OF_TURN 0.5
#define SHARE_OF_FUZZING 0.02
#define MIN_SEC 1.0

int minimise_read_control(const char *control, int *votes, int count)
{
    int started = 0;
    for (const char *line = control, *end; (end = strchr(line, '\n')); line = end + 1) {
        started += !strncmp(line, "STARTED ", strlen("STARTED "));
        if (strncmp(line, "FT ", strlen("FT ")) != 0)
            continue;
        char *features = NULL;
        gint64 index = g_ascii_strtoll(line + strlen("FT "), &features, 10);
        if (votes && features == end && index >= 0 && index < count)
            votes[index]++;
    }
    return started;
}

static GStrv command_line(const Turn *turn)
{
    const Fuzzer *fuzzer = turn->fuzzer;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, fuzzer->program, fuzzer->traits->keep_going, NULL);
    FuzzerLimits limits = fuzzer->limits;
    limits.timeout_sec = turn_input_timeout_sec(turn);
    flags_add_artifacts(words, "/tmp/artifact");
    flags_add_fuzzing(words, &limits, &(Fuzzing){.counts_hits = true, .is_silent = true});
    flags_add_inner_merge(words, SCRATCH_ARTIFACTS_MOUNT "/" CONTROL);
    return g_strv_builder_end(words);
}

typedef struct {
    Turn *turn;
    Sandbox *sandbox;
    GStrv names; /* smallest first */
    int count;
    int *votes;
} Ballot;

static bool write_control(const Ballot *ballot, const Folder *folder, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d\n0\n", ballot->count);
    for (char **name = ballot->names; *name; name++)
        g_string_append_printf(text, SCRATCH_SEEDS_MOUNT "/%s\n", *name);
    return folder_write(folder, CONTROL, text->str, text->len, 0666, error);
}

/* Each launch goes on after the input that ended the one before. */
static bool vote(const Ballot *ballot, const char *rules, double until, GError **error)
{
    const Folder *folder = scratch_artifacts(ballot->turn->scratch);
    g_auto(GStrv) argv = command_line(ballot->turn);
    g_auto(GStrv) environment = fuzzer_environment(ballot->turn->fuzzer, PURPOSE_PAST_LEAKS);
    if (rules)
        environment = g_environ_setenv(environment, CONSTRAINTS_VARIABLE, rules, true);
    if (!write_control(ballot, folder, error))
        return false;

    g_autoptr(GString) control = NULL;
    for (int started = 0, before = -1; started > before && started < ballot->count;) {
        SandboxCommand command = {(const char *const *)argv, (const char *const *)environment,
                                  .timeout_sec = until - turn_now(ballot->turn)};
        g_auto(SandboxResult) result = {0};
        if (command.timeout_sec <= 0)
            break;
        if (!sandbox_run(ballot->sandbox, &command, &result, error))
            return false;
        if (control)
            g_string_free(control, true);
        control = folder_read(folder, CONTROL, MAX_CONTROL_BYTES, NULL);
        before = started;
        started = control ? minimise_read_control(control->str, NULL, 0) : 0;
    }
    minimise_read_control(control ? control->str : "", ballot->votes, ballot->count);
    return tree_empty(folder, error);
}

static double seconds_allowed(const Turn *turn)
{
    const TurnLimits *limits = &turn->limits;
    double seconds = fmin(limits->seconds > 0 ? limits->seconds : INFINITY,
                          limits->cpu_seconds > 0 ? limits->cpu_seconds : INFINITY);
    return SHARE_OF_TURN * fmin(seconds, G_MAXINT);
}

bool minimise_corpus(Turn *turn, Sandbox *sandbox, GError **error)
{
    const Fuzzer *fuzzer = turn->fuzzer;
    double allowed_sec = seconds_allowed(turn);
    /* The variants of a harness share its corpus, and a counted job must not depend on the clock.
     */
    bool may = g_str_equal(fuzzer->name, fuzzer->harness_name) && !turn->limits.runs &&
               allowed_sec >= MIN_SEC + fuzzer->traits->start_sec;
    g_autoptr(Review) review =
        may ? review_open(turn->step->job, fuzzer->harness_name, turn_age(turn)) : NULL;
    if (!review)
        return true;

    double began = turn_now(turn);
    g_auto(GStrv) names = scratch_seeds_by_size(turn->scratch);
    int count = (int)g_strv_length(names);
    g_autofree int *votes = g_new0(int, count + 1);
    Ballot ballot = {turn, sandbox, names, count, votes};
    /* An input must be redundant under each set of rules that the fuzzer may run with. */
    const char *const rules[] = {fuzzer->rules, turn->cautious_rules};
    int rounds = turn->cautious_rules ? 2 : 1;
    bool voted = true;
    for (int i = 0; voted && i < rounds; i++)
        voted = vote(&ballot, rules[i], began + allowed_sec * (i + 1) / rounds, error);
    double spent_sec = turn_now(turn) - began;
    turn->cpu_sec += spent_sec;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0; voted && i < count; i++) {
        if (votes[i] == rounds && scratch_leave_out(turn->scratch, names[i]))
            g_strv_builder_add(builder, names[i]);
    }
    g_auto(GStrv) redundant = g_strv_builder_end(builder);
    return voted &&
           review_settle(review, redundant, turn_age(turn) + spent_sec / SHARE_OF_FUZZING, error);
}
