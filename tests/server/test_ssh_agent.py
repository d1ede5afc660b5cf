# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""OpenSSH's programs and git use sealed keys through regrsa ssh-agent."""

import base64
import os
import signal
import socket
import struct
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server_case import SSH_TYPES, ServerCase, needs_sshd
from support import count

FAILURE = b"\5"


def string(data):
    return struct.pack(">I", len(data)) + data


class AgentCase(ServerCase):
    def setUp(self):
        super().setUp()
        os.mkdir("keys")
        for kind in SSH_TYPES:
            self.succeed("keygen", "--type", kind, "-o", f"keys/{kind}.key")
            self.succeed("pubkey", kind, "--format", "ssh", "-o", f"{kind}.pub")

    def public(self, kind):
        return Path(f"{kind}.pub").read_text().strip()

    def connect(self):
        client = self.enterContext(socket.socket(socket.AF_UNIX))
        client.connect("agent.sock")
        return client

    def ask(self, client, request):
        """The reply, or None if the agent has closed the connection."""
        client.sendall(string(request))
        length = client.recv(4, socket.MSG_WAITALL)
        return client.recv(int.from_bytes(length), socket.MSG_WAITALL) if length else None

    def sign_request(self, kind, data=b"data", flags=0):
        blob = base64.b64decode(self.public(kind).split()[1])
        return b"\15" + string(blob) + string(data) + struct.pack(">I", flags)


class Clients(AgentCase):
    def setUp(self):
        super().setUp()
        self.start_ssh_agent()

    def test_ssh_add_lists_the_keys(self):
        expected = [
            f"{self.public(kind)} {self.here}/keys/{kind}.key" for kind in sorted(SSH_TYPES)
        ]
        self.assertEqual(self.shell("ssh-add -L").splitlines(), expected)

    def test_ssh_keygen_and_git_sign(self):
        self.shell("git init -q; git config gpg.ssh.allowedSignersFile signers")
        git = "git -c user.name=a -c user.email=a@example.org -c gpg.format=ssh"
        for kind in SSH_TYPES:
            self.write("signers", f"a@example.org {self.public(kind)}\n".encode())
            verify = "ssh-keygen -Y verify -n file -f signers -I a@example.org -s signature"
            self.shell(f"ssh-keygen -q -Y sign -n file -f {kind}.pub <vault >signature")
            self.assertIn("Good", self.shell(f"{verify} <vault"))
            self.fails(f"{verify} <signers")
            self.shell(f"{git} -c user.signingKey={kind}.pub commit -S --allow-empty -m {kind}")
            self.assertIn("Good", self.shell(f"{git} verify-commit HEAD"))

    def test_short_and_negative_looking_halves_of_ecdsa(self):
        """One signature in 128 has a half with a leading zero."""
        self.shell(f"ssh-add -T {' '.join(['p256.pub', 'p384.pub'] * count(300, 3000))}")

    @needs_sshd
    def test_ssh_logs_in(self):
        self.configure_sshd(
            f"HostKey {self.here}/{self.ssh_key('host', 'ed25519')}",
            "PubkeyAcceptedAlgorithms +ssh-rsa",
        )
        self.write("known", b"server " + Path("host.pub").read_bytes())
        for kind, algorithm in (
            ("rsa", "rsa-sha2-256"),
            ("rsa", "rsa-sha2-512"),
            ("rsa", "ssh-rsa"),
            ("p256", "ecdsa-sha2-nistp256"),
            ("p384", "ecdsa-sha2-nistp384"),
            ("ed25519", "ssh-ed25519"),
        ):
            self.write("authorized", self.public(kind).encode())
            login = self.ssh(f"-o PubkeyAcceptedAlgorithms={algorithm}")
            self.assertEqual(self.shell(login), "in\n")
        self.assertIn("Permission denied", self.fails(login, SSH_AUTH_SOCK=None))

    def test_no_request_changes_the_keys(self):
        before = self.shell("ssh-add -L")
        self.ssh_key("clear", "ed25519")
        for options in ("clear", "-t 60 clear", "-D", "-d p256.pub"):
            self.fails(f"ssh-add {options}")
        self.assertEqual(self.shell("ssh-add -L"), before)
        self.assertEqual(Path("agent.sock.log").read_text().count("refused to add a key"), 2)

    def test_keys_come_and_go_without_a_restart(self):
        client = self.connect()
        os.rename("keys/p256.key", "away")
        self.write("keys/broken.key", b"x")
        self.assertEqual(self.ask(client, self.sign_request("p256")), FAILURE)
        os.rename("away", "keys/p256.key")
        self.assertEqual(self.ask(client, self.sign_request("p256"))[0], 14)

    def test_bad_requests(self):
        client, whole = self.connect(), self.sign_request("ed25519")
        for size in range(1, len(whole)):
            self.assertEqual(self.ask(client, whole[:size]), FAILURE)
        for kind in set(range(256)) - {11, 13}:
            self.assertEqual(self.ask(client, bytes([kind]) + whole[1:]), FAILURE)
        longest = self.sign_request("ed25519", bytes((256 << 10) - len(whole) + 4))
        self.assertEqual(self.ask(client, longest)[0], 14)
        for length in (0, (256 << 10) + 1, 2**32 - 1):
            client = self.connect()
            client.sendall(struct.pack(">I", length))
            self.assertEqual(client.recv(1), b"")

    def test_a_stalled_client_holds_up_no_other(self):
        for _ in range(50):
            self.connect().sendall(b"\0\0")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.shell, (f"ssh-add -T {kind}.pub" for kind in [*SSH_TYPES] * 4)))


