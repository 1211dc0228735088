#include "request/request.h"

#include "base/clock.h"
#include "base/text.h"
#include "origin/origin.h"
#include "request/fields.h"
#include "suppression/suppression.h"
#include "workflow/detectors.h"
#include "workflow/spec.h"
#include "workspace/corpus.h"

/* The look-ups of one request get this long. Every name is judged again when it is fetched from. */
#define RESOLVING_SEC 1.0

/* A server shares its runners between jobs. */
#define DEFAULT_SLOTS 2

/* As for the settings that these fields replace. */
#define MAX_COUNT 2000000000

static const Field task_fields[] = {
    {"auto_init", FIELD_FLAG},
    {"build_images", FIELD_FLAG},
    {"images", FIELD_TEXTS},
    {"force_build", FIELD_FLAG},
    {"oss_fuzz_repo_url", FIELD_TEXT},
    {"force_clone", FIELD_FLAG},
    {0},
};

static const Field job_fields[] = {
    {"code_url", FIELD_TEXT},
    {"total_time_budget", FIELD_NUMBER, FIELD_MAX_SECONDS},
    {"time_budget", FIELD_NUMBER, FIELD_MAX_SECONDS},
    {"run_time_budget", FIELD_NUMBER, FIELD_MAX_SECONDS},
    {"fuzz_time", FIELD_NUMBER, FIELD_MAX_SECONDS},
    {"fuzz_runs", FIELD_WHOLE, MAX_COUNT},
    {"fuzz_seed", FIELD_WHOLE, MAX_COUNT},
    {"max_tokens", FIELD_WHOLE, CORPUS_MAX_INPUT_BYTES},
    {"model", FIELD_TEXT},
    {"email", FIELD_TEXT},
    {"docker", FIELD_FLAG},
    {"docker_image", FIELD_TEXT},
    {"ref", FIELD_TEXT},
    {"base", FIELD_TEXT},
    {"subdir", FIELD_TEXT},
    {"targets", FIELD_TEXTS},
    {"harnesses", FIELD_TEXT},
    {"report_only", FIELD_FLAG},
    {"fresh", FIELD_FLAG},
    {"detect", FIELD_TEXT},
    {"baseline", FIELD_TEXTS},
    {"suppressions", FIELD_TEXTS},
    {0},
};

static const char *const harness_choices[] = {"both", "generated", "existing", NULL};
static const char *const cpp_image_names[] = {"cpp", "c", "c++", "cxx", "c-cpp", NULL};
static const char *const java_image_names[] = {"java", "jazzer", NULL};

typedef struct {
    const Json *task; /* the request's own fields, checked */
    const Json *settings;
    const Config *config;
    double resolve_until; /* on clock_monotonic */
    bool forces; /* only a task's first job builds and clones anew what all of them share */
} Context;

void submission_free(Submission *submission)
{
    json_free(submission->request);
    g_ptr_array_unref(submission->jobs);
    g_free(submission);
}

static bool is_not_false(const Json *object, const char *key)
{
    return !json_get(object, key) || json_get_bool(object, key);
}

static double number_or(const Json *object, const char *key, double fallback)
{
    return json_get(object, key) ? json_get_number(object, key) : fallback;
}

static const char *text_or(const Json *object, const char *key, const char *fallback)
{
    return *json_get_text(object, key) ? json_get_text(object, key) : fallback;
}

static bool is_automatic(const char *image)
{
    return !*image || g_ascii_strcasecmp(image, "auto") == 0;
}

bool request_check_image(const char *field, const char *image, const Config *config, GError **error)
{
    g_auto(GStrv) allowed = g_strsplit(config->allowed_images, ",", 0);
    for (char **name = allowed; *name; name++) {
        if (g_str_equal(g_strstrip(*name), image))
            return true;
    }
    return is_automatic(image) ||
           fail(error, FAULT_INVALID,
                "%s must be \"auto\" or an image that the operator lists in SHERPA_ALLOWED_IMAGES",
                field);
}

