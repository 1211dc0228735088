/* Keeps withheld files out of what compilers, tests and sanitizers print for a model to read. */
#pragma once

#include "workspace/sharing.h"

#define WITHHELD_LINE "[withheld: about a file that Git does not track]"

/*
 * The text with WITHHELD_LINE for each line that gives a position in a withheld file of `source`,
 * and for each that quotes a line of such a file. `sharing` may be NULL.
 */
char *withhold_quotes(const Sharing *sharing, const Folder *source, const char *text);
