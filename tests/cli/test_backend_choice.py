# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The backend "auto" never steps down from what the machine and its regrsa.conf were set up for."""

import json
import unittest
from pathlib import Path

from command_case import CommandCase
from mock_machine import MockMachine
from needs import needs_mounts

AUTO = {"REGRSA_BACKEND": None}
FROM_CONF = AUTO | {"REGRSA_VAULT": None, "REGRSA_PASSPHRASE_FILE": None}
CONF = "etc/regrsa/regrsa.conf"
AT_BOOT = "modules-load.d/regrsa.conf"
SIGN = ("sign", "-k", "key.sealed")


@needs_mounts
class Auto(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()
        self.conf = f"vault = {self.vault.path}\npassphrase-file = {self.vault.passphrase_file}\n"

    def assert_only_on_request(self, cause, machine, env):
        """Everything that the process backend needs is at hand, and yet it is not taken."""
        for command in (SIGN, ["status"]):
            self.refuse(cause, *command, under=machine.enter, env=env)
        self.succeed(*SIGN, "--backend", "process", under=machine.enter, env=env)

    def assert_needs_device(self, cause, machine):
        self.assert_only_on_request(f"/dev/regrsa: {cause}", machine, AUTO)
        self.refuse(f"/dev/regrsa: {cause}", "agent", "--socket=s", under=machine.enter, env=AUTO)

    def test_a_machine_with_neither_takes_the_process_backend(self):
        machine = MockMachine(self, {CONF: self.conf})
        self.assertEqual(self.succeed(*SIGN, under=machine.enter, env=FROM_CONF).stderr, "")

    def test_a_hidden_device(self):
        machine = MockMachine(self, {"sys/class/misc/regrsa/dev": "10:1\n"})
        self.assert_needs_device("the module is loaded, but the device is hidden", machine)
        status = json.loads(self.succeed("status", "--json", under=machine.enter).stdout)
        self.assertIs(status["device_hidden"], True)

    def test_a_device_that_udev_has_yet_to_open_up(self):
        machine = MockMachine(self, {"dev/regrsa": ""})
        (machine.root / "dev/regrsa").chmod(0)
        self.assert_needs_device("permission denied", machine)

    def test_a_module_that_should_have_loaded(self):
        machine = MockMachine(self, {f"etc/{AT_BOOT}": "regrsa\n"})
        self.assert_needs_device("the module is not loaded, though", machine)

    @unittest.skipUnless(Path("/usr/lib/modules-load.d").exists(), "needs /usr/lib/modules-load.d")
    def test_the_packages_file_counts_unless_it_is_masked(self):
        packaged = {f"usr/lib/{AT_BOOT}": "regrsa\n"}
        self.assert_needs_device("the module is not loaded, though", MockMachine(self, packaged))
        masked = MockMachine(self, packaged | {f"etc/{AT_BOOT}": ""})
        self.succeed(*SIGN, under=masked.enter, env=AUTO)

    def test_an_agent_that_is_away(self):
        named = MockMachine(self, {CONF: f"{self.conf}socket = /run/away.sock\n"})
        self.assert_only_on_request("/run/away.sock", named, FROM_CONF)
        default = MockMachine(self, {CONF: self.conf})
        (default.root / "run/regrsa").mkdir()
        self.assert_only_on_request("/run/regrsa/agent.sock", default, FROM_CONF)

    def test_lock_refuses_an_unknown_backend(self):
        self.refuse("unknown backend", "lock", env={"REGRSA_BACKEND": "cloud"})


@needs_mounts
class ConfFile(CommandCase):
    def test_no_command_ignores_a_bad_line(self):
        self.seal()
        machine = MockMachine(self, {CONF: "keys = /k\nbackend agent\n"})
        for command in (
            "init --vault new",
            "import key.pem -o out",
            "keygen -o out",
            "list",
            "show web",
            "sign -k key.sealed",
            "export key.sealed",
            "passwd",
            "rewrap key.sealed --to vault",
            "rewrap --to vault",
            "status",
            "unlock",
            "lock",
            "agent",
            "speed",
            "openssl-config",
        ):
            with self.subTest(command):
                self.refuse(f'{CONF}": line 2', *command.split(), under=machine.enter)

    def test_what_cannot_be_read_is_not_absent(self):
        for closed in (CONF, "etc/regrsa"):
            machine = MockMachine(self, {CONF: "backend = agent\n"})
            (machine.root / closed).chmod(0)
            self.refuse(f"{CONF}.*Permission denied", "status", hint="let", under=machine.enter)
        machine = MockMachine(self)
        (machine.root / "etc/regrsa").mkdir()
        (machine.root / CONF).symlink_to("/not/mounted/yet")
        self.refuse(f"{CONF}.*No such file", "status", under=machine.enter)

    def test_init_leaves_the_directory_open_whatever_the_umask(self):
        machine = MockMachine(self)
        self.succeed(
            "init", "--kdf-memory=1", under=machine.enter, env={"REGRSA_VAULT": None}, umask=0o077
        )
        self.assertEqual((machine.root / "etc/regrsa").stat().st_mode & 0o777, 0o755)
        self.assertEqual((machine.root / "etc/regrsa/vault").stat().st_mode & 0o777, 0o600)


if __name__ == "__main__":
    unittest.main()
