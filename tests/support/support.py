# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What Python tests share: counts, and a throwaway vault driven through the command."""

import os
import secrets
import subprocess
import tempfile
from pathlib import Path

SKIPPED = 77


def count(reduced, full):
    """The full count if REGRSA_TEST_FULL=1, else the reduced one."""
    return full if os.environ.get("REGRSA_TEST_FULL") == "1" else reduced


def run(*command, stdin=b"", env=None, timeout=300):
    """Returns the command's output, or raises with its error text."""
    done = subprocess.run(
        [str(word) for word in command],
        input=stdin,
        env=env,
        capture_output=True,
        timeout=timeout,
        check=False,
    )
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}: {done.stderr!r}")
    return done.stdout


class Vault:
    """A vault with the cheapest KDF and a random passphrase, for the process backend."""

    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="regrsa-test-")
        self.directory = Path(self._temporary.name)
        self.path = self.directory / "vault"
        self.passphrase = secrets.token_urlsafe(24).encode()
        self.passphrase_file = self.directory / "passphrase"
        self.passphrase_file.write_bytes(self.passphrase + b"\n")
        self.env = os.environ | {
            "REGRSA_VAULT": str(self.path),
            "REGRSA_PASSPHRASE_FILE": str(self.passphrase_file),
            "REGRSA_BACKEND": "process",
        }
        self.regrsa("init", "--kdf-memory", 1)

    def regrsa(self, *arguments, stdin=b""):
        return run(os.environ["RR_COMMAND"], *arguments, stdin=stdin, env=self.env)

    def new_key(self, name="key", bits=2048):
        """Returns the paths of a new key: in the clear, and sealed."""
        clear, sealed = self.directory / f"{name}.pem", self.directory / f"{name}.sealed"
        clear.write_bytes(run("openssl", "genrsa", bits))
        self.regrsa("import", clear, "-o", sealed)
        return clear, sealed

    def close(self):
        self._temporary.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
