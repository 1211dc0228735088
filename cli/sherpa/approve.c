/* sherpa approve and deny. Without an id, either shows the changes that wait. */
#include "base/text.h"
#include "sherpa/client.h"
#include "sherpa/command.h"

#include <stdio.h>

static void show(const Json *item)
{
    g_autofree char *reason = g_strdelimit(g_strdup(json_get_text(item, "reason")), "\n", ' ');
    g_autofree char *text =
        g_strdup_printf("%s  %s  %s\nReason: %s\n%s\n", json_get_text(item, "approval_id"),
                        json_get_text(item, "status"), json_get_text(item, "repo"), reason,
                        json_get_text(item, "diff"));
    g_autofree char *printable = text_printable(text, -1, G_MAXINT);
    (void)fputs(printable, stdout);
}

static bool show_pending(Client *client, GError **error)
{
    g_autoptr(Json) page = client_get(client, error, "approvals?status=pending");
    json_each (item, json_get(page, "items"))
        show(item);
    if (page && !json_first(json_get(page, "items")))
        (void)puts("No change waits for approval.");
    return page != NULL;
}

static bool decide(Client *client, const char *given, const char *verb, GError **error)
{
    g_autofree char *id = client_read_id(given, NULL);
    if (!id)
        return fail(error, FAULT_INVALID,
                    "\"%s\" is not an id of 32 hexadecimal digits. `sherpa %s` shows them.", given,
                    verb);
    g_autofree char *path = g_strjoin("/", "approvals", id, verb, NULL);
    g_autoptr(Json) item = client_post(client, path, NULL, NULL, error);
    if (item)
        show(item);
    return item != NULL;
}

ExitStatus command_decide(int argc, char **argv, Config *config, GError **error)
{
    static const Syntax syntax = {
        "[ID]", "Decides on a change that a job waits to make. Without ID, shows those that wait.",
        0, 1};
    g_autofree char *server = NULL;
    const GOptionEntry options[] = {
        {"server", 0, 0, G_OPTION_ARG_FILENAME, &server, "The API (SHERPA_SERVER)", "URL"},
        {0},
    };
    g_auto(GStrv) operands = command_parse(&syntax, options, argc, argv, error);
    g_autoptr(Client) client = operands ? client_new(config, server, error) : NULL;
    return client && (*operands ? decide(client, *operands, argv[0], error)
                                : show_pending(client, error))
               ? EXIT_NO_BUG
               : EXIT_USAGE;
}
