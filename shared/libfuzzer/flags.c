#include "libfuzzer/flags.h"

#define DEFAULT_MEMORY_MB 2048
#define CLOSE_STDOUT 1
#define CLOSE_STDERR 2
#define SEED_SPACING 1009

const char flags_no_timeout[] = "-timeout=0";
const char flags_one_run[] = "-runs=1";
const char flags_java_keep_going[] = "--keep_going=0";
const char flags_java_no_hooks[] = "--nohooks";

/* The keys of a harness's options that are combined with Sherpa's own values. */
static const char *const combined[] = {
    "max_len", "timeout", "rss_limit_mb", "malloc_limit_mb", "close_fd_mask", "detect_leaks", NULL,
};

/* Of two limits, of which 0 is none. */
static int tighter(int one, int other)
{
    return one && other ? MIN(one, other) : MAX(one, other);
}

FuzzerLimits flags_limits(const Json *options, int job_max_len, int sandbox_memory_mb, int patience)
{
    int timeout_sec = harness_options_get(options, "timeout", INPUT_TIMEOUT_SEC * patience);
    int asked_mb = harness_options_get(options, "rss_limit_mb", -1);
    /* libFuzzer must reach its limit before the sandbox does, or no input is saved. */
    int memory_mb = tighter(asked_mb < 0 ? DEFAULT_MEMORY_MB : asked_mb, sandbox_memory_mb / 2);
    int allocation_mb = harness_options_get(options, "malloc_limit_mb", 0);
    return (FuzzerLimits){
        .options = options,
        .max_len = tighter(job_max_len, harness_options_get(options, "max_len", 0)),
        .timeout_sec = timeout_sec,
        .replay_timeout_sec = timeout_sec + (REPLAY_TIMEOUT_SEC - INPUT_TIMEOUT_SEC) * patience,
        .memory_mb = memory_mb,
        .allocation_mb = allocation_mb   ? allocation_mb
                         : asked_mb == 0 ? G_MAXINT
                                         : MAX(asked_mb, memory_mb),
    };
}

int flags_alarm_period_sec(int timeout_sec)
{
    return timeout_sec / 2 + 1;
}

static void add(GStrvBuilder *words, const char *name, gint64 value)
{
    g_autofree char *flag = g_strdup_printf("-%s=%" G_GINT64_FORMAT, name, value);
    g_strv_builder_add(words, flag);
}

static void add_path(GStrvBuilder *words, const char *opening, const char *path)
{
    g_autofree char *flag = path ? g_strconcat(opening, path, NULL) : NULL;
    if (flag)
        g_strv_builder_add(words, flag);
}

static void add_memory(GStrvBuilder *words, const FuzzerLimits *limits)
{
    add(words, "rss_limit_mb", limits->memory_mb);
    if (limits->allocation_mb != limits->memory_mb)
        add(words, "malloc_limit_mb", limits->allocation_mb);
}

