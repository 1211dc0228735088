/* sherpa run: turns flags into the request that the API would take, and runs it here or there. */
#include "base/clock.h"
#include "base/text.h"
#include "origin/origin.h"
#include "request/request.h"
#include "request/settings.h"
#include "sherpa/accepted.h"
#include "sherpa/job_file.h"
#include "sherpa/local.h"
#include "sherpa/remote.h"
#include "sherpa/signals.h"
#include "workspace/attempts.h"

#include <string.h>

typedef struct {
    char *time, *run_time, *fuzz_time, *out, *ref, *subdir, *harnesses, *jobs, *sandbox, *server;
    char *harness_dir, *corpus, *baseline, *suppressions, *fail_on, *detect, *base;
    GStrv targets, sources;
    gboolean report_only, json;
} Flags;

static void flags_clear(Flags *flags)
{
    char *texts[] = {flags->detect, flags->time,     flags->run_time,     flags->fuzz_time,
                     flags->out,    flags->ref,      flags->subdir,       flags->harnesses,
                     flags->jobs,   flags->sandbox,  flags->server,       flags->harness_dir,
                     flags->corpus, flags->baseline, flags->suppressions, flags->fail_on,
                     flags->base};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(flags->targets);
    g_strfreev(flags->sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool parse_flags(Flags *flags, int argc, char **argv, GError **error)
{
    static const Syntax syntax = {"SOURCE...",
                                  "Builds a C, C++ or Java library, writes fuzzers for it, runs "
                                  "them and reports what they find.\n"
                                  "SOURCE is a Git URL or a folder, which is never changed.\n"
                                  "T is seconds, or a number with s, m or h; 0 is no limit.",
                                  1, REQUEST_MAX_JOBS};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"time", 0, 0, text, &flags->time, "Bound the whole job (15m)", "T"},
        {"run-time", 0, 0, text, &flags->run_time, "Bound each round of fuzzing", "T"},
        {"fuzz-time", 0, 0, text, &flags->fuzz_time, "Bound the CPU time of all fuzzers", "T"},
        {"out", 0, 0, text, &flags->out, "Write the results here (./output/NAME-ID)", "DIR"},
        {"ref", 0, 0, text, &flags->ref, "Check out this branch, tag or commit", "REF"},
        {"base", 0, 0, text, &flags->base,
         "Exit with 1 only for crashes that the change since REF has brought", "REF"},
        {"subdir", 0, 0, text, &flags->subdir, "Take the library from this subfolder", "DIR"},
        {"target", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->targets,
         "Fuzz only this function; may be repeated", "API"},
        {"harnesses", 0, 0, text, &flags->harnesses,
         "Use generated ones, the repository's existing ones, or both (both)", "WHICH"},
        {"detect", 0, 0, text, &flags->detect,
         "auto, all, none, or some of allocation,uninitialized,pools,round-trip (auto)", "WHICH"},
        {"harness-dir", 0, 0, text, &flags->harness_dir,
         "Take more existing harnesses from this folder", "DIR"},
        {"corpus", 0, 0, text, &flags->corpus,
         "Start from the inputs in this folder, or in an earlier output folder", "DIR"},
        {"baseline", 0, 0, text, &flags->baseline,
         "Exit with 1 only for findings that this earlier run_summary.json lacks", "FILE"},
        {"fail-on", 0, 0, text, &flags->fail_on, RESULT_FAIL_ON_HELP, "bug|possible"},
        {"suppressions", 0, 0, text, &flags->suppressions, "Accept the findings that this lists",
         "FILE"},
        {"jobs", 0, 0, text, &flags->jobs, LOCAL_JOBS_HELP, "N"},
        {"report-only", 0, 0, G_OPTION_ARG_NONE, &flags->report_only,
         "Set the crash policy to report-only"},
        {"sandbox", 0, 0, text, &flags->sandbox, "Use docker or bwrap", "NAME"},
        {"server", 0, 0, text, &flags->server, "Run it on this Sherpa, and follow it from here",
         "URL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->json,
         "Print run_summary.json, and nothing else, on stdout"},
        {0},
    };
    flags->sources = command_parse(&syntax, options, argc, argv, error);
    return flags->sources != NULL;
}

/* A URL as it is, and a folder as an absolute path, since a server has its own working directory.
 */
