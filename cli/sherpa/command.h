/* The subcommands of `sherpa`, and what they share. */
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "workspace/folder.h"

typedef enum {
    EXIT_NO_BUG = 0,
    EXIT_BUG = 1,
    EXIT_USAGE = 2, /* or a machine that is not set up */
    EXIT_JOB_FAILED = 3,
    EXIT_INTERRUPTED = 130,
} ExitStatus;

/* argv[0] is the subcommand's name. An error that it sets is printed, whatever the status. */
typedef ExitStatus Command(int argc, char **argv, Config *config, GError **error);

Command command_run;
Command command_resume;
Command command_check;
Command command_reproduce;
Command command_verify;
Command command_diff;
Command command_export;
Command command_clean;
Command command_list;
Command command_status;
Command command_logs;
Command command_stop;
Command command_decide;
Command command_up;
Command command_doctor;
Command command_settings;

typedef struct {
    const char *operands; /* as the usage line shows them */
    const char *summary;
    int minimum; /* operands */
    int maximum;
} Syntax;

/*
 * Fills the options and returns the operands. Prints the help and exits for --help. Declare text
 * options as G_OPTION_ARG_FILENAME, which takes their bytes as they are in any locale.
 */
MUST_CHECK GStrv command_parse(const Syntax *syntax, const GOptionEntry *options, int argc,
                               char **argv, GError **error);

/* Sets object[key] to the seconds that a flag gives, unless `text` is NULL. */
MUST_CHECK bool command_read_time(const char *flag, const char *text, Json *object, const char *key,
                                  GError **error);

/* Opens the output folder of a job that has ended, and reads its run_summary.json. */
MUST_CHECK Folder *command_open_job(const char *path, Json **summary, GError **error);

/* Prints text that may be a repository's, with nothing in it that a terminal would act on. */
void command_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
