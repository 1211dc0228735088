#include "runner/run/status.h"

#include <string.h>

/* Far above any real figure, and low enough that sums and unit conversions cannot overflow. */
#define MAX_COUNT G_GINT64_CONSTANT(1000000000000)

static gint64 read_count(const char *text, char **end)
{
    gint64 count = g_ascii_strtoll(text, end, 10);
    return CLAMP(count, 0, MAX_COUNT);
}

/* The number after `label`, or `otherwise` if the line lacks it. */
static gint64 count_after(const char *line, const char *label, gint64 otherwise)
{
    const char *at = strstr(line, label);
    return at ? read_count(at + strlen(label), NULL) : otherwise;
}

static int int_after(const char *line, const char *label, int otherwise)
{
    gint64 count = count_after(line, label, otherwise);
    return (int)MIN(count, G_MAXINT);
}

/* "corp: 12/345b", or the same in Kb or Mb. */
static void read_corpus(FuzzerStatus *status, const char *line)
{
    const char *at = strstr(line, " corp: ");
    const char *slash = at ? strchr(at, '/') : NULL;
    if (!slash)
        return;
    char *unit = NULL;
    gint64 size = read_count(slash + 1, &unit);
    status->corpus_files = int_after(at, " corp: ", 0);
    status->corpus_bytes = size << (*unit == 'M' ? 20 : *unit == 'K' ? 10 : 0);
}

/* "#267\tNEW    cov: 4 ft: 4 corp: 3/9b lim: 6 exec/s: 0 rss: 32Mb L: 6/6 MS: ..." */
static void read_event(FuzzerStatus *status, const char *line)
{
    char *event = NULL;
    gint64 executions = read_count(line + 1, &event);
    if (*event != '\t' || !strstr(event, " exec/s: "))
        return;
    status->executing = true;
    status->executions = executions;
    status->edges = int_after(event, " cov: ", status->edges);
    status->features = int_after(event, " ft: ", status->features);
    status->rss_mb = int_after(event, " rss: ", status->rss_mb);
    read_corpus(status, event);
    status->seeded |= g_str_has_prefix(event, "\tINITED");
    status->done |= g_str_has_prefix(event, "\tDONE");
    if (!status->seeded || g_str_has_prefix(event, "\tINITED"))
        status->seed_edges = status->edges;
}

static void read_statistic(FuzzerStatus *status, const char *line)
{
    status->executions = count_after(line, "::number_of_executed_units:", status->executions);
    status->rss_mb = int_after(line, "::peak_rss_mb:", status->rss_mb);
    status->executing |= status->executions > 0;
}

static void read_notice(FuzzerStatus *status, const char *line)
{
    if (g_str_has_prefix(line, "INFO: Loaded ") && strstr(line, " inline 8-bit counters)"))
        status->edges_total = int_after(line, "(", 0);
    /* libFuzzer prints one of these right after it has run the empty input. */
    status->executing |= g_str_has_prefix(line, "INFO: seed corpus: ") ||
                         g_str_has_prefix(line, "INFO: A corpus is not provided");
}

/* "==harness== ran 5120 inputs in 250000 us" */
static void read_tally(FuzzerStatus *status, const char *line)
{
    status->executing = true;
    status->executions = count_after(line, " ran ", 0);
    status->tallied_cpu_sec = (double)count_after(line, " in ", 0) / G_USEC_PER_SEC;
}

/* The shell's `times` prints user and system time, "0m1.250s 0m0.030s", the children's last. */
static void read_times(FuzzerStatus *status, const char *line)
{
    double total = 0;
    char *at = (char *)line;
    for (int i = 0; i < 2; i++) {
        gint64 minutes = read_count(at, &at);
        if (*at != 'm' || !g_ascii_isdigit(at[1]))
            return;
        total += 60 * (double)minutes + g_ascii_strtod(at + 1, &at);
        if (*at++ != 's')
            return;
    }
    if (!*at)
        status->cpu_sec = MIN(total, (double)MAX_COUNT);
}

void status_read_line(FuzzerStatus *status, const char *line)
{
    if (line[0] == '#' && g_ascii_isdigit(line[1]))
        read_event(status, line);
    else if (g_str_has_prefix(line, "stat::"))
        read_statistic(status, line);
    else if (g_str_has_prefix(line, "INFO: "))
        read_notice(status, line);
    else if (g_str_has_prefix(line, STATUS_MARK "ran "))
        read_tally(status, line);
    else if (g_ascii_isdigit(line[0]))
        read_times(status, line);
}
