# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Builds each release from the repository's history, and passes vaults back and forth."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from command_case import attempt, clear_key
from support import run
from vault_case import BITS, VaultCase

ROOT = Path(__file__).parents[2]
RELEASES = ("13e052d", "d861df3")


class Releases(VaultCase):
    def build(self, commit):
        archive = subprocess.run(
            ["git", "-C", ROOT, "archive", commit], capture_output=True, check=False
        )
        if archive.returncode:
            self.skipTest("needs the repository's history")
        tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        run("tar", "-x", "-C", tree, stdin=archive.stdout)
        run("cmake", "-S", tree, "-B", tree / "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None")
        run("ninja", "-C", tree / "build", "-j1", "regrsa_cli", timeout=3000)
        return next(path for path in (tree / "build").rglob("regrsa") if path.is_file())

    def exchange_with(self, release):
        def old(*arguments):
            return attempt([release, *arguments], self.vault.env)

        export = ["export", "keys/a.key", "--unencrypted"]
        self.assertEqual(old(*export).stdout, clear_key(BITS))
        os.remove("vault")
        self.assertEqual(old("init", "--kdf-memory", 1).returncode, 0)
        self.assertEqual(old("import", "key.pem", "-fo", "keys/a.key").returncode, 0)
        self.succeed("passwd", "--new-passphrase-file", "passphrase")
        self.assertEqual(old(*export).stdout, clear_key(BITS))

        for file in ("passphrase", self.add_passphrase("bob"), self.add_recovery_key()):
            self.assert_exports(file)
        self.assertRegex(old(*export).stderr, "(?s)format version 2.*upgrade regrsa")
        for slot in ("bob", "recovery"):
            self.succeed("slot", "remove", slot)
        self.assertEqual(old(*export).stdout, clear_key(BITS))

    def test_vaults_pass_both_ways(self):
        for commit in RELEASES:
            with self.subTest(commit):
                self.exchange_with(self.build(commit))


if __name__ == "__main__":
    unittest.main()
