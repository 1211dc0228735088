/*
 * The inputs of generated harnesses, as data. Nothing here does I/O.
 *
 *     the operations harness    document [marker head recorded... texts]...
 *     a plain harness           document [NUL field]... choices
 *
 * A step names its operation by a hash of that name, so a corpus survives a change of the API. The
 * engine of the operations harness has the only other reader of this format, since it stands alone.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define INPUT_MARKER "\365FN\365"
/* Starts the name of a proposed input that makes recorded calls. Such names sort last. */
#define INPUT_REPLAY_PREFIX "recorded-"
#define INPUT_PICKS 4
#define INPUT_CHOICES 10
#define INPUT_TO_THE_END 255

typedef struct {
    guint32 operation;
    guint8 repeats;   /* how often to go back, while every call succeeds; or INPUT_TO_THE_END */
    guint8 span;      /* over how many earlier steps */
    guint16 recorded; /* how many Recorded follow */
    guint8 picks[INPUT_PICKS];      /* for each object, how many newer ones to pass over */
    guint32 choices[INPUT_CHOICES]; /* 0 is always the most ordinary value */
} StepHead;

/* What a recorded program passed for an argument. It stands while the step's choice for that is 0.
 */
typedef enum {
    RECORDED_NUMBER = 1,
    RECORDED_ANSWER, /* the number that the step with this tag has returned */
    RECORDED_OBJECT, /* the one with this tag. For what a call leaves, the tag that it gets */
    RECORDED_NULL,
    RECORDED_DOCUMENT,
    RECORDED_TEXT, /* the step's next */
} RecordedKind;

/* Besides the arguments, these may have a RECORDED_NUMBER. */
#define RECORDED_ANSWER_TAG "answer of"
#define RECORDED_MUST_ANSWER "is to answer"   /* or else no later recorded step runs */
#define RECORDED_MUST_SUCCEED "is to succeed" /* likewise; 0 if it is to fail */
#define RECORDED_MAX_TAG 255

typedef struct {
    guint32 seal;
    guint32 kind;
    gint64 value;
} Recorded;

typedef struct {
    StepHead head;
    GBytes *recorded;
    GBytes *texts; /* with a NUL between two */
} InputStep;

typedef struct {
    GBytes *document; /* with the fields of a plain harness */
    GArray *steps;    /* InputStep */
    GBytes *choices;  /* of a plain harness */
} Input;

/* How a harness reads its input. Of one that a person wrote nothing is known, so it has neither. */
typedef struct {
    bool has_steps;
    guint choice_bytes;
} InputLayout;

/* It takes a reference to the document. */
Input *input_new(GBytes *document);
Input *input_read(GBytes *bytes, InputLayout layout);
Input *input_copy(const Input *input);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

GBytes *input_write(const Input *input);

/* `texts` may be NULL. */
void input_add_step(Input *input, StepHead head, GBytes *texts);
/* It has the label. A row that a mutation has changed then has none, and vouches for nothing. */
guint32 input_seal(const char *label, RecordedKind kind, gint64 value);
/* Adds to its last step. */
void input_add_recorded(Input *input, const char *label, RecordedKind kind, gint64 value);

static inline InputStep *input_step(const Input *input, guint position)
{
    return &g_array_index(input->steps, InputStep, position);
}

/* The number by which a step names an operation. */
guint32 input_operation(const char *name);

/*
 * Version 0.1 named an operation by its place in the table of its harness. This gives the names in
 * such a harness's source, in order; for any other source it gives NULL.
 */
GStrv input_places_of(const char *harness);

/*
 * An input of that version in today's format. With no `places` only its document is kept.
 * NULL if it needs no change: it has no step, or is in today's format.
 */
GBytes *input_migrate(const GString *stored, const char *const *places);
