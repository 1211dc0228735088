/*
 * Picks a few texts that differ from one another, out of many.
 *
 * A text is reduced to traits: the shapes of its punctuation, the library's keywords in it, and the
 * first bytes of binary data. Each pick is the text that brings the most new traits for its size.
 */
#pragma once

#include "apimodel/api.h"

typedef struct Variety Variety;

Variety *variety_new(const Api *api);
void variety_free(Variety *variety);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Variety, variety_free)

/* Copies the bytes. `weight` multiplies their worth. `origin` is one more trait, or NULL. */
void variety_offer(Variety *variety, const GString *bytes, double weight, const char *origin);

/*
 * Takes GBytes out of those on offer, best first, until none brings anything new or a limit is
 * reached. The rest are forgotten; the traits of the picks count as known in later calls.
 */
GPtrArray *variety_pick(Variety *variety, guint most, size_t most_bytes);

/* The share of a text's shapes that earlier picks have too, from 0 to 1. */
double variety_likeness(const Variety *variety, const GString *bytes);

bool variety_is_binary(const char *bytes, size_t size);
