/*
 * The fix_crash node: one round of patching one finding, with the rules' proposals and then the
 * model's. A rule acts through the same loop as a model, so it meets the same guard, approvals and
 * checks.
 */
#include "fixer/nodes.h"

#include "base/text.h"
#include "consult/screen.h"
#include "fixer/language.h"
#include "fixer/patch/case.h"
#include "recipe/recipe.h"
#include "workflow/crashes.h"

#include <string.h>

#define MAX_REPORT_BYTES (4 << 20)
#define LAST_CHECK "refuzz"
/* The rest is for the checks. */
#define MODEL_TIME_SHARE 0.7

static const char *const library_checks[] = {
    /* clang-format off */
    "build",     "the library and the harnesses build",
    "replay",    "every stored input of the finding runs clean",
    "tests",     "no test of the project's that passed before fails now",
    "behaviour", "corpus inputs that ran clean still run the same lines",
    LAST_CHECK,  "fuzzing from the crashing inputs finds neither this crash nor a new one in the patched code",
    NULL,
};

static const char *const harness_checks[] = {
    "build",    "the harnesses build",
    "replay",   "every stored input of the finding runs clean",
    "reach",    "the corpus still runs most of the library's lines that it ran before",
    LAST_CHECK, "fuzzing from the crashing inputs finds no fault of the harness",
    NULL,
};
/* clang-format on */

/* A repository's own harness may lie anywhere and have any name. */
static char *vet_patch(const char *path, const GString *before, const GString *after, void *context)
{
    const LanguageTraits *traits = context;
    bool is_library = g_str_has_prefix(path, "src/");
    if (is_library && (g_regex_match_simple(traits->harness_pattern, before->str, G_REGEX_RAW, 0) ||
                       g_regex_match_simple(traits->harness_pattern, after->str, G_REGEX_RAW, 0)))
        return g_strdup("a patch may not change a harness");
    if (is_library && traits->masking_pattern &&
        screen_adds(traits->masking_pattern, before, after))
        return g_strdup("it would catch or excuse the crash, not remove it");
    return screen_edit(path, before, after, NULL);
}

static bool is_by_rule(const Consult *consult)
{
    return g_str_equal(json_get_text(consult->saved, "source"), "rule");
}

static void perform(const Consult *consult, const char *kind, Json *arguments)
{
    json_set_text(arguments, "action", kind);
    g_autofree char *reply = json_print(arguments);
    loop_perform(&consult->host, consult_loop(consult), reply);
}

/* What a model would do with a rule's patch: apply it, check it, finish. */
static void advance_rule(const Consult *consult)
{
    Json *loop = consult_loop(consult);
    g_autoptr(Json) arguments = json_object();
    const Json *proposal = json_get(consult->saved, "proposal");
    if (json_get_int(loop, "steps") == 0) {
        json_update(arguments, proposal);
        perform(consult, "apply_patch", arguments);
    } else if (!json_get(loop, "edits")) {
        json_set(consult->saved, "remedies", json_array());
        loop_end(loop, "GAVE_UP", "the change was denied");
    } else if (!json_get(loop, "checks")) {
        json_set_text(arguments, "name", LAST_CHECK);
        perform(consult, "run_check", arguments);
    } else if (json_get_bool(json_get(loop, "checks"), LAST_CHECK)) {
        json_set_bool(arguments, "success", true);
        json_set_text(arguments, "summary", json_get_text(proposal, "reason"));
        perform(consult, "finish", arguments);
    } else {
        loop_end(loop, "GAVE_UP", json_get_text(loop, "last_failure"));
    }
}

static void note_refusal(const Consult *consult)
{
    const Json *loop = consult_loop(consult);
    const char *reason = json_get_text(loop, "reason");
    g_autofree char *sentence =
        is_by_rule(consult)
            ? g_strdup_printf("By a rule: %s Refused: %s",
                              json_get_text(json_get(consult->saved, "proposal"), "reason"), reason)
            : g_strdup_printf("By the model: %s. %s", reason, json_get_text(loop, "last_failure"));
    json_append(json_ensure_array(consult->saved, "refused"), json_string(g_strchomp(sentence)));
}

