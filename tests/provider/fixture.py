# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What the provider's Python tests share. CTest names the programs in the environment."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from deployment import Deployment, run
from load import TLS_1_3, Load, plain_environment

REGRSA = Path(os.environ["RR_COMMAND"])
MODULE = Path(os.environ["RR_MODULE"])
CLIENT = Path(os.environ["RR_HANDSHAKES"])
OPENSSL = os.environ.get("RR_OPENSSL", "openssl")


def with_conf(openssl_conf):
    return {**plain_environment(), "OPENSSL_CONF": str(openssl_conf)}


def attempt(*command, env=None, cwd=None):
    """A command's exit status, and all that it printed."""
    done = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=env or plain_environment(),
        cwd=cwd,
        start_new_session=True,
        text=True,
        errors="replace",
    )
    return done.returncode, done.stdout


def require(*servers):
    for server in servers:
        if not server.path():
            raise unittest.SkipTest(f"{server.program} is not installed")


def start_load(server, mode=TLS_1_3, **size):
    return Load(CLIENT, server.port, server.certificate, mode, **size)


class DeploymentTest(unittest.TestCase):
    """Has a deployment, `site`, with one identity, `key`, in the current directory."""

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory(prefix="regrsa-provider-")
        cls.addClassCleanup(directory.cleanup)
        cls.addClassCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        cls.site = Deployment(Path(directory.name), REGRSA, MODULE)
        cls.key = cls.site.identity("localhost")
        cls.configured = with_conf(cls.site.openssl_conf)

    def openssl(self, words, *more):
        """Runs the openssl command with the provider switched on."""
        return run(OPENSSL, *words.split(), *more, env=self.configured)

    def plain_openssl(self, words, *more):
        return run(OPENSSL, *words.split(), *more)

    def assert_fails(self, cause, *command, env=None):
        status, output = attempt(*command, env=env)
        self.assertNotEqual(status, 0, output)
        self.assertIn(cause, output)

    def assert_all_served(self, result, count=1):
        self.assertEqual(result.failed, 0)
        self.assertGreaterEqual(result.completed, count)
