# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A guest under Bochs, which unlike QEMU emulates AVX-512."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import tty
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Guest, GuestError, Kernel, Unavailable
from harness.machine import TIMEOUT, SerialLine, make_initramfs

BOOT_LOADER = ("/usr/lib/ISOLINUX/isolinux.bin", "/usr/lib/syslinux/modules/bios/ldlinux.c32")
MEMORY_MIB = 256
DIRECT_MAP = 0xFFFF888000000000  # where the kernel sees all RAM, given nokaslr
PROMPT = r"<bochs:\d+> "

# Linux stumbles over Bochs 2.7's rendering of the features that are cleared here.
KERNEL_OPTIONS = (
    "console=ttyS0,115200 quiet mitigations=off nokaslr clearcpuid=xsaves,xsavec,pku,fsrm "
    "cryptomgr.notests"
)
CONFIGURATION = """
cpu: model=corei7_icelake_u, count=1, ips=200000000
memory: guest={memory}, host={memory}
romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
display_library: term
sound: driver=dummy
speaker: enabled=0
log: bochs.log
panic: action=fatal
error: action=ignore
com1: enabled=1, mode=socket-client, dev=127.0.0.1:{ports[0]}
com2: enabled=1, mode=socket-client, dev=127.0.0.1:{ports[1]}
"""


def require_bochs() -> None:
    if not all([*map(shutil.which, ("bochs", "xorriso")), *map(os.path.exists, BOOT_LOADER)]):
        raise Unavailable("needs the packages in tests/bochs/packages-full.txt")


class BochsGuest(Guest):
    """Commands see busybox, and `files` with their libraries at the same paths as on the host."""

    def __init__(self, kernel: Kernel, files: Iterable[Path]) -> None:
        self.kernel = kernel
        self._cleanup = contextlib.ExitStack()
        self._commands_sent = 0
        self._root = "/host"
        try:
            self._directory = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
            _make_boot_disc(kernel, list(files), self._directory)
            self._start_bochs()
            self._expect_from_shell("guest ready\n", 3 * TIMEOUT)
        except BaseException:
            self.close()
            raise

    def _start_bochs(self) -> None:
        listeners = [
            self._cleanup.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)
        ]
        ports = [listener.getsockname()[1] for listener in listeners]
        configuration = self._directory / "bochsrc"
        configuration.write_text(CONFIGURATION.format(memory=MEMORY_MIB, ports=ports))

        self._debugger = SerialLine()
        with self._debugger.guest_end as terminal:
            self._bochs = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "bochs", "-f", configuration],
                cwd=self._directory,
                env={**os.environ, "TERM": "vt100"},
                stdin=terminal,
                stdout=terminal,
                stderr=terminal,
            )
        self._cleanup.callback(self._bochs.wait)
        self._cleanup.callback(self._bochs.kill)
        greeting, _ = self._debugger.expect(PROMPT)
        screen = re.search(r"/dev/pts/\d+", greeting)[0]
        threading.Thread(target=_drain, args=[screen], daemon=True).start()
        self.console, self._shell = (SerialLine(listener.accept()[0]) for listener in listeners)
        self._debugger.send("continue\n")

    def debug(self, command: str) -> str:
        """Runs a command of Bochs's debugger, while the guest is stopped."""
        self._debugger.send(command + "\n")
        return self._debugger.expect(PROMPT)[0]

    @contextlib.contextmanager
    def frozen(self, at: int | None = None) -> Iterator[Path]:
        """Stops the CPU, now or when it next reaches an address, and gives a copy of all RAM."""
        self._bochs.send_signal(signal.SIGINT)
        self._debugger.expect(PROMPT)
        try:
            if at is not None:
                self.debug(f"lbreak {at:#x}")
                number = re.search(r"Breakpoint (\d+)", self.debug("continue"))[1]
                self.debug(f"delete {number}")
            ram = self._directory / "ram"
            ram.unlink(missing_ok=True)
            self.debug(f'writemem "{ram.name}" {DIRECT_MAP:#x} {MEMORY_MIB << 20}')
            yield ram
        finally:
            self._debugger.send("continue\n")
            self.run(":")  # a SIGINT would be lost if it came before the guest is running again

    def general_registers(self) -> bytes:
        return self._registers("registers", r"\br(?!ip)\w\w? ?: (\w{8}_\w{8})", count=16, size=8)

    def vector_registers(self) -> bytes:
        return self._registers("zmm", r"VMM\[\d+\]: (\w+)", count=32, size=64)

    def _registers(self, command: str, pattern: str, count: int, size: int) -> bytes:
        text = self.debug(command)
        values = re.findall(pattern, text)
        if len(values) != count:
            raise GuestError(f"cannot read the registers in:\n{text}")
        return b"".join(int(value, 16).to_bytes(size, "little") for value in values)


def _drain(screen: str) -> None:
    """Bochs stalls unless someone reads its text screen."""
    with (
        contextlib.suppress(OSError),
        open(os.open(screen, os.O_RDONLY | os.O_NOCTTY), "rb") as pty,
    ):
        tty.setraw(pty)
        while pty.read1():
            pass


def _make_boot_disc(kernel: Kernel, files: list[Path], directory: Path) -> None:
    # Bochs has no 9p, so the harness's init finds /host filled by a second archive instead.
    host = directory / "files/host"
    for name in ("bin", "dev", "proc", "run", "sys"):
        (host / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", host / "bin/sh")
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, check=False)
    for path in {*map(str, files), *re.findall(r"(/\S+) \(0x", listing.stdout)}:
        copy = host / path.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)

    disc = directory / "disc"
    disc.mkdir()
    for path in (*BOOT_LOADER, make_initramfs(kernel, directory)):
        shutil.copy(path, disc)
    shutil.copy(kernel.image, disc / "vmlinuz")
    (disc / "isolinux.cfg").write_text(
        f"default vmlinuz initrd=initramfs.cpio,files.cpio {KERNEL_OPTIONS}\n"
    )
    for command, cwd in (
        ("find host | cpio --quiet -o -H newc -O ../disc/files.cpio", host.parent),
        (
            "xorriso -as mkisofs -quiet -R -o boot.iso -b isolinux.bin -no-emul-boot "
            "-boot-load-size 4 -boot-info-table disc",
            directory,
        ),
    ):
        subprocess.run(command, shell=True, cwd=cwd, check=True, capture_output=True)
