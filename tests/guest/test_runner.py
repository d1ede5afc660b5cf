# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The emulator's own fault earns a test one more run, and nothing else does."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from summary import summary

# From Linux 7.3 under QEMU 7.2, shortened.
STALE = """\
[  109.034733] Oops: int3: 0000 [#1] SMP NOPTI
[  109.040676] RIP: 0010:finish_task_switch.isra.0+0x65/0x3e0
[  109.040985] Code: 89 45 d4 0f 1f 44 00 00 0f <1f> 44 00 00 0f 1f 44 00 00
[  109.051180] RIP: 0033:0x7f34866e2b07
[  109.051468] Code: 4d 39 e3 74 29 <48> 8b 35 32 de 02 00
"""
SUITE = """
import os, unittest
from harness import GuestError, GuestTestRunner
print("started", flush=True)
first = "RR_SECOND_RUN" not in os.environ
class Case(unittest.TestCase):
    def test_1(self):
        {earlier}
    def test_2(self):
        if first or {always}:
            raise GuestError({console!r})
unittest.main(testRunner=GuestTestRunner)
"""


def starts_and_status(console, earlier="pass", always=False):
    with tempfile.TemporaryDirectory() as directory:
        suite = Path(directory, "suite.py")
        suite.write_text(SUITE.format(console=console, earlier=earlier, always=always))
        done = subprocess.run([sys.executable, suite], capture_output=True, text=True, check=False)
    said = summary("part.name", done.stdout)
    starts = done.stdout.count("started")
    assert ("part.name was run again" in said) == (starts == 2), said
    return starts, done.returncode


class Runner(unittest.TestCase):
    def test_a_breakpoint_that_is_gone_earns_a_second_run(self):
        self.assertEqual(starts_and_status(STALE), (2, 0))

    def test_there_is_no_third(self):
        self.assertEqual(starts_and_status(STALE, always=True), (2, 1))

    def test_a_breakpoint_that_is_there_fails(self):
        self.assertEqual(starts_and_status(STALE.replace("0f <", "cc <")), (1, 1))

    def test_another_oops_fails(self):
        self.assertEqual(starts_and_status(STALE.replace("int3", "invalid opcode")), (1, 1))

    def test_what_went_wrong_earlier_is_not_forgiven(self):
        for earlier in ("assert not first", "if first: raise GuestError('no answer')"):
            self.assertEqual(starts_and_status(STALE, earlier), (1, 1))


if __name__ == "__main__":
    unittest.main()
