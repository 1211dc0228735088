/* A YAML file, read against a schema. The only door to libyaml. */
#pragma once

#include "base/json.h"

#define DOCUMENT_MAX_BYTES (256 << 10)
#define DOCUMENT_MAX_DEPTH 16

typedef enum {
    SHAPE_TEXT,
    SHAPE_WORD, /* a text that may be the word `null` */
    SHAPE_CHOICE,
    SHAPE_NUMBER,
    SHAPE_FLAG,
    SHAPE_LIST,   /* of texts, or of records with the keys in `members` */
    SHAPE_RECORD, /* a mapping with the keys in `members`, in any letter case */
    SHAPE_NAMED,  /* a mapping with keys of the user's, whose values are all like `members[0]` */
} Shape;

typedef struct Field {
    const char *key; /* NULL ends a list of members */
    Shape shape;
    /* The default as it would be written. With none, a scalar must be there. For a choice, all its
     * words between bars, the default first. */
    const char *fallback;
    const struct Field *members;
    int minimum; /* of a number; for a list or names, 1 if there must be any */
    int maximum;
} Field;

/* Declare it as: g_auto(Document) document = {0}; */
typedef struct {
    const char *path;
    Json *values; /* with every default filled in */
    Json *lines;  /* by keys such as "llm.model"; the items of a list count from 1: "argv.2" */
} Document;

/* Fails with FAULT_INVALID and "path:line: key: what is wrong". `path` must outlive the result. */
MUST_CHECK bool document_parse(const char *path, const GString *text, const Field *members,
                               Document *document, GError **error);

/* The same for a file that the user chose. */
MUST_CHECK bool document_load(const char *path, const Field *members, Document *document,
                              GError **error);

/* Gives an error about a key's value that form too, and returns false. */
bool document_blame(const Document *document, const char *key, GError **error);

void document_clear(Document *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Document, document_clear)
