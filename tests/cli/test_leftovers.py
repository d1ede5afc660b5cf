# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""By the time a command that handled secrets reports success or dies, its memory holds none."""

import contextlib
import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase
from memscan import Scanner
from needs import needs_strace
from support import run

WRITE_TO_STANDARD_ERROR = "1 0x2 "
WRITE_TO_STANDARD_OUTPUT = "1 0x1 "
EXIT_GROUP = "231 "
OPEN = "257 "
TGKILL = "234 "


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

    def held_at(self, system_call, *arguments, under=()):
        """Starts the command with its passphrase on a pipe, and waits until that call blocks."""
        process = subprocess.Popen(
            [*under, COMMAND, *arguments, "--passphrase-file", "-"],
            stdin=subprocess.PIPE,
            stdout=self.full_pipe(),
            stderr=self.full_pipe(),
            env=self.vault.env,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        with process.stdin:
            process.stdin.write(self.vault.passphrase)
        self.wait_for(process.pid, system_call, state="S")
        return process.pid

    def wait_for(self, pid, system_call, state):
        for _ in range(30000):
            self.assertNotEqual(self.state_of(pid), "Z")
            try:
                call = Path(f"/proc/{pid}/syscall").read_text()
            except PermissionError:
                self.skipTest("this machine forbids looking into a process")
            if call.startswith(system_call) and self.state_of(pid) == state:
                return
            time.sleep(0.01)
        raise TimeoutError(call)

    def state_of(self, pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]

    def found_in(self, pid, vault=None, **keys):
        scanner = Scanner(vault=vault or self.vault.path, passphrase=self.vault.passphrase, **keys)
        return scanner.scan_process(pid).counts()

    def heap_of(self, pid):
        bounds = re.search(r"(\w+)-(\w+) .*\[heap]", Path(f"/proc/{pid}/maps").read_text())
        start, end = (int(bound, 16) for bound in bounds.groups())
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), end - start, start)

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

    def test_a_clear_key_in_the_wrong_place(self):
        # Otherwise free() hands a large buffer back to the kernel, out of the scan's sight.
        self.vault.env["GLIBC_TUNABLES"] = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=-1"
        self.write("site.pem", Path("key.pem").read_bytes())
        lines = Path("key.pem").read_bytes().splitlines()[8:-2]  # those past the public half
        self.succeed("init", "--vault=new", "--kdf-memory=1")
        for command in (
            "export key.sealed --vault key.pem",
            "rewrap key.pem --to new",
            "import site.pem -fo site.pem",
        ):
            with self.subTest(command):
                pid = self.held_at(WRITE_TO_STANDARD_ERROR, *command.split())
                heap = self.heap_of(pid)
                self.assertIn(b"key.pem" if "key.pem" in command else b"site.pem", heap)
                self.assertEqual([line for line in lines if line in heap], [])

    def test_keygen(self):
        self.assertEqual(self.found_after("keygen", "-o", "new", sealed_keys=["new"]), {})

    def test_export(self):
        export = ["export", "key.sealed", "--unencrypted", "-o", "out"]
        self.assertEqual(self.found_after(*export, clear_keys=["out"]), {})

    @needs_strace
    def test_in_place(self):
        """These report while the vault is open, so strace holds them as they exit."""
        self.write("site", Path("key.pem").read_bytes())
        self.vault.env["GLIBC_TUNABLES"] = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=-1"
        os.chmod("site", 0o600)
        run("ssh-keygen", "-q", "-p", "-N", "", "-f", "site")  # which gives it OpenSSH's format
        holder = ["strace", "-D", "-o", "trace", "-e", "inject=exit_group:delay_enter=300s"]
        for command in ("import", "export"):
            words = [*holder, COMMAND, command, "--in-place", "--force", "site"]
            process = subprocess.Popen(words, env=self.vault.env, stderr=subprocess.DEVNULL)
            self.addCleanup(process.wait)
            self.wait_for(process.pid, EXIT_GROUP, state="t")
            self.end_tracer_later(process.pid)
            self.assertIn(
                b"SEALED" if command == "import" else b"OPENSSH", Path("site").read_bytes()
            )
            self.assertEqual(self.found_in(process.pid, clear_keys=["key.pem"]), {})

    def end_tracer_later(self, pid):
        tracer = re.search(r"TracerPid:\s+([1-9]\d*)", Path(f"/proc/{pid}/status").read_text())
        self.addCleanup(os.kill, int(tracer[1]), signal.SIGKILL)

    def test_rewrap(self):
        """Its report goes to standard output, so it is held there."""
        self.succeed("init", "--vault=new", "--kdf-memory=1")
        rewrap = ["rewrap", "key.sealed", "--to=new", "--new-passphrase-file=passphrase"]
        pid = self.held_at(WRITE_TO_STANDARD_OUTPUT, *rewrap)
        self.assertEqual(self.found_in(pid, clear_keys=["key.pem"]), {})
        self.assertEqual(self.found_in(pid, vault="new", sealed_keys=["key.sealed"]), {})

    @needs_strace
    def test_a_signal_wipes_before_it_ends_the_command(self):
        """strace holds the command in the call with which it raises the signal again."""
        os.mkfifo("never-written")
        holder = ["strace", "-D", "-o", "trace", "-e", "inject=tgkill:delay_enter=300s"]
        export = ["export", "key.sealed", "--export-passphrase-file", "never-written"]
        pid = self.held_at(OPEN, *export, under=holder)
        self.end_tracer_later(pid)
        self.assertLessEqual({"master-key", "p"}, set(self.found_in(pid, clear_keys=["key.pem"])))
        os.kill(pid, signal.SIGTERM)
        self.wait_for(pid, TGKILL, state="t")
        self.assertEqual(self.found_in(pid, clear_keys=["key.pem"]), {})


if __name__ == "__main__":
    unittest.main()
