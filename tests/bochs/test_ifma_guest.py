# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The IFMA engine on Bochs's AVX-512, which owes nothing to the project's own interpreter."""

import os
import re
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bochs_guest import BochsGuest, require_bochs
from harness import Unavailable, fetch_kernel
from scene import REGRSA, SIGNER, Keys, Scene
from support import SKIPPED, run

BUILD = Path(os.environ["RR_BOCHS_BUILD"])
ENGINE_TEST = Path(os.environ["RR_ENGINE_TEST"])
LIBRARY_TEST = Path(os.environ["RR_LIBRARY_TEST"])
OWN_VECTORS = Path(os.environ["RR_OWN_VECTORS"])
SHARED_VECTORS = Path(os.environ["RR_SHARED_VECTORS"]).resolve()
SAMPLE = os.environ.get("REGRSA_TEST_SAMPLE", "8")
SERIES = "6.12"
SIZES = (2048, 3072, 4096)
LONG = 3 * 3600  # seconds

# Each of these routines runs with a prime in the registers.
STOPS = ("prepare_step.next_entry", "square", "look_up", "multiply_to_bytes", "raise_to_e")


def report(text):
    print(f"[{text}] ", end="", file=sys.stderr, flush=True)


class IfmaGuest(unittest.TestCase):
    """The tests share one guest, in the order of their names: those that put keys in RAM last."""

    @classmethod
    def setUpClass(cls):
        kernel = fetch_kernel(SERIES)
        cls.module = kernel.build_module(BUILD / "module")
        with mock.patch.dict(os.environ, NASM="nasm -DRR_PLANT_SPILL"):
            cls.spilling_module = kernel.build_module(BUILD / "spilling")
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.keys = Keys(cls.directory, SIZES)
        files = [
            *(cls.module, cls.spilling_module, REGRSA, SIGNER, ENGINE_TEST, LIBRARY_TEST),
            cls.keys.vault,
            *cls.keys.files(".sealed", ".input", ".output"),
            *OWN_VECTORS.glob("*.jsonl"),
            *SHARED_VECTORS.glob("*.jsonl"),
        ]
        cls.guest = cls.enterClassContext(BochsGuest(kernel, files))
        cls.scene = Scene(cls.guest, cls.keys)
        cls.guest.run(f"insmod {cls.module}")
        cls.scene.unlock()

    def address_of(self, module, symbol):
        """The module's symbol table lacks local labels, so they come from its file."""
        (offset,) = re.findall(rf"^(\w+) t {re.escape(symbol)}$", run("nm", module).decode(), re.M)
        return int(self.guest.run("cat /sys/module/regrsa/sections/.text"), 16) + int(offset, 16)

    def scan_bytes(self, content):
        path = self.directory / "registers"
        path.write_bytes(content)
        return self.keys.scanner.scan_file(path).counts()

    def start_signer(self):
        names = " ".join(map(str, self.keys.names))
        pid = self.guest.run(f"{SIGNER} regrsa /run/progress {names} >/run/errors 2>&1 & echo $!")
        self.addCleanup(self.scene.end_process, int(pid))

    def run_gtest(self, command):
        output = self.guest.run(
            f"REGRSA_TEST_SAMPLE={SAMPLE} {command} --gtest_brief=1 --gtest_color=no", LONG
        )
        passed = int(re.search(r"\[  PASSED  \] (\d+) test", output)[1])
        self.assertGreater(passed, 0, output)
        report(", ".join([f"{passed} passed", *re.findall(r"\d+ cases on \d+ keys", output)]))
        return output

    def test_1_the_module_chooses_this_engine(self):
        self.assertEqual(self.scene.status()["engine"], "ifma")

    def test_2_signatures_are_openssls(self):
        for name in self.keys.names:
            with self.subTest(bits=name.name):
                signed = self.guest.run(f"{REGRSA} sign -k {name}.sealed {name}.input | xxd -p")
                expected = run(
                    "openssl", "dgst", "-sha256", "-sign", f"{name}.pem", f"{name}.input"
                )
                self.assertEqual(bytes.fromhex(signed), expected)

    def test_3_ram_holds_no_secret_in_mid_step(self):
        symbols = [f"ifma_{bits // 2}_{stop}" for bits in SIZES for stop in STOPS]
        addresses = {symbol: self.address_of(self.module, symbol) for symbol in symbols}
        self.start_signer()
        for symbol, address in addresses.items():
            with self.subTest(symbol), self.guest.frozen(at=address) as ram:
                scan = self.keys.scanner.scan_file(ram)
                self.assertEqual(scan.counts(), {})
                self.assertGreater(scan.nonces, 0, "the dump lacks the operation's working state")
                self.assertEqual(self.scan_bytes(self.guest.general_registers()), {})
                held = self.scan_bytes(self.guest.vector_registers())
                self.assertTrue({"p", "q"} & held.keys(), held)
        self.assertEqual(self.guest.run("cat /run/errors"), "")
        report(f"{len(addresses)} dumps")

    def test_4_ram_holds_no_secret_afterwards(self):
        self.assertEqual(self.scene.scan().counts(), {})

    def test_5_the_scan_finds_a_planted_spill(self):
        self.guest.run(f"rmmod regrsa && insmod {self.spilling_module}")
        self.addCleanup(self.guest.run, f"rmmod regrsa && insmod {self.module}")
        self.scene.unlock()
        address = self.address_of(self.spilling_module, "ifma_1024_square")
        self.start_signer()
        with self.guest.frozen(at=address) as ram:
            self.assertLessEqual({"p", "q"}, self.keys.scanner.scan_file(ram).counts().keys())

    def test_6_the_routines_match_openssl_and_the_check_refuses(self):
        cases = "IfmaRoutines.*_native:IfmaCheck.*1024_native"
        output = self.run_gtest(f"{ENGINE_TEST} --gtest_filter='{cases}'")
        self.assertNotIn("SKIPPED", output)

    def test_7_the_library_tests_pass_through_the_device(self):
        self.scene.unlock()
        self.guest.run(f"echo {self.keys.passphrase} >/run/passphrase")
        output = self.run_gtest(
            f"REGRSA_BACKEND=kernel REGRSA_VAULT={self.keys.vault} "
            f"REGRSA_PASSPHRASE_FILE=/run/passphrase "
            f"REGRSA_SHARED_VECTORS={SHARED_VECTORS} "
            f"{LIBRARY_TEST} --gtest_filter='Results.*/ifma:Schemes.*/ifma:-*SeededRandom*'"
        )
        if "SKIPPED" in output:
            self.skipTest(f"in part:\n{output}")


if __name__ == "__main__":
    try:
        require_bochs()
        fetch_kernel(SERIES)
    except Unavailable as reason:
        print(f"skipped: {reason}")
        sys.exit(SKIPPED)
    unittest.main()
