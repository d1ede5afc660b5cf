# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Signatures and new keys through the agent."""

import os
import re
import subprocess
import unittest
from pathlib import Path

import wire
from agent_case import ARGUMENT, INPUT, NOBODY, PERMISSION, AgentCase, become, in_child, needs_root
from curve_case import MAX_MESSAGE, assert_verifies, seal_all
from key_secrets import read_armoured
from support import count

SIGN, GENERATE = 16, 17
KEY_USAGE = 20


class Agent(AgentCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.keys = seal_all(cls.vault)
        cls.ed25519 = read_armoured(cls.keys["ed25519"])

    def ask(self, request, *descriptors):
        with wire.connect(self.socket) as channel:
            wire.socket.send_fds(channel, [request], descriptors)
            return wire.reply(channel)

    def memfd(self, size):
        descriptor = os.memfd_create("message")
        self.addCleanup(os.close, descriptor)
        os.ftruncate(descriptor, size)
        return descriptor

    def test_each_type_signs(self):
        self.start()
        for name, sealed in self.keys.items():
            assert_verifies(name, self.succeed("sign", "-k", sealed, stdin=b"m"), b"m")
        self.succeed("lock")
        self.refuse("locked", "sign", "-k", sealed)

    def test_ed25519_messages_of_any_length(self):
        self.start()
        sign = ["sign", "-k", self.keys["ed25519"]]
        for size in (0, 3072, 3073, 70_001, count(1 << 20, MAX_MESSAGE)):
            message = os.urandom(size)
            expected = self.vault.regrsa(*sign, stdin=message)
            self.assertEqual(self.succeed(*sign, stdin=message), expected)

    def test_a_long_message_leaves_no_memory_behind(self):
        status = Path(f"/proc/{self.start().pid}/status")

        def resident_kib():
            return int(re.search(r"VmRSS:\s+(\d+)", status.read_text())[1])

        before, sign = resident_kib(), wire.request(SIGN, self.ed25519)
        for _ in range(3):
            self.assertEqual(self.ask(sign, self.memfd(8 << 20))[0], 0)
        self.assertLess(resident_kib() - before, 6 << 10)

    def test_a_limit_on_file_sizes_is_named(self):
        self.start()
        command = ["prlimit", "--fsize=4096", self.command, "sign", "-k", self.keys["ed25519"]]
        done = subprocess.run(
            command, input=bytes(4097), env=self.env, capture_output=True, check=False
        )
        self.assertRegex(done.stderr, rb"limit on file sizes\nhint: .*ulimit -f")

    def test_bad_requests_are_refused_and_are_no_faults(self):
        self.start()
        p256, sign = read_armoured(self.keys["p256"]), wire.request(SIGN, self.ed25519)
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        for status, *request in (
            (KEY_USAGE, wire.request(SIGN, self.content, b"x")),
            (KEY_USAGE, wire.request(wire.PRIVATE, p256, bytes(72))),
            (INPUT, wire.request(SIGN, p256)),
            (INPUT, wire.request(SIGN, p256), self.memfd(513)),
            (INPUT, sign, reader),
            (INPUT, sign, self.memfd(MAX_MESSAGE + 1)),
            (INPUT, wire.request(SIGN, self.ed25519, b"both"), self.memfd(1)),
            (ARGUMENT, wire.request(GENERATE, first=0)),
            (ARGUMENT, wire.request(GENERATE, first=257)),
        ):
            self.assertEqual(self.ask(*request)[0], status, request)
        self.assertEqual(self.ask(sign, self.memfd(1))[0], 0)
        self.assertEqual(self.status()["faults"], 0)

    def test_keygen_needs_no_passphrase(self):
        self.start()
        for name in self.keys:
            new = self.vault.directory / f"new-{name}"
            self.succeed("keygen", "--type", name, "-o", new)
            signature = self.vault.regrsa("sign", "-k", new, stdin=b"m")
            assert_verifies(name, signature, b"m", self.succeed("pubkey", new))
        self.assertEqual(len(self.logged("generate", 3)), 3)

    @needs_root
    def test_a_user_who_may_only_sign_cannot_generate(self):
        self.start_for_everyone()

        def as_nobody():
            become(NOBODY)
            self.assertEqual(self.ask(wire.request(SIGN, self.ed25519))[0], 0)
            self.assertEqual(self.ask(wire.request(GENERATE, first=1))[0], PERMISSION)

        in_child(as_nobody)


if __name__ == "__main__":
    unittest.main()
