"""The man page and bash completion cover the commands and options of --help, and no others."""

import re
import subprocess

import pytest

from harness import CHECKOUT

MAN_PAGE = CHECKOUT / "docs/deoptscope.1"
COMMON = {"-?", "--help", "--usage", "-V", "--version"}


@pytest.fixture
def options(deoptscope):
    """The options of each command, as --help lists them."""
    def listed(command):
        lines = re.findall(r"^  (?:(-\S), |    )(--[\w-]+)",
                           deoptscope.run(command, "--help").stdout, re.MULTILINE)
        return {name for line in lines for name in line if name}

    commands = re.findall(r"^  (\w+)  ", deoptscope.run("--help").stdout, re.MULTILINE)
    assert "attach" in commands
    return {command: listed(command) for command in commands}


def complete(*words):
    """What bash offers for the last word."""
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _deoptscope "$1"; '
              'printf "%s\\n" "${COMPREPLY[@]}"')
    output = subprocess.check_output(
        ["bash", "-c", script, CHECKOUT / "cli/completion.bash", "deoptscope", *words],
        cwd=CHECKOUT, text=True)
    return set(output.split())


def test_man_page(options):
    def tags(section):
        return {name for tag in re.findall(r"^\.TP\n(.*)", section.replace("\\-", "-"), re.M)
                for name in re.findall(r"--?[\w?][\w-]*", tag)}

    sections = dict(re.findall(r"^\.S[HS] (\w+)(.*?)(?=^\.S[HS])", MAN_PAGE.read_text(),
                               re.MULTILINE | re.DOTALL))
    assert tags(sections["OPTIONS"]) == COMMON
    assert {name: tags(text) | COMMON for name, text in sections.items()
            if name.islower()} == options


@pytest.mark.parametrize("command", [[], ["attach"]])
def test_other_ways_to_ask_for_help(deoptscope, command):
    wanted = deoptscope.run(*command, "--help").stdout
    assert deoptscope.run("help", *command).stdout == wanted
    assert deoptscope.run(*command, "-h").stdout == wanted


def test_completion_of_commands_and_options(options):
    assert {word for word in complete("") if not word.startswith("-")} == set(options)
    for command, names in options.items():
        assert complete(command, "--") == {name for name in names if name.startswith("--")}


@pytest.mark.parametrize("command, option", [
    ("report", "--format"), ("diff", "--format"), ("report", "--fail-on"), ("attach", "--source")])
def test_completion_of_values(deoptscope, command, option):
    refusal = deoptscope.run(command, option, "?", status=2).stderr
    choices = set(re.search(r"one of (.*), not", refusal)[1].split(", "))
    assert complete(command, option, "") == complete(command, option, "=") == choices


def test_completion_of_files():
    assert complete("report", "--format", "=", "json", "LICEN") == {"LICENSE"}
    assert complete("run", "--", "java", "-jar", "LICEN") == {"LICENSE"}
