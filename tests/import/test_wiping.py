# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""After an import, whether it succeeded or not, the library's memory holds no secret.

The library is called alone, without the command's allocator, which wipes all that it frees.
"""

import secrets
import unittest

import key_files
from command_case import CommandCase, clear_key
from key_files import openssl
from library_call import OK, after_call
from memscan import Scanner


class Wiping(CommandCase):
    def setUp(self):
        super().setUp()
        self.passphrase = secrets.token_hex(32)
        self.write("typed", self.passphrase.encode())
        self.scanner = Scanner(
            clear_keys=[self.write("key.pem", clear_key())],
            vault=self.vault.path,
            passphrase=self.vault.passphrase,
        )
        self.scanner.secrets += f"text typed {self.passphrase.encode().hex()}\n"

    def found_after(self, content, call="import", succeeds=True):
        with after_call(self.vault, call, self.write("file", content), "typed") as (status, pid):
            self.assertEqual(status == OK, succeeds)
            return self.scanner.scan_process(pid).counts()

    def test_control_copies_that_are_kept_are_found(self):
        found = self.found_after(openssl("pkey", "-outform", "DER"), call="control")
        self.assertLessEqual({"p", "typed"}, set(found))

    def test_each_format(self):
        out = ["-passout", f"pass:{self.passphrase}"]
        for name, content in {
            "PKCS#1": openssl("rsa", "-traditional", "-outform", "DER"),
            "encrypted PKCS#1": openssl("rsa", "-traditional", "-aes128", *out),
            "PKCS#8": clear_key(),
            "encrypted PKCS#8": openssl("pkcs8", "-topk8", *out),
            "PKCS#12": key_files.pkcs12(*out),
            "OpenSSH": key_files.openssh(),
            "encrypted OpenSSH": key_files.openssh("aes256-ctr", self.passphrase),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.found_after(content), {})

    def test_refused_files(self):
        key = key_files.numbers(clear_key())
        for name, content in {
            "inconsistent": key_files.pkcs1(key | {"qinv": 1}),
            "truncated": openssl("pkey", "-outform", "DER")[:-1],
            "several": 2 * openssl("pkey", "-outform", "DER"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.found_after(content, succeeds=False), {})


if __name__ == "__main__":
    unittest.main()
