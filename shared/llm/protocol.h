/* What each API wants to be sent, and what its answers mean. Pure. */
#pragma once

#include "llm/answer.h"

typedef struct Protocol Protocol;

/* How one server is asked. It starts with all that helps, and gives up what the server refuses. */
typedef struct {
    const Protocol *protocol;
    const char *limit_field;
    int limit;   /* of a reply's tokens */
    int ceiling; /* up to which that may grow */
    bool streams;
    bool counts; /* asks a stream for its usage */
    bool has_tools;
    bool caches;
    unsigned changes; /* that are made at most once, and have been */
} Manner;

/* `settings` has a normalised URL. */
struct Protocol {
    const char *name;
    const char *path; /* after the API's version */
    GStrv (*headers)(const ModelSettings *settings);
    Json *(*request)(const ModelSettings *settings, const Manner *manner, const Question *question);
    AnswerReader *read;
};

extern const Protocol protocol_openai, protocol_responses, protocol_anthropic;

/* `url` is normalised. NULL for an unknown API. */
const Protocol *protocol_for(const char *api, const char *url);

/* Where to post. A base URL may stop before the version, after it, or be the whole address. */
char *protocol_address(const Protocol *protocol, const char *url);

/* `field` comes before the key, and `other` is one more header or NULL. */
GStrv protocol_headers(const char *field, const char *key, const char *other);

/* Whether the same request may succeed later. `hint` is the header x-should-retry, or NULL. */
bool protocol_should_retry(long status, const char *hint, const char *body);

Manner manner_for(const ModelSettings *settings);

/* Changes what the server's complaint is about. False if that is nothing that can be changed. */
bool manner_adapt(Manner *manner, const ModelSettings *settings, long status,
                  const char *complaint);
