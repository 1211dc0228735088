/*
 * The inputs that each fuzzer has found worth keeping, in fuzz/corpus/<fuzzer>/.
 *
 * A file is named by the SHA-1 of its bytes, as libFuzzer names them, and is never changed or
 * removed. Any attempt of any step may therefore add to a corpus, even one that lost its lease.
 */
#pragma once

#include "workspace/folder.h"

#define CORPUS_MAX_INPUT_BYTES (1 << 20)
/* In the init step's folder, the inputs of --corpus: loose files, and folders by a fuzzer's name.
 */
#define CORPUS_GIVEN "given"

typedef struct {
    int files;
    gint64 bytes;
} CorpusSize;

/* The fuzzer's corpus in a job's output folder, created if need be. */
MUST_CHECK Folder *corpus_open(const Folder *job, const char *fuzzer, GError **error);

/* The name that an input has in a corpus. */
char *corpus_name(const void *bytes, size_t size);

MUST_CHECK bool corpus_add(const Folder *corpus, const void *bytes, size_t size, GError **error);

CorpusSize corpus_size(const Folder *corpus);
