/*
 * Where keys are kept: the Secret Service, one for each normalised endpoint, or else a private
 * file. The only door to libsecret. Where there is no such service, calls fail with
 * FAULT_UNAVAILABLE.
 */
#pragma once

#include "base/fault.h"

#define KEYCHAIN_MAX_KEY_BYTES 4000

/* *key is NULL if the endpoint has none. */
MUST_CHECK bool keychain_lookup(const char *url, char **key, GError **error);
MUST_CHECK bool keychain_store(const char *url, const char *key, GError **error);
/* It is no error if there is none. */
MUST_CHECK bool keychain_clear(const char *url, GError **error);

/* The key in a file that is the user's and that nobody else may read. */
MUST_CHECK char *keychain_read_file(const char *path, GError **error);

/* The key in what was typed or saved, without a byte-order mark or white space around it. */
MUST_CHECK char *keychain_trim(const char *text, GError **error);
