# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A new master key: who can open it, what becomes of the keys, and what clients see meanwhile."""

import ctypes
import json
import os
import shutil
import threading
import time
import unittest

from key_secrets import read_armoured
from needs import needs_root
from reader import VaultFile, open_box
from support import count, run
from vault_case import AS_NOBODY, BITS, NOBODY, VaultCase, wait_until

LOCKED, WRONG_VAULT = 16, 14

library = ctypes.CDLL(os.environ["RR_LIBRARY"])
library.regrsa_error_detail.restype = ctypes.c_char_p


def vault_of(key):
    return read_armoured(key)[32:48]


class Rotation(VaultCase):
    def test_every_slot_opens_the_moved_keys_and_is_listed_first(self):
        files = ["passphrase", self.add_passphrase("bob"), self.add_recovery_key()]
        shutil.copy("keys/a.key", "elsewhere.key")
        before = self.keyring()
        done = self.succeed("rotate", "elsewhere.key", "--passphrase-file", "bob")
        self.assertRegex(done.stderr, r'(?s)"default".*"bob".*"recovery".*make a new backup')
        self.assertNotEqual(self.keyring().master_key, before.master_key)
        for key in ("keys/a.key", "elsewhere.key"):
            self.assertEqual(vault_of(key), VaultFile("vault").id)
        for file in files:
            self.assert_exports(file)
        self.assert_signs()

    def test_a_former_holder_opens_nothing_new_even_with_an_old_copy(self):
        self.add_passphrase("bob")
        self.add_passphrase("carol")
        shutil.copy("vault", "old")
        self.succeed("slot", "remove", "bob")
        new = ["--new-passphrase-file", self.write("new", b"carol's new one")]
        self.succeed("passwd", "--passphrase-file", "carol", *new)
        export = ["export", "keys/a.key", "--unencrypted", "--vault", "old", "--passphrase-file"]
        self.succeed(*export, "bob")
        self.succeed("rotate")
        for file in ("bob", "carol"):
            self.refuse("newer master key", *export, file)
            self.assert_shut_out(file)
            known = self.keyring(file, "old")
            self.assertNotEqual(known.master_key, self.keyring().master_key)
            for slot in VaultFile("vault").slots:
                self.assertIsNone(open_box(slot.box, known.slot_secret))

    def test_a_missed_key_exports_and_says_how_to_move_it(self):
        for name in ("first", "second"):
            shutil.copy("keys/a.key", name)
            self.succeed("rotate")
        self.add_recovery_key()
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        for name in ("first", "second"):
            self.assert_exports("recovery", name)
            self.refuse("a rotation has retired", "sign", "-k", name, hint="regrsa rewrap")
        moved = json.loads(self.succeed("rewrap", "first", "--json").stdout)["moved"]
        self.assertEqual(moved, ["first"])
        self.assert_signs(key="first")
        self.succeed("rewrap", "second", "--to", "other", "--new-passphrase-file", "passphrase")
        self.assert_signs({"REGRSA_VAULT": "other"}, "second")

    def test_copies_that_were_each_rotated_are_different_vaults(self):
        shutil.copy("vault", "copy")
        shutil.copy("vault", "unrotated")
        shutil.copytree("keys", "copied-keys")
        self.succeed("rotate")
        self.succeed("rotate", "--vault", "copy", "--keys", "copied-keys")
        self.refuse("rotated separately", "export", "copied-keys/a.key", "--unencrypted")
        self.refuse("rotated separately", "sign", "-k", "copied-keys/a.key")
        self.assertIn(b"rotated separately", self.attempt("rewrap", "copied-keys").stdout)
        self.refuse("a copy of it", "rewrap", "--to", "unrotated")

    def test_backups_stay_as_they_are_unless_they_are_named(self):
        backups = ["a.key~", "a.key.bak", "a.OLD", "a.key-orig", "a.pem.2026-01-31"]
        backups += ["backup/a.key", "Backups-2026/sites/a.key", "sites.bak/a.key"]
        in_use = ["backup.key", "a.old.key", "a.key.pem", "bold/a.key", "b.old", "old/a.key"]
        for name in backups + in_use:
            os.makedirs(os.path.dirname(f"keys/{name}"), exist_ok=True)
            shutil.copy("keys/a.key", f"keys/{name}")
        os.symlink("b.old", "keys/z.key")
        os.symlink("old", "keys/present")
        shutil.copy("vault", "keys/vault.bak")
        os.rename("vault", "keys/vault")
        os.symlink("keys/vault", "vault")
        done = self.attempt("rotate", "--json", "--keys", "keys")
        facts = json.loads(done.stdout)
        self.assertEqual((done.returncode, len(facts["moved"])), (1, 1 + len(in_use)))
        self.assertCountEqual(facts["not_moved"], [f"keys/{name}" for name in backups])
        for path in facts["not_moved"]:
            self.assertIn("backup", facts["reasons"][path])
            self.assert_exports("passphrase", path, "--vault", "keys/vault.bak")
        self.assert_exports("passphrase", "keys/a.key.bak")
        self.succeed("rewrap", "keys", *(f"keys/{name.split('/')[0]}" for name in backups))
        self.assertEqual({vault_of(f"keys/{name}") for name in backups}, {VaultFile("vault").id})

    def test_nothing_changes_if_a_path_or_the_passphrase_is_wrong(self):
        self.refuse('cannot find "absent"', "rotate", "absent")
        self.refuse('cannot find "absent"', "rotate", "--keys", "absent")
        before = self.files()
        self.assertEqual(self.attempt("rotate", "--passphrase-file", "key.pem").returncode, 1)
        self.assertEqual(self.files(), before)

    def test_a_key_that_cannot_move_fails_the_command_and_the_others_move(self):
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.succeed("import", "key.pem", "--vault", "other", "-o", "keys/foreign.key")
        done = self.attempt("rotate")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, rb"foreign.key: .*another vault")
        self.assertRegex(done.stderr, "(?s)make a new backup.*1 of 2 files was not moved")
        self.assert_signs()


