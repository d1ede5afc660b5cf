# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Keys of every type, an SSH agent and an sshd, all within a test's own directory."""

import functools
import os
import re
import shlex
import subprocess
import time
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, clear_key
from support import run

SSHD = "/usr/sbin/sshd"
SSH_TYPES = {
    "rsa": "-t rsa -b 2048",
    "p256": "-t ecdsa -b 256",
    "p384": "-t ecdsa -b 384",
    "ed25519": "-t ed25519",
}
SEALED = b"-----BEGIN REGRSA SEALED KEY-----"

needs_sshd = unittest.skipUnless(os.path.exists(SSHD) and os.geteuid() == 0, "needs sshd and root")


@functools.cache
def pem_key(kind):
    if kind == "rsa":
        return clear_key()
    curve = ["EC", "-pkeyopt", f"ec_paramgen_curve:{kind}"] if kind.startswith("P-") else [kind]
    return run("openssl", "genpkey", "-algorithm", *curve)


@functools.cache
def certificate():
    with open("certified.pem", "wb") as file:
        file.write(clear_key())
    made = run("openssl", "req", "-x509", "-key", "certified.pem", "-subj", "/CN=site")
    os.remove("certified.pem")
    return made


class ServerCase(CommandCase):
    """The sshd on its PATH reads the file sshd_config, and never the machine's."""

    def setUp(self):
        super().setUp()
        self.here = Path.cwd()
        os.mkdir("bin")
        # sshd insists on /run/sshd, so it gets a /run of its own.
        inner = f'mount -t tmpfs run /run && mkdir /run/sshd && exec {SSHD} "$@"'
        self.set_sshd(
            f'exec unshare -m sh -c {shlex.quote(inner)} sh -f {self.here}/sshd_config "$@"'
        )
        self.vault.env |= {
            "PATH": f"{self.here}/bin:{os.environ['PATH']}",
            "REGRSA_KEYS": f"{self.here}/keys",
            "HOME": str(self.here),
            "SSH_AUTH_SOCK": f"{self.here}/agent.sock",
        }

    def set_sshd(self, script):
        Path(self.write("bin/sshd", f"#!/bin/sh\n{script}\n".encode())).chmod(0o755)

    def put(self, name, content, mode=0o600):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(self.write(name, content)).chmod(mode)
        return name

    def ssh_key(self, name, kind):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        run("ssh-keygen", "-q", *SSH_TYPES[kind].split(), "-N", "", "-C", "a comment", "-f", name)
        return name

    def shell(self, script, **variables):
        """Returns the output of a script that must succeed."""
        return run(
            "sh", "-ec", f"exec 2>&1; {script} || exit 1", env=self.environment(variables)
        ).decode()

    def fails(self, script, **variables):
        return self.shell(f"! {{ {script}; }}", **variables)

    def start(self, *arguments, socket="agent.sock", env=None):
        """Starts a command that makes a socket, and logs to the file SOCKET.log."""
        with open(f"{socket}.log", "wb") as log:
            words = [COMMAND, *arguments]
            process = subprocess.Popen(words, env=self.environment(env), stderr=log)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        while not re.search("listening|start", Path(f"{socket}.log").read_text()):
            self.assertIsNone(process.poll(), Path(f"{socket}.log").read_text())
            time.sleep(0.01)
        return process

    def start_ssh_agent(self, *keys, **options):
        return self.start("ssh-agent", "--listen", "agent.sock", *keys, **options)

    def configure_sshd(self, *lines):
        usual = [f"AuthorizedKeysFile {self.here}/authorized", "StrictModes no", "PidFile none"]
        self.write("sshd_config", "\n".join([*lines, *usual, ""]).encode())

    def ssh(self, options):
        """The command that logs in to an sshd on the other end of a pipe, and prints "in"."""
        return (
            "ssh -F none -o BatchMode=yes -o UserKnownHostsFile=known -o GlobalKnownHostsFile=none"
            f" -o ProxyCommand='sshd -i -E {self.here}/sshd.log' {options} server echo in"
        )
