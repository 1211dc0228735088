/*
 * Sees a crash before it is reported, when the sanitizer holds no lock and has spoiled nothing.
 *
 * The mangled names are AddressSanitizer's own. Where one is missing, or the sanitizer is a shared
 * library, such a crash ends the process.
 */
#include "runtime.h"

#include <signal.h>
#include <stdarg.h>

/* The kernel maps nothing this far below the stack's top. */
#define STACK_SPAN ((uintptr_t)128 << 20)
#define ZERO_PAGE 4096
#define SMALL_BUFFER 4096
/* A shadow byte below this counts the usable bytes, and the next one says what lies beyond. */
#define SHADOW_GRANULE 8

typedef void Terminate(void);
typedef int BoundedPrint(char *text, size_t size, const char *format, va_list values);
typedef int Print(char *text, const char *format, va_list values);

__attribute__((weak)) uintptr_t first_poisoned(uintptr_t start,
                                               size_t size) __asm__("__asan_region_is_poisoned");
__attribute__((weak)) void shadow_mapping(size_t *scale,
                                          size_t *offset) __asm__("__asan_get_shadow_mapping");
__attribute__((weak)) Terminate *set_terminate(Terminate *) __asm__("_ZSt13set_terminatePFvvE");
/* What the sanitizer calls for snprintf and sprintf. */
extern BoundedPrint *intercepted_vsnprintf __asm__("_ZN14__interception14real_vsnprintfE")
    __attribute__((weak));
extern Print *intercepted_vsprintf __asm__("_ZN14__interception13real_vsprintfE")
    __attribute__((weak));

static BoundedPrint *libc_vsnprintf;
static Print *libc_vsprintf;
static size_t largest_allocation = SIZE_MAX;
static uintptr_t stack_top;
static Terminate *terminate;

/* Tells freed memory from the red zones of the heap, the stack and the globals. */
static uint64_t poison_at(uintptr_t start, size_t size)
{
    size_t scale = 0, offset = 0;
    shadow_mapping(&scale, &offset);
    uintptr_t bad = first_poisoned(start, 1) ? start : first_poisoned(start, size);
    /* Only an address beyond all memory has no shadow, and nothing near that is usable. */
    if (!bad || bad >= stack_top + STACK_SPAN || (bad >= offset && bad < stack_top / 4))
        return 0;
    const uint8_t *shadow = (const uint8_t *)((bad >> scale) + offset);
    return *shadow < SHADOW_GRANULE ? shadow[1] : *shadow;
}

/* How much of a buffer may be written, if that is less than what will be; else `size`. */
static size_t clamped(char *text, size_t size, const char *format, va_list values)
{
    if (size == 0 || (size <= SMALL_BUFFER && !first_poisoned((uintptr_t)text, size)))
        return size;
    va_list copy;
    va_copy(copy, values);
    size_t needed = (size_t)libc_vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    uintptr_t bad = first_poisoned((uintptr_t)text, needed < size ? needed : size);
    return bad ? bad - (uintptr_t)text : size;
}

/* The sanitizer checks what these two have written only afterwards, and goes by their result. */
static int print_within(char *text, size_t size, const char *format, va_list values)
{
    return libc_vsnprintf(text, clamped(text, size, format, values), format, values);
}

static int print_unbounded(char *text, const char *format, va_list values)
{
    size_t size = clamped(text, SIZE_MAX, format, values);
    return size == SIZE_MAX ? libc_vsprintf(text, format, values)
                            : libc_vsnprintf(text, size, format, values);
}

static void on_access(uintptr_t start, size_t size, bool is_write)
{
    if (sherpa_may_survive())
        sherpa_survive(is_write ? CRASH_WRITE : CRASH_READ, poison_at(start, size));
}

static void on_allocation(size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size))
        sherpa_survive(CRASH_ALLOCATION, 0);
    else if (size >= largest_allocation)
        sherpa_survive(CRASH_ALLOCATION, 1);
}

TAIL_WRAPPER(void, _ZN6__asan18ReportGenericErrorEmmmmbmjb, on_access(d, f, (uint8_t)e))
TAIL_WRAPPER(void, _ZN6__asan16ReportDoubleFreeEmPN11__sanitizer18BufferedStackTraceE, MISUSE(1))
TAIL_WRAPPER(void, _ZN6__asan21ReportFreeNotMallocedEmPN11__sanitizer18BufferedStackTraceE,
             MISUSE(2))
