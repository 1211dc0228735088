#include "checkout/git.h"

#include "base/text.h"
#include "checkout/complaint.h"
#include "checkout/local.h"
#include "sandbox/for_step.h"
#include "sandbox/proxy.h"
#include "workspace/tree.h"

#include <string.h>

#define CHECKOUT "/work/src"
#define LOCAL_COPY "/work/origin"
#define LOCAL_SCRATCH "tmp/origin"
#define MAX_SHOWN_CHARACTERS 300

extern const char embedded_credentials_sh[];

struct Git {
    const Origin *origin;
    Folder *local_copy;
    char *user; /* both NULL without credentials */
    char *password;
    GStrv environment;
    int setting_count;
    Sandbox *sandbox;
    SandboxResult last;
};

static const char *const protocols[] = {
    [ORIGIN_FOLDER] = "file", [ORIGIN_FILE] = "file", [ORIGIN_HTTP] = "http",
    [ORIGIN_HTTPS] = "https", [ORIGIN_GIT] = "git",   [ORIGIN_SSH] = "ssh",
};

static const char *const fixed_variables[][2] = {
    {"LC_ALL", "C"},
    {"GIT_CONFIG_NOSYSTEM", "1"},
    {"GIT_TERMINAL_PROMPT", "0"},
    {"GIT_SSH_COMMAND", "ssh -o BatchMode=yes -o ConnectTimeout=20"},
};

static const char *const fixed_settings[][2] = {
    {"http.followRedirects", "false"}, {"http.lowSpeedLimit", "1"},   {"http.lowSpeedTime", "120"},
    {"fetch.recurseSubmodules", "no"}, {"maintenance.auto", "false"},
};

static void set_variable(Git *git, const char *name, const char *value)
{
    git->environment = g_environ_setenv(git->environment, name, value, true);
}

static void add_setting(Git *git, const char *key, const char *value)
{
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%d", git->setting_count);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%d", git->setting_count);
    g_autofree char *count = g_strdup_printf("%d", ++git->setting_count);
    set_variable(git, key_name, key);
    set_variable(git, value_name, value);
    set_variable(git, "GIT_CONFIG_COUNT", count);
}

/* The URL's own, else the job's or the operator's for that very server; NULL if there are none. */
static char *credentials_for(const Step *step, const Origin *origin)
{
    if (*origin->credentials)
        return g_strdup(origin->credentials);
    g_autoptr(Origin) source = origin_parse(step->spec.source, NULL);
    if (*step->credentials && source && origin_same_server(source, origin))
        return g_strdup(step->credentials);

    g_auto(GStrv) urls = g_strsplit_set(step->config->git_credentials, " \t\r\n", -1);
    for (char **url = urls; *url; url++) {
        g_autoptr(Origin) server = origin_parse(*url, NULL);
        if (server && *server->credentials && origin_same_server(server, origin))
            return g_strdup(server->credentials);
    }
    return NULL;
}

static void offer_credentials(Git *git, const Step *step)
{
    g_autofree char *credentials = credentials_for(step, git->origin);
    const char *colon = credentials ? strchr(credentials, ':') : NULL;
    if (!colon)
        return;
    git->user = g_uri_unescape_segment(credentials, colon, NULL);
    git->password = g_uri_unescape_string(colon + 1, NULL);
    g_autofree char *helper = g_strconcat("!", embedded_credentials_sh, "answer", NULL);
    add_setting(git, "credential.helper", helper);
    set_variable(git, "FETCH_USER", git->user);
    set_variable(git, "FETCH_PASSWORD", git->password);
}

/* A name could give the policy one address and Git another, so Git is told which to use. */
static bool pin_addresses(Git *git, GStrv addresses, GError **error)
{
    const Origin *origin = git->origin;
    g_autofree char *proxy = g_strconcat(protocols[origin->kind], "_proxy", NULL);
    if (!*addresses)
        return g_environ_getenv(git->environment, proxy) ||
               fail(error, FAULT_SOURCE,
                    "cannot fetch %s: the name %s does not resolve; check the URL and the network",
                    origin->location, origin->host);
    if (g_strv_contains((const char *const *)addresses, origin->host) || strchr(origin->host, ':'))
        return true;

    g_autoptr(GString) pin = g_string_new(NULL);
    g_string_printf(pin, "%s:%d", origin->host, origin->port);
    for (char **address = addresses; *address; address++)
        g_string_append_printf(pin, strchr(*address, ':') ? "%c[%s]" : "%c%s",
                               address == addresses ? ':' : ',', *address);
    add_setting(git, "http.curloptResolve", pin->str);
    return true;
}

