/*
 * One request and its reply, as the server's thread and a handler's thread share them. It is
 * internal to the HTTP server, and counted by reference.
 *
 * The server's thread fills in the request, suspends the connection and hands the exchange over.
 * The handler fills in the reply and wakes the connection. From then on they share only a stream.
 */
#pragma once

#include "service/http.h"

/* A client that neither sends nor takes a byte for this long is dropped. */
#define EXCHANGE_SILENCE_SEC 10

typedef struct {
    HttpRequest request; /* first, so that a request leads to its exchange */
    GStringChunk *strings;
    GHashTable *headers; /* by their names in lower case */
    GString *body;       /* NULL once it has passed its limit */

    GPtrArray *reply_headers; /* names and values in turn */
    int status;               /* 0 until there is a reply */
    gssize size;              /* -1 for a stream */
    int fd;                   /* the file to send, or -1 */

    GMutex lock; /* guards the fields below */
    GCond taken;
    GString *unsent;
    bool complete;                    /* `unsent` holds the end of the reply */
    bool closed;                      /* the client or the handler has left */
    struct MHD_Connection *suspended; /* NULL while the server's thread attends to it */
} Exchange;

/* `target` is the path and the query, as the client wrote them. */
Exchange *exchange_new(const char *target);
void exchange_add_header(Exchange *exchange, const char *name, const char *value);

/* For the server's thread: leaves the connection alone until the handler has something for it. */
void exchange_suspend(Exchange *exchange, struct MHD_Connection *connection);

/* For the server's thread: the next bytes of the reply, as an MHD_ContentReaderCallback gives. */
ssize_t exchange_read_reply(Exchange *exchange, struct MHD_Connection *connection, size_t position,
                            char *buffer, size_t room);

/* Tells the other side that this one has left, and gives up its reference. */
void exchange_leave(Exchange *exchange);
