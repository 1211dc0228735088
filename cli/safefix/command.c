#include "safefix/command.h"

GStrv command_parse(char **arguments, const char *usage, const GOptionEntry *options,
                    GError **error)
{
    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_add_main_entries(context, options, NULL);
    if (g_option_context_parse_strv(context, &rest, NULL))
        return g_strdupv(rest + 1);
    fail(error, FAULT_INVALID, "an option is unknown or lacks its value. See `%s --help`.",
         g_get_prgname());
    return NULL;
}
