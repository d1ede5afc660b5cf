# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A TPM's slot, on swtpm."""

import os
import signal
import tty
import unittest
from pathlib import Path

from command_case import COMMAND
from console import Console
from reader import VaultFile
from vault_case import VaultCase, needs_swtpm

ADD = ["slot", "add", "host", "--tpm", "--force"]
MEASUREMENT = "sha256=" + "ab" * 32


@needs_swtpm
class Tpm(VaultCase):
    def setUp(self):
        super().setUp()
        self.start_tpm()
        self.client = self.start_agent()

    def assert_unlocks(self, *options):
        self.succeed("unlock", *options, env=self.client)
        self.assert_signs(self.client)
        self.succeed("lock", env=self.client)

    def assert_refuses(self, cause):
        self.refuse(cause, "unlock", "--tpm", env=self.client)
        self.assertTrue(self.is_locked(self.client))

    def test_it_unlocks_after_a_reboot_and_a_rotation_and_opens_nothing_else(self):
        self.assert_refuses("no slot for this machine's TPM")
        self.succeed(*ADD)
        self.assertRegex(self.succeed("slot", "list").stdout, rb"host +tpm +PCR 7\n")
        self.assert_unlocks()
        self.start_tpm()
        self.succeed("rotate", "--tcti", "swtpm:path=absent")
        self.assert_unlocks("--tpm")
        self.assertEqual(self.tpm_tool("getcap", "handles-transient"), b"")
        for words in (["export", "keys/a.key"], ["slot", "add", "more", "--recovery"]):
            done = self.attempt(*words, env=self.client)
            self.assertRegex(done.stderr, "passphrase is needed")
            self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.refuse("last slot that a person can open", "slot", "remove", "default")
        self.succeed("slot", "remove", "host")
        self.assert_refuses("no slot for this machine's TPM")

    def test_it_refuses_once_pcr_7_has_changed_and_the_passphrase_is_asked_for(self):
        self.succeed(*ADD)
        self.tpm_tool("pcrextend", f"8:{MEASUREMENT}")
        self.assert_unlocks()
        self.tpm_tool("pcrextend", f"7:{MEASUREMENT}")
        self.assert_refuses('slot "host": .* a PCR has changed')
        console = Console([COMMAND, "unlock"], self.environment(self.client))
        self.addCleanup(console.close)
        self.assertEqual(console.prompt(), "Vault passphrase: ")
        console.type(self.vault.passphrase + b"\r")
        self.assertEqual(console.finish(), 0, console.screen)
        self.assertIn("a PCR has changed", console.screen)
        self.assert_signs(self.client)

    def test_a_silent_tpm_is_given_up_once_and_the_passphrase_is_asked_for(self):
        self.succeed(*ADD)
        self.succeed("slot", "add", "second", "--tpm", "--force")
        self.tpm.send_signal(signal.SIGSTOP)
        console = Console([COMMAND, "unlock", "--timeout", 1], self.environment(self.client))
        self.addCleanup(console.close)
        self.assertEqual(console.prompt(), "Vault passphrase: ")
        console.type(self.vault.passphrase + b"\r")
        self.assertEqual(console.finish(), 0, console.screen)
        self.assertIn("no answer within 1 s", console.screen)
        self.assert_signs(self.client)

    def test_so_is_a_silent_device(self):
        """A terminal stands for it, with only the answer to tpm2-tss's probe waiting there."""
        self.succeed(*ADD)
        ours, device = os.openpty()
        for descriptor in (ours, device):
            self.addCleanup(os.close, descriptor)
        tty.setraw(device)
        os.write(ours, bytes.fromhex("8001 00000014 00000000 0008") + bytes(8))
        unlock = ["unlock", "--tpm", "--timeout", 1, "--tcti", f"device:{os.ttyname(device)}"]
        self.refuse("no answer within 1 s", *unlock, env=self.client)

    def test_other_pcrs(self):
        self.succeed(*ADD, "--pcrs", "7,11")
        self.assert_unlocks()
        self.tpm_tool("pcrextend", f"11:{MEASUREMENT}")
        self.assert_refuses("a PCR has changed")

    def test_a_passphrase_that_is_given_comes_first(self):
        self.succeed(*ADD)
        self.refuse("wrong passphrase", "unlock", "--passphrase-file", "key.pem", env=self.client)

    def test_each_host_opens_its_own_slot(self):
        self.succeed(*ADD)
        self.start_tpm("another-tpm")
        self.assert_refuses("no slot for this machine's TPM")
        self.succeed("slot", "add", "second", "--tpm", "--force")
        self.assert_unlocks()
        self.start_tpm()
        self.tpm_tool("pcrextend", f"7:{MEASUREMENT}")
        self.assert_refuses('slot "host": .* a PCR has changed')
        self.tpm.kill()
        self.tpm.wait()
        self.assert_refuses("could not be reached")

    def test_a_tpm_without_sha_256_pcrs_is_refused(self):
        self.tpm_tool("pcrallocate", "sha1:all+sha256:none")
        self.tpm_tool("shutdown", "-c")
        self.start_tpm()
        self.refuse("SHA-256 PCRs are switched off", *ADD)

    @unittest.skipIf(os.path.exists("/sys/firmware/efi/efivars"), "this may have Secure Boot")
    def test_it_needs_force_without_secure_boot(self):
        self.refuse("without Secure Boot", *ADD[:-1], hint="--force")

    def test_a_recording_of_its_traffic_holds_no_secret(self):
        """The control is tpm2-tools, which unseals without encrypting."""
        self.vault.env["REGRSA_TCTI"] = "pcap:" + self.vault.env["REGRSA_TCTI"]
        self.vault.env["TCTI_PCAP_FILE"] = "traffic"
        self.vault.env["TSS2_LOG"] = "all+trace"
        self.assertEqual(len(self.succeed(*ADD).stderr.splitlines()), 1)
        self.assert_unlocks()
        traffic, vault = Path("traffic").read_bytes(), VaultFile("vault")
        self.assertEqual(traffic.count(vault.slots[1].data[-32:]), 3)  # made, and loaded twice
        secret = self.tpm_secret()
        keyring = vault.open_with_secret(vault.slots[1], secret)
        for value in (secret, keyring.master_key):
            self.assertFalse(any(value[start : start + 8] in traffic for start in range(25)))
        self.assertIn(secret, Path("traffic").read_bytes())


if __name__ == "__main__":
    unittest.main()
