#include "request/request.h"

#include "base/text.h"
#include "request/settings.h"
#include "workflow/spec.h"

#include <criterion/criterion.h>
#include <string.h>

/* Reads a request that is written with single quotes. */
static Submission *read_request(const char *quoted, GError **error)
{
    g_autofree char *text = g_strdup(quoted);
    g_autoptr(Json) body = json_parse(g_strdelimit(text, "'", '"'), -1, NULL);
    g_autoptr(Config) config = config_load(
        (char **)STRINGS("SHERPA_ALLOWED_PRIVATE_HOSTS=*", "SHERPA_ALLOWED_IMAGES=one:1, two:2",
                         "SHERPA_RUN_UNLIMITED_ROUND_BUDGET_SEC=600"),
        NULL);
    g_autoptr(Json) settings = settings_in_effect(config, NULL);
    return request_read(body, settings, config, error);
}

/* Reads a request with one job that has these further fields. */
static Submission *read_job(const char *url, const char *fields, GError **error)
{
    g_autofree char *text = g_strdup_printf("{'jobs': [{'code_url': '%s' %s}]}", url, fields);
    return read_request(text, error);
}

#define URL "https://git.invalid/lib.git"

static const NewJob *job_of(const Submission *submission)
{
    return submission->jobs->pdata[0];
}

Test(request, budgets_fall_back_in_order)
{
    static const struct {
        const char *fields;
        double total_sec, round_sec;
    } cases[] = {
        {"", 900, 900},
        {", 'time_budget': 60, 'total_time_budget': null", 60, 60},
        {", 'time_budget': 60, 'total_time_budget': 30, 'run_time_budget': 5", 30, 5},
        {", 'total_time_budget': 0", 0, 600},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Submission) submission = read_job(URL, cases[i].fields, NULL);
        JobSpec spec = spec_view(job_of(submission)->spec);
        cr_assert(spec.total_sec == cases[i].total_sec && spec.round_sec == cases[i].round_sec,
                  "%s", cases[i].fields);
    }
}

Test(request, it_means_the_same_however_it_was_saved)
{
    for (const char *const *saved = STRINGS(
             "{'jobs': [{'code_url': 'https://git.invalid/café.git', 'subdir': 'bibliothèque'}]}",
             ("\xEF\xBB\xBF\r\n{\r\n\r\n'jobs': [{\r\n'code_url': "
              "'https://git.invalid/café.git',\r\n"
              "\r\n'subdir': 'bibliothèque'\r\n}]\r\n}\r\n\r\n"),
             ("{'jobs': [{'code_url': 'https://git.invalid/caf\\u00e9.git', "
              "'subdir': 'biblioth\\u00E8que'}]}"));
         *saved; saved++) {
        g_autoptr(Submission) submission = read_request(*saved, NULL);
        cr_assert_not_null(submission, "%s", *saved);
        JobSpec spec = spec_view(job_of(submission)->spec);
        cr_assert_str_eq(spec.source, "https://git.invalid/café.git");
        cr_assert_str_eq(spec.subdir, "bibliothèque");
        cr_assert(g_str_has_prefix(job_of(submission)->folder, "cafe-"));
    }
}

Test(request, a_refusal_names_the_field)
{
    for (const char *const *field =
             STRINGS("'time_budget': -1", "'fuzz_time': '60'", "'max_tokens': 1.5",
                     "'docker': false", "'docker_image': 'three:3'", "'ref': '--upload-pack=x'",
                     "'ref': 'a\\nb'", "'subdir': 'a/../..'", "'subdir': '/etc'", "'targets': [1]",
                     "'harnesses': 'all'", "'report_only': 1");
         *field; field++) {
        g_autofree char *fields = g_strconcat(",", *field, NULL);
        g_autofree char *name =
            g_strdup_printf("jobs[0].%.*s ", (int)strcspn(*field + 1, "'"), *field + 1);
        g_autoptr(GError) error = NULL;
        cr_assert_null(read_job(URL, fields, &error), "%s", *field);
        cr_assert(g_str_has_prefix(error->message, name), "%s", error->message);
    }
}

Test(request, letter_case_and_unknown_fields_do_not_matter)
{
    g_autoptr(Submission) submission =
        read_job(URL, ", 'harnesses': 'Generated', 'docker_image': 'two:2', 'colour': []", NULL);
    JobSpec spec = spec_view(job_of(submission)->spec);
    cr_assert_str_eq(spec.harnesses, "generated");
    cr_assert_str_eq(spec.image, "two:2");
    cr_assert(g_regex_match_simple("^lib-[0-9a-f]{8}$", job_of(submission)->folder, 0, 0));
}

Test(request, a_password_is_kept_apart_from_all_that_is_stored)
{
    g_autoptr(Submission) submission = read_job("https://me:hunter2@git.invalid/lib.git", "", NULL);
    cr_assert_str_eq(job_of(submission)->credentials, "me:hunter2");
    const Json *stored[] = {submission->request, job_of(submission)->request,
                            job_of(submission)->spec};
    for (size_t i = 0; i < G_N_ELEMENTS(stored); i++) {
        g_autofree char *text = json_print(stored[i]);
        cr_assert(strstr(text, URL) && !strstr(text, "hunter2"), "%s", text);
    }
}
