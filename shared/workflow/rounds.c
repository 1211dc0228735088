#include "workflow/rounds.h"

#include "workflow/budget.h"
#include "workflow/detectors.h"
#include "workflow/operations.h"

#include <math.h>

#define FIRST_TURN_SEC 30.0
/* Later turns lengthen with the job, since restarting a fuzzer replays its whole corpus. */
#define SHORTEST_LATER_TURN_SEC 10.0
#define LATER_TURN_SHARE 0.25
/* Any turn is this many times as long as a fuzzer takes to start. */
#define STARTS_A_TURN 15
/* libFuzzer checks its clock only between inputs, and not while it loads the corpus. */
#define GRACE_SEC 30.0
/* Turns in a row that found nothing new. */
#define PLATEAU_TURNS 3
/* While the operations harness is pending, the others must soon be able to give way to it. */
#define INTERIM_TURN_SEC 5.0
#define INTERIM_CPU_SHARE 0.5
/* libFuzzer runs no shorter. */
#define BRIEF_TURN_SEC 2.0
/* With less of a CPU budget each, one fuzzer's turns side by side would repeat each other. */
#define MIN_SHARED_CPU_SEC 10.0
/* The state is written whole after every step. */
#define MAX_NOTED_ROUNDS 500

typedef struct {
    const char *name;
    int rank;      /* by the plan */
    int slots;     /* that it has */
    int due_slots; /* that it gets before any other fuzzer */
    bool fresh;
    bool is_on_trial;
    double promise;
} Contender;

typedef struct {
    GArray *contenders;      /* the fuzzers that may have a turn, or a further one */
    int waiting;             /* how many of those have no slot */
    int fresh;               /* and have had no turn either */
    bool can_share;          /* any of them may have several slots */
    int running;             /* with the operations harness's build or trial */
    double replay_sec;       /* of the slowest one's corpus */
    double promised_cpu_sec; /* to the running ones */
} Lineup;

static void lineup_clear(Lineup *lineup)
{
    g_array_unref(lineup->contenders);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineup, lineup_clear)

static bool is_retired(const JobState *state, const char *name)
{
    return *state_fuzzer(state, name)->retired;
}

static bool is_stuck_on_crashes(const FuzzerRecord *fuzzer)
{
    return fuzzer->crashing && fuzzer->barren_turns >= PLATEAU_TURNS;
}

/* Whether the fuzzers that stand in for this one are needed. */
static bool needs_relief(const JobState *state, const char *name)
{
    return is_retired(state, name) || is_stuck_on_crashes(state_fuzzer(state, name));
}

bool rounds_all_failed(const JobState *state)
{
    json_each (item, state_built(state)) {
        const char *name = json_text(item);
        if ((!state_is_operations(state, name) || state->operations.accepted) &&
            !g_str_equal(state_fuzzer(state, name)->retired, RETIRED_AS_FAILED))
            return false;
    }
    return !operations_have_work(state);
}

void rounds_reopen(JobState *state)
{
    state->fuzzing_over = "";
    state->detection.is_over = false;
    for (CountRecord *count = state->counts; count; count = count->next)
        count->ends_at = 0;
    for (FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (!g_str_equal(fuzzer->retired, RETIRED_AS_FAILED))
            fuzzer->retired = "";
        fuzzer->barren_turns = fuzzer->failed_turns = 0;
    }
}

/* A fuzzer does all that its understudy does, so that runs only on a core that would be idle. */
static bool is_held_in_reserve(const Situation *job, const char *name)
{
    const Json *built = state_built(job->state);
    const Json *understudies = json_get(state_facts(job->state, NODE_SYNTHESIZE), "understudies");
    const char *lead = json_get_text(understudies, name);
    return (job->spec.fuzz_sec > 0 || job->spec.parallel < json_length(built)) &&
           json_has_text(built, lead) && !needs_relief(job->state, lead);
}

