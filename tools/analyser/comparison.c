/* Scans comparisons, for the bounds that they set and the constants that they name. */
#include "scan.h"

#include "cursor.h"

#define MAX_COMPARISONS 512

static bool is_zero(CXCursor expression)
{
    gint64 number = 1;
    return cursor_constant(expression, &number) && number == 0;
}

void scan_comparison(Scan *scan, Value *value, CXCursor other, bool is_bound)
{
    if (value && !is_bound && is_zero(other))
        scan_against_zero(scan, value);
    /* What lies beyond an asserted bound is no value for a caller to try. */
    Comparison comparison = {value, .is_bound = is_bound};
    if (value && !(is_bound && scan->is_asserting) &&
        scan->body->comparisons->len < MAX_COMPARISONS && constant_of(other, &comparison.constant))
        g_array_append_val(scan->body->comparisons, comparison);
}

void scan_ordering(Scan *scan, CXCursor lesser, Value *a, CXCursor greater, Value *b)
{
    if (cursor_is_pointer(lesser))
        return;
    if (scan->looping == LOOPING_NOT) {
        scan_comparison(scan, a, greater, true);
        scan_comparison(scan, b, lesser, true);
    }
    if (scan->is_asserting)
        return;
    if (scan->looping != LOOPING_NOT) {
        scan_use(a, USE_COMPARED);
        scan_use(b, scan->looping == LOOPING_WALK ? USE_COMPARED : USE_SIZES);
    } else if (!is_zero(lesser) && !is_zero(greater)) {
        /* A test of the sign alone would leave an index free to be too large. */
        scan_use(a, USE_COMPARED);
        scan_use(b, USE_COMPARED);
    }
}
