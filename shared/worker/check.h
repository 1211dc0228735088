#pragma once

#include "config/config.h"

/*
 * Whether this machine can run the service's steps just now. While it cannot, the worker claims
 * none, and hands back those that fail. Any thread may call it.
 */
typedef bool WorkerCheck(const Config *config, GError **error);
