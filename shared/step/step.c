#include "step/step.h"

#include "base/filename.h"
#include "base/text.h"
#include "workspace/tree.h"

#define MAX_LOG_CHARACTERS 4000

const char *log_level_name(LogLevel level)
{
    return STRINGS("info", "warn", "error")[level];
}

const char *log_category_name(LogCategory category)
{
    return STRINGS("workflow", "build", "docker", "task", "job", "general", "opencode")[category];
}

void step_log(const Step *step, LogLevel level, LogCategory category, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdelimit(text_printable(raw, -1, MAX_LOG_CHARACTERS), "\n", ' ');
    step->sink.log(step->sink.context, level, category, line);
}

void step_progress(const Step *step, const Json *progress)
{
    step->sink.progress(step->sink.context, progress);
}

const Json *step_facts(const Step *step, Node node)
{
    return state_facts(step->state, node);
}

static const Json *source_facts(const Step *step)
{
    return step->node == NODE_INIT ? NULL : step_facts(step, NODE_INIT);
}

const Json *step_preferences(const Step *step)
{
    return json_get(source_facts(step), "preferences");
}

Language step_language(const Step *step)
{
    return language_named(json_get_text(source_facts(step), "language"));
}

Folder *step_recorded(const Step *step, Node node, const char *path, GError **error)
{
    const char *recorded = step->state->latest[node].folder;
    if (!*recorded) {
        fail(error, FAULT_NOT_FOUND, "the job has no finished %s step", node_name(node));
        return NULL;
    }
    g_autofree char *inner = g_build_filename(recorded, path, NULL);
    return folder_enter(step->job, inner, error);
}

Sharing *step_sharing(const Step *step, GError **error)
{
    g_autoptr(Folder) recorded = step_recorded(step, NODE_INIT, "public", error);
    if (!recorded)
        return NULL;
    /* `sherpa resume` gives a record to a job whose init step made none. */
    bool is_late =
        !folder_has_file(recorded, SHARING_RECORD) && folder_has_file(step->job, SHARING_RECORD);
    return sharing_load(is_late ? step->job : recorded, error);
}

/* The folder of the check that built it, or "". */
static const char *patched_copy(const Step *step)
{
    return json_get(step->input, "copy") ? json_get_text(step->input, "copy")
                                         : step->state->patched.folder;
}

void step_name_copy(const Step *step, Json *crashes)
{
    json_each (crash, crashes)
        json_set_text(crash, "copy", patched_copy(step));
}

Folder *step_detection(const Step *step, const char *path)
{
    const char *recorded = step->state->detection.folder;
    g_autofree char *whole = g_build_filename(recorded, STEP_DETECTORS, path, NULL);
    return *recorded ? folder_enter(step->job, whole, NULL) : NULL;
}

Folder *step_fuzzer_folder(const Step *step, const char *fuzzer, GError **error)
{
    const char *checked = patched_copy(step);
    g_autofree char *path = g_build_filename(checked, STEP_PATCHED_OUT, NULL);
    g_autoptr(Folder) patched = *checked ? folder_enter(step->job, path, NULL) : NULL;
    if (patched && folder_has_file(patched, fuzzer))
        return g_steal_pointer(&patched);
    g_autoptr(Folder) detectors = step_detection(step, STEP_DETECTORS_OUT);
    if (detectors && folder_has_file(detectors, fuzzer))
        return g_steal_pointer(&detectors);
    return step_recorded(step, NODE_BUILD, "public/fuzz/out", error);
}

char *step_source_path(const Step *step, const char *name)
{
    const char *recorded = json_get_text(step->state->sources, name);
    return *recorded ? g_build_filename(recorded, "public/fuzz", name, NULL) : NULL;
}

Json *step_source_json(const Step *step, const char *name, GError **error)
{
    g_autofree char *path = step_source_path(step, name);
    if (!path) {
        fail(error, FAULT_NOT_FOUND, "the job has no fuzz/%s", name);
        return NULL;
    }
    return folder_read_json(step->job, path, error);
}

bool step_gather_sources(const Step *step, const Folder *into, GError **error)
{
    json_each (source, step->state->sources) {
        g_autofree char *path = step_source_path(step, json_key(source));
        g_autofree char *name = filename_bytes(json_key(source));
        if (!tree_copy(step->job, path, into, name, error))
            return false;
    }
    return true;
}
