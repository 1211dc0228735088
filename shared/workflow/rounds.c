#include "workflow/rounds.h"

#include "workflow/budget.h"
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
#define MAX_PATIENCE_SEC 30.0
/* Turns in a row that found nothing new. */
#define STUCK_ON_CRASH_TURNS 3
#define PLATEAU_TURNS 3
/* While the operations harness is pending, the others must soon be able to give way to it. */
#define INTERIM_TURN_SEC 5.0
#define INTERIM_CPU_SHARE 0.5
/* libFuzzer runs no shorter. */
#define BRIEF_TURN_SEC 2.0

typedef struct {
    const char *name;
    int rank; /* by the plan */
    bool leads;
    bool fresh;
    double promise;
} Contender;

typedef struct {
    GArray *waiting;         /* of Contender, the most deserving first */
    int fresh;               /* how many of those have had no turn */
    int running;             /* with the operations harness, while a slot is kept for it */
    double promised_cpu_sec; /* to the running ones */
} Lineup;

static void lineup_clear(Lineup *lineup)
{
    g_array_unref(lineup->waiting);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineup, lineup_clear)

static bool is_retired(const JobState *state, const char *name)
{
    return *state_fuzzer(state, name)->retired;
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
    for (CountRecord *count = state->counts; count; count = count->next)
        count->ends_at = 0;
    for (FuzzerRecord *fuzzer = state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (!g_str_equal(fuzzer->retired, RETIRED_AS_FAILED))
            fuzzer->retired = "";
        fuzzer->barren_turns = 0;
    }
}

/* A fuzzer does all that its understudy does, so that runs only on a core that would be idle. */
static bool is_held_in_reserve(const Situation *job, const char *name)
{
    const Json *built = state_built(job->state);
    const Json *understudies = json_get(state_facts(job->state, NODE_SYNTHESIZE), "understudies");
    const char *lead = json_get_text(understudies, name);
    return (job->spec.fuzz_sec > 0 || job->spec.parallel < json_length(built)) &&
           json_has_text(built, lead) && !is_retired(job->state, lead);
}

