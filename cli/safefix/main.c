/* `safe-fix`: Sherpa's repair loop as a command, for a project in any language. */
#include "base/text.h"
#include "llm/redact.h"
#include "safefix/command.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>

static const char usage[] =
    "safe-fix lets a language model repair a project, within limits that it cannot change.\n\n"
    "Usage: safe-fix run --config FILE --task TEXT\n"
    "       safe-fix key set|status|clear --base-url URL\n\n"
    "Exit status: 0 repaired, 1 not repaired, 2 an error at start-up.\n";

static ExitStatus dispatch(char **arguments, GError **error)
{
    const char *name = *arguments ? *arguments : "";
    if (g_str_equal(name, "run") || g_str_equal(name, "key")) {
        g_autofree char *full_name = g_strconcat("safe-fix ", name, NULL);
        g_set_prgname(full_name);
        return (g_str_equal(name, "run") ? command_run : command_key)(arguments, error);
    }
    bool wants_version = g_str_equal(name, "--version");
    bool wants_help = text_index(STRINGS("--help", "-h", "help"), name) >= 0;
    (void)fputs(wants_version ? "safe-fix " SHERPA_VERSION "\n" : usage,
                wants_version || wants_help ? stdout : stderr);
    return wants_version || wants_help ? EXIT_REPAIRED : EXIT_START_UP;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argv + 1, &error);
    if (error) {
        g_autofree char *explanation = fault_explain(error);
        g_autofree char *printable = redact(explanation, -1, "", 4000);
        (void)fprintf(stderr, "safe-fix: %s\n", printable);
    }
    return status;
}
