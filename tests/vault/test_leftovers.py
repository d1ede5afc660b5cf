# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""By the time a command reports success, its memory holds none of a vault's secrets."""

import fcntl
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from command_case import COMMAND
from memscan import Scanner
from needs import needs_root
from reader import key_pair
from vault_case import VaultCase, needs_swtpm, wait_until

WRITE_TO_STANDARD_ERROR = "1 0x2 "
WRITE_TO_STANDARD_OUTPUT = "1 0x1 "
OPEN = "257 "


@needs_root
class Leftovers(VaultCase):
    def setUp(self):
        super().setUp()
        shutil.copy("vault", "first-vault")

    def is_in(self, pid, system_call):
        try:
            call = Path(f"/proc/{pid}/syscall").read_text()
        except PermissionError:
            self.skipTest("this machine forbids looking into a process")
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        self.assertNotEqual(state, "Z")
        return call.startswith(system_call) and state == "S"

    def held(self, *arguments, at=WRITE_TO_STANDARD_ERROR, room=0, **options):
        """Starts the command, which blocks once it has written `room` bytes of messages."""
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ) - room))
        options.setdefault("stdout", subprocess.DEVNULL)
        process = self.start([COMMAND, *arguments], stderr=writer, **options)
        wait_until(lambda: self.is_in(process.pid, at), "the command")
        return process.pid

    def found_in(self, pid, **more):
        keyring = self.keyring()
        scanner = Scanner(
            vault="first-vault", passphrase=self.vault.passphrase, clear_keys=["key.pem"]
        )
        secrets = [("slot-private-key", key_pair(keyring.slot_secret)[1]), *more.items()]
        secrets += [("slot-public-key", key) for key in keyring.public_keys]
        scanner.secrets += "".join(f"bytes {name} {value.hex()}\n" for name, value in secrets)
        scanner.secrets += f"aes-key new-master-key {keyring.master_key.hex()}\n"
        return set(scanner.scan_process(pid).counts())

    def test_control_secrets_in_use_are_found(self):
        self.add_recovery_key()
        self.succeed("rotate")
        os.mkfifo("never-written")
        pid = self.held("slot", "add", "new", "--new-passphrase-file", "never-written", at=OPEN)
        self.assertLessEqual(
            {"master-key", "new-master-key", "slot-public-key"}, self.found_in(pid)
        )

    def test_a_recovery_key(self):
        with open("recovery", "wb") as output:
            pid = self.held("slot", "add", "recovery", "--recovery", stdout=output)
        text = Path("recovery").read_bytes().strip()
        number = bytes.fromhex(text.decode().replace("-", ""))
        more = {"text": text, "number": number, "secret": self.keyring("recovery").slot_secret}
        self.assertEqual(self.found_in(pid, **more), set())
        self.add_passphrase("bob")
        pid = self.held("slot", "remove", "bob", "--passphrase-file", "recovery")
        self.assertEqual(self.found_in(pid, **more), set())

    def test_rotate(self):
        self.start_unlocked_agent()
        listing = (
            'regrsa: the new master key will be encrypted to the slot "default" (passphrase)\n'
        )
        pid = self.held("rotate", room=len(listing))
        self.assertEqual(len(self.keyring().by_id), 2)
        self.assertEqual(self.found_in(pid), set())

    def test_both_ends_of_a_remote_unlock(self):
        """The receiver is kept from saying that it is done, and so the sender reports a failure."""
        client = self.start_agent()
        os.mkfifo("offer")
        os.mkfifo("answer")
        with open("offer", "r+b", 0) as offer, open("answer", "r+b", 0) as answer:
            receiver = self.start(
                [COMMAND, "unlock", "--receive"], client, stdin=answer, stdout=offer
            )
            line = offer.readline()
            os.write(offer.fileno(), bytes(fcntl.fcntl(offer, fcntl.F_GETPIPE_SZ)))
            rsh = f"sh -c 'echo {line.decode().strip()}; head -n 1 >answer'"
            sender = self.held("unlock", "--host", "web", "--rsh", rsh)
            wait_until(lambda: self.is_in(receiver.pid, WRITE_TO_STANDARD_OUTPUT), "the receiver")
            self.assert_signs(client)
            self.assertEqual((self.found_in(sender), self.found_in(receiver.pid)), (set(), set()))

    @needs_swtpm
    def test_the_tpm(self):
        self.start_tpm()
        enrolling = self.held("slot", "add", "host", "--tpm", "--force")
        unlocking = self.held("unlock", env=self.start_agent())
        secret = self.tpm_secret()
        for pid in (enrolling, unlocking):
            self.assertEqual(self.found_in(pid, secret=secret, key=key_pair(secret)[1]), set())


if __name__ == "__main__":
    unittest.main()
