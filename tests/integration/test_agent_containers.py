"""From the host into a JVM's own namespaces, where deoptscope is not to be seen."""

from pathlib import Path

import pytest

from harness import qualified
from harness.containers import files_in_tmp, start_contained

pytestmark = pytest.mark.root


@pytest.fixture
def contained(spawn, stage, java, classes):
    return lambda jdk=17, **how: start_contained(spawn, stage, java(jdk), classes, "BranchLadder",
                                                 **how)


def check_diagnosed(deoptscope, pid, source, **how):
    report = deoptscope.attach(pid, "--source", source, seconds=0.5, **how)
    finding = report["findings"][0]
    assert (report["source"], finding["kind"], qualified(finding), finding["line"]) == (
        source, "cutoff_loop", "BranchLadder.step", 16)
    assert report["sites"][0]["threads"][0]["name"] == "main"
    assert files_in_tmp(pid) == []


@pytest.mark.parametrize("jdk, user_namespace", [(8, False), (25, False), (17, True)])
def test_read_only_root_and_noexec_tmp(contained, deoptscope, jdk, user_namespace):
    jvm, pid = contained(jdk, user_namespace=user_namespace)
    for source in ("ebpf", "agent", "ebpf"):
        check_diagnosed(deoptscope, pid, source)
    assert "Full thread dump" not in jvm.stdout


def test_its_own_user_on_the_host_needs_no_root(contained, deoptscope):
    _, pid = contained(tmp="exec")
    check_diagnosed(deoptscope, pid, "agent", unprivileged=True)


def test_no_way_in_is_explained(contained, deoptscope):
    _, pid = contained()
    refused = deoptscope.run("attach", pid, "--source", "agent", unprivileged=True, status=1)
    assert "noexec" in refused.stderr and "run as root" in refused.stderr
    assert files_in_tmp(pid) == []


def test_read_only_tmp_is_explained(contained, deoptscope):
    jvm, pid = contained(tmp="ro")
    assert "read-only" in deoptscope.run("attach", pid, "--source", "agent", status=1).stderr
    check_diagnosed(deoptscope, pid, "ebpf")
    assert "Full thread dump" not in jvm.stdout


def test_rootless_container_admits_its_owner(contained, deoptscope):
    _, pid = contained(user_namespace=True)
    check_diagnosed(deoptscope, pid, "agent", unprivileged=True)


def test_service_with_mounts_of_its_own_needs_no_file(launch, deoptscope):
    jvm = launch("BriefJob", "0", wrapper=["unshare", "--mount"], unprivileged=True)
    deoptscope.attach(jvm.pid, "--source", "agent", seconds=0.1, unprivileged=True)
    assert "/memfd:libdeoptscope.so" in Path(f"/proc/{jvm.pid}/maps").read_text()
