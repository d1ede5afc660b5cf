# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Unlocking from another machine. Each host is an agent, behind a script that stands for ssh."""

import os
import re
import signal
import unittest
from pathlib import Path

from command_case import COMMAND
from vault_case import NO_PASSPHRASE, VaultCase, needs_swtpm

RSH = r"""
host=$1; shift
echo "$host $*" >>commands
case $host in
down) echo "no route to host" >&2; exit 255 ;;
silent) exec sleep 600 ;;
parent) sh -c 'trap "" TERM; sleep 600 & echo $$ $! >pids; wait' & wait ;;
leaver) sleep 600 & echo $! >pids; exit 0 ;;
master) sleep 600 >&2 & echo $! >master; exit 0 ;;
rude) printf '\033[2Jone\r\ntwo\0\233\rregrsa: three' >&2; exit 1 ;;
loud) head -c 200000 /dev/zero | tr '\0' x >&2 ;;
mute) exit 0 ;;
weak) printf 'regrsa-offer-1 %064d\n' 0; exec cat >weak.answer ;;
chatty) printf 'Welcome\n%0999d\nregrsa-regrsa-off' 0 ;;
esac
set -- env -i PATH="$PATH" REGRSA_CONF=/dev/null REGRSA_VAULT=absent REGRSA_BACKEND=agent \
    REGRSA_SOCKET="$PWD/$host.sock" "$@"
[ "$host" = web ] || exec "$@"
tee web.answer | "$@" | tee web.offer
"""


class Remote(VaultCase):
    def setUp(self):
        super().setUp()
        self.write("my rsh", RSH.encode())
        self.vault.env["PATH"] = f"{Path(COMMAND).parent}:{os.environ['PATH']}"

    def unlock(self, *hosts, options=(), **more):
        words = [word for host in hosts for word in ("--host", host)]
        return self.attempt("unlock", "--rsh", "sh 'my rsh'", *words, *options, **more)

    def test_hosts_that_fail_do_not_stop_the_others(self):
        clients = [self.start_agent(name) for name in ("first", "chatty")]
        done = self.unlock("down", "first", "mute", "weak", "no-agent", "chatty")
        self.assertEqual(done.returncode, 1)
        self.assertEqual(
            done.stdout.decode().splitlines(),
            [
                "failed    down: the remote command ended with status 255",
                "unlocked  first",
                "failed    mute: the remote command ended with status 0",
                "failed    weak: the public key to encrypt to is not a valid one",
                "failed    no-agent: the remote command ended with status 1",
                "unlocked  chatty",
            ],
        )
        self.assertRegex(done.stderr, "(?s)no route to host.*4 of 6 hosts were not unlocked\n$")
        self.assertEqual(Path("weak.answer").read_bytes(), b"")
        for client in clients:
            self.assert_signs(client)

    def test_a_silent_host_is_given_up(self):
        done = self.unlock("silent", "down", options=["--timeout", 1])
        self.assertRegex(done.stdout, rb"\Afailed    silent: no answer within 1 s\nfailed    down")

    def test_all_that_was_started_for_a_host_ends_when_it_is_given_up(self):
        """What an earlier one left on purpose, as ssh's ControlPersist does, stays."""
        for host in ("parent", "leaver"):
            done = self.unlock("master", host, options=["--timeout", 2])
            os.kill(int(Path("master").read_text()), signal.SIGKILL)
            self.assertIn(f"{host}: no answer", done.stdout.decode())
            for pid in Path("pids").read_text().split():
                self.assertRaises(ProcessLookupError, os.kill, int(pid), 0)

    def test_what_a_host_says_stays_text_under_its_name(self):
        self.start_agent("loud")
        done = self.unlock("rude", "loud")
        self.assertEqual(
            done.stderr.splitlines(),
            [
                r"rude: \x1b[2Jone",
                r"rude: two\x00\x9b",
                "rude: regrsa: three",
                "loud: " + "x" * 200000,
                "regrsa: 1 of 2 hosts was not unlocked",
            ],
        )

    def test_the_recording_holds_no_secret_and_a_replay_unlocks_nothing(self):
        client = self.start_agent("web")
        done = self.unlock("web")
        self.assertEqual((done.returncode, done.stdout), (0, b"unlocked  web\n"))
        self.assertEqual(Path("commands").read_text(), "web regrsa unlock --receive\n")
        offer, answer = Path("web.offer").read_text(), Path("web.answer").read_text()
        self.assertRegex(offer, r"\Aregrsa-offer-1 [0-9a-f]{64}\nregrsa-unlocked\n\Z")
        self.assertRegex(answer, r"\Aregrsa-answer-1 [0-9a-f]{224}\n\Z")
        self.assertNotIn(self.keyring().master_key.hex()[:16], answer)
        self.succeed("lock", env=client)
        for cause, replay in (
            ("from another exchange", answer),
            ("malformed", answer[:-3] + "\n"),
            ("malformed", answer.strip() * 9 + "\n"),
            ("left without an answer", ""),
        ):
            done = self.attempt("unlock", "--receive", stdin=replay.encode(), env=client)
            self.assertEqual(done.returncode, 1)
            self.assertIn(cause, done.stderr)
            self.assertNotIn(done.stdout.decode(), offer)
            self.assertTrue(self.is_locked(client))

    def test_a_host_with_another_vault_keeps_it(self):
        client = self.start_unlocked_agent()
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        done = self.unlock("agent", options=["--vault", "other"])
        self.assertRegex(done.stdout, rb"failed    agent: .*after it was sent the master key")
        self.assertIn("unlocked with another vault", done.stderr)
        self.assert_signs(client)

    def test_no_host_is_called_with_a_wrong_passphrase(self):
        self.assertEqual(self.unlock("down", options=["--passphrase-file=key.pem"]).returncode, 1)
        self.assertFalse(os.path.exists("commands"))

    def test_the_default_is_ssh_and_a_host_stays_one_word(self):
        os.chmod(self.write("ssh", b'#!/bin/sh\nprintf "[%s]" "$@" >>commands\n'), 0o755)
        hosts = ["a b; touch x", "$(touch x)\x1b", *map(str, range(60))]
        words = [word for host in hosts for word in ("--host", host)]
        done = self.attempt("unlock", *words, env={"PATH": os.getcwd()})
        self.assertEqual(
            re.findall(r"\[([^]]*)]\[regrsa]\[unlock]\[--receive]", Path("commands").read_text()),
            hosts,
        )
        self.assertNotIn(b"\x1b", done.stdout)

    def test_wrong_usage(self):
        for cause, words in (
            ('cannot begin with "-"', "--host -oProxyCommand=x"),
            ("--rsh needs --host", "--rsh ssh"),
            ("contradict", "--receive --host a"),
            ("contradict", "--receive --timeout 1"),
            ("contradict", "--tpm --passphrase-file passphrase"),
        ):
            self.refuse(cause, "unlock", *words.split(), status=2)

    @needs_swtpm
    def test_the_sender_may_open_the_vault_with_its_tpm(self):
        self.start_tpm()
        self.succeed("slot", "add", "laptop", "--tpm", "--force")
        client = self.start_agent("web")
        self.assertIn("passphrase is needed", self.unlock("web", env=NO_PASSPHRASE).stderr)
        self.assertEqual(self.unlock("web", options=["--tpm"], env=NO_PASSPHRASE).returncode, 0)
        self.assert_signs(client)


if __name__ == "__main__":
    unittest.main()
