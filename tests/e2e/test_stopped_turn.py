"""A runner that is told to stop while its fuzzer goes on past a new crash."""

import os
import signal

from rigs.libraries import FAULTY, HARNESS
from rigs.live import Live, wait_for
from rigs.sherpa import write_tree

# A turn goes on for long after a crash if its fuzzer is slow to start. Only a turn has that folder.
SLOW_TO_START = f"""\
#include <time.h>
#include <unistd.h>
{HARNESS}
int LLVMFuzzerInitialize(int *argc, char ***argv)
{{
    for (time_t began = time(0); access("/work/found", F_OK) == 0 && time(0) < began + 2;)
        usleep(10000);
    return 0;
}}
"""


def test_the_crash_goes_to_triage(tmp_path):
    source = write_tree(tmp_path / "tally", {**FAULTY, "fuzz/fuzz_tally.c": SLOW_TO_START})
    out = tmp_path / "out"
    flags = ["--harnesses=existing", "--report-only", "--jobs=1", "--time=1h"]
    with Live("run", source, "--out", out, *flags) as live:
        wait_for(lambda: "fuzz_tally crashed" in live.text, "the crash")
        os.kill(live.child("sherpa-runner"), signal.SIGTERM)
        wait_for(lambda: "<- triage ok" in live.text, "the verdict")
        assert live.end(signal.SIGINT) == 130
    log = (out / "job.log").read_text().partition("<- run")[0]
    assert log.count("-> run") == log.count("fuzz_tally crashed") == 1, log
