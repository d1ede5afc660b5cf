# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""By the time a command that handled secrets reports success, its memory holds none."""

import contextlib
import os
import subprocess
import time
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase
from memscan import Scanner
from support import run

WRITE_TO_STANDARD_ERROR = "1 0x2 "
OPEN = "257 "


@unittest.skipUnless(os.geteuid() == 0, "only root may read a process that forbids dumps")
class Leftovers(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()

    def full_pipe(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.set_blocking(writer, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writer, bytes(4096))
        os.set_blocking(writer, True)
        return writer

    def held_at(self, system_call, *arguments):
        """Starts the command with its passphrase on a pipe, and waits until that call blocks."""
        process = subprocess.Popen(
            [COMMAND, *arguments, "--passphrase-file", "-"],
            stdin=subprocess.PIPE,
            stderr=self.full_pipe(),
            env=self.vault.env,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        with process.stdin:
            process.stdin.write(self.vault.passphrase)
        for _ in range(30000):
            self.assertIsNone(process.poll())
            try:
                call = Path(f"/proc/{process.pid}/syscall").read_text()
            except PermissionError:
                self.skipTest("this machine forbids looking into a process")
            if call.startswith(system_call) and self.is_asleep(process.pid):
                return process.pid
            time.sleep(0.01)
        raise TimeoutError(call)

    def is_asleep(self, pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("S")

    def found_in(self, pid, vault=None, **keys):
        scanner = Scanner(vault=vault or self.vault.path, passphrase=self.vault.passphrase, **keys)
        return scanner.scan_process(pid).counts()

    def found_after(self, *arguments, **sources):
        return self.found_in(self.held_at(WRITE_TO_STANDARD_ERROR, *arguments), **sources)

    def test_control_secrets_in_use_are_found(self):
        os.mkfifo("never-written")
        pid = self.held_at(OPEN, "passwd", "--new-passphrase-file", "never-written")
        self.assertIn("master-key", self.found_in(pid))

    def test_init_and_passwd(self):
        self.assertEqual(self.found_after("init", "--vault=new", "--kdf-memory=1", vault="new"), {})
        before = self.vault.path.read_bytes()
        passwd = ["passwd", "--new-passphrase-file", self.vault.passphrase_file]
        self.assertEqual(self.found_after(*passwd), {})
        self.assertNotEqual(self.vault.path.read_bytes(), before)

    def test_import(self):
        """libcrypto frees copies of this format without wiping them."""
        clear = ["-inkey", "key.pem", "-nocerts", "-keypbe", "NONE", "-passout", "pass:"]
        self.write("key.p12", run("openssl", "pkcs12", "-export", *clear))
        self.assertEqual(
            self.found_after("import", "key.p12", "-o", "new", sealed_keys=["new"]), {}
        )

    def test_keygen(self):
        self.assertEqual(self.found_after("keygen", "-o", "new", sealed_keys=["new"]), {})

    def test_export(self):
        export = ["export", "key.sealed", "--unencrypted", "-o", "out"]
        self.assertEqual(self.found_after(*export, clear_keys=["out"]), {})


if __name__ == "__main__":
    unittest.main()
