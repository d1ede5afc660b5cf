# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Loading the module, its requests, and what damaged requests leave behind."""

import json
import os
import re
import tempfile
from pathlib import Path

from case import GuestCase, main, report
from harness import SOURCE_ROOT
from support import count

REGRSA = os.environ["RR_COMMAND"]
DEVICE_TEST = os.environ["RR_DEVICE_TEST"]
FUZZER = os.environ["RR_DEVICE_FUZZ"]
SEED = os.environ.get("REGRSA_TEST_SEED", "1")
TRACKED_CACHES = "kmalloc-cg-*,radix_tree_node,perf_event"


class DeviceTest(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.boot(options=f"slub_debug=FZPU,{TRACKED_CACHES}")
        cls.guest.run("mount -t debugfs debug /sys/kernel/debug; dmesg -c >/dev/null")
        cls.guest.run("mount -t cgroup2 cgroup /sys/fs/cgroup")

    def tearDown(self):
        self.guest.run("[ ! -e /dev/regrsa ] || rmmod regrsa")
        self.assert_log_is_calm()

    def assert_load_refused(self, arguments, reason):
        self.assert_refused(f"insmod {arguments}", reason)
        self.guest.run("[ ! -e /dev/regrsa ]")

    def test_an_engine_can_be_forced_if_the_cpu_has_it(self):
        self.assert_load_refused(f"{self.module} engine=abacus", 'no engine "abacus"')
        if "avx512ifma" not in self.guest.run("cat /proc/cpuinfo"):
            self.assert_load_refused(f"{self.module} engine=ifma", "ifma engine needs AVX-512")
        self.guest.run(f"insmod {self.module} engine=mulx")
        self.assertIn("ready with the mulx engine", self.new_log())

    def test_a_wrong_known_answer_prevents_loading(self):
        header = (SOURCE_ROOT / "shim/known_answer.h").read_text()
        first_line = re.search(r"known_output\[\] = {\n(.*)", header)[1]
        answer = bytes.fromhex("".join(re.findall(r"0x(..)", first_line)))
        with tempfile.TemporaryDirectory() as directory:
            altered = Path(directory) / "regrsa.ko"
            altered.write_bytes(self.module.read_bytes().replace(answer, answer[::-1]))
            self.assert_load_refused(altered, "failed its self-test")

    def test_the_log_hook_is_required_and_cannot_be_switched_off(self):
        switch = "/proc/sys/kernel/ftrace_enabled"
        self.guest.run(f"echo 0 >{switch}")
        self.assert_load_refused(self.module, "cannot keep the master key out of this log")
        self.guest.run(f"echo 1 >{switch}; insmod {self.module}")
        self.assertEqual(self.guest.run(f"echo 0 2>/dev/null >{switch}; cat {switch}"), "1\n")

    def test_requests_and_neighbours(self):
        self.guest.run(f"insmod {self.module}")
        output = self.guest.run(f"{DEVICE_TEST} --gtest_brief=1 --gtest_filter=-WhileUnlocked.*")
        report(re.search(r"PASSED  \] (\d+ tests)", output)[1])

    def test_the_command_shows_withheld_results(self):
        def shown():
            faults = json.loads(self.guest.run(f"{REGRSA} status --json"))["faults"]
            self.assertRegex(self.guest.run(f"{REGRSA} status"), rf"faults: +{faults}\n")
            findings = self.guest.attempt(f"{REGRSA} doctor")[1]
            return faults, re.findall(r"warn +module.* withheld: (\d+)", findings)

        self.guest.run(f"insmod {self.module}")
        self.assertEqual(shown(), (0, []))
        self.guest.run(f"{DEVICE_TEST} --gtest_filter=Requests.EachWrongResultIsWithheldAndCounted")
        self.assertEqual(shown(), (2, ["2"]))

    def module_allocations(self, prefix=""):
        """How many call sites in the module have slab objects that are still alive."""
        caches = " ".join(
            f"/sys/kernel/debug/slab/{c}/alloc_traces" for c in TRACKED_CACHES.split(",")
        )
        return int(self.guest.run(f"{prefix} cat {caches} | grep -c '\\[regrsa]' || true"))

    def test_random_requests(self):
        requests = count(3_000, 100_000)
        group = "/sys/fs/cgroup/fuzz"
        self.guest.run(f"insmod {self.module}; {FUZZER} {SEED} 1")
        self.guest.run(f"echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir {group}")
        self.guest.run(f"{REGRSA} lock; sleep 1")
        at_rest = self.module_allocations()
        self.assertGreater(self.module_allocations("exec 3</dev/regrsa;"), at_rest)  # the control

        output = self.guest.run(f"echo $$ >{group}/cgroup.procs; {FUZZER} {SEED} {requests}", 3600)
        results = {name: int(n) for name, n in re.findall(r"^(.*) (\d+)$", output, re.M)}
        report(f"seed {SEED}, {requests} requests: {results}")
        for result in ("kills", "relocks", "private OK", "private EFAULT", "load EBADMSG"):
            self.assertGreater(results.get(result, 0), 0, result)

        self.guest.run(f"{REGRSA} lock; sleep 1")
        self.assertLessEqual(self.module_allocations(), at_rest)
        # Working states are whole pages, 32 KiB each, which only the control group counts.
        charged = int(
            re.search(r"^kernel (\d+)", self.guest.run(f"cat {group}/memory.stat"), re.M)[1]
        )
        report(f"{charged} bytes still charged")
        self.assertLess(charged, 512 * 1024)


if __name__ == "__main__":
    main()
