# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The agent's memory, with many clients and many requests."""

import resource
import socket
import unittest

import wire
from agent_case import INPUT, AgentCase, in_child, resident_kib
from support import count

CLIENTS = count(300, 1000)
REQUESTS = count(3_600, 1_000_000)
KDF_MIB = count(80, 256)


class Scale(AgentCase):
    def connect_as_a_process(self):
        """The agent takes turns among processes, so many of them keep more threads busy."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            in_child(lambda: wire.send_descriptors(self.socket, [theirs.fileno()]))
        ours.settimeout(wire.TIMEOUT_SECONDS)
        self.assertEqual(wire.reply(self.open.enter_context(ours)), (0, b""))
        return ours

    def test_many_clients_fit_in_64_mib_and_use_does_not_add_to_it(self):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if most < 4 * CLIENTS:
            self.skipTest("the limit on open files is too low")
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        passphrase = ["--new-passphrase-file", self.vault.passphrase_file]
        self.vault.regrsa("passwd", *passphrase, "--kdf-memory", KDF_MIB)
        agent = self.start()
        self.assertGreater(resident_kib(agent, "VmHWM"), KDF_MIB << 10, "the control")

        requests = [
            wire.request(wire.PRIVATE_WITH_REJECTION_KEY, self.content, bytes(255) + b"\7"),
            wire.request(wire.LOAD, self.content),
            wire.request(wire.PRIVATE, self.content, b"\xff" * 256),
            wire.request(wire.STATUS),
        ]
        channels = [self.connect_as_a_process() for _ in range(CLIENTS)]
        sizes = []
        for number in range(REQUESTS // CLIENTS):
            kind = number % len(requests)
            for channel in channels:
                channel.send(requests[kind])
            sizes.append(resident_kib(agent))
            ((status, result),) = {wire.reply(channel) for channel in channels}
            self.assertEqual(status, INPUT if kind == 2 else 0)
            if kind == 0:
                self.assertEqual(pow(int.from_bytes(result[:256], "big"), 65537, self.modulus), 7)
            channels[number].close()
            channels[number] = self.connect_as_a_process()
        # A burst of work borrows memory for a moment, where a leak would keep it.
        settled, last = max(sizes[: 2 * len(requests)]), min(sizes[-len(requests) :])
        print(f"{CLIENTS} clients, {REQUESTS} requests: {settled} to {last} KiB, peak {max(sizes)}")
        self.assertLess(max(sizes), 64 << 10)
        self.assertLess(last - settled, 2 << 10)
        (counts,) = self.status()["keys"]
        for name in ("operations", "loads", "refusals"):
            self.assertEqual(counts[name], REQUESTS // len(requests))


if __name__ == "__main__":
    unittest.main()
