/* The settings that clients can change while Sherpa runs. Saved ones beat the environment. */
#pragma once

#include "base/json.h"
#include "config/config.h"

#define SETTINGS_DEFAULT_BUDGET_SEC 900

/* Every setting: the environment's, overlaid with `saved`, which may be NULL. */
Json *settings_in_effect(const Config *config, const Json *saved);
