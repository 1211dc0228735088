/* Progress on stderr: a block that is redrawn on a terminal, and plain lines anywhere else. */
#pragma once

#include "base/json.h"

typedef struct Screen Screen;

Screen *screen_new(void);
/* Erases the block. */
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* Shows a line of a job's log. `job` is NULL when there is only one, so it needs no name. */
void screen_log(Screen *screen, const Json *job, const Json *line);

void screen_status(Screen *screen, const Json *jobs);
