# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What scripts/test says at its end about one test's output."""

from pathlib import Path

from support import run

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "test-summary.awk"


def summary(test, output):
    log = f'1/1 Test: {test}\n{output}"{test}" end time: noon\n'
    return run("awk", "-f", SCRIPT, stdin=log.encode()).decode()
