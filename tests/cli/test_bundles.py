# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""import over a file that holds more than the key changes the key, and nothing else."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, as_people_save_it, clear_key
from support import run

IN_PLACE = ["import", "site.pem", "-fo", "site.pem"]


class Bundles(CommandCase):
    def setUp(self):
        super().setUp()
        self.key = clear_key(1024)
        self.write("key.pem", self.key)
        self.certificate = run("openssl", "req", "-x509", "-key", "key.pem", "-subj", "/CN=test")

    def assert_sealed(self):
        self.assertEqual(self.succeed("export", "site.pem", "--unencrypted").stdout, self.key)

    def pkcs12(self):
        export = ["pkcs12", "-export", "-inkey", "key.pem", "-passout", "pass:"]
        return run("openssl", *export, stdin=self.certificate)

    def sealed_block(self):
        return re.search(rb"(?s)-----BEGIN REGRSA.*KEY-----\n", Path("site.pem").read_bytes())[0]

    def test_the_file_keeps_its_form_and_all_but_the_key(self):
        def bundle(key):
            return b"# the site\n" + self.certificate + key + self.certificate

        def layout(text):
            return re.sub(rb"[A-Za-z0-9+/]", b"x", text)

        self.write("site.pem", bundle(self.key))
        self.succeed(*IN_PLACE)
        self.assertEqual(Path("site.pem").read_bytes(), bundle(self.sealed_block()))
        expected = as_people_save_it(bundle(self.sealed_block()))
        forms = as_people_save_it(bundle(self.key))
        for name in forms:
            with self.subTest(name):
                self.write("site.pem", forms[name])
                self.succeed(*IN_PLACE)
                self.assertEqual(layout(Path("site.pem").read_bytes()), layout(expected[name]))
                self.assert_sealed()

    def test_the_key_may_come_from_elsewhere_and_the_file_by_a_link(self):
        os.symlink("site.pem", "link")
        for source, output in (("-", "site.pem"), ("key.pem", "site.pem"), ("site.pem", "link")):
            os.chmod(self.write("site.pem", self.certificate + self.key), 0o640)
            self.succeed("import", source, "-fo", output, stdin=self.key)
            self.assertEqual(Path("link").read_bytes(), self.certificate + self.sealed_block())
            self.assertEqual(os.stat("site.pem").st_mode, 0o100640)

    def test_a_key_alone_is_replaced_whole(self):
        for options in (["-outform", "DER"], ["-text"], ["-traditional"]):
            self.write("site.pem", run("openssl", "pkey", "-in", "key.pem", *options))
            self.succeed(*IN_PLACE)
            self.assertEqual(Path("site.pem").read_bytes(), self.sealed_block())
            self.assert_sealed()

    def test_it_refuses_to_lose_a_certificate_or_to_leave_a_secret(self):
        for content, cause in (
            (self.pkcs12(), "certificates would be lost"),
            (self.certificate + run("openssl", "pkey", "-text", stdin=self.key), "secret numbers"),
            (re.sub(rb"(?m)^(?=.)", b"# ", self.key) + self.key, "commented out"),
        ):
            self.write("site.pem", content)
            self.refuse(cause, *IN_PLACE)

    def test_it_says_what_stays_behind(self):
        self.write("site.pem", self.certificate + self.key)
        said = self.succeed("import", "site.pem", "-o", "alone").stderr
        self.assertIn("certificates were not copied", said)
        os.link("site.pem", "twin")
        self.assertIn("hard link", self.succeed(*IN_PLACE).stderr)
        os.link("key.pem", "other name")
        said = self.succeed("import", "key.pem", "-fo", "other name").stderr
        self.assertIn('"key.pem" is still on disk', said)
        said = self.succeed("import", self.write("p12", self.pkcs12()), "-o", "from p12").stderr
        self.assertIn("certificates were not copied", said)

    def test_a_sealed_bundle_keeps_its_certificates(self):
        self.write("site.pem", self.certificate + self.key + self.certificate)
        self.succeed(*IN_PLACE)
        before = self.sealed_block()
        self.succeed("import", "key.pem", "-fo", "site.pem")
        self.assertNotEqual(self.sealed_block(), before)
        whole = self.certificate + self.sealed_block() + self.certificate
        self.assertEqual(Path("site.pem").read_bytes(), whole)
        self.write("site.pem", self.key + before)
        self.refuse("a sealed key too", *IN_PLACE)

    def test_no_other_file_loses_its_certificates(self):
        for content in (self.certificate, self.pkcs12()):
            output = self.write("site.pem", content)
            self.refuse("certificates would be lost", "import", "key.pem", "-fo", output)

    def test_a_certificate_that_is_renewed_during_the_prompt_is_not_lost(self):
        self.write("site.pem", self.key)
        os.mkfifo("pipe")
        command = [COMMAND, *IN_PLACE, "--passphrase-file", "pipe"]
        with subprocess.Popen(command, env=self.vault.env, stderr=subprocess.PIPE) as process:
            with open("pipe", "wb") as pipe:
                self.write("site.pem", self.certificate + self.key)
                pipe.write(Path("passphrase").read_bytes())
            self.assertIn(b"changed meanwhile", process.communicate()[1])
        self.assertEqual(process.returncode, 1)
        self.assertEqual(Path("site.pem").read_bytes(), self.certificate + self.key)


if __name__ == "__main__":
    unittest.main()
