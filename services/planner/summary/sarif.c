#include "planner/summary/sarif.h"

#include "base/filename.h"
#include "base/markdown.h"
#include "base/text.h"
#include "planner/summary/findings.h"

#include <string.h>

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

typedef struct {
    const char *severity;
    const char *level;
    const char *score; /* GitHub ranks alerts by this, and may fail a check for it; or NULL */
} Grade;

static const Grade *grade_of(const Json *finding)
{
    static const Grade grades[] = {
        {"high", "error", "8.0"}, {"medium", "error", "5.5"}, {"low", "warning", "3.0"}};
    static const Grade possible = {"", "note", NULL};
    if (finding_has_verdict(finding, VERDICT_POSSIBLE))
        return &possible;
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(grades) &&
           !g_str_equal(grades[i].severity, json_get_text(finding, "severity")))
        i++;
    return &grades[i];
}

/* In a message, braces make a placeholder. `quoted` has the characters that need a backslash. */
static char *escape(const char *text, const char *quoted)
{
    GString *escaped = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (strchr("{}", *at) || strchr(quoted, *at))
            g_string_append_c(escaped, strchr("{}", *at) ? *at : '\\');
        g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, false);
}

/* Square brackets would make a link. */
static void set_message(Json *parent, const char *key, const char *text)
{
    g_autofree char *escaped = escape(text, "[]\\");
    json_set_text(json_ensure_object(parent, key), "text", escaped);
}

/* Of a finding or a frame. */
static Json *location_of(const Json *place)
{
    Json *location = json_object();
    g_autofree char *file = filename_bytes(json_get_text(place, "file"));
    g_autofree char *uri = g_uri_escape_string(file, "/", false);
    Json *physical = json_ensure_object(location, "physicalLocation");
    Json *artifact = json_ensure_object(physical, "artifactLocation");
    json_set_text(artifact, "uri", uri);
    json_set_text(artifact, "uriBaseId", "SRCROOT");
    if (json_get_int(place, "line") > 0)
        json_set_number(json_ensure_object(physical, "region"), "startLine",
                        json_get_int(place, "line"));
    Json *logical = json_append(json_ensure_array(location, "logicalLocations"), json_object());
    json_set_text(logical, "fullyQualifiedName", json_get_text(place, "function"));
    json_set_text(logical, "kind", "function");
    return location;
}

/* A source that the build generates is the library's too, but the repository does not have it. */
static bool is_in_repository(const Json *frame)
{
    return g_str_equal(json_get_text(frame, "owner"), "library") &&
           !g_str_has_prefix(json_get_text(frame, "file"), "../");
}

static const Json *place_of(const Json *finding, const Json *detail)
{
    json_each (frame, json_get(detail, "stack")) {
        if (is_in_repository(frame))
            return frame;
    }
    return finding;
}

static void add_stacks(Json *result, const Json *detail)
{
    for (const FindingStack *kind = findings_stacks(); kind->key; kind++) {
        g_autoptr(Json) stack = json_object();
        set_message(stack, "message", kind->title);
        json_each (frame, json_get(detail, kind->key)) {
            if (is_in_repository(frame))
                json_set(json_append(json_ensure_array(stack, "frames"), json_object()), "location",
                         location_of(frame));
        }
        if (json_get(stack, "frames"))
            json_append(json_ensure_array(result, "stacks"), g_steal_pointer(&stack));
    }
}

/*
 * Reading and writing past a buffer are one kind but two weaknesses, so a rule is of both. A rule
 * also has the score, so possible bugs need their own.
 */
static char *add_rule(Json *rules, const Json *finding, const Json *detail)
{
    const char *kind = json_get_text(finding, "kind");
    const char *cwe = json_get_text(finding, "cwe");
    bool is_possible = finding_has_verdict(finding, VERDICT_POSSIBLE);
    g_autofree char *title = g_strconcat(is_possible ? "possible " : "", kind, NULL);
    char *id = g_strconcat(is_possible ? "possible/" : "", kind, "/", cwe, NULL);
    json_each (rule, rules) {
        if (g_str_equal(json_get_text(rule, "id"), id))
            return id;
    }
    Json *rule = json_append(rules, json_object());
    json_set_text(rule, "id", id);
    set_message(rule, "shortDescription", title);
    set_message(rule, "fullDescription", detail ? json_get_text(detail, "meaning") : kind);
    json_set_text(json_ensure_object(rule, "defaultConfiguration"), "level",
                  grade_of(finding)->level);
    g_autofree char *lower_cwe = g_ascii_strdown(cwe, -1);
    g_autofree char *tag = g_strconcat("external/cwe/", lower_cwe, NULL);
    Json *properties = json_ensure_object(rule, "properties");
    json_set(properties, "tags", json_from_strv((char *[]){"security", tag, NULL}));
    if (grade_of(finding)->score)
        json_set_text(properties, "security-severity", grade_of(finding)->score);
    return id;
}

/* A result's message, in both of its forms. */
typedef struct {
    GString *text, *markdown;
} Message;

static void G_GNUC_PRINTF(2, 3) add_prose(Message message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prose = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append_printf(message.text, "%s\n\n", prose);
    markdown_text(message.markdown, prose);
    g_string_append(message.markdown, "\n\n");
}

