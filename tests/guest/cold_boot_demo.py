# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Serves one key with regrsa and then with OpenSSL, and counts its fragments in all of RAM."""

import os
import tempfile
from pathlib import Path

from harness import Guest, fetch_kernel
from server import Keys, Server

SERIES = "6.1"
KEY_PARTS = ("p", "q", "d", "dp", "dq", "qinv")


def dump_while_signing(server, library):
    print(f"Signing on both CPUs with {library}, and copying all RAM in mid-flight", flush=True)
    server.start_signers(library.lower())
    scan = server.scan()
    server.stop_signers()
    return scan


def print_table(scans):
    counts = {library: scan.counts() for library, scan in scans.items()}
    rows = {part: [found.pop(part, 0) for found in counts.values()] for part in KEY_PARTS}
    rows["other secrets"] = [sum(found.values()) for found in counts.values()]
    rows["total"] = [len(scan.hits) for scan in scans.values()]
    print(f"\nFragments found in {scans['regrsa'].bytes_read >> 20} MiB of RAM\n")
    for label, cells in {"": list(scans), **rows}.items():
        print(f"  {label:14}" + "".join(f"{cell:>10}" for cell in cells))
    print("\nOther secrets: values computed from the key, the master key, and the passphrase.")


def main():
    print(f"Fetching Debian's Linux {SERIES}, and building the module for it", flush=True)
    kernel = fetch_kernel(SERIES)
    module = kernel.build_module(Path(os.environ["RR_GUEST_BUILD"]) / f"module-{SERIES}")
    print("Booting an emulated machine, and typing the passphrase at its console", flush=True)
    with tempfile.TemporaryDirectory() as directory, Guest(kernel) as guest:
        server = Server(guest, Keys(Path(directory), [2048]))
        guest.run(f"insmod {module}")
        server.unlock()
        # OpenSSL goes last, since what it leaves in RAM stays there.
        scans = {library: dump_while_signing(server, library) for library in ("regrsa", "OpenSSL")}
    print_table(scans)
    return 0 if scans["OpenSSL"].hits and not scans["regrsa"].hits else 1


if __name__ == "__main__":
    raise SystemExit(main())
