/* The languages that are built and fuzzed in ways of their own. Each service has a table of them.
 */
#pragma once

#include <glib.h>

typedef enum {
    LANGUAGE_NATIVE, /* C and C++ */
    LANGUAGE_JAVA,
    LANGUAGE_COUNT,
} Language;

/* By the word that the init step, a recipe or api.json has for it. */
static inline Language language_named(const char *name)
{
    return g_ascii_strcasecmp(name, "java") == 0 ? LANGUAGE_JAVA : LANGUAGE_NATIVE;
}
