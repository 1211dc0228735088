/* The keys and values of a configuration. */
#ifndef TINYCONF_TABLE_H
#define TINYCONF_TABLE_H

#include "tinyconf.h"

tinyconf *table_new(void);

/* Takes both strings over, even when it fails. Returns 0 if memory ran out. */
int table_set(tinyconf *conf, char *key, char *value);

#endif
