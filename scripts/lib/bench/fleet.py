"""A report on the recordings of twenty JVMs, three of them in a storm."""

import functools
from pathlib import Path

from lib.bench.commands import attach, deoptscope, measure
from lib.bench.figures import heading, interleave, show
from lib.bench.workload import SCRATCH, start_workload
from lib.driver import Failure

NODES = 20
STORMING = (4, 11, 19)
ARMED_SITES = 200  # about as in a healthy Trino


def _record(node: int) -> Path:
    recording = SCRATCH / f"node-{node:02}.json"
    with start_workload(sites=ARMED_SITES) as jvm:
        measure(attach(jvm.pid, "auto", "-d", 1, "-o", recording),
                lambda: jvm.trap(400 if node in STORMING else 0))
    return recording


def run(rounds: int) -> None:
    recordings = [_record(node) for node in range(NODES)]
    runs = interleave(
        {form: functools.partial(measure, deoptscope("report", "--format", form, *recordings))
         for form in ("text", "json", "html", "folded")}, rounds)
    first = {Path(node["node"]) for node in runs["json"][0].report["nodes"][:len(STORMING)]}
    if first != {recordings[node] for node in STORMING}:
        raise Failure(f"the report does not put the storming JVMs first, but {first}")
    heading(f"Report on {NODES} recordings, with the {len(STORMING)} storming ones first")
    for form in runs:
        show(form, [run.seconds for run in runs[form]], "s", 1)
