/* Runs embedded/detect.py, and hands the crashes that it has confirmed to triage. */
#include "runner/detect/detect.h"

#include "base/filename.h"
#include "base/text.h"
#include "crash/identity.h"
#include "runner/language.h"
#include "sandbox/for_step.h"
#include "workflow/crashes.h"
#include "workflow/detectors.h"
#include "workflow/operations.h"
#include "workspace/tree.h"

#include <math.h>
#include <string.h>

#define TOOLS_MOUNT "/work/tools"
#define OWN_MOUNT "/work/detect"
#define RESULT_FILE "result.json"
#define MAX_HARNESSES 4
/* For a job with no time limit. */
#define MAX_SECONDS 86400.0
/* For ending the sandbox, which the script cannot see. */
#define SANDBOX_SEC 0.7
#define MAX_ACCOUNT_CHARACTERS 400
/* The library takes most of its time to compile once more, and a harness about as long as before.
 */
#define REBUILD_SHARE 0.6

#define EACH_TOOL(X)      \
    X(detect)             \
    X(detect_allocations) \
    X(detect_pairs) X(detect_pools) X(detect_site) X(detect_trips) X(detect_unset)
#define DECLARE(name) extern const char embedded_##name##_py[];
#define ROW(name) {#name ".py", embedded_##name##_py},

EACH_TOOL(DECLARE)

static const char *const tools[][2] = {EACH_TOOL(ROW)};

typedef struct {
    Folder *source, *fuzz, *library, *corpora, *tools, *programs, *own;
} Folders;

static void folders_clear(Folders *folders)
{
    Folder *all[] = {folders->source, folders->fuzz,     folders->library, folders->corpora,
                     folders->tools,  folders->programs, folders->own};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        folder_close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folders, folders_clear)

static const char *latest_build(const Step *step)
{
    return step->state->latest[NODE_BUILD].folder;
}

/* Whatever changes the library or a harness is followed by a build step. */
static bool keep_programs(const Step *step, const Folder *own, GError **error)
{
    g_autoptr(Folder) earlier = step_detection(step, ".");
    return !earlier || !g_str_equal(step->state->detection.build, latest_build(step)) ||
           !folder_has_folder(earlier, STEP_DETECTORS_OUT) ||
           tree_copy(earlier, STEP_DETECTORS_OUT, own, STEP_DETECTORS_OUT, error);
}

static bool open_folders(const Step *step, Folders *folders, GError **error)
{
    return (folders->source = step_recorded(step, NODE_INIT, "public/src", error)) &&
           (folders->library = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error)) &&
           (folders->programs = step_recorded(step, NODE_BUILD, "public/fuzz/out", error)) &&
           (folders->corpora = folder_make(step->job, "fuzz/corpus", error)) &&
           (folders->fuzz = folder_make(step->own, "tmp/fuzz", error)) &&
           (folders->tools = folder_make(step->own, "tmp/tools", error)) &&
           (folders->own = folder_make(step->own, STEP_DETECTORS, error)) &&
           keep_programs(step, folders->own, error) &&
           step_gather_sources(step, folders->fuzz, error) &&
           recipe_write_script(folders->fuzz, step_language(step), error);
}

static void set_words(Json *object, const char *key, GStrv words)
{
    json_set(object, key, json_from_strv(words));
    g_strfreev(words);
}

static void describe_harness(const Step *step, const Fuzzer *fuzzer, Json *row)
{
    json_set_text(row, "name", fuzzer->name);
    g_autofree char *plans = g_strconcat(fuzzer->name, PLAIN_SUFFIX, NULL);
    bool is_plain =
        json_get(step->state->sources, plans) && !state_keeps(step->state, fuzzer->harness);
    json_set_bool(row, "is_generated", fuzzer->rules || is_plain);
    Fuzzing fuzzing = {.runs = step->spec.fuzz_runs,
                       .seed = flags_seed(step->spec.fuzz_seed, 0),
                       .counts_hits = true,
                       .keeps_stderr = true};
    g_autoptr(GStrvBuilder) searching = g_strv_builder_new();
    flags_add_fuzzing(searching, &fuzzer->limits, &fuzzing);
    flags_add_survey(searching, fuzzing.runs > 0);
    g_autoptr(GStrvBuilder) replaying = g_strv_builder_new();
    flags_add_replay(replaying, &fuzzer->limits);
    flags_close_stdout(replaying);
    if (step_language(step) == LANGUAGE_JAVA)
        g_strv_builder_add(replaying, flags_java_no_hooks);
    set_words(row, "fuzzing_flags", g_strv_builder_end(searching));
    set_words(row, "replay_flags", g_strv_builder_end(replaying));
    set_words(row, "environment", fuzzer_environment(fuzzer, PURPOSE_REPLAY));
}

