/* A libFuzzer dictionary of the strings in a library's source. */
#pragma once

#include "apimodel/api.h"

/* The file's text, or NULL if no literal looks like a part of an input. */
char *dictionary_write(const Api *api);
