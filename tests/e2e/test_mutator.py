"""Formats that come with no sample: nested keys, and fields that check the rest of the input."""

import re

import pytest
from rigs.sherpa import run, write_tree

HEADER = """
#include <stddef.h>
int scene_read(const char *text);
int seal_check(const unsigned char *data, size_t size);
"""

# It compares keys in a way that tells libFuzzer nothing, and refuses any slip in the syntax.
SCENE = r"""
#include "depot.h"

static const char *at, *key;
static int is_bad, found;

static int take(char sign) { return *at == sign ? (at++, 1) : 0; }
static void need(char sign) { is_bad |= !take(sign); }

static unsigned hash(const char *word)
{
    unsigned sum = 0;
    while (*word && *word != '"')
        sum = (sum & 0xFFFFFF) * 31 + (unsigned char)*word++;
    return sum;
}

static int is(const char *word) { return !((hash(key) ^ hash(word)) % 1000003); }

static void read_word(void)
{
    need('"');
    for (key = at; *at && *at != '"';)
        at++;
    need('"');
}

static int next_member(void)
{
    if (is_bad || *at == '}' || *at == 0) {
        need('}');
        return 0;
    }
    take(',');
    read_word();
    need(':');
    return !is_bad;
}

static void read_number(void)
{
    is_bad |= *at < '0' || *at > '9';
    while (*at >= '0' && *at <= '9')
        at++;
}

static void reached_value(void) { found++; }
static void reached_number(void) { found++; }

static void read_outline(void)
{
    need('{');
    while (next_member()) {
        if (is("thickness")) {
            read_number();
            if (!is_bad)
                reached_number();
        } else if (is("pattern")) {
            read_word();
            if (is("dashed"))
                reached_value();
        } else {
            is_bad = 1;
        }
    }
}

static void read_shape(void)
{
    need('{');
    while (next_member()) {
        if (is("outline"))
            read_outline();
        else
            is_bad = 1;
    }
}

int scene_read(const char *text)
{
    at = text;
    is_bad = found = 0;
    need('{');
    while (next_member()) {
        if (is("version") || is("revision")) {
            read_number();
        } else if (is("shapes")) {
            need('[');
            do
                read_shape();
            while (!is_bad && take(','));
            need(']');
        } else {
            is_bad = 1;
        }
    }
    return is_bad ? -1 : found;
}
"""

SPELLINGS = ["big_endian", "little_endian", "octal", "decimal", "hex"]

# After a byte that picks the spelling come twelve for the sum. What they seal must change too.
SEAL = r"""
#include "depot.h"
#include <stdlib.h>
#include <string.h>

static int opened;

static unsigned sum_of(const unsigned char *data, size_t size)
{
    unsigned sum = 77777;
    while (size--)
        sum = (sum * 131 + *data++) % 9999991;
    return sum;
}

static unsigned digits(const unsigned char *data, int base)
{
    char field[13] = "";
    memcpy(field, data, 12);
    return (unsigned)strtoul(field, NULL, base);
}

static unsigned bytes(const unsigned char *data, int flip)
{
    unsigned number = 0;
    for (int i = 0; i < 4; i++)
        number |= (unsigned)data[i ^ flip] << 8 * i;
    return number;
}
""" + "".join(
    f"""
static void reached_{name}(void) {{ opened++; }}

static void open_{name}(const unsigned char *data, size_t size)
{{
    if (sum_of(data + 13, size - 13) == {reader} && data[13] % 16 == 11)
        reached_{name}();
}}
"""
    for name, reader in zip(
        SPELLINGS,
        [f"bytes(data + 1, {flip})" for flip in (3, 0)]
        + [f"digits(data + 1, {base})" for base in (8, 10, 16)],
        strict=True,
    )
)
SEAL += """
int seal_check(const unsigned char *data, size_t size)
{
    static void (*const openers[])(const unsigned char *, size_t) = {OPENERS};
    opened = 0;
    if (size > 13)
        openers[data[0] % 5](data, size);
    return opened;
}
""".replace("OPENERS", ", ".join(f"open_{name}" for name in SPELLINGS))


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("depot")
    source = write_tree(folder / "depot", {"depot.h": HEADER, "scene.c": SCENE, "seal.c": SEAL})
    targets = ["--target=scene_read", "--target=seal_check"]
    job = run(source, folder / "out", *targets, "--report-only", runs=300_000)
    assert job.summary["status"] == "ok", job.text
    return folder / "out"


def reached(out):
    lcov = (out / "coverage" / "lcov.info").read_text()
    return set(re.findall(r"^FNDA:[1-9]\d*,.*reached_(\w+)$", lcov, re.MULTILINE))


def test_keys_nest_as_the_parser_looks_for_them(depot):
    dictionary = (depot / "fuzz" / "literals.dict").read_text()
    assert re.findall(r"^#> (.*)$", dictionary, re.MULTILINE) == [
        ": version revision shapes",
        "shapes: outline",
        "outline: thickness pattern",
        "pattern: dashed",
    ]
    assert reached(depot) >= {"number", "value"}


def test_a_checksum_is_repaired_however_it_is_spelled(depot):
    assert reached(depot) >= set(SPELLINGS)
