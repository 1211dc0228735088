/*
 * A language model behind OpenAI's chat completions or Responses, or Anthropic's Messages.
 *
 * A question is one request, which is repeated after the failures that may pass, and at once
 * without an option that the server refuses. No redirect is followed, since libcurl would take
 * `x-api-key` along. No error holds the key. A Model serves one thread at a time.
 */
#pragma once

#include "base/json.h"
#include "base/stop.h"
#include "config/config.h"

/* No string is NULL. */
typedef struct {
    const char *url;
    const char *name;
    const char *key;         /* empty for a server that needs none */
    const char *api;         /* "openai", "responses", "anthropic", or "auto" to go by the URL */
    const char *limit_field; /* "max_tokens", "max_completion_tokens" or "auto" */
    const char *plain_hosts; /* see endpoint_admit */
    int max_output_tokens;   /* 0 starts high, and grows when a reply is cut off */
    int retries;
    double silence_sec;
} ModelSettings;

/* What the environment sets; `url` is empty if that is no model. It borrows from `config`. */
ModelSettings model_settings_from(const Config *config);

/* Whether the environment's model, if it sets one, and its prompts can be used. Connects to none.
 */
MUST_CHECK bool model_check_setup(const Config *config, GError **error);

typedef struct Model Model;

/* Checks and copies the settings, and does not connect yet. Fails with FAULT_INVALID. */
MUST_CHECK Model *model_new(const ModelSettings *settings, GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

typedef enum {
    REPLY_COMPLETE,
    REPLY_CUT_OFF,
    REPLY_REFUSED,
} ReplyEnd;

/* Declare it as: g_auto(Reply) reply = {0}; */
typedef struct {
    ReplyEnd end;
    char *text;  /* without the model's reasoning; of a refusal, its reason if any */
    Json *calls; /* of tools, in order: {name, arguments}, whose second is the text of JSON */
    int input_tokens;
    int output_tokens;
} Reply;

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

typedef struct {
    const char *system;
    const Json *messages; /* {role, content}, the user's first and last */
    const Stop *stop;
    double seconds;    /* for all tries together */
    const Json *tools; /* {name, description, parameters}, or NULL */
} Question;

/*
 * Fails with FAULT_CANCELLED on request, with FAULT_OUT_OF_TIME at either limit of time, and with
 * FAULT_UNAVAILABLE for whatever else keeps the model from answering.
 */
MUST_CHECK bool model_ask(Model *model, const Question *question, Reply *reply, GError **error);
