# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A unittest runner that starts again, once, if the emulator itself brought a guest down.

Linux patches its running code by way of a breakpoint. Before version 8.1, QEMU can keep one CPU's
translation of that breakpoint after another CPU has removed it, and the kernel then panics.
Emulating all CPUs on one thread would avoid that, but would also hide the module's own races.
"""

import os
import re
import subprocess
import sys
import unittest

SECOND_RUN = "RR_SECOND_RUN"
# The report marks the byte after the breakpoint.
BREAKPOINT_OOPS = re.compile(r"int3: 0000 \[#1\].*?Code: [0-9a-f ]* (?P<opcode>\w\w) <", re.DOTALL)
INT3 = "cc"


def hit_a_breakpoint_that_is_gone(console: str) -> bool:
    oops = BREAKPOINT_OOPS.search(console)
    return oops is not None and oops["opcode"] != INT3


class GuestTestRunner(unittest.TextTestRunner):
    def run(self, test: unittest.TestSuite | unittest.TestCase) -> unittest.TextTestResult:
        result = super().run(test)
        if SECOND_RUN in os.environ or result.failures or not result.errors:
            return result
        _, first_error = result.errors[0]
        if not hit_a_breakpoint_that_is_gone(first_error):
            return result
        print("Run again: QEMU executed a breakpoint that the guest had removed.", flush=True)
        again = subprocess.run(sys.orig_argv, env=os.environ | {SECOND_RUN: "1"}, check=False)
        sys.exit(again.returncode)
