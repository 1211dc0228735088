/*
 * What is known of how each function must be called, and how it is known. Nothing here does I/O.
 *
 * A function's contract is a list of facts. They come from the model of the API (declared.c), from
 * the rows of constraints.json (stated.c) and from recordings (observed.c). The generator reads a
 * fact to choose what to pass. The judge reads its source: a crash is a bug only if every fact that
 * it rests on has a source that supports one.
 */
#pragma once

#include "calls/recording.h"

/* Strongest first. */
typedef enum {
    SOURCE_USER,     /* .sherpa.yaml, or an edit of constraints.json */
    SOURCE_DECLARED, /* a type, or the place of a length beside its buffer */
    SOURCE_CODE,     /* the body tests it, bounds it or reads up to its terminator */
    SOURCE_OBSERVED, /* the library's own programs do so */
    SOURCE_GUESS,    /* a name, a comment or a trial: it steers fuzzing, and supports no verdict */
} FactSource;

static inline bool source_supports(FactSource source)
{
    return source < SOURCE_GUESS;
}

/* With this rule the user vouches for any value of an argument, or for any order of a call. */
#define RULE_ALLOWED "allowed"

typedef enum {
    /* Of the function. */
    FACT_CALLABLE,
    FACT_ALLOWED,   /* whatever the harness does, with the argument if there is one */
    FACT_REFUSES,   /* it reports bad input through its result */
    FACT_FORETELLS, /* another function tells from the input how much this one will allocate */
    FACT_HELPER,    /* the library calls it, and none of its programs uses it or its class */
    FACT_REQUIRES,  /* its first object must have been through `other` */
    /* Of a pointer. */
    FACT_NULLABLE,
    FACT_SIZED,      /* the buffer need be no larger than its length or its type says */
    FACT_TERMINATED, /* it is read up to its terminator, and no further */
    FACT_ANY_TEXT,   /* its bytes need not have been checked before */
    FACT_RETURNS,    /* the callback may return */
    /* Of a number. */
    FACT_CHECKED, /* the function checks its range itself */
    FACT_CHOICE,  /* it may be any value that its type or its mask names */
    FACT_NUMBER,  /* it may be any from `least` to `most` */
    FACT_LIMIT,   /* it must be one of those */
    /* Of an object. The first has no `argument`. */
    FACT_FOLLOWS,         /* it may come straight from the call `other` */
    FACT_FOLLOWS_FAILURE, /* the same, if that has failed */
    FACT_MADE_BY,         /* `other` may have made it: from the first object if `least` is 1 */
    FACT_ONLY_MADE_BY,
    FACT_FITS,    /* the harness knows how it must relate to the first object */
    FACT_CUSTODY, /* and who releases it after the call */
    /* Of what a call hands out. */
    FACT_OWNED, /* the caller must release it */
} FactKind;

/* Either text may be NULL for none. */
typedef struct {
    FactKind kind;
    const char *argument;
    const char *other; /* an operation */
    gint64 least, most;
    bool is_denied; /* the source says the opposite */
    FactSource source;
} Fact;

typedef struct Contracts Contracts;

/* It borrows all three, and any may be NULL. `rows` are those of constraints.json. */
Contracts *contracts_new(const Api *api, const Json *rows, const Recording *recording);
void contracts_free(Contracts *contracts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contracts, contracts_free)

/* An array of Fact: the contract of the call's function. */
const GArray *contract_of(Contracts *contracts, const Call *call);

/* The strongest source that says so. One counter-example cancels what has been observed. */
FactSource contract_source(Contracts *contracts, const Call *call, Fact fact);

static inline bool contract_supports(Contracts *contracts, const Call *call, Fact fact)
{
    return source_supports(contract_source(contracts, call, fact));
}

/* The facts of order and origin on which giving this object to the call rests. */
Fact contract_order(const Calls *calls, const Call *call, gint64 object, const char *argument);
Fact contract_origin(const Calls *calls, const Call *call, const Value *object);

bool contract_has_recording(const Contracts *contracts);

/* Whether a recorded slice begins with these calls, values and results; or consists of them. */
bool contract_is_recorded(const Contracts *contracts, const Calls *calls, bool as_a_whole);

/*
 * Corrects the model by the rows that state a role, a length, a null, flags or a releaser, which is
 * how those reach the generator. Fails with FAULT_INVALID if one does not suit the types.
 */
MUST_CHECK bool contract_amend(Api *api, const Json *rows, GError **error);

/* Gives a role or an owner to what has none that a harness could use, if a recording shows one. */
void contract_learn(Api *api, const Recording *recording);

/* For the generator, each gives the source of a fact of the amended model. */

/* The pointer may be null. */
FactSource contract_null(const ApiParameter *parameter);

/* The function takes any number here, because it checks the range itself. */
FactSource contract_range(const ApiParameter *number);

/* Whether objects of a record come in kinds, so that a function may be meant for one kind only. */
bool contract_has_kinds(const Api *api, const char *record);
