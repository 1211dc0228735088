/*
 * What the harness of round trips has in common with those who run it.
 *
 * Its input is a document and then a seal, which names one pair. If that pair does not give the
 * document back, the harness says so (crash/trip.h) and crashes. An input with no seal does
 * nothing.
 *
 * While the detect node searches, an input is only a document, and the harness goes on:
 *
 *     HARNESS_TRIPS        the seals of the pairs that are on
 *     HARNESS_TRIPS_LOG    a file to which it adds lines: SEAL WAY DOUBT xDOCUMENT xWRITTEN, in hex
 *     HARNESS_TRIPS_PROBE  if set, a line for each trip, after "SEAL begins"; else only for
 *                          failures, with the document shrunk
 *
 * TRIPS_FILE lies beside it, and has `samples` in Base64 and `pairs`, each {seal, writer, reader,
 * prints, distance, program}. The last is for C and C++, and has TRIPS_DOCUMENT in it.
 */
#pragma once

#include "base/filename.h"

#define TRIPS_FUZZER "fuzz_round_trips"
#define TRIPS_DOCUMENT "{{document}}"
#define TRIP_SEAL_BYTES 8
