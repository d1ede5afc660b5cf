# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Many CPUs, of which some lack the key or are isolated. The cases are in cpus_test.cpp."""

import re

from case import DEVICE_TEST, GuestCase, main, report


class EightCpus(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.boot(cpus=8)

    def load(self, module):
        self.guest.run(f"insmod {module}; dmesg -c >/dev/null")
        self.addCleanup(self.guest.run, "rmmod regrsa")

    def test_the_four_with_the_key_share_the_work(self):
        self.load(self.module)
        output = self.guest.run(f"{DEVICE_TEST} --gtest_filter=EightCpus.*")
        shares = re.findall(r"steps: (.*)", output)
        report(f"steps on each CPU with the key: {shares}")
        self.assertEqual(len(shares), 3)
        self.assert_log_has_no_warning()

    def test_the_control_sends_it_all_to_one(self):
        self.load(f"{self.build_with_test_hooks()} test_hooks=one-helper")
        self.assert_refused(f"{DEVICE_TEST} --gtest_filter=EightCpus.AllSign", "work is uneven")


class IsolatedCpu(GuestCase):
    def test_a_real_time_hog_holds_nobody_up(self):
        self.boot(cpus=3, options="isolcpus=2")
        # From 6.12 on, a server lends ordinary tasks some of a hog's time.
        self.guest.run(f"""
            set -e
            insmod {self.module}
            echo -1 >/proc/sys/kernel/sched_rt_runtime_us
            mount -t debugfs debug /sys/kernel/debug
            server=/sys/kernel/debug/sched/fair_server/cpu2/runtime
            [ ! -e $server ] || echo 0 >$server
        """)
        self.run_device_tests("IsolatedCpu.*")


if __name__ == "__main__":
    main()
