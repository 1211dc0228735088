#include "sherpa/remote.h"

#include "base/filename.h"
#include "sherpa/signals.h"
#include "sherpa/watch.h"
#include "workspace/folder.h"

static Json *fetch_items(Client *client, const char *path, GError **error)
{
    g_autoptr(Json) page = client_get(client, error, "%s", path);
    if (page && !json_is_array(json_get(page, "items")))
        fail(error, FAULT_INVALID, "the server's reply has no items; check that it is a Sherpa");
    return json_is_array(json_get(page, "items")) ? json_detach(page, json_get(page, "items"))
                                                  : NULL;
}

Json *remote_progress(Client *client, const char *id, GError **error)
{
    g_autofree char *path = g_strdup_printf("task/%s/progress", id);
    return fetch_items(client, path, error);
}

Json *remote_log(Client *client, const char *job_id, double after, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("task/%s/logs?after=%.0f&limit=%d", job_id, after, WATCH_LOG_PAGE);
    return fetch_items(client, path, error);
}

Json *remote_control(Client *client, const char *id, const char *action, const Json *body,
                     GError **error)
{
    g_autofree char *path = g_strdup_printf("task/%s/%s", id, action);
    g_autoptr(Json) reply = client_post(client, path, body, NULL, error);
    if (!g_str_equal(json_get_text(reply, "reason"), "job_not_found"))
        return g_steal_pointer(&reply);
    fail(error, FAULT_NOT_FOUND, "no task or job has this id");
    return NULL;
}

static Json *read_progress(void *context, GError **error)
{
    const RemoteRun *run = context;
    return remote_progress(run->client, run->id, error);
}

static Json *read_log(void *context, const Json *job, double after, GError **error)
{
    const RemoteRun *run = context;
    return remote_log(run->client, json_get_text(job, "job_id"), after, error);
}

static bool cancel(void *context, const Json *jobs G_GNUC_UNUSED, GError **error)
{
    const RemoteRun *run = context;
    g_autoptr(Json) reply = remote_control(run->client, run->id, "stop", NULL, error);
    return reply != NULL;
}

static bool download(Client *client, const char *job_id, const Json *entry, const Folder *into,
                     GError **error)
{
    if (!signals_sleep(0, error))
        return false;
    g_autofree char *path = filename_bytes(json_get_text(entry, "path"));
    g_autofree char *escaped = g_uri_escape_string(json_get_text(entry, "path"), "/", false);
    g_autofree char *route =
        g_strdup_printf("task/%s/files%s%s", job_id, *path ? "/" : "", escaped);
    if (g_str_equal(json_get_text(entry, "type"), "file")) {
        if (folder_stat(into, path, &(struct stat){0}))
            return fail(error, FAULT_INVALID, "%s/%s is there already, and is not overwritten",
                        folder_path(into), json_get_text(entry, "path"));
        g_autoptr(GString) bytes = client_fetch(client, route, error);
        return bytes && folder_write(into, path, bytes->str, bytes->len,
                                     json_get_bool(entry, "executable") ? 0755 : 0644, error);
    }
    g_autoptr(Json) entries = fetch_items(client, route, error);
    json_each (inner, entries) {
        if (!g_str_equal(json_get_text(inner, "name"), ".git") &&
            !download(client, job_id, inner, into, error))
            return false;
    }
    return entries != NULL;
}

static bool copy_results(const RemoteRun *run, Json *job, bool alone, GError **error)
{
    g_autofree char *name = g_path_get_basename(json_get_text(job, "folder"));
    g_autoptr(Folder) out = folder_create(run->out, error);
    g_autoptr(Folder) into = out ? folder_make(out, alone ? "." : name, error) : NULL;
    if (!into || !download(run->client, json_get_text(job, "job_id"), NULL, into, error))
        return false;
    g_autofree char *path = g_canonicalize_filename(folder_path(into), NULL);
    json_set_text(job, "folder", path);
    return true;
}

void remote_complete(Client *client, const char *server, Json *job)
{
    const char *id = json_get_text(job, "job_id");
    g_autofree char *arguments = g_strconcat(id, server ? " --server " : NULL, server, NULL);
    json_set(job, "summary", client_get(client, NULL, "task/%s/files/run_summary.json", id));
    json_set_text(job, "resume_with", arguments);
}

ExitStatus remote_follow(const RemoteRun *run, GError **error)
{
    bool interrupted = false;
    Watch watch = {read_progress, read_log, cancel, (void *)run, run->after};
    g_autoptr(Json) jobs = watch_jobs(&watch, &interrupted, error);
    if (!jobs) {
        g_prefix_error(error, "lost sight of %s, which may still be running: ", run->id);
        return interrupted ? EXIT_INTERRUPTED : EXIT_JOB_FAILED;
    }
    bool copied = true;
    json_each (job, jobs) {
        remote_complete(run->client, run->server, job);
        copied = copied && (!run->out || copy_results(run, job, json_length(jobs) == 1, error));
    }
    ExitStatus status = result_print(jobs, run->json, run->fail_on);
    if (!copied)
        g_prefix_error(error, "the results are on the server, but not all in %s: ", run->out);
    return interrupted ? EXIT_INTERRUPTED : copied ? status : EXIT_JOB_FAILED;
}