static bool copy_local_origin(Git *git, const Step *step, GError **error)
{
    g_autoptr(Folder) folder = local_open(git->origin, error);
    if (!folder || !tree_remove(step->own, LOCAL_SCRATCH, error))
        return false;
    git->local_copy = folder_make(step->own, LOCAL_SCRATCH, error);
    return git->local_copy && local_copy_git(folder, LOCAL_HISTORY, git->local_copy, error);
}

Git *git_open(const Step *step, const Origin *origin, const Folder *checkout, GError **error)
{
    g_auto(GStrv) addresses = NULL;
    if (!origin_admit_addresses(origin, step->config->allow_local, step->config->allowed_hosts,
                                step->stop, &addresses, error) ||
        !stop_check(step->stop, error))
        return NULL;

    g_autoptr(Git) git = g_new(Git, 1);
    *git = (Git){.origin = origin, .environment = proxy_environment(step)};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_variables); i++)
        set_variable(git, fixed_variables[i][0], fixed_variables[i][1]);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_settings); i++)
        add_setting(git, fixed_settings[i][0], fixed_settings[i][1]);
    set_variable(git, "GIT_ALLOW_PROTOCOL", protocols[origin->kind]);
    offer_credentials(git, step);
    if ((addresses && !pin_addresses(git, addresses, error)) ||
        (origin->is_local && !copy_local_origin(git, step, error)))
        return NULL;

    SandboxSpec spec = sandbox_spec_for(step);
    spec.network = !origin->is_local;
    spec.mounts[0] = (SandboxMount){checkout, CHECKOUT, .writable = true};
    /* Writable, because Git serves only a repository that its user owns. */
    spec.mounts[1] = (SandboxMount){git->local_copy, LOCAL_COPY, .writable = true};
    git->sandbox = sandbox_open(&spec, error);
    return git->sandbox ? g_steal_pointer(&git) : NULL;
}

void git_close(Git *git)
{
    sandbox_close(git->sandbox);
    sandbox_result_clear(&git->last);
    folder_close(git->local_copy);
    g_strfreev(git->environment);
    g_free(git->user);
    g_free(git->password);
    g_free(git);
}

const char *git_url(const Git *git)
{
    return git->origin->is_local ? "file://" LOCAL_COPY : git->origin->location;
}

const GString *git_output(const Git *git)
{
    return git->last.output;
}

char *git_commit(const Git *git)
{
    return g_strndup(git->last.output->str, strspn(git->last.output->str, "0123456789abcdef"));
}

char *git_redact(const Git *git, const char *text)
{
    g_autoptr(GString) shown = g_string_new(text);
    /* A token comes as a user name with no password. */
    const char *secret = git->password && *git->password ? git->password : git->user;
    if (secret && *secret) {
        g_autofree char *pair = g_strconcat(git->user, ":", git->password, NULL);
        g_autofree char *basic = g_base64_encode((const guchar *)pair, strlen(pair));
        g_autofree char *escaped = g_uri_escape_string(secret, NULL, false);
        for (const char *const *form = STRINGS(basic, escaped, secret); *form; form++)
            g_string_replace(shown, *form, "***", 0);
    }
    return text_printable(shown->str, -1, MAX_SHOWN_CHARACTERS);
}

static bool execute(Git *git, const char *const *prefix, const char *const *arguments,
                    GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)prefix);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    SandboxCommand command = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)git->environment,
        .directory = CHECKOUT,
        .keeps_nul = true,
    };
    return sandbox_run(git->sandbox, &command, &git->last, error);
}

bool git_run(Git *git, const char *const *arguments, GError **error)
{
    if (!execute(git, STRINGS("git"), arguments, error))
        return false;
    if (git->last.status == 0)
        return true;
    g_autofree char *line = complaint_line(git->last.output->str);
    g_autofree char *shown = git_redact(git, line);
    return complaint_explain(complaint_classify(git->last.output->str), git->origin->location,
                             shown, error);
}

/* Only a trace shows the address that Git declined to follow. */
Origin *git_find_redirect(Git *git, GError **error)
{
    if (!execute(git, STRINGS("env", "GIT_TRACE_CURL=1", "GIT_TRACE_CURL_NO_DATA=1", "git"),
                 STRINGS("ls-remote", "--", git_url(git), "HEAD"), error))
        return NULL;
    g_autofree char *target = complaint_redirect(git->last.output->str, git->origin->location);
    g_autoptr(Origin) origin = target ? origin_parse(target, NULL) : NULL;
    if (origin && (origin->kind == ORIGIN_HTTPS || origin->kind == git->origin->kind))
        return g_steal_pointer(&origin);
    fail(error, FAULT_SOURCE,
         "cannot fetch %s: it redirects to something other than a repository on HTTPS, perhaps a "
         "login page; give the repository's present URL, with credentials if it is private",
         git->origin->location);
    return NULL;
}
