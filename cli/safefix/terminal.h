/* Questions to the person at the terminal. */
#pragma once

#include "base/fault.h"

/* A line of standard input. On a terminal it is asked for, and not shown as it is typed. */
char *terminal_read_secret(const char *prompt);

/*
 * Whether the answer is yes. The question goes to the terminal itself, never to a stream that may
 * be a log, and with no terminal on standard input the answer is no.
 */
bool terminal_confirm(const char *question);
