# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Adding, listing and removing slots, changing passphrases, and the format that holds them."""

import json
import os
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from command_case import armour, as_people_save_it
from reader import RECOVERY, Slot, VaultFile, key_pair, open_box, seal_box, with_checksum
from support import count
from vault_case import NO_PASSPHRASE, VaultCase

NEW = ["--new-passphrase-file", "new", "--kdf-memory", 1]


class Slots(VaultCase):
    def setUp(self):
        super().setUp()
        self.write("new", b"a new passphrase\n")

    def test_every_slot_opens_the_vault_and_a_removed_one_does_not(self):
        files = ["passphrase", self.add_passphrase("bob"), self.add_recovery_key()]
        self.assertEqual(
            self.slots(), {"default": "passphrase", "bob": "passphrase", "recovery": "recovery"}
        )
        for file in files:
            self.assert_exports(file)
            self.assert_signs({"REGRSA_PASSPHRASE_FILE": file})
        self.succeed("slot", "remove", "default", "--passphrase-file", "recovery")
        self.assert_shut_out("passphrase")
        self.assert_exports("bob")
        self.succeed("slot", "remove", "bob", "--passphrase-file", "recovery")
        self.assert_shut_out("bob")
        self.assert_exports("recovery")
        self.refuse("last slot that a person can open", "slot", "remove", "recovery")

    def test_a_slot_is_removed_only_once_one_that_stays_has_opened(self):
        for name in (self.add_passphrase("bob"), self.add_recovery_key()):
            remove = ["slot", "remove", name, "--passphrase-file", name]
            self.refuse(f'opens only "{name}"', *remove, hint="slot that stays")
        same = ["--new-passphrase-file", "passphrase", "--kdf-memory", 1]
        self.succeed("slot", "add", "twin", *same)
        self.succeed("slot", "remove", "default")
        self.assert_exports("passphrase")

    def test_a_vault_with_two_names_is_not_split(self):
        self.add_recovery_key()
        os.link("vault", "second name")
        for words in ("passwd", "slot add bob", "slot remove recovery", "rotate"):
            self.refuse("hard link", *words.split(), env=NO_PASSPHRASE, hint="samefile")
        self.assert_exports()

    def test_the_list_needs_no_passphrase(self):
        self.add_recovery_key()
        self.assertEqual(
            self.succeed("slot", "list", env=NO_PASSPHRASE).stdout.decode().splitlines(),
            [
                "NAME      KIND        DETAIL",
                "default   passphrase  Argon2id, 1 MiB",
                "recovery  recovery    -",
            ],
        )

    def test_init_says_how_to_make_a_recovery_key(self):
        said = self.succeed("init", "--vault", "other", "--kdf-memory", 1).stderr
        self.succeed(*re.search(r"regrsa (slot add .*)", said)[1].split(), "--vault", "other")

    def test_a_recovery_key_is_all_that_is_printed_and_may_be_copied_by_hand(self):
        key = Path(self.add_recovery_key()).read_bytes()
        self.assertRegex(key, rb"\A([0-9a-f]{4}-){9}[0-9a-f]{4}\n\Z")
        self.assertNotEqual(key, Path(self.add_recovery_key("second")).read_bytes())
        for copy in (key.upper(), key.replace(b"-", b""), b" " + key.replace(b"-", b" ") + b"\r\n"):
            self.assert_exports(self.write("copy", copy))
        self.assert_shut_out(self.write("copy", key[:-6]))

    def test_no_slot_is_added_if_its_recovery_key_cannot_be_printed(self):
        add = ["slot", "add", "lost", "--recovery"]
        self.refuse("it would be lost", *add, stdout=subprocess.DEVNULL)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.refuse("Broken pipe", *add, stdout=writer)

    def test_passwd_changes_the_slot_that_is_opened_and_makes_a_new_key_pair(self):
        self.add_passphrase("bob")
        before = self.keyring("bob")
        self.assertIn('slot "bob"', self.succeed("passwd", "--passphrase-file", "bob", *NEW).stderr)
        self.assert_shut_out("bob")
        self.assert_exports("passphrase")
        after = self.keyring("new")
        self.assertEqual(after.public_keys[0], before.public_keys[0])
        self.assertIsNone(open_box(VaultFile("vault").slots[1].box, before.slot_secret))

    def test_passwd_warns_of_a_slot_with_the_same_passphrase(self):
        same = ["--new-passphrase-file", "passphrase", "--kdf-memory", 1]
        self.succeed("slot", "add", "twin", *same)
        self.assertIn('still opens the slot "twin"', self.succeed("passwd", *NEW).stderr)
        self.assertNotIn("warning", self.succeed("passwd", *NEW).stderr.replace("this kernel", ""))

    def test_a_recovery_key_resets_a_forgotten_passphrase(self):
        with_key = ["--passphrase-file", self.add_recovery_key()]
        self.add_passphrase("bob")
        self.refuse("which of the passphrases", "passwd", *with_key, *NEW, hint="--slot")
        self.refuse("has no passphrase", "passwd", "--slot", "recovery", *NEW)
        self.succeed("passwd", "--slot", "bob", *with_key, *NEW)
        self.assert_shut_out("bob")
        self.succeed("slot", "remove", "bob")
        for step in (["passwd", *NEW], ["slot", "remove", "default"], ["passwd", *NEW]):
            self.succeed(*step, *with_key)
        self.assertEqual(self.slots(), {"default": "passphrase", "recovery": "recovery"})
        self.assert_shut_out("passphrase")
        self.assert_exports("new")
        self.assert_exports("recovery")

    def test_what_is_refused_needs_no_passphrase_and_changes_nothing(self):
        for cause, status, words in (
            ("already has a slot", 1, "add default"),
            ("a slot's name has", 1, "add a/b"),
            ("a slot's name has", 1, "add " + "x" * 64),
            ("a slot's name has", 1, "add -- -x"),
            ('no slot "bob"', 1, "remove bob"),
            ("last slot that a person", 1, "remove default"),
            ("needs add, list or remove", 2, ""),
            ("takes add, list or remove", 2, "rename a"),
            ("needs NAME", 2, "add"),
            ("unexpected argument", 2, "remove a b"),
            ("contradict", 2, "add a --tpm --recovery"),
            ("--kdf-memory needs", 2, "add a --recovery --kdf-memory 1"),
            ("--pcrs needs --tpm", 2, "add a --pcrs 7"),
            ("--pcrs takes numbers", 2, "add a --tpm --pcrs 7,24"),
            ("--pcrs takes numbers", 2, "add a --tpm --pcrs 7,"),
            ("without PCR 7", 1, "add a --tpm --pcrs 16"),
            ("--recovery needs", 2, "remove a --recovery"),
            ("--json needs", 2, "add a --json"),
        ):
            with self.subTest(words):
                self.refuse(cause, "slot", *words.split(), status=status, env=NO_PASSPHRASE)
        self.refuse("wrong passphrase", "slot", "add", "a", "--recovery", "--passphrase-file=new")

    def test_the_limit_on_slots(self):
        for number in range(31):
            self.add_recovery_key(f"{number:063}")
        self.refuse("already has 32 slots", "slot", "add", "more", "--recovery")
        self.assert_exports(f"{30:063}")

    def test_the_file_keeps_its_mode_and_its_link(self):
        os.rename("vault", "target")
        os.symlink("target", "vault")
        os.chmod("target", 0o640)
        self.add_recovery_key()
        self.assertEqual(
            (VaultFile("target").version, os.stat("target").st_mode & 0o777), (2, 0o640)
        )


