/*
 * Folders of build results, kept between jobs under a key.
 *
 * The cache only saves time, so nothing here fails: an entry that is absent, damaged or being
 * evicted is a miss. Any number of processes may share it. No sandbox ever has it mounted, but an
 * entry may share its files with the folders that it was stored from and restored to, so neither of
 * those may be given to a sandbox to write afterwards.
 */
#pragma once

#include "config/config.h"
#include "workspace/folder.h"

typedef struct Cache Cache;

/* NULL if it is turned off, or if its folder cannot be made or is open to other users. */
Cache *cache_open(const Config *config);
void cache_close(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_close)

/* Fills an empty folder with the entry. After a miss it is empty still. */
bool cache_restore(const Cache *cache, const char *key, const Folder *into);

/* Makes the folder's contents the entry, and evicts the least recently used past the size limit. */
void cache_store(const Cache *cache, const char *key, const Folder *from);
