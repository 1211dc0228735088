/* The forms in which repositories keep binary samples as text, or large ones packed. No I/O. */
#pragma once

#include <glib.h>

#define ENCODINGS_EXTENSIONS "uu uue b64 base64 hex gz"

/*
 * Up to `limit` bytes of what a file with one of those extensions stands for. Empty if it is not in
 * that form. A file that is cut short gives its start.
 */
GString *encodings_decode(const GString *file, const char *extension, size_t limit);
