/* What a server has answered, gathered from one body or from the events of a stream. Pure. */
#pragma once

#include "llm/model.h"

typedef struct {
    GString *text;
    GString *refusal;
    Json *calls;   /* by any key, in order: {name, arguments}, whose second is the text of JSON */
    Json *failure; /* the first body or event that tells of one, or NULL */
    ReplyEnd end;
    bool is_stream;
    bool is_whole;
    int input_tokens;
    int output_tokens;
} Answer;

void answer_clear(Answer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* Takes a whole body, or one event. */
typedef void AnswerReader(Answer *answer, const Json *part);

Answer answer_read(const char *body, AnswerReader *read);

/* Adds a piece of a tool call. Either text may be empty. */
void answer_add_call(Answer *answer, const char *key, const char *name, const char *arguments);

/* A count that the part lacks stays as it is. */
void answer_count(Answer *answer, const Json *usage, const char *input, const char *output);

/* The server's own words on its failure, or "". */
const char *answer_complaint(const Answer *answer);

/* The HTTP status that a failure within a 200 stands for. */
long answer_failure_status(const Answer *answer);

Reply answer_reply(const Answer *answer);