static char *read_source(const char *source, GError **error)
{
    g_autoptr(Origin) origin = origin_parse(source, error);
    if (!origin || origin->kind != ORIGIN_FOLDER)
        return origin ? g_strdup(source) : NULL;
    if (g_file_test(origin->path, G_FILE_TEST_IS_DIR))
        return g_strdup(origin->path);
    fail(error, FAULT_INVALID, "%s %s. Give the library's folder or its Git URL.", source,
         g_file_test(origin->path, G_FILE_TEST_EXISTS) ? "is not a folder" : "does not exist");
    return NULL;
}

static Json *request_of(const Flags *flags, GError **error)
{
    g_autoptr(Json) job = json_object();
    if (!command_read_time("--time", flags->time, job, "total_time_budget", error) ||
        !command_read_time("--run-time", flags->run_time, job, "run_time_budget", error) ||
        !command_read_time("--fuzz-time", flags->fuzz_time, job, "fuzz_time", error) ||
        !accepted_read(flags->baseline, flags->suppressions, job, error))
        return NULL;
    json_set_text(job, "ref", flags->ref);
    json_set_text(job, "base", flags->base);
    json_set_text(job, "subdir", flags->subdir);
    json_set_text(job, "harnesses", flags->harnesses);
    json_set_text(job, "detect", flags->detect);
    json_set(job, "targets", json_from_strv(flags->targets));
    json_set_bool(job, "report_only", flags->report_only);

    g_autoptr(Json) request = json_object();
    Json *jobs = json_set(request, "jobs", json_array());
    for (char **source = flags->sources; *source; source++) {
        g_autofree char *url = read_source(*source, error);
        if (!url)
            return NULL;
        json_set_text(json_append(jobs, json_copy(job)), "code_url", url);
    }
    return g_steal_pointer(&request);
}

/* The request's fields that can be wrong have the names of their flags. */
static void speak_of_flags(GError *error)
{
    g_autoptr(GRegex) field = g_regex_new("^jobs\\[\\d+\\]\\.(code_url: )?", 0, 0, NULL);
    const char *dashes = strstr(error->message, "].code_url: ") ? "" : "--";
    char *message = g_regex_replace_literal(field, error->message, -1, 0, dashes, 0, NULL);
    g_free(error->message);
    error->message = message;
}

static Submission *read_submission(const Flags *flags, Config *config, GError **error)
{
    bool fits_machine = !flags->jobs && config->parallel_fuzzers == 0;
    if (!local_choose_slots(config, flags->jobs, error))
        return NULL;
    config->allow_local = true;
    config->allow_named_hosts = true;

    g_autoptr(Json) request = request_of(flags, error);
    g_autoptr(Json) settings = settings_in_effect(config, NULL);
    Submission *submission = request ? request_read(request, settings, config, error) : NULL;
    if (request && !submission)
        speak_of_flags(*error);
    for (guint i = 0; submission && i < submission->jobs->len; i++)
        json_set_bool(((NewJob *)submission->jobs->pdata[i])->spec, LOCAL_FITS_MACHINE,
                      fits_machine);
    return submission;
}

/* These go past the request, which must never be able to name a folder of a server's. */
static bool give_folder(const Submission *submission, const char *flag, const char *path,
                        const char *field, GError **error)
{
    if (!path)
        return true;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, FAULT_INVALID, "%s is \"%s\", which is not a folder", flag, path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    for (guint i = 0; i < submission->jobs->len; i++)
        json_set_text(((NewJob *)submission->jobs->pdata[i])->spec, field, absolute);
    return true;
}

/* They reach the builder through its environment, since the database outlives the command. */
static char *withdraw_credentials(const Submission *submission)
{
    GString *urls = g_string_new(NULL);
    for (guint i = 0; i < submission->jobs->len; i++) {
        NewJob *job = submission->jobs->pdata[i];
        g_autofree char *credentials = g_steal_pointer(&job->credentials);
        const char *url = json_get_text(job->request, "code_url");
        const char *server = strstr(url, "://");
        if (!credentials || !server)
            continue;
        server += strlen("://");
        g_string_append_printf(urls, "%.*s%s@%.*s ", (int)(server - url), url, credentials,
                               (int)strcspn(server, "/"), server);
    }
    return g_string_free(urls, false);
}

static bool queue_task(const LocalRun *run, Store *store, GError **error)
{
    const Submission *submission = run->context;
    NewTask task = {run->id, NULL, submission->request, submission->jobs};
    return local_submit(run, store, &task, error);
}

