/*
 * The observe node: builds the repository's tests, examples and tools with the recorder, runs them,
 * and cuts what they call into slices.
 *
 * embedded/observe.py builds and runs. The slices are cut in a sandbox of their own, so that
 * whatever the programs do to the first one, the logs that they have written still count.
 */
#include "builder/nodes.h"

#include "base/clock.h"
#include "base/filename.h"
#include "base/text.h"
#include "builder/build/cache.h"
#include "builder/build/keys.h"
#include "builder/build/packages.h"
#include "builder/language.h"
#include "builder/observe/report.h"
#include "sandbox/for_step.h"
#include "workspace/digest.h"
#include "workspace/tree.h"

#include <math.h>

#define TOOL "sherpa-record"
#define SCRATCH_MOUNT "/work/observe"
#define LOGS_MOUNT "/work/logs"
#define OUT_MOUNT "/work/out"
#define CALLS_FILE "recorded.calls"
#define REPORT_FILE "programs.json"
#define MAX_CALLS_BYTES (32 << 20)
#define MAX_QUOTED_BYTES 400

#define SHARE_OF_FETCHING 0.3
#define SHARE_OF_PROGRAMS 0.75 /* with the fetching; the rest is for the slices */
#define GRACE_SECONDS 1.0

#define EACH_SCRIPT(X) \
    X(observe)         \
    X(observe_build)   \
    X(observe_lines) X(observe_mends) X(observe_run) X(observe_snippets) X(observe_uses)
#define DECLARE(name) extern const char embedded_##name##_py[];
#define ROW(name) {#name ".py", embedded_##name##_py},

EACH_SCRIPT(DECLARE)

static const char *const scripts[][2] = {EACH_SCRIPT(ROW)};

typedef struct {
    const Step *step;
    double seconds;
    double deadline; /* for the programs */
    Folder *source;
    Folder *library;
    Folder *fuzz;
    Folder *tools;
    Folder *scratch;
    Folder *logs;
    Folder *out;
    bool is_whole; /* more time or another try would record no more */
} Observation;

static void observation_clear(Observation *observation)
{
    folder_close(observation->source);
    folder_close(observation->library);
    folder_close(observation->fuzz);
    folder_close(observation->tools);
    folder_close(observation->scratch);
    folder_close(observation->logs);
    folder_close(observation->out);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Observation, observation_clear)

static bool open_folders(Observation *observation, GError **error)
{
    const Step *step = observation->step;
    return (observation->source = step_recorded(step, NODE_INIT, "public/src", error)) &&
           (observation->library = step_recorded(step, NODE_PREPARE, RECIPE_STEP_WORK, error)) &&
           (observation->fuzz = folder_make(step->own, "tmp/fuzz", error)) &&
           (observation->tools = workshop_copy_tool(step, TOOL, error)) &&
           (observation->scratch = folder_make(step->own, "tmp/scratch", error)) &&
           (observation->logs = folder_make(step->own, "tmp/logs", error)) &&
           (observation->out = folder_make(step->own, "tmp/out", error));
}

/* The tools' folder gets all that shapes a recording, other than the library. */
static bool write_request(const Observation *observation, GError **error)
{
    const Step *step = observation->step;
    g_autoptr(Json) recipe = recipe_load(step, error);
    g_autoptr(Sharing) sharing = recipe ? step_sharing(step, error) : NULL;
    if (!sharing)
        return false;
    if (sharing->basis == SHARING_UNKNOWN)
        return fail(error, FAULT_INVALID,
                    "it is not known which of the checkout's files Git tracks");
    g_autoptr(Json) request = json_object();
    json_set_bool(request, "with_fuzzing", !g_str_equal(step->spec.harnesses, "generated"));
    json_set_bool(request, "fetches_packages", step->config->fetch_packages);
    Json *withheld = json_ensure_array(request, "withheld");
    for (guint i = 0; i < sharing->withheld->len; i++) {
        g_autofree char *name = filename_spell(sharing->withheld->pdata[i]);
        json_append(withheld, json_string(name));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        if (!folder_write_text(observation->tools, scripts[i][0], scripts[i][1], error))
            return false;
    }
    g_autoptr(Json) of_library = recipe_of_library(recipe);
    return folder_write_json(observation->tools, "request.json", request, error) &&
           folder_write_json(observation->fuzz, RECIPE_FILE, of_library, error) &&
           recipe_write_script(observation->fuzz, LANGUAGE_NATIVE, error);
}

