#include "builder/build/jars.h"

#include "base/text.h"
#include "builder/build/cache.h"
#include "builder/build/keys.h"
#include "sandbox/proxy.h"
#include "workspace/tree.h"

#include <string.h>

#define REPOSITORY "tmp/maven"
#define REPOSITORY_MOUNT "/work/maven"
/* It travels in a variable, so that no file of the job ever holds its passwords. */
#define MAX_SETTINGS_BYTES (100 << 10)

static GStrv environment_for(const Step *step, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_home_dir(), ".m2/settings.xml", NULL);
    g_autofree char *own = NULL;
    const char *text = step->config->maven_settings;
    if (!*text && g_file_get_contents(path, &own, NULL, NULL))
        text = own;
    if (strlen(text) <= MAX_SETTINGS_BYTES && g_utf8_validate(text, -1, NULL))
        return g_environ_setenv(proxy_environment(step), "MAVEN_SETTINGS_XML", text, true);
    fail(error, FAULT_INVALID, "save Maven's settings.xml as UTF-8, in at most %d KiB",
         MAX_SETTINGS_BYTES >> 10);
    return NULL;
}

static bool run_stage(Workshop *workshop, WorkshopFetch *fetch, const char *stage,
                      const char *tests, Outcome *outcome, GError **error)
{
    fetch->options = STRINGS("--only", stage, "--maven-repository", REPOSITORY_MOUNT,
                             "--test-dependencies", tests);
    return workshop_fetch(workshop, fetch, outcome, error);
}

/* By way of a copy, since the cache shares its files and Maven may write to them. */
static bool restore(const Step *step, const Cache *cache, const char *key, const Folder *repository)
{
    g_autoptr(Folder) entry = folder_make(step->own, REPOSITORY "-restored", NULL);
    return entry && cache_restore(cache, key, entry) &&
           tree_copy(entry, ".", repository, ".", NULL);
}

static void store_copy(const Step *step, const Cache *cache, const char *key,
                       const Folder *repository)
{
    g_autoptr(Folder) entry = folder_make(step->own, REPOSITORY "-stored", NULL);
    if (entry && tree_copy(repository, ".", entry, ".", NULL))
        cache_store(cache, key, entry);
}

static const char *test_policy(const Step *step, const Needs *needs)
{
    if (needs->for_tests)
        return "always";
    return g_str_equal(step->spec.harnesses, "generated") ? "never" : "harnesses";
}

bool jars_fetch(const Step *step, Workshop *workshop, const Needs *needs, bool *complete,
                Outcome *outcome, GError **error)
{
    g_auto(GStrv) environment = environment_for(step, error);
    g_autoptr(Folder) repository = environment ? folder_make(step->own, REPOSITORY, error) : NULL;
    if (!repository)
        return false;
    WorkshopFetch fetch = {
        needs->recipe,
        {repository, REPOSITORY_MOUNT, .writable = true},
        (const char *const *)environment,
    };
    g_autoptr(Cache) cache = cache_open(step->config);
    g_autofree char *own_key = key_of("maven repository", step->spec.source, NULL);
    g_autofree char *common_key = key_of("maven toolkit", SHERPA_VERSION, NULL);
    if (cache && !restore(step, cache, own_key, repository) &&
        !restore(step, cache, common_key, repository)) {
        step_log(step, LEVEL_INFO, CATEGORY_BUILD, "downloading Jazzer and JaCoCo, once");
        if (!run_stage(workshop, &fetch, "toolkit", "never", outcome, error))
            return false;
        if (outcome->kind != OUTCOME_OK)
            return true;
        store_copy(step, cache, common_key, repository);
    }
    if (!run_stage(workshop, &fetch, "dependencies", test_policy(step, needs), outcome, error))
        return false;
    if (cache)
        cache_store(cache, own_key, repository);
    g_autoptr(Json) index = folder_read_json(needs->work, "jars/index.json", NULL);
    *complete = !json_first(json_get(index, "failures"));
    return true;
}
