/* Removing the inputs that smaller ones have made redundant. workspace/finds.h makes that safe. */
#pragma once

#include "runner/run/turn.h"

/* If a review is due, spends up to half of the turn on it. Call it before the first launch. */
MUST_CHECK bool minimise_corpus(Turn *turn, Sandbox *sandbox, GError **error);

/*
 * Adds 1 to `votes[i]` if libFuzzer's control file shows that input i ran to its end, and reached
 * nothing that those before it had not. Returns how many inputs have been started.
 */
int minimise_read_control(const char *control, int *votes, int count);
