# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""After an import, whether it succeeded or not, the library's memory holds no secret."""

import os
import subprocess
import unittest

import key_files
from command_case import CommandCase, clear_key
from key_files import OUT, PASSPHRASE, openssl
from memscan import Scanner


class Wiping(CommandCase):
    def setUp(self):
        super().setUp()
        self.write("key-passphrase", PASSPHRASE.encode())
        self.scanner = Scanner(
            clear_keys=[self.write("key.pem", clear_key())],
            vault=self.vault.path,
            passphrase=self.vault.passphrase,
        )

    def found_after(self, content, succeeds=True, own_copy="wipe"):
        self.write("file", content)
        command = [os.environ["RR_IMPORT_AND_WAIT"], "file", "key-passphrase", own_copy]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.vault.env, **pipes) as process:
            self.assertEqual(int(process.stdout.readline()) == 0, succeeds)
            return self.scanner.scan_process(process.pid).counts()

    def test_control_a_copy_that_is_kept_is_found(self):
        self.assertIn("p", self.found_after(openssl("pkey", "-outform", "DER"), own_copy="keep"))

    def test_each_format(self):
        files = {
            "PKCS#1": openssl("rsa", "-traditional", "-outform", "DER"),
            "encrypted PKCS#1": openssl("rsa", "-traditional", "-aes128", *OUT),
            "PKCS#8": clear_key(),
            "encrypted PKCS#8": openssl("pkcs8", "-topk8", *OUT),
            "PKCS#12": key_files.pkcs12(*OUT),
        }
        if key_files.has_openssh():
            files["OpenSSH"] = key_files.openssh()
            files["encrypted OpenSSH"] = key_files.openssh("aes256-ctr")
        for name, content in files.items():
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

    def test_the_key_files_passphrase(self):
        passphrase = self.vault.passphrase.decode()  # the one that the scanner knows
        self.write("key-passphrase", passphrase.encode())
        out = ["-passout", f"pass:{passphrase}"]
        files = [
            openssl("rsa", "-traditional", "-aes128", *out),
            openssl("pkcs8", "-topk8", *out),
            key_files.pkcs12(*out),
        ]
        if key_files.has_openssh():
            files.append(key_files.openssh("aes256-ctr", passphrase))
        for content in files:
            with self.subTest(content[:30]):
                self.assertEqual(self.found_after(content), {})


if __name__ == "__main__":
    unittest.main()
