# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Runs the guide in docs/provider.md as it is written, but for the port."""

import os
import re
import signal
import tempfile
import unittest
from pathlib import Path

from fixture import REGRSA, attempt, require
from load import plain_environment
from servers import Apache, Nginx, free_port, is_listening, wait_until

GUIDE = Path(__file__).resolve().parents[2] / "docs/provider.md"


class Guide(unittest.TestCase):
    """The servers share the first four commands, whose default Argon2 is slow by design."""

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory(prefix="regrsa-guide-")
        cls.addClassCleanup(directory.cleanup)
        cls.directory = Path(directory.name)
        (cls.directory / "passphrase").write_text("a passphrase of one's own\n")
        cls.done = set()

    def setUp(self):
        self.port = free_port()

    def blocks(self, language):
        guide = re.search(r"(?ms)^## Five commands.*?(?=^## )", GUIDE.read_text())[0]
        return re.findall(f"(?ms)^```{language}\n(.*?)^```", guide.replace("8443", str(self.port)))

    def shell(self, command):
        env = plain_environment() | {"PATH": f"{REGRSA.parent}:{os.environ['PATH']}:/usr/sbin"}
        del env["OPENSSL_CONF"]
        status, output = attempt("sh", "-c", command, env=env, cwd=self.directory)
        self.assertEqual(status, 0, f"{command}\n{output}")
        return output

    def stop(self):
        pid_file = self.directory / "server.pid"
        if pid_file.exists():
            os.kill(int(pid_file.read_text()), signal.SIGTERM)
            wait_until(lambda: not pid_file.exists(), "the server to stop")

    def follow(self, server, language):
        require(server)
        preparation, *starts, check = self.blocks("sh")
        (start,) = (block for block in starts if f" {server.program} " in block)
        commands = (preparation + start).splitlines()
        self.assertEqual(len(commands), 5)

        (self.directory / f"{language}.conf").write_text(*self.blocks(language))
        self.addCleanup(self.stop)
        for command in commands:
            if command not in self.done:
                self.shell(command)
                self.done.add(command)
        wait_until(lambda: is_listening(self.port), "the server")
        self.assertIn("sealed", self.shell(check))
        self.assertIn("REGRSA SEALED KEY", (self.directory / "site.key").read_text())

    def test_nginx(self):
        self.follow(Nginx, "nginx")

    def test_apache(self):
        self.follow(Apache, "apache")


if __name__ == "__main__":
    unittest.main()