static bool fetch_frameworks(Observation *observation, GError **error)
{
    g_autoptr(Json) library = folder_read_json(observation->library, "library/library.json", error);
    g_autoptr(Json) names = json_array();
    json_each (name, json_get(library, "program_packages")) {
        if (recipe_is_package(json_text(name)) && json_length(names) < RECIPE_MAX_PACKAGES)
            json_append(names, json_copy(name));
    }
    return library &&
           packages_fetch(observation->step, names, observation->scratch,
                          observation->seconds * SHARE_OF_FETCHING, &observation->is_whole, error);
}

static SandboxSpec sandbox_of(const Observation *observation)
{
    SandboxSpec spec = sandbox_spec_for(observation->step);
    spec.mounts[0] = (SandboxMount){observation->library, RECIPE_WORK_MOUNT};
    spec.mounts[1] = (SandboxMount){observation->tools, INDEXER_TOOLS_MOUNT};
    return spec;
}

static bool run_programs(Observation *observation, GError **error)
{
    SandboxSpec spec = sandbox_of(observation);
    spec.mounts[2] = (SandboxMount){observation->source, RECIPE_SOURCE_MOUNT};
    spec.mounts[3] = (SandboxMount){observation->fuzz, RECIPE_FUZZ_MOUNT};
    spec.mounts[4] = (SandboxMount){observation->scratch, SCRATCH_MOUNT, .writable = true};
    spec.mounts[5] = (SandboxMount){observation->logs, LOGS_MOUNT, .writable = true};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    if (!sandbox)
        return false;

    double left = fmax(observation->deadline - clock_monotonic(), 0);
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(seconds, sizeof seconds, "%.2f", left);
    SandboxCommand command = {
        .argv = STRINGS("python3", "-B", (INDEXER_TOOLS_MOUNT "/observe.py"), "--seconds", seconds,
                        "--fuzz", RECIPE_FUZZ_MOUNT, "--work", RECIPE_WORK_MOUNT, "--scratch",
                        SCRATCH_MOUNT, "--logs", LOGS_MOUNT),
        .environment = STRINGS("PYTHONPATH=" RECIPE_FUZZ_MOUNT),
        .timeout_sec = left + GRACE_SECONDS,
    };
    g_auto(SandboxResult) result = {0};
    g_autoptr(GError) trouble = NULL;
    if (!sandbox_run(sandbox, &command, &result, &trouble)) {
        if (fault_of(trouble) != FAULT_RESOURCE_EXHAUSTED) {
            g_propagate_error(error, g_steal_pointer(&trouble));
            return false;
        }
        step_log(observation->step, LEVEL_WARN, CATEGORY_BUILD,
                 "the repository's programs were stopped: %s", trouble->message);
    }
    observation->is_whole &= !trouble && result.status == 0;
    return folder_write_text(observation->step->own, "observe.log", result.output->str, error);
}

