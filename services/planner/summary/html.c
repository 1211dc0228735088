#include "planner/summary/html.h"

#include "base/text.h"
#include "planner/summary/annotation.h"
#include "planner/summary/findings.h"
#include "planner/summary/tally.h"

#include <stdarg.h>

/* More would make the page slow to open. coverage/annotated/ has the rest. */
#define MAX_SOURCE_LINES 40000
#define MAX_FRAMES 10
#define FRAMES_WITH_SOURCE 3
#define MAX_CALLS 40

extern const char embedded_report_html_in[];

/*
 * The only way into the page. In `markup`, "$t" stands for a string, which is escaped for an
 * element or a quoted attribute; "$n" for a double as a whole number; and "$f" for one to a tenth.
 */
static void put(GString *page, const char *markup, ...)
{
    va_list values;
    va_start(values, markup);
    for (const char *at = markup; *at; at++) {
        if (*at != '$') {
            g_string_append_c(page, *at);
        } else if (*++at == 't') {
            g_autofree char *printable = text_printable(va_arg(values, const char *), -1, G_MAXINT);
            g_autofree char *escaped = g_markup_escape_text(printable, -1);
            g_string_append(page, escaped);
        } else {
            g_string_append_printf(page, "%.*f", *at == 'f', va_arg(values, double));
        }
    }
    va_end(values);
}

static void add_head(GString *page, const Json *summary, const char *name)
{
    const char *message = json_get_text(summary, "message");
    const char *failure = json_get_text(summary, "last_error");
    put(page, "<h1>$t</h1><p class=dim>$t <code>$t</code></p>\n", name,
        json_get_text(summary, "repo_url"), json_get_text(summary, "commit"));
    if (!g_str_equal(message, failure))
        put(page, "<p class=\"banner $t\">$t</p>\n", json_get_text(summary, "status"), message);
    if (*failure)
        put(page, "<p class=\"banner error\">The job failed: $t</p>\n", failure);
    json_each (warning, json_get(summary, "warnings"))
        put(page, "<p class=\"banner error\">Warning: $t</p>\n", json_text(warning));
    if (*json_get_text(summary, "low_coverage"))
        put(page, "<p class=\"banner error\">Coverage is low: $t</p>\n",
            json_get_text(summary, "low_coverage"));
    json_each (unmatched, json_get(summary, "unmatched"))
        put(page, "<p class=\"banner error\">Without effect: $t</p>\n", json_text(unmatched));

    double executions = json_get_number(summary, "executions");
    const Json *findings = json_get(summary, "findings");
    put(page, "<dl><div><dt>Bugs<dd>$n</div><div><dt>Possible<dd>$n</div>",
        (double)findings_count(findings, VERDICT_BUG),
        (double)findings_count(findings, VERDICT_POSSIBLE));
    json_each (unit, json_get(summary, "coverage")) {
        double covered = json_get_number(unit, "covered");
        double total = json_get_number(unit, "total");
        if (total > 0)
            put(page, "<div><dt>$t<dd>$f% <small>$n of $n</small></div>", json_key(unit),
                tally_percent(covered, total), covered, total);
    }
    put(page, "<div><dt>Executions<dd>$n</div><div><dt>Time<dd>$n s</div></dl>\n", executions,
        json_get_number(json_get(summary, "timing"), "total_sec"));
}

static void add_source_line(GString *page, const char *class, double number, const char *text)
{
    put(page, "<span class=\"$t\"><i>$n</i>$t</span>", class, number, text);
}

static void add_stack(GString *page, const char *title, const Json *frames)
{
    int shown = 0;
    json_each (frame, frames) {
        const char *owner = json_get_text(frame, "owner");
        if (g_str_equal(owner, "system"))
            continue;
        if (shown++ == 0)
            put(page, "<h3>$t</h3>", title);
        g_autofree char *location = finding_location(frame);
        bool is_harness = g_str_equal(owner, "harness");
        put(page, "<p class=frame><code>$t</code> <span class=dim>$t$t</span></p>",
            json_get_text(frame, "function"), location, is_harness ? ", the harness" : "");
        if (shown <= FRAMES_WITH_SOURCE && json_first(json_get(frame, "source"))) {
            put(page, "<pre class=source>");
            json_each (line, json_get(frame, "source")) {
                bool is_own = json_get_int(line, "line") == json_get_int(frame, "line");
                add_source_line(page, is_own ? "missed" : "", json_get_number(line, "line"),
                                json_get_text(line, "text"));
            }
            put(page, "</pre>\n");
        }
        if (shown == MAX_FRAMES || (is_harness && shown > 1))
            break;
    }
}

