#include "workflow/rounds.h"

#include "workflow/budget.h"
#include "workflow/checkpoint.h"

#include <math.h>

#define FIRST_TURN_SEC 30.0
/* Later turns lengthen with the job, since restarting a fuzzer replays its whole corpus. */
#define SHORTEST_LATER_TURN_SEC 10.0
#define LATER_TURN_SHARE 0.25
/* libFuzzer checks its clock only between inputs, and not while it loads the corpus. */
#define GRACE_SEC 30.0
/* Turns in a row that found nothing new. */
#define STUCK_ON_CRASH_TURNS 3
#define PLATEAU_TURNS 3

typedef struct {
    const char *name;
    int rank; /* by the plan */
    bool fresh;
    double promise;
} Candidate;

typedef struct {
    GArray *waiting; /* of Candidate, the most deserving first */
    int fresh;       /* how many of those have had no turn */
    int running;
    double promised_cpu_sec; /* to the running ones */
} Field;

static const Json *built_fuzzers(const Json *state)
{
    return json_get(checkpoint_facts(state, NODE_BUILD), "fuzzers");
}

static Json *record_of(const Json *state, const char *name)
{
    return json_get(json_get(state, "fuzzers"), name);
}

bool rounds_all_failed(const Json *state)
{
    json_each (name, built_fuzzers(state)) {
        if (!g_str_equal(json_get_text(record_of(state, json_text(name)), "retired"), "failed"))
            return false;
    }
    return true;
}

static const Json *open_run_of(const Situation *job, const char *name)
{
    json_each (step, job->open) {
        const Json *input = json_get(step, "input");
        if (g_str_equal(json_get_text(step, "node"), node_name(NODE_RUN)) &&
            g_str_equal(json_get_text(input, "fuzzer"), name))
            return input;
    }
    return NULL;
}

static void retire_if_spent(const Situation *job, Json *fuzzer)
{
    int barren_turns = json_get_int(fuzzer, "barren_turns");
    bool unlimited = job->spec.total_sec <= 0 && job->spec.fuzz_sec <= 0;
    if (json_get(fuzzer, "retired"))
        return;
    if (json_get_bool(fuzzer, "crashing") && barren_turns >= STUCK_ON_CRASH_TURNS)
        json_set_text(fuzzer, "retired", "it only meets known crashes");
    else if (unlimited && barren_turns >= PLATEAU_TURNS)
        json_set_text(fuzzer, "retired", "its coverage has stopped growing");
}

static int by_merit(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->fresh != b->fresh)
        return a->fresh ? -1 : 1;
    if (!a->fresh && a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->rank - b->rank;
}

static void survey(const Situation *job, Field *field)
{
    int rank = 0;
    json_each (item, built_fuzzers(job->state)) {
        const char *name = json_text(item);
        const Json *open_run = open_run_of(job, name);
        if (open_run) {
            field->running++;
            field->promised_cpu_sec += json_get_number(open_run, "cpu_seconds");
            continue;
        }
        Json *fuzzer = record_of(job->state, name);
        retire_if_spent(job, fuzzer);
        if (json_get(fuzzer, "retired"))
            continue;
        /* Where nothing grows any more, the second term favours whoever has had least time. */
        double promise =
            json_get_number(fuzzer, "yield") + 1 / (1 + json_get_number(fuzzer, "cpu_sec"));
        Candidate candidate = {name, rank++, json_get_int(fuzzer, "turns") == 0, promise};
        g_array_append_val(field->waiting, candidate);
        field->fresh += candidate.fresh;
    }
    g_array_sort(field->waiting, by_merit);
}

typedef struct {
    int size;
    int rounds_left;
    double seconds;
} Round;

static Round size_round(const Situation *job, const Field *field)
{
    const JobSpec *spec = &job->spec;
    int fuzzers = (int)field->waiting->len + field->running;
    int width = MIN(MAX(spec->parallel, 1), fuzzers);
    Round round = {.size = width - field->running, .rounds_left = 1};

    double cpu_left = spec->fuzz_sec > 0
                          ? spec->fuzz_sec - json_get_number(job->state, "charged_cpu_sec")
                          : INFINITY;
    double unpromised = cpu_left - field->promised_cpu_sec;
    round.size = (int)fmin(round.size, floor(unpromised / BUDGET_MIN_TURN_SEC));
    double horizon =
        fmin(budget_left_for_fuzzing(job), fmax(cpu_left / MAX(width, 1), BUDGET_MIN_TURN_SEC));
    if (round.size <= 0 || horizon < BUDGET_MIN_TURN_SEC)
        return (Round){0};

    double turn = field->fresh ? FIRST_TURN_SEC
                               : fmax(SHORTEST_LATER_TURN_SEC, job->spent_sec * LATER_TURN_SHARE);
    if (spec->round_sec > 0)
        turn = fmin(turn, fmax(spec->round_sec, BUDGET_MIN_TURN_SEC));
    /* When fuzzers must take turns, the first turns leave time for at least one more round. */
    double needed = ceil((double)field->fresh / width) + (field->fresh && fuzzers > width);
    double rounds = isinf(horizon) ? fmax(needed, 1) : fmax(needed, ceil(horizon / turn));
    round.rounds_left = (int)fmin(rounds, floor(horizon / BUDGET_MIN_TURN_SEC));
    round.seconds = fmin(turn, fmin(horizon / round.rounds_left, unpromised / round.size));
    round.seconds = floor(round.seconds * 100) / 100;
    return round;
}

static void start_round(const Situation *job, const Field *field, Round round, Decision *decision)
{
    double left = budget_left(job);
    double hard_timeout_sec = fmin(round.seconds + GRACE_SEC, left);
    Json *rounds = json_ensure_array(job->state, "rounds");
    int number = json_length(rounds) + 1;

    Json *row = json_append(rounds, json_object());
    json_set_number(row, "round", number);
    json_set_number(row, "batch_size", round.size);
    json_set_number(row, "pending_before", field->waiting->len);
    json_set_number(row, "rounds_left", round.rounds_left);
    json_set_number(row, "remaining_total_budget_sec", isinf(left) ? 0 : left);
    json_set_number(row, "round_budget_sec", round.seconds);
    json_set_number(row, "hard_timeout_sec", hard_timeout_sec);

    for (int i = 0; i < round.size; i++) {
        Json *input = decision_start(decision, NODE_RUN);
        json_set_text(input, "fuzzer", g_array_index(field->waiting, Candidate, i).name);
        json_set_number(input, "round", number);
        json_set_number(input, "seconds", round.seconds);
        json_set_number(input, "hard_timeout_sec", hard_timeout_sec);
        if (job->spec.fuzz_sec > 0)
            json_set_number(input, "cpu_seconds", round.seconds);
    }
}

bool rounds_start_next(const Situation *job, Decision *decision)
{
    if (json_get(job->state, "fuzzing_over"))
        return false;
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Candidate));
    Field field = {waiting};
    survey(job, &field);

    Round round = size_round(job, &field);
    if (round.size > 0)
        start_round(job, &field, round, decision);
    else if (field.running == 0)
        json_set_text(job->state, "fuzzing_over",
                      waiting->len ? "the budget is spent" : "no fuzzer finds anything new");
    return round.size > 0;
}
