/* Harnesses and dictionaries that OSS-Fuzz keeps for a project. */
#pragma once

#include "origin/origin.h"
#include "step/step.h"

/*
 * Maintains the checkout that the job's spec names, if it names one, and copies the sources and
 * dictionaries of the project that matches `origin` to fuzz/imported/. Trouble only gives a
 * warning, so this fails only if the step must stop.
 */
MUST_CHECK bool oss_fuzz_import(const Step *step, const Origin *origin, GError **error);
