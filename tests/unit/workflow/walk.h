/* A job that a test walks through the router, with no database and no nodes. Its state is stored
 * and read again before every decision. */
#pragma once

#include "workflow/checkpoint.h"
#include "workflow/router.h"

typedef struct {
    Json *spec;
    JobState *state;
    Json *open;
    double spent_sec;
    bool halted;
    bool ended;
    char *started; /* the nodes that the last decision started, separated by spaces */
} Walk;

/* JSON in these tests is written with single quotes. */
Json *quoted(const char *text);
JobState *quoted_state(const char *text);

Walk *walk_begin(const char *spec);
/* Goes as far as the first round, with these fuzzers built. */
Walk *walk_to_fuzzing(const char *spec, const char *fuzzers);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

/* The oldest open step of the node. */
const Json *walk_input(const Walk *walk, Node node);

/* These return `walk->started`. walk_end and walk_fail end the oldest open step of the node. */
const char *walk_end(Walk *walk, Node node, OutcomeKind kind, const char *facts);
const char *walk_fail(Walk *walk, Node node, Fault fault);
const char *walk_cancel(Walk *walk);
/* As after a kill: every open step is dropped first. */
const char *walk_resume(Walk *walk);

typedef struct {
    Node node;
    OutcomeKind kind;
    const char *facts;
    const char *started; /* a turn is "fuzzer:seconds"; without seconds, any */
    double spent_sec;
} Move;

/* Ends each step in turn, and asserts what that starts. */
void walk_play(Walk *walk, const Move *moves);
#define PLAY(walk, ...) walk_play(walk, (const Move[]){__VA_ARGS__, {0}})
