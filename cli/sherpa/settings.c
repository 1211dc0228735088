/* sherpa settings */
#include "sherpa/command.h"

#include <stdio.h>

ExitStatus command_settings(int argc, char **argv, Config *config G_GNUC_UNUSED, GError **error)
{
    static const Syntax syntax = {"", "Describes every environment variable, in Markdown."};
    g_auto(GStrv) operands = command_parse(&syntax, NULL, argc, argv, error);
    if (!operands)
        return EXIT_USAGE;
    g_autofree char *page = config_reference();
    (void)fputs(page, stdout);
    return EXIT_NO_BUG;
}