/* One job's folder is its own root. Several lie side by side, and share a database. */
static char *choose_root(const Flags *flags, const Config *config, const Submission *submission)
{
    g_autofree char *parent =
        g_canonicalize_filename(flags->out ? flags->out : config->output_dir, NULL);
    if (submission->jobs->len > 1)
        return g_steal_pointer(&parent);
    NewJob *job = submission->jobs->pdata[0];
    g_autofree char *name = g_steal_pointer(&job->folder);
    job->folder = g_strdup(".");
    return flags->out ? g_steal_pointer(&parent) : g_build_filename(parent, name, NULL);
}

static bool write_job_files(const Submission *submission, const char *root, const char *state,
                            GError **error)
{
    for (guint i = 0; i < submission->jobs->len; i++) {
        const NewJob *job = submission->jobs->pdata[i];
        if (g_str_equal(json_get_text(job->request, "code_url"), root))
            return fail(error, FAULT_INVALID, "--out is the source itself; choose another folder");
        if (!job_file_write(root, state, job, error))
            return false;
    }
    return true;
}

static bool suits_server(const Flags *flags, GError **error)
{
    g_autoptr(GDir) out = flags->out ? g_dir_open(flags->out, 0, NULL) : NULL;
    if (flags->jobs || flags->sandbox)
        return fail(error, FAULT_INVALID, "%s is for the server's operator to choose; leave it out",
                    flags->jobs ? "--jobs" : "--sandbox");
    if (flags->harness_dir || flags->corpus)
        return fail(error, FAULT_INVALID,
                    "a server cannot read the folder of %s; leave out that or --server",
                    flags->corpus ? "--corpus" : "--harness-dir");
    return !out || !g_dir_read_name(out) ||
           fail(error, FAULT_INVALID, "%s is not empty. Choose a new or empty folder as --out.",
                flags->out);
}

static ExitStatus run_on_server(const Flags *flags, FailOn fail_on, const Config *config,
                                GError **error)
{
    g_autoptr(Json) request = suits_server(flags, error) ? request_of(flags, error) : NULL;
    g_autoptr(Client) client = request ? client_new(config, flags->server, error) : NULL;
    g_autofree char *key = text_random_id();
    g_autoptr(Json) reply = client ? client_post(client, "task", request, key, error) : NULL;
    if (!reply) {
        speak_of_flags(*error);
        return EXIT_USAGE;
    }
    g_autofree char *id = client_read_id(json_get_text(reply, "job_id"), error);
    if (!id)
        return EXIT_USAGE;
    g_printerr("Submitted as task %s\n", id);
    return remote_follow(
        &(RemoteRun){client, flags->server, id, flags->out, 0, flags->json, fail_on}, error);
}

ExitStatus command_run(int argc, char **argv, Config *config, GError **error)
{
    double began_at = clock_monotonic();
    g_auto(Flags) flags = {0};
    FailOn fail_on = FAIL_ON_BUG;
    if (!parse_flags(&flags, argc, argv, error) ||
        !result_read_fail_on(flags.fail_on, &fail_on, error))
        return EXIT_USAGE;
    signals_hold();
    if (flags.server)
        return run_on_server(&flags, fail_on, config, error);
    g_autoptr(Submission) submission = read_submission(&flags, config, error);
    if (!submission ||
        !give_folder(submission, "--harness-dir", flags.harness_dir, "harness_dir", error) ||
        !give_folder(submission, "--corpus", flags.corpus, "corpus_dir", error) ||
        !local_check_setup(config, flags.sandbox, error))
        return EXIT_USAGE;

    g_autofree char *task_id = text_random_id();
    g_autofree char *credentials = withdraw_credentials(submission);
    g_autofree char *root = choose_root(&flags, config, submission);
    g_autofree char *state = submission->jobs->len > 1
                                 ? g_strdup_printf(ATTEMPTS_ROOT "-%.8s", task_id)
                                 : g_strdup(ATTEMPTS_ROOT);
    if (!write_job_files(submission, root, state, error))
        return fault_is(*error, FAULT_RESOURCE_EXHAUSTED) ? EXIT_JOB_FAILED : EXIT_USAGE;

    g_autofree char *state_path = g_build_filename(root, state, NULL);
    LocalRun run = {config,   root,       state_path, task_id,    credentials,
                    began_at, flags.json, fail_on,    queue_task, submission};
    return local_run(&run, error);
}
