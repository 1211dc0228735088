"""With a seed and a count of executions, a job comes to the same result whatever its pace."""

import pytest
from rigs import maven
from rigs.libraries import HEADER
from rigs.sherpa import counted, require, run, write_tree

# The fuzzer sees nothing of the delay, which differs from job to job. Few inputs meet the bug,
# since each costs a restart.
PACED = """\
#include "tally.h"
static volatile unsigned length = %d;
__attribute__((noinline, no_sanitize("coverage"))) static void dawdle(void)
{
    for (unsigned i = 0; i < length; i++)
        continue;
}
int tally_parse(const unsigned char *data, size_t size)
{
    int count = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == ',')
            count++;
        else if (data[i] == ';' && count > 2)
            count -= 2;
    }
    if (size %% 64 == 7)
        dawdle();
    return size == 3 && data[0] == '!' && data[1] == ',' ? data[size] : count;
}
int tally_width(const char *text)
{
    return text[0] == 'w' && text[1] == 'x';
}
"""
JAVA = """public class Tally {
    public static int parse(String text) {
        int count = 0;
        for (char letter : text.toCharArray()) {
            if (letter == ',') count++;
            else if (letter == ';' && count > 2) count -= 2;
        }
        return text.startsWith("!,") ? 100 / (count - 1) : count;
    }
}"""


def result(job):
    """The corpora, the executions, and the findings with their inputs."""
    assert job.status == 1, job.text
    findings = [
        (it["id"], it["hits"], (job.out / it["input"]).read_bytes())
        for it in job.summary["findings"]
    ]
    return {
        "corpora": sorted(it.parts[-2:] for it in job.out.glob("fuzz/corpus/*/*")),
        "executions": {it["fuzzer"]: it["final_iteration"] for it in job.summary["run_details"]},
        "findings": findings,
    }


def test_the_seed_decides_and_the_pace_does_not(tmp_path):
    def job(name, delay, seed):
        header = HEADER + "int tally_width(const char *text);\n"
        files = {"tally.h": header, "tally.c": PACED % delay, "fuzz/corpus/overflow": "!,a"}
        source = write_tree(tmp_path / name, files)
        out = tmp_path / f"{name}-out"
        return result(run(source, out, "--report-only", env=counted(2000, seed)))

    quick = job("quick", 1, seed=1)
    assert "fuzz_operations" in quick["executions"] and len(quick["executions"]) > 1
    assert max(hits for _, hits, _ in quick["findings"]) > 2, "the fuzzers restart after a crash"
    assert job("slow", 3_000_000, seed=1) == quick
    assert job("other", 1, seed=99)["corpora"] != quick["corpora"]


@pytest.fixture
def java_settings(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    with maven.Mirror(maven.stock()) as mirror:
        cache = {"SHERPA_CACHE_DIR": str(tmp_path / "cache"), "SHERPA_CACHE_MB": "2048"}
        yield {**cache, "SHERPA_MAVEN_SETTINGS": mirror.settings}


def test_jazzer_repeats_itself(tmp_path, java_settings):
    source = write_tree(tmp_path / "tally", {"src/main/java/Tally.java": JAVA})
    first, second = (
        result(run(source, tmp_path / out, "--report-only", runs=5000, env=java_settings))
        for out in ("first", "second")
    )
    assert first == second
