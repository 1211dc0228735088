/* Compares a user's names with a repository's sources. Each function adds to `unmatched` rows. */
#pragma once

#include "preferences/lexicon.h"

/* The paths of .sherpa.yaml, which may be NULL, and a file whose name narrowly misses Sherpa's. */
void proofread_paths(Lexicon *lexicon, const Json *preferences, Json *rows);

/* `where` is the file or the flag that has the lines. */
void proofread_suppressions(Lexicon *lexicon, const char *where, const Json *lines, Json *rows);

/* Reads the repository's own suppressions, and returns those of them that have a valid form. */
Json *proofread_own_suppressions(Lexicon *lexicon, const Folder *root, Json *rows);

/* The other names of .sherpa.yaml. A job needs neither of these, since it comes to know better. */
void proofread_functions(Lexicon *lexicon, const Json *preferences, Json *rows);
void proofread_subdir(Lexicon *lexicon, const Json *preferences, Json *rows);