TAIL_WRAPPER(
    void,
    _ZN6__asan23ReportAllocTypeMismatchEmPN11__sanitizer18BufferedStackTraceENS_9AllocTypeES3_,
    MISUSE(3))
TAIL_WRAPPER(void, _ZN6__asan27ReportNewDeleteTypeMismatchEmmmPN11__sanitizer18BufferedStackTraceE,
             MISUSE(4))
TAIL_WRAPPER(void,
             _ZN6__asan32ReportStringFunctionSizeOverflowEmmPN11__sanitizer18BufferedStackTraceE,
             MISUSE(5))
TAIL_WRAPPER(
    void,
    _ZN6__asan39ReportStringFunctionMemoryRangesOverlapEPKcS1_mS1_mPN11__sanitizer18BufferedStackTraceE,
    MISUSE(6))

TAIL_WRAPPER(void *, _ZN6__asan11asan_mallocEmPN11__sanitizer18BufferedStackTraceE,
             on_allocation(1, a))
TAIL_WRAPPER(void *, _ZN6__asan11asan_callocEmmPN11__sanitizer18BufferedStackTraceE,
             on_allocation(a, b))
TAIL_WRAPPER(void *, _ZN6__asan12asan_reallocEPvmPN11__sanitizer18BufferedStackTraceE,
             on_allocation(1, b))
TAIL_WRAPPER(void *, _ZN6__asan13asan_memalignEmmPN11__sanitizer18BufferedStackTraceENS_9AllocTypeE,
             on_allocation(1, b))

TAIL_WRAPPER(void, __ubsan_handle_add_overflow_abort, MISUSE(10))
TAIL_WRAPPER(void, __ubsan_handle_sub_overflow_abort, MISUSE(10))
TAIL_WRAPPER(void, __ubsan_handle_mul_overflow_abort, MISUSE(10))
TAIL_WRAPPER(void, __ubsan_handle_negate_overflow_abort, MISUSE(10))
TAIL_WRAPPER(void, __ubsan_handle_divrem_overflow_abort, MISUSE(11 + (c == 0)))
TAIL_WRAPPER(void, __ubsan_handle_shift_out_of_bounds_abort, MISUSE(13))
TAIL_WRAPPER(void, __ubsan_handle_out_of_bounds_abort, MISUSE(14))
TAIL_WRAPPER(void, __ubsan_handle_type_mismatch_v1_abort, MISUSE(15 + (b == 0)))
TAIL_WRAPPER(void, __ubsan_handle_load_invalid_value_abort, MISUSE(17))
TAIL_WRAPPER(void, __ubsan_handle_invalid_builtin_abort, MISUSE(18))
TAIL_WRAPPER(void, __ubsan_handle_vla_bound_not_positive_abort, MISUSE(19))
TAIL_WRAPPER(void, __ubsan_handle_builtin_unreachable, MISUSE(20))
TAIL_WRAPPER(void, __ubsan_handle_missing_return, MISUSE(21))

/* These two say why they abort, which a known crash need not. */
TAIL_WRAPPER(void, __assert_fail, MISUSE(30))

static void on_terminate(void)
{
    MISUSE(31);
    terminate();
}

void sherpa_faults_on_signal(int number, const void *address)
{
    bool is_access = number == SIGSEGV || number == SIGBUS;
    if (is_access && stack_top - (uintptr_t)address < STACK_SPAN)
        sherpa_survive(CRASH_RECURSION, 0);
    else
        sherpa_survive(CRASH_SIGNAL, 2U * number + (is_access && (uintptr_t)address < ZERO_PAGE));
}

void sherpa_faults_start(size_t allocation_limit)
{
    stack_top = (uintptr_t)__builtin_frame_address(0);
    largest_allocation = allocation_limit ? allocation_limit : SIZE_MAX;
    if (set_terminate)
        terminate = set_terminate(on_terminate);
    if (!&intercepted_vsnprintf || !&intercepted_vsprintf)
        return;
    libc_vsnprintf = intercepted_vsnprintf;
    libc_vsprintf = intercepted_vsprintf;
    intercepted_vsnprintf = print_within;
    intercepted_vsprintf = print_unbounded;
}
