"""Bytecode and line numbers, as a JDK's own javap gives them."""

import re
import subprocess
from dataclasses import dataclass, field


@dataclass
class Code:
    instructions: dict = field(default_factory=dict)  # bci: (opcode, the rest of javap's line)
    lines: dict = field(default_factory=dict)  # first bci: line

    def line_at(self, bci):
        return self.lines[max(start for start in self.lines if start <= bci)]


def disassemble(java, class_path, classes):
    """Code by (class, method, descriptor)."""
    listing = subprocess.run(
        [java.with_name("javap"), "-J-XX:TieredStopAtLevel=1", "-p", "-c", "-l", "-s",
         "-cp", class_path, *classes], check=True, stdout=subprocess.PIPE, errors="replace").stdout
    methods = {}
    holder = name = code = None
    for line in listing.splitlines():
        if match := re.match(r"(?:\w+ )*(?:class|interface) ([\w.$]+)", line):
            holder = match[1]
        elif match := re.match(r"  (?=\S).*?([\w.$]+)\(|  static \{\}", line):
            name = "<init>" if match[1] == holder else match[1] or "<clinit>"
        elif match := re.match(r"    descriptor: (\(.*)", line):
            code = methods[holder, name, match[1]] = Code()
        elif match := re.match(r" +(\d+): ([a-z]\w*) *(.*)", line):
            code.instructions[int(match[1])] = match[2], match[3]
        elif match := re.match(r" +line (\d+): (\d+)", line):
            code.lines[int(match[2])] = int(match[1])
    return methods
