/* One action on its way through the loop. Internal to the agent. */
#pragma once

#include "agent/browse.h"
#include "agent/loop.h"

typedef struct {
    const LoopHost *host;
    Json *state;
    Desk desk;
    const Json *action; /* NULL for a reply that is none */
    const char *said;   /* that reply */
    double began;
    const char *approval; /* "none", "approved" or "denied" */
    const char *feedback; /* the level, after a check that failed */
} Turn;

Turn turn_begin(const LoopHost *host, Json *state, const Json *action);

Browser turn_browser(const Turn *turn);

/* Ends the turn: the model will hear the code, our own words, and `data` unless that is NULL. */
void turn_answer(const Turn *turn, const char *code, const char *data, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The same for an error, whose fault gives the code. */
void turn_refuse(const Turn *turn, const GError *error);

/* Leaves the turn open until the host brings what it waits for. Returns the record of that. */
Json *turn_suspend(const Turn *turn, const char *awaited);

/* The actions. Each ends the turn or suspends it. */
void turn_look(const Turn *turn);
void turn_edit(const Turn *turn, Ruling ruling);
void turn_run_check(const Turn *turn);
void turn_finish(const Turn *turn);
