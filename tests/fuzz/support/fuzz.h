/* What the fuzz targets share. A target states its invariants with GLib's assertions. */
#pragma once

#include "base/json.h"

#include <stdint.h>

/* Each target defines this. It opens no file and no socket. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes a warning of GLib's, such as that of a broken precondition, end the process. */
int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The input up to its first NUL. */
char *fuzz_text(const uint8_t *data, size_t size);

/*
 * Returns `succeeded`, having asserted that *error is set exactly if that is false, and then blames
 * the input and says why. Clears the error.
 */
bool fuzz_accepted(bool succeeded, GError **error);

void fuzz_assert_same(const Json *one, const Json *other);
