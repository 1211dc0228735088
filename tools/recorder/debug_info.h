/* Reads what clang's debug information says of a function. Text belongs to the module. */
#pragma once

#include "recorder/definition.h"

#include <llvm-c/Types.h>

typedef struct {
    const char *name;
    LLVMValueRef address;
    LLVMValueRef declaration; /* the instruction after which it has its value */
    bool is_indirect;         /* `address` holds its address */
} Variable;

typedef struct {
    Variable receiver; /* its address is NULL if there is none */
    Variable parameters[API_MAX_PARAMETERS];
    int count;
} Variables;

/* False if the function has no debug information. `root` is a real path. */
bool debug_info_definition(LLVMValueRef function, const char *root, Definition *definition);

/* The module must have its debug records in the form of calls. */
Variables debug_info_variables(LLVMValueRef function, int arity);
