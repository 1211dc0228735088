/* sherpa list, status, logs and stop: one look at a server's jobs, or one word to them. */
#include "base/clock.h"
#include "base/text.h"
#include "sherpa/progress.h"
#include "sherpa/remote.h"
#include "sherpa/result.h"
#include "store/status.h"
#include "store/views.h"

#include <stdio.h>

#define FOLLOW_SEC 0.25

typedef struct {
    char *server;
    Client *client;
    char *id;
} Target;

static void target_clear(Target *target)
{
    g_clear_pointer(&target->client, client_free);
    g_free(target->server);
    g_free(target->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, target_clear)

/* `options` are the command's own, beside --server; there are at most two. */
static bool find_target(Target *target, const Syntax *syntax, const GOptionEntry options[2],
                        int argc, char **argv, const Config *config, GError **error)
{
    const GOptionEntry all[] = {
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &target->server, "The API (SHERPA_SERVER)", "URL"},
        options[0],
        options[1],
        {0},
    };
    g_auto(GStrv) operands = command_parse(syntax, all, argc, argv, error);
    return operands && (!*operands || (target->id = client_read_id(*operands, error))) &&
           (target->client = client_new(config, target->server, error));
}

static ExitStatus say_json(const Json *value)
{
    g_autofree char *text = value ? json_print_pretty(value) : g_strdup("");
    (void)fputs(text, stdout);
    return value ? EXIT_NO_BUG : EXIT_USAGE;
}

static void say_task(const Json *task)
{
    const Json *counts = json_get(task, "children_status");
    g_autoptr(GDateTime) created =
        g_date_time_new_from_unix_local((gint64)json_get_number(task, "created_at"));
    g_autofree char *time = created ? g_date_time_format(created, "%F %R") : g_strdup("");
    g_autofree char *ended =
        g_strdup_printf("%d/%d", json_get_int(counts, "success") + json_get_int(counts, "error"),
                        json_get_int(counts, "total"));
    command_say("%-32s  %-7s  %-16s  %-7s  %s%s\n", json_get_text(task, "job_id"),
                json_get_text(task, "status"), time, ended, json_get_text(task, "repo"),
                json_get_int(counts, "total") > 1 ? " and others" : "");
}

ExitStatus command_list(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {"", "Lists a server's tasks, newest first."};
    gboolean json = false;
    int limit = 50;
    const GOptionEntry options[2] = {
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show this many, up to 200 (50)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the API's reply"},
    };
    g_auto(Target) target = {0};
    if (!find_target(&target, &syntax, options, argc, argv, config, error))
        return EXIT_USAGE;
    g_autoptr(Json) page = client_get(target.client, error, "tasks?limit=%d", limit);
    if (json || !page)
        return say_json(page);

    if (json_length(json_get(page, "items")) == 0)
        command_say("No task yet. Submit one with `sherpa run --server URL SOURCE`.\n");
    else
        command_say("%-32s  %-7s  %-16s  %-7s  %s\n", "ID", "STATUS", "SUBMITTED", "ENDED",
                    "REPOSITORY");
    json_each (task, json_get(page, "items"))
        say_task(task);
    return EXIT_NO_BUG;
}

static void say_job(const Target *target, Json *job)
{
    JobStatus status = status_named(json_get_text(job, "status"));
    command_say("%s  %s  %s\n", json_get_text(job, "job_id"), status_name(status),
                json_get_text(job, "repo"));
    g_auto(GStrv) lines = progress_block(job);
    for (char **line = lines; *line; line++)
        command_say("  %s\n", *line);

    remote_complete(target->client, target->server, job);
    g_autofree char *findings = result_findings(job);
    g_autofree char *failure = status_is_active(status) ? NULL : result_failure(job);
    command_say("%s%s%s", findings, failure ? failure : "", failure ? "\n" : "");
}

ExitStatus command_status(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {"ID", "Shows how a task or a job on a server is getting on.", 1,
                                  1};
    gboolean json = false;
    const GOptionEntry options[2] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the API's reply"}};
    g_auto(Target) target = {0};
    if (!find_target(&target, &syntax, options, argc, argv, config, error))
        return EXIT_USAGE;
    g_autoptr(Json) reply = json ? client_get(target.client, error, "task/%s", target.id)
                                 : remote_progress(target.client, target.id, error);
    if (json || !reply)
        return say_json(reply);
    json_each (job, reply)
        say_job(&target, job);
    return EXIT_NO_BUG;
}

/* `cursors` holds, by job id, the last line that was printed. */
static bool say_new_lines(const Target *target, Json *cursors, bool *active, GError **error)
{
    g_autoptr(Json) jobs = remote_progress(target->client, target->id, error);
    *active = !jobs;
    json_each (job, jobs) {
        const char *id = json_get_text(job, "job_id");
        g_autofree char *name = json_length(jobs) > 1 ? progress_name(job) : NULL;
        *active = *active || status_is_active(status_named(json_get_text(job, "status")));
        while (json_get_number(cursors, id) < json_get_number(job, "last_line")) {
            g_autoptr(Json) lines =
                remote_log(target->client, id, json_get_number(cursors, id), error);
            if (!json_first(lines))
                return lines != NULL;
            json_each (line, lines) {
                g_autofree char *text = views_log_line(line);
                command_say("%s%s%s", name ? name : "", name ? ": " : "", text);
                json_set_number(cursors, id, json_get_number(line, "id"));
            }
        }
    }
    return jobs != NULL;
}

ExitStatus command_logs(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {"ID", "Prints the log of a job, or of a task's jobs.", 1, 1};
    gboolean follow = false;
    const GOptionEntry options[2] = {
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Print new lines until the jobs end"}};
    g_auto(Target) target = {0};
    g_autoptr(Json) cursors = json_object();
    bool active = false;
    if (!find_target(&target, &syntax, options, argc, argv, config, error) ||
        !say_new_lines(&target, cursors, &active, error))
        return EXIT_USAGE;

    while (follow && active && fflush(stdout) == 0) {
        clock_sleep(FOLLOW_SEC);
        if (say_new_lines(&target, cursors, &active, error))
            continue;
        if (!fault_is(*error, FAULT_UNAVAILABLE))
            return EXIT_USAGE;
        g_clear_error(error); /* the server may be restarting */
        active = true;
    }
    return EXIT_NO_BUG;
}

ExitStatus command_stop(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {"ID", "Stops a job, or a task's jobs. They can be resumed.", 1,
                                  1};
    g_auto(Target) target = {0};
    if (!find_target(&target, &syntax, (GOptionEntry[2]){0}, argc, argv, config, error))
        return EXIT_USAGE;
    g_autoptr(Json) reply = remote_control(target.client, target.id, "stop", NULL, error);
    if (!reply)
        return EXIT_USAGE;
    if (json_get_bool(reply, "accepted"))
        command_say("Stopped. To go on: sherpa resume %s\n", target.id);
    else
        command_say("It had already ended.\n");
    return EXIT_NO_BUG;
}
