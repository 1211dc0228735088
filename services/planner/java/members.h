/* How each public method and constructor of a Java library is to be called. Nothing here does I/O.
 */
#pragma once

#include "apimodel/api.h"

/* embedded/Operation.java explains these, and embedded/Repertoire.java the ways. */
typedef enum {
    CONDUCT_READS,
    CONDUCT_READS_PART,
    CONDUCT_USES,
    CONDUCT_CONFIGURES,
    CONDUCT_EDITS,
} Conduct;

typedef enum {
    WAY_DOCUMENT,
    WAY_FILE,
    WAY_TEXT,
    WAY_PATTERN,
    WAY_OUTPUT,
    WAY_LENGTH,
    WAY_INDEX,
    WAY_SIZE,
    WAY_NUMBER,
    WAY_ANY,
} Way;

typedef struct {
    const ApiFunction *function;
    char *excuse; /* why it is not called: a clause that starts with "it"; or NULL */
    Conduct conduct;
    Way ways[API_MAX_PARAMETERS];
    const ApiFunction *guard; /* says whether it may be called; or NULL */
    const ApiFunction *count; /* bounds its index; or NULL */
    double promise;           /* as a reader; 0 for any other */
} Member;

typedef struct Members Members;

/* The model must outlive the result. */
Members *members_new(const Api *api);
void members_free(Members *members);

const Member *members_find(const Members *members, const ApiFunction *function);

/* An array of Member: those with no excuse, the most promising readers first. */
const GPtrArray *members_usable(const Members *members);

/* Whether an object of the first class is also one of the second. */
bool members_is_a(const Members *members, const char *type, const char *ancestor);
