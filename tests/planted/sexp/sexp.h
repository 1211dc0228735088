/* A tree of lists and atoms, written as "(a (b c))". */
#pragma once

#include <stddef.h>

typedef struct Sexp Sexp;

/* Returns a tree that the caller releases with sexp_free, or NULL for a malformed text. */
Sexp *sexp_parse(const char *text);
void sexp_free(Sexp *tree);

/* The number of items in a list; 0 for an atom. */
size_t sexp_count(const Sexp *tree);

/* The text of the atom that a list starts with, or NULL. It belongs to the tree. */
const char *sexp_head(const Sexp *tree);

/* Removes a list's last item. Returns -1 if it has none. */
int sexp_drop_last(Sexp *tree);

/* Adds an atom to the end of a list. Returns -1 for an atom. */
int sexp_append(Sexp *tree, const char *atom);