/* The operations harness should reach all that this one does, but a bad rule may have lamed it. */
static bool outdoes_operations(const JobState *state, const char *name)
{
    const FuzzerRecord *operations = state_fuzzer(state, state->operations.name);
    double edges = json_get_number(operations->detail, "final_cov");
    return operations->barren_turns > 0 && edges > 0 &&
           edges < json_get_number(state_fuzzer(state, name)->detail, "final_cov");
}

/* A plain harness that the operations harness covers gets only the time that this cannot use. */
static bool gives_way(const Situation *job, const char *name)
{
    const JobState *state = job->state;
    bool is_at_work = state->operations.accepted && !needs_relief(state, state->operations.name);
    return operations_cover(state, name) && !outdoes_operations(state, name) &&
           (job->spec.fuzz_sec > 0 ? is_at_work || operations_are_pending(state)
                                   : is_at_work && job->spec.parallel <= 1);
}

/* The one that has a brief turn although it gives way, or "". */
static const char *excepted(const Situation *job)
{
    const char *best = "";
    json_each (item, job->spec.fuzz_sec > 0 ? state_built(job->state) : NULL) {
        const char *name = json_text(item);
        if (!operations_cover(job->state, name))
            continue;
        if (*state_fuzzer(job->state, name)->name || situation_open(job, NODE_RUN, name))
            return "";
        best = *best ? best : name;
    }
    return best;
}

/* Only a CPU budget makes it worth an idle core to wait for a trial's constraints. */
static bool may_run(const Situation *job, const char *name)
{
    if (is_retired(job->state, name) || is_held_in_reserve(job, name))
        return false;
    if (state_is_operations(job->state, name))
        return job->state->operations.accepted &&
               !(job->spec.fuzz_sec > 0 && operations_are_held(job->state));
    return !gives_way(job, name) || g_str_equal(name, excepted(job));
}

static const char *why_retired(const Situation *job, const FuzzerRecord *fuzzer)
{
    bool has_limit = job->spec.total_sec > 0 || job->spec.fuzz_sec > 0;
    if (fuzzer->barren_turns < PLATEAU_TURNS)
        return "";
    if (fuzzer->blocked)
        return "it crashes before any input has run";
    if (has_limit)
        return "";
    return fuzzer->crashing ? "it only meets known crashes" : "its coverage has stopped growing";
}

void rounds_retire(const Situation *job)
{
    if (job->spec.fuzz_runs || *job->state->fuzzing_over)
        return;
    /* A turn that was still open may have found something since. */
    for (FuzzerRecord *fuzzer = job->state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (!g_str_equal(fuzzer->retired, RETIRED_AS_FAILED))
            fuzzer->retired = why_retired(job, fuzzer);
    }
}

static bool deserves_more(const Contender *a, const Contender *b)
{
    double a_share = a->promise / (1 + a->slots);
    double b_share = b->promise / (1 + b->slots);
    if (a->is_on_trial != b->is_on_trial)
        return b->is_on_trial;
    if ((a->slots < a->due_slots) != (b->slots < b->due_slots))
        return a->slots < a->due_slots;
    if (a->fresh != b->fresh)
        return a->fresh;
    return !a->fresh && a_share != b_share ? a_share > b_share : a->rank < b->rank;
}

/* Gives the next slot away. With `shares`, a fuzzer that has one may get it. */
static const char *choose(const Situation *job, Lineup *lineup, bool shares)
{
    Contender *best = NULL;
    for (guint i = 0; i < lineup->contenders->len; i++) {
        Contender *other = &g_array_index(lineup->contenders, Contender, i);
        bool is_served = other->slots > 0 && (!shares || gives_way(job, other->name));
        if (!is_served && (!best || deserves_more(other, best)))
            best = other;
    }
    g_assert(best);
    best->slots++;
    best->fresh = false;
    return best->name;
}

