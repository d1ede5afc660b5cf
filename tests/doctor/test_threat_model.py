# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""doctor's advice, on machines that are made up of files in a mount namespace."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import SKIPPED, Vault

UNSHARE = ["unshare", "--map-root-user", "--mount"]
ENTER = """set -e
for path in sys boot proc/sys proc/cpuinfo proc/cmdline proc/swaps; do
    [ ! -e "/$path" ] || mount --bind "$0/$path" "/$path"
done
exec "$@"
"""
CPU = "sys/devices/system/cpu"
FLAWS = f"{CPU}/vulnerabilities"
IDLE = f"{CPU}/cpu3/cpuidle/state2"
DEEP_IDLE = "sys/module/regrsa/parameters/deep_idle"
CONFIG = f"boot/config-{platform.release()}"
SWAP_FILE = Path(__file__).resolve()  # any file will do
DISK = f"sys/dev/block/{os.major(SWAP_FILE.stat().st_dev)}:{os.minor(SWAP_FILE.stat().st_dev)}"
SWAPS = "Filename\tType\tSize\tUsed\tPriority\n"

HARDENED = {
    "proc/cpuinfo": "processor\t: 0\nflags\t\t: fpu smep not_a_hypervisor tme\n",
    "proc/cmdline": "ro init_on_free=1 quiet\n",
    "proc/swaps": f"{SWAPS}/dev/zram0 partition 1 0 1\n{SWAP_FILE} file 1 0 -2\n",
    f"{DISK}/dm/uuid": "LVM-volume\n",
    f"{DISK}/slaves/dm-0/dm/uuid": "CRYPT-LUKS2-disk\n",
    "proc/sys/fs/suid_dumpable": "0\n",
    "proc/sys/kernel/nmi_watchdog": "0\n",
    "proc/sys/kernel/panic": "-1\n",
    "proc/sys/kernel/perf_event_paranoid": "2\n",
    "proc/sys/kernel/yama/ptrace_scope": "1\n",
    "sys/devices/system/edac/mc/mc0/size_mb": "1\n",
    "sys/kernel/iommu_groups/0/type": "DMA-FQ\n",
    "sys/kernel/kexec_crash_loaded": "0\n",
    "sys/kernel/security/lockdown": "none [integrity] confidentiality\n",
    "sys/module/kgdboc/parameters/kgdboc": "\n",
    f"{FLAWS}/mds": "Mitigation: Clear CPU buffers; SMT disabled\n",
    f"{FLAWS}/spectre_v1": "Vulnerable\n",  # which samples no registers
    f"{CPU}/cpu3/cpuidle/state1/name": "C1E\n",
    f"{CPU}/cpu3/cpuidle/state1/latency": "10\n",
    f"{IDLE}/name": "C6\n",
    f"{IDLE}/latency": "133\n",
    f"{IDLE}/disable": "0\n",
    DEEP_IDLE: "N\n",
}

# Each changes the hardened machine, and must bring that one warning with that remedy.
WEAKNESSES = [
    ("hypervisor", "bare metal", {"proc/cpuinfo": "flags\t\t: fpu tme hypervisor\n"}),
    ("guests", "unlock after", {"sys/module/kvm_amd/refcnt": "0\n"}),
    ("guests", "vboxdrv", {"sys/module/vboxdrv/refcnt": "0\n"}),
    ("iommu", "intel_iommu=on", {"sys/kernel/iommu_groups/0/type": None}),
    ("iommu", "passthrough=0", {"sys/kernel/iommu_groups/7/type": "identity\n"}),
    ("ecc", "ECC", {"sys/devices/system/edac/mc/mc0/size_mb": None}),
    ("idle", "deep_idle", {DEEP_IDLE: "Y\n"}),
    ("idle", "cpupower", {DEEP_IDLE: None}),
    ("idle", "idle-set -d", {f"{IDLE}/latency": "1\n"}),
    ("sampling", "nosmt", {f"{FLAWS}/mds": "Mitigation: Clear CPU buffers; SMT vulnerable\n"}),
    ("sampling", "microcode", {f"{FLAWS}/gather_data_sampling": "Vulnerable: No microcode\n"}),
    ("sampling", "microcode", {f"{FLAWS}/reg_file_data_sampling": "Vulnerable\n"}),
    ("profiling", "paranoid=2", {"proc/sys/kernel/perf_event_paranoid": "1\n"}),
    ("profiling", "paranoid=2", {"proc/sys/kernel/perf_event_paranoid": "-1\n"}),
    ("watchdog", "nmi_watchdog=0", {"proc/sys/kernel/nmi_watchdog": "1\n"}),
    ("kdump", "kdump off", {"sys/kernel/kexec_crash_loaded": "1\n"}),
    ("panic", "kernel.panic", {"proc/sys/kernel/panic": "0\n"}),
    ("ptrace", "ptrace_scope", {"proc/sys/kernel/yama/ptrace_scope": "0\n"}),
    ("core dumps", "suid_dumpable", {"proc/sys/fs/suid_dumpable": "2\n"}),
    ("freed RAM", "init_on_free=1", {"proc/cmdline": "ro\n"}),
    ("freed RAM", "page_poison", {"proc/cmdline": "init_on_free=1 page_poison=1\n"}),
    ("freed RAM", "init_on_free=1", {"proc/cmdline": "init_on_free=1 init_on_free=off\n"}),
    ("freed RAM", "init_on_free=1", {"proc/cmdline": "ro -- init_on_free=1\n"}),
    ("lockdown", "Secure Boot", {"sys/kernel/security/lockdown": "[none] integrity\n"}),
    ("kgdb", "kgdboc", {"sys/module/kgdboc/parameters/kgdboc": "ttyS0\n"}),
    ("swap", "encrypt", {f"{DISK}/slaves/sdb/size": "1\n"}),
    ("swap", "encrypt", {f"{DISK}/slaves/dm-0/dm/uuid": "CRYPT-INTEGRITY-disk\n"}),
    ("swap", "encrypt", {"proc/swaps": f'{SWAPS}/a"b\udcff file 1 0 -2\n'}),
]
SUBJECTS = {subject for subject, _, _ in WEAKNESSES}


