# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Debian's nginx and Apache, on loopback, each with a directory and a configuration of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from load import plain_environment

CIPHERS = "ECDHE-RSA-AES128-GCM-SHA256:ECDHE-ECDSA-AES128-GCM-SHA256:AES128-GCM-SHA256"
PATIENCE_SECONDS = 120

AnyServer = TypeVar("AnyServer", bound="Server")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    """Asks the kernel, since a trial connection would be a failed handshake in the log."""
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    return any(row[1] == f"0100007F:{port:04X}" and row[3] == "0A" for row in rows)


def children(pid: int) -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue  # it has just exited
        if int(parent) == pid and state != "Z":
            found.add(int(stat.parent.name))
    return found


class Server:
    """A context manager. Started by root, the workers run as nobody."""

    program: str
    reload_signal: signal.Signals

    def __init__(
        self,
        certificate: Path,
        key: Path,
        openssl_conf: Path | None = None,
        extra: str = "",
        workers: int = 2,
    ) -> None:
        self.certificate = certificate
        self.key = key
        self.extra = extra
        self.worker_count = workers
        self.port = free_port()
        self.environment = plain_environment()
        if openssl_conf:
            self.environment["OPENSSL_CONF"] = str(openssl_conf)

        self._temporary = tempfile.TemporaryDirectory(prefix="regrsa-server-")
        self.directory = Path(self._temporary.name)
        self.directory.chmod(0o755)
        self.conf = self.directory / "server.conf"
        self.log = self.directory / "error.log"
        self.pid_file = self.directory / "pid"
        self.log.touch()
        self.conf.write_text(self.configuration())
        self.process: subprocess.Popen[bytes] | None = None

    @classmethod
    def path(cls) -> str | None:
        return shutil.which(cls.program, path=f"{os.environ.get('PATH', '')}:/usr/sbin")

    def configuration(self) -> str:
        raise NotImplementedError

    def command(self) -> list[str]:
        raise NotImplementedError

    @property
    def master(self) -> int:
        return int(self.pid_file.read_text())

    def workers(self) -> set[int]:
        return children(self.master)

    def reload(self) -> None:
        """Returns once new workers have taken over from all the old ones."""
        old = self.workers()
        os.kill(self.master, self.reload_signal)
        wait_until(lambda: (now := self.workers()) and not now & old, "the reload")

    def is_up(self) -> bool:
        if self.process and self.process.poll():
            raise RuntimeError(f"{self.program} did not start:\n{self.log.read_text()}")
        started = self.pid_file.exists() and self.pid_file.read_text().endswith("\n")
        return started and is_listening(self.port) and len(self.workers()) >= self.worker_count

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
                start_new_session=True,  # Apache signals its whole process group
            )
        wait_until(self.is_up, f"{self.program} to start")

    def close(self) -> None:
        if self.pid_file.exists():
            os.kill(self.master, signal.SIGTERM)
            wait_until(lambda: not self.pid_file.exists(), f"{self.program} to stop")
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE_SECONDS)
        self._temporary.cleanup()

    def __enter__(self: AnyServer) -> AnyServer:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Nginx(Server):
    """Runs as a daemon, without which nginx refuses a binary upgrade."""

    program = "nginx"
    reload_signal = signal.SIGHUP

    def configuration(self) -> str:
        user = "user nobody nogroup;" if os.geteuid() == 0 else ""
        temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        return f"""
            {user}
            env OPENSSL_CONF;
            worker_processes {self.worker_count};
            pid "{self.pid_file}";
            error_log "{self.log}" warn;
            events {{ worker_connections 1024; }}
            http {{
                access_log off;
                {" ".join(f'{kind}_temp_path "{self.directory}/{kind}";' for kind in temporary)}
                server {{
                    listen 127.0.0.1:{self.port} ssl;
                    ssl_protocols TLSv1.2 TLSv1.3;
                    ssl_ciphers {CIPHERS};
                    ssl_session_tickets off;
                    ssl_certificate "{self.certificate}";
                    ssl_certificate_key "{self.key}";
                    {self.extra}
                    return 200 "served $ssl_client_s_dn\\n";
                }}
            }}
        """

    def command(self) -> list[str]:
        return [self.path() or self.program, "-e", str(self.log), "-c", str(self.conf)]


class Apache(Server):
    program = "apache2"
    reload_signal = signal.SIGUSR1
    THREADS = 64

    def configuration(self) -> str:
        (self.directory / "page").write_text("served\n")
        (self.directory / "page").chmod(0o644)
        user = "User nobody\nGroup nogroup" if os.geteuid() == 0 else ""
        modules = "\n".join(
            f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so"
            for name in ("mpm_event", "authz_core", "dir", "ssl")
        )
        return f"""
            {modules}
            {user}
            ServerName localhost
            ServerRoot "{self.directory}"
            DefaultRuntimeDir "{self.directory}"
            DocumentRoot "{self.directory}"
            DirectoryIndex page
            PidFile "{self.pid_file}"
            ErrorLog "{self.log}"
            StartServers {self.worker_count}
            ServerLimit {4 * self.worker_count}
            ThreadsPerChild {self.THREADS}
            MinSpareThreads 1
            MaxSpareThreads {self.THREADS * (self.worker_count + 1)}
            MaxRequestWorkers {self.THREADS * self.worker_count}
            Listen 127.0.0.1:{self.port}
            SSLEngine on
            SSLProtocol TLSv1.2 +TLSv1.3
            SSLCipherSuite {CIPHERS}
            SSLSessionTickets off
            SSLCertificateFile "{self.certificate}"
            SSLCertificateKeyFile "{self.key}"
            {self.extra}
        """

    def command(self) -> list[str]:
        return [self.path() or self.program, "-DFOREGROUND", "-f", str(self.conf)]
