# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The FMA engine in the module. Emulated floating point is slow, so this only samples it."""

import json
import re
import tempfile
from pathlib import Path

from case import GuestCase, main, report
from server import REGRSA, Keys, Server, wait_until
from support import count, run

QEMU_VERSION = re.search(rb"version (\d+)", run("qemu-system-x86_64", "--version"))[1]


class Fma(GuestCase):
    """The cases run in the order of their names; the last one leaves secrets in RAM."""

    @classmethod
    def setUpClass(cls):
        directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.keys = Keys(directory, count([2048], [2048, 3072, 4096]))
        cls.boot(cpu="max,-vaes", memory_mib=192)
        cls.server = Server(cls.guest, cls.keys)
        cls.guest.run(f"insmod {cls.build_provoke_module()}; dmesg -c >/dev/null")

    def load(self, module):
        self.guest.run(f"insmod {module}")
        self.addCleanup(self.guest.run, "rmmod regrsa")
        self.addCleanup(self.server.stop_signers)

    def tearDown(self):
        self.assert_log_has_no_warning()

    def engine(self, options=""):
        return json.loads(self.guest.run(f"{REGRSA} status --json {options}"))["engine"]

    def test_1_each_program_gets_the_engine_that_it_asks_for(self):
        self.load(self.module)
        self.server.unlock()
        self.assertEqual((self.engine(), self.engine("--engine mulx")), ("fma", "mulx"))
        for name in self.keys.names:
            sign = f"{REGRSA} sign -k {name}.sealed {name}.input"
            expected = run("openssl", "dgst", "-sha256", "-sign", f"{name}.pem", f"{name}.input")
            for engine in ("auto", "mulx"):
                signature = self.guest.run(f"{sign} --engine {engine} | od -An -v -tx1")
                self.assertEqual(bytes.fromhex(signature), expected)

    def test_1_each_open_file_has_its_own_engine(self):
        self.load(self.module)
        self.run_device_tests("WithFma.*")

    def test_1_the_parameter_keeps_everyone_on_mulx(self):
        self.load(f"{self.module} engine=mulx")
        self.assertEqual(self.engine(), "mulx")
        self.assert_refused(f"{REGRSA} status --engine fma", "runs the mulx engine")

    def test_1_the_caller_and_its_neighbour_keep_their_mxcsr(self):
        self.load(f"{self.module} engine=fma")
        with self.server.nmis():
            self.assertEqual(self.run_device_tests("Neighbours.*Registers"), 2)

    def scan_under_nmis(self, wanted_restarts, dumps):
        self.server.unlock()
        self.server.start_signers()
        self.assertEqual(self.engine(), "fma")
        with self.server.nmis():
            self.guest.run("sleep 2")
            wait_until(lambda: self.server.status()["restarts"] >= wanted_restarts, "restarts")
        scans = []
        for _ in range(dumps):
            self.server.wait_for_signatures()
            scans.append(self.server.scan())
        return scans

    def test_2_dumps_after_nmis_are_clean(self):
        self.load(self.module)
        scans = self.scan_under_nmis(count(100, 1000), count(1, 10))
        report(f"{len(scans)} dumps, {self.server.status()['restarts']} NMIs hit a step")
        for scan in scans:
            self.assertGreater(scan.nonces, 0)
            self.assertEqual(scan.counts(), {})

    def test_3_the_control_leaves_limbs_in_vector_registers(self):
        self.load(f"{self.build_with_test_hooks()} test_hooks=no-vector-wipe")
        (scan,) = self.scan_under_nmis(100, 1)
        report(scan.counts())
        self.assertTrue({"p", "q"} & scan.counts().keys())


class WrongVaes(GuestCase):
    def test_the_self_test_withdraws_the_engine(self):
        if QEMU_VERSION != b"7":
            self.skipTest("only QEMU 7 computes VAES wrongly")
        self.boot(cpu="max")
        self.assert_load_refused(f"{self.module} engine=fma", "VAES gives wrong results")
        self.guest.run(f"insmod {self.module}")
        self.assertRegex(self.new_log(), "(?s)fma engine failed its self-test.*ready with the mulx")
        self.assert_refused(f"{REGRSA} status --engine fma", "runs the mulx engine")


if __name__ == "__main__":
    main()
