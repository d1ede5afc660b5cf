# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""scripts/qualify passes a sound module, fails a faulty one, and leaves the machine as it was."""

import os
import re

from case import GuestCase, main
from harness import SOURCE_ROOT

QUALIFY = f"{SOURCE_ROOT}/scripts/qualify --quick --built {os.environ['RR_COMMAND']}"
TRIALS = ("Loading", "Signing", "Idle", "NMIs", "Hotplug", "Kernel log")


class Qualify(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.boot(memory_mib=512)

    def tearDown(self):
        self.guest.run("[ ! -e /sys/module/regrsa ] && ! ls -d /run/tmp*")
        self.assertEqual(self.guest.run("cat /sys/devices/system/cpu/online"), "0-1\n")

    def qualify(self, arguments, expected_status):
        status, output = self.guest.attempt(f"echo y | {QUALIFY} {arguments}", 1800)
        print(output)
        self.assertEqual(status, expected_status)
        self.assertIn("qualification: " + ("FAILED" if status else "passed"), output)
        return output, dict(re.findall(r"(?m)^\| ([\w ]+) \| (ok|skipped|FAIL) \|", output))

    def test_it_loads_nothing_unless_told_to(self):
        self.new_log()
        self.assert_refused(f"{QUALIFY} {self.module}", "(?s)Go on.*Nothing was loaded")
        self.assertNotIn("regrsa", self.new_log())

    def test_it_leaves_a_loaded_module_alone(self):
        self.guest.run(f"insmod {self.module}")
        self.assert_refused(f"{QUALIFY} {self.module} --yes", "may be in use")
        self.guest.run("rmmod regrsa")

    def test_a_sound_module_passes(self):
        output, verdicts = self.qualify(self.module, 0)
        self.assertEqual(verdicts, dict.fromkeys(TRIALS, "ok"))
        self.assertRegex(output, r"\| 2048( \| [\d.]+){5} \|")
        self.assertRegex(
            output, r"\| Idle \| Device \| Process \| OpenSSL \|\n.*\n(\| [\d.]+ ){4}\|"
        )
        self.assertRegex(output, r"interrupts off:\n\n.*\n.*\n\| [1-9]")

    def test_each_planted_fault_fails_its_trial(self):
        for hook, failures in {
            "xen-pv": {"Loading"},
            "wrong-results": {"Signing", "Idle", "NMIs", "Hotplug"},
            "no-scrub,no-log-hook": {"NMIs", "Kernel log"},
        }.items():
            with self.subTest(hook):
                _, verdicts = self.qualify(f"{self.build_with_test_hooks()} test_hooks={hook}", 1)
                self.assertEqual({name for name in verdicts if verdicts[name] == "FAIL"}, failures)


if __name__ == "__main__":
    main()
