# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Debian's Dovecot, Postfix and PostgreSQL, on loopback, each with a configuration of its own."""

import contextlib
import imaplib
import os
import pwd
import shutil
import smtplib
import socket
import ssl
import struct
import subprocess
from pathlib import Path

from servers import PATIENCE_SECONDS, children, free_port, is_listening, wait_until
from support import run

PASSED_ON = "OPENSSL_CONF LD_LIBRARY_PATH"


def descendants(pid):
    return {pid}.union(*map(descendants, children(pid)))


class Service:
    """Lives in `directory`, which anyone may enter. `user` is who its TLS connections run as."""

    def __init__(self, directory, certificate, key, agent_socket, environment):
        self.directory, self.certificate, self.key = directory, certificate, key
        self.agent_socket, self.environment = agent_socket, environment
        self.port = free_port()
        self.log = directory / "log"
        self.tls = ssl.create_default_context(cafile=certificate)
        self.tls.check_hostname = False

    @contextlib.contextmanager
    def running(self, command, **options):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env=self.environment,
                **options,
            )
        try:
            wait_until(lambda: self.is_up() or self.process.poll() is not None, self.program)
            assert self.process.poll() is None, self.log.read_text()
            yield self
        finally:
            self.stop()
            self.process.wait(PATIENCE_SECONDS)

    def is_up(self):
        return is_listening(self.port)

    def stop(self):
        self.process.terminate()

    def processes(self):
        return descendants(self.process.pid)


class Dovecot(Service):
    """Each connection gets a new process, which loads the key only once it is chrooted."""

    program, user = shutil.which("dovecot", path="/usr/sbin"), "dovenull"

    def start(self):
        inside = Path(f"{self.directory}/run/login{self.agent_socket}")
        inside.parent.mkdir(parents=True)
        inside.hardlink_to(self.agent_socket)
        conf = self.directory / "dovecot.conf"
        conf.write_text(f"""
            base_dir = {self.directory}/run
            state_dir = {self.directory}/state
            log_path = {self.log}
            import_environment = {PASSED_ON}
            protocols = imap
            listen = 127.0.0.1
            ssl_cert = <{self.certificate}
            ssl_key = <{self.key}
            passdb {{
                driver = static
                args = password=none
            }}
            service imap-login {{
                extra_groups = {self.agent_socket.group()}
                inet_listener imap {{
                    port = {self.port}
                }}
                inet_listener imaps {{
                    port = 0
                }}
            }}
        """)
        return self.running([self.program, "-F", "-c", conf])

    @contextlib.contextmanager
    def session(self):
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=PATIENCE_SECONDS) as client:
            client.starttls(self.tls)
            assert client.noop()[0] == "OK"
            yield


class Postfix(Service):
    """It only receives, and has no service that could deliver or relay."""

    program, user = shutil.which("postfix", path="/usr/sbin"), "postfix"

    def start(self):
        for name in ("etc", "queue", "data"):
            (self.directory / name).mkdir(mode=0o755)
        shutil.chown(self.directory / "data", self.user)
        settings = {
            "compatibility_level": 3.6,
            "queue_directory": self.directory / "queue",
            "data_directory": self.directory / "data",
            "maillog_file_prefixes": self.directory,
            "maillog_file": self.log,
            "myhostname": "localhost.localdomain",
            "inet_interfaces": "127.0.0.1",
            "inet_protocols": "ipv4",
            "alias_maps": "",
            "local_recipient_maps": "",
            "smtpd_peername_lookup": "no",
            "import_environment": f"MAIL_CONFIG {PASSED_ON}",
            "smtpd_tls_security_level": "encrypt",
            "smtpd_tls_cert_file": self.certificate,
            "smtpd_tls_key_file": self.key,
        }
        etc = self.directory / "etc"
        (etc / "main.cf").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
        (etc / "master.cf").write_text(
            f"127.0.0.1:{self.port} inet n - y - - smtpd\n"
            "tlsmgr unix - - n - 1 tlsmgr\n"
            "proxymap unix - - n - - proxymap\n"
            "postlog unix-dgram n - n - 1 postlogd\n"
        )
        run(self.program, "-c", etc, "check", env=self.environment)
        master = Path(run("postconf", "-h", "daemon_directory").decode().strip(), "master")
        return self.running([master, "-c", etc, "-d"], start_new_session=True)

    @contextlib.contextmanager
    def session(self):
        with smtplib.SMTP("127.0.0.1", self.port, "localhost", PATIENCE_SECONDS) as client:
            client.starttls(context=self.tls)
            assert client.ehlo()[0] == 250
            yield


class PostgreSQL(Service):
    """It never has privileges, and forks a process for each connection."""

    program = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
    user = "postgres"

    def start(self):
        account = pwd.getpwnam(self.user)
        owner = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        data = self.directory / "data"
        data.mkdir()
        key = Path(shutil.copy(self.key, self.directory))
        key.chmod(0o600)
        for path in (data, key):
            shutil.chown(path, self.user)
        initdb = [self.program.with_name("initdb"), "--no-sync", "--auth=trust", "--locale=C", data]
        subprocess.run(initdb, cwd=data, stdout=subprocess.DEVNULL, check=True, **owner)
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "shared_buffers": "1MB",
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": self.certificate,
            "ssl_key_file": key,
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return self.running([self.program, "-D", data, *options], **owner)

    def is_up(self):
        return "ready to accept connections" in self.log.read_text()

    @contextlib.contextmanager
    def session(self):
        ssl_request, version_3, login = 80877103, 3 << 16, b"user\0postgres\0\0"
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS) as plain:
            plain.sendall(struct.pack("!II", 8, ssl_request))
            assert plain.recv(1) == b"S"
            with self.tls.wrap_socket(plain) as client:
                client.sendall(struct.pack("!II", 8 + len(login), version_3) + login)
                assert client.recv(9) == b"R" + struct.pack("!II", 8, 0)  # authenticated
                yield


class ChrootedNginx(Service):
    """nginx has no chroot of its own, so a preloaded setuid() enters an empty one first."""

    program, user = shutil.which("nginx", path="/usr/sbin"), "nobody"

    def start(self):
        self.jail = self.directory / "jail"
        self.jail.mkdir()
        self.environment = self.environment | {"RR_JAIL": str(self.jail)}
        self.environment["LD_PRELOAD"] = os.environ["RR_CHROOT_PRELOAD"]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        conf = self.directory / "nginx.conf"
        conf.write_text(f"""
            daemon off;
            user nobody nogroup;
            env RR_JAIL;
            worker_processes 2;
            pid "{self.directory}/pid";
            events {{}}
            http {{
                access_log off;
                {" ".join(f'{kind}_temp_path "{self.directory}/{kind}";' for kind in kinds)}
                server {{
                    listen 127.0.0.1:{self.port} ssl;
                    ssl_certificate "{self.certificate}";
                    ssl_certificate_key "{self.key}";
                    return 200;
                }}
            }}
        """)
        return self.running([self.program, "-e", self.log, "-c", conf])

    @contextlib.contextmanager
    def session(self):
        plain = socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS)
        with self.tls.wrap_socket(plain) as client:
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert b" 200 " in client.recv(99)
            yield
