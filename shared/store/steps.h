/*
 * A step's life in the queue: announced, ready, claimed under a lease, and finished or handed back.
 *
 * Every write for a running step names its attempt. Once the step is no longer running as that
 * attempt, such a write changes nothing and fails with FAULT_CANCELLED.
 */
#pragma once

#include "store/store.h"
#include "workflow/state.h"

typedef struct {
    const char *job_id;
    int number;
    int attempt;
} AttemptId;

typedef struct {
    AttemptId id;
    Node node;
    const char *folder; /* the job's output folder; a relative one lies in SHERPA_OUTPUT_DIR */
    const char *credentials;
    const Json *spec;
    Json *input;
    JobState *state;
    const Json *memory; /* the repository's, for a repair; or NULL */
    double spent_sec;   /* since the job first began */
    double earlier_sec; /* of that, before the present budget began */
    Json *row;          /* owns the texts and the JSON above */
} Claim;

void claim_free(Claim *claim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claim, claim_free)

/* {job_id, step}. Fails with FAULT_INVALID unless it is an announcement of a version we know. */
MUST_CHECK Json *steps_read_announcement(const char *message, size_t length, GError **error);

/* Makes ready the step that such a message of the bus announces. A repeat changes nothing. */
MUST_CHECK bool steps_mark_ready(Store *store, const char *message, size_t length, GError **error);

/* The same for an array of announcements in one transaction: for all of them, or for none. */
MUST_CHECK bool steps_try_marking_ready(Store *store, const Json *announcements);

/* Takes the next step of the first of `nodes`, an array of names, that has one ready, or NULL. */
MUST_CHECK bool steps_claim(Store *store, const Json *nodes, const char *worker, Claim **claim,
                            GError **error);

/* Extends the lease, and tells whether the step should stop. */
MUST_CHECK bool steps_renew(Store *store, AttemptId id, bool *halted, GError **error);

/* Whether any of these attempts has been halted or has lost its step. It only reads. */
bool steps_any_should_stop(Store *store, const AttemptId *ids, int count);

MUST_CHECK bool steps_log(Store *store, AttemptId id, const char *level, const char *category,
                          const char *line, GError **error);
MUST_CHECK bool steps_report_progress(Store *store, AttemptId id, const Json *progress,
                                      GError **error);

/* Called once the attempt is known to be the step's, and before anyone learns that it is done. */
typedef bool Publisher(void *context, GError **error);

/* Records the result, routes on and announces the next steps, all in one transaction. */
MUST_CHECK bool steps_finish(Store *store, AttemptId id, FinishedStep result, Publisher *publish,
                             void *context, GError **error);

/* Puts the step back in the queue, at no cost in retries. */
MUST_CHECK bool steps_hand_back(Store *store, AttemptId id, GError **error);

/*
 * Requeues the steps whose lease has run out, and counts them. Passes over busy tasks, and does
 * nothing within a lease of the database's start.
 */
MUST_CHECK bool steps_requeue_expired(Store *store, int *count, GError **error);

/*
 * Fails each observe step that has waited too long, so that its job goes on without a recording:
 * for as long as it might have run, if no live worker serves it; else until fuzzing may be over.
 */
MUST_CHECK bool steps_give_up_recordings(Store *store, GError **error);

/* Announces again the steps that were published `seconds` ago and never became ready. */
MUST_CHECK bool steps_announce_overdue(Store *store, double seconds, int *count, GError **error);
