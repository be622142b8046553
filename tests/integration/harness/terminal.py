"""A shell in a tmux of its own, to see what a user at a terminal sees."""

import re
import shlex
import subprocess

import pytest

from harness import wait_until


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *args):
        return subprocess.run(["tmux", "-S", self._socket, *map(str, args)], check=True,
                              stdout=subprocess.PIPE, encoding="utf-8").stdout

    def run(self, *command):
        """Type a command. When it ends, the shell says `status N` and whether stty changed."""
        line = (f"before=$(stty -g); {shlex.join(map(str, command))}; echo status $?; "
                '[ "$before" = "$(stty -g)" ] && echo stty unchanged')
        self.tmux("send-keys", "-l", f"clear; {line}")
        self.press("Enter")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def state(self, name):
        """One of tmux's variables, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def expect(self, pattern):
        """Wait until the screen matches a regular expression; returns the match."""
        try:
            return wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)
        except AssertionError:
            raise AssertionError(f"no {pattern!r} on this screen:\n{self.screen()}") from None

    def expect_restored(self, status=0):
        self.expect(f"status {status}\nstty unchanged$")
        assert (self.state("alternate_on"), self.state("cursor_flag")) == ("0", "1")


@pytest.fixture
def terminal(spawn, stage, workdir):
    socket = stage.new_folder() / "tmux"
    spawn(["tmux", "-u", "-D", "-f", "/dev/null", "-S", socket], env={"LC_ALL": "C.UTF-8"})
    wait_until(socket.exists, "tmux to listen")
    terminal = Terminal(socket)
    terminal.tmux("new-session", "-d", "-x", 120, "-y", 30, "-c", workdir, "-e", "LC_ALL=C.UTF-8",
                  "-e", "NO_COLOR=", "-e", "HISTFILE=", "bash", "--norc")
    terminal.expect("bash")
    return terminal
