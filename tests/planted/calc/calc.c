#include "calc.h"

#include <limits.h>
#include <string.h>

#define MAX_DEPTH 8
#define MAX_TERMS 1000

typedef struct {
    const char *at;
    const char *definition; /* of x, or NULL */
    int nesting;
    int expansions;
    int terms;
} Reader;

static int read_sum(Reader *reader, int *value);

static int read_number(Reader *reader, int *value)
{
    int number = 0;
    for (; *reader->at >= '0' && *reader->at <= '9'; reader->at++) {
#ifndef BUG_long_number
        if (number > (INT_MAX - 9) / 10)
            return -1;
#endif
        number = number * 10 + (*reader->at - '0');
    }
    *value = number;
    return 0;
}

static int expand(Reader *reader, int *value)
{
    if (!reader->definition)
        return -1;
#ifndef BUG_own_definition
    if (reader->expansions >= MAX_DEPTH)
        return -1;
#endif
    const char *rest = reader->at;
    reader->at = reader->definition;
    reader->expansions++;
    int status = read_sum(reader, value);
    reader->expansions--;
    reader->at = rest;
    return status;
}

static int read_term(Reader *reader, int *value)
{
    char first = *reader->at;
    if (first >= '0' && first <= '9')
        return ++reader->terms > MAX_TERMS ? -1 : read_number(reader, value);
    if (first != 'x' && (first != '(' || reader->nesting >= MAX_DEPTH))
        return -1;
    reader->at++;
    if (first == 'x')
        return expand(reader, value);
    reader->nesting++;
    if (read_sum(reader, value) != 0 || *reader->at != ')')
        return -1;
    reader->nesting--;
    reader->at++;
    return 0;
}

static int read_quotient(Reader *reader, int *value)
{
    if (read_term(reader, value) != 0)
        return -1;
    while (*reader->at == '/') {
        int divisor = 0;
        reader->at++;
        if (read_term(reader, &divisor) != 0)
            return -1;
#ifndef BUG_zero_divisor
        if (divisor == 0)
            return -1;
#endif
        *value /= divisor;
    }
    return 0;
}

static int read_sum(Reader *reader, int *value)
{
    if (read_quotient(reader, value) != 0)
        return -1;
    while (*reader->at == '+') {
        int addend = 0;
        reader->at++;
        if (read_quotient(reader, &addend) != 0 || addend > INT_MAX - *value)
            return -1;
        *value += addend;
    }
    return 0;
}

int calc_evaluate(const char *expression, int *value)
{
    Reader reader = {expression, NULL, 0, 0, 0};
    const char *end = strchr(expression, ';');
    if (end && expression[0] == 'x' && expression[1] == '=') {
        reader.definition = expression + 2;
        reader.at = end + 1;
    }
    return read_sum(&reader, value) == 0 && *reader.at == '\0' ? 0 : -1;
}
