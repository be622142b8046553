"""What a minute of storm leaves on disk."""

import contextlib
import os
import subprocess
import time

from lib.bench.commands import UNTIL_INTERRUPTED, attach, counting, measure
from lib.bench.figures import heading, show
from lib.bench.workload import SCRATCH, jdk_tool, start_workload

SECONDS = 60
FAST_BATCH, SLOW_BATCH = 10_000, 100


def run(rounds: int) -> None:
    """One round is enough. All three record the same JVM, beside one at a hundredth of the rate."""
    log, flight = SCRATCH / "storm.log", SCRATCH / "storm.jfr"
    recordings = [SCRATCH / "fast.json", SCRATCH / "slow.json"]
    os.mkfifo(log)  # so that the log is counted, and fills no disk
    with contextlib.ExitStack() as stack:
        counter = stack.enter_context(subprocess.Popen(["wc", "-c", log], stdout=subprocess.PIPE))
        stack.callback(counter.kill)
        with start_workload(flags=[f"-Xlog:deoptimization=debug:file={log}::filecount=0",
                                   "-XX:StartFlightRecording=maxsize=0"]) as fast, \
                start_workload() as slow:
            for jvm, recording in zip((fast, slow), recordings):
                stack.enter_context(
                    counting(attach(jvm.pid, "auto", "-o", recording, *UNTIL_INTERRUPTED)))
            deadline = time.monotonic() + SECONDS
            while time.monotonic() < deadline:
                fast.trap(FAST_BATCH)
                slow.trap(SLOW_BATCH)
            measure([jdk_tool("jcmd"), fast.pid, "JFR.dump", f"filename={flight}"])
        log_bytes = int(counter.communicate()[0].split()[0])

    heading(f"Recording of a {SECONDS} s storm")
    for jvm, recording in zip((fast, slow), recordings):
        show(f"deoptscope, {jvm.traps:,} traps", [recording.stat().st_size / 1e6], "MB", 1)
    show(f"JFR default, {fast.traps:,} traps", [flight.stat().st_size / 1e6], "MB")
    show(f"-Xlog:deoptimization, {fast.traps:,} traps", [log_bytes / 1e6], "MB")
