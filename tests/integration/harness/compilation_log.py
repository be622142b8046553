"""The JVM's own account of its traps and compilations, from -XX:+LogCompilation."""

import re
from collections import Counter
from xml.etree import ElementTree

FLAGS = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=compilation.log")


def plain_class(name):
    """Dotted and without a hidden class's address, which the log and Java spell differently."""
    return re.sub(r"[/+.](0x[0-9a-f]+|\d+)$", "", name).replace("/", ".")


def method_key(item):
    """A report's method, site or frame, as the log's methods are keyed."""
    return plain_class(item["class"]), item["method"], item["descriptor"]


def _method(element):
    holder, name, descriptor = element.get("method").split(" ")
    return plain_class(holder), name, descriptor


def _reason(element):
    return element.get("reason").partition("_or_")[0]


def _planted(task, trap):
    return int(task.get("compile_id")), int(trap.get("bci")), _reason(trap), trap.get("action")


class CompilationLog:
    """What happened between the first compilations of the methods `begin` and `end`."""

    def __init__(self, folder, program):
        self._log = ElementTree.parse(folder / "compilation.log").getroot()
        events = list(self._log.find("tty"))
        self._nmethods = {event.get("compile_id"): event for event in events
                          if event.tag == "nmethod"}
        methods = [event.get("method") for event in events]
        self.markers = [(program, name, "()V") for name in ("begin", "end")]
        begin, end = (methods.index(" ".join(marker)) for marker in self.markers)
        self._before, self._events = events[:begin], events[begin:end]

    def _each(self, tag):
        return [event for event in self._events if event.tag == tag]

    def traps(self):
        """Counts by (compile id, frames from the innermost as (method, bci), reason, action)."""
        return Counter(
            (int(trap.get("compile_id")),
             tuple((_method(frame), int(frame.get("bci"))) for frame in trap.iter("jvms")),
             _reason(trap), trap.get("action"))
            for trap in self._each("uncommon_trap"))

    def compiles(self, from_start=False):
        """The method of each compilation, in order, without the wrappers of native methods."""
        events = self._before + self._events if from_start else self._events
        return [_method(code) for code in events if code.tag == "nmethod"
                and code.get("bytes") != "0" and _method(code) not in self.markers]

    def invalidations(self):
        """(root method, the (method, bci) whose trap caused it or None) for C2 code thrown away."""
        found, last_trap = [], {}
        for event in self._events:
            number = event.get("compile_id")
            if event.tag == "uncommon_trap" and event.get("action") != "none":
                frame = event.find("jvms")
                last_trap[number] = (_method(frame), int(frame.get("bci")))
            elif (event.tag == "make_not_entrant" and event.get("level") == "4"
                  and not event.get("zombie")):
                found.append((_method(self._nmethods[number]), last_trap.get(number)))
        return found

    def live_c2_code(self):
        """The compile ids of C2 code that was never thrown away."""
        gone = {event.get("compile_id") for event in self._log.iter("make_not_entrant")}
        return {int(number) for number, code in self._nmethods.items()
                if code.get("level") == "4" and number not in gone}

    def planted_traps(self):
        """(compile id, bci, reason, action) of each trap that C2 planted, even if in vain."""
        return {_planted(task, trap)
                for task in self._log.iter("task") for trap in task.iter("uncommon_trap")}

    def frozen_traps(self):
        """The planted traps that got action none from a recompilation cutoff."""
        frozen, is_next_frozen = set(), False
        for task in self._log.iter("task"):
            for event in task.iter():
                if event.tag == "uncommon_trap" and is_next_frozen:
                    frozen.add(_planted(task, event))
                is_next_frozen = event.get("that") == "trap_action_change"
        return frozen
