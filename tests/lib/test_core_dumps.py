# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A program that has had a secret from the library leaves no core dump."""

import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from command_case import CommandCase

ALLOW = {"REGRSA_CORE_DUMPS": "allow"}


def lift_limit():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


class CoreDumps(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()

    def start(self, steps, env=None):
        command = [os.environ["RR_DUMPING_HOST"], *steps.split()]
        return subprocess.Popen(command, env=self.environment(env), preexec_fn=lift_limit)

    def is_dumpable(self, steps, env=None):
        status = self.start(steps, env).wait()
        self.assertIn(status, (0, 1))
        return status == 1

    def dumps_core(self, steps, env=None):
        host = self.start(f"{steps} abort", env)
        status = os.waitpid(host.pid, 0)[1]
        host.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(host.returncode, -signal.SIGABRT)
        return os.WCOREDUMP(status)

    def test_a_secret_turns_dumps_off_unless_they_are_allowed(self):
        for steps in ("open", "open load sign", "passwd"):
            self.assertFalse(self.is_dumpable(steps), steps)
            self.assertTrue(self.is_dumpable(steps, ALLOW), steps)

    def test_a_program_that_gets_no_secret_is_left_alone(self):
        self.assertTrue(self.is_dumpable("describe"))

    def test_each_use_undoes_the_hosts_own_prctl(self):
        self.assertTrue(self.is_dumpable("open load prctl"))
        self.assertFalse(self.is_dumpable("open prctl load"))
        self.assertFalse(self.is_dumpable("open load sign prctl sign"))

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_a_worker_that_does_as_nginx_does(self):
        self.assertFalse(self.is_dumpable("open load fork setuid prctl sign"))
        self.assertTrue(self.is_dumpable("open load fork setuid prctl sign", ALLOW))

    def test_the_kernel_writes_no_core(self):
        if Path("/proc/sys/kernel/core_pattern").read_text().startswith(("|", "/", "@")):
            self.skipTest("a core would go to the system's collection")
        if not self.dumps_core("describe"):
            self.skipTest("no program dumps core here")
        self.assertFalse(self.dumps_core("open load prctl sign"))
        self.assertTrue(self.dumps_core("open load prctl sign", ALLOW))

    def test_a_misspelt_value_is_refused(self):
        self.refuse("forbid or allow", "sign", "-k", "key.sealed", env={"REGRSA_CORE_DUMPS": "no"})


if __name__ == "__main__":
    unittest.main()
