/*
 * The repair loop inside a workflow step.
 *
 * Its workspace has the checkout as src/ and the job's sources as fuzz/. Edits change neither: they
 * are a list in the loop's state, which is saved in the attempt's folder after every action. The
 * next attempt of the step takes it up there, and so does the step that follows a check or an
 * approval.
 *
 * The model sees no file that the source withholds, and nothing that was made from one.
 */
#pragma once

#include "agent/loop.h"
#include "step/step.h"

/* In the folder of a step that awaits a check: the edited files without and with the edits. */
#define CONSULT_BEFORE "before"
#define CONSULT_AFTER "after"

typedef struct {
    const char *const *writable;  /* globs */
    const char *const *protected; /* globs, or NULL */
    const char *const *checks;    /* names and descriptions in turn, or NULL; all are required */
    const Json *earlier;          /* edits that the workspace starts with, or NULL */
    double time_share;            /* of the step's time, the most that the model may take */
    /* As in LoopHost. */
    char *(*vet)(const char *path, const GString *before, const GString *after, void *context);
    void *context;
} ConsultSpec;

typedef struct {
    const Step *step;
    LoopHost host;
    Json *saved; /* `loop`, and whatever else the node wants to find again */
    Json *prompts;
    struct ConsultParts *parts;
} Consult;

/* Whether the model's settings and the prompts can be used. If not, it logs why. For a `main`. */
bool consult_is_set_up(void);

/* Whether a model is set and the job has tokens left. One that has just failed holds up no fuzzing.
 */
bool consult_has_model(const Step *step);

/* Takes up the work so far, with the check's results or the decision that the input brings. */
MUST_CHECK Consult *consult_open(const Step *step, const ConsultSpec *spec, GError **error);
void consult_close(Consult *consult);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Consult, consult_close)

/* NULL before consult_begin. */
Json *consult_loop(const Consult *consult);

/* Starts a loop, in place of any before it. `topic` chooses from the repository's memory. */
void consult_begin(Consult *consult, const char *task, const char *topic);

/* Untrusted text as a template's variable, without what it quotes of withheld files. */
char *consult_data(const Consult *consult, const char *text);

/* What the API index knows of a function, or NULL. */
char *consult_symbol(Consult *consult, const char *name);

/* Lets the model act until the loop waits or is over. A model that fails is no error. */
MUST_CHECK bool consult_run(Consult *consult, GError **error);

/* Ends the step so that the loop gets what it waits for. `check` has more input for that node. */
MUST_CHECK bool consult_await(Consult *consult, const Json *check, Outcome *outcome,
                              GError **error);

/* Adds the model's usage and the new memory to the facts. Call it once, however the step ends. */
void consult_report(const Consult *consult, Outcome *outcome);
