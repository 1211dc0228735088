/*
 * The harnesses that a library already has: in its repository, or imported from elsewhere. Each is
 * known by its path from the repository's root, so an imported one begins with EXISTING_IMPORTED.
 * Where a file has several, "#" and the name of a method follow the path.
 */
#pragma once

#include "planner/plan/means.h"
#include "recipe/recipe.h"

/* So many are taken unless they are named, which leaves the recipe room for generated ones. */
#define EXISTING_MAX 200
#define EXISTING_IMPORTED "../fuzz/" RECIPE_IMPORTED "/"

/* Where they are kept. Declare it as: g_auto(Shelves) shelves = {0}; */
typedef struct {
    Folder *repository;
    Folder *imported; /* NULL if the job has none */
} Shelves;

MUST_CHECK bool shelves_open(const Step *step, Shelves *shelves, GError **error);
void shelves_clear(Shelves *shelves);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shelves, shelves_clear)

/*
 * The files under `subdir`, or imported, that define an entry point.
 * An imported file replaces the repository's at the same path.
 */
MUST_CHECK GPtrArray *existing_find(const LanguageTraits *traits, const Shelves *shelves,
                                    const char *subdir, GError **error);

bool existing_is_there(const Shelves *shelves, const char *path);

/* The path within the imported folder; NULL for a file of the repository. */
const char *existing_as_imported(const char *path);

/* Whether a file of this name can be compiled as a harness. */
bool existing_is_source(const LanguageTraits *traits, const char *path);

/* The path without any method. */
char *existing_file(const char *harness);

/* The method, or NULL. */
const char *existing_method(const char *harness);

/* A file's name without its folder and extension, and with its method. */
char *existing_stem(const char *path);