static void add_calls(GString *page, const Json *calls)
{
    int skipped = MAX(json_length(calls) - MAX_CALLS, 0);
    if (!json_first(calls))
        return;
    put(page, "<h3>Calls</h3><ol start=$n>", skipped + 1.0);
    json_each (call, calls) {
        if (skipped-- > 0)
            continue;
        const char *prototype = json_get_text(call, "prototype");
        put(page, "<li><code>$t</code>", *prototype ? prototype : json_get_text(call, "function"));
        if (json_get_int(call, "times") > 1)
            put(page, ", $n times", json_get_number(call, "times"));
    }
    put(page, "</ol>\n");
}

static void add_evidence(GString *page, const Json *detail)
{
    for (const FindingStack *stack = findings_stacks(); stack->key; stack++)
        add_stack(page, stack->title, json_get(detail, stack->key));
    if (!finding_program_name(detail))
        add_calls(page, json_get(detail, "calls"));
    double size = json_get_number(detail, "input_bytes");
    put(page, "<h3>Input, $n byte$t</h3>", size, size == 1 ? "" : "s");
    if (size > 0)
        put(page, "<pre>$t$t</pre>", json_get_text(detail, "dump"),
            size > TEXT_DUMP_BYTES ? "…" : "");
    put(page, "<details><summary>The sanitizer's report</summary><pre>$t</pre></details>\n",
        json_get_text(detail, "report"));
}

static void add_finding(GString *page, const Json *finding, const Json *details,
                        const char *open_id)
{
    const char *id = json_get_text(finding, "id");
    const Json *detail = json_get(details, id);
    bool is_bug = finding_has_verdict(finding, VERDICT_BUG);
    const char *label = json_get_text(finding, is_bug ? "severity" : "verdict");
    g_autofree char *location = finding_location(finding);
    put(page,
        "<details class=card id=\"$t\"$t><summary><b class=\"tag $t\">$t</b> <b>$t</b> in "
        "<code>$t</code> <span class=dim>$t$t</span></summary>\n",
        id, g_str_equal(id, open_id) ? " open" : "", label, label, json_get_text(finding, "kind"),
        json_get_text(finding, "function"), location, finding_standing(finding));
    g_autofree char *program = finding_program_text(detail);
    if (program)
        put(page,
            "<p class=dim><code>$t</code> has been compiled, and crashes in the same way.</p>"
            "<pre>$t</pre>\n",
            json_get_text(finding, "program"), program);
    put(page, "<p>$t $t</p><p class=dim><code>$t</code> · $t · found by $t · met $n×</p>",
        json_get_text(detail, "meaning"), json_get_text(finding, "reason"), id,
        json_get_text(finding, "cwe"), json_get_text(finding, "fuzzer"),
        json_get_number(finding, "hits"));
    put(page, "<pre>sherpa reproduce $t</pre>\n", json_get_text(finding, "dir"));
    const char *patch = json_get_text(json_get(finding, "patch"), "path");
    if (*patch)
        put(page, "<p>A patch is proposed in <code>$t</code>.</p>", patch);
    if (detail)
        add_evidence(page, detail);
    put(page, "</details>\n");
}

static void add_assumption(GString *page, const Json *group, const Json *details,
                           const char *open_id)
{
    put(page, "<section class=assumption><h3>$t</h3>\n", json_get_text(group, "assumption"));
    json_each (finding, json_get(group, "findings"))
        add_finding(page, finding, details, open_id);
    for (const Settlement *way = findings_settlements(); way->key; way++) {
        json_each (item, json_get(group, way->key))
            put(page, "<p>$t: <code>- $t</code></p>", way->condition, json_text(item));
    }
    put(page, "</section>\n");
}

static void add_findings(GString *page, const Json *findings, const Json *details)
{
    const Json *first = json_first(findings);
    const char *open_id = finding_is_reported(first) ? json_get_text(first, "id") : "";
    if (findings_count(findings, VERDICT_BUG) > 0)
        put(page, "<h2>Bugs</h2>\n");
    json_each (finding, findings) {
        if (finding_has_verdict(finding, VERDICT_BUG))
            add_finding(page, finding, details, open_id);
    }

    g_autoptr(Json) groups = findings_by_assumption(findings);
    if (json_first(groups))
        put(page, "<h2>Possible bugs</h2><p class=dim>Each is a bug if the assumption above it "
                  "holds. A line under <code>constraints</code> in <code>.sherpa.yaml</code> "
                  "settles that.</p>\n");
    json_each (group, groups)
        add_assumption(page, group, details, open_id);

    int others = 0;
    json_each (finding, findings) {
        if (finding_is_reported(finding))
            continue;
        if (others++ == 0)
            put(page, "<h2>Crashes that are not counted as bugs</h2>\n");
        add_finding(page, finding, details, open_id);
    }
}

