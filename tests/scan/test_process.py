# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Scans a process that signs under a stream of signals. $REGRSA_ENGINE names the engine."""

import os
import random
import signal
import subprocess
import sys
import time
import unittest

import key_secrets
from memscan import Scanner
from support import SKIPPED, Vault, count

SCANS = count(6, 200)
SIZES = (2048, 3072, 4096)


class Key:
    """A fresh key, clear and sealed, with an input and a scanner for both."""

    def __init__(self, vault, bits):
        self.clear, self.sealed = vault.new_key(str(bits), bits)
        value = random.Random(bits).getrandbits(bits - 1)
        p, q, d = key_secrets.read_clear_key(self.clear)
        self.input, self.result = f"{value:0{bits // 4}x}", pow(value, d, p * q)
        self.scanner = Scanner(
            sealed_keys=[self.sealed], vault=vault.path, passphrase=vault.passphrase, inputs=[value]
        )


class ProcessScanTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.vault = Vault()
        cls.addClassCleanup(cls.vault.close)
        cls.keys = {bits: Key(cls.vault, bits) for bits in SIZES}

    def scans(self, key, library="regrsa", option=None, program="RR_SIGNER"):
        """Scans a signer SCANS times, by turns running and stopped."""
        path = key.sealed if library == "regrsa" else key.clear
        command = [os.environ[program], library, path, key.input, *filter(None, [option])]
        pipe = subprocess.PIPE
        env = self.vault.env | {"REGRSA_CORE_DUMPS": "allow"}  # or only root could scan it
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe) as signer:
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

    if os.environ.get("REGRSA_ENGINE") == "fma":

        def test_control_planted_spill_of_doubles_is_found(self):
            for key in self.keys.values():
                scans = self.scans(key, program="RR_SPILLING_SIGNER")
                found = {hit.secret for scan in scans for hit in scan.hits if hit.form == "double"}
                self.assertTrue({"p", "q"} & found)

    def test_control_unblocked_signals_spill_the_registers(self):
        self.assertTrue({"p", "q"} & self.found(self.keys[2048], option="no-signal-mask"))


if __name__ == "__main__":
    if subprocess.run([os.environ["RR_SIGNER"], "check-engine"]).returncode == SKIPPED:
        sys.exit(SKIPPED)
    unittest.main()
