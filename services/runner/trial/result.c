#include "runner/trial/result.h"

#include "base/clock.h"
#include "base/text.h"
#include "constraints/constraints.h"
#include "crash/history.h"
#include "crash/identity.h"
#include "sandbox/sandbox.h"
#include "workflow/crashes.h"
#include "workspace/corpus.h"

#include <math.h>
#include <string.h>

#define MAX_CRASHES 200
#define MAX_OPERATIONS 20000
#define MAX_NAME_BYTES 200
#define MAX_REASON_CHARACTERS 400
#define MAX_EXECUTIONS 1e12

static char *sentence_of(const Json *row, const char *key)
{
    return g_strdelimit(text_printable(json_get_text(row, key), -1, MAX_REASON_CHARACTERS), "\n\t",
                        ' ');
}

int result_take_constraints(const Step *step, const Json *result, Json *constraints)
{
    int added = 0;
    json_each (given, json_get(result, "constraints")) {
        const char *operation = json_get_text(given, "operation");
        const char *argument = json_get_text(given, "argument");
        if (!constraints_check_row(given, NULL) || strlen(operation) > MAX_NAME_BYTES ||
            strlen(argument) > MAX_NAME_BYTES)
            continue;
        g_autoptr(Json) row = json_copy(given);
        g_autofree char *because = sentence_of(row, "because");
        if (*because)
            json_set_text(row, "because", because);
        if (!constraints_add(constraints, row))
            continue;
        added++;
        step_log(step, LEVEL_INFO, CATEGORY_JOB, "new constraint: %s%s%s %s%s%s", operation,
                 *argument ? " " : "", argument, json_get_text(row, "rule"), *because ? ": " : "",
                 because);
    }
    return added;
}

/* As libFuzzer would have named it. */
static char *artifact_name(const Report *report, const GString *input)
{
    const char *prefix = g_str_equal(report->kind, KIND_LEAK)            ? "leak"
                         : g_str_equal(report->kind, KIND_TIMEOUT)       ? "timeout"
                         : g_str_equal(report->kind, KIND_OUT_OF_MEMORY) ? "oom"
                                                                         : "crash";
    g_autofree char *hash = corpus_name(input->str, input->len);
    return g_strconcat(prefix, "-", hash, NULL);
}

static Json *add_crash(Json *crashes, const Json *given, const char *signature)
{
    Json *row = json_append(crashes, json_object());
    json_set_text(row, "signature", signature);
    json_set_text(row, "artifact", "");
    json_set_bool(row, "cured", json_get_bool(given, "cured"));
    json_set_bool(row, FACT_INCURABLE, json_get_bool(given, "stays"));
    return row;
}

/* The signature is the log's, so that triage is sure to find a report that matches it. */
static bool take_crash(const Step *step, const Fuzzer *fuzzer, const Json *given, const Folder *out,
                       Json *crashes, GError **error)
{
    g_autofree char *file = g_path_get_basename(json_get_text(given, "file"));
    g_autofree char *log_file = g_strconcat(file, FUZZER_LOG_SUFFIX, NULL);
    g_autoptr(GString) input = folder_read(out, file, FUZZER_MAX_ARTIFACT_BYTES, NULL);
    g_autoptr(GString) log = folder_read_tail(out, log_file, SANDBOX_MAX_OUTPUT_BYTES, NULL);
    g_autoptr(Report) report = input && log ? report_parse(log->str, fuzzer->harness) : NULL;
    if (!report) {
        const char *claimed = json_get_text(given, "signature");
        if (*state_crash(step->state, claimed)->name)
            add_crash(crashes, given, claimed);
        else
            step_log(step, LEVEL_WARN, CATEGORY_JOB, "the trial has no report of this crash: %s",
                     claimed);
        return true;
    }

    /* One input can crash in two ways, before and after a new constraint. */
    g_autofree char *name = artifact_name(report, input);
    g_autofree char *path = g_strdup_printf("crashes/%d/%s", json_length(crashes) + 1, name);
    g_autofree char *log_path = g_strconcat(path, FUZZER_LOG_SUFFIX, NULL);
    g_autofree char *artifact = g_build_filename(step->own_path, path, NULL);
    g_autofree char *signature = identity_signature(report);
    g_autofree char *history = g_strconcat(file, HISTORY_SUFFIX, NULL);
    Json *row = add_crash(crashes, given, signature);
    json_set_text(row, "artifact", artifact);
    if (!json_get_bool(row, "cured") && !crashes_are_settled(step->state, signature))
        step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s crashed: %s", fuzzer->name, signature);
    return folder_write(step->own, path, input->str, input->len, 0644, error) &&
           folder_write(step->own, log_path, log->str, log->len, 0644, error) &&
           history_keep(out, history, step->own, path, error);
}

bool result_take_crashes(const Step *step, const Fuzzer *fuzzer, const Json *result,
                         const Folder *out, Json *facts, GError **error)
{
    Json *crashes = json_ensure_array(facts, "crashes");
    int count = 0;
    json_each (given, json_get(result, "crashes")) {
        if (++count > MAX_CRASHES)
            break;
        if (!take_crash(step, fuzzer, given, out, crashes, error))
            return false;
    }
    step_name_copy(step, crashes);
    return true;
}

static void add_operations(Json *names, GHashTable *listed, const Json *from)
{
    json_each (item, from) {
        const char *name = json_text(item);
        if (g_hash_table_size(listed) < MAX_OPERATIONS && *name && strlen(name) <= MAX_NAME_BYTES &&
            g_hash_table_add(listed, (char *)name))
            json_append(names, json_string(name));
    }
}

static double number_within(const Json *result, const char *key, double least, double most)
{
    return fmin(fmax(json_get_number(result, key), least), most);
}

void result_take_figures(const Step *step, const Json *result, double began_at, Json *facts)
{
    double now = clock_unix();
    json_set_number(facts, "executions",
                    floor(number_within(result, "executions", 0, MAX_EXECUTIONS)));
    json_set_number(facts, "cpu_sec", number_within(result, "cpu_sec", 0, now - began_at));
    if (json_get_number(result, "first_execution_at") > 0)
        json_set_number(facts, "first_execution_at",
                        number_within(result, "first_execution_at", began_at, now));
    Json *completed = json_ensure_array(facts, "completed");
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    add_operations(completed, listed, step->state->operations.completed);
    add_operations(completed, listed, json_get(result, "completed"));
}
