/*
 * Parses the library's sources on several threads. Where some open with the same directives, those
 * headers are parsed once and precompiled, or the time would grow as sources times headers.
 */
#pragma once

#include "program.h"

typedef struct Units Units;

/* libclang must be set up, as it is by a first index. */
Units *units_start(const Library *library, Program *program);

/* Waits for them all, and gives the number that libclang could not parse. */
int units_finish(Units *units);
