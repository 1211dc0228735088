/* Where in the library a crash has to be mended. These need the bodies of the report's frames. */
#pragma once

#include "crash/report.h"

/* The first library frame from `start` outwards that does more than its caller says. */
const Frame *cause_frame(const Report *report, const Frame *start);

/*
 * Text that names the faulty statement of such a frame, or the first of those that have its cause.
 * It is the same wherever the function lies in its file. NULL if the frame has no source.
 */
char *cause_site(const Report *report, const Frame *frame);

/* The same for the statement that chose to free the memory. NULL if the library has none. */
char *cause_release(const Report *report);

/* Whether no other line of the frame's function looks as if it could crash in this way. */
bool cause_is_alone(const Report *report, const Frame *frame);
