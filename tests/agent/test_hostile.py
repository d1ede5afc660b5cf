# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Each bad client is refused or left waiting, and another signs while it is still at work."""

import contextlib
import os
import random
import select
import shutil
import signal
import socket
import struct
import threading
import unittest
from pathlib import Path

import wire
from agent_case import (
    ARGUMENT,
    NOBODY,
    AgentCase,
    Client,
    become,
    child,
    limit_descriptors,
    needs_root,
)
from servers import wait_until
from support import count


def lingering_socket(cleanups):
    """A TCP connection on loopback whose last close blocks for an hour: its peer reads nothing."""
    listener = cleanups.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    sender = socket.create_connection(listener.getsockname())
    cleanups.enter_context(listener.accept()[0])
    sender.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sender.send(bytes(1 << 16))
    sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
    return sender


class Hostile(AgentCase):
    def setUp(self):
        super().setUp()
        self.operation = wire.request(wire.PRIVATE, self.content, bytes(255) + b"\7")

    def assert_serves_a_newcomer(self):
        """The library gives up within seconds, where a blocked agent would wait for good."""
        newcomer = Client(self)
        newcomer.sign()
        newcomer.close()

    def test_a_machine_that_is_slow_to_deliver_signals(self):
        """As under a tracer. The timer that ends a lingering close must not stall the agent."""
        if not shutil.which("strace"):
            self.skipTest("needs strace")
        slow = "inject=recvmsg,rt_sigreturn:delay_exit=2ms"
        tracer = ["strace", "-D", "-o", self.vault.directory / "trace", "-e", slow]
        self.start(program=[*tracer, self.command, "agent", *self.credentials])
        self.assert_serves_a_newcomer()
        self.assertIn("SIGALRM", (self.vault.directory / "trace").read_text())

    def test_clients_that_stall(self):
        agent = self.start()
        for _ in range(20):
            self.connect()
            self.open.enter_context(wire.offer(self.socket))
        self.connect_and_stall()
        self.assert_signs()
        self.succeed("lock")
        self.open.close()
        self.assert_returns_to(agent)

    def test_a_client_that_reads_no_replies_is_dropped(self):
        self.start()
        channel = self.connect()
        with self.assertRaises((BrokenPipeError, ConnectionResetError)):
            for _ in range(100_000):
                channel.send(wire.request(wire.STATUS))
        self.assert_serves_a_newcomer()

    def test_a_flood_on_many_channels(self):
        self.start()
        victim = self.connect()
        depth, channels = 20, 100

        def flood(parent):
            flooding = [wire.connect(self.socket) for _ in range(channels)]
            for _ in range(depth):
                for channel in flooding:
                    channel.send(self.operation)
            parent.send(b"!")
            parent.recv(1)

        with child(flood) as flooder:
            flooder.recv(1)
            for _ in range(20):
                self.assertEqual(wire.ask(victim, self.operation)[0], 0)
            self.assert_serves_a_newcomer()

    def test_a_flood_of_connection_requests(self):
        agent = self.start()
        stop, sent = threading.Event(), [0]

        def flood():
            while not stop.is_set():
                wire.send_descriptors(self.socket, [], b"garbage")
                sent[0] += 1

        flooder = threading.Thread(target=flood)
        flooder.start()
        try:
            wait_until(lambda: self.logged("omitted"), "the log to reach its limit")
            for _ in range(10):
                self.assert_serves_a_newcomer()
        finally:
            stop.set()
            flooder.join()
        self.assert_serves_a_newcomer()
        agent.terminate()
        agent.wait()
        omitted = sum(int(line.split()[1]) for line in self.logged("omitted"))
        self.assertEqual(len(self.logged("refusal")) + omitted, sent[0])

    def test_garbage(self):
        agent = self.start()
        seeded = random.Random(1)
        messages = [seeded.randbytes(seeded.randrange(1, 6000)) for _ in range(count(50, 2000))]
        messages += [self.operation[:size] for size in (1, 15, 16, 17, len(self.operation) - 1)]
        messages += [self.operation + b"\0", wire.request(0), wire.request(99)]
        messages += [wire.request(wire.LOCK, self.content), wire.request(wire.LOAD)]
        messages += [wire.request(wire.PRIVATE, self.content, bytes(513))]
        messages += [struct.pack("4I", wire.PRIVATE, 2**32 - 1, 17, 0) + bytes(16)]
        for message in messages:
            with wire.connect(self.socket) as channel:
                self.assertEqual(wire.ask(channel, message)[0], ARGUMENT)
                self.assertIsNone(wire.reply(channel)[0])
        for content in (b"", b"RRA2", wire.MAGIC * 999):
            with wire.offer(self.socket, content) as channel:
                self.assertEqual(wire.reply(channel)[0], ARGUMENT)
        self.assert_serves_a_newcomer()
        self.assert_returns_to(agent)

    @needs_root
    def test_odd_descriptors_are_not_kept(self):
        agent = self.start()
        descriptors = Path(f"/proc/{agent.pid}/fd")
        before = len(list(descriptors.iterdir()))
        odd = [*os.pipe(), os.open(self.public, os.O_RDONLY), os.eventfd(0), os.memfd_create("x")]
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET):
            odd += [socket.socket(socket.AF_UNIX, kind).detach()]
        odd += [end.detach() for end in socket.socketpair(type=socket.SOCK_SEQPACKET)]
        for descriptor in odd:  # with the last two, the agent talks to itself
            wire.send_descriptors(self.socket, [descriptor])
        wire.send_descriptors(self.socket, odd[:5] * 50)
        channel = self.connect()
        socket.send_fds(channel, [self.operation], odd[:1])
        self.assertEqual(wire.reply(channel)[0], ARGUMENT)
        channel = self.connect()
        socket.send_fds(channel, [self.operation], odd[:5])
        self.assertIsNone(wire.reply(channel)[0])
        for descriptor in odd:
            os.close(descriptor)
        self.assert_serves_a_newcomer()
        self.assert_returns_to(agent)
        self.assertEqual(len(list(descriptors.iterdir())), before)

    def test_descriptors_that_block_whoever_closes_them(self):
        agent = self.start()
        channels = [self.connect() for _ in range(4)]
        agent.send_signal(signal.SIGSTOP)  # so that the agent's is the last close of each
        os.waitid(os.P_PID, agent.pid, os.WSTOPPED)
        for channel in channels:
            with lingering_socket(self.open) as first:
                socket.send_fds(channel, [self.operation], [first.fileno()])
            with lingering_socket(self.open) as first, lingering_socket(self.open) as second:
                wire.send_descriptors(self.socket, [first.fileno(), second.fileno()])
        agent.send_signal(signal.SIGCONT)
        self.assert_serves_a_newcomer()
        self.assert_returns_to(agent, 2 * len(channels))  # the control: they do block
        self.succeed("lock")

    @needs_root
    def test_a_user_who_fills_the_queue_shuts_out_nobody_else(self):
        self.start_for_everyone("--max-clients", 8, preexec_fn=limit_descriptors(100))

        def take_all(parent):
            become(NOBODY)
            offers = [wire.offer(self.socket) for _ in range(200)]
            wait_until(lambda: select.select(offers[4:], [], [], 0)[0], "a refusal")
            parent.send(b"!")
            parent.recv(1)

        with child(take_all) as greedy:
            greedy.recv(1)
            self.assertIn("limit of 4 clients for one user", self.logged("refusal", 1)[0])
            self.assert_signs(user=NOBODY - 1)
            self.succeed("lock")


if __name__ == "__main__":
    unittest.main()
