# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Real servers use a key through the agent, as users who cannot take it."""

import contextlib
import os
import pwd
import shutil
import tempfile
import threading
import unittest
from pathlib import Path

from agent_case import NOBODY, AgentCase, needs_root
from load import plain_environment
from memscan import Scanner
from services import ChrootedNginx, Dovecot, Postfix, PostgreSQL
from support import count, run

HANDSHAKES = count(10, 200)
slow = unittest.skipUnless(count(False, True), "it is slow; needs REGRSA_TEST_FULL=1")


def user_of(pid):
    """None once the process has gone."""
    with contextlib.suppress(OSError):
        return int(Path(f"/proc/{pid}/status").read_text().partition("Uid:")[2].split()[1])


@needs_root
@unittest.skipUnless(shutil.which("gcore"), "gdb is not installed")
class Servers(AgentCase):
    @classmethod
    def setUpClass(cls):
        cls.addClassCleanup(os.umask, os.umask(0o022))
        super().setUpClass()
        cls.certificate = cls.public / "certificate"
        request = ["openssl", "req", "-x509", "-subj", "/CN=localhost", "-key", cls.clear]
        cls.certificate.write_bytes(run(*request))
        cls.certificate.chmod(0o644)
        cls.module = cls.publish(os.environ["RR_MODULE"])
        cls.scanner = Scanner(
            sealed_keys=[cls.sealed], vault=cls.vault.path, passphrase=cls.vault.passphrase
        )

    def setUp(self):
        super().setUp()
        self.held = self.hold_socket()
        self.agent = self.start("--log-operations", held=self.held)

    def serve(self, kind, key):
        if not kind.program:
            self.skipTest(f"{kind.__name__} is not installed")
        directory = Path(self.open.enter_context(tempfile.TemporaryDirectory(prefix="regrsa-")))
        directory.chmod(0o755)
        conf = directory / "openssl.cnf"
        conf.write_bytes(self.succeed("openssl-config", "--module", self.module))
        conf.chmod(0o644)
        environment = plain_environment() | {"LD_LIBRARY_PATH": str(self.public)}
        environment["OPENSSL_CONF"] = str(conf)
        service = kind(directory, self.certificate, key, self.socket, environment)
        return self.open.enter_context(service.start())

    def shake_hands(self, service, times):
        try:
            for _ in range(times):
                with service.session():
                    pass
        except Exception as error:
            raise AssertionError(service.log.read_text()) from error

    def dump_under_load(self, service):
        """Scans a core dump of each of its processes, one of which has an open TLS connection."""
        stop, errors = threading.Event(), []

        def load():
            try:
                while not stop.is_set():
                    self.shake_hands(service, 1)
            except AssertionError as error:
                errors.append(error)

        with service.session(), tempfile.TemporaryDirectory() as directory:
            users = {pid: user_of(pid) for pid in service.processes()}
            loader = threading.Thread(target=load)
            loader.start()
            try:
                for pid in users:
                    with contextlib.suppress(AssertionError):  # some live for one connection
                        run("gcore", "-o", f"{directory}/core", pid)
            finally:
                stop.set()
                loader.join()
            cores = {int(core.suffix[1:]): core for core in Path(directory).iterdir()}
            self.assertEqual(errors, [])
            self.assertIn(service.process.pid, cores)
            self.assertIn(pwd.getpwnam(service.user).pw_uid, [users[pid] for pid in cores])
            return [self.scanner.scan_file(core) for core in cores.values()]

    def assert_cannot_take_the_key(self, user):
        export = ["export", "--unencrypted", self.sealed, "-o", "-"]
        self.refuse(
            "cannot read the vault.*Permission denied", *export, *self.credentials, user=user
        )
        readable_vault = ["--vault", self.publish(self.vault.path)]
        passphrase = ["--passphrase-file", self.vault.passphrase_file]
        self.refuse("Permission denied", *export, *readable_vault, *passphrase, user=user)
        self.refuse("cannot read the vault", *export, user=user)
        self.assertIn(b"PRIVATE KEY", self.succeed(*export, *self.credentials), "the control")

    def check(self, kind):
        service = self.serve(kind, self.sealed)
        user = pwd.getpwnam(kind.user).pw_uid
        self.shake_hands(service, HANDSHAKES)
        self.logged("operation", HANDSHAKES)
        self.agent.kill()
        self.agent.wait()
        self.start("--log-operations", held=self.held)
        self.shake_hands(service, HANDSHAKES)
        signers = [line.split()[0] for line in self.logged("operation", 2 * HANDSHAKES)]
        self.assertEqual(signers, [f"uid={user}"] * 2 * HANDSHAKES)
        self.assert_cannot_take_the_key(user)

        scans = self.dump_under_load(service)
        print(
            f"{kind.__name__}: {len(self.logged('operation'))} handshakes, {len(scans)} cores,",
            f"{sum(scan.bytes_read for scan in scans) >> 20} MiB,",
            f"{sum(len(scan.hits) for scan in scans)} fragments",
            flush=True,
        )
        for scan in scans:
            self.assertGreater(scan.bytes_read, 1 << 17)
            self.assertEqual(scan.hits, [])
        return service

    def test_nginx_with_chrooted_workers(self):
        nginx = self.check(ChrootedNginx)
        roots = [Path(f"/proc/{pid}/root").readlink() for pid in nginx.processes()]
        self.assertEqual(sorted(roots), [Path("/"), nginx.jail, nginx.jail])

    @slow
    def test_dovecot(self):
        os.chown(self.socket, 0, NOBODY)
        self.socket.chmod(0o660)
        self.check(Dovecot)

    @slow
    def test_postfix(self):
        self.check(Postfix)

    @slow
    def test_postgresql(self):
        self.check(PostgreSQL)

    def test_control_a_core_holds_an_ordinary_key(self):
        for scan in self.dump_under_load(self.serve(ChrootedNginx, self.clear)):
            self.assertLessEqual({"p", "q", "d"}, set(scan.counts()))


if __name__ == "__main__":
    unittest.main()