class ThreatModel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.vault = cls.enterClassContext(Vault())
        _, cls.key = cls.vault.new_key(bits=1024)

    def doctor(self, files, *options, status=0):
        with tempfile.TemporaryDirectory() as root:
            for directory in ("boot", "proc/sys", "sys"):
                Path(root, directory).mkdir(parents=True)
            for name, text in files.items():
                if text is not None:
                    Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(root, name).write_bytes(os.fsencode(text))
            command = [os.environ["RR_COMMAND"], "doctor", "-k", self.key, *options]
            done = subprocess.run(
                [*UNSHARE, "sh", "-c", ENTER, root, *command],
                env=self.vault.env,
                capture_output=True,
                text=True,
            )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def advice(self, files):
        report = json.loads(self.doctor(files, "--json"))
        self.assertIs(report["ok"], True)
        findings = [finding for finding in report["findings"] if finding["subject"] in SUBJECTS]
        self.assertEqual({finding["subject"] for finding in findings}, SUBJECTS)
        return [finding for finding in findings if finding["verdict"] != "ok"]

    def test_a_hardened_machine_gets_no_advice(self):
        self.assertEqual(self.advice(HARDENED), [])
        self.assertEqual(self.advice(HARDENED | {DEEP_IDLE: None, f"{IDLE}/disable": "1\n"}), [])

    @unittest.skipUnless(Path("/boot").is_dir(), "there is no /boot to mount on")
    def test_the_kernels_default_counts(self):
        built_in = {"proc/cmdline": "ro\n", CONFIG: "#\nCONFIG_INIT_ON_FREE_DEFAULT_ON=y\n"}
        self.assertEqual(self.advice(HARDENED | built_in), [])

    def test_each_weakness_brings_its_remedy_and_no_failure(self):
        for subject, remedy, change in WEAKNESSES:
            with self.subTest(change):
                (finding,) = self.advice(HARDENED | change)
                self.assertEqual((finding["verdict"], finding["subject"]), ("warn", subject))
                self.assertIn(remedy, finding["fix"])

    def test_what_cannot_be_read_is_not_called_fine(self):
        empty = dict.fromkeys(("proc/cpuinfo", "proc/cmdline", "proc/swaps"), "")
        skipped = {found["subject"] for found in self.advice(empty) if found["verdict"] == "skip"}
        self.assertLessEqual({"hypervisor", "profiling", "kdump", "lockdown", "sampling"}, skipped)

    def test_a_hidden_device_is_a_finding(self):
        hidden = HARDENED | {"sys/class/misc/regrsa/dev": "10:1\n"}
        if Path("/dev/regrsa").exists():
            self.skipTest("the module is loaded")
        self.assertRegex(
            self.doctor(hidden, "--backend", "auto", status=1),
            "FAIL +module .*/dev/regrsa.* hidden",
        )

    def test_json_says_what_the_text_says(self):
        absent = ("--vault", "/absent/vault")
        report = json.loads(self.doctor(HARDENED, *absent, "--json", status=1))
        self.assertIs(report["ok"], False)
        text = self.doctor(HARDENED, *absent, status=1)
        lines = re.findall(r"(?m)^(\w+) +(.{10})  (.*)(?:\n +fix: (.*))?", text)
        self.assertEqual(
            report["findings"],
            [
                {"verdict": a.lower(), "subject": b.strip(), "text": c, "fix": d or None}
                for a, b, c, d in lines
            ],
        )
        self.assertIn("memory", [finding["subject"] for finding in report["findings"]])


if __name__ == "__main__":
    if subprocess.run([*UNSHARE, "true"]).returncode != 0:
        print("skipped: this needs a user namespace")
        sys.exit(SKIPPED)
    unittest.main()
