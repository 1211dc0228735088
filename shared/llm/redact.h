/* Keeps credentials out of what a model, a log or a file gets to see. */
#pragma once

#include "base/fault.h"

#define REDACTED "[REDACTED]"

/*
 * Printable text in which `key`, which may be empty, and all that is shaped like a credential is
 * replaced. Lines keep their numbers. The cut comes last, so that it cannot leave half a secret
 * that no shape would match.
 */
char *redact(const char *bytes, gssize length, const char *key, size_t max_characters);

/* Whether the bytes hold the key. A very short one is a local server's placeholder, and is not. */
bool redact_finds_key(const char *bytes, size_t size, const char *key);
