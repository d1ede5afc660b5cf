# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""nginx on the kernel backend, in a guest whose RAM is dumped while it serves."""

import json
import os
import shlex
import unittest
from pathlib import Path

from deployment import Deployment
from fixture import CLIENT, MODULE, REGRSA, DeploymentTest, require
from harness import SERIES, Guest, GuestTestRunner, Unavailable, fetch_kernel
from memscan import Scanner
from servers import Nginx
from support import count

DUMPS = count(3, 20)


class KernelBackend(DeploymentTest):
    """One guest serves every test, and each starts with a freshly loaded, locked module."""

    @classmethod
    def setUpClass(cls):
        require(Nginx)
        super().setUpClass()
        try:
            kernel = fetch_kernel(SERIES[-1])
            cls.module = kernel.build_module(Path(f"{os.environ['RR_MODULE_BUILD']}-{SERIES[-1]}"))
            cls.guest = Guest(kernel)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason)) from reason
        cls.addClassCleanup(cls.guest.close)
        cls.conf = cls.site.write_conf("kernel.cnf", "--vault", cls.site.vault)
        cls.stranger = Deployment(Path("elsewhere").resolve(), REGRSA, MODULE).identity("stranger")
        cls.servers = {}
        for name, certificate, key in (
            ("sealed", cls.key.certificate, cls.key.sealed),
            ("pem", cls.key.certificate, cls.key.pem),
            ("stranger", cls.stranger.certificate, cls.stranger.sealed),
        ):
            server = cls.servers[name] = Nginx(certificate, key)
            cls.addClassCleanup(server.close)
            server.conf.write_text(server.configuration().replace(str(server.directory), "/run/w"))

    def setUp(self):
        self.guest.run(f"mkdir -m 777 /run/w && insmod {shlex.quote(str(self.module))}")
        self.addCleanup(self.guest.run, "until rmmod regrsa; do sleep 1; done; rm -r /run/w")

    def line(self, *words):
        return shlex.join(["env", f"OPENSSL_CONF={self.conf}", *map(str, words)])

    def nginx(self, name):
        return [Nginx.path(), "-e", "/run/w/error.log", "-c", self.servers[name].conf]

    def start_nginx(self, name):
        self.guest.run(self.line(*self.nginx(name)))
        stop = "kill $(cat /run/w/pid); while [ -e /run/w/pid ]; do sleep 0.1; done"
        self.addCleanup(self.guest.run, stop)

    def client(self, name, clients=1):
        words = [CLIENT, self.servers[name].port, clients, 1, "VerifyCAFile", self.key.certificate]
        return shlex.join(map(str, words))

    def is_served(self, name):
        result = json.loads(self.guest.run(f"{self.client(name)} 2>/dev/null").splitlines()[-1])
        return result["completed"] > 0 and result["failed"] == 0

    def unlock(self):
        command = shlex.join([str(REGRSA), "unlock", "--vault", str(self.site.vault)])
        status, output = self.guest.run_at_console(
            command, "(?i)passphrase.*: ", self.site.passphrase.decode()
        )
        self.assertEqual(status, 0, output)

    def assert_guest_fails(self, cause, *words):
        status, output = self.guest.attempt(self.line(*words))
        self.assertNotEqual(status, 0, output)
        self.assertRegex(output, cause)

    def operations(self):
        return json.loads(self.guest.run(self.line(REGRSA, "status", "--json")))["operations"]

    def scan_under_load(self, name, dumps):
        scanner = Scanner(
            sealed_keys=[self.key.sealed], vault=self.site.vault, passphrase=self.site.passphrase
        )
        hold = "while [ ! -e /run/w/stop ]; do sleep 1; done"
        self.guest.run(f"({hold} | {self.client(name, 4)} >/run/w/result) >/run/w/errors 2>&1 &")
        self.guest.run("until grep -qs . /run/w/result; do sleep 0.1; done")
        scans = []
        for _ in range(dumps):
            self.guest.run("sleep 0.2")
            with self.guest.frozen() as ram:
                scans.append(scanner.scan_file(ram))
        self.guest.run("touch /run/w/stop; until grep -q failed /run/w/result; do sleep 0.1; done")
        result = json.loads(self.guest.run("tail -n 1 /run/w/result"))
        print(f"{name}: {dumps} dumps, {sum(len(s.hits) for s in scans)} fragments, {result}")
        self.assertEqual(result["failed"], 0)
        return scans, result["completed"]

    def test_locked_it_gives_the_public_key_and_after_unlock_it_signs(self):
        public = self.plain_openssl("pkey -pubout -in", self.key.pem).decode()
        self.assertEqual(
            self.guest.run(self.line("openssl", "pkey", "-pubout", "-in", self.key.sealed)), public
        )
        self.assert_guest_fails("regrsa unlock", REGRSA, "doctor", "-k", self.key.sealed)
        self.start_nginx("sealed")
        for _ in range(2):
            self.guest.run(": >/run/w/error.log")
            self.assertFalse(self.is_served("sealed"))
            self.assertIn("locked: run regrsa unlock", self.guest.run("head -n 3 /run/w/error.log"))
            self.unlock()
            self.assertTrue(self.is_served("sealed"))
            self.guest.run(self.line(REGRSA, "lock"))

    def test_nginx_t_and_doctor_show_a_wrong_vault_and_a_forbidden_device(self):
        self.unlock()
        report = self.guest.run(self.line(REGRSA, "doctor", "-k", self.key.sealed))
        self.assertIn("kernel backend", report)
        self.assert_guest_fails("another vault", *self.nginx("stranger"), "-t")

        # Whoever owns the test's files, without the privilege to ignore the device's mode.
        user = ["setpriv", f"--reuid={os.geteuid()}", "--bounding-set=-all"]
        self.guest.run("rm -r /run/w/*; chown 54321 /dev/regrsa")
        self.assert_guest_fails(
            "permission denied.*/dev/regrsa", *user, *self.nginx("sealed"), "-t"
        )
        self.assert_guest_fails("fix:.*group", *user, REGRSA, "doctor", "-k", self.key.sealed)

    def test_ram_holds_no_secret_while_nginx_serves(self):
        self.unlock()
        self.start_nginx("sealed")
        self.guest.run("kill -HUP $(cat /run/w/pid)")
        scans, handshakes = self.scan_under_load("sealed", DUMPS)
        self.assertGreaterEqual(self.operations(), handshakes)
        self.assertEqual([scan.counts() for scan in scans], [{}] * DUMPS)

    def test_z_control_the_pem_key_serves_while_locked_and_is_found(self):
        # Named so that it runs last: it leaves the key in the guest's RAM.
        self.start_nginx("pem")
        (scan,), _ = self.scan_under_load("pem", 1)
        self.assertLessEqual({"p", "q", "d"}, set(scan.counts()))


if __name__ == "__main__":
    unittest.main(testRunner=GuestTestRunner)
