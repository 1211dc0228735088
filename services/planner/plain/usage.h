/* The main ways in which a library's own programs use it, as sequences for plain harnesses. */
#pragma once

#include "calls/recording.h"
#include "planner/plain/sequence.h"

/* An array of Sequence, which it owns: at most three, each of which reaches code of its own. */
GPtrArray *usage_choose(const Repertoire *repertoire, const Recording *recording);
