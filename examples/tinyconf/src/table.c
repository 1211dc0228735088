#include "table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    char *key;
    char *value;
};

struct tinyconf {
    struct entry *entries;
    size_t count;
    size_t capacity;
};

static struct entry *find(const tinyconf *conf, const char *key)
{
    for (size_t i = 0; i < conf->count; i++) {
        if (strcmp(conf->entries[i].key, key) == 0)
            return &conf->entries[i];
    }
    return NULL;
}

static struct entry *append(tinyconf *conf)
{
    if (conf->count == conf->capacity) {
        size_t capacity = conf->capacity ? 2 * conf->capacity : 8;
        struct entry *entries = realloc(conf->entries, capacity * sizeof *entries);
        if (!entries)
            return NULL;
        conf->entries = entries;
        conf->capacity = capacity;
    }
    conf->entries[conf->count] = (struct entry){NULL, NULL};
    return &conf->entries[conf->count++];
}

tinyconf *table_new(void)
{
    return calloc(1, sizeof(tinyconf));
}

int table_set(tinyconf *conf, char *key, char *value)
{
    struct entry *entry = find(conf, key);
    if (!entry)
        entry = append(conf);
    if (!entry) {
        free(key);
        free(value);
        return 0;
    }
    free(entry->key);
    free(entry->value);
    *entry = (struct entry){key, value};
    return 1;
}

void tinyconf_free(tinyconf *conf)
{
    if (!conf)
        return;
    for (size_t i = 0; i < conf->count; i++) {
        free(conf->entries[i].key);
        free(conf->entries[i].value);
    }
    free(conf->entries);
    free(conf);
}

size_t tinyconf_count(const tinyconf *conf)
{
    return conf->count;
}

const char *tinyconf_get(const tinyconf *conf, const char *key)
{
    const struct entry *entry = find(conf, key);
    return entry ? entry->value : NULL;
}

long tinyconf_get_int(const tinyconf *conf, const char *key, long fallback)
{
    const char *value = tinyconf_get(conf, key);
    if (!value || !*value)
        return fallback;
    char *end;
    errno = 0;
    long number = strtol(value, &end, 10);
    return *end || errno ? fallback : number;
}
