# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Starts library_call.c, which makes one library call and then waits to be scanned."""

import contextlib
import os
import subprocess

OK, WRONG_PASSPHRASE = 0, 13


@contextlib.contextmanager
def after_call(vault, name, source, typed_file):
    """Gives the call's status and the process's id. The call's result is in output_of(vault)."""
    command = [os.environ["RR_LIBRARY_CALL"], name, source, output_of(vault), typed_file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = vault.env | {"REGRSA_CORE_DUMPS": "allow"}  # or only root could scan it
    with subprocess.Popen(command, env=env, **pipes) as process:
        (status,) = process.stdout.read(1)
        yield status, process.pid


def output_of(vault):
    return vault.directory / "output"
