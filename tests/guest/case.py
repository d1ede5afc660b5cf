# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What the guest tests share. CMakeLists.txt sets the environment that they read."""

import functools
import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from harness import CPU, Guest, GuestTestRunner, Unavailable, fetch_kernel
from harness.debian import locked
from support import SKIPPED

SERIES = os.environ["RR_SERIES"]
BUILD = Path(os.environ["RR_GUEST_BUILD"])
DEVICE_TEST = Path(os.environ["RR_DEVICE_TEST"])


class GuestCase(unittest.TestCase):
    """Its tests share one guest, and run in the order of their names."""

    @classmethod
    def boot(cls, options="", **settings):
        kernel = fetch_kernel(SERIES)
        cls.module = kernel.build_module(BUILD / f"module-{SERIES}")
        if SERIES == "6.12" and "REGRSA_GUEST_ACCEL" not in os.environ:
            # As Skylake, with page-table isolation and return thunks that use flags and stack.
            settings["cpu"] = settings.get("cpu", CPU) + ",vendor=GenuineIntel,family=6,model=85"
            options += " spectre_v2=retpoline retbleed=stuff"
        cls.guest = Guest(kernel, options=options, **settings)
        cls.addClassCleanup(cls.guest.close)

    @classmethod
    @functools.cache
    def build_with_test_hooks(cls):
        """The module as built for tests, which takes the parameter `test_hooks`."""
        return cls.guest.kernel.build_module(BUILD / f"module-{SERIES}", for_tests=True)

    @classmethod
    def build_provoke_module(cls):
        """The module that causes kernel events."""
        kernel, directory = cls.guest.kernel, BUILD / f"provoke-{SERIES}"
        with locked(directory):
            shutil.copytree(Path(__file__).with_name("provoke"), directory, dirs_exist_ok=True)
            kernel.make(
                "make", "-C", kernel.headers, f"M={directory}", "modules", products=directory
            )
        return directory / "provoke.ko"

    def run_device_tests(self, cases, settings=""):
        """Runs cases of device_test, and returns how many passed: never none, and none skipped."""
        output = self.guest.run(
            f"{settings} {DEVICE_TEST} --gtest_brief=1 --gtest_filter='{cases}'"
        )
        passed = int(re.search(r"PASSED  \] (\d+) test", output)[1])
        self.assertGreater(passed, 0, output)
        self.assertNotIn("SKIPPED", output)
        return passed

    def assert_load_refused(self, arguments, reason):
        self.assert_refused(f"insmod {arguments}", reason)
        self.guest.run("[ ! -e /dev/regrsa ]")

    def new_log(self):
        return self.guest.run("dmesg -c")

    def assert_log_has_no_warning(self):
        log = self.new_log()
        self.assertIsNone(re.search(r"WARNING:|BUG:|Oops|Call Trace", log), log)

    def assert_refused(self, command, reason):
        status, output = self.guest.attempt(command)
        self.assertNotEqual(status, 0, output)
        self.assertRegex(output + self.new_log(), reason)


def report(text):
    print(f"[{SERIES}: {text}] ", end="", file=sys.stderr, flush=True)


def main():
    try:
        fetch_kernel(SERIES)
    except Unavailable as reason:
        print(f"skipped: {reason}")
        sys.exit(SKIPPED)
    result = unittest.main(testRunner=GuestTestRunner, verbosity=2, exit=False).result
    if not result.wasSuccessful() or result.testsRun == 0:
        sys.exit(1)
    skipped = [case for case, _ in result.skipped if not hasattr(case, "test_case")]  # no subtests
    sys.exit(SKIPPED if len(skipped) == result.testsRun else 0)