static void add_untriaged(GString *page, const Json *crashes)
{
    if (json_first(crashes))
        put(page, "<h2>Crashes that wait for triage</h2><p class=dim>Each may be a bug. "
                  "<code>sherpa resume</code> judges them.</p>\n");
    json_each (crash, crashes) {
        put(page, "<div class=card><b>$t</b><p class=dim>found by $t · <code>$t</code></p>",
            json_get_text(crash, "signature"), json_get_text(crash, "fuzzer"),
            json_get_text(crash, "input"));
        if (*json_get_text(crash, "error"))
            put(page, "<p>Its triage failed: $t</p>", json_get_text(crash, "error"));
        put(page, "</div>\n");
    }
}

static void add_annotated_source(GString *page, const Annotation *annotation)
{
    put(page, "<pre class=source>");
    for (guint i = 0; i < annotation->coverage->len; i++) {
        LineCoverage line = g_array_index(annotation->coverage, LineCoverage, i);
        g_autofree char *code = annotation_line(annotation, i);
        const char *if_run = line.is_partly ? "partly" : "ran";
        add_source_line(page,
                        line.count > 0    ? if_run
                        : line.count == 0 ? "missed"
                                          : "",
                        i + 1, code);
    }
    put(page, "</pre>");
}

static void add_coverage(GString *page, const GPtrArray *annotations)
{
    put(page, "<h2>Coverage</h2>");
    put(page, annotations->len == 0
                  ? "<p>It was not measured.</p>\n"
                  : "<p class=dim>The files with the most lines that never ran come first. A line "
                    "<span class=ran>ran</span>, <span class=partly>has a branch that was never "
                    "taken</span>, or <span class=missed>never ran</span>.</p>\n");
    guint room = MAX_SOURCE_LINES;
    for (guint i = 0; i < annotations->len; i++) {
        const Annotation *annotation = annotations->pdata[i];
        double covered = annotation->covered;
        double total = annotation->total;
        put(page,
            "<details class=card><summary><meter max=$n value=$n></meter> <code>$t</code> "
            "<span class=dim>$f%, $n of $n lines</span></summary>",
            total, covered, annotation->file, tally_percent(covered, total), covered, total);
        if (annotation->coverage->len <= room) {
            room -= annotation->coverage->len;
            add_annotated_source(page, annotation);
        } else {
            put(page, "<p>See <code>coverage/annotated/$t.txt</code>.</p>", annotation->file);
        }
        put(page, "</details>\n");
    }
}

static void add_fuzzers(GString *page, const Json *rows)
{
    if (!json_first(rows))
        return;
    put(page, "<h2>Fuzzers</h2><div class=wide><table><tr><th>Fuzzer<th>CPU, s<th>Executions"
              "<th>Edges<th>Corpus<th>Retired");
    json_each (row, rows) {
        put(page, "\n<tr><td><code>$t</code><td>$f<td>$n<td>$n<td>$n<td>$t",
            json_get_text(row, "fuzzer"), json_get_number(row, "cpu_sec"),
            json_get_number(row, "final_iteration"), json_get_number(row, "final_cov"),
            json_get_number(row, "corpus_files"),
            json_get_text(row, *json_get_text(row, "error") ? "error" : "retired"));
    }
    put(page, "</table></div>\n");
}

char *html_report(const Json *summary, const Json *details, const GPtrArray *annotations,
                  GError **error)
{
    g_autofree char *name = g_path_get_basename(json_get_text(summary, "repo_url"));
    g_autoptr(GString) title = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    put(title, "$t", name);
    add_head(body, summary, name);
    add_findings(body, json_get(summary, "findings"), details);
    add_untriaged(body, json_get(summary, "untriaged"));
    add_coverage(body, annotations);
    add_fuzzers(body, json_get(summary, "run_details"));
    return text_expand(embedded_report_html_in, STRINGS("title", title->str, "body", body->str),
                       error);
}
