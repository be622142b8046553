"""What both sources and a scan see of one run, against that JVM's own log and its javap."""

import re
from collections import Counter

import pytest

from harness import INTERIM_JDKS, LTS_JDKS
from harness.compilation_log import FLAGS, CompilationLog, method_key
from harness.javap import disassemble

pytestmark = pytest.mark.root


def frames(site):
    return [site, *site["inlined_in"]]


def fired(report):
    return [site for site in report["sites"] if site["traps"]]


def total(counts):
    """Sum (key, count) pairs."""
    sums = Counter()
    for key, count in counts:
        sums[key] += count
    return dict(+sums)


def check_traps(report, log):
    ours = total(((site["compile_id"],
                   tuple((method_key(frame), frame["bci"]) for frame in frames(site)),
                   site["reason"], site["action"]), site["traps"]) for site in fired(report))
    assert ours == dict(log.traps())
    assert report["lost"] == 0
    assert any(len(chain) >= 3 and action == "none" for _, chain, _, action in ours)


def check_recompilations(report, log):
    def ours(key):
        return total((method_key(method), method[key]) for method in report["methods"]
                     if method_key(method) not in log.markers)

    # Attaching runs a little Java, so the watch may also see the last compilations before `begin`.
    seen = max(sum(ours("compiles").values()), len(log.compiles()))
    assert ours("compiles") == dict(Counter(log.compiles(from_start=True)[-seen:]))
    assert ours("invalidations") == total((root, 1) for root, _ in log.invalidations())
    causes = total(((method_key(method), (method_key(cause), cause["bci"])), cause["invalidations"])
                   for method in report["methods"] for cause in method["invalidated_at"])
    assert causes == total((pair, 1) for pair in log.invalidations() if pair[1])


def check_scan(scan, watched, log):
    def planted_reason(site):
        """C2 relabels a trap when it fuses two branches, and does not log that."""
        is_fused = site["reason"] in ("range_check", "unstable_fused_if")
        return "unstable_if" if is_fused and site["opcode"].startswith("if") else site["reason"]

    def places(sites):
        return {(site["compile_id"], site["bci"], planted_reason(site), site["action"])
                for site in sites}

    ours, live = places(scan["sites"]), log.live_c2_code()
    planted = {trap for trap in log.planted_traps() if trap[0] in live and trap[3] == "none"}
    assert ours <= planted
    assert ours >= places(fired(watched)) & planted != set()
    # The optimizer removes some planted traps, but none of these branches is redundant.
    ladder = {site["compile_id"] for site in scan["sites"]
              if frames(site)[-1]["method"] == "ladderStep"}
    assert ladder and ours >= {trap for trap in planted if trap[0] in ladder}
    frozen = log.frozen_traps()
    assert ({method_key(finding) for finding in scan["findings"] if finding["kind"] == "armed"}
            == {method_key(site) for site in scan["sites"] if places([site]) <= frozen})
    assert scan["code_cache"]["live_c2_nmethods"] == len(live)
    assert scan["code_cache"]["undecoded_trap_sites"] <= 0.01 * scan["code_cache"]["trap_sites"]


def check_operand(ours, javaps):
    """Ours must name the member, constant or branch target that javap does."""
    if member := re.search(r"// (?:Field|\w*Method) (?:\S*\.)?\"?([^:\"]+)", javaps):
        assert member[1] in ours
    elif number := re.search(r"// (?:int|long) (-?\d+)|^(-?\d+)$", javaps):
        assert re.search(rf"(?<!\d){number[1] or number[2]}(?!\d)", ours)


def check_bytecode(report, java, classes):
    """Returns how many operands could be read."""
    def has_class_file(frame):
        return not re.search(r"\$\$Lambda|^java\.lang\.invoke\.", frame["class"])

    places = [frame for site in fired(report) for frame in frames(site) if has_class_file(frame)]
    methods = disassemble(java, classes, {frame["class"] for frame in places})
    for frame in places:
        assert frame["line"] == methods[method_key(frame)].line_at(frame["bci"]), frame
    operands = 0
    for site in filter(has_class_file, fired(report)):
        code = methods[method_key(site)].instructions
        assert site["opcode"] == code[site["bci"]][0]
        window = [(instruction["bci"], instruction["opcode"]) for instruction in site["bytecode"]]
        assert window[0][0] <= site["bci"] <= window[-1][0]
        assert window == [(bci, opcode) for bci, (opcode, _) in code.items()
                          if window[0][0] <= bci <= window[-1][0]]
        for instruction in site["bytecode"]:
            if instruction["operand"] is not None:
                check_operand(instruction["operand"], code[instruction["bci"]][1])
                operands += 1
    return operands


@pytest.mark.parametrize("jdk", sorted(LTS_JDKS + INTERIM_JDKS))
def test_against_the_jvms_own_tools(launch, deoptscope, java, classes, workdir, record_property,
                                    jdk):
    jvm = launch("Workout", jdk=jdk, flags=FLAGS, unprivileged=True)
    watches = deoptscope.watch_both(jvm.pid)
    jvm.send_line()
    jvm.expect("done")
    reports = deoptscope.finish_all(watches)
    scan = deoptscope.attach(jvm.pid, "--source", "scan")
    jvm.send_line()
    jvm.wait(status=0)
    for key in ("trap_sites", "undecoded_trap_sites"):
        record_property(key, scan["code_cache"][key])

    log = CompilationLog(workdir, "Workout")
    for report in reports.values():
        check_traps(report, log)
        check_recompilations(report, log)
    check_scan(scan, reports["ebpf"], log)
    assert check_bytecode(reports["ebpf"], java(jdk), classes) > 0
