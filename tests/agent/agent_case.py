# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A test case with a vault, a key and an agent of its own, and the library through ctypes."""

import contextlib
import ctypes
import hashlib
import json
import os
import re
import resource
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import traceback
import unittest
import warnings
from pathlib import Path

import wire
from command_case import attempt
from key_secrets import read_armoured
from load import plain_environment
from servers import wait_until
from support import Vault, run

NOBODY = 65534
ARGUMENT, PERMISSION, FORMAT, LIMIT, WRONG_VAULT, ALTERED = 1, 7, 8, 11, 14, 15
LOCKED, INPUT, FAULT, NO_AGENT = 16, 19, 22, 25
SETTING_BACKEND, SETTING_SOCKET = 3, 5

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root, to be several users")

library = ctypes.CDLL(os.environ["RR_LIBRARY"])
library.regrsa_error_detail.restype = library.regrsa_error_hint.restype = ctypes.c_char_p


class RefusedError(Exception):
    def __init__(self, status):
        self.status = status
        super().__init__(
            f"{library.regrsa_error_detail().decode()}; {library.regrsa_error_hint().decode()}"
        )


def check(status):
    if status:
        raise RefusedError(status)


class Client:
    """A key that is loaded through the agent backend."""

    def __init__(self, case, sealed=None):
        self.modulus = case.modulus
        self.config, self.vault, self.key = (ctypes.c_void_p() for _ in range(3))
        case.addCleanup(self.close)
        check(library.regrsa_config_new(ctypes.byref(self.config)))
        check(library.regrsa_config_set(self.config, SETTING_BACKEND, b"agent"))
        check(library.regrsa_config_set(self.config, SETTING_SOCKET, bytes(case.socket)))
        check(library.regrsa_vault_open(ctypes.byref(self.vault), self.config))
        sealed = sealed or case.content
        size = ctypes.c_size_t(len(sealed))
        check(library.regrsa_key_load(self.vault, ctypes.byref(self.key), sealed, size))

    def sign(self, number=None):
        """One operation, on a fresh input, whose result must be right."""
        number = secrets.randbelow(self.modulus) | 0x80 if number is None else number
        size, output = ctypes.c_size_t(256), ctypes.create_string_buffer(256)
        check(library.regrsa_private_raw(self.key, output, size, number.to_bytes(256, "big"), size))
        if pow(int.from_bytes(output.raw, "big"), 65537, self.modulus) != number:
            raise AssertionError("a wrong result")

    def close(self):
        library.regrsa_key_free(self.key)
        library.regrsa_vault_close(self.vault)
        library.regrsa_config_free(self.config)
        self.key = self.vault = self.config = None


def resident_kib(agent, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1])


def limit_descriptors(most):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def become(user):
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


@contextlib.contextmanager
def child(body):
    """Runs body(socket) in a forked child, which must succeed. Gives the socket's other end."""
    ours, theirs = socket.socketpair()
    pid = os.fork()
    if pid == 0:
        try:
            warnings.simplefilter("ignore", ResourceWarning)
            ours.close()
            body(theirs)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(1)
    theirs.close()
    try:
        with ours:
            ours.settimeout(120)
            yield ours
    finally:
        status = os.waitpid(pid, 0)[1]
    if status:
        raise AssertionError(f"the child ended with wait status {status:#x}")


def in_child(body):
    with child(lambda _: body()):
        pass


