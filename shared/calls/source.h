/* C source under construction: indented, wrapped, and with what has been opened closed in order. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Source Source;

/* `depth` is that of its first line: 0 at file scope, 1 in a function. */
Source *source_new(int depth);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

const char *source_text(const Source *source);

/*
 * Adds lines. Their indentation follows from the braces that start or end them, and one that is too
 * long is broken after a comma. A line that starts with a tab is indented once more.
 */
void source_line(Source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds all of another source as the body of a function. */
void source_block(Source *source, const Source *body);

/* Adds all of another source as it stands. */
void source_append(Source *source, const Source *more);

/* Adds whole lines as they stand. */
void source_verbatim(Source *source, const char *text);

/* Adds an empty line, unless it would follow another or an opening brace. */
void source_gap(Source *source);

/* Adds a comment of paragraphs, one a line. No text can end it early. */
void source_comment(Source *source, const char *text);

/* Keeps lines for source_unwind, which adds those kept since a mark, the latest first. */
void source_defer(Source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);
guint source_mark(const Source *source);
void source_unwind(Source *source, guint mark);
