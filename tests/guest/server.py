# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A guest that serves keys which were made outside it, and a scanner that knows their secrets."""

import contextlib
import json
import os
import re
import secrets
import subprocess
import time
from pathlib import Path

from harness import TIMEOUT
from key_secrets import openssl, read_clear_key
from memscan import Scanner

REGRSA = Path(os.environ["RR_COMMAND"])
SIGNER = Path(os.environ["RR_SIGNER"])
CPUS = (0, 1)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.3)


class Keys:
    """A vault with a random passphrase, and for each size the files that signer.c reads."""

    def __init__(self, directory: Path, sizes):
        self.passphrase = secrets.token_urlsafe(24)
        self.vault = directory / "vault"
        self.names = [directory / str(bits) for bits in sizes]
        self._regrsa("init", "--kdf-memory", "8")
        inputs = [self._make_key(name) for name in self.names]
        self.scanner = Scanner(
            sealed_keys=self.files(".sealed"),
            vault=self.vault,
            passphrase=self.passphrase.encode(),
            inputs=inputs,
        )

    def files(self, *suffixes):
        return [name.with_suffix(suffix) for name in self.names for suffix in suffixes]

    def _regrsa(self, *arguments):
        command = [REGRSA, *arguments, "--vault", self.vault, "--passphrase-file", "-"]
        subprocess.run(command, input=self.passphrase.encode(), check=True, capture_output=True)

    def _make_key(self, name):
        pem, size = name.with_suffix(".pem"), int(name.name) // 8
        openssl("genrsa", "-out", pem, name.name)
        self._regrsa("import", pem, "-o", name.with_suffix(".sealed"))
        p, q, d = read_clear_key(pem)
        value = secrets.randbelow(p * q)
        name.with_suffix(".input").write_bytes(value.to_bytes(size, "big"))
        name.with_suffix(".output").write_bytes(pow(value, d, p * q).to_bytes(size, "big"))
        return value


class Server:
    def __init__(self, guest, keys):
        self.guest, self.keys = guest, keys
        self._signers = {}

    def try_unlock(self):
        command = f"{REGRSA} unlock --vault {self.keys.vault}"
        return self.guest.run_at_console(command, "passphrase: ", self.keys.passphrase)

    def unlock(self):
        status, output = self.try_unlock()
        if status != 0:
            raise RuntimeError(output)

    def status(self):
        return json.loads(self.guest.attempt(f"{REGRSA} status --json 2>/dev/null")[1])

    def start_signers(self, library="regrsa"):
        for cpu in CPUS:
            keys = " ".join(map(str, self.keys.names))
            self._signers[cpu] = self.guest.run(
                f": >/run/progress{cpu}; REGRSA_BACKEND=kernel taskset -c {cpu} "
                f"{SIGNER} {library} /run/progress{cpu} {keys} >>/run/errors 2>&1 & echo $!"
            ).strip()
        self.wait_for_signatures()

    def stop_signers(self):
        while self._signers:
            self.end_process(self._signers.popitem()[1])

    def end_process(self, pid):
        self.guest.run(f"kill {pid}; while [ -e /proc/{pid} ]; do sleep 0.1; done")

    @contextlib.contextmanager
    def in_background(self, command, setup=""):
        pid = self.guest.run(f"{setup} {command} >/dev/null 2>&1 & echo $!").strip()
        try:
            yield
        finally:
            self.end_process(pid)

    @contextlib.contextmanager
    def nmis(self):
        """Each CPU keeps sending NMIs to the other. Needs the module that provokes events."""
        send = "taskset -c {} sh -c 'echo nmis >/proc/provoke'"
        with self.in_background(send.format(0)), self.in_background(send.format(1)):
            yield

    def pin_signers(self):
        """A CPU that goes offline drives its signer away."""
        for cpu, pid in self._signers.items():
            self.guest.run(f"taskset -p {1 << cpu} {pid}")

    def signatures(self):
        """The right answers so far from each CPU's signer. Raises if one has failed."""
        output = self.guest.run("cat /run/errors; stat -c %s /run/progress?")
        if not re.fullmatch(r"[\d\n]+", output):
            raise RuntimeError(output)
        return [int(count) for count in output.split()]

    def wait_for_signatures(self):
        """Returns once each signer has begun and finished a signature."""
        start = self.signatures()
        wait_until(
            lambda: all(
                now >= then + 2 for now, then in zip(self.signatures(), start, strict=True)
            ),
            "signatures",
        )

    def scan(self):
        with self.guest.frozen() as ram:
            return self.keys.scanner.scan_file(ram)

    def debug_registers(self):
        """DR0-DR3 of each CPU, as the emulator sees them."""
        text = self.guest.qmp("human-monitor-command", **{"command-line": "info registers -a"})
        rows = re.findall(r"DR0=(\w+) DR1=(\w+) DR2=(\w+) DR3=(\w+)", text)
        return [b"".join(int(word, 16).to_bytes(8, "little") for word in row) for row in rows]
