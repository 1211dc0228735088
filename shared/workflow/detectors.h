/*
 * Detectors find faults that crash nothing. They share a turn now and then, which is a step of the
 * run node with the input `detectors`. docs/detectors.md has the schedule.
 */
#pragma once

#include "workflow/situation.h"

/* Their key among the state's `errors`. */
#define DETECTORS_WORK "a turn of the detectors"

typedef enum {
    DETECTOR_ALLOCATIONS,
    DETECTOR_UNINITIALISED,
    DETECTOR_POOLS,
    DETECTOR_ROUND_TRIPS,
    DETECTOR_COUNT
} Detector;

const char *detector_name(Detector detector);

/* A bit for each detector. One that is forced runs whatever the library's code shows. */
typedef struct {
    unsigned wanted, forced;
} DetectorChoice;

/* "auto" or nothing, "none", "all", or names between commas, which "auto" may be among. */
MUST_CHECK bool detectors_parse(const char *text, DetectorChoice *choice, GError **error);

/* The CPU time that the fuzzers must leave for the detectors' last turn. */
double detectors_held_back_sec(const Situation *job);

/* How long a fuzzer's turn may be if that one is to begin in time. */
double detectors_wait_sec(const Situation *job);

/* Gives up a last turn that would be too short to be of use. */
void detectors_review(const Situation *job, bool fuzzers_are_done);

bool detectors_can_start(const Situation *job, bool fuzzers_are_done);
Json *detectors_start(const Situation *job, bool fuzzers_are_done);
void detectors_record(JobState *state, const FinishedStep *step);

/* The summary's rows {name, ran, account}. */
Json *detectors_describe(const JobSpec *spec, const JobState *state);
