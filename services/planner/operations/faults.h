/* Finds the operations that keep their harness from building. */
#pragma once

#include "base/json.h"

/*
 * Turns off, in `constraints`, each operation that has a part in one of the build's errors. These
 * are rows {line, symbol, message} about `source`. Returns how many it turned off.
 */
int faults_turn_off(const char *source, const Json *errors, Json *constraints);
