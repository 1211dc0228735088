/*
 * Nodes that only pretend, for tests that need many jobs and no compiler.
 *
 * A job's `targets` are its script, as words of the form name=value:
 *
 *   sleep=S        each step takes S seconds
 *   sleep.NODE=S   only that node's steps do
 *   hold=NODE      its steps wait for a file in the job's folder: "go", or "go-<attempt's name>"
 *   fail=NODE      that node fails in a job's first budget
 *   repair=1       the first build needs a repair
 *   fuzzers=N      so many are built (1)
 *   candidate=1    a candidate is built and tried beside them
 *   programs=1     the library has a program for observe to record
 *   crash=1        every run meets the same crash
 *
 * A run reports one execution and that it used all its CPU time, so `fuzz_time` and
 * `run_time_budget` set the number of turns. Each attempt publishes marks/<step>, which holds its
 * own name.
 */
#pragma once

#include "step/step.h"

NodeFunction quick_node;
