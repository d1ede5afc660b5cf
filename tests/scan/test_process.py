# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Scans a process that signs under a stream of signals. $REGRSA_ENGINE names the engine."""

import os
import random
import secrets
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import key_secrets
from memscan import Scanner

FULL = os.environ.get("REGRSA_TEST_FULL") == "1"
SCANS = 200 if FULL else 6
SIZES = (2048, 3072, 4096)
SKIPPED = 77


class Key:
    """A fresh key, clear and sealed, with an input and a scanner for both."""

    def __init__(self, directory, bits, passphrase):
        self.clear, self.sealed = directory / f"{bits}.pem", directory / f"{bits}.sealed"
        key_secrets.openssl("genrsa", "-out", self.clear, str(bits))
        regrsa("import", self.clear, "-o", self.sealed)
        value = random.Random(bits).getrandbits(bits - 1)
        p, q, d = key_secrets.read_clear_key(self.clear)
        self.input, self.result = f"{value:0{bits // 4}x}", pow(value, d, p * q)
        self.scanner = Scanner(
            sealed_keys=[self.sealed],
            vault=os.environ["REGRSA_VAULT"],
            passphrase=passphrase,
            inputs=[value],
        )


def regrsa(*args):
    subprocess.run([os.environ["RR_CLI"], *args], check=True, capture_output=True)


class ProcessScanTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        directory = Path(scratch.name)
        passphrase = secrets.token_urlsafe(24).encode()
        (directory / "passphrase").write_bytes(passphrase + b"\n")
        os.environ["REGRSA_BACKEND"] = "process"
        os.environ["REGRSA_VAULT"] = str(directory / "vault")
        os.environ["REGRSA_PASSPHRASE_FILE"] = str(directory / "passphrase")
        regrsa("init", "--kdf-memory", "1")
        cls.keys = {bits: Key(directory, bits, passphrase) for bits in SIZES}

    def scans(self, key, library="regrsa", option=None, program="RR_SIGNER"):
        """Scans a signer SCANS times, by turns running and stopped."""
        path = key.sealed if library == "regrsa" else key.clear
        command = [os.environ[program], library, path, key.input, *filter(None, [option])]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as signer:
            greeting = signer.stdout.readline()
            if not greeting and signer.wait() == SKIPPED:
                self.skipTest("this kernel has no seccomp filters")
            result, self.has_memfd_secret = (int(field, 16) for field in greeting.split())
            self.assertEqual(result, key.result)
            scans = []
            for number in range(SCANS):
                time.sleep(0.01)
                signer.send_signal(signal.SIGSTOP if number % 2 else signal.SIGCONT)
                try:
                    scans.append(key.scanner.scan_process(signer.pid))
                finally:
                    signer.send_signal(signal.SIGCONT)
            rounds, signals = map(int, signer.communicate()[0].split())
        self.assertGreater(min(rounds, signals), 0)
        print(f"\n{path.name}: {SCANS} scans of {scans[-1].bytes_read >> 20} MiB,", end=" ")
        print(f"{sum(len(scan.hits) for scan in scans)} hits, {signals} signals", flush=True)
        return scans

    def found(self, *args, **options):
        scans = self.scans(*args, **options)
        return {hit.secret for scan in scans for hit in scan.hits}

    def test_nothing_is_found_with_memfd_secret(self):
        for key in self.keys.values():
            scans = self.scans(key)
            if not self.has_memfd_secret:
                self.skipTest("this kernel has no memfd_secret")
            self.assertEqual([hit for scan in scans for hit in scan.hits], [])
            self.assertTrue(any(scan.nonces for scan in scans), "no operation was caught")

    def test_only_the_master_key_is_found_without_memfd_secret(self):
        for key in self.keys.values():
            for scan in self.scans(key, option="no-memfd-secret"):
                self.assertEqual(scan.counts(), {"master-key": 4})
                addresses = [hit.address for hit in scan.hits]
                self.assertEqual(max(addresses) - min(addresses), 24, "not one whole copy")

    def test_control_openssl_is_found(self):
        found = self.found(self.keys[2048], library="openssl")
        self.assertLessEqual({"p", "q", "d", "dp", "dq", "qinv"}, found)

    def test_control_planted_spill_is_found(self):
        self.assertTrue({"p", "q"} & self.found(self.keys[2048], program="RR_SPILLING_SIGNER"))

    def test_control_unblocked_signals_spill_the_registers(self):
        self.assertTrue({"p", "q"} & self.found(self.keys[2048], option="no-signal-mask"))


if __name__ == "__main__":
    if subprocess.run([os.environ["RR_SIGNER"], "check-engine"]).returncode == SKIPPED:
        sys.exit(SKIPPED)
    unittest.main()
