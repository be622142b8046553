"""How soon a watch begins, and what a one-second watch takes in all, on a small JVM."""

import functools
import time

from lib.bench.commands import SOURCES, UNTIL_INTERRUPTED, Run, attach, counting, measure
from lib.bench.figures import heading, interleave, ratios, show
from lib.bench.workload import jdk_tool, start_workload

JFR = "jcmd JFR.start"


def seconds_until_counting(pid: int, source: str) -> float:
    start = time.monotonic()
    with counting(attach(pid, source, *UNTIL_INTERRUPTED)):
        return time.monotonic() - start


def _first_start(variant: str) -> float:
    """On a fresh JVM, because both the agent and JFR start faster the second time."""
    with start_workload() as jvm:
        if variant == JFR:
            return measure([jdk_tool("jcmd"), jvm.pid, "JFR.start"]).seconds
        return seconds_until_counting(jvm.pid, variant)


def _watch_for_a_second(source: str) -> Run:
    with start_workload() as jvm:
        return measure(attach(jvm.pid, source, "-d", 1), lambda: jvm.trap(50_000))


def run(rounds: int) -> None:
    starts = interleave(
        {variant: functools.partial(_first_start, variant) for variant in (*SOURCES, JFR)}, rounds)
    heading("Time until counting")
    show(JFR, starts[JFR], "s")
    for source in SOURCES:
        show(source, starts[source], "s", 0.5)
        show(f"{source} / {JFR}", ratios(starts[source], starts[JFR]), "x", 0.25)

    watches = interleave(
        {source: functools.partial(_watch_for_a_second, source) for source in SOURCES}, rounds)
    heading("attach -d 1, on a small JVM in a storm")
    for source, runs in watches.items():
        show(f"{source}, time", [run.seconds for run in runs], "s", 1.5)
        show(f"{source}, memory", [run.megabytes for run in runs], "MB", 64)
