# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A QEMU guest that can reach no other machine, driven over two serial lines and QMP."""

import contextlib
import json
import lzma
import os
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .debian import Unavailable, output
from .kernel import Kernel

QEMU = "qemu-system-x86_64"
# Emulated floating point is slow, so a guest has the MULX engine unless a test asks for more.
CPU = "max,-fma"
TIMEOUT = 300  # seconds; generous, as emulation on a busy host can be very slow


class GuestError(Exception):
    """A command failed, or the guest stopped answering."""


class SerialLine:
    """Reads all the time, so that a talkative guest never stalls."""

    def __init__(self, connection: socket.socket | None = None) -> None:
        self._socket, self.guest_end = (connection, None) if connection else socket.socketpair()
        self._changed = threading.Condition()
        self._closed = False
        self._consumed = 0
        self.text = ""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with self._socket:
            while not self._closed:
                data = b""
                with contextlib.suppress(ConnectionResetError):
                    data = self._socket.recv(65536)
                with self._changed:
                    self.text += data.decode(errors="replace")
                    self._closed = not data
                    self._changed.notify_all()

    def send(self, text: str) -> None:
        self._socket.sendall(text.encode())

    def expect(self, pattern: str, timeout: float = TIMEOUT) -> tuple[str, re.Match[str]]:
        """Waits for new text that matches; returns what came before it, and the match."""
        expression = re.compile(pattern)
        with self._changed:
            start = self._consumed
            self._changed.wait_for(
                lambda: self._closed or expression.search(self.text, start), timeout
            )
            match = expression.search(self.text, start)
            if not match:
                raise GuestError(f"no {pattern!r} after:\n{self.text[start:][-4000:]}")
            self._consumed = match.end()
            return self.text[start : match.start()], match


