#include "workflow/rounds.h"

#include "workflow/budget.h"
#include "workflow/candidate.h"
#include "workflow/chain.h"
#include "workflow/recording.h"

#include <math.h>

#define FIRST_TURN_SEC 30.0
/* Later turns lengthen with the job, since restarting a fuzzer replays its whole corpus. */
#define SHORTEST_LATER_TURN_SEC 10.0
#define LATER_TURN_SHARE 0.25
/* Any turn is this many times as long as a fuzzer takes to start. */
#define STARTS_A_TURN 15
/* libFuzzer checks its clock only between inputs, and not while it loads the corpus. */
#define GRACE_SEC 30.0
#define MAX_PATIENCE_SEC 30.0
/* Turns in a row that found nothing new. */
#define STUCK_ON_CRASH_TURNS 3
#define PLATEAU_TURNS 3
/* While the candidate is pending, the others must soon be able to give way to it. */
#define INTERIM_TURN_SEC 5.0
#define INTERIM_CPU_SHARE 0.5
/* libFuzzer runs no shorter. */
#define SCOUT_TURN_SEC 2.0

typedef struct {
    const char *name;
    int rank; /* by the plan */
    bool leads;
    bool fresh;
    double promise;
} Entrant;

typedef struct {
    GArray *waiting;         /* of Entrant, the most deserving first */
    int fresh;               /* how many of those have had no turn */
    int running;             /* with the candidate, while a slot is kept for it */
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
        if (candidate_is(state, json_text(name)) && !candidate_is_accepted(state))
            continue;
        if (!g_str_equal(json_get_text(record_of(state, json_text(name)), "retired"), "failed"))
            return false;
    }
    return !chain_is_open(state);
}

void rounds_reopen(Json *state)
{
    json_remove(state, "fuzzing_over");
    json_remove(state, "counts");
    json_each (fuzzer, json_get(state, "fuzzers")) {
        if (!g_str_equal(json_get_text(fuzzer, "retired"), "failed"))
            json_remove(fuzzer, "retired");
        json_remove(fuzzer, "barren_turns");
    }
}

static bool is_scout(const Json *state, const char *name)
{
    return json_has_text(json_get(candidate_of(state), "scouts"), name) &&
           !json_has_text(json_get(checkpoint_facts(state, NODE_SYNTHESIZE), "recorded_harnesses"),
                          name);
}

/* A fuzzer does all that its understudy does, so that runs only on a core that would be idle. */
static bool is_held_in_reserve(const Situation *job, const char *name)
{
    const Json *understudies =
        json_get(checkpoint_facts(job->state, NODE_SYNTHESIZE), "understudies");
    const char *lead = json_get_text(understudies, name);
    return (job->spec.fuzz_sec > 0 ||
            job->spec.parallel < json_length(built_fuzzers(job->state))) &&
           json_has_text(built_fuzzers(job->state), lead) &&
           !json_get(record_of(job->state, lead), "retired");
}

/* The candidate does all that a scout does, so scouts get only the time that it cannot use. */
static bool scouts_give_way(const Situation *job)
{
    const Json *state = job->state;
    bool is_at_work = candidate_is_accepted(state) &&
                      !json_get(record_of(state, candidate_name(state)), "retired");
    if (job->spec.fuzz_sec > 0)
        return is_at_work || candidate_is_pending(state);
    return is_at_work && job->spec.parallel <= 1;
}

/* The one scout that runs although they give way, or "". */
static const char *excepted_scout(const Situation *job)
{
    const char *best = "";
    json_each (item, job->spec.fuzz_sec > 0 ? built_fuzzers(job->state) : NULL) {
        const char *name = json_text(item);
        if (!is_scout(job->state, name))
            continue;
        if (record_of(job->state, name) || situation_open(job, NODE_RUN, name))
            return "";
        best = *best ? best : name;
    }
    return best;
}

static bool may_run(const Situation *job, const char *name)
{
    if (is_held_in_reserve(job, name))
        return false;
    if (candidate_is(job->state, name))
        return candidate_is_accepted(job->state) && !chain_holds_candidate(job->state);
    return !is_scout(job->state, name) || !scouts_give_way(job) ||
           g_str_equal(name, excepted_scout(job));
}

