#include "safefix/project.h"

#include "base/text.h"
#include "llm/endpoint.h"
#include "llm/prompts.h"
#include "safefix/keychain.h"
#include "workspace/tracked.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PYTHON "${python}"
#define DAY_SEC 86400

static const Field llm_fields[] = {
    {"base_url"},
    {"model"},
    {"api", SHAPE_CHOICE, "auto|openai|responses|anthropic"},
    {"key_file", SHAPE_TEXT, ""},
    {"allow_http", SHAPE_FLAG, "false"},
    {"timeout_sec", SHAPE_NUMBER, "300", NULL, 1, DAY_SEC},
    {"retries", SHAPE_NUMBER, "3", NULL, 0, 10},
    {"max_output_tokens", SHAPE_NUMBER, "0", NULL, 0, 1000000},
    {"limit_field", SHAPE_CHOICE, "auto|max_tokens|max_completion_tokens"},
    {"prompts_file", SHAPE_TEXT, ""},
    {0},
};

static const Field check_fields[] = {
    {"argv", SHAPE_LIST, .minimum = 1},
    {"cwd", SHAPE_TEXT, "."},
    {"timeout_sec", SHAPE_NUMBER, "300", NULL, 1, DAY_SEC},
    {"required", SHAPE_FLAG, "true"},
    {"env", SHAPE_NAMED, .members = (const Field[]){{"a variable's name", SHAPE_TEXT, ""}, {0}}},
    {0},
};

static const Field budget_fields[] = {
    {"steps", SHAPE_NUMBER, "40", NULL, 1, 10000},
    {"edits", SHAPE_NUMBER, "15", NULL, 0, 1000},
    {"seconds", SHAPE_NUMBER, "1800", NULL, 1, DAY_SEC},
    {"tokens", SHAPE_NUMBER, "1000000", NULL, 1, G_MAXINT},
    {"context_bytes", SHAPE_NUMBER, "96000", NULL, LOOP_MIN_CONTEXT_BYTES, 4000000},
    {0},
};

static const Field fields[] = {
    {"workspace", SHAPE_TEXT, "."},
    {"profile", SHAPE_CHOICE, PROFILE_NAMES},
    {"llm", SHAPE_RECORD, .members = llm_fields},
    {"checks", SHAPE_NAMED, .minimum = 1,
     .members = (const Field[]){{"a check's name", SHAPE_RECORD, .members = check_fields}, {0}}},
    {"approval_required_globs", SHAPE_LIST},
    {"protected_globs", SHAPE_LIST},
    {"python_executable", SHAPE_TEXT, "python3"},
    {"budgets", SHAPE_RECORD, .members = budget_fields},
    {"sandbox", SHAPE_FLAG, "false"},
    {0},
};

