/* A mutex that is held until the end of the scope. */
#pragma once

#include <glib.h>

#define WITH_LOCK(mutex) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(mutex)
