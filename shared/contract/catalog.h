/* Which functions make, finish, print and release each of a library's types. */
#pragma once

#include "apimodel/api.h"

typedef struct Catalog Catalog;

/* It borrows the model. */
Catalog *catalog_new(const Api *api);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* A position among a call's arguments that is no parameter's. */
#define POSITION_RECEIVER API_MAX_PARAMETERS
#define POSITION_RESULT (API_MAX_PARAMETERS + 1)

/* Where a function that makes an object leaves it. */
typedef struct {
    const ApiFunction *function;
    int position;
} Maker;

/* Arrays of Maker, or NULL. For writers and finishers the position is that of their object. */
const GArray *catalog_makers(const Catalog *catalog, const char *record);
/* Those that turn an object into text or bytes. */
const GArray *catalog_writers(const Catalog *catalog, const char *record);
/* Those that end the feeding of an object. */
const GArray *catalog_finishers(const Catalog *catalog, const char *record);

/* Whether the function sets up a struct of the caller's at this position. */
bool catalog_initialises(const ApiFunction *function, int position);

/* Each gives the library's function that undoes `maker`, or NULL. For an allocated object: */
const ApiFunction *catalog_destructor(const Catalog *catalog, const ApiFunction *maker,
                                      const char *record);
/* For what a struct of the caller's points to: */
const ApiFunction *catalog_cleanup(const Catalog *catalog, const ApiFunction *maker,
                                   const char *record);

typedef enum {
    RELEASE_NOTHING,
    RELEASE_BY_FUNCTION,
    RELEASE_BY_FREE,
    RELEASE_BY_DELETE,
} ReleaseKind;

typedef struct {
    ReleaseKind kind;
    const ApiFunction *function;
    bool needs_owner; /* it takes the maker's first object, and then what it is to release */
} Release;

/* How a caller would release what the function hands out at a position, were it the caller's. */
Release catalog_release(const Catalog *catalog, const ApiFunction *function, int position);

/* The function that must be called once before any other, or NULL. */
const ApiFunction *catalog_startup(const Catalog *catalog);
