#include "libfuzzer/flags.h"

#include <criterion/criterion.h>
#include <string.h>

#define PLAIN "[libfuzzer]\nmax_len = 64\nonly_ascii = 1\n[asan]\ndetect_leaks = 0\n"

Test(options, are_the_same_however_they_were_saved)
{
    const char *const texts[] = {
        PLAIN,
        "\xEF\xBB\xBF[libfuzzer]\r\nmax_len = 64\r\nonly_ascii = 1\r\n[asan]\r\ndetect_leaks=0",
        "\n\n [LibFuzzer] \n\n\tMAX_LEN=64  \n \nOnly_Ascii : 1\n[ ASAN ]\ndetect_leaks = False\n",
        "# caf\xE9\n[libfuzzer] ; c\nmax_len=9\nmax_len=64 # c\n;x\nonly_ascii=1\n[asan]\n"
        "detect_leaks=0\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(Json) options = harness_options_parse(texts[i], NULL, ignored);
        g_autofree char *printed = harness_options_print(options);
        cr_expect_str_eq(printed, PLAIN, "text %zu gave %s", i, printed);
        cr_expect_eq(ignored->len, 0);
    }
}

Test(options, outside_the_table_are_named_and_not_taken)
{
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dictionary = NULL;
    g_autoptr(Json) options = harness_options_parse(
        "max_len=1\n[libfuzzer]\nfork=8\ntimeout=0\nmax_len=64 -runs=1\nshrink\ndict = a b.dict\n"
        "[asan]\nlog_path=/x\nhandle_segv=1:log_path=/x\n[msan]\ndetect_leaks=0\n",
        &dictionary, ignored);
    cr_expect_eq(json_length(options), 0);
    cr_expect_str_eq(dictionary, "a b.dict");
    g_ptr_array_add(ignored, NULL);
    g_autofree char *all = g_strjoinv("\n", (char **)ignored->pdata);
    cr_expect_str_eq(all, "max_len=1 (in no section)\n"
                          "[libfuzzer] fork=8 (not supported)\n"
                          "[libfuzzer] timeout=0 (takes 1 to 1200)\n"
                          "[libfuzzer] max_len=64 -runs=1 (takes 0 to 2147483647)\n"
                          "[libfuzzer] shrink (no value)\n"
                          "[asan] log_path=/x (not supported)\n"
                          "[asan] handle_segv=1:log_path=/x (takes 0 to 2)\n"
                          "[msan] detect_leaks=0 (not supported)");
}

/* With a space at each end. Without `fuzzing`, those of a replay. */
static char *flags_for(const char *text, int job_max_len, const Fuzzing *fuzzing)
{
    g_autoptr(Json) options = harness_options_parse(text, NULL, NULL);
    FuzzerLimits limits = flags_limits(options, job_max_len, 6144, 1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "");
    if (fuzzing)
        flags_add_fuzzing(words, &limits, fuzzing);
    else
        flags_add_replay(words, &limits);
    g_strv_builder_add(words, "");
    g_auto(GStrv) list = g_strv_builder_end(words);
    return g_strjoinv(" ", list);
}

Test(flags, join_the_options_with_the_jobs_own)
{
    const Fuzzing timed = {.seconds = 9, .detects_leaks = true};
    const Fuzzing counted = {.runs = 500, .seed = 7, .keeps_stderr = true};
    const Fuzzing silent = {.is_silent = true, .seed_list = "list"};
    const struct {
        const char *text;
        int job_max_len;
        const Fuzzing *fuzzing;
        const char *expected;
    } cases[] = {
        {"", 0, &timed, " -max_len=0 -timeout=5 -rss_limit_mb=2048 -detect_leaks=1 "},
        {"", 32, NULL, " -timeout=7 -rss_limit_mb=2048 "},
        {PLAIN, 0, &timed, " -max_len=64 "},
        {PLAIN, 32, &timed, " -max_len=32 "},
        {PLAIN, 999, &timed, " -max_len=64 "},
        {PLAIN, 0, &timed, " -detect_leaks=0 -only_ascii=1 "},
        {PLAIN, 32, NULL, " -max_len=64 -detect_leaks=0 "},
        {"[libfuzzer]\ntimeout=30", 0, &timed, " -timeout=30 "},
        {"[libfuzzer]\ntimeout=30", 0, NULL, " -timeout=32 "},
        {"[libfuzzer]\nrss_limit_mb=2560", 0, NULL, " -rss_limit_mb=2560 "},
        {"[libfuzzer]\nrss_limit_mb=6000", 0, NULL, " -rss_limit_mb=3072 -malloc_limit_mb=6000 "},
        {"[libfuzzer]\nrss_limit_mb=0", 0, NULL, " -rss_limit_mb=3072 "},
        {"[libfuzzer]\nclose_fd_mask=2", 0, &timed, " -close_fd_mask=3 "},
        {"[libfuzzer]\nclose_fd_mask=2", 0, &counted, " -close_fd_mask=1 "},
        {"", 0, &counted, " -entropic_scale_per_exec_time=0 "},
        {"", 0, &counted, " -rss_limit_mb=0 -malloc_limit_mb=2048 "},
        {"", 0, &counted, " -runs=500 -reload=0 -seed=7 "},
        {PLAIN, 0, &silent, " -seed_inputs=@list -only_ascii=1 -close_fd_mask=3 -verbosity=0 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = flags_for(cases[i].text, cases[i].job_max_len, cases[i].fuzzing);
        cr_expect(strstr(flags, cases[i].expected), "case %zu gave%s", i, flags);
    }
}

Test(options, turn_leaks_off_in_the_sanitizer_too)
{
    g_autoptr(Json) options =
        harness_options_parse("[libfuzzer]\ndetect_leaks=0\n[asan]\nhandle_segv=2", NULL, NULL);
    g_autofree char *asan = harness_options_for_sanitizer(options, "asan");
    g_autofree char *ubsan = harness_options_for_sanitizer(options, "ubsan");
    cr_expect_str_eq(asan, ":handle_segv=2:detect_leaks=0");
    cr_expect_str_eq(ubsan, "");
}
