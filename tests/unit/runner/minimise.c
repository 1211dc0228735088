#include "runner/run/minimise.h"

#include <criterion/criterion.h>

Test(minimise, only_an_input_that_ended_with_nothing_new_is_redundant)
{
    const char *control = "5\n0\n/a\n/b\n/c\n/d\n/e\n"
                          "STARTED 0 1\nFT 0 8 16\nCOV 0 1 2\n"
                          "STARTED 1 1\nFT 1\nCOV 1\n"
                          "STARTED 2 2\n"
                          "STARTED 3 2\nFT 3 8\nCOV 3 1\nFT 99\nFT -1\n"
                          "STARTED 4 3\nFT 4";
    int votes[5] = {0};
    cr_assert_eq(minimise_read_control(control, votes, 5), 5);
    cr_assert_arr_eq(votes, ((int[]){0, 1, 0, 0, 0}), sizeof votes);
}
