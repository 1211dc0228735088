"""One fuzzer on several cores, for all of its job's time."""

import hashlib
import json
import re
import signal

from rigs.libraries import HARNESS, HEADER
from rigs.live import Live, json_lines, wait_for
from rigs.sherpa import write_tree

# No fuzzer comes upon the key, and only the key reaches the overflow.
KEY = b"a key that only another runner has"
LOCKED = f"""\
#include "tally.h"
__attribute__((no_sanitize("coverage"), noinline)) static int miss(const unsigned char *data)
{{
    int differing = 0;
    for (int i = 0; i < {len(KEY)}; i++)
        differing += (data[i] ^ 1) != "{bytes(byte ^ 1 for byte in KEY).decode()}"[i];
    return differing > 0;
}}
int tally_parse(const unsigned char *data, size_t size)
{{
    return size == {len(KEY)} && !miss(data) ? data[size] : 0;
}}
"""


def started(out, node):
    records = json_lines(out / ".sherpa" / "services.log")
    return [it for it in records if it["message"] == "step started" and it["node"] == node]


def test_two_turns_of_one_fuzzer_share_their_corpus_and_one_verdict(tmp_path):
    files = {"tally.h": HEADER, "tally.c": LOCKED, "fuzz/fuzz_tally.c": HARNESS}
    out = tmp_path / "out"
    flags = ["--harnesses=existing", "--report-only", "--jobs=2", "--time=1h"]
    command = ["run", write_tree(tmp_path / "tally", files), "--out", out, *flags]
    with Live(*command, env={"SHERPA_FUZZ_SEED": "7"}) as live:

        def seeds():
            ids = [pid for pid, name in live.children().items() if name == "fuzz_tally"]
            found = {seed for pid in ids for seed in re.findall(r"-seed=\d+", command_line(pid))}
            return len(found) >= 2 and len(ids) >= 2

        wait_for(seeds, "two fuzzers with seeds of their own")
        draft = write_tree(tmp_path, {"key": KEY}) / "key"
        draft.rename(out / "fuzz/corpus/fuzz_tally" / hashlib.sha1(KEY).hexdigest())
        wait_for(lambda: "<- triage ok" in live.text, "the verdict")
        assert live.end(signal.SIGINT) == 130

    # The key came after the first two turns had read their seeds, and they met it all the same.
    log = (out / "job.log").read_text()
    assert "crashed" in log.partition("<- run")[0], log
    assert len(started(out, "triage")) == 1
    summary = json.loads((out / "run_summary.json").read_text())
    assert [finding["verdict"] for finding in summary["findings"]] == ["bug"]
    assert summary["run_batch_plan"][0]["batch_size"] == 2


def command_line(pid):
    try:
        with open(f"/proc/{pid}/cmdline") as file:
            return file.read()
    except OSError:
        return ""