class Running(AgentCase):
    def test_only_the_named_keys_are_offered(self):
        self.start_ssh_agent("p384", "keys/rsa.key")
        listed = [" ".join(line.split()[:2]) for line in self.shell("ssh-add -L").splitlines()]
        self.assertEqual(listed, [self.public("p384"), self.public("rsa")])
        self.fails("ssh-add -T p256.pub")

    def test_a_named_key_is_offered_once_it_is_sealed(self):
        self.set_sshd("exit 127")
        self.start_ssh_agent(self.ssh_key("later", "ed25519"))
        self.assertIn("not offered until", Path("agent.sock.log").read_text())
        self.fails("ssh-add -T later.pub")
        self.succeed("import", "--in-place", "later")
        self.shell("ssh-add -T later.pub")

    def test_it_follows_the_backends_lock(self):
        backend = {"REGRSA_BACKEND": "agent", "REGRSA_SOCKET": f"{self.here}/backend.sock"}
        self.start_ssh_agent(env=backend | {"REGRSA_PASSPHRASE_FILE": None})
        self.fails("ssh-add -T rsa.pub")
        self.start("agent", "--socket", "backend.sock", socket="backend.sock")
        self.shell("ssh-add -T rsa.pub")
        self.succeed("lock", env=backend)
        self.fails("ssh-add -T rsa.pub")
        self.assertRegex(Path("agent.sock.log").read_text(), "cannot sign with .*rsa.key.*locked")
        self.succeed("unlock", env=backend)
        self.shell("ssh-add -T rsa.pub")

    def test_its_socket_and_its_connections_end_with_it(self):
        for number, leaves_socket in ((signal.SIGTERM, False), (signal.SIGKILL, True)):
            agent, client = self.start_ssh_agent(), self.connect()
            self.assertEqual(os.stat("agent.sock").st_mode & 0o777, 0o600)
            self.assertEqual(self.ask(client, b"\13")[0], 12)
            self.refuse("in use", "ssh-agent", "--listen", "agent.sock")
            agent.send_signal(number)
            agent.wait()
            self.assertEqual(client.recv(1), b"")
            self.assertEqual(os.path.exists("agent.sock"), leaves_socket)
        self.start_ssh_agent()
        self.shell("ssh-add -T p256.pub")

    def test_bad_input(self):
        listen = ["ssh-agent", "--listen", "agent.sock"]
        self.refuse("needs --listen", "ssh-agent", "--socket", "agent.sock", status=2)
        self.refuse("not a socket", "ssh-agent", "--listen", "vault")
        self.refuse("longer than 107", "ssh-agent", "--listen", "x" * 108)
        self.refuse("missing.*No such file", *listen, "rsa", "missing")
        self.refuse("No such file", *listen, "--keys", "missing")
        self.refuse("wrong passphrase", *listen, "--passphrase-file", "rsa.pub")
        self.assertFalse(os.path.exists("agent.sock"))


if __name__ == "__main__":
    unittest.main()
