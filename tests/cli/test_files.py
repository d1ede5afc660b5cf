# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Files are private, are written whole or not at all, and replace nothing unasked."""

import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

from command_case import CommandCase
from support import count

SIGN = ["sign", "-k", "key.sealed"]
PASSWD = ["passwd", "--new-passphrase-file", "new-passphrase"]
WRITERS = (
    ["import", "key.pem"],
    ["keygen", "--bits", 1024],
    ["pubkey", "key.sealed"],
    ["export", "key.sealed", "--unencrypted"],
    SIGN,
    ["decrypt", "-k", "key.sealed", "--padding", "none", "block"],
)


def works(*command):
    found = shutil.which(command[0])
    return found and subprocess.run(command, capture_output=True, check=False).returncode == 0


needs_strace = unittest.skipUnless(works("strace", "true"), "needs strace, and leave to trace")


class Files(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal(1024)
        self.write("block", bytes(128))
        self.write("new-passphrase", b"the new one\n")

    def mode(self, path):
        return stat.S_IMODE(os.stat(path).st_mode)

    def test_outputs_are_private_and_replace_only_when_asked(self):
        for command in WRITERS:
            with self.subTest(command[0]):
                self.succeed(*command, "-o", "out", umask=0)
                self.assertEqual(self.mode("out"), 0o600)
                self.write("out", b"precious")
                os.chmod("out", 0o644)
                self.refuse("already exists", *command, "-o", "out", hint="--force")
                self.succeed(*command, "-o", "out", "--force")
                self.assertNotEqual(Path("out").read_bytes(), b"precious")
                self.assertEqual(self.mode("out"), 0o600)
                os.unlink("out")

    def test_init(self):
        init = ["init", "--vault", "etc/vault", "--kdf-memory", 1]
        said = self.succeed(*init, umask=0).stderr
        self.assertRegex(said, "lose this file or its passphrase, you lose every key")
        self.assertEqual(self.mode("etc/vault"), 0o600)
        self.refuse("already exists", *init)

    def test_force_spares_the_vault_and_the_key_under_any_name(self):
        os.symlink(self.vault.path, "symbolic")
        os.link("key.sealed", "hard")
        for command in WRITERS:
            self.refuse("it is the vault", *command, "-fo", "symbolic")
        self.refuse("passphrase file", *SIGN, "-fo", self.vault.passphrase_file)
        for command in WRITERS[2:]:
            self.refuse("the key in use", *command, "-fo", "hard")

    def test_other_kinds_of_output(self):
        expected = self.succeed(*SIGN).stdout
        for name in ("-", "/dev/stdout", "/dev/fd/1"):
            self.assertEqual(self.succeed(*SIGN, "-o", name).stdout, expected)
        self.succeed(*SIGN, "-o", self.write("empty", b""))
        self.assertEqual(Path("empty").read_bytes(), expected)
        self.refuse("not a regular file", *SIGN, "-fo", ".")
        self.refuse("No such file", *SIGN, "-o", "absent/out")

    def test_a_write_that_fails_is_a_failure(self):
        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for command in WRITERS:
            self.refuse("File too large", *command, "-o", "out", preexec_fn=small_files)
        self.refuse("File too large", *PASSWD, preexec_fn=small_files)
        with open("/dev/full", "wb") as full:
            for command in (SIGN, ["status"], ["--help"]):
                self.refuse("No space left", *command, stdout=full)

    def passphrases_that_open(self):
        files = {"old": self.vault.passphrase_file, "new": "new-passphrase"}
        attempts = {name: self.attempt(*SIGN, "--passphrase-file", f) for name, f in files.items()}
        return [name for name, done in attempts.items() if done.returncode == 0]

    def test_passwd_rewrites_only_the_vault(self):
        before, signature = self.files(), self.succeed(*SIGN).stdout
        self.succeed(*PASSWD, "--kdf-memory", 2)
        self.assertEqual(self.passphrases_that_open(), ["new"])
        self.assertEqual(self.succeed(*SIGN, "--passphrase-file=new-passphrase").stdout, signature)
        changed = [path.name for path, content in self.files().items() if content != before[path]]
        self.assertEqual(changed, ["vault"])

    def system_calls_of_passwd(self):
        """(name, occurrence) of each; a reduced run starts where the new file is made."""
        original = self.vault.path.read_bytes()
        trace = self.succeed(*PASSWD, under=["strace"]).stderr
        self.vault.path.write_bytes(original)
        seen, calls = Counter(), []
        for name, rest in re.findall(r"^(\w+)\((.*)", trace, re.MULTILINE)[1:]:
            seen[name] += 1
            if calls or "O_CREAT" in rest or count(False, True):
                calls.append((name, seen[name]))
        return calls

    def outcomes_of_passwd(self, calls, fault):
        """Runs passwd once with the fault at each call."""
        original, outcomes = self.vault.path.read_bytes(), Counter()
        for name, occurrence in calls:
            injection = ["-o", "/dev/null", "-e", f"inject={name}:{fault}:when={occurrence}"]
            status = self.attempt(*PASSWD, under=["strace", *injection]).returncode
            outcomes.update([(status, *self.passphrases_that_open())])
            self.vault.path.write_bytes(original)
        print(dict(outcomes), file=sys.stderr)
        return set(outcomes)

    @needs_strace
    def test_passwd_killed_at_each_system_call(self):
        outcomes = self.outcomes_of_passwd(self.system_calls_of_passwd(), "signal=KILL")
        # The number of calls that draw random names and addresses varies, so a kill can miss.
        outcomes.discard((0, "new"))
        self.assertEqual(outcomes, {(-signal.SIGKILL, "old"), (-signal.SIGKILL, "new")})

    @needs_strace
    def test_passwd_with_no_space_at_each_system_call(self):
        writing = re.compile("write|fsync|fchmod|rename")
        calls = [call for call in self.system_calls_of_passwd() if writing.match(call[0])]
        self.assertEqual(self.outcomes_of_passwd(calls, "error=ENOSPC"), {(1, "old"), (0, "new")})
        self.assertEqual(list(Path().glob(".*")), [])

    @unittest.skipUnless(works("unshare", "-rm", "true"), "needs a mount namespace")
    def test_passwd_on_a_full_disk(self):
        os.mkdir("disk")
        script = """mount -t tmpfs -o size=4k none disk && cp vault disk || exit 9
                    "$@" --vault disk/vault; status=$?
                    [ "$(ls -A disk)" = vault ] && cmp vault disk/vault && exit $status; exit 9"""
        self.refuse("No space left", *PASSWD, under=["unshare", "-rm", "sh", "-c", script, "sh"])


if __name__ == "__main__":
    unittest.main()
