# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Tests that a CPU without AVX-512 skips, on Bochs's, which owes nothing to the interpreter."""

import os
import secrets
from pathlib import Path

from bochs_case import LONG, OPENSSL_DETOURS, SIZES, BochsCase, main, report
from memscan import Scan, Scanner
from support import Vault, run
from test_process import Key

TESTS = ("ENGINE_TEST", "CHECKER_TEST", "CURVES_TEST", "CONFINE_TEST")
NAMES = (*TESTS, "SCAN", "SIGNER", "SPILLING_SIGNER", "LIBRARY_CALL")
PROGRAMS = {name: Path(os.environ[f"RR_{name}"]) for name in NAMES}


def write_secrets(scanner, path):
    path.write_text(scanner.secrets)
    return path


class UserSpace(BochsCase):
    @classmethod
    def setUpClass(cls):
        cls.vault = cls.enterClassContext(Vault())
        directory = cls.vault.directory
        cls.keys = {bits: Key(cls.vault, bits) for bits in SIZES}
        cls.secrets = {
            bits: write_secrets(key.scanner, directory / f"{bits}.secrets")
            for bits, key in cls.keys.items()
        }
        clear, cls.clear_der = cls.keys[2048].clear, directory / "clear.der"
        run("openssl", "pkey", "-in", clear, "-outform", "DER", "-out", cls.clear_der)
        cls.typed = directory / "typed"
        cls.typed.write_text(secrets.token_urlsafe(48))
        scanner = Scanner(clear_keys=[clear])
        cls.key_secrets = write_secrets(scanner, directory / "key.secrets")
        cls.boot([*PROGRAMS.values(), *directory.iterdir()])

    def scan(self, secrets_file, program, arguments):
        """Scans a program once it has printed something. Returns that, and the scan."""
        executable = PROGRAMS[program]
        settings = " ".join(
            f"{n}={v}" for n, v in self.vault.env.items() if n.startswith("REGRSA_")
        )
        output = self.guest.run(
            ": >/run/said; "
            "{ for _ in $(seq 300); do [ -s /run/said ] || sleep 0.1; done; sleep 0.2; "
            f"pid=$(pidof {executable.name}); kill -STOP $pid; "
            f"{PROGRAMS['SCAN']} {secrets_file} --pid $pid --memory-fd 0 </proc/$pid/mem "
            ">/run/scan; kill -CONT $pid; } | "
            f"{OPENSSL_DETOURS} {settings} REGRSA_ENGINE=ifma {executable} {arguments} "
            ">/run/said && cat /run/scan",
            LONG,
        )
        return self.guest.run("cat /run/said"), Scan.parse(output)

    def scan_signer(self, bits, program="SIGNER", option=""):
        key = self.keys[bits]
        said, scan = self.scan(
            self.secrets[bits], program, f"regrsa {key.sealed} {key.input} {option}"
        )
        result, has_memfd_secret, rounds, signals = said.split()
        self.assertEqual((int(result, 16), has_memfd_secret), (key.result, "1"))
        self.assertGreater(min(int(rounds), int(signals)), 0)
        report(f"{len(scan.hits)} hits in {scan.bytes_read >> 20} MiB, {signals} signals")
        return scan

    def test_the_interpreters_rules_agree(self):
        self.run_gtest(PROGRAMS["CHECKER_TEST"], "Rules.AgreeWithTheCpuOnAvx512")

    def test_the_routines_match_openssl_and_the_check_refuses(self):
        self.run_gtest(PROGRAMS["ENGINE_TEST"], "IfmaRoutines.*_native:IfmaCheck.*_native")

    def test_the_curves_match_openssl(self):
        cases = "BasePoint.*ifma:Doubling.*ifma:Ecdsa.*ifma:Ed25519Engines.*ifma:Keys.AreGen*ifma"
        self.run_gtest(PROGRAMS["CURVES_TEST"], cases)

    def test_the_library_gives_the_right_answers(self):
        self.run_library_tests("Results.OwnVectors/ifma:Results.Edge*/ifma:Schemes.*/ifma")

    def test_a_signer_under_signals_holds_no_secret(self):
        scans = [self.scan_signer(bits) for bits in SIZES]
        self.assertEqual([scan.counts() for scan in scans], [{}] * len(SIZES))
        self.assertTrue(any(scan.nonces for scan in scans), "no operation was caught")

    def test_control_planted_spill_is_found(self):
        self.assertLessEqual({"p", "q"}, self.scan_signer(2048, "SPILLING_SIGNER").counts().keys())

    def test_control_unblocked_signals_spill_the_registers(self):
        scan = self.scan_signer(2048, option="no-signal-mask")
        self.assertLessEqual({"p", "q"}, scan.counts().keys())

    def test_a_call_that_handles_secrets_wipes_the_avx512_registers(self):
        # With every register in use, Bochs faults on what lazy binding saves by XSAVEC.
        self.run_gtest(PROGRAMS["CONFINE_TEST"], "*", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-XSAVEC")

    def found_after(self, call, source):
        arguments = f"{call} {source} /run/imported {self.typed}"
        said, scan = self.scan(self.key_secrets, "LIBRARY_CALL", arguments)
        self.assertEqual(said, "\0")
        return scan.counts()

    # With AVX-512, libc and libcrypto copy and compute through other registers.
    def test_an_import_leaves_nothing_behind(self):
        self.assertEqual(self.found_after("import", self.clear_der), {})

    def test_control_a_key_that_is_kept_is_found(self):
        self.assertLessEqual({"p", "q"}, self.found_after("control", self.clear_der).keys())


if __name__ == "__main__":
    main()
