"""Runs Workload.java."""

import contextlib
import functools
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from lib.driver import Failure, provide_java

PARTS = Path(__file__).parent
JDK = 25  # has every peer, and is the first on which starting JFR leaves a storm alive
FLAGS = [
    "-Xbatch", "-XX:PerMethodRecompilationCutoff=3", "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=dontinline,*Ladder*::applyAsInt", "-XX:ReservedCodeCacheSize=1g",
    "-XX:-UseCodeCacheFlushing", "-XX:+EnableDynamicAgentLoading", "-Xlog:jfr+startup=off"]

_scratch = tempfile.TemporaryDirectory(prefix="deoptscope-benchmark-")
SCRATCH = Path(_scratch.name)


@functools.cache
def jdk_tool(name: str) -> Path:
    return provide_java(JDK).with_name(name)


@functools.cache
def _classes() -> Path:
    subprocess.run([jdk_tool("javac"), "-d", SCRATCH, PARTS / "Workload.java"], check=True)
    return SCRATCH


class Workload:
    def __init__(self, process: subprocess.Popen[str], traps_per_pass: int) -> None:
        self.pid = process.pid
        self.traps = 0  # taken on command so far
        self._process = process
        self._traps_per_pass = traps_per_pass
        self._wait()

    def _wait(self) -> None:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if line != "ready\n":
            raise Failure(f"the workload failed: {line or 'it has exited'}")

    def trap(self, passes: int) -> int:
        """Have each thread trap this often at each site, and return how many traps that makes."""
        print(passes, file=self._process.stdin, flush=True)
        self._wait()
        self.traps += passes * self._traps_per_pass
        return passes * self._traps_per_pass


@contextlib.contextmanager
def start_workload(threads: int = 1, sites: int = 1, methods: int = 0,
                   flags: Sequence[str] = ()) -> Iterator[Workload]:
    command = [str(jdk_tool("java")), *FLAGS, *flags, f"-Djava.io.tmpdir={SCRATCH}", "-cp",
               str(_classes()), "Workload", str(threads), str(sites), str(methods)]
    with subprocess.Popen(command, cwd=SCRATCH, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        try:
            yield Workload(process, threads * sites)
        finally:
            process.terminate()
