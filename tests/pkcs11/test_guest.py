# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The module on the kernel backend, locked and unlocked, in a guest."""

import os
import shlex
import unittest
from pathlib import Path

from harness import SERIES, Guest, GuestTestRunner, Unavailable, fetch_kernel
from token_case import CKF_LOGIN_REQUIRED, MODULE, REGRSA, SIGNER, TokenCase
from tokens import parse_steps

PIN_INCORRECT = 0xA0
NOT_LOGGED_IN = 0x101
FUNCTION_REJECTED = 0x200


class KernelBackend(TokenCase):
    """One guest serves every test, and each starts with a freshly loaded, locked module."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        try:
            kernel = fetch_kernel(SERIES[-1])
            cls.driver = kernel.build_module(Path(f"{os.environ['RR_MODULE_BUILD']}-{SERIES[-1]}"))
            cls.guest = Guest(kernel)
        except Unavailable as reason:
            raise unittest.SkipTest(str(reason)) from reason
        cls.addClassCleanup(cls.guest.close)
        cls.conf = cls.tokens.settings("kernel.conf", "backend = kernel")["REGRSA_CONF"]
        cls.wrong = Path("wrong").resolve()
        cls.wrong.write_text("a guess\n")
        # --force: the guest's kernel does not wipe freed memory.
        unlock = f"{REGRSA} unlock --force --passphrase-file {cls.tokens.passphrase_file}"
        cls.unlock = f"run={unlock} >&- 2>&-"

    def setUp(self):
        self.guest.run(f"insmod {shlex.quote(str(self.driver))}")
        self.addCleanup(self.guest.run, "rmmod regrsa")

    def results(self, *steps, under=()):
        words = [*under, "env", f"REGRSA_CONF={self.conf}", SIGNER, MODULE, *steps]
        return parse_steps(self.guest.run(shlex.join(map(str, words))))

    def test_a_locked_device_shows_its_keys_and_signs_with_old_handles_once_unlocked(self):
        before = self.results("flags", "list", "find=web", "sign", self.unlock, "sign", "print")
        self.assertTrue(before[0][1] & CKF_LOGIN_REQUIRED)
        self.assertEqual((dict(before)["objects"], dict(before)["run"]), (3, 0))
        self.assertEqual([rv for step, rv in before if step == "sign"], [NOT_LOGGED_IN, 0])
        self.assertEqual(dict(before)["signature"], int.from_bytes(self.openssl_signature(), "big"))
        self.assertFalse(self.results("flags")[0][1] & CKF_LOGIN_REQUIRED)

    def test_the_pin_unlocks_and_logging_out_does_not_lock(self):
        results = self.results(f"login={self.wrong}", self.login, "logout", "find=web", "sign")
        self.assertEqual([rv for _, rv in results], [PIN_INCORRECT, 0, 0, 0, 0])

    def test_a_missing_capability_is_not_called_a_wrong_pin(self):
        under = ["/usr/bin/setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin"]
        self.assertEqual(self.results(self.login, under=under), [("login", FUNCTION_REJECTED)])


if __name__ == "__main__":
    unittest.main(testRunner=GuestTestRunner)
