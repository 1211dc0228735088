/* Evaluates sums and quotients of whole numbers, such as "x=4;(x+8)/3". */
#pragma once

/* Stores the value of the expression in `value`. Returns 0, or -1 if it has none. */
int calc_evaluate(const char *expression, int *value);
