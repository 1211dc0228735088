/*
 * The names in a repository, as far as they show with no build: its files, and the words of its
 * sources outside comments and strings. It errs on the side of knowing a name.
 */
#pragma once

#include "workspace/folder.h"

typedef struct Lexicon Lexicon;

/* Borrows the folder. Nothing is read until a name is asked for. */
Lexicon *lexicon_new(const Folder *root);
void lexicon_free(Lexicon *lexicon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lexicon, lexicon_free)

/* Paths from the root, with the sources that a build would make of a template or a grammar. */
const GPtrArray *lexicon_files(Lexicon *lexicon);

/* Whether a path or a pattern ends as the name of a source does. */
bool lexicon_is_source(const char *path);

/* These return false for a name that the sources lack, and set *nearest if they have any other. */

/* The name may be qualified, and have wildcards. */
bool lexicon_has_function(Lexicon *lexicon, const char *name, char **nearest);

/* A function's name, or one that a harness forms for a method, a struct or a field. */
bool lexicon_has_operation(Lexicon *lexicon, const char *name, char **nearest);

bool lexicon_has_argument(Lexicon *lexicon, const char *operation, const char *name,
                          char **nearest);
