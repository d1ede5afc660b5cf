# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A vault with a key in its key directory, and the agents and TPMs that a test starts for it."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, clear_key
from reader import VaultFile
from support import run

BITS = 1024
NOBODY = 65534
# That user can still read the build, wherever it is.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
AS_NOBODY += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
NO_PASSPHRASE = {"REGRSA_PASSPHRASE_FILE": None}

needs_swtpm = unittest.skipUnless(
    shutil.which("swtpm") and shutil.which("tpm2_pcrextend"), "needs swtpm and tpm2-tools"
)


def wait_until(is_done, what):
    deadline = time.monotonic() + 300
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.01)


class VaultCase(CommandCase):
    def setUp(self):
        super().setUp()
        os.mkdir("keys")
        self.vault.env |= {
            "REGRSA_KEYS": os.path.abspath("keys"),
            "REGRSA_CONF": os.devnull,
            # Whatever a test does not start itself is absent, and never the machine's own.
            "REGRSA_SOCKET": os.path.abspath("agent.sock"),
            "REGRSA_TCTI": f"swtpm:path={os.path.abspath('tpm.sock')}",
        }
        self.succeed("import", self.write("key.pem", clear_key(BITS)), "-o", "keys/a.key")

    def add_passphrase(self, name):
        """Adds a slot, whose passphrase is in the file of the same name."""
        self.write(name, secrets.token_hex().encode())
        self.succeed("slot", "add", name, "--new-passphrase-file", name, "--kdf-memory", 1)
        return name

    def add_recovery_key(self, name="recovery"):
        return self.write(name, self.succeed("slot", "add", name, "--recovery").stdout)

    def slots(self):
        listed = json.loads(self.succeed("slot", "list", "--json").stdout)["slots"]
        return {slot["name"]: slot["kind"] for slot in listed}

    def keyring(self, passphrase_file="passphrase", vault="vault"):
        return VaultFile(vault).open(Path(passphrase_file).read_bytes().strip())

    def assert_exports(self, passphrase_file="passphrase", key="keys/a.key", *options):
        export = ["export", key, "--unencrypted", "--passphrase-file", passphrase_file, *options]
        self.assertEqual(self.succeed(*export).stdout, clear_key(BITS))

    def assert_shut_out(self, passphrase_file):
        export = ["export", "keys/a.key", "--unencrypted", "--passphrase-file", passphrase_file]
        self.refuse("wrong passphrase", *export)

    def start(self, words, env=None, **options):
        process = subprocess.Popen(
            [str(word) for word in words], env=self.environment(env), **options
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_agent(self, name="agent", env=None):
        """Starts a locked agent, and returns the environment of a client with no passphrase."""
        shared = NO_PASSPHRASE | {"REGRSA_SOCKET": os.path.abspath(f"{name}.sock")}
        self.agent = self.start([COMMAND, "agent"], shared | (env or {}), stderr=subprocess.DEVNULL)
        env = shared | {"REGRSA_BACKEND": "agent"}
        wait_until(Path(env["REGRSA_SOCKET"]).exists, "the agent's socket")
        wait_until(lambda: self.attempt("status", env=env).returncode == 0, "the agent")
        return env

    def start_unlocked_agent(self):
        env = self.start_agent()
        self.succeed("unlock", "--passphrase-file", "passphrase", env=env)
        return env

    def is_locked(self, env):
        return json.loads(self.succeed("status", "--json", env=env).stdout)["locked"]

    def assert_signs(self, env=None, key="keys/a.key"):
        expected = run("openssl", "dgst", "-sha256", "-sign", "key.pem")
        self.assertEqual(self.succeed("sign", "-k", key, env=env).stdout, expected)

    def start_tpm(self, state="tpm-state"):
        """Powers on the TPM whose state is in that directory, in place of any other."""
        with contextlib.suppress(AttributeError):
            self.tpm.kill()
            self.tpm.wait()
        sockets = [Path("tpm.sock").absolute(), Path("tpm.sock.ctrl").absolute()]
        for path in sockets:
            path.unlink(missing_ok=True)
        os.makedirs(state, exist_ok=True)
        words = ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={os.path.abspath(state)}"]
        words += ["--server", f"type=unixio,path={sockets[0]}"]
        words += ["--ctrl", f"type=unixio,path={sockets[1]}"]
        self.tpm = self.start(
            [*words, "--flags", "not-need-init,startup-clear"], stderr=subprocess.DEVNULL
        )
        wait_until(lambda: all(path.exists() for path in sockets), "swtpm")
        wait_until(lambda: self.tpm_tool("getrandom", "1", check=False) is not None, "the TPM")

    def tpm_tool(self, name, *arguments, check=True):
        words = [f"tpm2_{name}", "-T", self.vault.env["REGRSA_TCTI"], *arguments]
        done = subprocess.run(words, env=self.vault.env, capture_output=True, check=False)
        self.assertFalse(check and done.returncode, done.stderr)
        return None if done.returncode else done.stdout

    def tpm_secret(self):
        """Unseals the last slot's secret with tpm2-tools, as docs/formats.md describes it."""
        data, parts = VaultFile("vault").slots[-1].data[4:], []
        while data:
            size = 2 + int.from_bytes(data[:2], "big")
            parts, data = [*parts, data[:size]], data[size:]
        attributes = "fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda|restricted|decrypt"
        self.tpm_tool("createprimary", "-G", "ecc256:aes128cfb", "-a", attributes, "-c", "parent")
        self.tpm_tool("flushcontext", "-t")
        areas = ["-u", self.write("public", parts[1]), "-r", self.write("private", parts[2])]
        self.tpm_tool("load", "-C", "parent", *areas, "-c", "object")
        self.tpm_tool("flushcontext", "-t")
        secret = self.tpm_tool("unseal", "-c", "object", "-p", "pcr:sha256:7")
        self.tpm_tool("flushcontext", "-t")
        return secret
