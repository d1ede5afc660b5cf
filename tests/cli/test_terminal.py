# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Passphrases typed at a terminal, and what else a terminal changes."""

import signal
import subprocess
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, clear_key
from console import Console
from support import run

NEW_VAULT = ["init", "--vault", "new", "--kdf-memory", 1]


class Terminal(CommandCase):
    def start(self, *arguments, **streams):
        env = self.environment({"REGRSA_PASSPHRASE_FILE": None})
        console = Console([COMMAND, *arguments], env, **streams)
        self.addCleanup(console.close)
        return console

    def converse(self, arguments, *dialogue, status=0, **streams):
        console = self.start(*arguments, **streams)
        for question, answer in dialogue:
            self.assertRegex(console.prompt() or console.screen, f"^{question}.*: $")
            self.assertFalse(console.echoes())
            console.type(answer + b"\r")
        self.assertEqual(console.finish(), status, console.screen)
        self.assertTrue(console.echoes())
        self.assertFalse(console.has_unread_input())
        for _, answer in dialogue:
            self.assertNotIn(answer.decode() or "\0", console.screen)
        return console.screen

    def assert_opens(self, vault, passphrase):
        options = ["--vault", vault, "--passphrase-file", self.write("typed", passphrase)]
        self.succeed("import", "-", "-o", "/dev/null", *options, stdin=clear_key(1024))

    def test_a_new_passphrase_is_typed_twice_and_equals_one_from_a_file(self):
        words = " open sésame ".encode()
        self.converse(NEW_VAULT, ("Vault", b"x\x7f" + words), ("Repeat", words))
        self.assert_opens("new", words)

    def test_the_longest_passphrase(self):
        self.converse(NEW_VAULT, ("Vault", b"z" * 1024), ("Repeat", b"z" * 1024))
        self.assert_opens("new", b"z" * 1024 + b"\r\n")

    def test_bad_new_passphrases_make_no_vault(self):
        for cause, *dialogue in (
            ("differ", ("Vault", b"first try"), ("Repeat", b"first trx")),
            ("empty", ("Vault", b""), ("Repeat", b"")),
            ("1024 bytes", ("Vault", b"z" * 1025)),
        ):
            self.assertIn(cause, self.converse(NEW_VAULT, *dialogue, status=1))
            self.assertFalse(Path("new").exists())

    def test_passwd(self):
        old = ("Vault", self.vault.passphrase)
        self.converse(["passwd"], old, ("New vault", b"second one"), ("Repeat", b"second one"))
        self.assert_opens(self.vault.path, b"second one")

    def test_import_and_export_say_which_passphrase_they_want(self):
        vault = ("Vault", self.vault.passphrase)
        self.write(
            "in", run("openssl", "pkcs8", "-topk8", "-passout=pass:inner", stdin=clear_key())
        )
        self.converse(["import", "in", "-o", "key"], ("Key file", b"inner"), vault)
        chosen = [("Exported", b"outer"), ("Repeat", b"outer")]
        self.converse(["export", "key", "-o", "out"], vault, *chosen)
        self.assertEqual(run("openssl", "pkey", "-in=out", "-passin=pass:outer"), clear_key())

    def test_the_question_bypasses_redirected_streams(self):
        self.seal()
        with open("key.pub", "rb") as message, open("sig", "wb") as signature:
            streams = {"stdin": message, "stdout": signature, "stderr": subprocess.DEVNULL}
            self.converse(["sign", "-k", "key.sealed"], ("Vault", self.vault.passphrase), **streams)
        self.assert_verifies(Path("sig").read_bytes(), Path("key.pub").read_bytes())

    def test_standard_input_at_a_terminal_is_not_echoed(self):
        self.converse([*NEW_VAULT, "--passphrase-file", "-"], ("Vault", b"xyz"), ("Repeat", b"xyz"))

    def test_typing_ahead(self):
        console = self.start(*NEW_VAULT)
        console.type(b"ahead\nahead\n")
        self.assertEqual(console.finish(), 0, console.screen)
        self.assert_opens("new", b"ahead")

    def test_giving_up_restores_the_terminal(self):
        for keys, status in ((b"half\x03", -signal.SIGINT), (b"\x04", 1), (None, -signal.SIGTERM)):
            console = self.start(*NEW_VAULT)
            console.prompt()
            console.type(keys) if keys else console.process.terminate()
            self.assertEqual(console.finish(), status)
            self.assertTrue(console.echoes())
            self.assertFalse(Path("new").exists())

    def test_a_doomed_command_asks_nothing(self):
        self.seal()
        for arguments in (
            ["init"],
            ["keygen", "-o", "key.sealed"],
            ["keygen", "-o", "absent/key"],
            ["import", "key.pub", "-o", "out"],
            ["sign", "-k", "key.pem"],
            ["sign", "-k", "key.sealed", "absent"],
        ):
            self.assertNotIn("passphrase: ", self.converse(arguments, status=1))

    def test_keygen_shows_progress_only_on_a_terminal(self):
        keygen = ["keygen", "--bits", 1024, "-o", "/dev/null"]
        self.assertIn("1 of 2 found", self.converse(keygen, ("Vault", self.vault.passphrase)))
        self.assertNotIn("found", self.succeed(*keygen).stderr)


if __name__ == "__main__":
    unittest.main()
