# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Keys on the curves, made and checked by the openssl command."""

import functools
import json
import os
import tempfile
import unittest
from pathlib import Path

import curve_secrets
from key_secrets import open_vault
from memscan import Scanner
from support import run

TYPES = ("p256", "p384", "ed25519")
ECDSA = TYPES[:2]
GENERATION = {
    "p256": ("EC", "-pkeyopt", "group:P-256"),
    "p384": ("EC", "-pkeyopt", "group:P-384"),
    "ed25519": ("ED25519",),
}
MAX_MESSAGE = 16 << 20
RECORD_BYTES = 104  # of signer.c


@functools.cache
def clear_key(name):
    return run("openssl", "genpkey", "-algorithm", *GENERATION[name])


@functools.cache
def public_key(name, form="PEM"):
    return run("openssl", "pkey", "-pubout", "-outform", form, stdin=clear_key(name))


def seal_all(vault):
    """Writes TYPE.pem and TYPE.sealed in the vault's directory, and returns the latter by type."""
    for name in TYPES:
        clear = vault.directory / f"{name}.pem"
        clear.write_bytes(clear_key(name))
        vault.regrsa("import", clear, "-o", clear.with_suffix(".sealed"))
    return {name: vault.directory / f"{name}.sealed" for name in TYPES}


def assert_verifies(name, signature, message, public=None, digest="sha256"):
    with tempfile.TemporaryDirectory() as directory:
        files = {"-inkey": public or public_key(name), "-sigfile": signature, "-in": message}
        options = ["-digest", digest] if name in ECDSA else []
        for option, content in files.items():
            options += [option, Path(directory, option[1:])]
            options[-1].write_bytes(content)
        run("openssl", "pkeyutl", "-verify", "-pubin", "-rawin", *options)


def vectors(name):
    path = Path(os.environ["RR_VECTORS"], "curves", name)
    if not path.exists():
        raise unittest.SkipTest(f"{path} is missing")
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    return path


class CurveScanner(Scanner):
    """Knows a vault's secrets and those of its keys on the curves, and can be told of nonces."""

    def __init__(self, vault, passphrase, sealed_keys):
        super().__init__(vault=vault, passphrase=passphrase)
        master_key = open_vault(vault, passphrase)[1]
        self.keys = []
        for path in sealed_keys:
            file_key, key = curve_secrets.open_sealed_key(path, master_key)
            self.secrets += curve_secrets.lines(curve_secrets.key_secrets_of(key, file_key))
            self.keys.append(key)

    def add_nonce(self, key, signed, signature):
        self.secrets += curve_secrets.lines(curve_secrets.nonce_secrets_of(key, signed, signature))

    def add_logged_nonces(self, records):
        """Takes part of signer.c's log. Each key's last signature is checked."""
        count = len(records) // RECORD_BYTES
        for index in range(count):
            record = records[index * RECORD_BYTES :][:RECORD_BYTES]
            key = self.keys[curve_secrets.little(record[:8]) % len(self.keys)]
            signed, signature = record[:8], record[8:][: 2 * key.curve.size]
            self.add_nonce(key, signed, signature)
            if index >= count - len(self.keys) and signature != (
                key.sign_ed25519(signed)
                if key.name == "ed25519"
                else key.sign_ecdsa(signed, key.nonce_of(signed, signature))
            ):
                raise AssertionError(f"a wrong signature with {key.name}")


def without_the_guarded_page(hits):
    """Where memfd_secret is missing, the master key can be read in its one page."""
    pages = {hit.address >> 12 for hit in hits if hit.secret.startswith("master-key")}
    return [hit for hit in hits if len(pages) > 1 or not hit.secret.startswith("master-key")]
