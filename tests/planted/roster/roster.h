/* A list of people, one on each line, as in "ann:red,blue". */
#pragma once

#include <stddef.h>

typedef struct roster roster;

/* NULL if a line has no colon, or if memory runs out. Release it with roster_free. */
roster *roster_parse(const char *text, size_t size);

/* The names with commas between them, for the caller to free. NULL if memory runs out. */
char *roster_names(const roster *list);

void roster_free(roster *list);
