"""A library whose only crash is possible: a function with no result ends the process."""

HEADER = """\
#include <stddef.h>
void gate_feed(const unsigned char *data, size_t size);
"""
# Only the sample has this hash, so fuzzers do not spend their time on meeting the crash again.
SOURCE = """\
#include "gate.h"
#include <stdlib.h>

void gate_feed(const unsigned char *data, size_t size)
{
    unsigned hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 16777619u + data[i];
    if (hash == 2102992685u)
        abort();
}
"""
FILES = {"gate.h": HEADER, "gate.c": SOURCE, "samples/shut.txt": "!shut", "samples/open.txt": "in"}

ASSUMPTION = "gate_feed must not end the process when it fails."
IF_TRUE = "{operation: gate_feed, rule: allowed}"
IF_FALSE = "{operation: gate_feed, rule: off}"
