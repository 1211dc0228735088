/* The `sherpa` command. */
#include "base/text.h"
#include "sherpa/command.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    Command *command;
    const char *summary;
} commands[] = {
    {"run", command_run, "Fuzz a library, given its Git URL or folder"},
    {"resume", command_resume, "Go on with a job that was interrupted or failed"},
    {"check", command_check, "Find mistakes in a repository's .sherpa.yaml and suppressions"},
    {"reproduce", command_reproduce, "Replay a finding in the sandbox"},
    {"verify", command_verify, "Tell which of a job's findings your checkout has fixed"},
    {"diff", command_diff, "Print your changes to a job's src/ as a patch"},
    {"export", command_export, "Write a job's harnesses for OSS-Fuzz or ClusterFuzzLite"},
    {"clean", command_clean, "Remove what a finished job's folder does not need"},
    {"list", command_list, "List a server's tasks"},
    {"status", command_status, "Show how a task or job on a server is getting on"},
    {"logs", command_logs, "Print or follow its log"},
    {"stop", command_stop, "Stop it"},
    {"approve", command_decide, "Allow a change that a job waits to make"},
    {"deny", command_decide, "Refuse it"},
    {"up", command_up, "Run Sherpa as a service on this machine, with Kafka and the HTTP API"},
    {"doctor", command_doctor, "Check that this machine has what Sherpa needs"},
    {"settings", command_settings, "Describe the environment variables"},
};

static char *usage(void)
{
    GString *text = g_string_new("Sherpa writes fuzzers for a library, runs them and reports its "
                                 "bugs.\n\nUsage: sherpa COMMAND [OPTION...]\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(text, "  %-10s %s\n", commands[i].name, commands[i].summary);
    g_string_append(text,
                    "\n`sherpa COMMAND --help` lists a command's options, and "
                    "`sherpa --version` shows the version.\n\n"
                    "Exit status: 0 no bug, 1 a bug, 2 bad usage or set-up, 3 the job failed, "
                    "130 interrupted.\n");
    return g_string_free(text, false);
}

static ExitStatus dispatch(int argc, char **argv, GError **error)
{
    g_autofree char *help = usage();
    if (argc == 0) {
        (void)fputs(help, stderr);
        return EXIT_USAGE;
    }
    bool wants_version = text_index(STRINGS("--version", "version"), argv[0]) >= 0;
    if (wants_version || text_index(STRINGS("--help", "-h", "help"), argv[0]) >= 0) {
        (void)fputs(wants_version ? "sherpa " SHERPA_VERSION "\n" : help, stdout);
        return EXIT_NO_BUG;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_str_equal(commands[i].name, argv[0]))
            continue;
        g_autofree char *name = g_strconcat("sherpa ", argv[0], NULL);
        g_set_prgname(name);
        g_autoptr(Config) config = config_load(environ, error);
        return config ? commands[i].command(argc, argv, config, error) : EXIT_USAGE;
    }
    fail(error, FAULT_INVALID, "\"%s\" is not a command. See `sherpa --help`.", argv[0]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    (void)signal(SIGPIPE, SIG_IGN);
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc - 1, argv + 1, &error);
    if (error) {
        g_autofree char *explanation = fault_explain(error);
        g_autofree char *masked = text_mask_credentials(explanation);
        g_autofree char *printable = text_printable(masked, -1, 4000);
        (void)fprintf(stderr, "sherpa: %s\n", printable);
    }
    return status;
}
