# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""On a busy server, clients wait their turn, and nothing stalls the agent."""

import os
import re
import resource
import select
import signal
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wire
from agent_case import (
    NOBODY,
    AgentCase,
    Client,
    become,
    child,
    limit_descriptors,
    needs_root,
    resident_kib,
)
from command_case import attempt
from servers import wait_until
from support import count

PROCESSES, THREADS = count(200, 2000), count(500, 5000)
OPERATOR_RESERVE = 4


def open_descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


class Bursts(AgentCase):
    def burst(self, agent, kind, number, descriptors=1024, **identity):
        """Returns the number of descriptors that it left open."""
        start = time.monotonic()
        words = [self.publish(os.environ["RR_BURST"]), self.sealed, kind, number]
        done = attempt(words, self.env, preexec_fn=limit_descriptors(descriptors), **identity)
        self.assertEqual(done.returncode, 0, done.stderr)
        failures, added = map(int, done.stdout.split())
        seconds, peak = time.monotonic() - start, resident_kib(agent, "VmHWM")
        print(
            f"{number} {kind}: {failures} failed in {seconds:.1f} s; the agent's peak: {peak} KiB"
        )
        self.assertEqual(failures, 0, done.stderr)
        self.assertLess(peak, 64 << 10)
        self.assertEqual(self.status()["operations"], number + 1)
        return added

    def test_processes(self):
        self.burst(self.start(), "processes", PROCESSES)

    def test_processes_queue_for_a_few_places(self):
        self.burst(self.start("--max-clients", 2), "processes", PROCESSES)
        self.assertIn("the limit of 1 clients", self.logged("full", 1)[0])
        self.assertEqual(self.logged("refusal"), [])

    @needs_root
    def test_processes_of_a_user_try_again_when_descriptors_run_short(self):
        descriptors = count(100, 1024)
        agent = self.start_for_everyone(preexec_fn=limit_descriptors(descriptors))
        self.burst(agent, "processes", PROCESSES, descriptors, user=NOBODY)

    @needs_root
    def test_processes_wait_for_an_agent_that_is_out_of_threads(self):
        def confine():
            resource.setrlimit(resource.RLIMIT_NPROC, (8, 8))
            become(NOBODY - 27)

        agent = self.start(locked=True, held=self.hold_socket(), preexec_fn=confine)
        self.succeed("unlock", *self.credentials)
        self.burst(agent, "processes", 50)
        self.assertIn("no more threads", self.logged("full", 1)[0])

    def test_threads(self):
        self.assertLess(self.burst(self.start(), "threads", THREADS), 2 * os.cpu_count())

    def test_threads_share_the_last_free_descriptors(self):
        self.burst(self.start(), "threads", 100, descriptors=8)


class Idle(AgentCase):
    def test_a_client_closes_the_channels_that_only_a_burst_needed(self):
        self.start()
        client = Client(self)
        before = open_descriptors()

        def after(threads):
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(lambda _: client.sign(), range(threads)))
            return open_descriptors()

        wait_until(lambda: after(16) > before, "a second channel")
        wait_until(lambda: after(1) == before, "the spare channels to close")

    @unittest.skipUnless(count(False, True), "15 seconds; needs REGRSA_TEST_FULL=1")
    def test_the_agent_closes_all_but_one_of_a_processs_idle_channels(self):
        agent = self.start()
        first, *others = (self.connect() for _ in range(5))
        self.assertEqual({wire.reply(channel)[0] for channel in others}, {None})
        self.assert_returns_to(agent, 1)
        self.assertEqual(wire.ask(first, wire.request(wire.STATUS))[0], 0)

    def test_idle_channels_make_room_and_their_clients_go_on(self):
        agent = self.start("--max-clients", 2)
        clients = [Client(self) for _ in range(20)]
        for client in clients:
            client.sign()
        tasks = Path(f"/proc/{agent.pid}/task")
        wait_until(lambda: len(list(tasks.iterdir())) <= 3 + OPERATOR_RESERVE, "the limit")
        self.succeed("lock")
        self.assertTrue(self.status()["locked"])

    def test_root_locks_while_every_place_is_held(self):
        self.start("--max-clients", 1)
        self.connect_and_stall()
        self.succeed("lock")
        self.assertTrue(self.status()["locked"])

    def test_past_the_limit_a_channel_waits_for_a_place(self):
        self.start("--max-clients", 1)

        def hold(parent):
            with self.connect_and_stall():
                parent.send(b"!")
                parent.recv(1)

        for _ in range(1 + OPERATOR_RESERVE):
            holder = self.open.enter_context(child(hold))
            holder.recv(1)
        with wire.offer(self.socket) as waiting:
            self.logged("full", 1)
            self.assertEqual(select.select([waiting], [], [], 0.2)[0], [])
            holder.send(b".")
            self.assertEqual(wire.reply(waiting), (0, b""))


