# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A real sshd keeps its identity when its host keys are sealed, and nobody is locked out."""

import os
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from command_case import COMMAND
from server_case import SEALED, SSH_TYPES, ServerCase, needs_sshd

IMPORT = ("import", "--in-place")
KEYS = [f"ssh/ssh_host_{kind}_key" for kind in SSH_TYPES]
ALGORITHMS = ("rsa-sha2-512", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ssh-ed25519")
RESCUE = Path(__file__).resolve().parents[2] / "packaging/system/rescue-sshd"


@needs_sshd
class HostKeys(ServerCase):
    def setUp(self):
        super().setUp()
        for key, kind in zip(KEYS, SSH_TYPES, strict=True):
            self.ssh_key(key, kind)
        os.rename(self.ssh_key("user", "ed25519") + ".pub", "authorized")
        self.write("known", b"".join(b"server " + Path(f"{key}.pub").read_bytes() for key in KEYS))
        # The provider is on for every program, sshd included, as the manual has it.
        self.write("openssl.cnf", self.succeed("openssl-config").stdout)
        self.vault.env["OPENSSL_CONF"] = f"{self.here}/openssl.cnf"

    def configure(self, ending="", agent=True):
        lines = [f"HostKey {self.here}/{key}{ending}" for key in KEYS]
        self.configure_sshd(*lines, f"HostKeyAgent {self.here}/agent.sock" if agent else "")

    def activate_agent(self, *keys):
        """As the packaged units do, on a socket that is there before any key is sealed."""
        listener = self.enterContext(socket.socket(socket.AF_UNIX))
        listener.bind("agent.sock")
        listener.listen()
        script = f'LISTEN_PID=$$ exec "$@" 3<&{listener.fileno()}'
        agent = subprocess.Popen(
            ["bash", "-c", script, "-", COMMAND, "ssh-agent", *keys],
            env=self.vault.env,
            pass_fds=[listener.fileno()],
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(agent.wait)
        self.addCleanup(agent.terminate)

    def assert_logs_in(self):
        for algorithm in ALGORITHMS:
            self.assertEqual(
                self.shell(self.ssh(f"-i user -o HostKeyAlgorithms={algorithm}")), "in\n"
            )

    def test_before_between_after_and_back(self):
        self.configure()
        self.activate_agent(*KEYS)
        self.assert_logs_in()
        self.succeed(*IMPORT, KEYS[0])
        self.assert_logs_in()
        self.assertIn("lets nobody in while regrsa is locked", self.succeed(*IMPORT, *KEYS).stderr)
        self.assertTrue(all(Path(key).read_bytes().startswith(SEALED) for key in KEYS))
        self.assert_logs_in()

        encrypted = ["export", "--in-place", KEYS[0], "--export-passphrase-file", "passphrase"]
        self.refuse("cannot use an encrypted host key", *encrypted)

        self.configure(".pub")
        self.assert_logs_in()
        self.configure(agent=False)
        self.fails(self.ssh("-i user"))
        self.refuse("cannot use an encrypted host key", *encrypted)
        self.succeed("export", "--in-place", *KEYS)
        self.assert_logs_in()

    def test_a_key_that_sshd_reads_from_its_file_is_refused(self):
        self.configure(agent=False)
        os.symlink(KEYS[0], "link")
        for path in (*KEYS, "link"):
            self.refuse(
                "reads this host key from its file", *IMPORT, "--force", path, hint="enable"
            )
        self.refuse("host key", "import", KEYS[0], "-fo", KEYS[0], hint="--in-place")
        self.assert_logs_in()

    def test_a_key_that_the_agent_does_not_serve_is_put_back(self):
        self.configure()
        for prepare in (lambda: None, lambda: self.activate_agent(KEYS[1])):
            prepare()
            before = self.files()
            done = self.attempt(*IMPORT, KEYS[0])
            self.assertRegex(done.stderr, "(?s)did not sign with it.*is as it was")
            self.assertEqual((done.returncode, self.files()), (1, before))

    def test_a_login_that_drops_during_the_trial(self):
        self.configure()
        before = Path(KEYS[0]).read_bytes()
        # The command is the leader of its session, and so gets the hang-up.
        self.put(
            "bin/ssh-add", b"#!/bin/sh\nkill -HUP $(cut -d' ' -f6 /proc/$$/stat); exit 1", 0o755
        )
        self.assertEqual(self.attempt(*IMPORT, KEYS[0]).returncode, -signal.SIGHUP)
        self.assertEqual(Path(KEYS[0]).read_bytes(), before)

    def test_a_key_is_refused_if_sshd_cannot_say(self):
        self.configure_sshd("NoSuchSetting yes")
        self.refuse("sshd may read it.*bad configuration", *IMPORT, KEYS[0], hint="--force")
        self.refuse("sshd may read it", *IMPORT, "user")
        self.succeed(*IMPORT, "--force", KEYS[0])

        self.configure()
        self.assertIn("did not sign", self.attempt(*IMPORT, KEYS[0]).stderr)

    def test_a_users_key_works_where_it_was(self):
        self.configure(agent=False)
        for kind in SSH_TYPES:
            self.succeed(*IMPORT, self.ssh_key(kind, kind))
        self.start_ssh_agent(*(f"./{kind}" for kind in SSH_TYPES))
        for kind in SSH_TYPES:
            self.write("authorized", Path(f"{kind}.pub").read_bytes())
            self.assertEqual(self.shell(self.ssh(f"-i {kind} -o IdentitiesOnly=yes")), "in\n")
            self.assertIn("error", self.fails(f"ssh-keygen -yf {kind}"))  # and no crash

    def rescue_login(self, local_address="192.0.2.1"):
        """Through the packaged script, in a namespace whose /etc/ssh and /run are the test's."""
        script = f"""mount --bind ssh /etc/ssh; mount -t tmpfs run /run
            mkdir /run/regrsa-ssh; ln -s {self.here}/agent.sock /run/regrsa-ssh
            mount -t tmpfs default /etc/default
            {RESCUE} make-key; echo "server $(cat ssh/regrsa_rescue_key.pub)" >known
            SSHD_OPTS="-f sshd_config" exec {RESCUE} serve 7-{local_address}:22022-198.51.100.1:1"""
        self.write("rescue", f"PATH={Path(COMMAND).parent}:$PATH\n{script}".encode())
        return self.ssh("-i user").replace(
            "-F none", "-F none -o ProxyCommand='unshare -m sh -e rescue'"
        )

    def set_units(self, enabled=0, failed=1, socket=""):
        """The statuses with which systemctl answers, and what ssh.socket listens on."""
        script = f"""#!/bin/sh
            case "$*" in
            *is-enabled*) exit {enabled} ;;
            *is-failed*) exit {failed} ;;
            *is-active*) [ '{socket}' ] ;;
            show*) echo '{socket} (Stream)' ;;
            esac"""
        self.put("bin/systemctl", script.encode(), mode=0o755)

    def assert_rescues(self, *address):
        self.assertRegex(self.shell(self.rescue_login(*address)), "(?m)^in$")

    def test_the_rescue_serves_only_while_the_host_keys_cannot_sign(self):
        self.start("agent", "--socket", "backend.sock", socket="backend.sock")
        self.vault.env |= {"REGRSA_BACKEND": "agent", "REGRSA_SOCKET": f"{self.here}/backend.sock"}
        self.configure()
        self.activate_agent(*KEYS)
        self.succeed(*IMPORT, *KEYS)
        self.set_units()
        self.assertIn("regrsa is unlocked", self.fails(self.rescue_login()))

        self.configure(agent=False)
        self.assert_rescues()
        self.configure()
        self.set_units(failed=0)
        self.assert_rescues()
        self.set_units(failed=0, enabled=1)
        self.assertIn("switched off", self.fails(self.rescue_login()))
        self.set_units()

        self.succeed("lock")
        self.fails(self.ssh("-i user"))
        self.assert_rescues()
        self.assert_rescues("2001:db8::1")
        os.rename("authorized", "away")
        self.assertIn("Permission denied", self.fails(self.rescue_login()))
        os.rename("away", "authorized")

        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.succeed("unlock", "--vault", "other")
        self.assert_rescues()

        with open("sshd_config", "a") as config:
            config.write("ListenAddress 192.0.2.1:22\nListenAddress [2001:db8::1]\n")
        for address in ("192.0.2.1", "2001:db8::1"):
            self.assert_rescues(address)
        for address in ("192.0.2.10", "2001:db8::2"):
            self.assertIn("on that address", self.fails(self.rescue_login(address)))
        self.set_units(socket="[::]:22")
        self.assert_rescues("192.0.2.10")
        self.set_units(socket="192.0.2.10:22")
        self.assertIn("on that address", self.fails(self.rescue_login()))


if __name__ == "__main__":
    unittest.main()
