"""How the indexer's time and memory grow with the size of an API. Run it with no arguments.

Each function of the generated library calls the one before it and one further off, so each reaches
all that precede it. That is the worst case for the call graph. Where every source includes every
header, ten times the functions are a hundred times the declarations to parse, unless
the sources share that work.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from rigs.indexer import describe

SIZES = (500, 5000)
RUNS = 3
FUNCTIONS_PER_FILE = 100
FUNCTIONS_PER_RECORD = 10

DEFINITION = """
{prototype}
{{
    if (!object || !data || mode > BIG_MODE_{number})
        return -1;
    for (size_t i = 0; i < size; i++)
        object->sum += data[i] == 'x' ? mode : 1;
    if (strncmp(data, "key{number}", size) == 0)
        return big_step{far}((void *)object, data, size, 2);
    return big_step{near}((void *)object, data, size, mode);
}}
"""


def part(first):
    """The declarations and the definitions of one file's functions."""
    header, source = "", ""
    for number in range(first, first + FUNCTIONS_PER_FILE):
        record = f"struct big{number // FUNCTIONS_PER_RECORD}"
        if number % FUNCTIONS_PER_RECORD == 0:
            header += f"{record} {{ int sum; char *name; }};\n"
        prototype = (
            f"int big_step{number}({record} *object, const char *data, size_t size, int mode)"
        )
        header += f"#define BIG_MODE_{number} {number}\n/* Takes a step. */\n{prototype};\n"
        source += DEFINITION.format(
            prototype=prototype, number=number, near=max(number - 1, 0), far=number // 2
        )
    return f"#pragma once\n#include <string.h>\n{header}", source


def library(count, includes_all):
    """The files of an API of that many functions."""
    use = 'void use{0}()\n{{\n    big_step{0}(object, "a", 1, 0);\n}}\n'
    files = {"examples/use.c": "".join(map(use.format, range(count)))}
    parts = range(count // FUNCTIONS_PER_FILE)
    for number in parts:
        header, source = part(number * FUNCTIONS_PER_FILE)
        needed = parts if includes_all else sorted({number // 2, max(number - 1, 0), number})
        files[f"part{number}.h"] = header
        files[f"part{number}.c"] = "".join(f'#include "part{it}.h"\n' for it in needed) + source
    return files


def measure(files):
    """CPU seconds and peak megabytes, the least of a few runs."""
    with tempfile.TemporaryDirectory() as folder:
        command = describe(Path(folder), files, "c")
        runs = []
        for _ in range(RUNS):
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            if status != 0:
                sys.exit("sherpa-index failed")
            runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(seconds for seconds, _ in runs), min(megabytes for _, megabytes in runs)


def main():
    print("| Each source includes | Functions | CPU seconds | Peak MB |")
    print("| --- | --- | --- | --- |")
    for layout, includes_all in (("what it needs", False), ("every header", True)):
        small, large = results = [measure(library(count, includes_all)) for count in SIZES]
        for count, (seconds, megabytes) in zip(SIZES, results, strict=True):
            print(f"| {layout} | {count} | {seconds:.2f} | {megabytes:.0f} |")
        print(f"| {layout} | ratio | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |")


if __name__ == "__main__":
    main()
