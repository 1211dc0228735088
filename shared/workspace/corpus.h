/*
 * The inputs that each fuzzer has found worth keeping, in fuzz/corpus/<fuzzer>/.
 *
 * A file is named by the SHA-1 of its bytes, as libFuzzer names them, and is never changed. Any
 * attempt of any step may therefore add to a corpus, even one that lost its lease. finds.h tells
 * which are removed.
 */
#pragma once

#include "workspace/folder.h"

#define CORPUS_MAX_INPUT_BYTES (1 << 20)
/* In the init step's folder, the inputs of --corpus: loose files, and folders by a fuzzer's name.
 */
#define CORPUS_GIVEN "given"
/* Beside those, if they are an earlier job's: the source of its operations harness. */
#define CORPUS_GIVEN_HARNESS "given-harness"
#define CORPUS_MAX_HARNESS_BYTES (16 << 20)
/* In a corpus, a folder with an empty file for each input that a migrated one stands in for. */
#define CORPUS_SUPERSEDED ".superseded"

typedef struct {
    int files;
    gint64 bytes;
} CorpusSize;

/* The fuzzer's corpus in a job's output folder, created if need be. */
MUST_CHECK Folder *corpus_open(const Folder *job, const char *fuzzer, GError **error);

/* The name that an input has in a corpus. */
char *corpus_name(const void *bytes, size_t size);

MUST_CHECK bool corpus_add(const Folder *corpus, const void *bytes, size_t size, GError **error);

/* The input stays, but does not count as one of the corpus. */
MUST_CHECK bool corpus_supersede(const Folder *corpus, const char *name, GError **error);

/* `path` leads to an input, in this corpus or in one beneath the folder. */
bool corpus_is_superseded(const Folder *folder, const char *path);

/* The sorted names of its inputs. */
MUST_CHECK GStrv corpus_list(const Folder *corpus, GError **error);

CorpusSize corpus_size(const Folder *corpus);
