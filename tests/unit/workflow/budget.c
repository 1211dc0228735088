#include "workflow/budget.h"

#include "walk.h"

#include <criterion/criterion.h>

static double held_back(const char *checkpoint)
{
    g_autoptr(JobState) state = quoted_state(checkpoint);
    return 300 - budget_left_for_fuzzing(&(Situation){{.total_sec = 300}, state});
}

Test(budget, time_is_held_back_to_replay_a_slow_corpus)
{
    double usual = held_back("{}");
    cr_expect_float_eq(held_back("{\"fuzzers\": {\"a\": {\"cpu_sec\": 100, \"executions\": 20000, "
                                 "\"detail\": {\"corpus_files\": 1000}}}}"),
                       usual + 10, 0.01);
    cr_expect_float_eq(held_back("{\"latest\": {\"synthesize\": {\"facts\": {\"start_sec\": 5}}}}"),
                       usual + 10, 0.01);
}

Test(budget, no_more_than_a_third_is_held_back)
{
    cr_expect_float_eq(
        held_back("{\"fuzzers\": {\"a\": {\"cpu_sec\": 200, \"detail\": {\"corpus_files\": 9}}}}"),
        100, 0.01);
}
