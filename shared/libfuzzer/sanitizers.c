#include "libfuzzer/sanitizers.h"

/*
 * Whatever is not named keeps its default, so that a fuzzer runs here as it does by hand.
 *
 *   handle_abort, handle_sigill, handle_sigtrap
 *       ASan names the signal, where libFuzzer would only say "deadly signal".
 *   detect_odr_violation=0
 *       A global that a build compiles twice would stop the fuzzer before its first input.
 *   print_legend=0
 *       The key to the shadow bytes would push the report out of a log's tail.
 *   hard_rss_limit_mb, soft_rss_limit_mb
 *       libFuzzer looks at its memory once a second, in which a fast loop fills the sandbox and
 *       leaves no input. ASan looks ten times as often. Only its hard limit lets libFuzzer save the
 *       input, and only its soft one gives a stack.
 */
#define ASAN                                                                               \
    "ASAN_OPTIONS=handle_abort=1:handle_sigill=1:handle_sigtrap=1:detect_odr_violation=0:" \
    "print_legend=0"

/*
 *   halt_on_error
 *       Code built to recover would carry on, and libFuzzer would save no input.
 *   print_stacktrace, report_error_type
 *       By default there is no stack, and every kind is "undefined-behavior".
 */
#define UBSAN "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:report_error_type=1"

GStrv sanitizers_environment(const FuzzerLimits *limits, Purpose purpose)
{
    g_autofree char *own_asan = harness_options_for_sanitizer(limits->options, "asan");
    g_autofree char *own_ubsan = harness_options_for_sanitizer(limits->options, "ubsan");
    g_autofree char *asan = g_strdup_printf(
        ASAN ":%s_rss_limit_mb=%d:detect_leaks=%d%s", purpose == PURPOSE_REPLAY ? "soft" : "hard",
        limits->memory_mb + limits->memory_mb / 2, purpose != PURPOSE_PAST_LEAKS, own_asan);
    g_autofree char *ubsan = g_strconcat(UBSAN, own_ubsan, NULL);
    return g_strdupv((char *[]){asan, ubsan, NULL});
}

static GStrv with_option(GStrv environment, const char *variable, const char *option)
{
    const char *given = g_environ_getenv(environment, variable);
    g_autofree char *options = g_strconcat(given ? given : "", ":", option, NULL);
    return g_environ_setenv(environment, variable, options, true);
}

GStrv sanitizers_without_symbols(GStrv environment)
{
    environment = with_option(environment, "ASAN_OPTIONS", "symbolize=0");
    environment = with_option(environment, "MSAN_OPTIONS", "symbolize=0");
    return with_option(environment, "UBSAN_OPTIONS", "symbolize=0");
}

GStrv sanitizers_without_leaks(GStrv environment)
{
    return with_option(environment, "ASAN_OPTIONS", "detect_leaks=0");
}

GStrv sanitizers_with_short_quarantine(GStrv environment)
{
    /* They go first, so that the harness's own options win. */
    const char *given = g_environ_getenv(environment, "ASAN_OPTIONS");
    g_autofree char *options =
        g_strconcat("quarantine_size_mb=4:thread_local_quarantine_size_kb=256:", given, NULL);
    return given ? g_environ_setenv(environment, "ASAN_OPTIONS", options, true) : environment;
}

GStrv sanitizers_with_whole_stacks(GStrv environment)
{
    return with_option(environment, "ASAN_OPTIONS", "fast_unwind_on_malloc=0");
}

GStrv sanitizers_without_thread(GStrv environment)
{
    return with_option(environment, "ASAN_OPTIONS", "soft_rss_limit_mb=0");
}

GStrv sanitizers_without_fuzzer(GStrv environment, const FuzzerLimits *limits)
{
    g_autofree char *option =
        g_strdup_printf("max_allocation_size_mb=%d", limits->allocation_mb - 1);
    return with_option(environment, "ASAN_OPTIONS", option);
}
