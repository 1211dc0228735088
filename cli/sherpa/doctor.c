/* sherpa doctor: tries what a job needs, and says how to mend what fails. */
#include "base/program.h"
#include "base/text.h"
#include "llm/model.h"
#include "sandbox/sandbox.h"
#include "sherpa/command.h"
#include "sherpa/postgres.h"

#include <stdio.h>
#include <sys/statvfs.h>

#define MIN_FREE_BYTES (500ULL * 1000 * 1000)
#define PROBE_TIMEOUT_SEC 60

/* Returns a few words on what it found, or NULL with an error that gives the remedy. */
typedef char *Check(const Config *config, GError **error);

static char *check_programs(const Config *config G_GNUC_UNUSED, GError **error)
{
    for (const char *const *name =
             STRINGS("sherpa-api", "sherpa-planner", "sherpa-builder", "sherpa-runner",
                     "sherpa-fixer", "sherpa-index", "sherpa-record", "sherpa-trial");
         *name; name++) {
        g_autofree char *path = program_sibling(*name);
        if (!g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
            fail(error, FAULT_INVALID, "%s is missing. Build or install Sherpa again.", path);
            return NULL;
        }
    }
    return program_sibling("");
}

static char *check_postgres(const Config *config G_GNUC_UNUSED, GError **error)
{
    return postgres_find(NULL, error);
}

static char *check_disk(const Config *config, GError **error)
{
    g_autofree char *folder = g_canonicalize_filename(config->output_dir, NULL);
    struct statvfs disk;
    while (statvfs(folder, &disk) < 0 && !g_str_equal(folder, "/")) {
        g_autofree char *child = folder;
        folder = g_path_get_dirname(child);
    }
    guint64 free_bytes = (guint64)disk.f_bavail * disk.f_frsize;
    g_autofree char *size = g_format_size(free_bytes);
    if (free_bytes >= MIN_FREE_BYTES)
        return g_strdup_printf("%s free in %s", size, folder);
    fail(error, FAULT_INVALID, "only %s is free in %s. Make room, or set SHERPA_OUTPUT_DIR.", size,
         folder);
    return NULL;
}

static char *check_sandbox(const Config *config, GError **error)
{
    const char *backend = sandbox_backend_name(config);
    return sandbox_probe(config, backend, error) ? g_strdup(backend) : NULL;
}

extern const char embedded_toolchain_sh[];

static char *check_toolchain(const Config *config, GError **error)
{
    g_autofree char *name = text_random_id();
    Stop stop = {0};
    g_autoptr(Sandbox) sandbox = sandbox_open(&(SandboxSpec){config, &stop, name}, NULL);
    SandboxCommand command = {STRINGS("sh", "-c", embedded_toolchain_sh),
                              .timeout_sec = PROBE_TIMEOUT_SEC};
    g_auto(SandboxResult) result = {0};
    if (!sandbox || !sandbox_run(sandbox, &command, &result, NULL)) {
        fail(error, FAULT_INVALID, "it cannot be tried until the sandbox works.");
        return NULL;
    }
    char *report = g_strstrip(text_printable(result.output->str, -1, 1000));
    if (result.status == 0)
        return report;
    fail(error, FAULT_INVALID, "%s", report);
    g_free(report);
    return NULL;
}

static char *check_model(const Config *config, GError **error)
{
    ModelSettings settings = model_settings_from(config);
    if (!*settings.url)
        return g_strdup("none is set, and none is needed");
    settings.retries = 0;
    g_autoptr(Model) model = model_check_setup(config, error) ? model_new(&settings, error) : NULL;
    g_autoptr(Json) messages =
        json_parse("[{\"role\": \"user\", \"content\": \"Are you there?\"}]", -1, NULL);
    Stop stop = {0};
    Question question = {"Answer with one word.", messages, &stop, settings.silence_sec};
    g_auto(Reply) reply = {0};
    return model && model_ask(model, &question, &reply, error)
               ? g_strdup_printf("%s answers at %s", settings.name, settings.url)
               : NULL;
}

static const struct {
    const char *subject;
    Check *check;
} checks[] = {
    {"services", check_programs}, {"PostgreSQL", check_postgres}, {"disk", check_disk},
    {"sandbox", check_sandbox},   {"toolchain", check_toolchain}, {"model", check_model},
};

/* The usual advice for a sandbox is to run this very command. */
static char *explain(const GError *problem)
{
    return fault_is(problem, FAULT_SANDBOX) ? g_strdup(problem->message) : fault_explain(problem);
}

ExitStatus command_doctor(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {"", "Tries what a job needs, and says how to mend what fails."};
    g_auto(GStrv) operands = command_parse(&syntax, NULL, argc, argv, error);
    if (!operands)
        return EXIT_USAGE;

    bool healthy = true;
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(GError) problem = NULL;
        g_autofree char *found = checks[i].check(config, &problem);
        g_autofree char *remedy = problem ? explain(problem) : NULL;
        printf("%-4s  %-10s  %s\n", found ? "ok" : "FAIL", checks[i].subject,
               found ? found : remedy);
        healthy = healthy && found;
    }
    puts(healthy ? "\nThis machine is ready." : "\nMend what failed, then run this again.");
    return healthy ? EXIT_NO_BUG : EXIT_USAGE;
}
