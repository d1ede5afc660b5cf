# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Key files that other projects' tools wrote."""

import hashlib
import json
import os
import sys
import unittest
from pathlib import Path

from command_case import CommandCase
from support import SKIPPED, run

FOLDER = Path(os.environ["RR_VECTORS"]).resolve() / "keyfiles"


class ThirdParty(CommandCase):
    def check(self, entry):
        command = ["import", FOLDER / entry["file"], "-o", "sealed", "--force"]
        if entry["passphrase"]:
            command += ["--key-passphrase-file", self.write("pass", entry["passphrase"].encode())]
        if entry["bits"] < 1024:
            self.refuse(f"{entry['bits']} bits", *command, hint="regrsa keygen")
            return
        self.succeed(*command)
        public = self.succeed("pubkey", "sealed").stdout
        line = run("openssl", "rsa", "-pubin", "-noout", "-modulus", stdin=public)
        modulus = bytes.fromhex(line.decode().partition("=")[2])
        self.assertEqual(hashlib.sha256(modulus).hexdigest(), entry["modulus_sha256"])
        if entry["rsa_pss_key"]:
            original = run("openssl", "pkey", "-pubout", "-in", FOLDER / entry["file"])
            self.assertEqual(public, original)

    def test_every_file(self):
        entries = json.loads((FOLDER / "index.json").read_text())
        self.assertTrue(entries)
        for entry in entries:
            with self.subTest(entry["file"]):
                self.check(entry)
        print(f"{len(entries)} files", file=sys.stderr)


if __name__ == "__main__":
    if not FOLDER.is_dir():
        print(f"skipped: there is no {FOLDER}")
        sys.exit(SKIPPED)
    unittest.main()
