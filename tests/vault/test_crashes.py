# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Whatever happens to a command that changes the vault, the vault opens and every key exports."""

import os
import re
import shutil
import signal
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from command_case import COMMAND
from needs import needs_mounts, needs_strace
from reader import VaultFile
from support import count
from vault_case import VaultCase, needs_swtpm

KEYS = ["keys/a.key", "keys/b.key"]
NEW = ["--new-passphrase-file", "bob", "--kdf-memory", "1"]
CHANGES = {
    "rotate": ["rotate"],
    "add": ["slot", "add", "new", *NEW],
    "recovery": ["slot", "add", "new", "--recovery"],
    "remove": ["slot", "remove", "bob"],
    "passwd": ["passwd", "--slot", "bob", *NEW],
}


class Crashes(VaultCase):
    def setUp(self):
        super().setUp()
        shutil.copy(*KEYS)
        self.add_passphrase("bob")
        self.before = {path: Path(path).read_bytes() for path in ("vault", *KEYS)}

    def restore(self):
        for path, content in self.before.items():
            self.write(path, content)
        for path in Path().rglob(".regrsa-*"):
            path.unlink()

    def changed(self):
        return sum(Path(path).read_bytes() != content for path, content in self.before.items())

    def assert_nothing_is_lost(self, printed=b""):
        for key in KEYS:
            self.assert_exports("passphrase", key)
        for slot in VaultFile("vault").slots[1:]:
            if slot.data == b"":
                self.assert_exports(self.write("printed", printed))
            elif slot.name != "tpm":
                self.assert_exports("bob")

    def system_calls(self, words, is_sampled):
        """Each as its name, and which call of that name it is."""
        self.succeed(*words, under=["strace", "-o", "trace"])
        seen, calls = Counter(), []
        for name in re.findall(r"^(\w+)\(", Path("trace").read_text(), re.MULTILINE)[1:]:
            seen[name] += 1
            if count(is_sampled(name), True):
                calls.append((name, seen[name]))
        return calls

    def inject(self, words, name, occurrence, fault):
        self.restore()
        injection = f"inject={name}:{fault}:when={occurrence}"
        return self.attempt(*words, under=["strace", "-o", "trace", "-e", injection])

    def kill_at_each_system_call(self, words, before_each=lambda: None):
        self.restore()
        calls = self.system_calls(words, lambda name: name.startswith(("rename", "exit")))
        outcomes, killed = set(), 0
        for name, occurrence in calls:
            before_each()
            done = self.inject(words, name, occurrence, "signal=KILL")
            killed += done.returncode == -signal.SIGKILL
            outcomes.add(self.changed())
            if self.changed():
                self.assert_nothing_is_lost(done.stdout)
            if words == ["rotate"] and self.changed():
                self.succeed("rewrap")
                self.assert_signs(key=KEYS[1])
        print(f"{' '.join(words[:4])}: killed at {killed} of {len(calls)} system calls")
        self.assertEqual(outcomes, {0, 1, 2, 3} if words == ["rotate"] else {0, 1})

    @needs_strace
    def test_killed(self):
        for name, words in CHANGES.items():
            with self.subTest(name):
                self.kill_at_each_system_call(words)

    @needs_strace
    @needs_swtpm
    @unittest.skipUnless(count(False, True), "only with --full")
    def test_killed_while_adding_a_tpm(self):
        """Without the kernel's resource manager, a killed client leaves its objects in the TPM."""
        self.start_tpm()
        self.kill_at_each_system_call(["slot", "add", "tpm", "--tpm", "--force"], self.start_tpm)

    @needs_strace
    def test_no_key_moves_until_the_vault_is_on_the_disk(self):
        """The first fsync is of the file, and the second of its directory."""
        for occurrence in (1, 2):
            done = self.inject(["rotate"], "fsync", occurrence, "error=EIO")
            self.assertEqual((done.returncode, self.changed()), (1, occurrence - 1), done.stderr)
            self.assertEqual("finishes the rotation" in done.stderr, occurrence == 2)
        self.assert_nothing_is_lost()

    @needs_strace
    def test_a_change_that_may_not_be_on_the_disk_is_no_success(self):
        others = [["init", "--vault", "new", "--kdf-memory", 1], ["import", "key.pem", "-o", "c"]]
        for words in (*CHANGES.values(), *others):
            self.restore()
            directory = ["-P", os.getcwd(), "-e", "inject=fsync:error=EIO"]
            done = self.attempt(*words, under=["strace", "-o", "trace", *directory])
            self.assertEqual(done.returncode, 1, words)
            self.assertIn("was written, but may not be on the disk", done.stderr)

    @needs_strace
    def test_killed_between_the_lock_and_the_unlock(self):
        client = self.start_unlocked_agent()
        connections = self.succeed("rotate", under=["strace"]).stderr
        last = len(re.findall(r"^connect\(", connections, re.MULTILINE))
        self.before = {path: Path(path).read_bytes() for path in self.before}
        self.inject(["rotate"], "connect", last, "signal=KILL")
        self.refuse("locked", "sign", "-k", KEYS[0], env=client, hint="regrsa unlock")
        for command in ("rewrap", "rotate"):
            self.assertRegex(self.succeed(command).stderr, 'warning: .*"regrsa unlock"')
        self.succeed("unlock", "--passphrase-file", "passphrase", env=client)
        self.assert_signs(client)

    @needs_strace
    def test_the_disk_fills_during_a_rotation(self):
        """The backend keeps the old master key for as long as no key has moved."""
        client = self.start_unlocked_agent()
        for occurrence, changed in ((1, 0), (2, 1), (3, 2)):
            done = self.inject(["rotate"], "/^rename", f"{occurrence}+", "error=ENOSPC")
            self.assertEqual((done.returncode, self.changed()), (1, changed), done.stderr)
            self.assert_nothing_is_lost()
            self.assert_signs(client)
        self.succeed("rewrap")
        self.assert_signs(client, KEYS[1])

    @needs_strace
    def test_a_hang_up_waits_for_the_switch(self):
        client = self.start_unlocked_agent()
        done = self.inject(["rotate"], "/^rename", 2, "signal=HUP")
        self.assertEqual((done.returncode, self.changed()), (-signal.SIGHUP, 3))
        self.assert_signs(client)

    @needs_mounts
    def test_a_full_disk(self):
        os.mkdir("disk")
        script = """mount -t tmpfs -o size=12k none disk && cp -r vault keys disk || exit 9
                    "$@" --vault disk/vault --keys disk/keys; status=$?
                    cmp vault disk/vault && diff -r keys disk/keys && exit $status; exit 9"""
        for name, words in CHANGES.items():
            done = self.attempt(*words, under=["unshare", "-rm", "sh", "-c", script, "sh"])
            self.assertEqual(done.returncode, 1, name)
            self.assertIn("No space left", done.stderr)
            self.assertEqual("discard it" in done.stderr, name == "recovery")

    def test_a_change_never_undoes_one_that_came_during_its_prompt(self):
        os.mkfifo("prompt")
        for name, words in CHANGES.items():
            with self.subTest(name):
                self.restore()
                streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
                slow = self.start([COMMAND, *words, "--passphrase-file", "prompt"], **streams)
                with open("prompt", "wb") as prompt:
                    self.add_recovery_key("meanwhile")
                    prompt.write(self.vault.passphrase)
                self.assertIn(b"changed the vault meanwhile", slow.communicate()[1])
                self.assertEqual((slow.returncode, self.changed()), (1, 1))
                self.assertEqual(list(self.slots()), ["default", "bob", "meanwhile"])

    def test_two_at_once(self):
        pairs = [(one, other) for one in CHANGES for other in CHANGES if one <= other]
        refused = 0
        for pair in count([("rotate", "rotate"), ("recovery", "rotate")], pairs * 5):
            self.restore()
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            runs = [self.start([COMMAND, *CHANGES[name]], **streams) for name in pair]
            outputs = [process.communicate()[0] for process in runs]
            ends = zip(pair, runs, outputs, strict=True)
            done = [(name, out) for name, process, out in ends if process.returncode == 0]
            names = [name for name, _ in done]
            refused += 2 - len(done)
            vault = VaultFile("vault")
            added = names.count("add") + names.count("recovery") - names.count("remove")
            self.assertTrue(done, pair)
            self.assertEqual(len(vault.slots), 2 + added, pair)
            self.assertEqual(len(vault.retired_ids), names.count("rotate"), pair)
            self.assert_nothing_is_lost(dict(done).get("recovery", b""))
        print(f"{refused} runs gave way to the other")


if __name__ == "__main__":
    unittest.main()
