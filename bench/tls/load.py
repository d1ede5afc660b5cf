# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Runs the handshake client, handshakes.c."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Each way in which TLS uses a server's RSA key, as the client's SSL_CONF commands.
TLS_1_3 = {"MinProtocol": "TLSv1.3"}
TLS_1_2_PSS = {
    "MaxProtocol": "TLSv1.2",
    "CipherString": "ECDHE-RSA-AES128-GCM-SHA256",
    "SignatureAlgorithms": "rsa_pss_rsae_sha256:rsa_pss_pss_sha256",
}
TLS_1_2_PKCS1 = {**TLS_1_2_PSS, "SignatureAlgorithms": "RSA+SHA256"}
TLS_1_2_KEY_EXCHANGE = {"MaxProtocol": "TLSv1.2", "CipherString": "AES128-GCM-SHA256"}


def plain_environment() -> dict[str, str]:
    """This process's environment, without anything that would bring regrsa in."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("REGRSA_", "OPENSSL_"))}
    return {**kept, "OPENSSL_CONF": os.devnull}


@dataclass(frozen=True)
class Result:
    completed: int
    failed: int
    seconds: float
    p95_seconds: float
    protocol: str
    cipher: str
    signature: str


class Load:
    """Handshakes are under way from construction until finish(), and at least `count` are made."""

    def __init__(
        self,
        program: Path,
        port: int,
        certificate: Path,
        mode: dict[str, str],
        *,
        clients: int = 1,
        count: int = 1,
    ) -> None:
        settings = {"VerifyCAFile": str(certificate), **mode}
        command = [str(program), str(port), str(clients), str(count)]
        command += [word for pair in settings.items() for word in pair]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=plain_environment(),
        )
        assert self._process.stdout
        self._output = self._process.stdout.readline()

    def finish(self) -> Result:
        self._output += self._process.communicate()[0]
        if self._process.returncode != 0:
            raise RuntimeError(f"the handshake client exited with {self._process.returncode}")
        return Result(**json.loads(self._output.splitlines()[-1]))
