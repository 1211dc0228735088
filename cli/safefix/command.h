/* The subcommands of `safe-fix`. */
#pragma once

#include "base/fault.h"

typedef enum {
    EXIT_REPAIRED = 0,
    EXIT_UNREPAIRED = 1,
    EXIT_START_UP = 2,
} ExitStatus;

/* `arguments` starts with the subcommand's name. An error that it sets is printed. */
typedef ExitStatus Command(char **arguments, GError **error);

Command command_run;
Command command_key;

/* Fills the options and returns the operands. No error quotes an argument: it might be a key. */
MUST_CHECK GStrv command_parse(char **arguments, const char *usage, const GOptionEntry *options,
                               GError **error);