static void add_code(Message message, const char *code)
{
    g_string_append_printf(message.text, "%s%s", code,
                           g_str_has_suffix(code, "\n") ? "\n" : "\n\n");
    markdown_block(message.markdown, code);
}

static void add_assumption(Message message, const Json *finding)
{
    add_prose(message, "It is a bug if this holds: %s", json_get_text(finding, "assumption"));
    for (const Settlement *way = findings_settlements(); way->key; way++) {
        if (!*json_get_text(finding, way->key))
            continue;
        g_autofree char *line = g_strconcat("- ", json_get_text(finding, way->key), NULL);
        add_prose(message, "%s, add to the constraints in .sherpa.yaml:", way->condition);
        add_code(message, line);
    }
}

/* Its first line has the id, so that it can be pasted as a suppression. */
static void describe(Json *result, const Json *finding, const Json *detail)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) markdown = g_string_new(NULL);
    Message message = {text, markdown};
    bool is_possible = finding_has_verdict(finding, VERDICT_POSSIBLE);
    g_autofree char *program = finding_program_text(detail);
    add_prose(message, "%s%s in %s, finding %s.%s", is_possible ? "Possible " : "",
              json_get_text(finding, "kind"), json_get_text(finding, "function"),
              json_get_text(finding, "id"), program ? " This program shows it:" : "");
    if (program)
        add_code(message, program);
    if (is_possible)
        add_assumption(message, finding);
    g_autofree char *advice =
        g_strdup_printf("To see it again, run `sherpa reproduce %s` in the output folder.",
                        json_get_text(finding, "dir"));
    set_message(result, "message", g_string_append(text, advice)->str);
    g_autofree char *formatted = escape(g_string_append(markdown, advice)->str, "");
    json_set_text(json_get(result, "message"), "markdown", formatted);

    Json *properties = json_ensure_object(result, "properties");
    const char *const *keys = STRINGS("verdict", "program", "assumption", "if_true", "if_false");
    for (; *keys; keys++)
        json_set_text(properties, *keys, json_get_text(finding, *keys));
}

static Json *result_of(const Json *finding, const Json *detail, const char *rule)
{
    Json *result = json_object();
    json_set_text(result, "ruleId", rule);
    json_set_text(result, "level", grade_of(finding)->level);
    describe(result, finding, detail);
    json_append(json_ensure_array(result, "locations"), location_of(place_of(finding, detail)));
    json_set_text(json_ensure_object(result, "partialFingerprints"), "sherpaFinding/v1",
                  json_get_text(finding, "id"));
    json_set_number(result, "occurrenceCount", MAX(json_get_int(finding, "hits"), 1));
    add_stacks(result, detail);

    Json *suppressions = json_ensure_array(result, "suppressions");
    if (finding_has_verdict(finding, VERDICT_SUPPRESSED)) {
        Json *suppression = json_append(suppressions, json_object());
        json_set_text(suppression, "kind", "external");
        json_set_text(suppression, "justification", json_get_text(finding, "reason"));
    }
    return result;
}

static void notify(Json *invocation, const char *level, const char *text)
{
    Json *notice =
        json_append(json_ensure_array(invocation, "toolExecutionNotifications"), json_object());
    json_set_text(notice, "level", level);
    set_message(notice, "message", text);
}

/*
 * A reader must not take a job that failed for one that found nothing. A crash with no verdict has
 * no place in the source yet, so it is a notification and not a result.
 */
static Json *invocation_of(const Json *summary)
{
    const char *failure = json_get_text(summary, "last_error");
    Json *invocation = json_object();
    json_set_bool(invocation, "executionSuccessful", !*failure);
    if (*failure)
        notify(invocation, "error", failure);
    json_each (crash, json_get(summary, "untriaged")) {
        g_autofree char *text =
            g_strdup_printf("a crash waits for triage: %s, input %s",
                            json_get_text(crash, "signature"), json_get_text(crash, "input"));
        notify(invocation, "error", text);
    }
    json_each (warning, json_get(summary, "warnings"))
        notify(invocation, "warning", json_text(warning));
    return invocation;
}

Json *sarif_log(const Json *summary, const Json *details, bool has_baseline)
{
    Json *log = json_object();
    json_set_text(log, "$schema", SCHEMA);
    json_set_text(log, "version", "2.1.0");
    Json *run = json_append(json_ensure_array(log, "runs"), json_object());
    Json *driver = json_ensure_object(json_ensure_object(run, "tool"), "driver");
    json_set_text(driver, "name", "Sherpa");
    json_set_text(driver, "version", SHERPA_VERSION);
    json_append(json_ensure_array(run, "invocations"), invocation_of(summary));

    Json *rules = json_ensure_array(driver, "rules");
    Json *results = json_ensure_array(run, "results");
    json_each (finding, json_get(summary, "findings")) {
        if (!finding_is_reported(finding) && !finding_has_verdict(finding, VERDICT_SUPPRESSED))
            continue;
        const Json *detail = json_get(details, json_get_text(finding, "id"));
        g_autofree char *rule = add_rule(rules, finding, detail);
        Json *result = json_append(results, result_of(finding, detail, rule));
        if (has_baseline)
            json_set_text(result, "baselineState",
                          json_get_bool(finding, "known") ? "unchanged" : "new");
    }
    return log;
}
