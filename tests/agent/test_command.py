# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""regrsa agent, as an operator meets it: starting, unlocking, settings, and the log."""

import grp
import os
import shutil
import signal
import socket
import stat
import unittest
from pathlib import Path

import wire
from agent_case import (
    ALTERED,
    FAULT,
    INPUT,
    LOCKED,
    NOBODY,
    WRONG_VAULT,
    AgentCase,
    Client,
    needs_root,
)
from command_case import clear_key, dearmour
from memscan import Scanner
from support import Vault, run

UNITS = Path(__file__).parents[2] / "packaging/system"
AUTO = {"REGRSA_BACKEND": None}
without_device = unittest.skipIf(os.path.exists("/dev/regrsa"), '"auto" would take the device')


class Starting(AgentCase):
    def test_it_signs_and_stops_cleanly(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            agent = self.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            self.assertEqual(stat.S_IMODE(self.socket.stat().st_mode), 0o660)
            self.assert_signs()
            agent.send_signal(number)
            self.assertEqual(agent.wait(), 0)
            self.assertFalse(self.socket.exists())
            self.refuse(f'"{self.socket}".*\nhint: start it', "sign", "-k", self.sealed)

    def test_an_ignored_signal_stays_ignored(self):
        numbers = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
        agent = self.start(preexec_fn=lambda: [signal.signal(n, signal.SIG_IGN) for n in numbers])
        for number in numbers:
            agent.send_signal(number)
        self.assert_signs()
        agent.terminate()
        self.assertEqual(agent.wait(), 0)

    def test_it_replaces_a_dead_agents_socket_and_no_other(self):
        first = self.start()
        self.refuse("already running", "agent", *self.credentials)
        self.assert_signs()
        first.kill()
        first.wait()
        self.refuse("Connection refused", "sign", "-k", self.sealed)
        self.start()
        self.assert_signs()

    def test_it_leaves_other_files_alone(self):
        self.socket.write_bytes(b"precious")
        self.refuse("is not a socket", "agent")
        self.assertEqual(self.socket.read_bytes(), b"precious")
        self.socket.unlink()
        with socket.socket(socket.AF_UNIX) as other:
            other.bind(str(self.socket))
            other.listen()
            self.refuse("is in use", "agent")

    def test_what_stops_it_from_starting(self):
        process = ["agent", "--backend", "process"]
        wrong = ["--vault", self.vault.path, "--passphrase-file", self.sealed.with_name("wrong")]
        wrong[-1].write_bytes(b"wrong")
        self.refuse("wrong passphrase", *process, *wrong)
        self.refuse("longer than 107", *process, "--socket", self.public / ("x" * 108))
        self.refuse("longer than 107", "status", "--socket", self.public / ("x" * 108))
        self.refuse("No such file", *process, "--socket", self.public / "a/b/socket")
        self.assertEqual(self.attempt(*process, "--group", "no such group").returncode, 2)
        self.assertEqual(list(self.public.glob("agent.sock*")), [])

    def test_it_tells_systemd_once_it_serves(self):
        manager = self.open.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        manager.bind(str(self.vault.directory / "notify"))
        manager.settimeout(300)
        self.start(env={"NOTIFY_SOCKET": manager.getsockname()})
        self.assertEqual(manager.recv(64), b"READY=1")

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_the_service_unit_is_hardened(self):
        judge = ["systemd-analyze", "security", "--offline=true", "--threshold=20"]
        run(*judge, UNITS / "regrsa-agent.service")
        self.assertRaises(AssertionError, run, *judge, UNITS / "regrsa-unlock.service")

    @needs_root
    def test_only_the_sockets_group_may_use_it(self):
        self.start("--group", grp.getgrgid(NOBODY).gr_name)
        self.assert_signs(user=NOBODY)
        self.refuse("Permission denied.*\nhint: join", "sign", "-k", self.sealed, user=NOBODY - 1)


class Unlocking(AgentCase):
    def test_unlock_lock_and_status(self):
        def assert_status(**expected):
            status = self.status()
            self.assertEqual(status, status | {"backend": "agent"} | expected)

        self.start(locked=True)
        assert_status(ready=False, lock_reason="start", socket=str(self.socket), keys=[])
        client = Client(self)
        self.assertIn("regrsa unlock", self.assert_refused(LOCKED, client.sign))
        self.succeed("unlock", *self.credentials)
        client.sign()
        assert_status(ready=True, locked=False, operations=1)
        self.assertRegex(self.succeed("status").decode(), "(?s)backend: +agent.*unlocked with")
        self.succeed("lock")
        self.assert_refused(LOCKED, client.sign)
        assert_status(ready=False, lock_reason="request", unlocked_vault_id=None, operations=1)
        self.succeed("unlock", *self.credentials)
        client.sign()

    def test_a_loaded_key_of_the_previous_vault_is_not_called_damaged(self):
        self.start()
        client = Client(self)
        self.succeed("lock")
        with Vault() as other:
            self.succeed(
                "unlock", "--vault", other.path, "--passphrase-file", other.passphrase_file
            )
        self.assertNotRegex(self.assert_refused(WRONG_VAULT, client.sign), "altered|damaged")

    def test_a_failed_unlock_changes_nothing(self):
        self.start()
        with Vault() as other:
            passphrase = ["--passphrase-file", other.passphrase_file]
            self.refuse("another vault", "unlock", "--vault", other.path, *passphrase)
            self.refuse("wrong passphrase", "unlock", "--vault", self.vault.path, *passphrase)
        for master_key in (bytes(64), b"short"):
            with wire.connect(self.socket) as channel:
                self.assertEqual(wire.ask(channel, wire.request(wire.UNLOCK))[0], 0)
                self.assertTrue(wire.ask(channel, master_key)[0])
        self.assert_signs()

    @needs_root
    def test_only_root_and_its_own_user_may_unlock_or_lock(self):
        owner = NOBODY - 1
        copies = ["--vault", self.publish(self.vault.path)]
        copies += ["--passphrase-file", self.publish(self.vault.passphrase_file)]
        agent = self.start(locked=True, held=self.hold_socket(), user=owner, group=owner)
        self.assertEqual(Path(f"/proc/{agent.pid}/mem").stat().st_uid, 0, "it is dumpable")
        for user in (0, owner):
            self.refuse("only root and", "unlock", *copies, user=NOBODY)
            self.succeed("unlock", *copies, user=user)
            self.refuse("only root and", "lock", user=NOBODY)
            self.assert_signs(user=NOBODY)
            self.succeed("lock", user=user)
            self.assertFalse(self.status(user=NOBODY)["ready"])
        for event in ("unlock", "lock"):
            users = [line.split()[0] for line in self.logged(event, 2)]
            self.assertEqual(users, ["uid=0", f"uid={owner}"])

    @needs_root
    def test_its_memory_holds_no_secret(self):
        scanner = Scanner(
            vault=self.vault.path, passphrase=self.vault.passphrase, sealed_keys=[self.sealed]
        )
        self.assertIn("passphrase", scanner.scan_file(self.vault.passphrase_file).counts())
        agent = self.start()
        for _ in ("unlocked by a file", "unlocked over the socket"):
            self.assert_signs()
            hits = scanner.scan_process(agent.pid).hits
            pages = {hit.address >> 12 for hit in hits}
            self.assertEqual(len(pages), 0 if self.status()["memfd_secret"] else 1, hits)
            self.succeed("lock")
            self.assertEqual(scanner.scan_process(agent.pid).hits, [])
            self.succeed("unlock", *self.credentials)


class Choosing(AgentCase):
    @without_device
    def test_auto_takes_the_agent_unless_a_higher_source_names_a_vault(self):
        self.refuse(f'cannot reach the agent at "{self.socket}"', "status", env=AUTO)
        self.start(locked=True)
        self.assertEqual(self.status(env=AUTO)["backend"], "agent")
        for name, option in (
            ("REGRSA_VAULT", "--vault"),
            ("REGRSA_PASSPHRASE_FILE", "--passphrase-file"),
        ):
            value = self.vault.env[name]
            self.assertEqual(self.status(env=AUTO | {name: value})["backend"], "agent")
            self.assertEqual(self.status(option, value, env=AUTO)["backend"], "process")
        self.succeed("unlock", *self.credentials, env=AUTO)
        self.assert_signs(env=AUTO)

    @without_device
    def test_one_conf_file_serves_the_agent_and_its_clients(self):
        conf = self.public / "regrsa.conf"
        settings = {"REGRSA_CONF": str(conf), "REGRSA_SOCKET": "", "REGRSA_BACKEND": ""}
        lines = f"socket = {self.socket}\nvault = {self.vault.path}\n"
        conf.write_text(f"{lines}passphrase-file = {self.vault.passphrase_file}\nbackend = agent\n")
        self.start(locked=True, env=settings)
        conf.write_text(f"{lines}passphrase-file = {self.vault.passphrase_file}\n")
        self.assert_signs(env=settings)
        self.assertEqual(self.status()["operations"], 1)
        self.socket.unlink()
        self.refuse(str(self.socket), "status", env=settings)

    def test_a_bad_conf_file_does_not_stop_a_lock_that_names_the_agent(self):
        self.start()
        conf = self.public / "regrsa.conf"
        conf.write_text("bakend = agent\n")
        settings = {"REGRSA_CONF": str(conf), "REGRSA_SOCKET": "", "REGRSA_BACKEND": ""}
        self.refuse("bakend", "lock", env=settings)
        self.succeed("lock", "--backend", "agent", "--socket", self.socket, env=settings)
        self.assertTrue(self.status()["locked"])

    def test_another_engine_than_the_agents_is_refused(self):
        self.start("--engine", "mulx")
        self.assert_signs(env={"REGRSA_ENGINE": "mulx"})
        self.refuse("runs the mulx engine", "status", "--engine", "ifma")


class Log(AgentCase):
    def setUp(self):
        super().setUp()
        self.who = f"uid={os.getuid()} pid={os.getpid()} key={self.fingerprint}"

    def test_loads_and_refusals_are_logged_and_counted(self):
        self.start()
        client = Client(self)
        for _ in range(3):
            client.sign()
        self.assert_refused(INPUT, client.sign, self.modulus)
        self.assertEqual(
            self.logged("refusal", 1), [f"{self.who}: the input is not below the key's modulus"]
        )
        self.assertEqual(self.logged("load"), [self.who])
        self.assertEqual(self.logged("operation"), [])

        Client(self, self.vault.regrsa("import", self.clear, "-o", "-")).sign()
        counts = {"loads": 2, "operations": 4, "refusals": 1, "faults": 0}
        self.assertEqual(self.status()["keys"], [{"fingerprint": self.fingerprint} | counts])

    def test_counts_for_more_keys_than_one_reply_holds(self):
        self.start()
        primes = {int(run("openssl", "prime", "-generate", "-bits", 512)) for _ in range(12)}
        pairs = [(p, q) for p in primes for q in primes if p > q and (p * q) >> 1023]
        for p, q in pairs[:45]:
            d = pow(65537, -1, (p - 1) * (q - 1))
            integers = (0, p * q, 65537, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
            Client(self, self.vault.regrsa("import", "-", "-o", "-", stdin=der_sequence(integers)))
        self.assertEqual(len({key["fingerprint"] for key in self.status()["keys"]}), 45)

    def test_every_operation_on_request_and_never_its_numbers(self):
        self.start("--log-operations")
        Client(self).sign(int.from_bytes(b"\0" + b"recognisable in" * 17, "big"))
        self.assertEqual(self.logged("operation", 1), [self.who])
        self.assertLess(self.log.stat().st_size, 512)
        self.assertNotRegex(self.log.read_text(), f"recognisable|{b'recognisable'.hex()}")

    def test_a_client_cannot_forge_a_line(self):
        self.start()
        forged = b"\nregrsa agent: unlock uid=7 pid=7\n\x1b[2J" * 9
        for message in (
            forged,
            wire.request(wire.LOAD, forged),
            wire.request(wire.LOAD, self.content[:32] + forged[:16] + self.content[48:]),
            wire.request(wire.PRIVATE, self.content, forged),
        ):
            with wire.connect(self.socket) as channel:
                self.assertTrue(wire.ask(channel, message)[0])
        self.assertEqual(len(self.logged("refusal", 4)), 4)
        self.assertEqual(len(self.log.read_text().splitlines()), 6)
        self.assertNotRegex(self.log.read_text(), "uid=7 |\x1b")

    def start_faulty(self):
        program = [os.environ["RR_FAULTY_AGENT"]]
        names = ("REGRSA_VAULT", "REGRSA_PASSPHRASE_FILE")
        self.start(program=program, env={name: self.vault.env[name] for name in names})

    def test_a_fault_is_charged_to_its_own_key_while_another_is_busy(self):
        self.start_faulty()
        other = dearmour(self.vault.regrsa("import", "-", "-o", "-", stdin=clear_key(1024)))
        busy, client = self.connect(), Client(self)
        for _ in range(7):
            for _ in range(20):
                busy.send(wire.request(wire.LOAD, other))
            client.sign(0x101)
            self.assertEqual({wire.reply(busy)[0] for _ in range(20)}, {0})
        faults = {key["fingerprint"]: key["faults"] for key in self.status()["keys"]}
        self.assertEqual((faults.pop(self.fingerprint), list(faults.values())), (7, [0]))

    def test_faults_are_logged_and_eight_lock_it(self):
        self.start_faulty()
        client = Client(self)
        altered = bytearray(self.content)
        altered[-100] ^= 1
        with wire.connect(self.socket) as channel:
            for _ in range(100):
                self.assert_refused(INPUT, client.sign, self.modulus)
                message = wire.request(wire.PRIVATE, altered, bytes(256))
                self.assertEqual(wire.ask(channel, message)[0], ALTERED)
        self.assertEqual(self.logged("fault"), [])

        self.assert_refused(FAULT, client.sign, 0x102)
        for _ in range(5):
            client.sign(0x101)
        self.assertEqual([line.split(":")[0] for line in self.logged("fault", 7)], [self.who] * 7)
        self.assertIn("too many results", self.assert_refused(LOCKED, client.sign, 0x101))
        self.assert_refused(LOCKED, client.sign)
        self.assertEqual(len(self.logged("lock", 1)), 1)
        status = self.status()
        self.assertEqual(status, status | {"lock_reason": "faults", "faults": 8, "ready": False})
        self.assertEqual(status["keys"][0]["faults"], 8)
        self.assertIn(b"too many results failed", self.succeed("status"))
        self.succeed("unlock", *self.credentials)
        client.sign(0x101)


def der_sequence(integers):
    def element(tag, content):
        size = len(content)
        length = size.to_bytes((size.bit_length() + 7) // 8, "big")
        return bytes([tag] if size < 128 else [tag, 0x80 | len(length)]) + length + content

    encoded = (value.to_bytes(value.bit_length() // 8 + 1, "big") for value in integers)
    return element(0x30, b"".join(element(2, content) for content in encoded))


if __name__ == "__main__":
    unittest.main()
