# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Follows docs/server.md on a server with nginx and sshd, as an operator does from another machine.

Its first two commands run in the server's root before that boots, since compiling under emulation
is very slow. The others are typed over SSH, in a guest whose RAM and /etc outlast a reboot.
"""

import base64
import os
import re
import secrets
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from collections import Counter
from pathlib import Path

import curve_secrets
import key_secrets
from clean_root import APT, RELEASE, REPOSITORY, CleanRoot
from console import Console
from harness import GuestTestRunner, Unavailable, fetch_kernel
from installed_root import GRUB_PROBE, kernel_options
from memscan import Scanner
from recipe import commands_under
from servers import free_port
from support import run
from systemd_guest import SystemdGuest

SERIES = {"bookworm": "6.1", "trixie": "6.12 of Debian 13"}[RELEASE]
HOST_KEYS = {"rsa": "rsa-sha2-512", "ecdsa": "ecdsa-sha2-nistp256", "ed25519": "ssh-ed25519"}
SITE_KEYS = {"rsa": "rsa_pss_rsae_sha256", "ecdsa": "ecdsa_secp256r1_sha256"}
KEY_FILES = [f"/etc/ssh/ssh_host_{kind}_key" for kind in HOST_KEYS]
KEY_FILES += [f"/etc/ssl/private/{kind}.key" for kind in SITE_KEYS]
PROMPT = re.compile(r"passphrase: $|Passphrase of the regrsa vault:", re.I)
SITE = """server {
    listen 443 ssl;
    ssl_certificate /etc/ssl/rsa.crt;
    ssl_certificate_key /etc/ssl/private/rsa.key;
    ssl_certificate /etc/ssl/ecdsa.crt;
    ssl_certificate_key /etc/ssl/private/ecdsa.key;
    return 200 "served";
}
"""
WRITABLE = ("/var/tmp", "/var/log/nginx", "/var/lib/nginx", "/var/lib/prometheus/node-exporter")
# A relay that the port's number chooses, so that the commands can name the guest's own ports.
SSH_CONFIG = """
ProxyCommand sh -c 'exec busybox nc 127.0.0.1 $(cat {0}/port-%p)'
IdentityFile {0}/identity
IdentityAgent none
UserKnownHostsFile {0}/known_hosts
GlobalKnownHostsFile none
BatchMode yes
"""


def steps_under(heading):
    return commands_under(heading, REPOSITORY / "docs/server.md").splitlines()


class Server(unittest.TestCase):
    def setUp(self):
        self.here = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.passphrase = secrets.token_hex(16)
        self.ports = {port: free_port() for port in (22, 443, 22022)}
        try:
            self.kernel = fetch_kernel(SERIES)
        except Unavailable as error:
            self.skipTest(f"this needs {error}")
        self.root = CleanRoot(self.addCleanup)
        self.set_up_ordinary_server()
        self.set_up_operators_machine()

    def set_up_ordinary_server(self):
        self.root.run(f"""
            scripts/install-packages git grub2-common nginx openssh-server openssl systemd-sysv udev
            systemctl enable nginx ssh
            mkdir -p /boot/grub /root/.ssh {" ".join(WRITABLE)}
            touch /boot/vmlinuz-0 /boot/grub/grub.cfg /etc/default/grub
            printf 'none %s tmpfs defaults\\n' {" ".join(WRITABLE)} >/etc/fstab
            cd /etc/ssl
            site="-x509 -noenc -addext subjectAltName=DNS:server"
            openssl req $site -subj /CN=rsa -newkey rsa:2048 -keyout private/rsa.key -out rsa.crt
            openssl req $site -subj /CN=ecdsa -newkey ec -pkeyopt ec_paramgen_curve:P-256 \\
                -keyout private/ecdsa.key -out ecdsa.crt
        """)
        self.root.file("/usr/sbin/grub-probe").write_text(GRUB_PROBE)
        self.root.file("/etc/nginx/conf.d/site.conf").write_text(SITE)
        self.clear_files = {path: self.root.file(path).read_text() for path in KEY_FILES}

    def set_up_operators_machine(self):
        """It already knows the host keys, and trusts the certificates."""
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.here / "identity")
        shutil.copy(self.here / "identity.pub", self.root.file("/root/.ssh/authorized_keys"))
        known = (self.root.file(f"/etc/ssh/ssh_host_{kind}_key.pub") for kind in HOST_KEYS)
        (self.here / "known_hosts").write_text("".join(f"server {at.read_text()}" for at in known))
        trusted = (self.root.file(f"/etc/ssl/{kind}.crt").read_text() for kind in SITE_KEYS)
        (self.here / "trusted").write_text("".join(trusted))
        for there, here in self.ports.items():
            (self.here / f"port-{there}").write_text(str(here))
        (self.here / "ssh_config").write_text(SSH_CONFIG.format(self.here))
        (self.here / "ssh").write_text(
            f'#!/bin/sh\nexec /usr/bin/ssh -F {self.here}/ssh_config "$@"\n'
        )
        (self.here / "ssh").chmod(0o755)
        self.env = {
            "PATH": f"{self.here}:{Path(os.environ['RR_COMMAND']).parent}:/usr/bin:/bin",
            "TERM": "dumb",
            "REGRSA_VAULT": str(self.here / "vault"),
            "REGRSA_BACKEND": "process",
        }

    def type_here(self, command, status=0):
        """Runs a command at the operator's terminal, and gives the passphrase when it is asked."""
        print(f"$ {command}", flush=True)
        console = Console(["sh", "-c", command], self.env)
        self.addCleanup(console.close)
        while console.prompt(PROMPT):
            console.type(self.passphrase.encode() + b"\r")
        self.assertEqual(console.finish(), status, console.screen)
        print(console.screen, flush=True)
        return console.screen

    def type_there(self, *commands, status=0):
        login = "ssh -qt root@server"
        return "".join(self.type_here(f"{login} {shlex.quote(line)}", status) for line in commands)

    def ssh(self, *words):
        command = ["ssh", *words]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def connect(self, kind):
        """A default client, but for the one of the server's keys that it asks for."""
        if kind in SITE_KEYS.values():
            options = f"-quiet -verify_return_error -verify_hostname server -sigalgs {kind}".split()
            where = ["-CAfile", self.here / "trusted", f"127.0.0.1:{self.ports[443]}"]
            answer = run("openssl", "s_client", *options, *where, stdin=b"GET / HTTP/1.0\r\n\r\n")
            self.assertTrue(answer.endswith(b"served"), answer)
        else:
            choice = ["-o", f"HostKeyAlgorithms={kind}"] if kind else []
            done = self.ssh(*choice, "root@server", "echo in")
            self.assertEqual((done.stdout, done.stderr), ("in\n", ""))

    def assert_every_key_serves(self):
        for kind in (None, *HOST_KEYS.values(), *SITE_KEYS.values()):
            self.connect(kind)

    def assert_port_is_closed(self, port):
        done = self.ssh("-p", str(port), "root@server", "true")
        self.assertRegex(done.stderr, "Connection (closed|reset)")

    def dump_under_load(self, guest, *names):
        """Copies all RAM at moments when a client of each key is connecting again and again."""
        stop, served, errors = threading.Event(), Counter(), []

        def keep_connecting(kind):
            try:
                while not stop.is_set():
                    self.connect(kind)
                    served[kind] += 1
            except AssertionError as error:
                errors.append(error)

        kinds = [*HOST_KEYS.values(), *SITE_KEYS.values()]
        clients = [threading.Thread(target=keep_connecting, args=[kind]) for kind in kinds]
        for client in clients:
            client.start()
        for rounds, name in enumerate(names, 1):
            while not errors and min(served[kind] for kind in kinds) < rounds:
                time.sleep(0.1)
            with guest.frozen() as ram:
                shutil.copyfile(ram, self.here / name)
        stop.set()
        for client in clients:
            client.join()
        self.assertFalse(errors, "\n".join(map(str, errors)))
        print(f"connections around {names}: {dict(served)}", flush=True)

    def make_scanner(self):
        """Each key's secrets are named after its file. They come from the sealed files."""
        vault, sealed, passphrase = (
            self.here / "vault",
            self.here / "sealed",
            self.passphrase.encode(),
        )
        vault.write_text(self.ssh("root@server", "cat /etc/regrsa/vault").stdout)
        scanner = Scanner(vault=vault, passphrase=passphrase)
        _, master_key = key_secrets.open_vault(vault, passphrase)
        for path in KEY_FILES:
            sealed.write_text(self.ssh("root@server", f"cat {path}").stdout)
            if "rsa" in Path(path).name:
                file_key, key = key_secrets.open_sealed_key(sealed, master_key)
                found = [*key_secrets.gcm_secrets("", file_key), *key_secrets.rsa_secrets(key, [])]
            else:
                file_key, key = curve_secrets.open_sealed_key(sealed, master_key)
                found = list(curve_secrets.key_secrets_of(key, file_key))
            found += self.secret_text_of(path, key)
            scanner.secrets += curve_secrets.lines((kind, path, value) for kind, _, value in found)
        return scanner

    def secret_text_of(self, path, key):
        """The characters of the clear file's base64 that encode a private number."""
        text = "".join(self.clear_files[path].splitlines()[1:-1])
        if isinstance(key, key_secrets.RsaKey):
            number = key.p.to_bytes((key.p.bit_length() + 7) // 8)
        else:
            number = key.secret[64:] if key.name == "ed25519" else key.secret[::-1].lstrip(b"\0")
        start = base64.b64decode(text).index(number)
        encoded = text[start * 4 // 3 + 1 : (start + len(number)) * 4 // 3 - 1]
        return [("text", "", encoded.encode())]

    def left_in(self, name):
        found = self.scanner.scan_file(self.here / name).counts()
        print(f"in RAM, {name}: {found}", flush=True)
        return set(found)

    def install(self):
        build, install, reboot = steps_under("Installing")
        self.assertEqual(reboot, "reboot")
        self.root.run(f"""
            {APT} update
            {build}
            uname() {{ echo {self.kernel.release}; }}
            apt() {{ INITRD=No {APT} "$@" >/dev/null; }}
            {install}
            depmod {self.kernel.release}  # which DKMS leaves out unless the image is installed
        """)
        (self.here / "disk").mkdir()
        run("cp", "-a", self.root.file("/etc"), self.here / "disk")
        # The vault's key derivation takes 256 MiB.
        settings = {"memory_mib": 640, "disk": self.here / "disk", "ports": self.ports}
        guest = SystemdGuest(self.kernel, self.root.path, kernel_options(self.root), **settings)
        self.enterContext(guest)
        guest.wait_until_booted()
        return guest

    def protect(self):
        self.type_there(*steps_under("Making the vault"))
        listed = self.type_there(*steps_under("Finding the keys"), status=1)
        self.assertEqual(sorted(re.findall(r"(?m)^clear +\S+ +(\S+)", listed)), sorted(KEY_FILES))
        said = self.type_there(*steps_under("Sealing them"))
        self.assertIn("no other clear key", said)

        rescue_key = self.ssh("root@server", "cat /etc/ssh/regrsa_rescue_key.pub").stdout
        fingerprint = run("ssh-keygen", "-lf", "-", stdin=rescue_key.encode()).split()[1].decode()
        self.assertRegex(said, f"port 22022.*{re.escape(fingerprint)}")
        with open(self.here / "known_hosts", "a") as known:
            known.write(f"[server]:22022 {rescue_key}")

    def reboot_and_unlock(self, guest):
        with guest.rebooting():
            self.ssh("root@server", "reboot")
        guest.console.expect("(?s).*Passphrase of the regrsa vault:", timeout=600)
        guest.wait_until_only_running("regrsa-unlock.service")
        self.assert_port_is_closed(22)
        self.type_here(*steps_under("After each boot"))
        guest.wait_until_booted()
        self.assert_port_is_closed(22022)

    def try_the_recipes(self):
        self.type_there(" && ".join([*steps_under("Monitoring"), "grep 'ready 1' regrsa.prom"]))
        self.type_there("regrsa lock")
        self.assert_port_is_closed(22)
        self.type_here(*steps_under("A fleet"))
        self.assert_every_key_serves()

        self.type_there("regrsa rotate", "systemctl reload nginx")
        self.assert_every_key_serves()
        for package in ("regrsa", "regrsa-dkms"):
            removal = self.type_there(f"/var/lib/dpkg/info/{package}.prerm remove", status=1)
            self.assertIn("sshd would let nobody in", removal)

    def test_there_and_back(self):
        guest = self.install()
        self.dump_under_load(guest, "before")
        self.protect()
        self.scanner = self.make_scanner()
        self.assertEqual(self.left_in("before"), set(KEY_FILES))
        self.dump_under_load(guest, "moved")
        self.assertEqual(self.left_in("moved"), set())

        self.reboot_and_unlock(guest)
        self.assert_every_key_serves()
        dumps = [f"rebooted-{number}" for number in range(3)]
        self.dump_under_load(guest, *dumps)
        self.assertEqual([self.left_in(dump) for dump in dumps], [set()] * len(dumps))

        self.try_the_recipes()
        self.type_there(*steps_under("The way back"), "regrsa lock")
        self.assert_every_key_serves()
        self.assert_port_is_closed(22022)


if __name__ == "__main__":
    unittest.main(testRunner=GuestTestRunner)
