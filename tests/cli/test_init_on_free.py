# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A passphrase that the kernel would keep a copy of is refused. The guests show what RAM holds."""

import json
import os
import platform
import sys
import unittest

from command_case import COMMAND, CommandCase
from console import Console
from mock_machine import MockMachine
from needs import needs_mounts

MODULE = {"dev/regrsa": ""}
WIPING = {"proc/cmdline": "ro init_on_free=1\n"}
BY_DEFAULT = {f"boot/config-{platform.release()}": "CONFIG_X=y\nCONFIG_INIT_ON_FREE_DEFAULT_ON=y\n"}
MOCK = {"LD_PRELOAD": os.environ["RR_MOCK_DEVICE"]}
WAYS_OUT = "init_on_free=1.*console"

CALL_LIBRARY = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).regrsa_unlock(None))"
UNSUPPORTED = 10


@needs_mounts
class InitOnFree(CommandCase):
    def on(self, files, **env):
        return {"under": MockMachine(self, files).enter, "env": MOCK | env}

    def at_terminal(self, files, *arguments, **env):
        env = self.environment(MOCK | env | {"REGRSA_PASSPHRASE_FILE": None})
        console = Console([*MockMachine(self, files).enter, COMMAND, *arguments], env)
        self.addCleanup(console.close)
        return console

    def assert_unlocks(self, console):
        self.assertEqual(console.prompt(), "Vault passphrase: ", console.screen)
        console.type(self.vault.passphrase + b"\n")
        self.assertEqual(console.finish(), 0, console.screen)
        self.assertIn("unlocked /dev/regrsa", console.screen)

    def test_it_reads_the_command_line_as_linux_does(self):
        cases = [
            ("ro", {}, False),
            ("init_on_free=1", {}, True),
            ('ro\tinit-on-free="on"', {}, True),
            ("init_on_free=1 init_on_free=off", {}, False),
            ("init_on_free=Y init_on_free=maybe", {}, True),
            ("ro -- init_on_free=1", {}, False),
            ('note="a init_on_free=1 b" x.init_on_free=1', {}, False),
            ("init_on_free=1 page_poison=1", {}, False),
            ("page_poison=on init_on_free=1 page_poison=0", {}, True),
            ("ro", BY_DEFAULT, True),
            ("init_on_free=0", BY_DEFAULT, False),
            ("page_poison=1", BY_DEFAULT, False),
        ]
        for line, built, wipes in cases:
            with self.subTest(line, built=bool(built)):
                machine = self.on({"proc/cmdline": f"{line}\n"} | built)
                status = json.loads(self.succeed("status", "--json", **machine).stdout)
                self.assertIs(status["init_on_free"], wipes)

    def test_a_file_or_a_pipe_is_refused_before_it_is_read(self):
        os.mkfifo("silent")  # opening it would never return
        for path in ("passphrase", "silent", "-"):
            unlock = ("unlock", "--passphrase-file", path)
            self.refuse("a file or a pipe", *unlock, hint=f"{WAYS_OUT}.*--force", **self.on(MODULE))

    def test_a_pseudo_terminal_is_refused_before_the_question(self):
        console = self.at_terminal(MODULE, "unlock")
        self.assertIsNone(console.prompt())
        self.assertEqual(console.finish(), 1)
        self.assertRegex(console.screen, f"pseudo-terminal.*\nhint: .*{WAYS_OUT}")

    def test_the_console_always_works(self):
        console = self.at_terminal(MODULE, "unlock", MOCK_CONSOLE="1")
        self.assert_unlocks(console)
        self.assertNotIn("warning", console.screen)

    def test_a_kernel_that_wipes_takes_every_way(self):
        self.assertNotIn("warning", self.succeed("unlock", **self.on(MODULE | WIPING)).stderr)
        self.assert_unlocks(self.at_terminal(MODULE | WIPING, "unlock"))

    def test_force_overrides_with_a_warning(self):
        said = self.succeed("unlock", "--force", **self.on(MODULE)).stderr
        self.assertRegex(said, "warning: .*init_on_free.*\n.*unlocked /dev/regrsa")
        self.assert_unlocks(self.at_terminal(MODULE, "unlock", "--force"))

    def test_the_library_refuses_a_file_too(self):
        def unlock(files, **env):
            machine = self.on(files, **env)
            call = [sys.executable, "-c", CALL_LIBRARY, os.environ["RR_LIBRARY"]]
            return self.attempt(under=machine["under"] + call, env=machine["env"]).returncode

        self.assertEqual(unlock(MODULE), UNSUPPORTED)
        self.assertEqual(unlock(MODULE | WIPING), 0)
        self.assertEqual(unlock(MODULE, REGRSA_INIT_ON_FREE="optional"), 0)

    def test_no_command_leaks_the_passphrase_of_an_unlocked_module(self):
        self.seal()
        vault_id = json.loads(self.succeed("status", "--json").stdout)["vault_id"]
        unlocked = self.on(MODULE, MOCK_VAULT_ID=vault_id)
        for command in (
            "import key.pem -o out --force",
            "keygen -o out",
            "export key.sealed --unencrypted",
            "passwd --new-passphrase-file passphrase",
            "rewrap key.sealed --to other",
            "sign -k key.sealed",
            "decrypt -k key.sealed",
            "doctor",
        ):
            with self.subTest(command):
                self.refuse("init_on_free", *command.split(), hint="--init-on-free", **unlocked)
        self.succeed("status", **unlocked)
        self.assertEqual(
            self.succeed("sign", "-k", "key.sealed", "--backend", "auto", **unlocked).stderr, ""
        )

        sign = ("sign", "-k", "key.sealed")
        self.assertIn("warning", self.succeed(*sign, "--init-on-free=optional", **unlocked).stderr)
        for machine in (self.on(MODULE), self.on(MODULE, MOCK_VAULT_ID="ab" * 16)):
            self.assertIn("warning", self.succeed(*sign, **machine).stderr)
        for machine in (self.on({}), self.on(MODULE | WIPING, MOCK_VAULT_ID=vault_id)):
            self.assertEqual(self.succeed(*sign, **machine).stderr, "")

    def test_a_clear_key_that_the_kernel_saw_gets_a_warning(self):
        self.seal()
        for command in ("import key.pem -o out --force", "export key.sealed --unencrypted"):
            for files, warns in ((MODULE, True), (MODULE | WIPING, False), ({}, False)):
                said = self.succeed(*command.split(), **self.on(files)).stderr
                self.assertEqual("the key may stay in RAM" in said, warns, said)


if __name__ == "__main__":
    unittest.main()
