/*
 * What a Java report tells the judge. Nothing here does I/O.
 *
 * A generated harness has sifted its exceptions by the same rules, in harness/Faults.java. A
 * person's harness, or a model's, may let any escape.
 */
#include "runner/java/java.h"

#include "apimodel/name.h"

#include <string.h>

#define JVM_WORDING                                                                 \
    ": (Cannot (invoke|read|assign|load|store|throw|enter|exit) |/ by zero$|-\\d+$" \
    "|Index -?\\d+ out of bounds for length|class [^ ]+ cannot be cast to )"
#define CHECK "^java\\.util\\.Objects\\.|^java\\.lang\\.Math\\.\\w+Exact$"

static bool is_in(const Report *report, const char *method)
{
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner == OWNER_HARNESS && name_is(frame->function, method))
            return true;
    }
    return false;
}

static bool is_thrown_on_purpose(const Report *report)
{
    if (g_regex_match_simple("^java\\.lang\\.\\w+Error\\b", report->exception, 0, 0))
        return false;
    const char *called = NULL;
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (!g_regex_match_simple("^(java|jdk|sun)\\.", frame->function, 0, 0))
            break;
        called = frame->function;
    }
    return called ? g_regex_match_simple(CHECK, called, 0, 0)
                  : !g_regex_match_simple(JVM_WORDING, report->exception, 0, 0);
}

/* An overload is known by its lines. An implementation stands for the interface's method. */
static const ApiFunction *function_at(const Api *api, const Frame *frame)
{
    const ApiFunction *best = NULL;
    int best_line = -1;
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        const ApiRoutine *routine =
            function->routine < 0 ? NULL : api->routines->pdata[function->routine];
        bool fits =
            routine && (routine->line ? g_str_equal(routine->name, frame->function)
                                      : name_is(frame->function, name_unqualified(function->name)));
        if (fits && routine->line <= frame->line && routine->line > best_line) {
            best = function;
            best_line = routine->line;
        }
    }
    return best;
}

/* By the end of its name, which a subclass of the JDK's shares with its parent. */
static const ApiFunction *documenting_function(const Report *report, const Api *api)
{
    const Frame *entry = stack_outermost(report->stack, OWNER_LIBRARY);
    const ApiFunction *function = entry && api ? function_at(api, entry) : NULL;
    g_autofree char *name = g_strndup(report->exception, strcspn(report->exception, ":"));
    for (guint i = 0; function && i < function->exceptions->len; i++) {
        if (g_str_has_suffix(name, function->exceptions->pdata[i]))
            return function;
    }
    return NULL;
}

static const char *guess_in(const Report *report)
{
    if (java_is_detected(report) && is_in(report, "Call.callWithText"))
        return "A name or a query that the library is given may come from untrusted input.";
    return NULL;
}

static char *misuse_in(const Report *report, const Api *api)
{
    bool is_detected = java_is_detected(report);
    if (g_str_equal(report->kind, JAVA_KIND_CLASS))
        return g_strdup("A class or a member is missing. Add its jar under library.dependencies in "
                        "fuzz/recipe.json.");
    if (!report->exception || is_detected || report->info->family == FAMILY_HANG)
        return NULL;
    const ApiFunction *function = documenting_function(report, api);
    if (function)
        return g_strdup_printf("%s declares or documents this exception, so the harness should "
                               "catch it.",
                               function->prototype);
    return is_thrown_on_purpose(report)
               ? g_strdup("The library throws this exception on purpose, so the harness should "
                          "catch it.")
               : NULL;
}

Remarks java_remark(const Report *report, const Api *api)
{
    return (Remarks){misuse_in(report, api), g_strdup(guess_in(report))};
}

/* By the text that harness/Statement.java gives it: "org.example.Table.row(int,String)". */
static const ApiFunction *function_with(const Api *api, const char *signature)
{
    for (guint i = 0; i < api->functions->len; i++) {
        const ApiFunction *function = api->functions->pdata[i];
        g_autoptr(GString) own = g_string_new(function->name);
        for (int j = 0; j < api_arity(function); j++)
            g_string_append_printf(own, "%c%s", j ? ',' : '(',
                                   name_unqualified(api_parameter(function, j)->type.spelling));
        if (g_str_equal(g_string_append(own, api_arity(function) ? ")" : "()")->str, signature))
            return function;
    }
    return NULL;
}

Calls *java_traced_calls(const Api *api, const char *output, const Report *report)
{
    g_autoptr(Calls) calls = calls_read(java_last_script(output), api);
    const Frame *entry = stack_outermost(report->stack, OWNER_LIBRARY);
    for (guint i = 0; api && i < calls->calls->len; i++) {
        Call *call = calls_at(calls, i);
        if (call->act == ACT_CALL)
            call->function = function_with(api, call->detail);
        /* A plain harness gives no signature. */
        if (g_str_equal(call->detail, "-") && entry)
            call->function = function_at(api, entry);
    }
    return calls->calls->len ? g_steal_pointer(&calls) : NULL;
}
