# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Runs the commands in a section of the manual as they are written, but for the port."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from load import plain_environment
from servers import free_port

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/works-with.md"
PATH = f"{Path(os.environ['RR_COMMAND']).parent}:/usr/sbin:/usr/bin:{os.environ['PATH']}"
PATIENCE_SECONDS = 120
# Every program that loads the key runs Argon2id, which is slow by design.
CHEAPEN_VAULT = "regrsa passwd --new-passphrase-file passphrase --kdf-memory 1\n"


def commands_under(heading, page=PAGE):
    section = re.search(rf"(?ms)^#+ {re.escape(heading)}\n(.*?)(?=^##|\Z)", page.read_text())[1]
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", section)
    assert blocks, f"there are no commands under {heading}"
    return "".join(blocks)


def shell(script, directory, env):
    """The script's status and output. Whatever it leaves in the background is ended."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(
            ["sh", "-ec", script],
            cwd=directory,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        status = process.wait()
        output.seek(0)
        return status, output.read()


class RecipeTest(unittest.TestCase):
    """Gives each test a directory of its own, prepared as the page says."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="regrsa-recipes-")
        cls.addClassCleanup(scratch.cleanup)
        cls.prepared = Path(scratch.name)
        (cls.prepared / "passphrase").write_text("a passphrase of one's own\n")
        env = plain_environment() | {"PATH": PATH}
        del env["OPENSSL_CONF"]
        script = commands_under("Before you start") + CHEAPEN_VAULT + "env -0 > environment"
        status, output = shell(script, cls.prepared, env)
        assert status == 0, output
        variables = (cls.prepared / "environment").read_text().split("\0")[:-1]
        cls.env = dict(variable.split("=", 1) for variable in variables)
        assert "REGRSA SEALED KEY" in (cls.prepared / "site.key").read_text()

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(dir=self.prepared))
        for name in ("site.key", "site.crt"):
            shutil.copy(self.prepared / name, self.directory)

    def require(self, *programs):
        for program in programs:
            if not shutil.which(program, path=PATH):
                self.skipTest(f"{program} is not installed")

    def succeeds(self, script, **variables):
        status, output = shell(script, self.directory, self.env | variables)
        self.assertEqual(status, 0, output)
        return output

    def follow(self, heading, page=PAGE, **variables):
        script = commands_under(heading, page).replace("8443", str(free_port()))
        return self.succeeds(script, **variables)

    def assert_needs_a_clear_key(self, script):
        """The script reads the key that $KEY names. An ordinary key is the control."""
        self.succeeds("openssl genrsa -out clear.key 2048; chmod 600 site.key")
        self.succeeds(script, KEY="clear.key")
        status, output = shell(script, self.directory, self.env | {"KEY": "site.key"})
        self.assertNotEqual(status, 0, output)