class Stalls(AgentCase):
    def wait_for_a_slow_start(self, **settings):
        """A passphrase that takes 3 seconds stands for Argon2id on a busy machine."""
        slow = self.vault.directory / "slow"
        os.mkfifo(slow)
        self.addCleanup(slow.unlink)
        options = ["--vault", self.vault.path, "--passphrase-file", slow]
        with ThreadPoolExecutor() as pool:
            started = pool.submit(self.start, *options, locked=True, **settings)
            with slow.open("wb") as passphrase:
                signed = pool.submit(self.assert_signs)
                time.sleep(3)
                self.assertEqual(self.socket.exists(), bool(settings))
                passphrase.write(self.vault.passphrase_file.read_bytes())
            started.result()
            signed.result()
        self.assertEqual(list(self.public.glob("agent.sock*")), [self.socket])

    def test_a_client_waits_for_an_agent_that_is_starting(self):
        self.wait_for_a_slow_start()

    def test_a_client_waits_for_an_agent_that_systemd_is_starting(self):
        self.wait_for_a_slow_start(held=self.hold_socket())

    def test_a_signal_ends_a_command_that_waits(self):
        held = self.hold_socket()
        with subprocess.Popen([self.command, "status"], env=self.env) as command:
            select.select([held], [], [])
            command.terminate()
            self.assertEqual(command.wait(timeout=25), -signal.SIGTERM)

    def test_a_log_that_nobody_reads_stalls_nothing_and_keeps_the_lock(self):
        loads = 12_000  # more lines than the pipe and both buffers hold
        agent = subprocess.Popen(
            [self.command, "agent", "--backend", "process", *self.credentials],
            env=self.env,
            stderr=subprocess.PIPE,
        )
        self.open.enter_context(agent)
        self.open.callback(agent.kill)
        wait_until(self.socket.exists, "the agent")
        channel = self.connect()
        for _ in range(loads):
            self.assertEqual(wire.ask(channel, wire.request(wire.LOAD, self.content))[0], 0)
        self.assert_signs()
        self.succeed("lock")

        lines = []
        while not lines or "omitted" not in lines[-1]:
            lines.append(agent.stderr.readline().decode())
            self.assertTrue(lines[-1])
        self.assertRegex(lines[-2], "^regrsa agent: lock ")
        omitted = int(re.search(r"(\d+) lines", lines[-1])[1])
        self.assertEqual(sum(" load " in line for line in lines) + omitted, loads + 1)

    @needs_root
    def test_processes_outside_its_pid_namespace_do_not_share_their_turns(self):
        unshare = ["unshare", "--pid", "--fork", "--kill-child"]
        if subprocess.run([*unshare, "true"], check=False).returncode:
            self.skipTest("cannot make a PID namespace")
        self.start(program=[*unshare, self.command, "agent", *self.credentials])
        for _ in os.sched_getaffinity(0):
            self.connect_and_stall()
        self.assert_signs()
        self.assertIn(" pid=0 ", self.logged("load", 1)[0])


if __name__ == "__main__":
    unittest.main()