/* A plain harness that the operations harness covers gets only the time that this cannot use. */
static bool gives_way(const Situation *job, const char *name)
{
    const JobState *state = job->state;
    bool is_at_work = state->operations.accepted && !is_retired(state, state->operations.name);
    return operations_cover(state, name) &&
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

static bool may_run(const Situation *job, const char *name)
{
    if (is_retired(job->state, name) || is_held_in_reserve(job, name))
        return false;
    if (state_is_operations(job->state, name))
        return job->state->operations.accepted && !operations_are_held(job->state);
    return !gives_way(job, name) || g_str_equal(name, excepted(job));
}

void rounds_retire(const Situation *job)
{
    bool unlimited = job->spec.total_sec <= 0 && job->spec.fuzz_sec <= 0;
    /* Known crashes make turns short, and a second bug is often a few thousand inputs away. */
    double patience_sec =
        job->spec.fuzz_sec > 0 ? 0 : fmin(job->spec.total_sec / 2, MAX_PATIENCE_SEC);
    if (job->spec.fuzz_runs || *job->state->fuzzing_over)
        return;
    for (FuzzerRecord *fuzzer = job->state->fuzzers; fuzzer; fuzzer = fuzzer->next) {
        if (*fuzzer->retired || situation_open(job, NODE_RUN, fuzzer->name))
            continue;
        if (fuzzer->crashing && fuzzer->barren_turns >= STUCK_ON_CRASH_TURNS &&
            fuzzer->barren_sec >= patience_sec)
            fuzzer->retired = "it only meets known crashes";
        else if (unlimited && fuzzer->barren_turns >= PLATEAU_TURNS)
            fuzzer->retired = "its coverage has stopped growing";
    }
}

static int by_merit(const void *left, const void *right)
{
    const Contender *a = left;
    const Contender *b = right;
    if (a->leads != b->leads)
        return a->leads ? -1 : 1;
    if (a->fresh != b->fresh)
        return a->fresh ? -1 : 1;
    if (!a->fresh && a->promise != b->promise)
        return a->promise > b->promise ? -1 : 1;
    return a->rank - b->rank;
}

static void enter(const Situation *job, const char *name, int rank, Lineup *lineup)
{
    const FuzzerRecord *fuzzer = state_fuzzer(job->state, name);
    bool is_operations = state_is_operations(job->state, name);
    Contender contender = {
        .name = name,
        .rank = is_operations ? -1 : rank,
        .leads = is_operations && job->spec.fuzz_sec <= 0 && job->spec.parallel > 1,
        .fresh = fuzzer->turns == 0 || fuzzer->rewritten,
        /* Where nothing grows any more, the second term favours whoever has had least time. */
        .promise = fuzzer->yield + 1 / (1 + fuzzer->cpu_sec),
    };
    g_array_append_val(lineup->waiting, contender);
    lineup->fresh += contender.fresh;
}

static double promised_to_trials(const Json *steps)
{
    double seconds = 0;
    json_each (step, steps)
        seconds += json_get_number(json_get(step, "input"), "fuzz_seconds");
    return seconds;
}

static Lineup survey(const Situation *job)
{
    const JobState *state = job->state;
    Lineup lineup = {g_array_new(false, false, sizeof(Contender))};
    json_each (item, state_built(state)) {
        const Json *open_run = situation_open(job, NODE_RUN, json_text(item));
        lineup.running += open_run != NULL;
        lineup.promised_cpu_sec += json_get_number(open_run, "cpu_seconds");
        if (!open_run && may_run(job, json_text(item)))
            enter(job, json_text(item), (int)lineup.waiting->len, &lineup);
    }
    g_array_sort(lineup.waiting, by_merit);

    lineup.running +=
        operations_are_held(state) && !situation_open(job, NODE_RUN, state->operations.name);
    lineup.promised_cpu_sec += operations_are_pending(state) && !state_awaits_recording(state)
                                   ? job->spec.fuzz_sec * INTERIM_CPU_SHARE
                                   : promised_to_trials(job->open);
    return lineup;
}

typedef struct {
    int size;
    int rounds_left;
    double seconds;
} Round;

static Round size_round(const Situation *job, const Lineup *lineup)
{
    const JobSpec *spec = &job->spec;
    int fuzzers = (int)lineup->waiting->len + lineup->running;
    /* Even a job with one slot starts to fuzz while its operations harness is made. */
    bool is_interim = operations_are_pending(job->state);
    int width = MIN(MAX(spec->parallel, is_interim ? 2 : 1), fuzzers);
    Round round = {.size = width - lineup->running, .rounds_left = 1};

    double start_sec = json_get_number(state_facts(job->state, NODE_SYNTHESIZE), "start_sec");
    double cpu_left = budget_cpu_left(job);
    double unpromised = cpu_left - lineup->promised_cpu_sec;
    round.size = (int)fmin(round.size, floor(unpromised / BUDGET_MIN_TURN_SEC));
    double horizon =
        fmin(budget_left_for_fuzzing(job), fmax(cpu_left / MAX(width, 1), BUDGET_MIN_TURN_SEC));
    if (round.size <= 0 || horizon < BUDGET_MIN_TURN_SEC + (lineup->fresh ? 0 : 2 * start_sec))
        return (Round){0};

    double turn = lineup->fresh ? FIRST_TURN_SEC
                                : fmax(SHORTEST_LATER_TURN_SEC, job->spent_sec * LATER_TURN_SHARE);
    turn = fmax(turn, STARTS_A_TURN * start_sec);
    if (state_awaits_recording(job->state))
        turn = SHORTEST_LATER_TURN_SEC;
    if (is_interim)
        turn = INTERIM_TURN_SEC;
    if (spec->round_sec > 0)
        turn = fmin(turn, fmax(spec->round_sec, BUDGET_MIN_TURN_SEC));
    /* When fuzzers must take turns, the first turns leave time for at least one more round, if
     * that is cheap. */
    double needed =
        ceil((double)lineup->fresh / width) + (lineup->fresh && fuzzers > width && !start_sec);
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
    Json *rounds = job->state->rounds;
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
    const Json *row = note_round(job, round, lineup.waiting->len);
    Json *inputs = json_array();
    for (int i = 0; i < round.size; i++) {
        const char *name = g_array_index(lineup.waiting, Contender, i).name;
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
    return lineup.waiting->len ? "the budget is spent" : "no fuzzer finds anything new";
}
