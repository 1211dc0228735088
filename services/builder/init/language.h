/* The language of a checkout, judged by its files. */
#pragma once

#include "workspace/folder.h"

/* "c", "c++" or "java". With none, fails with FAULT_SOURCE and says what `name` holds instead. */
MUST_CHECK const char *language_detect(const Folder *root, const char *name, GError **error);
