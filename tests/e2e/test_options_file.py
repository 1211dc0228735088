"""A harness's .options file, from its three homes to the finding, the patch and the export."""

import pytest
from rigs import maven, ossfuzz
from rigs.findings import bugs, reproduce
from rigs.sherpa import commit_all, require, run, write_tree

HEADER = "int gauge_read(const unsigned char *packet, unsigned long size);\n"
SOURCE = """\
#include "gauge.h"
#include <stdlib.h>
void *volatile gauge_note;
int gauge_read(const unsigned char *packet, unsigned long size)
{
    gauge_note = malloc(1);
    if (size > 8)
        return -2;
    if (size < 2 || packet[0] != 'H')
        return -1;
    return 100 / packet[1];
}
"""
# It is sound only for inputs of at most 8 bytes, and the library leaks.
HARNESS = """\
#include "gauge.h"
#include <string.h>
int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)
{
    static unsigned char radio[8];
    gauge_read(size ? memcpy(radio, data, size) : radio, size);
    return 0;
}
"""
OPTIONS = (
    "\ufeff[LibFuzzer]\r\n\r\nMax_Len = 8\r\ndict = words.txt\r\nfork = 4\r\n"
    "[asan]\r\ndetect_leaks=0\r\n"
)
TAKEN = "[libfuzzer]\nmax_len = 8\n[asan]\ndetect_leaks = 0\n"
LIBRARY = {"gauge.h": HEADER, "gauge.c": SOURCE, "fuzz/corpus/long": "H" * 40}
EXISTING = "--harnesses=existing"


def test_a_repositorys_options_reach_the_finding_the_patch_and_the_export(tmp_path):
    files = {
        **LIBRARY,
        "fuzz/corpus/zero": "H\0" + "x" * 40,
        "fuzz/radio.v2.c": HARNESS,
        "fuzz/radio.v2.options": OPTIONS,
        "fuzz/radio.v2.dict": '"unused"\n',
        "fuzz/lists/words.txt": '"H"\n',
    }
    source = write_tree(tmp_path / "gauge", files)
    commit_all(source)
    job = run(source, tmp_path / "out", EXISTING, runs=2000)
    assert job.status == 1, job.text
    assert "radio.v2.options: ignored [libfuzzer] fork = 4 (not supported)" in job.text
    (finding,) = job.summary["findings"]
    assert (finding["verdict"], finding["function"]) == ("bug", "gauge_read")
    assert {check["result"] for check in finding["patch"]["checks"]} <= {"passed", "not_available"}
    assert "DA:8,0\n" in (job.out / "coverage/lcov.info").read_text()

    script = job.out / finding["dir"] / "reproduce.py"
    assert reproduce(script, "--no-build").returncode == 1
    script.with_name("input").write_text("H" * 40)
    assert reproduce(script, "--no-build").returncode == 0

    project, url = tmp_path / "project", "https://example.org/gauge.git"
    done = ossfuzz.export(job.out, "oss-fuzz", project, f"--repo={url}", "--contact=a@example.org")
    assert done.status == 0, done.text
    remotes = {url: job.summary["repo_url"]}
    built = ossfuzz.build(project / "Dockerfile", project, tmp_path / "build", remotes=remotes)
    (fuzzer,) = ossfuzz.fuzzers(built)
    assert fuzzer.with_suffix(".options").read_text() == TAKEN
    assert fuzzer.with_suffix(".dict").read_text() == '"H"\n'


@pytest.mark.parametrize("home", ["harness-dir", "oss-fuzz"])
def test_imported_options_are_obeyed(tmp_path, home):
    files = {**LIBRARY, "gauge.c": SOURCE.replace("100 / ", "")}
    imported = {"radio.options": OPTIONS}
    # OSS-Fuzz often keeps only the options of a harness that is in the repository.
    (files if home == "oss-fuzz" else imported)["fuzz/radio.c"] = HARNESS
    folder = write_tree(tmp_path / "oss-fuzz/projects/gauge", imported)
    flags = [f"--harness-dir={folder}"] if home == "harness-dir" else []
    env = {} if flags else {"SHERPA_DEFAULT_OSS_FUZZ_DIR": str(tmp_path / "oss-fuzz")}
    source = write_tree(tmp_path / "gauge", files)
    job = run(source, tmp_path / "out", EXISTING, *flags, runs=2000, env=env)
    assert (job.status, job.summary["findings"]) == (0, []), job.text
    assert "dict = words.txt (no such file)" in job.text


def test_jazzer_obeys_them(tmp_path):
    require(not maven.obstacle(), maven.obstacle())
    files = {
        "src/main/java/Gauge.java": """public class Gauge {
            public static int read(byte[] packet) {
                return packet.length > 1 && packet[0] == 'H' ? 100 / packet[1] : 0; } }""",
        "fuzz/RadioFuzzer.java": """public class RadioFuzzer {
            public static void fuzzerTestOneInput(byte[] data) {
                System.arraycopy(data, 0, new byte[8], 0, data.length);
                Gauge.read(data); } }""",
        "fuzz/RadioFuzzer.options": "[libfuzzer]\nmax_len=8\nclose_fd_mask=3\n",
        "fuzz/corpus/zero": "H\0" + "x" * 40,
    }
    with maven.Mirror(maven.stock()) as mirror:
        env = {"SHERPA_MAVEN_SETTINGS": mirror.settings}
        source = write_tree(tmp_path / "gauge", files)
        job = run(source, tmp_path / "out", EXISTING, "--report-only", runs=2000, env=env)
    assert job.status == 1, job.text
    assert [it["function"] for it in job.summary["findings"]] == ["Gauge.read"]
    assert len(bugs(job)) == 1
