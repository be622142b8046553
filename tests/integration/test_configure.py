"""A missing dependency stops `configure` with the name of its Debian package."""

import pytest

from harness import CHECKOUT


@pytest.mark.parametrize("setting, package", [
    ("MAKE=/missing", "make"),
    ("PKG_CONFIG_LIBDIR=/missing", "libbpf-dev"),
    ("CHART_JS=/missing", "libjs-chart.js"),
])
def test_missing_dependency(spawn, workdir, setting, package):
    # Through links, since Autoconf refuses a checkout that is configured in place.
    for name in ("configure", "build-aux", "cli"):
        (workdir / name).symlink_to(CHECKOUT / name)
    run = spawn(["./configure", "--quiet", setting]).wait(status=1)
    assert run.stderr.endswith(f"install the Debian package {package}\n")