/* The operations harness makes every call of the plain ones. */
static bool is_examined(const JobState *state, const char *name)
{
    if (state_is_operations(state, name))
        return state->operations.accepted;
    return state_fuzzer(state, name)->executions > 0 &&
           !(state->operations.accepted && operations_cover(state, name));
}

static bool describe_round_trips(const Step *step, Json *request, GError **error)
{
    g_autoptr(Json) recipe = recipe_load(step, error);
    const Json *listed = json_get(recipe, RECIPE_ROUND_TRIPS);
    if (!listed)
        return recipe != NULL;
    g_autoptr(Fuzzer) fuzzer = fuzzer_describe(step, json_get_text(listed, "name"), error);
    if (fuzzer)
        describe_harness(step, fuzzer, json_set(request, RECIPE_ROUND_TRIPS, json_object()));
    return fuzzer != NULL;
}

static bool write_request(const Step *step, const Folder *folder, GError **error)
{
    const JobState *state = step->state;
    g_autoptr(Json) request = json_copy(step->input);
    json_set_number(request, "runs", step->spec.fuzz_runs);
    json_set_number(request, "deadline_sec",
                    fmin(stop_seconds_left(step->stop) - SANDBOX_SEC, MAX_SECONDS));
    json_set_number(request, "rebuild_sec",
                    REBUILD_SHARE *
                        (json_get_number(step_facts(step, NODE_PREPARE), "compile_sec") +
                         state->timing.steps[NODE_BUILD] / 2));
    Json *harnesses = json_set(request, "harnesses", json_array());
    json_each (name, state_built(state)) {
        if (!is_examined(state, json_text(name)) || (json_length(harnesses) >= MAX_HARNESSES &&
                                                     !state_is_operations(state, json_text(name))))
            continue;
        g_autoptr(Fuzzer) fuzzer = fuzzer_describe(step, json_text(name), error);
        if (!fuzzer)
            return false;
        describe_harness(step, fuzzer, json_append(harnesses, json_object()));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (!folder_write_text(folder, tools[i][0], tools[i][1], error))
            return false;
    }
    return describe_round_trips(step, request, error) &&
           folder_write_json(folder, "request.json", request, error);
}

static bool run_script(const Step *step, const Folders *folders, SandboxResult *result,
                       GError **error)
{
    SandboxSpec spec = sandbox_spec_for(step);
    const SandboxMount mounts[] = {
        {folders->source, RECIPE_SOURCE_MOUNT}, {folders->fuzz, RECIPE_FUZZ_MOUNT},
        {folders->library, RECIPE_WORK_MOUNT},  {folders->corpora, "/work/corpus"},
        {folders->tools, TOOLS_MOUNT},          {folders->programs, "/work/out"},
        {folders->own, OWN_MOUNT, true},
    };
    memcpy(spec.mounts, mounts, sizeof mounts);
    SandboxCommand command = {
        .argv = STRINGS("python3", "-B", (TOOLS_MOUNT "/detect.py")),
        .environment = STRINGS(("PYTHONPATH=" RECIPE_FUZZ_MOUNT)),
    };
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    return sandbox && sandbox_run(sandbox, &command, result, error);
}

/* The library's code could write where the result was, so no name of it is taken on trust. */
static bool is_sound(const Step *step, const char *program, const char *name)
{
    g_autofree char *harness = variant_harness(program);
    g_autoptr(Json) recipe = recipe_load(step, NULL);
    return recipe && recipe_fuzzer(recipe, harness) &&
           g_regex_match_simple("\\Acrash-[0-9a-f]{40}\\z", name, G_REGEX_RAW, 0);
}

static bool has_signature(const Json *crashes, const char *signature)
{
    json_each (crash, crashes) {
        if (g_str_equal(json_get_text(crash, "signature"), signature))
            return true;
    }
    return false;
}

/* So that reproduce.py needs no build. */
static bool publish_program(const Step *step, const Folder *own, const char *program,
                            GError **error)
{
    g_autofree char *built = g_build_filename(STEP_DETECTORS_OUT, program, NULL);
    g_autofree char *published = g_build_filename("fuzz/out", program, NULL);
    return !folder_has_file(own, built) || folder_has_file(step->public, published) ||
           tree_copy(own, built, step->public, published, error);
}

