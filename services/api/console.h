/*
 * The console's files, which web/ builds into ../share/sherpa/console beside the programs.
 *
 * They are read once, so no request names a path on disk. A Console never changes, and threads may
 * share it.
 */
#pragma once

#include "service/http.h"

typedef struct Console Console;

/* It cannot fail: a console that was not built has no files, and says so when it is asked for. */
Console *console_load(void);
void console_free(Console *console);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Console, console_free)

/* Returns false, and sends nothing, if the request is for neither a file nor a view. */
bool console_answer(const Console *console, HttpRequest *request);
