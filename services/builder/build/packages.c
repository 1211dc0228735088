#include "builder/build/packages.h"

#include "base/text.h"
#include "recipe/recipe.h"
#include "sandbox/for_step.h"
#include "sandbox/proxy.h"

#include <string.h>

#define MAX_QUOTED_CHARACTERS 300
#define SAYS "packages: "

extern const char embedded_fetch_packages_py[];

Json *packages_wanted(const Step *step, const Json *recipe, GError **error)
{
    const Json *listed = recipe_packages(recipe);
    g_autoptr(Json) names = listed ? json_copy(listed) : json_array();
    /* Otherwise the file only repeats a recipe, and perhaps an older one. */
    if (!state_keeps(step->state, RECIPE_PACKAGES_FILE))
        return g_steal_pointer(&names);
    g_autofree char *path = step_source_path(step, RECIPE_PACKAGES_FILE);
    g_autoptr(GString) text = folder_read(step->job, path, RECIPE_MAX_PACKAGES_BYTES, error);
    return text && recipe_read_packages(text->str, names, error) ? g_steal_pointer(&names) : NULL;
}

void packages_correct(Json *recipe, const Folder *work)
{
    g_autoptr(Json) renamed = folder_read_json(work, "sysroot/renamed.json", NULL);
    if (!json_first(renamed) || !recipe_packages(recipe))
        return;
    g_autoptr(Json) guessed = json_copy(recipe_packages(recipe));
    json_remove(json_get(recipe, "system"), "packages");
    json_each (name, guessed) {
        const char *real = json_get_text(renamed, json_text(name));
        recipe_add_word(recipe, "system", "packages",
                        recipe_is_package(real) ? real : json_text(name));
    }
}

static void relay(const char *line, void *context)
{
    if (g_str_has_prefix(line, SAYS))
        step_log(context, LEVEL_WARN, CATEGORY_BUILD, "%.*s", MAX_QUOTED_CHARACTERS,
                 line + strlen(SAYS));
}

static GStrv command_for(const Json *names)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "python3", "-I", "-c", embedded_fetch_packages_py,
                            RECIPE_WORK_MOUNT "/sysroot", NULL);
    json_each (name, names)
        g_strv_builder_add(words, json_text(name));
    return g_strv_builder_end(words);
}

static bool download(const Step *step, const Json *names, const Folder *work, double timeout_sec,
                     bool *complete, GError **error)
{
    /* An image has its own record of where packages come from and which are installed. */
    bool is_host = g_str_equal(sandbox_backend_name(step->config), "bwrap");
    g_autoptr(Folder) settings = is_host ? folder_open("/etc/apt", NULL) : NULL;
    g_autoptr(Folder) installed = is_host ? folder_open("/var/lib/dpkg", NULL) : NULL;
    g_autofree char *name = g_strconcat(step->name, "-packages", NULL);
    SandboxSpec spec = sandbox_spec_for(step);
    spec.name = name;
    spec.network = true;
    spec.mounts[0] = (SandboxMount){work, RECIPE_WORK_MOUNT, .writable = true};
    spec.mounts[1] = (SandboxMount){settings, "/etc/apt"};
    spec.mounts[2] = (SandboxMount){installed, "/var/lib/dpkg"};
    g_autoptr(Sandbox) sandbox = sandbox_open(&spec, error);

    g_auto(GStrv) argv = command_for(names);
    g_auto(GStrv) environment =
        g_environ_setenv(proxy_environment(step), "SOURCES", step->config->package_sources, true);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)environment,
        .timeout_sec = timeout_sec,
        .on_line = relay,
        .context = (void *)step,
    };
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, error))
        return false;
    if (result.end == SANDBOX_TIMED_OUT)
        relay(SAYS "the packages were not downloaded in time", (void *)step);
    *complete = result.status == 0;
    return true;
}

bool packages_fetch(const Step *step, const Json *names, const Folder *work, double timeout_sec,
                    bool *complete, GError **error)
{
    *complete = true;
    if (json_length(names) == 0)
        return true;
    g_auto(GStrv) words = json_to_strv(names);
    g_autofree char *list = g_strjoinv(", ", words);
    if (!step->config->fetch_packages) {
        step_log(step, LEVEL_WARN, CATEGORY_BUILD,
                 "SHERPA_FETCH_PACKAGES is off, so these are not downloaded: %s", list);
        return true;
    }
    step_log(step, LEVEL_INFO, CATEGORY_BUILD, "downloading the packages %s", list);
    return download(step, names, work, timeout_sec, complete, error);
}
