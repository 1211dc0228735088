#include "workflow/node.h"

#include "base/text.h"

static const char *const node_names[NODE_COUNT + 1] = {
    [NODE_INIT] = "init",       [NODE_PREPARE] = "prepare",
    [NODE_PLAN] = "plan",       [NODE_SYNTHESIZE] = "synthesize",
    [NODE_BUILD] = "build",     [NODE_FIX_BUILD] = "fix_build",
    [NODE_OBSERVE] = "observe", [NODE_TRIAL] = "trial",
    [NODE_RUN] = "run",         [NODE_TRIAGE] = "triage",
    [NODE_MEASURE] = "measure", [NODE_FIX_CRASH] = "fix_crash",
    [NODE_CHECK] = "check",     [NODE_SUMMARY] = "summary",
};

static const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_OK] = "ok",
    [OUTCOME_BUILD_FAILED] = "build_failed",
    [OUTCOME_UNREPAIRED] = "unrepaired",
    [OUTCOME_FUZZER_FAILED] = "fuzzer_failed",
    [OUTCOME_ERROR] = "error",
    [OUTCOME_CANCELLED] = "cancelled",
};

const char *node_name(Node node)
{
    return node_names[node];
}

bool node_parse(const char *name, Node *node, GError **error)
{
    int index = text_index(node_names, name);
    if (index < 0)
        return fail(error, FAULT_INVALID, "there is no node called \"%s\"", name);
    *node = (Node)index;
    return true;
}

const char *outcome_name(OutcomeKind kind)
{
    return outcome_names[kind];
}

bool outcome_set(Outcome *outcome, OutcomeKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(outcome->message);
    outcome->message = message;
    outcome->kind = kind;
    return true;
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->facts, json_free);
    g_clear_pointer(&outcome->message, g_free);
}

Side node_side(Node node, const Json *input)
{
    if (node == NODE_OBSERVE || json_get_bool(input, "recorded"))
        return SIDE_RECORDING;
    if (node == NODE_RUN && json_get(input, INPUT_DETECTORS))
        return SIDE_DETECTORS;
    if (node == NODE_PREPARE && json_get_bool(input, INPUT_BASE))
        return SIDE_BASE;
    bool is_of_operations =
        node == NODE_TRIAL || (node == NODE_BUILD && json_get(input, INPUT_ADD_OPERATIONS)) ||
        (node == NODE_SYNTHESIZE && (json_get(input, "errors") || json_get(input, INPUT_RESEED))) ||
        (node == NODE_MEASURE && json_get(input, "plateau"));
    return is_of_operations ? SIDE_OPERATIONS : SIDE_NONE;
}
