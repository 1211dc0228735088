/* Replaces one block of a file's bytes. Pure. */
#pragma once

#include "base/fault.h"

/*
 * `old` must occur exactly once, byte for byte, except that "\n" also stands for "\r\n", since a
 * model sees neither that nor a byte-order mark. New lines end as the line that they join does, and
 * every byte outside the change stays. Both blocks are UTF-8, as text_decode shows the file, which
 * keeps its encoding. Fails with FAULT_CONFLICT, and then changes nothing.
 */
MUST_CHECK bool hunk_apply(GString *file, const char *old, const char *new, GError **error);