static bool cut_slices(const Observation *observation, GError **error)
{
    g_autoptr(Json) report = folder_read_json(observation->scratch, REPORT_FILE, NULL);
    if (!tree_empty(observation->scratch, error))
        return false;
    g_autofree char *name = g_strconcat(observation->step->name, "-slices", NULL);
    SandboxSpec spec = sandbox_of(observation);
    spec.name = name;
    spec.mounts[2] = (SandboxMount){observation->logs, LOGS_MOUNT};
    spec.mounts[3] = (SandboxMount){observation->out, OUT_MOUNT, .writable = true};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);
    SandboxCommand command = {
        .argv = STRINGS((INDEXER_TOOLS_MOUNT "/" TOOL), "slice", (RECIPE_WORK_MOUNT "/api.json"),
                        LOGS_MOUNT, OUT_MOUNT),
        .timeout_sec = observation->seconds,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return false;
    if (result.status != 0) {
        g_autofree char *said = text_tail(result.output->str, result.output->len, MAX_QUOTED_BYTES);
        return fail(error, FAULT_SOURCE, "cannot read the recordings (status %d): %s",
                    result.status, g_strstrip(said));
    }
    return !report || folder_write_json(observation->out, REPORT_FILE, report, error);
}

static bool publish(const Observation *observation, bool is_cached, Outcome *outcome,
                    GError **error)
{
    const Step *step = observation->step;
    const Folder *out = observation->out;
    g_autoptr(Json) programs = folder_read_json(out, REPORT_FILE, NULL);
    g_autoptr(Json) recorded = folder_read_json(out, "recorded.json", error);
    g_autoptr(GString) calls =
        recorded ? folder_read(out, CALLS_FILE, MAX_CALLS_BYTES, error) : NULL;
    if (!calls ||
        !folder_write(step->public, "fuzz/" CALLS_FILE, calls->str, calls->len, 0644, error) ||
        (folder_has_folder(out, "documents") &&
         !tree_copy(out, "documents", step->own, "documents", error)))
        return false;

    report_facts(programs, recorded, outcome->facts);
    json_each (row, json_get(outcome->facts, "left_out"))
        step_log(step, LEVEL_INFO, CATEGORY_BUILD, "%s was not built: %s",
                 json_get_text(row, "program"), json_get_text(row, "reason"));
    return outcome_set(outcome, OUTCOME_OK, "%s%s", json_get_text(outcome->facts, "account"),
                       is_cached ? " (from the cache)" : "");
}

/* A recording that was cut short serves only jobs that have about as much time for it. */
static char *key_of_recording(const Observation *observation, const char *tools, bool is_whole)
{
    g_autoptr(Json) inputs = json_object();
    json_set_text(inputs, "tools", tools);
    if (!is_whole)
        json_set_number(inputs, "time", floor(log2(fmax(observation->seconds, 1))));
    const Json *prepared = step_facts(observation->step, NODE_PREPARE);
    return key_of("recording", json_get_text(prepared, "cache_key"), inputs);
}

bool observe_node(const Step *step, Outcome *outcome, GError **error)
{
    double seconds = fmin(stop_seconds_left(step->stop), step->config->observe_sec);
    g_auto(Observation) observation = {step, seconds,
                                       clock_monotonic() + seconds * SHARE_OF_PROGRAMS};
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    if (!open_folders(&observation, error) || !write_request(&observation, error) ||
        !digest_add_tree(sum, observation.tools, NULL, error))
        return false;

    bool has_key = *json_get_text(step_facts(step, NODE_PREPARE), "cache_key");
    g_autoptr(Cache) cache = has_key ? cache_open(step->config) : NULL;
    g_autofree char *whole = key_of_recording(&observation, g_checksum_get_string(sum), true);
    g_autofree char *partial = key_of_recording(&observation, g_checksum_get_string(sum), false);
    if (cache && (cache_restore(cache, whole, observation.out) ||
                  cache_restore(cache, partial, observation.out)))
        return publish(&observation, true, outcome, error);

    if (!fetch_frameworks(&observation, error) || !run_programs(&observation, error) ||
        !cut_slices(&observation, error) || !publish(&observation, false, outcome, error))
        return false;
    if (cache)
        cache_store(cache, observation.is_whole ? whole : partial, observation.out);
    return true;
}