class Guest:
    """Commands see the host's files, read-only and at their usual paths; /run is writable.

    Whatever the guest reads stays in its RAM, so make and import keys outside it.
    REGRSA_GUEST_ACCEL=kvm replaces software emulation. With `count_instructions`, the guest's
    clocks advance by one nanosecond for each instruction. /run/disk is a writable ext4 file system
    that starts as a copy of the directory `disk`. `ports` maps the guest's TCP ports to those of
    the host's loopback address that lead to them.
    """

    def __init__(
        self,
        kernel: Kernel,
        *,
        cpus: int = 2,
        memory_mib: int = 256,
        options: str = "",
        cpu: str = CPU,
        count_instructions: bool = False,
        disk: Path | None = None,
        ports: Mapping[int, int] | None = None,
        qemu_options: Sequence[str] = (),
    ) -> None:
        if not shutil.which(QEMU):
            raise Unavailable(f"{QEMU} is not installed")
        self.kernel = kernel
        self._cleanup = contextlib.ExitStack()
        self._commands_sent = 0
        self._root = "/host"
        self._disk = disk
        self._ports = ports
        self._qemu_options = qemu_options
        try:
            self._boot(cpus, memory_mib, options, cpu, count_instructions)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def _boot(self, cpus: int, memory_mib: int, options: str, cpu: str, counting: bool) -> None:
        directory = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory()))
        ram = os.memfd_create("guest-ram")
        self._cleanup.callback(os.close, ram)
        self.ram = Path(f"/proc/{os.getpid()}/fd/{ram}")  # all of the guest's RAM, live
        self.console, self._shell = SerialLine(), SerialLine()
        monitor, monitor_guest_end = socket.socketpair()
        channels = {
            "console": self.console.guest_end,
            "shell": self._shell.guest_end,
            "monitor": monitor_guest_end,
        }
        drivers = [
            *(("virtio_blk", "ext4") if self._disk else ()),
            *(("virtio_net",) if self._ports else ()),
        ]
        arguments = {
            "-accel": os.environ.get("REGRSA_GUEST_ACCEL", "tcg"),
            "-machine": "pc,memory-backend=ram",
            "-object": f"memory-backend-file,id=ram,size={memory_mib}M,share=on,"
            f"mem-path={self.ram}",
            "-cpu": cpu,
            "-smp": str(cpus),
            "-display": "none",
            "-virtfs": "local,path=/,mount_tag=host,security_model=none,readonly=on,"
            "multidevs=remap",
            "-kernel": str(self.kernel.image),
            "-initrd": str(make_initramfs(self.kernel, directory, drivers)),
            "-append": f"console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests {options}",
            "-mon": "chardev=monitor,mode=control",
        }
        if self._disk:
            output("/sbin/mkfs.ext4", "-d", self._disk, directory / "disk", "16M")
            arguments["-drive"] = f"file={directory}/disk,format=raw,if=virtio"
        if self._ports:
            rules = (
                f"hostfwd=tcp:127.0.0.1:{here}-:{there}" for there, here in self._ports.items()
            )
            arguments["-netdev"] = ",".join(["user,id=net,restrict=on", *rules])
            arguments["-device"] = "virtio-net-pci,netdev=net,romfile="
        if counting:
            arguments |= {"-accel": "tcg", "-icount": "shift=0"}
        # setpriv makes sure that the guest does not outlive a test that is killed.
        command = ["setpriv", "--pdeathsig", "KILL", QEMU, "-nodefaults", "-no-reboot"]
        for name, channel in channels.items():
            command += ["-chardev", f"socket,id={name},fd={channel.fileno()}"]
        command += ["-serial", "chardev:console", "-serial", "chardev:shell"]
        command += [word for argument in arguments.items() for word in argument]
        command += self._qemu_options
        qemu = subprocess.Popen(command, pass_fds=[end.fileno() for end in channels.values()])
        self._cleanup.callback(qemu.wait)
        self._cleanup.callback(qemu.kill)
        for channel in channels.values():
            channel.close()

        self._monitor = self._cleanup.enter_context(monitor)
        self._monitor.settimeout(TIMEOUT)
        self._replies = self._cleanup.enter_context(monitor.makefile())
        self._replies.readline()
        self.qmp("qmp_capabilities")
        self._expect_from_shell("guest ready\n", TIMEOUT)

    def _expect_from_shell(self, pattern: str, timeout: float) -> tuple[str, re.Match[str]]:
        try:
            return self._shell.expect(pattern, timeout)
        except GuestError as error:
            raise GuestError(f"{error}\nconsole:\n{self.console.text[-6000:]}") from None

    def start(self, command: str) -> None:
        """Starts a shell command. Call finish() before the next one."""
        self._commands_sent += 1
        self._shell.send(
            f"chroot {self._root} /bin/sh -c {shlex.quote(command)} </dev/null; "
            f'echo "<exit {self._commands_sent} $?>"\n'
        )

    def finish(self, timeout: float = TIMEOUT) -> tuple[int, str]:
        """Waits for the started command; returns its status, and stdout mixed with stderr."""
        text, match = self._expect_from_shell(rf"<exit {self._commands_sent} (\d+)>\n", timeout)
        return int(match[1]), text

    def attempt(self, command: str, timeout: float = TIMEOUT) -> tuple[int, str]:
        self.start(command)
        return self.finish(timeout)

    def run(self, command: str, timeout: float = TIMEOUT) -> str:
        """Returns the output of a command that must succeed. Redirect a background job's."""
        status, text = self.attempt(command, timeout)
        if status != 0:
            raise GuestError(f"{command!r} exited with {status}:\n{text[-6000:]}")
        return text

    def run_at_console(self, command: str, prompt: str, line: str) -> tuple[int, str]:
        """Runs a command whose terminal is the serial console, and types a line at its prompt."""
        self.start(f"setsid -c sh -c {shlex.quote(command)} <>/dev/ttyS0")
        self.console.expect(prompt)
        self.console.send(line + "\r")
        return self.finish()

    def leave_host_files(self, *paths: Path) -> None:
        """Copies files and their libraries in, and runs later commands among those alone.

        The host's file system does not survive a suspend.
        """
        listing = subprocess.run(["ldd", *paths], capture_output=True, text=True, check=False)
        libraries = re.findall(r"(/\S+) \(0x", listing.stdout)
        files = shlex.join(dict.fromkeys([*map(str, paths), *libraries]))
        self.run(f"cp --parents {files} /proc/1/root/")
        self._root = "/"

    @contextlib.contextmanager
    def rebooting(self) -> Iterator[None]:
        """Lets the guest reset itself, which keeps its RAM and its disk, and waits for that."""
        self.qmp("set-action", reboot="reset")
        yield
        self._expect_from_shell("guest ready\n", 2 * TIMEOUT)

    def qmp(self, command: str, **arguments: object) -> Any:
        self._monitor.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        for line in self._replies:
            reply = json.loads(line)
            if "return" in reply:
                return reply["return"]
            if "error" in reply:
                raise GuestError(f"{command}: {reply['error']}")
        raise GuestError(f"QEMU has exited; console:\n{self.console.text[-6000:]}")

    @contextlib.contextmanager
    def frozen(self) -> Iterator[Path]:
        """Stops every CPU wherever it is, and gives the file that holds all RAM."""
        self.qmp("stop")
        try:
            yield self.ram
        finally:
            self.qmp("cont")


def make_initramfs(kernel: Kernel, directory: Path, drivers: Sequence[str] = ()) -> Path:
    root = directory / "initramfs"
    for name in ("bin", "modules"):
        (root / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
    for order, module in enumerate(kernel.modules("virtio_pci", "9pnet_virtio", "9p", *drivers)):
        data = module.read_bytes()
        unpacked = lzma.decompress(data) if module.suffix == ".xz" else data
        (root / "modules" / f"{order:02}.ko").write_bytes(unpacked)
    archive = directory / "initramfs.cpio"
    subprocess.run(
        ["cpio", "--quiet", "-o", "-H", "newc", "-O", archive],
        input="\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*"))),
        text=True,
        cwd=root,
        check=True,
    )
    return archive
