/* What the two APIs want to be sent, and what their answers mean. Pure. */
#pragma once

#include "llm/model.h"

typedef struct {
    const char *name;
    const char *path; /* after the API's version */
    /* `settings` has a normalised URL. */
    GStrv (*headers)(const ModelSettings *settings);
    Json *(*request)(const ModelSettings *settings, const Question *question);
    /* False if the body is no answer at all. */
    bool (*read)(const Json *body, Reply *reply);
} Protocol;

/* `url` is normalised. NULL for an unknown API. */
const Protocol *protocol_for(const char *api, const char *url);

/* Where to post. A base URL may stop before the version, after it, or be the whole address. */
char *protocol_address(const Protocol *protocol, const char *url);

/* The server's own words from the body of a failure. */
const char *protocol_complaint(const Json *body);

/* Whether the same request may succeed later. `hint` is the header x-should-retry, or NULL. */
bool protocol_should_retry(long status, const char *hint, const char *body);
