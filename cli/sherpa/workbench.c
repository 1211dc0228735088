#include "sherpa/workbench.h"

#include "base/text.h"
#include "recipe/recipe.h"
#include "sandbox/for_step.h"
#include "sherpa/signals.h"
#include "workspace/attempts.h"
#include "workspace/tree.h"

#include <glib/gstdio.h>
#include <string.h>

#define MAX_QUOTED_BYTES 1500
/* It tells which package has a file. An image has its own. */
#define PACKAGE_DATABASE "/var/lib/dpkg"

extern const char embedded_errand_py[];

void workbench_clear(Workbench *bench)
{
    sandbox_close(bench->sandbox);
    if (bench->scratch && tree_empty(bench->scratch, NULL))
        (void)g_rmdir(bench->scratch_path);
    Folder *all[] = {bench->source, bench->fuzz,     bench->work,
                     bench->given,  bench->packages, bench->scratch};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        folder_close(all[i]);
    g_clear_pointer(&bench->state, state_free);
    g_free(bench->scratch_path);
    g_free(bench->name);
}

static void log_warning(void *context G_GNUC_UNUSED, LogLevel level,
                        LogCategory category G_GNUC_UNUSED, const char *line)
{
    if (level != LEVEL_INFO)
        g_printerr("Warning   %s\n", line);
}

bool workbench_make(Workbench *bench, const Config *config, const Json *spec, GError **error)
{
    if (!(bench->scratch_path = g_dir_make_tmp("sherpa-XXXXXX", error)) ||
        !(bench->scratch = folder_open(bench->scratch_path, error)))
        return false;
    bench->name = text_random_id();
    bench->state = state_new();
    bench->step = (Step){bench->name,          .node = NODE_INIT,     .spec = spec_view(spec),
                         .credentials = "",    .state = bench->state, .config = config,
                         .stop = &bench->stop, .job = bench->scratch, .own = bench->scratch,
                         .sink = {log_warning}};
    return (bench->source = folder_make(bench->scratch, "src", error)) &&
           (bench->fuzz = folder_make(bench->scratch, "fuzz", error)) &&
           (bench->work = folder_make(bench->scratch, "work", error)) &&
           (bench->given = folder_make(bench->scratch, "given", error));
}

/* The Debian packages that the job has unpacked lie beside its built library. */
static bool copy_packages(const Folder *job, const Folder *work, GError **error)
{
    g_auto(GStrv) steps = folder_list(job, ATTEMPTS_STEPS, NULL);
    for (char **name = steps; steps && *name; name++) {
        g_autofree char *path =
            g_build_filename(ATTEMPTS_STEPS, *name, RECIPE_STEP_WORK, "sysroot", NULL);
        if (strstr(*name, node_name(NODE_PREPARE)) && folder_has_folder(job, path) &&
            !tree_copy(job, path, work, "sysroot", error))
            return false;
    }
    return true;
}

bool workbench_open(Workbench *bench, const Folder *job, Language language, GError **error)
{
    if (g_str_equal(sandbox_backend_name(bench->step.config), "bwrap"))
        bench->packages = folder_open(PACKAGE_DATABASE, NULL);
    SandboxSpec spec = sandbox_spec_for(&bench->step);
    spec.image = image_for(bench->step.config, language);
    spec.mounts[0] = (SandboxMount){bench->source, RECIPE_SOURCE_MOUNT};
    spec.mounts[1] = (SandboxMount){bench->fuzz, RECIPE_FUZZ_MOUNT, .writable = true};
    spec.mounts[2] = (SandboxMount){bench->work, RECIPE_WORK_MOUNT, .writable = true};
    spec.mounts[3] = (SandboxMount){bench->given, WORKBENCH_GIVEN};
    spec.mounts[4] = (SandboxMount){bench->packages, PACKAGE_DATABASE};
    return copy_packages(job, bench->work, error) && (bench->sandbox = sandbox_open(&spec, error));
}

static bool is_still_wanted(void *stop)
{
    if (signals_wait(0))
        stop_request(stop);
    return true;
}

bool workbench_run(Workbench *bench, const char *const *argv, SandboxResult *result, GError **error)
{
    SandboxCommand command = {argv, .on_tick = is_still_wanted, .context = &bench->stop};
    return sandbox_run(bench->sandbox, &command, result, error);
}

Json *workbench_ask(Workbench *bench, const char *script, const Json *question, GError **error)
{
    const char *const *argv = STRINGS("python3", "-B", (RECIPE_FUZZ_MOUNT "/asked.py"));
    g_auto(SandboxResult) result = {0};
    if (!folder_write_text(bench->fuzz, "errand.py", embedded_errand_py, error) ||
        !folder_write_text(bench->fuzz, "asked.py", script, error) ||
        !folder_write_json(bench->work, "question.json", question, error) ||
        !tree_remove(bench->work, "answer.json", error) ||
        !workbench_run(bench, argv, &result, error))
        return NULL;
    if (folder_has_file(bench->work, "answer.json"))
        return folder_read_json(bench->work, "answer.json", error);
    const GString *said = result.output;
    const char *cause = strstr(said->str, RECIPE_ERROR_MARK);
    g_autofree char *shown =
        text_printable(cause ? cause + strlen(RECIPE_ERROR_MARK)
                             : said->str + said->len - MIN(said->len, MAX_QUOTED_BYTES),
                       -1, MAX_QUOTED_BYTES);
    fail(error, FAULT_INVALID, "%s", g_strchomp(shown));
    return NULL;
}