class AgentCase(unittest.TestCase):
    """Anyone may enter `public`, where the socket, the sealed key and the programs are."""

    @classmethod
    def setUpClass(cls):
        kept = contextlib.ExitStack()
        cls.addClassCleanup(kept.close)
        cls.vault = kept.enter_context(Vault())
        cls.clear, sealed = cls.vault.new_key()
        cls.content = read_armoured(sealed)
        modulus = run("openssl", "rsa", "-in", cls.clear, "-noout", "-modulus")
        cls.modulus = int(modulus.partition(b"=")[2], 16)
        public_key = run("openssl", "pkey", "-in", cls.clear, "-pubout", "-outform", "DER")
        cls.fingerprint = hashlib.sha256(public_key).hexdigest()

        cls.public = Path(kept.enter_context(tempfile.TemporaryDirectory(prefix="regrsa-")))
        cls.public.chmod(0o755)
        cls.sealed = cls.publish(sealed)
        cls.command = cls.publish(os.environ["RR_COMMAND"])
        cls.publish(os.environ["RR_LIBRARY"], "libregrsa.so.1")
        cls.socket = cls.public / "agent.sock"
        cls.env = plain_environment() | {
            "LD_LIBRARY_PATH": str(cls.public),
            "REGRSA_CONF": os.devnull,
            "REGRSA_BACKEND": "agent",
            "REGRSA_SOCKET": str(cls.socket),
        }
        cls.credentials = ["--vault", cls.vault.path]
        cls.credentials += ["--passphrase-file", cls.vault.passphrase_file]

    @classmethod
    def publish(cls, path, name=None):
        copy = Path(shutil.copyfile(path, cls.public / (name or Path(path).name)))
        copy.chmod(0o755)
        return copy

    def setUp(self):
        self.log = self.vault.directory / "agent.log"
        self.log.write_bytes(b"")
        self.addCleanup(self.socket.unlink, missing_ok=True)
        self.open = contextlib.ExitStack()
        self.addCleanup(self.open.close)

    def hold_socket(self):
        """Does what systemd does: keeps the socket open, whether or not an agent runs."""
        held = self.open.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        held.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        held.bind(str(self.socket))
        self.socket.chmod(0o666)
        return held

    def start(self, *options, locked=False, held=None, program=None, env=None, **popen):
        """Returns an agent on the process backend, once it serves."""
        command = program or [self.command, "agent", *([] if locked else self.credentials)]
        if held:
            activate = 'exec 3<&0 </dev/null; LISTEN_FDS=1 LISTEN_PID=$$ exec "$@"'
            command = ["sh", "-c", activate, "sh", *command]
        starts = len(self.logged("start"))
        with self.log.open("ab") as log:
            agent = subprocess.Popen(
                [str(word) for word in (*command, *options)],
                env=self.env | {"REGRSA_BACKEND": "process"} | (env or {}),
                stdin=held or subprocess.DEVNULL,
                stderr=log,
                **popen,
            )
        self.addCleanup(agent.wait)
        self.addCleanup(agent.kill)
        wait_until(
            lambda: len(self.logged("start")) > starts or agent.poll() is not None, "the agent"
        )
        self.assertIsNone(agent.poll(), self.log.read_text())
        return agent

    def start_for_everyone(self, *options, **settings):
        agent = self.start(*options, **settings)
        self.socket.chmod(0o666)
        return agent

    def logged(self, event, at_least=0):
        """What follows the event's name in each of its lines, which come after the replies."""
        line = re.compile(rf"^regrsa agent: {event}\b ?(.*)$", re.MULTILINE)
        wait_until(lambda: len(line.findall(self.log.read_text())) >= at_least, f"{event} lines")
        return line.findall(self.log.read_text())

    def assert_returns_to(self, agent, channels=0):
        """Each channel has a thread, besides the one that accepts and the one that logs."""
        tasks = Path(f"/proc/{agent.pid}/task")
        wait_until(lambda: len(list(tasks.iterdir())) == channels + 2, "the threads to end")

    def connect(self):
        return self.open.enter_context(wire.connect(self.socket))

    def connect_and_stall(self):
        """A channel in the middle of an unlock, which keeps its place and its process's turn."""
        channel = self.connect()
        self.assertEqual(wire.ask(channel, wire.request(wire.UNLOCK))[0], 0)
        return channel

    def attempt(self, *arguments, env=None, user=None, stdin=b""):
        identity = {} if user is None else {"user": user, "group": user, "extra_groups": []}
        return attempt([self.command, *arguments], self.env | (env or {}), stdin, **identity)

    def succeed(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def refuse(self, cause, *arguments, **options):
        done = self.attempt(*arguments, **options)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, cause)

    def status(self, *arguments, **options):
        return json.loads(self.succeed("status", "--json", *arguments, **options))

    def assert_signs(self, **options):
        self.assertEqual(
            self.succeed("sign", "-k", self.sealed, stdin=b"message", **options),
            run("openssl", "dgst", "-sha256", "-sign", self.clear, stdin=b"message"),
        )

    def assert_refused(self, status, call, *arguments):
        with self.assertRaises(RefusedError) as caught:
            call(*arguments)
        self.assertEqual(caught.exception.status, status, caught.exception)
        return str(caught.exception)