class Backend(VaultCase):
    def test_an_unlocked_agent_is_switched(self):
        client = self.start_unlocked_agent()
        shutil.copy("keys/a.key", "missed")
        self.assertIn("gave the new master key to the agent", self.succeed("rotate").stderr)
        self.assert_signs(client)
        self.refuse("a rotation has retired", "sign", "-k", "missed", env=client)

    def test_a_rotated_vault_is_not_called_another(self):
        client = self.start_unlocked_agent()
        for name in ("old", "diverged"):
            shutil.copy("vault", name)
        os.mkdir("none")
        self.succeed("rotate", "--keys", "none", "--socket", "absent")
        self.succeed("rotate", "--keys", "none", "--vault", "diverged")

        def assert_explained(vault, cause, hint):
            env = client | {"REGRSA_VAULT": vault, "REGRSA_PASSPHRASE_FILE": "passphrase"}
            self.refuse(cause, "unlock", env=env, hint=hint)
            self.assertIn(cause, self.succeed("status", env=env).stderr)
            self.assertIn(cause, self.attempt("doctor", env=env).stdout.decode())

        assert_explained("vault", "a retired master key", "regrsa rewrap")
        self.succeed("rewrap")
        assert_explained("old", "a newer master key", "last rotation")
        assert_explained("diverged", "rotated separately", "regrsa lock")

    def test_an_old_copy_of_the_vault_is_not_rotated(self):
        self.start_unlocked_agent()
        shutil.copy("vault", "old")
        self.succeed("rotate")
        os.replace("old", "vault")
        self.refuse("old copy of the vault: a key is sealed", "rotate", "--socket", "absent")
        os.remove("keys/a.key")
        self.refuse("old copy of the vault: the backend", "rotate")

    def test_a_rehearsal_on_a_copy_leaves_the_agent_alone(self):
        client = self.start_unlocked_agent()
        shutil.copytree("keys", "copy")
        shutil.copy("vault", "copy")
        lines = (f"{name} = {os.path.abspath(name)}\n" for name in ("vault", "keys"))
        conf = self.write("conf", "".join(lines).encode())
        by_variable = {"REGRSA_CONF": conf, "REGRSA_VAULT": "copy/vault", "REGRSA_KEYS": None}
        for command in ("rotate", "rewrap"):
            self.refuse("only a copy", command, "--vault", "copy/vault", hint="--keys")
            self.refuse("only a copy", command, env=by_variable, hint="--keys")
        self.succeed("rotate", "--vault", "copy/vault", "--keys", "copy")
        self.assert_signs(client)

    def test_the_agent_keeps_its_key_until_a_sealed_key_has_moved(self):
        client = self.start_unlocked_agent()
        os.rename("keys/a.key", "elsewhere")
        self.assertIn("no sealed key was found", self.succeed("rotate").stderr)
        self.assert_signs(client, "elsewhere")
        self.succeed("rewrap", "elsewhere")
        self.succeed("rewrap")
        self.assert_signs(client, "elsewhere")

    @needs_root
    def test_an_agent_that_cannot_be_reached_stops_the_rotation(self):
        self.start_unlocked_agent()
        run("chown", "-R", NOBODY, ".")
        os.chown("agent.sock", 0, 0)
        agent = {"REGRSA_BACKEND": "agent"}
        self.refuse("", "rotate", env=agent, under=AS_NOBODY, hint="may be unlocked with this")

    def test_an_agent_that_is_locked_or_has_another_vault_is_left_alone(self):
        client = self.start_agent()
        self.succeed("rotate")
        self.assertTrue(self.is_locked(client))
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.succeed("import", "key.pem", "--vault", "other", "-o", "foreign.key")
        self.succeed("unlock", "--vault", "other", "--backend", "agent")
        self.succeed("rotate")
        self.assert_signs(client, "foreign.key")

    def test_rewrap_brings_a_host_to_a_vault_that_was_rotated_elsewhere(self):
        client = self.start_unlocked_agent()
        shutil.copy("keys/a.key", "single")
        os.mkdir("no-keys")
        self.succeed("rotate", "--keys", "no-keys", "--socket", "absent")
        self.succeed("rewrap", "single")
        self.assert_signs(client)
        self.refuse("newer master key", "sign", "-k", "single", env=client, hint="rewrap")
        self.succeed("rewrap")
        self.assert_signs(client)
        self.assert_signs(client, "single")

    @needs_root
    def test_a_user_who_may_not_switch_the_agent_cannot_rotate(self):
        client = self.start_unlocked_agent()
        run("chown", "-R", NOBODY, ".")
        before = self.files()
        done = self.attempt("rotate", under=AS_NOBODY)
        self.assertIn("you may not switch it", done.stderr)
        self.assertEqual((done.returncode, self.files()), (1, before))
        self.assert_signs(client)


