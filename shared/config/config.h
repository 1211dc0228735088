/* The process's settings, read once from the environment. settings.def declares them. */
#pragma once

#include "base/fault.h"

/* No string is NULL: an unset one is empty. A choice is in lower case. */
typedef struct {
#define SECTION(title)
#define TEXT(field, ...) char *field;
#define SECRET(field, ...) char *field;
#define CHOICE(field, ...) char *field;
#define NUMBER(field, ...) int field;
#define FLAG(field, ...) bool field;
#include "config/settings.def"
#undef SECTION
#undef TEXT
#undef SECRET
#undef CHOICE
#undef NUMBER
#undef FLAG
} Config;

/* Reads NAME=value strings, such as `environ`. A variable that is empty counts as unset. */
MUST_CHECK Config *config_load(char **environment, GError **error);

void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Overrides a text setting, as a flag does, and takes `value` over. */
void config_replace(char **setting, char *value);

/* The reference page, in Markdown. */
char *config_reference(void);