static bool check_job(const Json *job, const Config *config, GError **error)
{
    const char *subdir = json_get_text(job, "subdir");
    g_auto(GStrv) parts = g_strsplit(subdir, "/", 0);
    if (!*json_get_text(job, "code_url"))
        return fail(error, FAULT_INVALID, "code_url is missing; give the repository's Git URL");
    if (!is_not_false(job, "docker"))
        return fail(error, FAULT_INVALID, "docker cannot be false: every job runs in a sandbox");
    if (text_index(harness_choices, text_or(job, "harnesses", "both")) < 0)
        return fail(error, FAULT_INVALID, "harnesses must be generated, existing or both");
    if (!detectors_parse(text_or(job, "detect", config->detect), &(DetectorChoice){0}, error))
        return false;
    if (*json_get_text(job, "ref") == '-')
        return fail(error, FAULT_INVALID, "ref must be a branch, a tag or a commit");
    if (*json_get_text(job, "base") == '-')
        return fail(error, FAULT_INVALID, "base must be a branch, a tag or a commit");
    if (*subdir == '/' || g_strv_contains((const char *const *)parts, ".."))
        return fail(error, FAULT_INVALID,
                    "subdir must be a path within the repository, with no \"..\" in it");
    if (!suppressions_check(json_get(job, "suppressions"), error)) {
        g_prefix_error(error, "suppressions: ");
        return false;
    }
    return request_check_image("docker_image", json_get_text(job, "docker_image"), config, error);
}

static bool wants_image(const Json *task, const char *const *names)
{
    json_each (name, json_get(task, "images")) {
        if (text_index(names, json_text(name)) >= 0)
            return true;
    }
    return json_length(json_get(task, "images")) == 0;
}

/* NULL where the environment's value stands, which each worker has for itself. */
static const char *overriding(const Json *settings, const char *key, const char *from_environment)
{
    const char *text = json_get_text(settings, key);
    return g_str_equal(text, from_environment) ? NULL : text;
}

static Json *spec_of(const Json *job, const Context *context)
{
    const Json *settings = context->settings;
    const Json *task = context->task;
    const Config *config = context->config;
    double total_sec =
        number_or(job, "total_time_budget",
                  number_or(job, "time_budget", json_get_number(settings, "fuzz_time_budget")));
    double round_sec = number_or(job, "run_time_budget", total_sec);
    if (round_sec == 0 && total_sec == 0)
        round_sec = json_get_number(settings, "sherpa_run_unlimited_round_budget_sec");
    const char *image = json_get_text(job, "docker_image");
    if (is_automatic(image))
        image = json_get_text(settings, "fuzz_docker_image");
    int runs = (int)number_or(job, "fuzz_runs", config->fuzz_runs);
    bool builds = is_not_false(task, "build_images");
    bool forces = context->forces && json_get_bool(task, "force_build");

    return spec_to_json(&(JobSpec){
        .source = json_get_text(job, "code_url"),
        .ref = json_get_text(job, "ref"),
        .base = json_get_text(job, "base"),
        .subdir = json_get_text(job, "subdir"),
        .targets = json_get(job, "targets"),
        .harnesses =
            harness_choices[text_index(harness_choices, text_or(job, "harnesses", "both"))],
        .report_only = json_get_bool(job, "report_only"),
        .fresh = json_get_bool(job, "fresh"),
        .detect = text_or(job, "detect", config->detect),
        .baseline = json_get(job, "baseline"),
        .suppressions = json_get(job, "suppressions"),
        .model = json_get_text(job, "model"),
        .max_len = json_get_int(job, "max_tokens"),
        .total_sec = total_sec,
        .round_sec = round_sec,
        .fuzz_sec = runs ? 0 : json_get_number(job, "fuzz_time"),
        .fuzz_runs = runs,
        .fuzz_seed = (int)number_or(job, "fuzz_seed", config->fuzz_seed),
        .parallel = config->parallel_fuzzers ? config->parallel_fuzzers : DEFAULT_SLOTS,
        .image = is_automatic(image) ? "" : image,
        .build_images = builds && wants_image(task, cpp_image_names),
        .force_build = forces && wants_image(task, cpp_image_names),
        .build_java_image = builds && wants_image(task, java_image_names),
        .force_java_build = forces && wants_image(task, java_image_names),
        .git_mirrors = overriding(settings, "sherpa_git_mirrors", config->git_mirrors),
        .http_proxy = overriding(settings, "sherpa_docker_http_proxy", config->http_proxy),
        .https_proxy = overriding(settings, "sherpa_docker_https_proxy", config->https_proxy),
        .no_proxy = overriding(settings, "sherpa_docker_no_proxy", config->no_proxy),
        .proxy_host = overriding(settings, "sherpa_docker_proxy_host", config->proxy_host),
        .oss_fuzz_dir = json_get_text(settings, "oss_fuzz_dir"),
        .oss_fuzz_url = is_not_false(task, "auto_init")
                            ? text_or(task, "oss_fuzz_repo_url", config->oss_fuzz_url)
                            : "",
        .force_clone = context->forces && json_get_bool(task, "force_clone"),
    });
}

