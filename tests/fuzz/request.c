/* A client's body, as a task with the URLs in it, as a change of settings and as a password. */
#include "support/fuzz.h"

#include "base/text.h"
#include "request/fields.h"
#include "request/request.h"
#include "request/settings.h"
#include "workflow/spec.h"

/* What is stored of a request asks for the same jobs, and has no credentials. */
static void check_task(const Json *body, const Json *settings, const Config *config)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Submission) first = request_read(body, settings, config, &error);
    if (!fuzz_accepted(first, &error))
        return;
    g_autoptr(Submission) again = request_read(first->request, settings, config, &error);
    g_assert_no_error(error);
    fuzz_assert_same(first->request, again->request);
    g_assert_cmpint(first->jobs->len, ==, json_length(json_get(body, "jobs")));

    for (guint i = 0; i < first->jobs->len; i++) {
        const NewJob *job = first->jobs->pdata[i], *twin = again->jobs->pdata[i];
        fuzz_assert_same(job->spec, twin->spec);
        g_assert_null(twin->credentials);
        g_assert_cmpmem(job->folder, strlen(job->folder) - 8, twin->folder,
                        strlen(twin->folder) - 8);
        g_assert_true(g_regex_match_simple("^[A-Za-z0-9_][A-Za-z0-9._-]*\\z", job->folder, 0, 0));

        JobSpec spec = spec_view(job->spec);
        g_assert_cmpstr(spec.source, ==, json_get_text(job->request, "code_url"));
        g_assert_true(!*spec.harness_dir && !*spec.corpus_dir);
    }
}

/* A client that sends back what it was shown changes nothing. */
static void check_settings(const Json *body, const Json *settings, const Config *config)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) changes = settings_changes(body, settings, config, &error);
    if (!fuzz_accepted(changes, &error))
        return;
    g_autoptr(Json) saved = json_object();
    json_each (change, changes) {
        if (json_get(changes, json_key(change)))
            json_set(saved, json_key(change), json_copy(change));
    }
    g_autoptr(Json) in_effect = settings_in_effect(config, saved);
    g_autoptr(Json) shown = settings_for_clients(in_effect);
    g_autoptr(Json) further = settings_changes(shown, in_effect, config, &error);
    g_assert_no_error(error);
    g_assert_null(json_first(further));
}

/* No password of a mirror or a proxy is shown, whatever it is made of. */
static void check_masking(const char *password)
{
    g_autofree char *url = g_strconcat("https://me:", password, "@mirror.invalid/", NULL);
    g_autofree char *masked = text_mask_credentials(url);
    if (!strpbrk(password, " \t\n\v\f\r") && !strstr(url + strlen("https://"), "://"))
        g_assert_cmpstr(masked, ==, "https://***@mirror.invalid/");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    check_masking(text);

    g_autoptr(GError) error = NULL;
    g_autoptr(Json) body = json_parse((const char *)data, (gssize)size, &error);
    if (!fuzz_accepted(body, &error))
        return 0;
    /* Where every host is admitted, no name is looked up. */
    g_autoptr(Config) config =
        config_load((char **)STRINGS("SHERPA_ALLOWED_PRIVATE_HOSTS=*", "SHERPA_ALLOW_LOCAL=1",
                                     "SHERPA_ALLOWED_IMAGES=one:1, two:2"),
                    NULL);
    g_autoptr(Json) settings = settings_in_effect(config, NULL);
    check_task(body, settings, config);
    /* Masking can nearly double a text, and so take a very long one past the limit. */
    if (size < FIELD_MAX_TEXT_BYTES / 2)
        check_settings(body, settings, config);
    return 0;
}
