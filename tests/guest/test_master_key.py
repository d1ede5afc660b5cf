# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Where the master key is, and that no secret is in RAM, through everything that can befall it."""

import tempfile
from pathlib import Path

from case import DEVICE_TEST, SERIES, GuestCase, main, report
from key_secrets import open_vault
from server import CPUS, REGRSA, SIGNER, Keys, Server, wait_until
from support import count

RAM_MIB = 192
CPU1_ONLINE = "/sys/devices/system/cpu/cpu1/online"
WIPED = bytes(32)


class MasterKeyTest(GuestCase):
    """Tests named 1 and 2 must find RAM clean. Those named 3 are their controls, and dirty it."""

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.keys = Keys(Path(directory.name), count([2048], [2048, 3072, 4096]))
        _, cls.master_key = open_vault(cls.keys.vault, cls.keys.passphrase.encode())
        cls.boot(options="sysrq_always_enabled suspend.pm_test_delay=0", memory_mib=RAM_MIB)
        provoke, cls.test_build = cls.build_provoke_module(), cls.build_with_test_hooks()
        cls.server = Server(cls.guest, cls.keys)

        cls.guest.run(f"insmod {provoke}")
        # The control's key stays out of the scans' sight until then: PEM is not what they seek.
        files = cls.keys.files(".sealed", ".input", ".output", ".pem")
        programs = (REGRSA, SIGNER, DEVICE_TEST, cls.module, cls.test_build)
        cls.guest.leave_host_files(*programs, cls.keys.vault, *files)
        cls.serve(cls.module)

    @classmethod
    def serve(cls, module):
        cls.server.stop_signers()
        cls.guest.run(f"[ ! -e /dev/regrsa ] || rmmod regrsa; insmod {module}; dmesg -c >/dev/null")
        cls.server.unlock()
        cls.server.start_signers()

    def tearDown(self):
        self.assert_log_has_no_warning()

    def assert_ram_is_clean(self):
        scan = self.server.scan()
        self.assertEqual(scan.bytes_read, RAM_MIB << 20)
        self.assertEqual(scan.counts(), {}, scan.hits[:20])
        return scan

    def assert_held_by(self, *cpus):
        expected = [self.master_key if cpu in cpus else WIPED for cpu in CPUS]
        self.assertEqual(self.server.debug_registers(), expected)

    def assert_serving_cleanly(self):
        self.server.wait_for_signatures()
        self.assert_held_by(*CPUS)
        self.assert_ram_is_clean()

    def assert_watchpoints_are_refused(self):
        self.assertEqual(self.run_device_tests("WhileUnlocked.*"), 1)

    def assert_locked_until_unlocked(self, reason, cause=""):
        """The signers keep their keys loaded throughout."""
        self.assertRegex(self.guest.attempt(f"{REGRSA} status")[1], f"(?s){reason}.*{cause}")
        self.assert_held_by()
        sealed = self.keys.files(".sealed")[0]
        self.assert_refused(f"{REGRSA} sign -k {sealed} -o /run/signature /dev/null", reason)
        self.server.unlock()
        self.assert_serving_cleanly()

    def provoke(self, event, cpu=0):
        return self.guest.attempt(f"taskset -c {cpu} sh -c 'echo {event} >/proc/provoke'")

    def holding_open(self, path):
        return self.server.in_background("sleep 100000", setup=f"exec 3<{path};")

    def press_sysrq_p(self):
        """Through the serial line: /proc/sysrq-trigger has no interrupted registers to show."""

        def shown_in_kernel_mode():  # in user mode the debug registers are never shown
            self.guest.qmp("chardev-send-break", id="console")
            self.guest.console.send("p")
            return "RIP: 0010" in self.guest.run("sleep 0.5; dmesg")

        with self.holding_open("/dev/ttyS0"):
            wait_until(shown_in_kernel_mode, "sysrq-p")
        return self.new_log()

    def assert_registers_shown_safely(self, log):
        self.assertIn("RAX:", log)
        self.assertNotIn("DR0:", log)
        self.assert_serving_cleanly()

    def test_1_dumps_while_both_cpus_sign(self):
        dumps = count(3, 50)
        for _ in range(dumps):
            before = self.server.signatures()
            self.assertGreater(self.assert_ram_is_clean().nonces, 0)
            wait_until(lambda before=before: self.server.signatures() != before, "a signature")
        self.assert_held_by(*CPUS)
        report(f"{dumps} dumps, {self.server.signatures()} signatures")

    def test_1_nmis(self):
        def restarts():
            return self.server.status()["restarts"]

        before = restarts()
        with self.server.nmis():
            wait_until(lambda: restarts() >= before + count(100, 1000), "NMIs that hit a step")
            self.server.wait_for_signatures()
        report(f"{restarts() - before} NMIs hit a step")
        self.assert_serving_cleanly()

    def test_1_nmi_button_and_backtraces(self):
        for _ in range(5):
            self.guest.qmp("inject-nmi")
            self.guest.run("echo l >/proc/sysrq-trigger")
        log = self.new_log()
        self.assertIn("NMI received for unknown reason", log)
        self.assert_registers_shown_safely(log)

    def test_1_warn_and_oops(self):
        self.provoke("warn")
        self.provoke("oops", cpu=1)
        log = self.new_log()
        self.assertRegex(log, "(?s)WARNING:.*kernel BUG at")
        self.assert_registers_shown_safely(log)

    def test_1_sysrq_p(self):
        self.assert_registers_shown_safely(self.press_sysrq_p())

    def test_1_watchpoint_attempts(self):
        self.assert_watchpoints_are_refused()
        self.assert_serving_cleanly()

    def test_1_cpu_hotplug(self):
        self.guest.run(f"echo 0 >{CPU1_ONLINE}")
        self.assert_held_by(0)
        self.server.wait_for_signatures()

        self.guest.run(f"echo 1 >{CPU1_ONLINE}")
        self.server.pin_signers()
        self.server.wait_for_signatures()
        self.assert_held_by(0)
        self.assertTrue(self.server.status()["cpus_without_key"])
        self.assert_ram_is_clean()

        self.server.unlock()
        self.assertFalse(self.server.status()["cpus_without_key"])
        self.assert_watchpoints_are_refused()
        self.assert_serving_cleanly()

    def test_1_cpu_that_was_offline_at_the_unlock(self):
        self.guest.run(f"echo 0 >{CPU1_ONLINE}; {REGRSA} lock")
        self.server.unlock()
        self.guest.run(f"echo 1 >{CPU1_ONLINE}")
        self.server.pin_signers()
        self.server.unlock()
        self.assert_watchpoints_are_refused()
        self.assert_held_by(*CPUS)

    def test_1_lost_key(self):
        self.provoke("clobber", cpu=0)
        self.server.wait_for_signatures()
        self.assert_held_by(1)
        self.provoke("clobber", cpu=1)
        self.assert_locked_until_unlocked("lost the master key", cause="KVM guest")

    def test_1_unlocking_again_mends_a_loss_that_nobody_has_noticed(self):
        self.server.stop_signers()
        for cpu in CPUS:
            self.provoke("clobber", cpu=cpu)
            self.server.unlock()
            self.assert_held_by(*CPUS)
        self.server.start_signers()

    def test_1_deep_idle_is_forbidden_while_a_cpu_holds_the_key(self):
        def limit():
            return int(self.guest.run("od -An -td4 -N4 /dev/cpu_dma_latency"))

        self.assertEqual(limit(), 10)
        self.guest.run(f"{REGRSA} lock")
        self.assertGreater(limit(), 1_000_000)
        self.serve(f"{self.module} deep_idle=1")
        self.assertGreater(limit(), 1_000_000)
        self.serve(self.module)

    def test_1_lock(self):
        self.guest.run(f"{REGRSA} lock")
        self.assert_locked_until_unlocked("on request")

    def test_1_hibernation(self):
        # Opening /dev/snapshot is how a hibernation from user space begins.
        with self.holding_open("/dev/snapshot"):
            self.assert_held_by()
            self.assertIn("suspending", self.server.try_unlock()[1])
        self.assert_locked_until_unlocked("hibernated")

    def test_1_suspend_that_leaves_the_cpus_on(self):
        self.guest.run(
            "cd /sys/power; echo freezer >pm_test; echo freeze >state; echo none >pm_test"
        )
        self.assert_locked_until_unlocked("suspended")

    def test_1_suspend_to_ram(self):
        if SERIES != "6.1":
            self.skipTest("this kernel does not resume under QEMU 7.2")
        self.guest.start("echo mem >/sys/power/state")
        wait_until(lambda: self.guest.qmp("query-status")["status"] == "suspended", "suspend")
        self.assertEqual(self.keys.scanner.scan_file(self.guest.ram).counts(), {})
        self.guest.qmp("system_wakeup")
        self.assertEqual(self.guest.finish()[0], 0)
        self.server.pin_signers()
        self.assert_locked_until_unlocked("suspended")

    def test_2_unload(self):
        self.assert_refused("rmmod regrsa", "unavailable|in use")
        self.server.stop_signers()
        self.guest.run("rmmod regrsa")
        self.assert_held_by()
        self.assert_ram_is_clean()

    def assert_nmis_leak(self, hook):
        self.serve(f"{self.test_build} test_hooks={hook}")
        self.provoke("forget")
        self.assert_ram_is_clean()
        with self.server.nmis():
            self.guest.run("sleep 2")
            wait_until(lambda: self.server.scan().hits, "a leak")
        self.server.wait_for_signatures()
        counts = self.server.scan().counts()  # no longer in the instant of an NMI
        report(counts)
        self.assertNotEqual(counts, {})

    def test_3a_unless_wiped_at_once_vector_registers_are_sampled(self):
        self.assert_nmis_leak("no-vector-wipe")

    def test_3a_without_the_scrub_nmis_leak(self):
        self.assert_nmis_leak("no-scrub,no-log-hook")

    def test_3b_without_the_hook_the_log_leaks(self):
        self.provoke("warn")
        self.assertIn(self.master_key[7::-1].hex(), self.new_log())
        self.assertIn(self.master_key[7::-1].hex(), self.press_sysrq_p())
        self.assertIn("master-key", self.server.scan().counts())

    def test_3c_openssl_leaks(self):
        self.server.stop_signers()
        self.server.start_signers("openssl")
        counts = self.server.scan().counts()
        report(counts)
        self.assertLessEqual({"p", "q", "d", "dp", "dq", "qinv"}, set(counts))

    def test_3d_an_echoed_passphrase_leaks(self):
        self.assertNotIn("passphrase", self.server.scan().counts())
        self.guest.run_at_console(
            "echo type: >/dev/ttyS0; read line", "type:", self.keys.passphrase
        )
        self.assertIn("passphrase", self.server.scan().counts())

    def test_4_shutdown(self):
        self.serve(self.module)
        self.tearDown = lambda: None  # nothing will answer
        self.guest.start("halt -f")
        self.guest.console.expect("System halted")
        self.assert_held_by()


if __name__ == "__main__":
    main()
