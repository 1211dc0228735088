/* What a model is told: one Markdown file of named templates, which an operator may replace. */
#pragma once

#include "base/json.h"

/*
 * The templates of the file at `path`, or the built-in ones if that is empty, by name. A template
 * or a variable that is missing or unknown fails with FAULT_INVALID, so filling one in cannot.
 */
MUST_CHECK Json *prompts_load(const char *path, GError **error);

/* The same for the text of such a file. */
MUST_CHECK Json *prompts_parse(const char *text, GError **error);

/* `names_and_values` is as for text_expand, and has every variable of the template. */
char *prompts_fill(const Json *prompts, const char *name, const char *const *names_and_values);
