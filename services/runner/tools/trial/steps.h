/* An input of the candidate, taken apart into its document and its steps. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* NULL if the file cannot be read. */
GBytes *steps_read(const char *path);
void steps_write(const char *path, GBytes *input);

/* An array of GBytes: the document, then each step with its marker. */
GPtrArray *steps_split(GBytes *input);

/* The operation of a step. */
guint steps_operation(GBytes *step);

/* The input again, without `count` parts from position `first` on. */
GBytes *steps_join(const GPtrArray *parts, guint first, guint count);

/* The sorted paths of the inputs in a folder, which may be "". */
GStrv steps_list(const char *folder);
