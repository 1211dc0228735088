/*
 * Opens each source that has guards behind the switch.
 *
 * WEAKENED gives the guard's own value unless it is the chosen one. Either way it notes that the
 * two values differed, so that a guard is later tried only on the inputs that it matters to.
 */
#ifndef WEAKENED

#define WEAKENED_MAX 4096

/* Weak, because the build may link the library into programs of its own. */
__attribute__((weak)) unsigned char weakened_mattered[WEAKENED_MAX];
__attribute__((weak)) int weakened_chosen = -1;

__attribute__((unused, no_sanitize("address", "undefined"))) static __inline__ int
weakened_value(int guard, int whole, int weak)
{
    if (whole == weak)
        return whole;
    weakened_mattered[guard] = 1;
    return guard == weakened_chosen ? weak : whole;
}

#ifdef __cplusplus
#define WEAKENED(guard, whole, weak) \
    (__builtin_is_constant_evaluated() ? !!(whole) : !!weakened_value(guard, !!(whole), !!(weak)))
#else
#define WEAKENED(guard, whole, weak) weakened_value(guard, !!(whole), !!(weak))
#endif

#endif