static bool take_crash(const Step *step, const Folder *own, const Json *told, const Json *pools,
                       Json *crashes, GError **error)
{
    const char *program = json_get_text(told, "program"), *name = json_get_text(told, "input");
    g_autoptr(Fuzzer) fuzzer =
        is_sound(step, program, name) ? fuzzer_describe(step, program, NULL) : NULL;
    g_autofree char *log = g_strconcat(name, FUZZER_LOG_SUFFIX, NULL);
    g_autoptr(GString) output =
        fuzzer ? folder_read_tail(own, log, SANDBOX_MAX_OUTPUT_BYTES, NULL) : NULL;
    g_autoptr(Report) report = output ? fuzzer->traits->parse(output->str, fuzzer->harness) : NULL;
    if (!report || !folder_has_file(own, name) ||
        !detect_is_sought(report, variant_of(program), pools))
        return true;
    g_autofree char *signature = identity_signature(report);
    if (*state_crash(step->state, signature)->name || has_signature(crashes, signature))
        return true;
    g_autofree char *artifact = g_build_filename(step->own_path, STEP_DETECTORS, name, NULL);
    Json *row = json_append(crashes, json_object());
    json_set_text(row, "signature", signature);
    json_set_text(row, "artifact", artifact);
    json_set_text(row, "fuzzer", program);
    json_set_text(row, "copy", "");
    step_log(step, LEVEL_WARN, CATEGORY_JOB, "%s crashed: %s", program, signature);
    g_autofree char *classes = g_strconcat(program, ".jar", NULL);
    return publish_program(step, own, program, error) && publish_program(step, own, classes, error);
}

static bool deliver(const Step *step, const Folder *own, Outcome *outcome, GError **error)
{
    g_autoptr(Json) result = folder_read_json(own, RESULT_FILE, error);
    if (!result)
        return false;
    Json *facts = outcome->facts;
    for (const char *const *key = STRINGS("cpu_sec", "build_sec"); *key; key++)
        json_set_number(facts, *key, CLAMP(json_get_number(result, *key), 0, MAX_SECONDS));
    json_set_text(facts, "build", latest_build(step));
    Json *crashes = json_set(facts, "crashes", json_array());
    json_each (told, json_get(result, "crashes")) {
        if (!take_crash(step, own, told, json_get(result, "pools"), crashes, error))
            return false;
    }

    Json *accounts = json_set(facts, "accounts", json_object());
    g_autoptr(GString) ran = g_string_new(NULL);
    json_each (name, json_get(step->input, INPUT_DETECTORS)) {
        const Json *told = json_get(json_get(result, "accounts"), json_text(name));
        g_autofree char *account =
            text_printable(json_get_text(told, "account"), -1, MAX_ACCOUNT_CHARACTERS);
        Json *row = json_set(accounts, json_text(name), json_object());
        json_set_bool(row, "ran", json_get_bool(told, "ran"));
        json_set_text(row, "account", *account ? account : "its time ran out");
        if (json_get_bool(told, "ran"))
            g_string_append_printf(ran, "%s%s", ran->len ? ", " : "", json_text(name));
        if (json_get_bool(told, "is_broken"))
            step_log(step, LEVEL_WARN, CATEGORY_JOB, "the detector %s did not run: %s",
                     json_text(name), account);
    }
    return outcome_set(outcome, OUTCOME_OK, "detectors: %s%s", ran->len ? ran->str : "none applies",
                       json_first(crashes) ? "; a new crash" : "");
}

bool detect_turn(const Step *step, Outcome *outcome, GError **error)
{
    g_auto(Folders) folders = {0};
    if (!open_folders(step, &folders, error) || !write_request(step, folders.tools, error))
        return false;
    g_auto(SandboxResult) result = {0};
    g_autoptr(GError) cause = NULL;
    bool ran = run_script(step, &folders, &result, &cause);
    /* The script replaces its result after each detector. */
    if (((ran && result.status == 0) || fault_is(cause, FAULT_OUT_OF_TIME)) &&
        folder_has_file(folders.own, RESULT_FILE))
        return deliver(step, folders.own, outcome, error);
    if (!ran)
        return fail_with(error, &cause);
    g_autofree char *said =
        text_tail(result.output->str, result.output->len, MAX_ACCOUNT_CHARACTERS);
    return fail(error, FAULT_SOURCE, "cannot run the detectors: %s", g_strstrip(said));
}
