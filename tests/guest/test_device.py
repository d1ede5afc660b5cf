# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Loading the module, its requests, and what damaged requests leave behind."""

import json
import os
import re
import tempfile
from pathlib import Path

from case import GuestCase, main, report
from harness import SOURCE_ROOT
from support import Vault, count

REGRSA = os.environ["RR_COMMAND"]
FUZZER = os.environ["RR_DEVICE_FUZZ"]
SEED = os.environ.get("REGRSA_TEST_SEED", "1")
TRACKED_CACHES = "kmalloc-cg-*,radix_tree_node,perf_event"


class DeviceTest(GuestCase):
    @classmethod
    def setUpClass(cls):
        vault = Vault()
        cls.addClassCleanup(vault.close)
        files = f"--vault {vault.path} --passphrase-file {vault.passphrase_file}"
        cls.unlock = f"{REGRSA} unlock {files}"
        cls.boot(options=f"init_on_free=1 slub_debug=FZPU,{TRACKED_CACHES}")
        cls.guest.run("mount -t debugfs debug /sys/kernel/debug; dmesg -c >/dev/null")
        cls.guest.run("mount -t cgroup2 cgroup /sys/fs/cgroup")

    def tearDown(self):
        self.guest.run("[ ! -e /dev/regrsa ] || rmmod regrsa")
        self.assert_log_has_no_warning()

    def test_an_engine_can_be_forced_if_the_cpu_has_it(self):
        self.assert_load_refused(f"{self.module} engine=abacus", 'no engine "abacus"')
        if "avx512ifma" not in self.guest.run("cat /proc/cpuinfo"):
            self.assert_load_refused(f"{self.module} engine=ifma", "ifma engine needs AVX-512")
        self.guest.run(f"insmod {self.module} engine=mulx")
        self.assertIn("ready with the mulx engine", self.new_log())

    def test_a_wrong_known_answer_prevents_loading(self):
        header = (SOURCE_ROOT / "shim/known_answer.h").read_text()
        for name in ("output", "p256_signature", "p384_signature", "ed25519_signature"):
            first_line = re.search(rf"known_{name}\[\] = {{\n(.*)", header)[1]
            answer = bytes.fromhex("".join(re.findall(r"0x(..)", first_line)))
            with self.subTest(name), tempfile.TemporaryDirectory() as directory:
                altered = Path(directory) / "regrsa.ko"
                altered.write_bytes(self.module.read_bytes().replace(answer, answer[::-1]))
                self.assert_load_refused(altered, "failed its self-test")

    def test_the_log_hook_is_required_and_cannot_be_switched_off(self):
        switch = "/proc/sys/kernel/ftrace_enabled"
        if self.guest.attempt(f"echo 0 >{switch}")[0] == 0:
            self.assert_load_refused(self.module, "cannot keep the master key out of this log")
        else:  # as on Linux 7.3
            self.assertIn("no longer disables ftrace", self.new_log())
        self.guest.run(f"echo 1 >{switch}; insmod {self.module}")
        self.assertEqual(self.guest.run(f"echo 0 2>/dev/null >{switch}; cat {switch}"), "1\n")

    def test_requests_and_neighbours(self):
        self.guest.run(f"insmod {self.module}")
        for suite in ("Requests", "Neighbours"):
            report(f"{suite}: {self.run_device_tests(f'{suite}.*')} tests")

    def test_the_command_shows_withheld_results(self):
        def shown():
            faults = json.loads(self.guest.run(f"{REGRSA} status --json"))["faults"]
            self.assertRegex(self.guest.run(f"{REGRSA} status"), rf"faults: +{faults}\n")
            findings = self.guest.attempt(f"{REGRSA} doctor")[1]
            return faults, re.findall(r"warn +module.* withheld: (\d+)", findings)

        self.guest.run(f"insmod {self.module}")
        self.assertEqual(shown(), (0, []))
        self.run_device_tests("Requests.EachWrongResultIsWithheldAndCounted")
        self.assertEqual(shown(), (2, ["2"]))

    def test_the_command_says_that_faults_locked_the_device(self):
        self.guest.run(f"insmod {self.module}")
        self.run_device_tests("Requests.FaultsLockTheDevice")
        self.assertRegex(self.guest.run(f"{REGRSA} status"), "locked: .*failed")
        self.assertIn("locked: 8 results failed their check", self.new_log())

    def test_what_cannot_be_emulated_is_refused_too(self):
        test_build = self.build_with_test_hooks()
        for hook, reason in {
            "xen-pv": "cannot run under Xen PV",
            "other-entry-code": "entry code keeps registers elsewhere",
            # FRED's own self-test, which here meets the other kind of frame.
            "fred": "cannot scrub NMIs that FRED delivers",
        }.items():
            with self.subTest(hook):
                self.assert_load_refused(f"{test_build} test_hooks={hook}", reason)

        online = "/sys/devices/system/cpu/cpu1/online"
        self.guest.run(f"echo 0 >{online}")
        self.assert_load_refused(f"{test_build} test_hooks=fred", "under FRED with one CPU")
        self.guest.run(f"echo 1 >{online}")

        self.guest.run(f"insmod {test_build} test_hooks=other-abi")
        self.assert_refused(f"{REGRSA} status", "speaks version 2 of its interface")

    def test_the_self_test_that_fred_needs_passes_with_a_real_nmi(self):
        self.guest.run(f"insmod {self.build_with_test_hooks()} test_hooks=no-int-2")
        self.assertNotIn("unknown reason", self.new_log())

    def test_no_unlock_where_an_sev_es_host_or_guest_could_read_the_key(self):
        load = f"insmod {self.build_with_test_hooks()} test_hooks="
        for refused, reason, accepted in (
            ("sev-es", "without DebugSwap", "sev-es,debug-swap"),
            ("confidential-host", "kvm_amd.sev_es=0", "confidential-host allow_sev_es_host=1"),
        ):
            with self.subTest(refused):
                self.guest.run(load + refused)
                self.assert_refused(self.unlock, f"(?s)SEV-ES.*cannot unlock: .*{reason}")
                self.assertTrue(json.loads(self.guest.run(f"{REGRSA} status --json"))["locked"])
                self.guest.run(f"rmmod regrsa; {load}{accepted} && {self.unlock} && rmmod regrsa")

    def test_the_log_says_who_unlocked_and_who_locked(self):
        self.guest.run(f"insmod {self.module}")
        self.assertNotIn("by process", self.new_log())  # the self-test is nobody's request
        for command, event in ((self.unlock, "unlocked"), (f"{REGRSA} lock", "locked")):
            pid = self.guest.run(f"echo $$; exec {command}").split()[0]
            self.assertIn(f"regrsa: {event} by process {pid} of user 0", self.new_log())

    def test_each_step_runs_with_doitm_where_the_cpu_has_it(self):
        """QEMU lacks the mode and ignores its register, but the kernel can trace the writes."""
        tracing = "/sys/kernel/debug/tracing"
        event = f"{tracing}/events/msr/write_msr"
        self.guest.run(f"echo 'msr == 0x1b01' >{event}/filter && echo 1 >{event}/enable")
        self.addCleanup(self.guest.run, f"echo 0 >{event}/enable")

        def writes_in_self_test(hooks):
            load = f"taskset 1 insmod {self.build_with_test_hooks()} test_hooks={hooks}"
            trace = self.guest.run(f"{load} && rmmod regrsa && cat {tracing}/trace")
            return "".join(re.findall(r"write_msr: 1b01, value (\w+)", trace))

        self.assertEqual(writes_in_self_test("none"), "")
        self.assertRegex(writes_in_self_test("doitm"), "^(10){5,}$")

    def test_a_breakpoint_prevents_loading(self):
        self.run_device_tests("WhileUnloaded.*", f"RR_MODULE={self.module}")
        self.assertIn("a debugger or profiler holds a hardware breakpoint", self.new_log())

    def test_the_released_build_has_no_test_hooks(self):
        test_build, released = self.build_with_test_hooks().read_bytes(), self.module.read_bytes()
        for word in (b"parm=test_hooks", b"no-scrub", b"wrong-results"):
            self.assertIn(word, test_build)
            self.assertNotIn(word, released)

    def module_allocations(self, prefix=""):
        """How many call sites in the module have slab objects that are still alive."""
        caches = " ".join(
            f"/sys/kernel/debug/slab/{c}/alloc_traces" for c in TRACKED_CACHES.split(",")
        )
        return int(self.guest.run(f"{prefix} cat {caches} | grep -c '\\[regrsa]' || true"))

    def test_random_requests(self):
        requests = count(1_500, 100_000)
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
