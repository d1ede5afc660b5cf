# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A key's name in the key directory works wherever its file does."""

import os
import unittest
from pathlib import Path

from command_case import CommandCase, clear_key


class KeyNames(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal(1024)
        os.mkdir("keys")
        os.rename("key.sealed", "keys/app.key")
        self.vault.env["REGRSA_KEYS"] = "keys"
        self.write("block", bytes(127) + b"\2")
        self.write("sig", self.succeed("sign", "-k", "keys/app.key", "block").stdout)

    def test_every_command_that_takes_a_key(self):
        for command in (
            "sign -k KEY block",
            "verify -k KEY -s sig block",
            "decrypt -k KEY --padding none block",
            "pubkey KEY",
            "export KEY --unencrypted",
        ):
            by_name, by_file = (command.replace("KEY", key) for key in ("app", "keys/app.key"))
            self.assertEqual(*(self.succeed(*words.split()).stdout for words in (by_name, by_file)))
            self.refuse("No such file", *command.replace("KEY", "typo").split(), hint="regrsa list")
        self.succeed("speed", "-k", "app", "--seconds", 0.01)
        self.assertRegex(self.attempt("doctor", "-k", "app").stdout, b"ok +signing")
        self.refuse("the key in use", "pubkey", "app", "-fo", "keys/app.key")
        self.succeed("init", "--vault", "new", "--kdf-memory", 1)
        self.succeed("rewrap", "--to", "new", "--new-passphrase-file", "passphrase", "app")
        self.succeed("sign", "-k", "app", "--vault", "new")

    def test_a_file_of_that_name_that_is_no_key_does_not_hide_it(self):
        os.rename("block", "app")
        self.assertEqual(self.succeed("sign", "-k", "app", "app").stdout, Path("sig").read_bytes())
        self.succeed("verify", "-k", "app", "-s", "sig", "app")
        os.remove("app")
        os.mkdir("app")
        self.succeed("pubkey", "app")

    def test_another_key_of_that_name_is_never_chosen_in_silence(self):
        self.succeed("import", "-", "-o", "app", stdin=clear_key(2048))
        done = self.succeed("sign", "-k", "app")
        self.assertEqual(len(done.stdout), 256)
        self.assertIn('using "./app", not the key of that name', done.stderr)
        self.assertIn('would use "./app"', self.succeed("show", "app").stderr)
        self.write("app", self.succeed("pubkey", "./app").stdout)
        done = self.attempt("verify", "-k", "app", "-s", "sig", "block")
        self.assertEqual(done.returncode, 1)
        self.assertIn('using "./app"', done.stderr)


if __name__ == "__main__":
    unittest.main()