/* Begins with the next rule, or else the model. Returns why there is nothing left, or NULL. */
static const char *begin_next(const Case *subject)
{
    Consult *consult = subject->consult;
    Json *saved = consult->saved;
    const Json *loop = consult_loop(consult);
    bool is_first_round = json_get_int(consult->step->input, "round") == 1;
    if (!loop)
        json_set(saved, "remedies",
                 is_first_round && traits_of(consult->step)->has_rules ? case_remedies(subject)
                                                                       : json_array());
    else
        note_refusal(consult);
    if (g_str_equal(json_get_text(loop, "status"), "INTERRUPTED"))
        return "the checks could not be completed";
    if (loop && !is_by_rule(consult))
        return "the model found none that passes the checks";

    Json *remedies = json_get(saved, "remedies");
    if (!json_first(remedies) && !consult_has_model(consult->step)) {
        if (*model_settings_from(consult->step->config).url)
            return "no rule gave one, and the job has spent SHERPA_JOB_TOKENS";
        return loop ? "no rule's patch passed the checks, and no model is set"
                    : "no rule applies and no model is set";
    }
    bool by_rule = json_first(remedies) != NULL;
    g_autofree char *task = by_rule ? g_strdup("") : case_task(subject, json_get(saved, "refused"));
    json_set_text(saved, "source", by_rule ? "rule" : "model");
    if (by_rule)
        json_set(saved, "proposal", json_detach(remedies, json_first(remedies)));
    consult_begin(consult, task, json_get_text(subject->finding, "id"));
    return NULL;
}

static bool await(const Case *subject, Outcome *outcome, GError **error)
{
    g_autoptr(Json) check = json_object();
    json_set_text(check, "finding", json_get_text(subject->finding, "id"));
    json_set_text(check, "of", subject->harness ? "harness" : "library");
    return consult_await(subject->consult, check, outcome, error);
}

static bool work(const Case *subject, Outcome *outcome, GError **error)
{
    Consult *consult = subject->consult;
    for (;;) {
        const Json *loop = consult_loop(consult);
        const char *why_not = NULL;
        if (loop_succeeded(loop))
            return case_deliver(subject, json_get_text(consult->saved, "source"),
                                json_get(consult->saved, "refused"), outcome, error);
        if (!loop || loop_phase(loop) == LOOP_OVER)
            why_not = begin_next(subject);
        else if (loop_phase(loop) != LOOP_READY)
            return await(subject, outcome, error);
        else if (is_by_rule(consult))
            advance_rule(consult);
        else if (!consult_run(consult, error))
            return false;
        if (why_not) {
            json_set_bool(outcome->facts, "may_retry", consult_has_model(consult->step));
            return case_give_up(subject, why_not, json_get(consult->saved, "refused"), outcome,
                                error);
        }
    }
}

/* Its path in the workspace. NULL for the repository's own, and for the one that trials correct. */
static char *editable_harness(const Step *step, const char *fuzzer)
{
    g_autoptr(Json) recipe = recipe_load(step, NULL);
    const char *source = json_get_text(recipe_fuzzer(recipe, fuzzer), "source");
    bool is_editable = *source && !strchr(source, '/') &&
                       !state_is_operations(step->state, fuzzer) &&
                       !state_keeps(step->state, source);
    return is_editable ? g_strconcat("fuzz/", source, NULL) : NULL;
}

bool fix_crash_node(const Step *step, Outcome *outcome, GError **error)
{
    const Json *finding = crashes_finding(step->state, json_get_text(step->input, "finding"));
    bool is_bug = g_str_equal(json_get_text(finding, "verdict"), "bug");
    g_autofree char *harness =
        is_bug ? NULL : editable_harness(step, json_get_text(finding, "fuzzer"));
    g_autofree char *path = g_build_filename(json_get_text(finding, "dir"), "crash_info.md", NULL);
    g_autoptr(GString) report = folder_read(step->job, path, MAX_REPORT_BYTES, error);
    const char *const only_harness[] = {harness ? harness : "", NULL};
    ConsultSpec spec = {
        .writable = is_bug ? traits_of(step)->sources : only_harness,
        .protected = STRINGS("src/**/fuzz", "src/**/fuzzing", "src/**/fuzzers", "src/**/*fuzzer*"),
        .checks = is_bug ? library_checks : harness_checks,
        .earlier = step->state->patched.edits,
        .time_share = MODEL_TIME_SHARE,
        .vet = vet_patch,
        .context = (void *)traits_of(step),
    };
    g_autoptr(Consult) consult = report ? consult_open(step, &spec, error) : NULL;
    if (!consult)
        return false;

    Case subject = {finding, report->str, harness, consult};
    bool worked =
        is_bug || harness
            ? work(&subject, outcome, error)
            : case_give_up(&subject, "the harness at fault is not one that a model may edit", NULL,
                           outcome, error);
    consult_report(consult, outcome);
    return worked;
}