void flags_add_fuzzing(GStrvBuilder *words, const FuzzerLimits *limits, const Fuzzing *fuzzing)
{
    const Json *options = limits->options;
    add(words, "print_final_stats", 1);
    /* At this level it prints a line a second, where a plateau would be silent for hours. */
    add(words, "verbosity", 2);
    /* The library's stderr has the text of a failed assertion. Its stdout is never of use. */
    int closed = fuzzing->keeps_stderr ? 0 : harness_options_get(options, "close_fd_mask", 0);
    add(words, "close_fd_mask", closed | CLOSE_STDOUT);
    /* Mutating quick inputs more often than slow ones gives several times the executions. */
    add(words, "entropic_scale_per_exec_time", !fuzzing->runs);
    add(words, "use_counters", fuzzing->counts_hits);
    add(words, "max_total_time", fuzzing->seconds);
    if (fuzzing->runs) {
        add(words, "runs", fuzzing->runs);
        /* Or it would read its folder of inputs again every second. */
        add(words, "reload", 0);
    }
    if (fuzzing->seed)
        add(words, "seed", fuzzing->seed);
    add(words, "max_len", limits->max_len);
    add(words, "timeout", limits->timeout_sec);
    if (fuzzing->runs) {
        /*
         * The thread that watches memory allocates as it starts, which can pass for a leak and have
         * an input run twice. The sanitizer's own limit remains.
         */
        add(words, "rss_limit_mb", 0);
        add(words, "malloc_limit_mb", limits->allocation_mb);
        add(words, "purge_allocator_interval", -1);
    } else {
        add_memory(words, limits);
    }
    add(words, "detect_leaks",
        fuzzing->detects_leaks && !limits->ignores_leaks && harness_options_detect_leaks(options));
    add_path(words, "-dict=", fuzzing->dictionary);
    add_path(words, "-seed_inputs=@", fuzzing->seed_list);
    /* Of two flags with one name, libFuzzer takes the later. */
    json_each (row, json_get(options, "libfuzzer")) {
        if (!g_strv_contains(combined, json_key(row)))
            add(words, json_key(row), harness_options_get(options, json_key(row), 0));
    }
    if (fuzzing->is_silent) {
        add(words, "close_fd_mask", CLOSE_STDOUT | CLOSE_STDERR);
        add(words, "verbosity", 0);
        add(words, "print_funcs", 0);
    }
}

void flags_add_replay(GStrvBuilder *words, const FuzzerLimits *limits)
{
    add(words, "timeout", limits->replay_timeout_sec);
    add_memory(words, limits);
    /* The harness may rely on its own limit. The job's only guides the search. */
    int max_len = harness_options_get(limits->options, "max_len", 0);
    if (max_len)
        add(words, "max_len", max_len);
    if (limits->ignores_leaks || !harness_options_detect_leaks(limits->options))
        add(words, "detect_leaks", 0);
}

void flags_add_serving(GStrvBuilder *words, const FuzzerLimits *limits)
{
    /* In a fork, what the thread that watches memory holds would pass for a leak. */
    add(words, "rss_limit_mb", 0);
    add(words, "malloc_limit_mb", limits->allocation_mb);
}

void flags_add_artifacts(GStrvBuilder *words, const char *path)
{
    add_path(words,
             g_str_has_suffix(path, "/") ? "-artifact_prefix=" : "-exact_artifact_path=", path);
}

void flags_close_stdout(GStrvBuilder *words)
{
    add(words, "close_fd_mask", CLOSE_STDOUT);
}

void flags_add_search(GStrvBuilder *words, bool is_counted)
{
    /* The value profile leads through a comparison that singles the stored input out. */
    add(words, "use_value_profile", 1);
    flags_add_artifacts(words, "{artifact}");
    g_strv_builder_add_many(words, "-dict={dictionary}", "-seed={seed}",
                            "-seed_inputs=@{seed_list}",
                            is_counted ? "-runs={left}" : "-max_total_time={left}", NULL);
}

void flags_add_survey(GStrvBuilder *words, bool is_counted)
{
    flags_add_artifacts(words, "{artifacts}/");
    g_strv_builder_add_many(words, "-dict={dictionary}",
                            is_counted ? "-runs={left}" : "-max_total_time={left}", NULL);
}

void flags_add_java_batch(GStrvBuilder *words, int timeout_sec, int max_len)
{
    g_strv_builder_add_many(words, "--dedup", flags_java_keep_going, NULL);
    add(words, "timeout", timeout_sec);
    add(words, "max_len", max_len);
    /* JaCoCo writes its counts as the JVM ends, which a hang must not prevent. */
    if (!timeout_sec)
        add(words, "handle_term", 0);
}

void flags_add_inner_merge(GStrvBuilder *words, const char *control_path)
{
    add(words, "merge_inner", 1);
    add_path(words, "-merge_control_file=", control_path);
}

guint32 flags_seed(int seed, int number)
{
    /* libFuzzer reads the flag as an int, and takes 0 for none. */
    return seed ? (guint32)(1 + ((gint64)seed * SEED_SPACING + number) % G_MAXINT) : 0;
}
