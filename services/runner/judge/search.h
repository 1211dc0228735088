/* Private to the judge: the search for a guess that a crash rests on. */
#pragma once

#include "calls/history.h"
#include "runner/judge/grounds.h"

typedef struct {
    const Evidence *evidence;
    Contracts *contracts;
    const Calls *calls;
    const Call *faulting;
    Symptom symptom;
    bool overruns_harness; /* the block that is overrun is one that the harness allocated */
    bool is_recorded;      /* but for their bytes, the calls are those of a recorded slice */
    Guess guess;
} Search;

typedef struct {
    const char *rule;
    const char *argument; /* NULL for the one that the guess is about */
} Remedy;

#define NEVER ((Remedy){"off", ""})

/* Whether a source supports the fact. */
bool search_holds(const Search *search, const Call *call, Fact fact);

/* Notes a guess, unless the user has vouched for it. Returns whether the search is over. */
G_GNUC_PRINTF(5, 6)
bool search_assume(Search *search, const Call *call, const char *argument, Remedy remedy,
                   const char *format, ...);

/* The record of an object, and that as a sentence names it. */
const char *search_type_of(const Search *search, gint64 object);
const char *search_noun_of(const Search *search, gint64 object);

int search_reach_of(const Call *call);

/* Whether the faulting call is the parser: no call that was given bytes reaches more code. */
bool search_is_in_reader(const Search *search);

/* The objects that the calls use and that are no mere options. */
int search_count_objects(const Search *search);

/* A stack names an operation, which tells the call only if this holds. */
bool search_is_only_call(const Search *search, const Call *call);

/* Each of the following returns whether it has noted a guess. */

typedef bool ValueGuess(Search *search, const Call *call, const Value *value);
ValueGuess guess_number, guess_text, guess_null, guess_callback, guess_partner;
bool guess_each(Search *search, ValueGuess *guess);
bool guess_buffer(Search *search, const Call **owner);

bool guess_lacking(Search *search);
bool guess_blank(Search *search);
bool guess_function_pointer(Search *search);
bool guess_field(Search *search);
bool guess_after_failure(Search *search);
bool guess_lifetime(Search *search);
bool guess_leak(Search *search);
bool guess_order(Search *search);
/* Every guess of a crash that follows a failed allocation. */
bool guess_recovery(Search *search);
