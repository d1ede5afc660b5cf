# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Runs each libFuzzer target for a fixed number of seeded inputs; REGRSA_FUZZ_RUNS sets another."""

import base64
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from key_secrets import read_armoured
from support import Vault, count

FIXTURES = Path(__file__).parents[1] / "lib/fixtures"
RUNS = os.environ.get("REGRSA_FUZZ_RUNS", count(10_000, 300_000))


def texts_and_contents(paths):
    return [form for path in paths for form in (path.read_bytes(), read_armoured(path))]


def fuzz(name, seeds, max_size, runs=RUNS, **variables):
    """An input that fails is kept in the working directory."""
    program = Path(os.environ["RR_FUZZERS"]) / f"fuzz_{name}"
    if not program.exists():
        raise unittest.SkipTest("there was no clang with libFuzzer at build time")
    env = os.environ | {
        "REGRSA_VAULT": str(FIXTURES / "vault"),
        "REGRSA_PASSPHRASE_FILE": str(FIXTURES / "passphrase"),
        "REGRSA_BACKEND": "process",
        **variables,
    }
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        options = ["-seed=1", f"-runs={runs}", f"-max_len={max_size}", f"-artifact_prefix={name}-"]
        command = [*os.environ.get("RR_LAUNCHER", "").split(), program, *options, corpus]
        return subprocess.run(command, env=env, stderr=subprocess.PIPE, check=False)


class Fuzzers(unittest.TestCase):
    def assert_survives(self, *arguments, **variables):
        done = fuzz(*arguments, **variables)
        log = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, 0, log[-4000:])
        self.assertIn(f"Done {RUNS} runs", log)

    def test_sealed_key(self):
        seeds = texts_and_contents(sorted(FIXTURES.glob("*.sealed")))
        self.assert_survives("sealed_key", seeds, 5000)

    def test_agent_request(self):
        seeds = [struct.pack("4I", kind, 0, 0, 0) for kind in range(8)]
        for sealed in map(read_armoured, sorted(FIXTURES.glob("*.sealed"))):
            size = (struct.unpack_from("H", sealed, 12)[0] + 7) // 8
            for kind, number in ((2, b""), (3, b"\7".rjust(size, b"\0")), (4, bytes(size))):
                seeds += [struct.pack("4I", kind, len(sealed), len(number), 0) + sealed + number]
        self.assert_survives("agent_request", seeds, 4200)

    def test_vault(self):
        vaults = [FIXTURES / "vault", FIXTURES.parents[1] / "vault/fixtures/vault"]
        self.assert_survives("vault", texts_and_contents(vaults), 2000)

    def test_remote_unlock(self):
        seeds = [b"regrsa-offer-1 " + b"09" * 32, b"regrsa-answer-1 " + b"09" * 112]
        self.assert_survives("remote_unlock", seeds, 300)

    def test_ssh_agent(self):
        vault = self.enterContext(Vault())
        seeds, paths = [b"\13", b"\21\0\0\0\13ssh-ed25519"], []
        for kind in ("rsa --bits 1024", "p256", "p384", "ed25519"):
            paths.append(str(vault.directory / kind))
            vault.regrsa("keygen", "--type", *kind.split(), "-o", paths[-1])
            blob = base64.b64decode(vault.regrsa("pubkey", "--format=ssh", paths[-1]).split()[1])
            seeds += [struct.pack(f">BI{len(blob)}sI4sI", 13, len(blob), blob, 4, b"data", 2)]
        self.assert_survives("ssh_agent", seeds, 600, RR_SSH_KEYS=":".join(paths), **vault.env)

    def test_unpadding(self):
        premaster = b"\0" + b"\3" * 48
        seeds = [
            b"\0\2".ljust(size - len(premaster), b"\1") + premaster for size in (128, 257, 512)
        ]
        seeds += [b"\1message".rjust(size, b"\0") for size in (128, 257, 512)]
        self.assert_survives("unpadding", seeds, 512)

    def test_planted_overrun_is_found(self):
        self.assertIn(b"heap-buffer-overflow", fuzz("planted", [], 64, runs=10**6).stderr)


if __name__ == "__main__":
    unittest.main()
