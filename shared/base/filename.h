/*
 * File names as text. Pure.
 *
 * A name is any bytes, but JSON, the database and the reports hold only UTF-8. There a name is
 * spelled: a byte that is no part of a UTF-8 character reads \xE9. A stack trace and a coverage
 * record have one name to a line, so build.py has them spell control characters too, as in \x0A.
 */
#pragma once

#include "base/fault.h"

/*
 * Beside a plain harness's source in fuzz/, a file with this ending has the text of its plans. Only
 * triage reads it, and it holds only for the source with which it was written.
 */
#define PLAIN_SUFFIX ".calls"
/* In fuzz/, beside the harness of round trips: its pairs and samples. */
#define TRIPS_FILE "round_trips.json"

/* Any text, with its stray bytes spelled. UTF-8 stays as it is. */
char *filename_spell(const char *bytes);

/* The same, with control characters spelled too. */
char *filename_spell_line(const char *bytes);

/* As filename_spell, but no two names get one spelling: a backslash that would read as one becomes
 * \x5C. */
char *filename_spell_exactly(const char *bytes);

/* The bytes that a spelling stands for. It never yields a new slash, dot or NUL. */
char *filename_bytes(const char *spelled);

/* JSON from Python, which writes a stray byte as half a surrogate pair, with those bytes spelled.
 */
GString *filename_respell_json(const char *json, size_t size);