class Program:
    """A server that has the library, and signs with the key until it reloads."""

    def __init__(self, case, **settings):
        numbers = {"vault": 1, "passphrase": 2, "backend": 3, "socket": 5}
        self.config, self.vault, self.key = (ctypes.c_void_p() for _ in range(3))
        library.regrsa_config_new(ctypes.byref(self.config))
        for name, value in settings.items():
            case.assertEqual(library.regrsa_config_set(self.config, numbers[name], value), 0)
        case.addCleanup(library.regrsa_config_free, self.config)
        case.addCleanup(self.close)

    def close(self):
        library.regrsa_key_free(self.key)
        library.regrsa_vault_close(self.vault)

    def reload(self):
        """As nginx does, it keeps what it had until the new key has loaded."""
        vault, key = ctypes.c_void_p(), ctypes.c_void_p()
        status = library.regrsa_vault_open_shared(ctypes.byref(vault), self.config)
        status = status or library.regrsa_key_load_file(vault, ctypes.byref(key), b"keys/a.key")
        if status:
            library.regrsa_vault_close(vault)
        else:
            self.close()
            self.vault, self.key = vault, key
        return status

    def sign(self):
        size, output = ctypes.c_size_t(BITS // 8), ctypes.create_string_buffer(BITS // 8)
        status = library.regrsa_private_raw(self.key, output, size, b"\1" * size.value, size)
        return status or output.raw


class Clients(VaultCase):
    def test_a_program_on_the_process_backend_signs_throughout_and_after_a_reload(self):
        program = Program(self, vault=b"vault", passphrase=b"passphrase", backend=b"process")
        self.assertEqual(program.reload(), 0)
        expected = program.sign()
        self.assertIsInstance(expected, bytes)
        self.succeed("rotate")
        self.assertEqual(program.sign(), expected)
        self.assertEqual(program.reload(), 0, library.regrsa_error_detail())
        self.assertEqual(program.sign(), expected)

    def test_under_load_clients_get_right_results_or_a_clear_error(self):
        socket = self.start_unlocked_agent()["REGRSA_SOCKET"].encode()
        for number in range(count(9, 99)):
            shutil.copy("keys/a.key", f"keys/{number}.key")
        programs = [Program(self, backend=b"agent", socket=socket) for _ in range(2)]
        self.assertEqual([program.reload() for program in programs], [0, 0])
        expected = programs[0].sign()
        self.assertIsInstance(expected, bytes)
        results, stop = [[], []], threading.Event()

        def serve(program, log):
            while not stop.wait(0.001):
                log.append((time.monotonic(), program.sign()))
                if log[-1][1] != expected:
                    program.reload()

        pairs = zip(programs, results, strict=True)
        threads = [threading.Thread(target=serve, args=pair) for pair in pairs]
        for thread in threads:
            thread.start()
            self.addCleanup(thread.join)
        self.addCleanup(stop.set)
        for _ in range(count(1, 10)):
            self.succeed("rotate")
            ended = time.monotonic()
            wait_until(
                lambda ended=ended: all(
                    log and log[-1][0] > ended and log[-1][1] == expected for log in results
                ),
                "signatures after the rotation",
            )
        stop.set()
        gaps = []
        for log in results:
            outcomes = {result for _, result in log}
            self.assertLessEqual(outcomes, {expected, LOCKED, WRONG_VAULT})
            self.assertGreater(len(outcomes), 1)
            good = [index for index, (_, result) in enumerate(log) if result == expected]
            neighbours = zip(good, good[1:], strict=False)
            gaps += [log[b][0] - log[a][0] for a, b in neighbours if b > a + 1]
        gaps.sort()
        if gaps:
            median, longest = gaps[len(gaps) // 2] * 1000, gaps[-1] * 1000
            print(f"{len(gaps)} gaps in signing: median {median:.1f} ms, longest {longest:.1f} ms")


if __name__ == "__main__":
    unittest.main()