/* Absolute, and with its links as they are: a venv's Python is one, and works only by that name. */
static char *beside_file(const Project *project, const char *path)
{
    if (!*path)
        return g_strdup("");
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    g_autofree char *file = g_canonicalize_filename(project->document.path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return g_canonicalize_filename(path, folder);
}

static char *find_python(const Project *project, GError **error)
{
    const char *given = json_get_text(project->document.values, "python_executable");
    g_autofree char *path =
        strchr(given, '/') ? beside_file(project, given) : g_find_program_in_path(given);
    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
        return g_canonicalize_filename(path, NULL);
    fail(error, FAULT_INVALID, "there is no such program");
    document_blame(&project->document, "python_executable", error);
    return NULL;
}

static bool expand_argv(const Project *project, const Json *given, Json *argv, GError **error)
{
    json_each (word, given) {
        g_autoptr(GString) text = g_string_new(json_text(word));
        bool uses_python = strstr(text->str, PYTHON) != NULL;
        g_autofree char *python = uses_python ? find_python(project, error) : NULL;
        if (uses_python && !python)
            return false;
        if (python)
            g_string_replace(text, PYTHON, python, 0);
        json_append(argv, json_string(text->str));
    }
    return true;
}

static bool blame_check(const Project *project, const char *name, const char *member,
                        const char *problem, GError **error)
{
    g_autofree char *key = g_strjoin(".", "checks", name, member, NULL);
    fail(error, FAULT_INVALID, "%s", problem);
    return document_blame(&project->document, key, error);
}

static bool add_check(Project *project, const Json *given, GError **error)
{
    const char *name = json_key(given);
    Json *check = json_append(project->checks, json_object());
    json_update(check, given);
    json_set_text(check, "name", name);
    g_auto(GStrv) words = json_to_strv(json_get(given, "argv"));
    g_autofree char *about = g_strjoinv(" ", words);
    json_set_text(check, "about", about);
    Json *argv = json_set(check, "argv", json_array());
    if (!expand_argv(project, json_get(given, "argv"), argv, error))
        return false;

    if (!folder_has_folder(project->workspace, json_get_text(check, "cwd")))
        return blame_check(project, name, "cwd", "it is no folder of the workspace", error);
    /* One with a slash may be what another check builds. */
    const char *program = json_text(json_first(argv));
    g_autofree char *found = g_find_program_in_path(program);
    if (!found && !strchr(program, '/') && !project->sandbox)
        return blame_check(project, name, "argv",
                           "its first word is no program on PATH; no shell reads the list", error);
    return true;
}

static bool read_checks(Project *project, GError **error)
{
    bool any_required = false;
    project->checks = json_array();
    json_each (check, json_get(project->document.values, "checks")) {
        any_required |= json_get_bool(check, "required");
        if (!add_check(project, check, error))
            return false;
    }
    return any_required || blame_check(project, NULL, NULL, "one must be required", error);
}

/* A file that the configuration names is protected if it lies in the workspace. */
static void protect(const Project *project, GStrvBuilder *globs, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *inside = g_strconcat(folder_path(project->workspace), "/", NULL);
    if (real && g_str_has_prefix(real, inside))
        g_strv_builder_add(globs, real + strlen(inside) - 1);
}

/* The program that a check runs, or the script if that program is an interpreter. */
static char *script_of(const Project *project, const Json *check)
{
    g_auto(GStrv) words = json_to_strv(json_get(check, "argv"));
    bool interprets = g_regex_match_simple("(^|/)((ba|da|z)?sh|python[\\d.]*|node|perl|ruby)\\z",
                                           words[0], G_REGEX_RAW, 0);
    char **script = words + interprets;
    while (*script && **script == '-' && !g_str_equal(*script, "-m"))
        script++;
    g_autofree char *cwd =
        g_build_filename(folder_path(project->workspace), json_get_text(check, "cwd"), NULL);
    bool is_path = *script && (interprets || strchr(*script, '/'));
    return is_path ? g_canonicalize_filename(*script, cwd) : g_strdup("");
}

static Guard *make_guard(const Project *project)
{
    const Json *values = project->document.values;
    g_autoptr(GStrvBuilder) globs = g_strv_builder_new();
    if (project->profile->protected)
        g_strv_builder_addv(globs, (const char **)project->profile->protected);
    json_each (glob, json_get(values, "protected_globs"))
        g_strv_builder_add(globs, json_text(glob));
    protect(project, globs, project->document.path);
    for (const char *const *key = STRINGS("key_file", "prompts_file"); *key; key++) {
        g_autofree char *path = beside_file(project, json_get_text(json_get(values, "llm"), *key));
        protect(project, globs, path);
    }
    json_each (check, project->checks) {
        g_autofree char *script = script_of(project, check);
        protect(project, globs, script);
    }
    g_auto(GStrv) protected = g_strv_builder_end(globs);
    g_auto(GStrv) approval = json_to_strv(json_get(values, "approval_required_globs"));
    return guard_new(&(GuardRules){.protected = (const char *const *)protected,
                                   .approval = (const char *const *)approval,
                                   .sharing = project->tracked,
                                   .source = ""});
}

static bool find_key(Project *project, const char *url, GError **error)
{
    const Document *document = &project->document;
    g_autofree char *file =
        beside_file(project, json_get_text(json_get(document->values, "llm"), "key_file"));
    if (*file)
        return (project->key = keychain_read_file(file, error)) ||
               document_blame(document, "llm.key_file", error);

    bool is_optional = endpoint_is_loopback(url);
    if (!keychain_lookup(url, &project->key, is_optional ? NULL : error) && !is_optional)
        return false;
    if (!project->key && !is_optional)
        return fail(error, FAULT_INVALID, "no key is stored; run `safe-fix key set --base-url %s`",
                    url);
    project->key = project->key ? project->key : g_strdup("");
    return true;
}

static bool open_model(Project *project, GError **error)
{
    const Document *document = &project->document;
    const Json *llm = json_get(document->values, "llm");
    g_autofree char *url = endpoint_normalise(json_get_text(llm, "base_url"), error);
    g_autofree char *host =
        url && json_get_bool(llm, "allow_http") ? endpoint_host(url) : g_strdup("");
    if (!url || !endpoint_admit(url, host, error))
        return document_blame(document, "llm.base_url", error);
    g_autofree char *prompts = beside_file(project, json_get_text(llm, "prompts_file"));
    if (!(project->prompts = prompts_load(prompts, error)))
        return document_blame(document, "llm.prompts_file", error);
    if (!find_key(project, url, error))
        return false;

    ModelSettings settings = {
        .url = url,
        .name = json_get_text(llm, "model"),
        .key = project->key,
        .api = json_get_text(llm, "api"),
        .limit_field = json_get_text(llm, "limit_field"),
        .plain_hosts = host,
        .max_output_tokens = json_get_int(llm, "max_output_tokens"),
        .retries = json_get_int(llm, "retries"),
        .silence_sec = json_get_number(llm, "timeout_sec"),
    };
    return (project->model = model_new(&settings, error)) || document_blame(document, "llm", error);
}

Project *project_open(const char *path, GError **error)
{
    g_autoptr(Project) project = g_new0(Project, 1);
    if (!document_load(path, fields, &project->document, error))
        return NULL;
    const Json *values = project->document.values;
    g_autofree char *workspace = beside_file(project, json_get_text(values, "workspace"));
    if (!(project->workspace = folder_open(workspace, error))) {
        document_blame(&project->document, "workspace", error);
        return NULL;
    }
    if (json_get_bool(values, "sandbox") && !(project->sandbox = config_load(environ, error)))
        return NULL;

    const Json *budgets = json_get(values, "budgets");
    project->budget = (LoopBudget){
        .steps = json_get_int(budgets, "steps"),
        .edits = json_get_int(budgets, "edits"),
        .tokens = json_get_number(budgets, "tokens"),
        .seconds = json_get_number(budgets, "seconds"),
        .context_bytes = (size_t)json_get_int(budgets, "context_bytes"),
    };
    project->profile = profile_named(json_get_text(values, "profile"));
    if (!read_checks(project, error) || !tracked_list(project->workspace, &project->tracked, error))
        return NULL;
    project->guard = make_guard(project);
    return open_model(project, error) ? g_steal_pointer(&project) : NULL;
}

void project_close(Project *project)
{
    document_clear(&project->document);
    folder_close(project->workspace);
    g_clear_pointer(&project->guard, guard_free);
    g_clear_pointer(&project->tracked, sharing_free);
    g_clear_pointer(&project->model, model_free);
    config_free(project->sandbox);
    json_free(project->checks);
    json_free(project->prompts);
    g_free(project->key);
    g_free(project);
}
