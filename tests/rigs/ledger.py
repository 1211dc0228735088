"""A library with its own harness and tests, whose bugs are there to be patched."""

HEADER = """\
#include <stddef.h>
int ledger_value(const unsigned char *data, size_t size);
"""

# No rule patches an overflow of a product.
OVERFLOW = "    int value = count * UNIT;\n"
SOURCE = f"""\
#include "ledger.h"
#include <limits.h>

#define UNIT 20000000

static int rounded(int value)
{{
    if (value > 3 * UNIT)
        return value - value % 7;
    return value;
}}

int ledger_value(const unsigned char *data, size_t size)
{{
    if (size < 3)
        return -1;
    int count = data[0];
{OVERFLOW}\
    return rounded(value);
}}
"""
GUARD = "    if (count > INT_MAX / UNIT)\n        return -1;\n"

HARNESS = """\
#include "ledger.h"
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    ledger_value(data, size);
    return 0;
}
"""

TEST = """\
#include "ledger.h"
int main(void) { return ledger_value((const unsigned char *)"", 0) != -1; }
"""

MAKEFILE = """\
libledger.a: ledger.o
\t$(AR) rcs $@ $^
check: ledger.o
\t$(CC) -I. tests/short.c ledger.o -o short && ./short
"""

FILES = {
    "Makefile": MAKEFILE,
    "ledger.h": HEADER,
    "ledger.c": SOURCE,
    "tests/short.c": TEST,
    "fuzz/ledger_fuzzer.c": HARNESS,
}
