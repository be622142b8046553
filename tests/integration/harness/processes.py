"""Child processes whose output can be awaited, and which never outlive their test."""

import os
import pwd
import re
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path

IS_ROOT = os.geteuid() == 0

# Seconds before a wait counts as a hang. Generous, since no test may depend on speed.
PATIENCE = 120


def as_user(unprivileged):
    """The words to put before a command so that it runs without root, if asked."""
    if not (unprivileged and IS_ROOT):
        return []
    user = pwd.getpwnam("nobody")
    return ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]


def wait_until(condition, what, timeout=PATIENCE):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class _Stream:
    """Drains a pipe, so that the writer never blocks."""

    def __init__(self, pipe):
        self.lines = []
        self.consumed = 0
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._drain, args=(pipe,), daemon=True).start()

    def _drain(self, pipe):
        with pipe:
            for line in pipe:
                with self._changed:
                    self.lines.append(line.decode(errors="replace"))
                    self._changed.notify_all()
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def next_line(self, deadline):
        """None at the end of the stream or at the deadline."""
        with self._changed:
            self._changed.wait_for(lambda: self.consumed < len(self.lines) or self._closed,
                                   deadline - time.monotonic())
            if self.consumed == len(self.lines) or time.monotonic() > deadline:
                return None
            self.consumed += 1
            return self.lines[self.consumed - 1].rstrip("\n")

    def wait_for_end(self, timeout):
        with self._changed:
            return self._changed.wait_for(lambda: self._closed, timeout)


class Process:
    def __init__(self, command, cwd=None, env=None):
        self.command = [str(word) for word in command]
        # A shell's background jobs ignore these signals, and their children would too.
        self._child = subprocess.Popen(
            ["env", "--default-signal=INT,QUIT,HUP", *self.command],
            cwd=cwd, env={**os.environ, **(env or {})}, start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.pid = self._child.pid
        self._out = _Stream(self._child.stdout)
        self._err = _Stream(self._child.stderr)

    def __repr__(self):
        return (f"`{shlex.join(self.command)}` (pid {self.pid}, status {self.returncode})\n"
                f"stdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-2000:]}")

    @property
    def stdout(self):
        return "".join(self._out.lines)

    @property
    def stderr(self):
        return "".join(self._err.lines)

    @property
    def returncode(self):
        return self._child.poll()

    @property
    def alive(self):
        return self.returncode is None

    def expect(self, pattern, stderr=False, timeout=PATIENCE):
        """Read on to the next line that starts with a regular expression; returns the match."""
        stream = self._err if stderr else self._out
        deadline = time.monotonic() + timeout
        while (line := stream.next_line(deadline)) is not None:
            if match := re.match(pattern, line):
                return match
        raise AssertionError(f"no line matching {pattern!r} from {self!r}")

    def skip_output(self):
        """Make `expect` ignore what is on stdout so far."""
        self._out.consumed = len(self._out.lines)

    def send_line(self, text=""):
        self._child.stdin.write(f"{text}\n".encode())
        self._child.stdin.flush()

    def send_signal(self, number):
        self._child.send_signal(number)

    def wait(self, status=None, timeout=PATIENCE):
        """Wait for the exit and all output; checks the exit status if one is given."""
        try:
            self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after {timeout} s: {self!r}") from None
        for stream in (self._out, self._err):
            assert stream.wait_for_end(timeout), f"a child outlived {self!r}"
        assert status is None or self.returncode == status, f"wanted status {status}: {self!r}"
        return self

    def kill(self):
        """End the process and those that it started."""
        # Once it is reaped, only a child that holds its output keeps the group's id from reuse.
        if self.alive or not self._out.wait_for_end(0):
            try:
                os.killpg(self.pid, signal.SIGKILL)
            except ProcessLookupError:
                pass
        self._child.wait()
        self._child.stdin.close()


class Jvm(Process):
    def cpu_seconds(self):
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def let_run(self, seconds):
        """Wait that long; on a loaded machine, until it has had a third of that in CPU time."""
        enough = self.cpu_seconds() + seconds / 3
        time.sleep(seconds)
        wait_until(lambda: self.cpu_seconds() >= enough, "the JVM to get CPU time")

    def ns_per_call(self):
        """The speed in the first half second that begins after this call."""
        self.skip_output()
        self.expect("ns_per_call")
        return int(self.expect(r"ns_per_call (\d+)")[1])

    def kill(self):
        super().kill()
        # A killed JVM leaves these behind.
        for leftover in (*Path("/tmp").glob(f"hsperfdata_*/{self.pid}"),
                         Path(f"/tmp/.java_pid{self.pid}")):
            if not is_running(self.pid) and os.access(leftover, os.W_OK):
                leftover.unlink(missing_ok=True)
