# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A program on a pseudo-terminal of its own, which is its controlling terminal."""

import fcntl
import os
import re
import select
import subprocess
import termios

PATIENCE_SECONDS = 300
QUESTION = re.compile(r"passphrase: \Z")


class Console:
    def __init__(self, command, env, **streams):
        self._keyboard, self._terminal = os.openpty()
        self.screen = ""
        self._answered = 0
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=env,
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._terminal) | streams,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(self._terminal, termios.TIOCSCTTY, 0),
        )
        self._exited = os.pidfd_open(self.process.pid)

    def _read(self):
        """Adds to the screen; false once the program has ended and all its output is there."""
        ready = select.select([self._keyboard, self._exited], [], [], PATIENCE_SECONDS)[0]
        if not ready:
            raise TimeoutError(self.screen)
        if not select.select([self._keyboard], [], [], 0)[0]:
            return False
        self.screen += os.read(self._keyboard, 4096).decode(errors="replace")
        return True

    def prompt(self, question=QUESTION):
        """Waits for the next question and returns it; None if the program ends instead."""
        while not question.search(self.screen, self._answered):
            if not self._read():
                return None
        self._answered = len(self.screen)
        return self.screen.splitlines()[-1]

    def type(self, keys):
        os.write(self._keyboard, keys)

    def finish(self):
        """Returns the exit status."""
        while self._read():
            pass
        return self.process.wait()

    def echoes(self):
        return bool(termios.tcgetattr(self._terminal)[3] & termios.ECHO)

    def has_unread_input(self):
        return bool(select.select([self._terminal], [], [], 0)[0])

    def close(self):
        self.process.kill()
        self.process.wait()
        for descriptor in (self._keyboard, self._terminal, self._exited):
            os.close(descriptor)
