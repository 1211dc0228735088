/* Finds the function that says how much room another needs for its output. */
#pragma once

#include "apimodel/api.h"

/*
 * For a function that takes bytes and their length, and writes to room of no stated size. A sizer
 * takes that length, or the bytes and the length, and gives a number as its result or through a
 * last parameter. NULL if nothing ties one to the function.
 */
const ApiFunction *sizer_find(const Api *api, const ApiFunction *function);

/* The input with a length, of which a sizer is told; or NULL. */
const ApiParameter *sizer_input(const ApiFunction *function);

/* The pointer through which a sizer gives its number; NULL if it returns that. */
const ApiParameter *sizer_output(const ApiFunction *sizer);
