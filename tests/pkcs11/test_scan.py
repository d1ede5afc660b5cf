# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A client that signs through the module holds no secret. One that uses SoftHSM holds its key."""

import json
import subprocess
import unittest
from contextlib import contextmanager

from memscan import Scanner
from support import count
from token_case import MODULE, SIGNER, TokenCase, require
from tokens import SOFTHSM

SCANS = count(3, 100)


class Scans(TokenCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tokens = cls.tokens
        cls.scanner = Scanner(
            sealed_keys=[cls.web.sealed], vault=tokens.vault, passphrase=tokens.passphrase
        )
        cls.page_is_hidden = json.loads(cls.shell("regrsa status --json"))["memfd_secret"]

    @contextmanager
    def signing(self, module, env):
        """The process id of a client that has logged in, and signs until the block ends."""
        command = [SIGNER, module, self.login, "find=web", "sign", "loop"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = env | {"REGRSA_CORE_DUMPS": "allow"}  # or only root could scan it
        with subprocess.Popen(command, **pipes, env=env, text=True) as client:
            for step in ("login", "find", "sign"):
                self.assertEqual(client.stdout.readline(), f"{step} 0\n")
            yield client.pid
            self.assertEqual(client.communicate()[0], "loop 0\n")

    def assert_clean(self, env):
        with self.signing(MODULE, env) as pid:
            scans = [self.scanner.scan_process(pid) for _ in range(SCANS)]
        print(f"{SCANS} scans, {sum(scan.bytes_read for scan in scans) >> 20} MiB", flush=True)
        for scan in scans:
            self.assertGreater(scan.bytes_read, 1 << 20)
            found = set(scan.counts())
            if not self.page_is_hidden:
                found = {name for name in found if not name.startswith("master-key")}
            self.assertEqual(found, set())

    def test_with_a_passphrase_file(self):
        self.assert_clean(self.env)

    def test_with_a_pin(self):
        self.assert_clean(self.pin_env)

    def test_control_softhsm_shows_its_key(self):
        require(SOFTHSM)
        self.tokens.add_to_softhsm(self.web)
        with self.signing(SOFTHSM, self.env) as pid:
            scans = (self.scanner.scan_process(pid) for _ in range(50))
            self.assertTrue(any({"p", "q", "d"} <= set(scan.counts()) for scan in scans))


if __name__ == "__main__":
    unittest.main()
