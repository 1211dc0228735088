/* The distinct inputs that programs gave the library, within bounds. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MAX_DOCUMENTS 3000
#define MAX_DOCUMENTS_BYTES (64U << 20)

typedef struct Documents Documents;

Documents *documents_new(void);
void documents_free(Documents *documents);

/* The name of its file. */
char *documents_name(GBytes *content);

/* Where not all fit, each `source` has an equal share, and gives up its largest first. */
void documents_offer(Documents *documents, GBytes *content, const void *source);

/* Makes sure that all these GBytes are kept, or returns false if there is no room for that. */
bool documents_require(Documents *documents, const GPtrArray *contents);

/* The GBytes that are kept. The array is the caller's, and they are not. */
GPtrArray *documents_list(Documents *documents);