static void enter(const Situation *job, const char *name, Lineup *lineup)
{
    const FuzzerRecord *fuzzer = state_fuzzer(job->state, name);
    bool is_operations = state_is_operations(job->state, name);
    bool leads = is_operations && job->spec.fuzz_sec <= 0 && !is_stuck_on_crashes(fuzzer);
    int slots = situation_count(job, NODE_RUN, name);
    Contender contender = {
        .name = name,
        .rank = is_operations ? -1 : (int)lineup->contenders->len,
        .slots = slots,
        .due_slots = leads ? job->spec.parallel / 2 : 0,
        .fresh = slots == 0 && (fuzzer->turns == 0 || fuzzer->rewritten),
        .is_on_trial = is_operations && operations_are_held(job->state),
        /* Where nothing grows any more, the second term favours whoever has had least time. */
        .promise = fuzzer->yield + 1 / (1 + fuzzer->cpu_sec),
    };
    g_array_append_val(lineup->contenders, contender);
    lineup->waiting += slots == 0;
    lineup->fresh += contender.fresh;
    lineup->replay_sec = fmax(lineup->replay_sec, budget_replay_sec(fuzzer));
    lineup->can_share |= !gives_way(job, name);
}

static double promised(const Json *steps, const char *key)
{
    double seconds = 0;
    json_each (step, steps)
        seconds += json_get_number(json_get(step, "input"), key);
    return seconds;
}

static Lineup survey(const Situation *job)
{
    const JobState *state = job->state;
    Lineup lineup = {g_array_new(false, false, sizeof(Contender))};
    json_each (item, state_built(state)) {
        if (may_run(job, json_text(item)))
            enter(job, json_text(item), &lineup);
    }
    bool is_pending = operations_are_pending(state);
    lineup.running = situation_count(job, NODE_RUN, NULL) +
                     (is_pending || situation_open(job, NODE_TRIAL, NULL));
    lineup.promised_cpu_sec =
        promised(job->open, "cpu_seconds") + (is_pending && !state_awaits_recording(state)
                                                  ? job->spec.fuzz_sec * INTERIM_CPU_SHARE
                                                  : promised(job->open, "fuzz_seconds"));
    return lineup;
}

typedef struct {
    int size;
    int rounds_left;
    double seconds;
    bool shares; /* a fuzzer may get a further slot */
} Round;

static double longest_turn(const Situation *job, const Lineup *lineup, double start_sec)
{
    const JobState *state = job->state;
    /* A resume begins a new budget, but with corpora as large as before. */
    double age_sec = fmax(job->spent_sec, state->timing.fuzz_cpu_sec / MAX(job->spec.parallel, 1));
    double turn = age_sec * LATER_TURN_SHARE;
    /* Triage may be waiting for a runner that a turn has, and a trial changes the constraints. */
    if (situation_open(job, NODE_TRIAGE, NULL) || operations_are_held(state))
        turn = fmin(turn, STARTS_A_TURN * lineup->replay_sec);
    turn = lineup->fresh ? FIRST_TURN_SEC : fmax(turn, SHORTEST_LATER_TURN_SEC);
    turn = fmax(turn, STARTS_A_TURN * start_sec);
    if (state_awaits_recording(state))
        turn = SHORTEST_LATER_TURN_SEC;
    if (operations_are_pending(state))
        turn = INTERIM_TURN_SEC;
    return job->spec.round_sec > 0 ? fmin(turn, fmax(job->spec.round_sec, BUDGET_MIN_TURN_SEC))
                                   : turn;
}

/* What is kept for the recording is more than the detectors need. */
static double held_back_sec(const Situation *job)
{
    return state_awaits_recording(job->state) ? 0 : detectors_held_back_sec(job);
}

