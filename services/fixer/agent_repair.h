/* A build repair by the model, for what no rule repairs. It may change only files under fuzz/. */
#pragma once

#include "fixer/diagnosis.h"
#include "step/step.h"

/*
 * *repaired tells whether the outcome is set: to a repair that passed its check, or to a wait for
 * that check or an approval. `log` is that of the step that `failed`.
 */
MUST_CHECK bool agent_repair(const Step *step, Node failed, const Diagnosis *diagnosis,
                             const char *log, Outcome *outcome, bool *repaired, GError **error);
