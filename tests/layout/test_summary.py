# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The summary of scripts/test names each skipped case and each second run."""

import unittest

from summary import summary

OUTPUT = """\
test_ran (Suite.test_ran) ... ok
test_left (Suite.test_left) ... skipped 'needs a tool'
[  SKIPPED ] Suite.Case (0 ms)
Run again: a reason
"""


class Summary(unittest.TestCase):
    def test_cases_are_named(self):
        self.assertEqual(
            summary("part.name", OUTPUT).splitlines(),
            [
                "part.name was run again: a reason",
                "",
                "Skipped cases:",
                "\tpart.name: test_left skipped 'needs a tool'",
                "\tpart.name: Suite.Case",
            ],
        )

    def test_a_test_that_runs_the_tests_passes_their_summary_on(self):
        inner = summary("part.name", OUTPUT)
        self.assertEqual(
            summary("outer", f"1/1 Test #1: part.name ... Passed\n{inner}ok\n\tother text\n"),
            inner.replace("part.name", "outer: part.name"),
        )

    def test_nothing_is_said_when_all_ran(self):
        self.assertEqual(summary("part.name", OUTPUT.splitlines(keepends=True)[0]), "")


if __name__ == "__main__":
    unittest.main()