static Round size_round(const Situation *job, const Lineup *lineup)
{
    double cpu_left = budget_cpu_left(job) - held_back_sec(job);
    double unpromised = cpu_left - lineup->promised_cpu_sec;
    double sharers = lineup->can_share ? floor(unpromised / MIN_SHARED_CPU_SEC) : 0;
    /* Even a job with one slot starts to fuzz while its operations harness is made. */
    bool is_interim = operations_are_pending(job->state);
    int width = (int)fmin(MAX(job->spec.parallel, is_interim ? 2 : 1),
                          lineup->running + fmax(lineup->waiting, sharers));
    Round round = {.size = width - lineup->running, .rounds_left = 1};
    round.size = (int)fmin(round.size, floor(unpromised / BUDGET_MIN_TURN_SEC));
    round.shares = sharers >= round.size;

    double start_sec = json_get_number(state_facts(job->state, NODE_SYNTHESIZE), "start_sec");
    double horizon =
        fmin(budget_left_for_fuzzing(job), fmax(cpu_left / MAX(width, 1), BUDGET_MIN_TURN_SEC));
    if (round.size <= 0 || horizon < BUDGET_MIN_TURN_SEC + (lineup->fresh ? 0 : 2 * start_sec))
        return (Round){0};

    double turn = longest_turn(job, lineup, start_sec);
    /* When fuzzers must take turns, the first turns leave time for at least one more round, if
     * that is cheap. */
    bool is_crowded = lineup->waiting > width - lineup->running;
    double needed =
        ceil((double)lineup->fresh / width) + (lineup->fresh && is_crowded && !start_sec);
    double rounds = isinf(horizon) ? fmax(needed, 1) : fmax(needed, ceil(horizon / turn));
    round.rounds_left = is_interim ? 1 : (int)fmin(rounds, floor(horizon / BUDGET_MIN_TURN_SEC));
    round.seconds = fmin(turn, fmin(horizon / round.rounds_left, unpromised / round.size));
    round.seconds = floor(fmin(round.seconds, detectors_wait_sec(job)) * 100) / 100;
    return round;
}

/* Adds the round to the job's list, and returns its row. */
static const Json *note_round(const Situation *job, Round round, int waiting)
{
    double left = budget_left(job);
    Json *rounds = job->state->rounds;
    int number = state_round(job->state) + 1;
    if (json_length(rounds) >= MAX_NOTED_ROUNDS)
        json_free(json_detach(rounds, json_first(rounds)));
    Json *row = json_append(rounds, json_object());
    json_set_number(row, "round", number);
    json_set_number(row, "batch_size", round.size);
    json_set_number(row, "pending_before", MAX(waiting, round.size));
    json_set_number(row, "rounds_left", round.rounds_left);
    json_set_number(row, "remaining_total_budget_sec", isinf(left) ? 0 : left);
    json_set_number(row, "round_budget_sec", round.seconds);
    json_set_number(row, "hard_timeout_sec", fmin(round.seconds + GRACE_SEC, left));
    return row;
}

static Json *start_turn(const Json *row, const char *name, double seconds)
{
    Json *input = json_object();
    json_set_text(input, "fuzzer", name);
    json_set_number(input, "round", json_get_number(row, "round"));
    json_set_number(input, "seconds", seconds);
    json_set_number(input, "hard_timeout_sec", json_get_number(row, "hard_timeout_sec"));
    return input;
}

bool rounds_can_start(const Situation *job)
{
    g_auto(Lineup) lineup = survey(job);
    return !job->spec.fuzz_runs && !*job->state->fuzzing_over && size_round(job, &lineup).size > 0;
}

Json *rounds_start(const Situation *job)
{
    g_auto(Lineup) lineup = survey(job);
    Round round = size_round(job, &lineup);
    const Json *row = note_round(job, round, lineup.waiting);
    Json *inputs = json_array();
    for (int i = 0; i < round.size; i++) {
        const char *name = choose(job, &lineup, round.shares);
        double seconds = gives_way(job, name) ? fmin(round.seconds, BRIEF_TURN_SEC) : round.seconds;
        Json *input = json_append(inputs, start_turn(row, name, seconds));
        if (job->spec.fuzz_sec > 0)
            json_set_number(input, "cpu_seconds", seconds);
    }
    return inputs;
}

Json *rounds_start_alone(const Situation *job, const char *name, double seconds)
{
    return start_turn(note_round(job, (Round){1, 1, seconds}, 1), name, seconds);
}

const char *rounds_why_over(const Situation *job)
{
    g_auto(Lineup) lineup = survey(job);
    if (lineup.running > 0 || operations_have_work(job->state) ||
        state_awaits_recording(job->state))
        return "";
    return lineup.waiting ? "the budget is spent" : "no fuzzer finds anything new";
}