class Format(VaultCase):
    def test_format_1_is_written_for_as_long_as_it_is_enough(self):
        self.succeed("passwd", "--new-passphrase-file", "passphrase")
        before = Path("vault").read_bytes()
        self.assertEqual(VaultFile("vault").version, 1)
        self.add_recovery_key()
        self.assertEqual(VaultFile("vault").version, 2)
        self.succeed("slot", "remove", "recovery")
        self.assertEqual(Path("vault").read_bytes(), before)

    def test_an_independent_reader_gets_every_key(self):
        first = self.keyring()
        files = ["passphrase", self.add_passphrase("bob"), self.add_recovery_key()]
        self.succeed("rotate")
        keyrings = [self.keyring(file) for file in files]
        for keyring in keyrings:
            self.assertEqual(keyring.public_keys, [key_pair(k.slot_secret)[0] for k in keyrings])
            self.assertEqual(list(keyring.by_id.values()), [first.master_key, keyring.master_key])
        vault = VaultFile("vault")
        self.assertIsNone(vault.open(b"wrong"))
        for public_key in keyrings[0].public_keys:
            self.assertNotIn(public_key, vault.content)
        old, new = (struct.unpack("<6x8sH", vault_id) for vault_id in keyrings[0].by_id)
        self.assertEqual(new, (old[0], (old[1] + 1) % 65536))

    def store(self, content):
        self.write("vault", armour("REGRSA VAULT", with_checksum(bytes(content))))

    def test_a_planted_slot_or_public_key_receives_nothing(self):
        self.add_recovery_key()
        vault = VaultFile("vault")
        planted = Slot("mallory", RECOVERY, b"", b"")
        public_key = key_pair(planted.secret(b"00" * 20))[0]
        planted.box = seal_box(bytes(32), public_key)
        added = bytearray(vault.associated + planted.encode())
        added[10] += 1
        kept = vault.associated[: -len(vault.slots[1].encode())]
        entries, tag = vault.sealed[:-16], vault.sealed[-16:]
        for content in (
            added + entries + public_key + tag,
            kept + planted.encode() + vault.sealed,
            vault.associated + entries[:32] + public_key + tag,
        ):
            self.store(content)
            self.assertEqual(self.attempt("rotate").returncode, 1)
            self.refuse("fails authentication", "passwd", "--new-passphrase-file", "passphrase")
            self.assertEqual(VaultFile("vault").content[:-16], content)
            zeros = self.write("zeros", b"00" * 20)
            self.refuse(
                "altered|wrong pass", "sign", "-k", "keys/a.key", "--passphrase-file", zeros
            )

    def test_no_changed_byte_opens(self):
        """Anyone can mend the checksum."""
        self.add_recovery_key()
        self.succeed("rotate")
        content = VaultFile("vault").content[:-16]
        for offset in range(0, len(content), count(13, 1)):
            changed = bytearray(content)
            changed[offset] ^= 1
            self.store(changed)
            done = self.attempt("sign", "-k", "keys/a.key", "--passphrase-file", "recovery")
            self.assertEqual((done.returncode, done.stdout), (1, b""), offset)

    def test_damage_and_later_versions_are_named(self):
        self.add_recovery_key()
        content = VaultFile("vault").content
        for cause, changed in (
            ("altered or damaged", content[:-1] + bytes([content[-1] ^ 1])),
            ("truncated", content[:-20]),
            ("truncated", content[:100]),
            ("format version 3", content[:8] + b"\3" + content[9:]),
            ("limits are", with_checksum(content[:212] + b"\xff" * 4 + content[216:-16])),
        ):
            self.write("vault", armour("REGRSA VAULT", changed))
            self.refuse(cause, "slot", "list")

    def test_it_opens_as_people_save_it(self):
        self.add_recovery_key()
        for name, text in as_people_save_it(Path("vault").read_bytes()).items():
            with self.subTest(name):
                self.assert_exports("recovery", "keys/a.key", "--vault", self.write("saved", text))

    def test_a_vault_of_the_first_release_takes_slots(self):
        shutil.copytree(Path(__file__).parents[1] / "lib/fixtures", ".", dirs_exist_ok=True)
        os.replace("rsa2048.sealed", "keys/a.key")
        signature = self.succeed("sign", "-k", "keys/a.key").stdout
        self.add_recovery_key()
        self.succeed("rotate")
        self.assertEqual(json.loads(self.succeed("slot", "list", "--json").stdout)["format"], 2)
        for file in ("passphrase", "recovery"):
            signed = self.succeed("sign", "-k", "keys/a.key", "--passphrase-file", file)
            self.assertEqual(signed.stdout, signature)

    def test_the_first_vault_in_format_2_opens(self):
        """It has a key under a retired master key, and a slot of each kind."""
        shutil.copytree(Path(__file__).parent / "fixtures", ".", dirs_exist_ok=True)
        self.assertEqual(set(self.slots().values()), {"passphrase", "recovery", "tpm"})
        exported = {
            self.succeed("export", key, "--unencrypted", "--passphrase-file", file).stdout
            for key in ("current.sealed", "retired.sealed")
            for file in ("passphrase", "recovery")
        }
        self.assertEqual(len(exported), 1)


if __name__ == "__main__":
    unittest.main()
