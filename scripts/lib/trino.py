"""A single-node Trino on loopback."""

import contextlib
import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lib.driver import Failure, exited, fetch_conda, progress, running

HOST = "127.0.0.1"
STARTUP_SECONDS = 300
QUERY_SECONDS = 120


class Trino:
    """A running server, and a client of its HTTP API."""

    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self.url = f"http://{HOST}:{port}"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._opener.addheaders = [
            ("X-Trino-User", "storm"), ("X-Trino-Catalog", "memory"), ("X-Trino-Schema", "default")]

    def execute(self, sql: str) -> list[Any]:
        rows: list[Any] = []
        url = f"{self.url}/v1/statement"
        body: bytes | None = sql.encode()
        while url:
            try:
                with self._opener.open(url, body, timeout=QUERY_SECONDS) as response:
                    reply = json.load(response)
            except OSError as error:
                raise Failure(f"Trino does not answer: {error}") from error
            if "error" in reply:
                raise Failure(f"query failed: {reply['error']['message']}")
            rows += reply.get("data", [])
            url, body = reply.get("nextUri", ""), None
        return rows


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _configure(prefix: Path, work: Path, port: int, flags: Sequence[str]) -> list[str]:
    """Write the server's files under `work`, and return the command that starts it there."""
    server = prefix / "opt/trino-server"
    for folder in ("etc/catalog", "plugin"):
        (work / folder).mkdir(parents=True)
    (work / "plugin/memory").symlink_to(server / "plugin/memory")
    (work / "etc/catalog/memory.properties").write_text(
        "connector.name=memory\nmemory.max-data-per-node=512MB\n")
    (work / "etc/config.properties").write_text(
        f"coordinator=true\nhttp-server.http.port={port}\nhttp-server.log.enabled=false\n"
        f"discovery.uri=http://{HOST}:{port}\nquery.min-expire-age=10s\n")
    return [
        str(prefix / "bin/java"), "-cp", str(server / "lib/*"), "-Xmx2g", "-XX:+UseG1GC",
        "-Dfile.encoding=UTF-8", "-Dconfig=etc/config.properties", "-Dplugin.dir=plugin",
        "-Dnode.environment=storm", "-Dnode.id=storm", f"-Dnode.bind-ip={HOST}",
        f"-Dnode.internal-address={HOST}", *flags, "io.trino.server.TrinoServer"]


def _wait_until_ready(trino: Trino, jvm: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while jvm.poll() is None:
        try:
            # Trino answers before its node has announced the catalog; a write needs that node.
            trino.execute("CREATE TABLE IF NOT EXISTS ready (one integer)")
            trino.execute("INSERT INTO ready VALUES 1")
            return
        except Failure as error:
            if time.monotonic() > deadline:
                raise Failure(f"Trino did not start in {STARTUP_SECONDS} s: {error}") from error
        time.sleep(0.5)
    raise exited(jvm, log)


@contextlib.contextmanager
def start_trino(flags: Sequence[str] = ()) -> Iterator[Trino]:
    """Fetch Trino if need be, and run it with these JVM flags in a temporary folder."""
    prefix = fetch_conda("trino", "trino-server=434")
    with tempfile.TemporaryDirectory(prefix="deoptscope-trino-") as folder:
        work, port = Path(folder), free_port()
        log = work / "server.log"
        with running(_configure(prefix, work, port, flags), work, log) as jvm:
            trino = Trino(jvm.pid, port)
            progress(f"starting Trino on {trino.url}, pid {trino.pid}")
            _wait_until_ready(trino, jvm, log)
            yield trino
