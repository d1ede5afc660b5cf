# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""After each call that handles secrets, no memory or register of the process holds one."""

import contextlib
import os
import secrets
import unittest

from library_call import OK, WRONG_PASSPHRASE, after_call, output_of
from memscan import Scanner
from support import Vault, run


class Leftovers(unittest.TestCase):
    def setUp(self):
        self.vault = Vault()
        self.addCleanup(self.vault.close)
        self.waiting = contextlib.ExitStack()
        self.addCleanup(self.waiting.close)
        self.clear, self.sealed = self.vault.new_key()
        self.output = output_of(self.vault)
        self.typed = secrets.token_urlsafe(48).encode()
        self.typed_file = self.vault.directory / "typed"
        self.typed_file.write_bytes(self.typed)

    def call(self, name, source=os.devnull, expect=OK):
        """Returns the id of a process that has made the call, and waits."""
        status, pid = self.waiting.enter_context(
            after_call(self.vault, name, source, self.typed_file)
        )
        self.assertEqual(status, expect)
        return pid

    def vault_scanner(self, *sealed_keys):
        scanner = Scanner(
            vault=self.vault.path, passphrase=self.vault.passphrase, sealed_keys=sealed_keys
        )
        scanner.secrets += f"text typed {self.typed.hex()}\n"
        return scanner

    def assert_clean(self, pid, scanner):
        self.assertEqual(scanner.scan_process(pid).counts(), {})

    def test_control_is_found(self):
        found = self.vault_scanner().scan_process(self.call("control"))
        self.assertEqual(list(found.counts()), ["typed"])

    def test_create(self):
        self.vault.path.unlink()
        self.assert_clean(self.call("create"), self.vault_scanner())

    def check_open(self):
        found = self.vault_scanner(self.sealed).scan_process(self.call("open"))
        # Without memfd_secret, /proc/PID/mem reads the guarded page, whose first bytes are the key.
        for hit in found.hits:
            self.assertEqual(hit.secret.removesuffix("-round-keys"), "master-key")
            self.assertLess(hit.address % 4096, 32)
        self.assertLessEqual(len({hit.address // 4096 for hit in found.hits}), 1)

    def test_open_with_a_file(self):
        self.check_open()

    def test_open_with_a_callback(self):
        del self.vault.env["REGRSA_PASSPHRASE_FILE"]
        self.typed_file.write_bytes(self.vault.passphrase)
        self.check_open()

    def test_open_with_a_wrong_passphrase(self):
        del self.vault.env["REGRSA_PASSPHRASE_FILE"]
        self.assert_clean(self.call("open", expect=WRONG_PASSPHRASE), self.vault_scanner())

    def test_passwd(self):
        before = self.vault_scanner()
        pid = self.call("passwd")
        self.assert_clean(pid, before)
        self.assert_clean(pid, Scanner(vault=self.vault.path, passphrase=self.typed))

    def test_keygen(self):
        self.assert_clean(self.call("keygen"), self.vault_scanner(self.output))

    def test_import(self):
        self.assert_clean(self.call("import", self.clear), self.vault_scanner(self.output))

    def test_import_of_an_encrypted_file(self):
        encrypted = self.vault.directory / "encrypted"
        encryption = ["-aes256", "-passout", f"file:{self.typed_file}"]
        run("openssl", "pkey", "-in", self.clear, "-out", encrypted, *encryption)
        self.assert_clean(self.call("import", encrypted), self.vault_scanner(self.output))

    def test_export(self):
        self.assert_clean(self.call("export", self.sealed), self.vault_scanner(self.sealed))


if __name__ == "__main__":
    unittest.main()
