# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A loaded key outlives whatever a server does to itself, and whatever happens to the agent."""

import ctypes
import os
import random
import signal
import socket
import struct
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, wait

import wire
from agent_case import (
    LOCKED,
    NO_AGENT,
    NOBODY,
    PERMISSION,
    AgentCase,
    Client,
    RefusedError,
    become,
    check,
    child,
    in_child,
    library,
    needs_root,
)
from support import count, run

PKEY_MPROTECT, PKEY_ALLOC, PKEY_FREE, MEMFD_SECRET = 329, 330, 331, 447

takes_a_timeout = unittest.skipUnless(count(False, True), "30 seconds; needs REGRSA_TEST_FULL=1")


def die_on_system_calls(*numbers):
    load_number, jump_if_equal, give, allow, kill = 0x20, 0x15, 0x06, 0x7FFF0000, 0x80000000
    rules = [(load_number, 0, 0, 0)]
    rules += [(jump_if_equal, len(numbers) - i, 0, number) for i, number in enumerate(numbers)]
    rules += [(give, 0, 0, allow), (give, 0, 0, kill)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    prctl, no_new_privs, set_seccomp = ctypes.CDLL(None).prctl, 38, 22
    prctl.argtypes = [ctypes.c_int] + [ctypes.c_void_p] * 4
    program = struct.pack("HP", len(rules), ctypes.addressof(code))
    assert prctl(no_new_privs, 1, 0, 0, 0) == prctl(set_seccomp, 2, program, 0, 0) == 0


class Load:
    """Threads that sign until stop(). They may find the agent away, but meet no other error."""

    def __init__(self, client, threads):
        self.signed, self.failed, self.errors = [0] * threads, 0, []
        self.stopping = False
        self.threads = [
            threading.Thread(target=self.sign, args=(client, i)) for i in range(threads)
        ]
        for thread in self.threads:
            thread.start()

    def sign(self, client, number):
        while not self.stopping:
            try:
                client.sign()
                self.signed[number] += 1
            except Exception as error:
                if not isinstance(error, RefusedError) or error.status != NO_AGENT:
                    self.errors.append(error)
                self.failed += 1
                time.sleep(0.002)

    def wait_for_progress(self):
        """Two more results each, since the first may have come from the previous agent."""
        goals, deadline = [signed + 2 for signed in self.signed], time.monotonic() + 100
        while any(signed < goal for signed, goal in zip(self.signed, goals, strict=True)):
            assert time.monotonic() < deadline and not self.errors, self.errors
            time.sleep(0.001)

    def stop(self):
        self.stopping = True
        for thread in self.threads:
            thread.join()
        assert not self.errors, self.errors


class Clients(AgentCase):
    def test_the_librarys_own_tests_pass_through_the_agent(self):
        self.start()
        engine = self.status()["engine"]
        left_out = "" if count(False, True) else "*Seeded*:*SharedVectors*"
        env = self.vault.env | self.env
        # That test changes its user, which this socket's directory and mode allow.
        self.socket.chmod(0o666)
        selection = f"--gtest_filter=*/{engine}-{left_out}"
        output = run(os.environ["RR_CORRECTNESS_TEST"], selection, env=env, timeout=3000).decode()
        self.assertRegex(output, r"PASSED  \] [1-9]\d tests")
        self.assertGreater(self.status()["operations"], 500)

    def test_a_filter_that_kills_on_pkeys_and_memfd_secret(self):
        self.start()

        def sign_under_filter(backend):
            die_on_system_calls(PKEY_MPROTECT, PKEY_ALLOC, PKEY_FREE, MEMFD_SECRET)
            command = [self.command, "sign", "--backend", backend, *self.credentials]
            command += ["-k", self.sealed, self.sealed, "-o", self.vault.directory / backend]
            os.execve(self.command, command, self.env)

        in_child(lambda: sign_under_filter("agent"))
        with self.assertRaisesRegex(AssertionError, f"status 0x[19]{signal.SIGSYS & 15:x}"):
            in_child(lambda: sign_under_filter("process"))

    def test_a_daemon_that_closes_and_reuses_every_descriptor(self):
        self.start()
        client = Client(self)

        def daemonize():
            client.sign()
            os.closerange(3, 1024)
            pairs = [socket.socketpair(type=socket.SOCK_SEQPACKET) for _ in range(32)]
            client.sign()
            client.close()
            for one, other in pairs:
                one.send(b"mine")
                self.assertEqual(other.recv(99), b"mine")

        in_child(daemonize)
        client.sign()

    def test_the_library_leaves_descriptors_0_to_2_closed(self):
        self.start()
        process = {"REGRSA_BACKEND": "process"} | self.vault.env

        def daemonize():
            saved = os.dup(2)
            try:
                for closed in ([0, 1, 2], [2], [0, 2]):
                    for number in range(3):
                        os.dup2(saved, number)
                    for number in closed:
                        os.close(number)
                    Client(self).sign()
                    os.environ.update(process)
                    check(library.regrsa_vault_open(ctypes.byref(ctypes.c_void_p()), None))
                    for number in closed:
                        self.assertRaises(OSError, os.fstat, number)
            finally:
                os.dup2(saved, 2)

        in_child(daemonize)

    def test_a_relative_path_outlasts_a_change_of_directory(self):
        agent = self.start()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.public)
        self.socket = self.socket.relative_to(self.public)
        client = Client(self)
        os.chdir("/")
        agent.kill()
        agent.wait()
        self.start()
        client.sign()

    @needs_root
    def test_a_process_that_gave_up_root_cannot_lock_on_its_old_channel(self):
        self.start_for_everyone()

        def drop_privileges():
            with wire.connect(self.socket) as channel:
                become(NOBODY)
                self.assertEqual(wire.ask(channel, wire.request(wire.LOCK))[0], PERMISSION)

        in_child(drop_privileges)
        self.assertTrue(self.status()["ready"])

    def test_calls_fail_while_the_agent_is_away_and_say_where(self):
        agent = self.start()
        client = Client(self)
        agent.kill()
        agent.wait()
        message = self.assert_refused(NO_AGENT, client.sign)
        self.assertRegex(message, f'"{self.socket}": Connection refused; start it')
        self.start(locked=True)
        self.assert_refused(LOCKED, client.sign)
        self.succeed("unlock", *self.credentials)
        client.sign()

    @takes_a_timeout
    def test_a_socket_that_nobody_answers_times_out_through_signals(self):
        self.hold_socket()

        def wait_under_a_timer():
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
            self.assertIn("timed out", self.assert_refused(NO_AGENT, Client, self))

        in_child(wait_under_a_timer)

    @takes_a_timeout
    def test_a_reply_that_comes_too_late_is_taken_for_no_other(self):
        agent = self.start()
        client = Client(self)
        agent.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, agent.pid, os.WSTOPPED)
        with ThreadPoolExecutor(200) as pool:  # one timeout ends them all
            calls = [pool.submit(self.assert_refused, NO_AGENT, client.sign) for _ in range(200)]
            late = wait(calls, timeout=100).not_done
            if late:
                agent.kill()
        self.assertFalse(late)
        self.assertTrue(all("timed out" in call.result() for call in calls))
        agent.send_signal(signal.SIGCONT)
        client.sign()

    def test_unlocking_again_under_load_fails_no_call(self):
        self.start()
        client = Client(self)
        load = Load(client, 4)
        for _ in range(count(3, 30)):
            load.wait_for_progress()
            self.succeed("unlock", *self.credentials)
        load.stop()
        self.assertEqual(load.failed, 0)
        check(library.regrsa_lock(client.config))
        self.assert_refused(LOCKED, client.sign)

    def restart_under_load(self, prepare, **settings):
        """Two forked workers, of three threads each, share a key that their parent loaded."""
        restarts = count(10, 100)
        agent = self.start(**settings)
        client = Client(self)

        def work(parent):
            prepare()
            load = Load(client, 3)
            while parent.recv(1) == b"?":
                load.wait_for_progress()
                parent.send(b"!")
            load.stop()
            print(
                f"{restarts} restarts: {sum(load.signed)} signed, {load.failed} failed", flush=True
            )

        with child(work) as first, child(work) as second:
            try:
                for restart in range(restarts + 1):
                    for worker in (first, second):
                        worker.send(b"?")
                        self.assertEqual(worker.recv(1), b"!")
                    if restart < restarts:
                        time.sleep(random.Random(restart).random() / 100)
                        agent.kill()
                        agent.wait()
                        agent = self.start(**settings)
            finally:
                first.send(b".")
                second.send(b".")
        client.sign()

    def test_restarts_under_load(self):
        self.restart_under_load(lambda: None)

    @needs_root
    def test_restarts_under_load_for_chrooted_and_unprivileged_workers(self):
        empty = self.open.enter_context(tempfile.TemporaryDirectory())

        def confine():
            os.chroot(empty)
            os.chdir("/")
            become(NOBODY)

        self.restart_under_load(confine, held=self.hold_socket())


if __name__ == "__main__":
    unittest.main()
