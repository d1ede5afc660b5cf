# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The README's example, as it is written. tests/packaging runs its two scripts in a clean root."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from recipe import ROOT, commands_under, shell

README = ROOT / "README.md"


class Readme(unittest.TestCase):
    def test_the_first_signature(self):
        checkout = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(README, checkout)
        (checkout / "build-demo/src").mkdir(parents=True)
        (checkout / "build-demo/src/cli").symlink_to(Path(os.environ["RR_COMMAND"]).parent)
        (checkout / "passphrase").write_text("what the reader would type\n")
        env = {"PATH": "/usr/bin:/bin", "REGRSA_PASSPHRASE_FILE": str(checkout / "passphrase")}
        script = commands_under("A first signature", README) + (
            "regrsa pubkey my.key > my.pub\n"
            "openssl dgst -sha256 -verify my.pub -signature README.sig README.md\n"
        )
        status, output = shell(script, checkout, env | {"REGRSA_BACKEND": "process"})
        self.assertEqual(status, 0, output)
        self.assertIn("Verified OK", output)

    def test_it_protects_a_server_with_the_guides_commands(self):
        """packaging.server follows the guide."""
        guide = ROOT / "docs/server.md"
        steps = ("Installing", "Making the vault", "Finding the keys", "Sealing them")
        commands = commands_under("Protect a server", README)
        self.assertEqual(commands, "".join(commands_under(step, guide) for step in steps))
        self.assertEqual(len(commands.splitlines()), 10)
        self.assertNotRegex(commands, "[;&|]")


if __name__ == "__main__":
    unittest.main()
