/* Locks between the steps of one job, wherever they run. A process that dies frees its own. */
#pragma once

#include "workspace/folder.h"

/*
 * Locks the file `name` of ATTEMPTS_KEPT with LOCK_SH or LOCK_EX, until the descriptor that it
 * returns is closed. -1 if it cannot within `patience_sec`: the holder may be frozen.
 */
int lock_take(const Folder *job, const char *name, int kind, double patience_sec);
