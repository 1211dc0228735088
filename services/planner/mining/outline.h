/*
 * The keys of a text format, and which belong within which, as its parser's source shows them.
 *
 * A key is a word that a condition names, or that a row of a table starts with. What the condition
 * guards, and all that is called from there, has the keys within it. The loops on the way tell how
 * they nest: with none they are the values that the key takes, with one its members, and with more
 * the members of each item in a list.
 */
#pragma once

#include "planner/mining/listing.h"

typedef struct Outline Outline;

Outline *outline_read(const Samples *samples, const Api *api);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/* Appends the tree to a dictionary, in the form that sherpa_build/mutator/keys.c reads. */
void outline_print(const Outline *outline, GString *dictionary);

/*
 * An array of GBytes: for each key that has members, the shortest document that leads to them, in
 * each of JSON, XML and INI whose signs the source names; in all three if it names none.
 */
GPtrArray *outline_documents(const Outline *outline);