/* Replaces the field's URL with one that has no credentials. */
static Origin *admit_url(Json *object, const char *field, const Context *context, GError **error)
{
    const Config *config = context->config;
    g_autoptr(Origin) origin = origin_parse(json_get_text(object, field), error);
    Stop patience = {.deadline = context->resolve_until};
    g_auto(GStrv) addresses = NULL;
    const char *hosts = config->allow_named_hosts ? "*" : config->allowed_hosts;
    if (!origin ||
        !origin_admit_addresses(origin, config->allow_local, hosts, &patience, &addresses, error)) {
        g_prefix_error(error, "%s: ", field);
        return NULL;
    }
    json_set_text(object, field, origin->location);
    return g_steal_pointer(&origin);
}

static NewJob *read_job(const Json *given, const Context *context, GError **error)
{
    g_autoptr(NewJob) job = g_new0(NewJob, 1);
    job->request = fields_read(given, job_fields, error);
    if (!job->request || !check_job(job->request, context->config, error))
        return NULL;
    g_autoptr(Origin) origin = admit_url(job->request, "code_url", context, error);
    if (!origin)
        return NULL;
    job->id = text_random_id();
    job->folder = g_strdup_printf("%s-%.8s", origin->slug, job->id);
    job->credentials = *origin->credentials ? g_strdup(origin->credentials) : NULL;
    job->spec = spec_of(job->request, context);
    return g_steal_pointer(&job);
}

static bool check_task(Json *task, const Json *jobs, const Context *context, GError **error)
{
    if (!json_is_array(jobs) || json_length(jobs) < 1)
        return fail(error, FAULT_INVALID, "jobs must be a list of at least one job");
    if (json_length(jobs) > REQUEST_MAX_JOBS)
        return fail(error, FAULT_TOO_LARGE, "jobs holds more than %d jobs; split the task",
                    REQUEST_MAX_JOBS);
    json_each (name, json_get(task, "images")) {
        if (text_index(cpp_image_names, json_text(name)) < 0 &&
            text_index(java_image_names, json_text(name)) < 0)
            return fail(error, FAULT_INVALID, "images may hold only \"cpp\" and \"java\"");
    }
    if (!*json_get_text(task, "oss_fuzz_repo_url"))
        return true;
    g_autoptr(Origin) origin = admit_url(task, "oss_fuzz_repo_url", context, error);
    return origin && (!*origin->credentials ||
                      fail(error, FAULT_INVALID,
                           "oss_fuzz_repo_url cannot hold credentials; the operator can give them "
                           "in SHERPA_OSS_FUZZ_REPO_URL"));
}

Submission *request_read(const Json *body, const Json *settings, const Config *config,
                         GError **error)
{
    if (!json_is_object(body)) {
        fail(error, FAULT_INVALID, "the request must be a JSON object with the field jobs");
        return NULL;
    }
    if (json_get(body, "schema_version") && json_get_number(body, "schema_version") != 1) {
        fail(error, FAULT_INVALID, "schema_version must be 1, or left out");
        return NULL;
    }
    g_autoptr(Submission) submission = g_new0(Submission, 1);
    submission->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)new_job_free);
    submission->request = fields_read(body, task_fields, error);
    Context context = {submission->request, settings, config, clock_monotonic() + RESOLVING_SEC};
    if (!submission->request ||
        !check_task(submission->request, json_get(body, "jobs"), &context, error))
        return NULL;

    Json *stored = json_set(submission->request, "jobs", json_array());
    json_each (given, json_get(body, "jobs")) {
        context.forces = submission->jobs->len == 0;
        NewJob *job = read_job(given, &context, error);
        if (!job) {
            g_prefix_error(error, "jobs[%u].", submission->jobs->len);
            return NULL;
        }
        g_ptr_array_add(submission->jobs, job);
        json_append(stored, json_copy(job->request));
    }
    return g_steal_pointer(&submission);
}

Json *request_read_resume(const Json *body, GError **error)
{
    static const Field fields[] = {
        {"time_budget", FIELD_NUMBER, FIELD_MAX_SECONDS},
        {"fuzz_time", FIELD_NUMBER, FIELD_MAX_SECONDS},
        {0},
    };
    if (!json_is_object(body)) {
        fail(error, FAULT_INVALID, "the body must be an object, such as {\"time_budget\": 600}");
        return NULL;
    }
    g_autoptr(Json) given = fields_read(body, fields, error);
    Json *changes = given ? json_object() : NULL;
    if (json_get(given, "time_budget"))
        json_set_number(changes, "total_sec", json_get_number(given, "time_budget"));
    if (json_get(given, "fuzz_time"))
        json_set_number(changes, "fuzz_sec", json_get_number(given, "fuzz_time"));
    return changes;
}
