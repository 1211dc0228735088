/* The settings that clients can change while Sherpa runs. Saved ones beat the environment. */
#pragma once

#include "base/json.h"
#include "config/config.h"

#define SETTINGS_DEFAULT_BUDGET_SEC 900

/* Every setting: the environment's, overlaid with `saved`, which may be NULL. */
Json *settings_in_effect(const Config *config, const Json *saved);

/* The same as clients may see them: with no password of a proxy or a mirror. */
Json *settings_for_clients(const Json *in_effect);

/*
 * What to save for a client's `body`: the settings that it names, and null for those that go back
 * to the environment's value. Whatever is as settings_for_clients showed it is left out.
 */
MUST_CHECK Json *settings_changes(const Json *body, const Json *in_effect, const Config *config,
                                  GError **error);
