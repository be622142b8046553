"""What integration tests share. The fixtures that hand these out are in conftest.py."""

from harness.cases import CASES, Case
from harness.jdks import DEFAULT_JDK, INTERIM_JDKS, LTS_JDKS
from harness.processes import IS_ROOT, PATIENCE, Process, as_user, is_running, wait_until
from harness.stage import CHECKOUT
from harness.tool import above_info, qualified

__all__ = [
    "CASES", "CHECKOUT", "DEFAULT_JDK", "INTERIM_JDKS", "IS_ROOT", "LTS_JDKS", "PATIENCE",
    "Case", "Process", "above_info", "as_user", "is_running", "qualified", "wait_until",
]
