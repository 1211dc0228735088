/* Turns libclang's types into the model's. */
#pragma once

#include "apimodel/api.h"

#include <clang-c/Index.h>

/*
 * Fills `described`, and adds the record or enum that it names to the model. A type that a harness
 * could not write down is KIND_OTHER.
 */
void types_describe(Api *api, CXType type, ApiType *described);

/* The same for the type of a parameter or field, whose declarator may name a callback's parts. */
void types_describe_variable(Api *api, CXCursor variable, ApiType *described);

/* Adds a class to the model, and returns its name there or "". */
const char *types_add_record(Api *api, CXType type);
