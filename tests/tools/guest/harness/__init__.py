# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Disposable guests that run Debian's stock kernels and this machine's programs.

kernel = fetch_kernel("6.12")
module = kernel.build_module(directory)
with Guest(kernel) as guest:
    guest.run(f"insmod {module}")
"""

from .debian import Unavailable
from .kernel import SERIES, SOURCE_ROOT, Kernel, fetch_kernel
from .machine import CPU, TIMEOUT, Guest, GuestError
from .runner import GuestTestRunner

__all__ = [
    "CPU",
    "SERIES",
    "SOURCE_ROOT",
    "TIMEOUT",
    "Guest",
    "GuestError",
    "GuestTestRunner",
    "Kernel",
    "Unavailable",
    "fetch_kernel",
]
