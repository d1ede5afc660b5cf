# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The shared library as a program meets it: its symbols, and the example that the docs show."""

import hashlib
import os
import re
import unittest
from pathlib import Path

from support import Vault, run

ROOT = Path(__file__).parents[2]


def declared_in(folder):
    header = "".join(path.read_text() for path in (ROOT / folder).glob("*.h"))
    return set(re.findall(r"^REGRSA_API [^(]*?(\w+)\(", header, re.MULTILINE))


class SharedLibrary(unittest.TestCase):
    def test_exports_what_the_headers_declare_and_nothing_else(self):
        symbols = run("nm", "-D", "--defined-only", "-j", os.environ["RR_LIBRARY"]).decode().split()
        versions = dict(name.split("@@") for name in symbols if not name.startswith("REGRSA_"))
        private = {name for name, version in versions.items() if version == "REGRSA_PRIVATE"}
        self.assertIn("regrsa_sign_pss", versions)
        self.assertEqual(versions.keys() - private, declared_in("include"))
        self.assertEqual(private, declared_in("src/lib/private"))

    def test_example_signs_as_openssl_does(self):
        with Vault() as vault:
            clear, sealed = vault.new_key()
            example = os.environ["RR_EXAMPLE"]
            digest = hashlib.sha256(b"message").digest()
            self.assertEqual(
                run(example, sealed, stdin=digest, env=vault.env),
                run("openssl", "dgst", "-sha256", "-sign", clear, stdin=b"message"),
            )
            with self.assertRaisesRegex(AssertionError, "ordinary private key"):
                run(example, clear, stdin=digest, env=vault.env)


if __name__ == "__main__":
    unittest.main()
