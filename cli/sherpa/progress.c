#include "sherpa/progress.h"

#include <math.h>
#include <string.h>

#define BAR_CELLS 24

char *progress_clock(double seconds)
{
    int whole = (int)fmax(seconds, 0);
    return whole < 3600
               ? g_strdup_printf("%d:%02d", whole / 60, whole % 60)
               : g_strdup_printf("%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
}

char *progress_name(const Json *job)
{
    char *name = g_path_get_basename(json_get_text(job, "repo"));
    if (g_str_has_suffix(name, ".git"))
        name[strlen(name) - strlen(".git")] = '\0';
    return name;
}

int progress_findings(const Json *job)
{
    int count = 0;
    json_each (finding, json_get(job, "findings"))
        count += !json_get_bool(finding, "repaired");
    return count;
}

/* By fuzzer: its turns that run side by side share their edges, and their speeds add up. */
static Json *merge_turns(const Json *job)
{
    Json *fuzzers = json_object();
    json_each (step, json_get(job, "steps")) {
        const Json *progress = json_get(step, "progress");
        if (!json_get(progress, "fuzzer"))
            continue;
        Json *sum = json_ensure_object(fuzzers, json_get_text(progress, "fuzzer"));
        json_add_number(sum, "slots", 1);
        json_add_number(sum, "execs_per_sec", json_get_number(progress, "execs_per_sec"));
        json_set_number(sum, "edges_total", json_get_number(progress, "edges_total"));
        json_set_number(sum, "edges",
                        fmax(json_get_number(sum, "edges"), json_get_number(progress, "edges")));
    }
    return fuzzers;
}

GStrv progress_fuzzers(const Json *job)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    g_autoptr(Json) fuzzers = merge_turns(job);
    json_each (fuzzer, fuzzers) {
        double edges = json_get_number(fuzzer, "edges");
        double total = json_get_number(fuzzer, "edges_total");
        g_autofree char *coverage =
            total > 0 ? g_strdup_printf("%3.0f%% (%.0f edges)", 100 * edges / total, edges)
                      : g_strdup_printf("%.0f edges", edges);
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "  %-28s  coverage %s  %.0f exec/s", json_key(fuzzer), coverage,
                        json_get_number(fuzzer, "execs_per_sec"));
        if (json_get_int(fuzzer, "slots") > 1)
            g_string_append_printf(line, " on %d cores", json_get_int(fuzzer, "slots"));
        g_strv_builder_add(lines, line->str);
    }
    return g_strv_builder_end(lines);
}

static void append_budget(GString *line, const Json *job)
{
    double spent = json_get_number(job, "spent_sec");
    double total = json_get_number(job, "total_sec");
    g_autofree char *spent_clock = progress_clock(spent);
    g_autofree char *total_clock = progress_clock(total);
    if (total <= 0) {
        g_string_append_printf(line, "%s, no limit", spent_clock);
        return;
    }
    for (int cell = 0; cell < BAR_CELLS; cell++)
        g_string_append(line, cell < round(BAR_CELLS * spent / total) ? "█" : "░");
    g_string_append_printf(line, " %s / %s", spent_clock, total_clock);
}

GStrv progress_block(const Json *job)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    const Json *step = json_first(json_get(job, "steps"));
    if (step) {
        g_autofree char *name = progress_name(job);
        g_autoptr(GString) head = g_string_new(NULL);
        g_string_printf(head, "%s  %-10s  ", name, json_get_text(step, "node"));
        append_budget(head, job);
        int findings = progress_findings(job);
        if (findings > 0)
            g_string_append_printf(head, "  %d finding%s", findings, findings == 1 ? "" : "s");
        g_strv_builder_add(lines, head->str);
        g_auto(GStrv) fuzzers = progress_fuzzers(job);
        g_strv_builder_addv(lines, (const char **)fuzzers);
    }
    return g_strv_builder_end(lines);
}

static char *workflow_line(const char *text, bool beside_block)
{
    const char *duration = g_strrstr(text, " dt=");
    if (!g_str_has_prefix(text, "<- ") || !duration)
        return beside_block ? NULL : g_strdup(text);

    const char *node = text + strlen("<- ");
    int node_length = (int)strcspn(node, " ");
    const char *words = node + node_length + 1;
    bool ok = g_str_has_prefix(words, "ok");
    bool is_told_later = !ok || g_str_has_prefix(node, "summary");
    if (!beside_block)
        return is_told_later
                   ? g_strdup_printf("<- %.*s %s%s", node_length, node, ok ? "ok" : "err", duration)
                   : g_strdup(text);
    words += strlen("ok");
    return g_strdup_printf("%s %-10.*s %7s %.*s", ok ? "✓" : "✗", node_length, node,
                           duration + strlen(" dt="), is_told_later ? 0 : (int)(duration - words),
                           words);
}

char *progress_log_line(const Json *line, bool beside_block)
{
    const char *text = json_get_text(line, "line");
    const char *level = json_get_text(line, "level");
    if (g_str_has_prefix(text, "[wf ") && strstr(text, "] "))
        return workflow_line(strstr(text, "] ") + strlen("] "), beside_block);
    if (g_str_equal(level, "warn"))
        return g_strconcat("warning: ", text, NULL);
    return beside_block || g_str_equal(level, "error") ? NULL : g_strdup(text);
}
