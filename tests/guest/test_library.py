# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The library's correctness tests and the command, through the device."""

import json
import os
import re

from case import GuestCase, main, report
from support import Vault, count

REGRSA = os.environ["RR_COMMAND"]
LIBRARY_TEST = os.environ["RR_LIBRARY_TEST"]


class LibraryTest(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.vault = Vault()
        cls.addClassCleanup(cls.vault.close)
        cls.settings = (
            f"export REGRSA_VAULT={cls.vault.path} "
            f"REGRSA_PASSPHRASE_FILE={cls.vault.passphrase_file};"
        )
        cls.boot(options="init_on_free=1", memory_mib=512)
        cls.guest.run(f"insmod {cls.module}; dmesg -c >/dev/null")

    def setUp(self):
        self.regrsa("unlock")

    def tearDown(self):
        self.assert_log_has_no_warning()

    def regrsa(self, arguments):
        return self.guest.run(f"{self.settings} {REGRSA} {arguments}")

    def operations(self):
        return json.loads(self.regrsa("status --json"))["operations"]

    def test_correctness(self):
        # Finding primes under emulation would take most of the time, and shows nothing more.
        output = self.guest.run(
            f"{self.settings} REGRSA_BACKEND=kernel REGRSA_TEST_SAMPLE={count(12, 1)} "
            f"{LIBRARY_TEST} --gtest_filter='*/mulx-*SeededRandom*'",
            timeout=count(1800, 14000),
        )
        report(", ".join(re.findall(r"\d+ cases on \d+ keys|PASSED .*", output)))
        self.assertGreater(self.operations(), 100)
        for case in re.findall(r"^\[  SKIPPED \] (\S+).* ms\)$", output, re.M):
            with self.subTest(case):
                self.skipTest(f"{case}, in the guest")

    def test_the_command_prefers_the_device_and_never_falls_back(self):
        clear, sealed = self.vault.new_key()
        sign = f"{REGRSA} sign -k {sealed} {clear}"
        before = self.operations()
        self.guest.run(f"{sign} >/run/signature")
        self.guest.run(f"openssl dgst -sha256 -prverify {clear} -signature /run/signature {clear}")
        self.assertEqual(self.operations(), before + 1)

        self.assert_refused(f"{sign} --engine ifma", "runs the mulx engine")
        self.regrsa("lock")
        self.assert_refused(f"{self.settings} {sign} >/run/signature", "(?s)on request.*unlock")

    def test_a_hidden_device_is_never_passed_over(self):
        clear, sealed = self.vault.new_key("hidden", bits=1024)
        configuration = self.regrsa("openssl-config")
        self.assertRegex(configuration, "(?m)^backend = kernel$")
        self.guest.run("mv /dev/regrsa /dev/elsewhere")
        self.addCleanup(self.guest.run, "mv /dev/elsewhere /dev/regrsa")

        sign = f"{self.settings} {REGRSA} sign -k {sealed} {clear} >/run/signature"
        self.assert_refused(sign, "loaded, but the device is hidden")
        self.assert_refused(f"{REGRSA} doctor -k {sealed}", "FAIL .*hidden")
        self.assertEqual(self.guest.run(f"{sign} --backend process"), "")
        self.guest.run(f"openssl dgst -sha256 -prverify {clear} -signature /run/signature {clear}")

    def test_doctor_reads_this_kernels_settings(self):
        _, sealed = self.vault.new_key("doctor", bits=1024)

        def verdicts():
            report = json.loads(self.regrsa(f"doctor --json -k {sealed}"))
            found = {finding["subject"]: finding["verdict"] for finding in report["findings"]}
            return [found[name] for name in ("hypervisor", "kdump", "profiling", "lockdown")]

        self.guest.run("mount -t securityfs security /sys/kernel/security")
        self.assertEqual(verdicts(), ["warn", "ok", "ok", "warn"])
        self.guest.run("echo 1 >/proc/sys/kernel/perf_event_paranoid")
        self.assertEqual(verdicts(), ["warn", "ok", "warn", "warn"])

    def test_another_vault_is_refused(self):
        with Vault() as other:
            _, sealed = other.new_key(bits=1024)
            files = f"--vault {other.path} --passphrase-file {other.passphrase_file}"
            self.assert_refused(f"{REGRSA} unlock {files}", "(?s)another vault.*regrsa lock")
            self.assert_refused(f"{REGRSA} sign -k {sealed} /dev/null >/run/signature", "vault")

    def test_a_stranger_is_refused(self):
        # The command is copied since a stranger may be unable to reach the build directory.
        library = self.guest.run(f"ldd {REGRSA} | grep -o '/.*libregrsa[^ ]*' || true").strip()
        self.guest.run(f"mkdir -p /run/copy; cp {REGRSA} {library} /run/copy")
        stranger = "LD_LIBRARY_PATH=/run/copy setpriv --reuid=65534 --regid=65534 --clear-groups"
        self.assert_refused(f"{stranger} /run/copy/regrsa status", "permission denied")
        self.guest.run("chmod 666 /dev/regrsa")
        self.assertIn("unlocked", self.guest.run(f"{stranger} /run/copy/regrsa status"))
        self.assert_refused(f"{stranger} /run/copy/regrsa lock", "CAP_SYS_ADMIN")


if __name__ == "__main__":
    main()
