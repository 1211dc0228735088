"""How reproduce.py tells one crash from another, on reports that real fuzzers printed."""

import itertools
import json
import re
import runpy

import pytest
from rigs.sherpa import ROOT

SAMPLES = ROOT / "tests/unit/runner/samples"
CRASHES = [
    *["assertion", "double-free", "exception", "exit", "global-read", "hang", "heap-write"],
    *["leak", "memory-limit", "null-load", "recursion", "signed-overflow", "use-after-free"],
]
SAME, OTHER = "still reproduces", "is now a different crash"
JAVA = """\
== Java Exception: java.lang.NullPointerException: "text" is null
\tat java.base/java.lang.String.length(String.java:1)
\tat a.Box.open(/work/src/a/Box.java:12)
\tat Harness.fuzzerTestOneInput(/work/fuzz/Harness.java:5)
"""


@pytest.fixture
def compare(tmp_path):
    template = (ROOT / "services/runner/triage/embedded/reproduce.py").read_text()
    (tmp_path / "reproduce.py").write_text(re.sub(r"\{\{\w+\}\}", "1", template))
    script = runpy.run_path(str(tmp_path / "reproduce.py"))

    def told(was, now, stack=()):
        record = tmp_path / "finding.json"
        record.write_text(json.dumps({"report": was, "stack": stack}) if was else "{")
        return script["describe"](script["read_crash"](now), record)

    return told


def sample(name):
    return (SAMPLES / f"{name}.txt").read_text(errors="replace")


def test_a_crash_is_itself_wherever_it_was_built_and_no_other(compare):
    for was, now in itertools.product(CRASHES, repeat=2):
        rebuilt = re.sub(r"\.c:(\d+)", r".c:1\1", sample(now).replace("/work/", "/home/my out/"))
        assert compare(sample(was), rebuilt).startswith(SAME if was == now else OTHER), (was, now)


def test_another_function_or_exception_is_another_crash(compare):
    assert compare(JAVA, JAVA.replace(":12", ":19").replace("text", "name")) == SAME
    assert compare(JAVA, JAVA.replace("NullPointer", "ClassCast")).startswith(OTHER)
    assert compare(JAVA, JAVA.replace("Box.open", "Box.shut")) == (
        f"{OTHER}: java.lang.NullPointerException in a.Box.shut < Harness.fuzzerTestOneInput "
        "(Box.java:12). It was java.lang.NullPointerException in a.Box.open < "
        "Harness.fuzzerTestOneInput (Box.java:12)"
    )


def test_a_line_is_known_by_its_text(compare, tmp_path):
    stack = [{"line": 12, "source": [{"line": 12, "text": "  first();"}]}]
    source = tmp_path / "Box.java"
    for text, line, expected in [
        ("guard();\r\n\tfirst();\r\nsecond();\r\n", 2, SAME),
        ("guard();\r\n\tfirst();\r\nsecond();\r\n", 3, OTHER),
        ("guard();\nfirst(edited);\nsecond();\n", 2, SAME),
    ]:
        source.write_text(text)
        now = JAVA.replace("/work/src/a/Box.java:12", f"{source}:{line}")
        assert compare(JAVA, now, stack).startswith(expected), (text, line)


def test_what_cannot_be_compared_is_not_called_the_same(compare):
    assert compare(JAVA, "").startswith(f"{OTHER}: a failure with no report")
    assert "it may be a different crash" in compare("", JAVA)
