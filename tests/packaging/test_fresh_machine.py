# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Each of the README's two commands works in a clean Debian, from a fresh clone of HEAD."""

import unittest

from clean_root import APT, CleanRoot


class FreshMachine(unittest.TestCase):
    def test_demo(self):
        output = CleanRoot(self.addCleanup).run("scripts/demo")
        self.assertIn("Verified OK", output)
        self.assertIn("OpenSSL", output.partition("== Speed")[2])
        building = output.partition("== Building")[2].partition("== Sealing")[0]
        self.assertEqual(len(building.strip().splitlines()), 1, building)

    def test_tests(self):
        self.assertIn("100% tests passed", CleanRoot(self.addCleanup).run("scripts/test"))

    def test_set_up(self):
        """The services, sockets and timers that the scripts install will not start at boot."""
        root = CleanRoot(self.addCleanup)

        def enabled():
            return {link.name for link in root.file("/etc/systemd/system").glob("*.wants/*")}

        packages = "rpcbind logrotate"
        units = {"rpcbind.service", "rpcbind.socket", "logrotate.timer"}
        root.run(f"scripts/install-packages {packages}")
        self.assertEqual(enabled() & units, set())
        # The policy keeps apt from starting a server on this machine's network.
        root.file("/usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        root.file("/usr/sbin/policy-rc.d").chmod(0o755)
        root.run(f"{APT} purge {packages}; {APT} install {packages}")
        self.assertLessEqual(units, enabled(), "the control: apt alone enables them")


if __name__ == "__main__":
    unittest.main()
