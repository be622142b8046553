"""How deoptscope's CPU time and memory grow when the JVM is ten times the usual size."""

import contextlib
import functools
from collections.abc import Callable

from lib.bench.commands import SOURCES, UNTIL_INTERRUPTED, Run, attach, measure, require_count
from lib.bench.figures import heading, interleave, ratios, show
from lib.bench.workload import Workload, start_workload

GROWTH = 10
PASSES = 10


def _scan(jvm: Workload) -> Run:
    return measure(attach(jvm.pid, "scan"))


def _watch(source: str, jvm: Workload) -> Run:
    before = jvm.traps
    run = measure(attach(jvm.pid, source, *UNTIL_INTERRUPTED), lambda: jvm.trap(PASSES), True)
    require_count(run.report, jvm.traps - before)
    return run


def _compare(what: str, usual: int, tasks: dict[str, Callable[[Workload], Run]], rounds: int,
             start: Callable[[int], contextlib.AbstractContextManager[Workload]]) -> None:
    with start(usual) as small, start(GROWTH * usual) as large:
        heading(f"{GROWTH * usual:,} {what}, and that against {usual:,}")
        for name, task in tasks.items():
            runs = interleave({"small": functools.partial(task, small),
                               "large": functools.partial(task, large)}, rounds)
            seconds = {size: [run.cpu_seconds for run in runs[size]] for size in runs}
            memory = {size: [run.megabytes for run in runs[size]] for size in runs}
            for label, values, unit in (("CPU time", seconds, "s"), ("memory", memory, "MB")):
                show(f"{name}, {label}", values["large"], unit)
                show("  growth", ratios(values["large"], values["small"]), "x", GROWTH)


def run(rounds: int) -> None:
    watches: dict[str, Callable[[Workload], Run]] = {
        source: functools.partial(_watch, source) for source in SOURCES}
    _compare("compiled methods", 15_000, {"scan": _scan, **watches}, rounds,
             lambda count: start_workload(methods=count))
    _compare("trapping sites", 1_000, watches, rounds, lambda count: start_workload(sites=count))
    _compare("trapping threads", 200, watches, rounds, lambda count: start_workload(threads=count))
