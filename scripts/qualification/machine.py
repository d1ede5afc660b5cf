# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The machine under trial: its CPUs, its log, the device, and a throwaway vault."""

import fcntl
import json
import os
import secrets
import struct
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

CPUS = Path("/sys/devices/system/cpu")
CPU_REPLY = struct.Struct("<I4x16xIIQQQ")  # struct regrsa_ioc_cpu
REGRSA_IOC_CPU = 3 << 30 | CPU_REPLY.size << 16 | 0xBB << 8 | 9

Word = str | int | float | Path


class Failure(Exception):
    """A trial found something wrong."""


def run(*command: Word) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


@contextmanager
def in_background(commands: list[list[Word]]) -> Iterator[None]:
    """Runs commands that must last as long as the block."""
    quiet = subprocess.DEVNULL
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for command in commands:
            words = [str(word) for word in command]
            processes.append(subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=quiet))
        yield
        if any(process.poll() is not None for process in processes):
            raise Failure("a signer in the background ended early")
    finally:
        for process in processes:
            process.kill()
            process.wait()


def online_cpus() -> list[int]:
    ranges = [part.split("-") for part in (CPUS / "online").read_text().split(",")]
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


class Cpu(NamedTuple):
    number: int
    online: int
    holds_key: int
    steps: int
    restarts: int
    longest_step_ns: int


def describe_cpu(number: int) -> Cpu:
    with open("/dev/regrsa", "rb", buffering=0) as device:
        request = CPU_REPLY.pack(number, 0, 0, 0, 0, 0)
        return Cpu(*CPU_REPLY.unpack(fcntl.ioctl(device, REGRSA_IOC_CPU, request)))


class KernelLog:
    """What the kernel has said since this object was made."""

    def __init__(self) -> None:
        self._file = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self._file, 0, os.SEEK_END)
        self._lines: list[str] = []

    def lines(self) -> list[str]:
        while True:
            try:
                record = os.read(self._file, 8192).decode(errors="replace")
            except BrokenPipeError:  # the log has wrapped
                continue
            except BlockingIOError:
                return self._lines
            self._lines.append(record.partition(";")[2].partition("\n")[0])


@dataclass(frozen=True)
class Key:
    bits: int
    sealed: Path
    message: Path
    signature: bytes  # OpenSSL's


class Site:
    """A vault and keys in a scratch directory."""

    def __init__(self, command: Path, directory: Path) -> None:
        self._command, self._directory = command, directory
        passphrase = directory / "passphrase"
        passphrase.touch(0o600)
        passphrase.write_text(secrets.token_hex(16))
        self._files: list[Word] = ["--vault", directory / "vault", "--passphrase-file", passphrase]
        self._files += ["--init-on-free", "optional"]  # these secrets protect nothing
        self.regrsa("init", "--kdf-memory", 1)

    def command(self, *arguments: Word, backend: str = "kernel") -> list[Word]:
        return [self._command, *arguments, *self._files, "--backend", backend]

    def regrsa(self, *arguments: Word, backend: str = "kernel") -> str:
        return run(*self.command(*arguments, backend=backend))

    def status(self) -> dict[str, Any]:
        return dict(json.loads(self.regrsa("status", "--json")))

    def new_key(self, bits: int) -> Key:
        clear, sealed, signature = (
            self._directory / f"{bits}.{end}" for end in ("pem", "key", "sig")
        )
        run("openssl", "genrsa", "-out", clear, bits)
        self.regrsa("import", clear, "-o", sealed)
        run("openssl", "dgst", "-sha256", "-sign", clear, "-out", signature, sealed)
        return Key(bits, sealed, message=sealed, signature=signature.read_bytes())

    def sign_on(self, cpu: int, key: Key) -> None:
        output = self._directory / "signature"
        output.unlink(missing_ok=True)
        run(
            "taskset", "-c", cpu, *self.command("sign", "-k", key.sealed, "-o", output, key.message)
        )
        if output.read_bytes() != key.signature:
            raise Failure(f"CPU {cpu} gave a wrong signature with {key.bits} bits")

    def signers(self, key: Key, backend: str = "kernel") -> list[list[Word]]:
        """One command for each CPU, which signs there until it is killed."""
        speed = self.command("speed", "-k", key.sealed, "--seconds", 86400, backend=backend)
        return [["taskset", "-c", cpu, *speed] for cpu in online_cpus()]
