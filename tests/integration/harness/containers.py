"""JVMs in namespaces of their own, as a container runtime would start them."""

import os
import shlex
from pathlib import Path

from harness.cases import PROGRAMS
from harness.processes import Jvm, as_user

# The root holds the system's libraries, the JDK and the classes, and is read-only.
_BUILD_ROOT = """
set -e
root=$1 jdk=$2 classes=$3 tmp_options=$4
shift 4
mount -t tmpfs -o mode=755 root "$root"
cd "$root"
mkdir usr etc jdk app proc tmp dev old
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
mount -o bind,ro /usr usr
mount -o bind,ro /etc etc
mount -o bind,ro "$jdk" jdk
mount -o bind,ro "$classes" app
mount -t proc proc proc
mount -t tmpfs -o "mode=1777,$tmp_options" tmp tmp
for device in null random urandom; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
pivot_root . old
umount -l /old
mount -o remount,bind,ro /
cd /
exec "$@"
"""


def start_contained(spawn, stage, java, classes, program, tmp="noexec", user_namespace=False):
    """Start `program` as pid 1 and another user. Returns it and the JVM's pid on the host."""
    inner = ["unshare", "--user", "--map-root-user", "--mount", "--pid", "--net", "--fork",
             "--mount-proc"]
    jvm = spawn(["unshare", "--mount", "--pid", "--net", "--ipc", "--fork", "--kill-child",
                 "sh", "-c", _BUILD_ROOT, "sh", stage.new_folder(), java.parents[1], classes, tmp,
                 *as_user(True), *(inner if user_namespace else []),
                 "/jdk/bin/java", *PROGRAMS[program].flags, "-cp", "/app", program, 300], kind=Jvm)
    jvm.expect("ready$")
    pid = jvm.pid
    while children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        pid = int(children[0])
    return jvm, pid


def files_in_tmp(pid):
    """What its /tmp holds, but for what the JVM itself makes."""
    return [name for name in os.listdir(f"/proc/{pid}/root/tmp")
            if not name.startswith(("hsperfdata_", ".java_pid"))]


def after_mount(*words):
    """A wrapper that gives a command mounts of its own, with one more."""
    return ["unshare", "--mount", "sh", "-c",
            f'mount {shlex.join(map(str, words))} && exec "$@"', "sh"]