static void retire_if_spent(const Situation *job, Json *fuzzer)
{
    int barren_turns = json_get_int(fuzzer, "barren_turns");
    bool unlimited = job->spec.total_sec <= 0 && job->spec.fuzz_sec <= 0;
    /* Known crashes make turns short, and a second bug is often a few thousand inputs away. */
    double patience_sec =
        job->spec.fuzz_sec > 0 ? 0 : fmin(job->spec.total_sec / 2, MAX_PATIENCE_SEC);
    if (json_get(fuzzer, "retired"))
        return;
    if (json_get_bool(fuzzer, "crashing") && barren_turns >= STUCK_ON_CRASH_TURNS &&
        json_get_number(fuzzer, "barren_sec") >= patience_sec)
        json_set_text(fuzzer, "retired", "it only meets known crashes");
    else if (unlimited && barren_turns >= PLATEAU_TURNS)
        json_set_text(fuzzer, "retired", "its coverage has stopped growing");
}

static int by_merit(const void *left, const void *right)
{
    const Entrant *a = left;
    const Entrant *b = right;
    if (a->leads != b->leads)
        return a->leads ? -1 : 1;
    if (a->fresh != b->fresh)
        return a->fresh ? -1 : 1;
    if (!a->fresh && a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->rank - b->rank;
}

static void enter(const Situation *job, const char *name, int rank, Field *field)
{
    const Json *fuzzer = record_of(job->state, name);
    bool is_candidate = candidate_is(job->state, name);
    Entrant entrant = {
        .name = name,
        .rank = is_candidate ? -1 : rank,
        .leads = is_candidate && job->spec.fuzz_sec <= 0 && job->spec.parallel > 1,
        .fresh = json_get_int(fuzzer, "turns") == 0 || json_get_bool(fuzzer, "rewritten"),
        /* Where nothing grows any more, the second term favours whoever has had least time. */
        .promise = json_get_number(fuzzer, "yield") + 1 / (1 + json_get_number(fuzzer, "cpu_sec")),
    };
    g_array_append_val(field->waiting, entrant);
    field->fresh += entrant.fresh;
}

static double promised_to_trials(const Json *steps)
{
    double seconds = 0;
    json_each (step, steps)
        seconds += json_get_number(json_get(step, "input"), "fuzz_seconds");
    return seconds;
}

static void survey(const Situation *job, const Decision *decision, Field *field)
{
    json_each (item, built_fuzzers(job->state)) {
        if (!situation_open(job, NODE_RUN, json_text(item)))
            retire_if_spent(job, record_of(job->state, json_text(item)));
    }
    int rank = 0;
    json_each (item, built_fuzzers(job->state)) {
        const char *name = json_text(item);
        const Json *open_run = situation_open(job, NODE_RUN, name);
        field->running += open_run != NULL;
        field->promised_cpu_sec += json_get_number(open_run, "cpu_seconds");
        if (!open_run && !json_get(record_of(job->state, name), "retired") && may_run(job, name))
            enter(job, name, rank++, field);
    }
    g_array_sort(field->waiting, by_merit);

    field->running += chain_holds_candidate(job->state) &&
                      !situation_open(job, NODE_RUN, candidate_name(job->state));
    field->promised_cpu_sec +=
        candidate_is_pending(job->state) && !recording_is_pending(job->state)
            ? job->spec.fuzz_sec * INTERIM_CPU_SHARE
            : promised_to_trials(job->open) + promised_to_trials(decision->next);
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
    /* Even a job with one slot starts to fuzz while its candidate is made. */
    bool is_interim = candidate_is_pending(job->state);
    int width = MIN(MAX(spec->parallel, is_interim ? 2 : 1), fuzzers);
    Round round = {.size = width - field->running, .rounds_left = 1};

    double start_sec = json_get_number(checkpoint_facts(job->state, NODE_SYNTHESIZE), "start_sec");
    double cpu_left = budget_cpu_left(job);
    double unpromised = cpu_left - field->promised_cpu_sec;
    round.size = (int)fmin(round.size, floor(unpromised / BUDGET_MIN_TURN_SEC));
    double horizon =
        fmin(budget_left_for_fuzzing(job), fmax(cpu_left / MAX(width, 1), BUDGET_MIN_TURN_SEC));
    if (round.size <= 0 || horizon < BUDGET_MIN_TURN_SEC + (field->fresh ? 0 : 2 * start_sec))
        return (Round){0};

    double turn = field->fresh ? FIRST_TURN_SEC
                               : fmax(SHORTEST_LATER_TURN_SEC, job->spent_sec * LATER_TURN_SHARE);
    turn = fmax(turn, STARTS_A_TURN * start_sec);
    if (recording_is_pending(job->state))
        turn = SHORTEST_LATER_TURN_SEC;
    if (is_interim)
        turn = INTERIM_TURN_SEC;
    if (spec->round_sec > 0)
        turn = fmin(turn, fmax(spec->round_sec, BUDGET_MIN_TURN_SEC));
    /* When fuzzers must take turns, the first turns leave time for at least one more round, if
     * that is cheap. */
    double needed =
        ceil((double)field->fresh / width) + (field->fresh && fuzzers > width && !start_sec);
    double rounds = isinf(horizon) ? fmax(needed, 1) : fmax(needed, ceil(horizon / turn));
    round.rounds_left = is_interim ? 1 : (int)fmin(rounds, floor(horizon / BUDGET_MIN_TURN_SEC));
    round.seconds = fmin(turn, fmin(horizon / round.rounds_left, unpromised / round.size));
    round.seconds = floor(round.seconds * 100) / 100;
    return round;
}

/* Adds the round to the job's list, and returns its row. */
static const Json *note_round(const Situation *job, Round round, guint waiting)
{
    double left = budget_left(job);
    Json *rounds = json_ensure_array(job->state, "rounds");
    Json *row = json_append(rounds, json_object());
    json_set_number(row, "round", json_length(rounds));
    json_set_number(row, "batch_size", round.size);
    json_set_number(row, "pending_before", waiting);
    json_set_number(row, "rounds_left", round.rounds_left);
    json_set_number(row, "remaining_total_budget_sec", isinf(left) ? 0 : left);
    json_set_number(row, "round_budget_sec", round.seconds);
    json_set_number(row, "hard_timeout_sec", fmin(round.seconds + GRACE_SEC, left));
    return row;
}

static Json *start_turn(const Json *row, const char *name, double seconds, Decision *decision)
{
    Json *input = decision_start(decision, NODE_RUN);
    json_set_text(input, "fuzzer", name);
    json_set_number(input, "round", json_get_number(row, "round"));
    json_set_number(input, "seconds", seconds);
    json_set_number(input, "hard_timeout_sec", json_get_number(row, "hard_timeout_sec"));
    return input;
}

static void start_round(const Situation *job, const Field *field, Round round, Decision *decision)
{
    const Json *row = note_round(job, round, field->waiting->len);
    for (int i = 0; i < round.size; i++) {
        const char *name = g_array_index(field->waiting, Entrant, i).name;
        bool is_brief = is_scout(job->state, name) && scouts_give_way(job);
        double seconds = is_brief ? fmin(round.seconds, SCOUT_TURN_SEC) : round.seconds;
        Json *input = start_turn(row, name, seconds, decision);
        if (job->spec.fuzz_sec > 0)
            json_set_number(input, "cpu_seconds", seconds);
    }
}

Json *rounds_start_alone(const Situation *job, const char *name, double seconds, Decision *decision)
{
    return start_turn(note_round(job, (Round){1, 1, seconds}, 1), name, seconds, decision);
}

bool rounds_start_next(const Situation *job, Decision *decision)
{
    if (json_get(job->state, "fuzzing_over"))
        return false;
    g_autoptr(GArray) waiting = g_array_new(false, false, sizeof(Entrant));
    Field field = {waiting};
    survey(job, decision, &field);

    Round round = size_round(job, &field);
    if (round.size > 0)
        start_round(job, &field, round, decision);
    else if (field.running == 0 && !chain_is_open(job->state) && !recording_is_pending(job->state))
        json_set_text(job->state, "fuzzing_over",
                      waiting->len ? "the budget is spent" : "no fuzzer finds anything new");
    return round.size > 0;
}
