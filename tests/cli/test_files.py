# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Files get the right mode, are written whole or not at all, and replace nothing unasked."""

import os
import re
import resource
import shutil
import signal
import stat
import struct
import subprocess
import sys
import unittest
from collections import Counter
from pathlib import Path

from command_case import COMMAND, CommandCase, as_people_save_it
from needs import needs_mounts, needs_root, needs_strace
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
NOBODY = 65534
ACL = "system.posix_acl_access"


def acl_for_reader(uid):
    """The kernel's form of user::rw-, user:UID:r--, group::---, mask::r--, other::---."""
    entries = ((1, 6, -1), (2, 4, uid), (4, 0, -1), (16, 4, -1), (32, 0, -1))
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Files(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal(1024)
        self.write("block", bytes(128))
        self.write("new-passphrase", b"the new one\n")

    def mode(self, path):
        return stat.S_IMODE(os.stat(path).st_mode)

    def test_only_public_outputs_follow_the_umask(self):
        for command in WRITERS:
            for umask in (0, 0o027, 0o277):
                with self.subTest(command[0], umask=umask):
                    self.succeed(*command, "-o", "out", umask=umask)
                    is_public = command[0] in ("pubkey", "sign")
                    self.assertEqual(self.mode("out"), 0o666 & ~umask if is_public else 0o600)
                    os.unlink("out")

    def test_outputs_replace_only_when_asked_and_keep_their_mode(self):
        for command in WRITERS:
            for mode in (0o600, 0o440, 0o644):
                with self.subTest(command[0], mode=mode):
                    os.chmod(self.write("out", b"precious"), mode)
                    self.refuse("already exists", *command, "-o", "out", hint="--force")
                    said = self.succeed(*command, "-o", "out", "--force").stderr
                    self.assertNotEqual(Path("out").read_bytes(), b"precious")
                    would_expose = mode == 0o644 and command[0] in ("export", "decrypt")
                    self.assertEqual(self.mode("out"), 0o600 if would_expose else mode)
                    self.assertEqual("yours alone" in said, would_expose)
                    os.unlink("out")

    def test_a_clear_key_closes_the_file_on_standard_output(self):
        for options, mode in (
            ("--unencrypted", 0o600),
            ("--export-passphrase-file=passphrase", 0o644),
        ):
            with open("out", "wb") as output:
                os.chmod("out", 0o644)
                self.succeed("export", "key.sealed", options, stdout=output)
            self.assertEqual(self.mode("out"), mode)

    def replacements(self):
        return (("block", [*SIGN, "-fo", "block"]), ("vault", PASSWD))

    @needs_root
    def test_a_replaced_file_keeps_its_owner_and_group(self):
        for name, command in self.replacements():
            os.chown(name, NOBODY, NOBODY - 1)
            os.chmod(name, 0o640)
            self.succeed(*command)
            after = os.stat(name)
            self.assertEqual((after.st_uid, after.st_gid), (NOBODY, NOBODY - 1))
            self.assertEqual(self.mode(name), 0o640)

    @needs_root
    def test_a_file_whose_group_cannot_be_kept_is_not_replaced(self):
        powerless = ["setpriv", "--bounding-set=-chown", "--inh-caps=-chown"]
        for name, command in self.replacements():
            os.chown(name, 0, NOBODY)
            self.refuse(f"keep its owner 0 and group {NOBODY}", *command, under=powerless)

    def test_a_replaced_file_keeps_its_acl_and_inherits_none(self):
        try:
            os.setxattr(".", "system.posix_acl_default", acl_for_reader(NOBODY))
        except OSError:
            self.skipTest("this file system has no ACLs")
        os.chmod("block", 0o640)
        os.setxattr("vault", ACL, acl_for_reader(NOBODY - 1))
        for _, command in self.replacements():
            self.succeed(*command)
        self.assertNotIn(ACL, os.listxattr("block"))
        self.assertEqual(os.getxattr("vault", ACL), acl_for_reader(NOBODY - 1))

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

    def test_force_spares_every_vault(self):
        self.succeed("init", "--vault", "second", "--kdf-memory", 1)
        for command in WRITERS:
            self.refuse("it holds a vault", *command, "-fo", "second")
        text = Path("second").read_bytes()
        for name, content in (as_people_save_it(text) | {"truncated": text[:-40]}).items():
            with self.subTest(name):
                self.refuse("it holds a vault", *SIGN, "-fo", self.write("copy", content))

    def test_force_spares_a_vault_that_is_made_while_the_command_waits(self):
        os.mkfifo("pipe")
        command = [COMMAND, *SIGN, "block", "-fo", "late", "--passphrase-file", "pipe"]
        with subprocess.Popen(command, env=self.vault.env, stderr=subprocess.PIPE) as process:
            with open("pipe", "wb") as pipe:
                shutil.copy("vault", "late")
                pipe.write(self.vault.passphrase)
            self.assertIn(b"it holds a vault", process.stderr.read())
        self.assertEqual(Path("late").read_bytes(), Path("vault").read_bytes())

    def test_force_spares_every_passphrase_file(self):
        over = ["-fo", "new-passphrase"]
        for command in (
            ["export", "key.sealed", "--export-passphrase-file"],
            ["import", "key.pem", "--key-passphrase-file"],
            [*SIGN, "--passphrase-file"],
        ):
            self.refuse("passphrase file", *command, "new-passphrase", *over)
        redirected = ["sh", "-c", '"$@" < new-passphrase', "sh"]
        piped = [*SIGN, "block", "--passphrase-file", "-"]
        self.refuse("passphrase file", *piped, *over, under=redirected)

    def test_a_dangling_link_is_named(self):
        os.symlink("absent", "link")
        for options in (["-o", "link"], ["-fo", "link"]):
            self.refuse("symbolic link", *SIGN, *options, hint="remove the link")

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
            if calls or "O_TMPFILE" in rest or count(False, True):
                calls.append((name, seen[name]))
        return calls

    def outcomes_of_passwd(self, calls, fault):
        """Runs passwd once with the fault at each call."""
        original, outcomes = self.vault.path.read_bytes(), Counter()
        for name, occurrence in calls:
            injection = ["-o", "trace", "-e", f"inject={name}:{fault}:when={occurrence}"]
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
        writing = re.compile("write|fsync|fchmod|link|rename")
        calls = [call for call in self.system_calls_of_passwd() if writing.match(call[0])]
        outcomes = self.outcomes_of_passwd(calls, "error=ENOSPC")
        # The directory is synced after the change, and the notes are written after that.
        self.assertEqual(outcomes, {(1, "old"), (1, "new"), (0, "new")})
        self.assertEqual(list(Path().glob(".*")), [])

    @needs_strace
    def test_a_killed_export_leaves_the_clear_key_under_no_other_name(self):
        export = ["export", "key.sealed", "--unencrypted", "-fo", "out/key"]
        os.mkdir("out")
        left = set()
        for old in (None, b"old"):
            for call in ("write", "fsync", "linkat", "fsync:when=2", "/^rename"):
                Path("out/key").unlink(missing_ok=True)
                if old:
                    self.write("out/key", old)
                injection = ["-o", "trace", "-e", f"inject={call}:signal=KILL"]
                self.attempt(*export, under=["strace", *injection])
                left |= {(path.name, path.read_bytes()) for path in Path("out").iterdir()}
        self.assertEqual(left, {("key", b"old"), ("key", Path("key.pem").read_bytes())})

    @needs_mounts
    def test_files_are_written_without_proc(self):
        under = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && "$@"', "sh"]
        for _ in ("new", "replaced"):
            self.succeed("pubkey", "key.sealed", "-fo", "out", under=under)
            self.assertEqual(Path("out").read_bytes(), Path("key.pub").read_bytes())
        self.assertEqual(list(Path().glob(".*")), [])

    def test_a_replaced_file_keeps_its_extended_attributes(self):
        try:
            os.setxattr("block", "user.origin", b"the CA")
        except OSError as error:
            self.skipTest(f"needs extended attributes: {error}")
        self.succeed(*SIGN, "-fo", "block")
        self.assertEqual(os.getxattr("block", "user.origin"), b"the CA")

    @needs_mounts
    def test_a_file_that_is_a_mount_point_is_named(self):
        script = 'mount --bind "$0" "$0" && "$@"'
        for name, command in (("vault", PASSWD), ("block", [*SIGN, "-fo", "block"])):
            under = ["unshare", "-rm", "sh", "-c", script, name]
            self.refuse("is a mount point", *command, under=under, hint="its directory")

    @needs_mounts
    def test_passwd_on_a_full_disk(self):
        os.mkdir("disk")
        script = """mount -t tmpfs -o size=4k none disk && cp vault disk || exit 9
                    "$@" --vault disk/vault; status=$?
                    [ "$(ls -A disk)" = vault ] && cmp vault disk/vault && exit $status; exit 9"""
        self.refuse("No space left", *PASSWD, under=["unshare", "-rm", "sh", "-c", script, "sh"])


if __name__ == "__main__":
    unittest.main()
