/* The files of inputs. */
#pragma once

#include "calls/input.h"

#define OPERATIONS_LAYOUT ((InputLayout){.has_steps = true})

/* NULL if it cannot be read. */
GBytes *files_read(const char *path);

void files_write(const char *path, GBytes *input);

/* The sorted paths of the inputs in a folder, which may be "". */
GStrv files_list(const char *folder);
