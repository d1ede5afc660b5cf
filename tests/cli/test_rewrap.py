# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""rewrap moves keys to another vault, changes nothing else, and can be stopped at any moment."""

import base64
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import time
import unittest
from collections import Counter
from pathlib import Path

from command_case import COMMAND, CommandCase, armour, as_people_save_it, clear_key, dearmour
from needs import needs_root, needs_strace
from support import count, run

NEW = ["--vault", "new-vault", "--passphrase-file", "new-passphrase"]
REWRAP = ["rewrap", "--to", "new-vault", "--new-passphrase-file", "new-passphrase"]
NOBODY = 65534
CERTIFICATE = armour("CERTIFICATE", b"a" * 99)
# Without these capabilities, modes bind root as they do anyone.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


def utf16(text):
    return text.decode().encode("utf-16")


class Rewrap(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal(1024)
        self.sealed = Path("key.sealed").read_bytes()
        self.write("new-passphrase", b"the new one\n")
        self.succeed("init", "--kdf-memory", 1, *NEW)
        self.signature = self.succeed("sign", "-k", "key.sealed").stdout
        self.archive = run("tar", "-c", "vault", "key.sealed")
        os.mkdir("keys")

    def vault_of(self, path):
        """Which vault the key signs with, as it did before."""
        for name, options in (("new", NEW), ("old", [])):
            if self.attempt("sign", "-k", path, *options).stdout == self.signature:
                return name
        return None

    def test_a_directory_is_searched_by_content(self):
        os.makedirs("keys/deep/er")
        found = ["keys/a.key", "keys/deep/er/site.pem", "keys/.hidden", "outside"]
        for path in found:
            self.write(path, self.sealed)
        os.symlink("../outside", "keys/link.key")
        os.symlink("a.key", "keys/again.key")
        os.symlink("absent", "keys/dangling")
        os.link("keys/a.key", "keys/hard.key")
        os.mkfifo("keys/pipe")
        others = {
            "keys/clear.pem": clear_key(1024),
            "keys/vault": self.vault.path.read_bytes(),
            "keys/large": bytes(2 << 20),
            "keys/.regrsa-leftover": self.sealed[:100],
        }
        for path, content in others.items():
            self.write(path, content)

        printed = self.succeed(*REWRAP, env={"REGRSA_KEYS": "keys"}).stdout
        self.assertEqual(printed.count(b"moved "), 5)
        skipped = re.findall(rb"skipped +keys/(.*?):", printed)
        self.assertCountEqual(skipped, [b".regrsa-leftover", b"dangling", b"pipe"])
        self.assertRegex(printed, b"no sealed key +3 other files")
        for path in (*found, "keys/hard.key", "keys/again.key"):
            self.assertEqual(self.vault_of(path), "new", path)
        self.assertTrue(Path("keys/link.key").is_symlink())
        self.assertEqual({path: Path(path).read_bytes() for path in others}, others)
        self.assertEqual(self.vault_of("key.sealed"), "old")
        exported = self.succeed("export", "outside", "--unencrypted", *NEW).stdout
        self.assertEqual(exported, clear_key(1024))

    def test_only_the_keys_own_characters_change(self):
        files = as_people_save_it(self.sealed) | {"bare": dearmour(self.sealed)}
        for name, content in files.items():
            self.write(f"keys/{name}", content)
        self.succeed(*REWRAP, "keys")
        for name, before in files.items():
            with self.subTest(name):
                after = Path(f"keys/{name}").read_bytes()
                self.assertEqual(self.vault_of(f"keys/{name}"), "new")
                self.assertEqual(len(after), len(before))
                if name != "bare":
                    layouts = [re.sub(rb"[A-Za-z0-9+/]", b"x", text) for text in (before, after)]
                    self.assertEqual(*layouts)

    def test_a_bundle_keeps_its_certificates_and_each_of_its_keys_moves(self):
        certificate = run("openssl", "req", "-x509", "-key", "key.pem", "-subj", "/CN=test")
        self.write("bundle", certificate + self.sealed + certificate + self.sealed + certificate)
        self.succeed(*REWRAP, "bundle")
        before, *keys, after = Path("bundle").read_bytes().split(certificate)
        self.assertEqual((before, after), (b"", b""))
        self.assertEqual([self.vault_of(self.write("one", key)) for key in keys], ["new", "new"])

    def test_restrictions_are_kept(self):
        options = ["-pkeyopt=rsa_keygen_bits:1024", "-pkeyopt=rsa_pss_keygen_md:sha384"]
        pem = run("openssl", "genpkey", "-algorithm=RSA-PSS", *options)
        self.succeed("import", "-", "-o", "pss", stdin=pem)
        self.succeed(*REWRAP, "pss")
        self.assertEqual(self.succeed("export", "pss", "--unencrypted", *NEW).stdout, pem)

    @needs_root
    def test_owner_group_and_mode_are_kept(self):
        os.chown("key.sealed", NOBODY, NOBODY - 1)
        os.chmod("key.sealed", 0o440)
        self.succeed(*REWRAP, "key.sealed")
        kept = os.stat("key.sealed")
        self.assertEqual((kept.st_uid, kept.st_gid, kept.st_mode), (NOBODY, NOBODY - 1, 0o100440))

    def test_a_second_run_moves_the_rest_and_a_third_needs_no_passphrase(self):
        self.write("other", self.sealed)
        self.succeed(*REWRAP, "other")
        facts = json.loads(self.succeed(*REWRAP, "key.sealed", "other", "--json").stdout)
        lists = {"moved": ["key.sealed"], "already_moved": ["other"], "not_moved": []}
        self.assertEqual(facts, lists | {"skipped": [], "reasons": {}, "files_without_keys": 0})
        before = self.files()
        self.succeed(*REWRAP[:3], "key.sealed", "other", env={"REGRSA_PASSPHRASE_FILE": None})
        self.assertEqual(self.files(), before)

    def test_commented_out_keys_move_too(self):
        commented = re.sub(rb"(?m)^(?=.)", b"# ", self.sealed)
        self.write("both", commented + self.sealed)
        self.succeed(*REWRAP, "both")
        self.assertEqual(self.vault_of("both"), "new")
        first = b"\n".join(re.findall(rb"(?m)^# (.*)", Path("both").read_bytes()))
        self.assertEqual(self.vault_of(self.write("first", first)), "new")

    def test_links_to_directories_are_followed_once(self):
        os.mkdir("elsewhere")
        self.write("elsewhere/b.key", self.sealed)
        for link, target in (("sites", "../elsewhere"), ("again", "sites"), ("loop", ".")):
            os.symlink(target, f"keys/{link}")
        os.symlink("itself", "keys/itself")
        os.symlink("/proc", "keys/proc")
        facts = json.loads(self.succeed(*REWRAP, "keys", "--json").stdout)
        self.assertEqual(len(facts["moved"]), 1)
        self.assertCountEqual(facts["skipped"], ["keys/itself", "keys/proc"])
        self.assertEqual(self.vault_of("elsewhere/b.key"), "new")

    def test_each_file_that_cannot_move_is_named_and_untouched_and_the_others_move(self):
        self.succeed("init", "--vault", "third", "--kdf-memory", 1)
        foreign = self.succeed("import", "key.pem", "-o", "-", "--vault", "third").stdout
        content = dearmour(self.sealed)
        altered = armour("REGRSA SEALED KEY", content[:-1] + bytes([content[-1] ^ 1]))
        vault = self.vault.path.read_bytes()
        os.makedirs("keys/backup/keys")
        self.write("keys/backup/vault", vault)
        causes = {
            "foreign": (foreign, "another vault"),
            "altered": (altered, "altered"),
            "half good": (self.sealed + altered, "altered"),
            "truncated": (self.sealed[:-40], "truncated"),
            "headless": (self.sealed[40:], "truncated"),
            "in.json": (json.dumps(self.sealed.decode()).encode(), "damaged"),
            "large": (b"\n" * ((2 << 20) - 20) + self.sealed[:-40], "larger than 1 MiB"),
            "backup.tar": (run("tar", "-c", "key.sealed"), "archive"),
            "bare.tar": (run("tar", "-c", self.write("bare", content)), "archive"),
            "wide.tar": (run("tar", "-c", self.write("wide", utf16(self.sealed))), "archive"),
            "backup.a": (b"!<arch>\n" + self.sealed, "archive"),
            "backup.txt": (vault + self.sealed, "holds a vault"),
            "backup/keys/a.key": (self.sealed, "a vault of its own"),
            "linked": (self.sealed, "hard link"),
            **{
                f"secret{shift}.yaml": (base64.b64encode(b"#" * shift + self.sealed), "base64")
                for shift in range(3)
            },
        }
        for name, (data, _) in causes.items():
            self.write(f"keys/{name}", data)
        os.link("keys/linked", "other name")
        self.write("keys/backup.tgz", run("tar", "-cz", "key.sealed"))
        self.write("keys/m.key", self.sealed)

        done = self.attempt(*REWRAP, "keys")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "17 of 18 files were not moved\nhint: keep both vaults")
        for name, (data, cause) in causes.items():
            self.assertRegex(done.stdout.decode(), f"NOT MOVED +keys/{name}: .*{cause}")
            self.assertEqual(Path(f"keys/{name}").read_bytes(), data)
        self.assertRegex(done.stdout, b"skipped +keys/backup.tgz: .*needs the old vault")
        self.assertEqual(self.vault_of("keys/m.key"), "new")

        advised = ["keys/backup/keys/a.key", "keys/linked", "other name"]
        self.succeed(*REWRAP, "keys/backup", *advised[1:])
        self.assertEqual([self.vault_of(path) for path in advised], ["new"] * 3)

    def test_what_cannot_be_read_or_written_is_left_and_named(self):
        for directory in ("closed", "fixed"):
            os.mkdir(f"keys/{directory}")
        for path in ("closed/a", "fixed/a", "unreadable", "z"):
            self.write(f"keys/{path}", self.sealed)
        os.symlink("closed/a", "keys/link")
        for path, mode in (("closed", 0), ("fixed", 0o500), ("unreadable", 0)):
            os.chmod(f"keys/{path}", mode)
            self.addCleanup(os.chmod, f"keys/{path}", 0o700)
        done = self.attempt(*REWRAP, "keys", "--json", under=UNPRIVILEGED)
        facts = json.loads(done.stdout)
        self.assertEqual((done.returncode, facts["moved"]), (1, ["keys/z"]))
        left = [f"keys/{path}" for path in ("closed", "fixed/a", "link", "unreadable")]
        self.assertCountEqual(facts["not_moved"], left)
        for path in left:
            self.assertIn("Permission denied", facts["reasons"][path])

    def test_wrong_arguments_change_nothing(self):
        self.write("keys/a.key", self.sealed)
        good = "keys/a.key"
        self.refuse("not a sealed key", *REWRAP, good, "key.pem")
        self.refuse('"absent": No such file', *REWRAP, good, "absent")
        self.refuse("not a regular file", *REWRAP, good, "/dev/null")
        self.refuse('wrong passphrase .*"new-vault"', *REWRAP[:4], "passphrase", good)
        self.refuse("wrong passphrase", *REWRAP, good, "--passphrase-file", "new-passphrase")
        self.refuse("the vault in use, or a copy", "rewrap", "--to", "vault", good)
        self.refuse("No such file", "rewrap", "--to", "absent", good, hint="regrsa init")
        self.refuse("needs --to", "rewrap", good, "--new-passphrase-file=passphrase", status=2)
        os.mkdir("empty")
        self.refuse("no sealed key was found", *REWRAP, "empty")

    def start(self, *arguments, under=()):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*under, COMMAND, *arguments], env=self.vault.env, **pipes)

    def test_what_is_written_during_the_prompt_moves_and_a_second_run_is_refused(self):
        self.write("keys/a", self.sealed)
        os.mkfifo("pipe")
        with self.start(*REWRAP[:4], "pipe", "keys") as process:
            with open("pipe", "wb") as pipe:
                self.write("keys/a", b"renewed\n" + self.sealed)
                self.write("keys/b", self.sealed)
                self.refuse("another rewrap or rotate", *REWRAP, "keys", hint="wait")
                pipe.write(b"the new one")
            process.communicate()
        self.assertEqual(process.returncode, 0)
        self.assertEqual([self.vault_of(f"keys/{name}") for name in "ab"], ["new", "new"])
        self.assertTrue(Path("keys/a").read_bytes().startswith(b"renewed"))

    @needs_strace
    def test_a_key_that_is_made_while_others_are_saved_moves_too(self):
        self.write("keys/a", self.sealed)
        pause = ["strace", "-D", "-o", "trace", "-e", "inject=/^rename:signal=STOP:when=1"]
        with self.start(*REWRAP, "keys", under=pause) as process:
            while Path("keys/a").read_bytes() == self.sealed and process.poll() is None:
                time.sleep(0.01)
            self.write("keys/b", self.sealed)
            while process.poll() is None:
                process.send_signal(signal.SIGCONT)
                time.sleep(0.05)
        self.assertEqual((process.returncode, self.vault_of("keys/b")), (0, "new"))

    def test_a_file_that_another_writer_has_locked_is_left(self):
        with open("key.sealed", "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            done = self.attempt(*REWRAP, "key.sealed")
        self.assertEqual((done.returncode, self.vault_of("key.sealed")), (1, "old"))
        self.assertIn(b"another process has locked it", done.stdout)

    def plant_tree(self):
        """Links, a bundle, an archive and an unreadable key. Returns the keys that can move."""
        for directory in ("keys", "elsewhere"):
            shutil.rmtree(directory, ignore_errors=True)
            os.mkdir(directory)
        self.write("keys/a.key", self.sealed)
        os.link("keys/a.key", "keys/hard.key")
        os.symlink("a.key", "keys/soft.key")
        self.write("elsewhere/site.pem", CERTIFICATE + self.sealed + CERTIFICATE)
        os.symlink("../elsewhere", "keys/sites")
        self.write("keys/backup.tar", self.archive)
        os.chmod(self.write("keys/unreadable.key", self.sealed), 0)
        return ["keys/a.key", "keys/hard.key", "keys/sites/site.pem"]

    def assert_a_further_run_finishes(self, paths):
        done = self.attempt(*REWRAP, "keys", "--json", under=UNPRIVILEGED)
        left = json.loads(done.stdout)["not_moved"]
        self.assertEqual((done.returncode, left), (1, ["keys/backup.tar", "keys/unreadable.key"]))
        self.assertEqual(Path("keys/backup.tar").read_bytes(), self.archive)
        os.remove("keys/backup.tar")
        os.chmod("keys/unreadable.key", 0o600)
        self.succeed(*REWRAP, "keys", under=UNPRIVILEGED)
        for path in (*paths, "keys/unreadable.key"):
            self.assertEqual(self.vault_of(path), "new", path)
        self.assertEqual(Path("keys/sites/site.pem").read_bytes().count(CERTIFICATE), 2)
        self.assertTrue(Path("keys/soft.key").is_symlink())

    @needs_strace
    def test_every_key_stays_usable_whenever_it_is_killed(self):
        self.plant_tree()
        trace = self.attempt(*REWRAP, "keys", under=[*UNPRIVILEGED, "strace"]).stderr
        seen, calls, outcomes = Counter(), [], set()
        for name in re.findall(r"^(\w+)\(", trace, re.MULTILINE)[1:]:
            seen[name] += 1
            is_sampled = name.startswith("rename") or (name, seen[name]) == ("write", 6)
            if count(is_sampled, True):
                calls.append((name, seen[name]))
        killed = 0
        for name, occurrence in calls:
            paths = self.plant_tree()
            injection = ["-o", "trace", "-e", f"inject={name}:signal=KILL:when={occurrence}"]
            done = self.attempt(*REWRAP, "keys", under=[*UNPRIVILEGED, "strace", *injection])
            killed += done.returncode == -signal.SIGKILL
            outcomes.add(tuple(map(self.vault_of, paths)))
            self.assert_a_further_run_finishes(paths)
        print(f"killed at {killed} of {len(calls)} system calls")
        self.assertEqual({vault for outcome in outcomes for vault in outcome}, {"old", "new"})
        self.assertEqual({outcome.count("new") for outcome in outcomes}, {0, 1, 2, 3})

    def test_two_runs_at_once(self):
        refused = 0
        for _ in range(count(1, 30)):
            paths = self.plant_tree()
            runs = [self.start(*REWRAP, "keys", under=UNPRIVILEGED) for _ in range(2)]
            printed, said = map(b"".join, zip(*(run.communicate() for run in runs), strict=True))
            refused += said.count(b"another rewrap")
            self.assertEqual(len(re.findall(rb"(?m)^moved", printed)), len(paths))
            self.assert_a_further_run_finishes(paths)
        print(f"{refused} runs met the other's lock")


if __name__ == "__main__":
    unittest.main()
