# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What the guest tests share. CMakeLists.txt sets the environment that they read."""

import os
import re
import sys
import unittest
from pathlib import Path

from harness import Guest, Unavailable, fetch_kernel
from support import SKIPPED

SERIES = os.environ["RR_SERIES"]
BUILD = Path(os.environ["RR_GUEST_BUILD"])


class GuestCase(unittest.TestCase):
    """Its tests share one guest, and run in the order of their names."""

    @classmethod
    def boot(cls, options="", **settings):
        kernel = fetch_kernel(SERIES)
        cls.module = kernel.build_module(BUILD / f"module-{SERIES}")
        if SERIES == "6.12" and "REGRSA_GUEST_ACCEL" not in os.environ:
            # As Skylake, with page-table isolation and return thunks that use flags and stack.
            settings["cpu"] = "max,vendor=GenuineIntel,family=6,model=85"
            options += " spectre_v2=retpoline retbleed=stuff"
        cls.guest = Guest(kernel, options=options, **settings)
        cls.addClassCleanup(cls.guest.close)

    def new_log(self):
        return self.guest.run("dmesg -c")

    def assert_log_is_calm(self):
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
    unittest.main(verbosity=2)
