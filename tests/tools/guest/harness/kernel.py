# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Debian's kernels and headers, unpacked into the cache and never installed."""

import os
import re
import shutil
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from .debian import CACHE, Archive, locked, output

SOURCE_ROOT = Path(__file__).resolve().parents[4]


@dataclass(frozen=True)
class Origin:
    suite: str
    headers: str  # the package that depends on the newest headers of the series
    toolchain: tuple[str, ...] = ()  # what a Debian 12 machine lacks to build for it


GCC_14 = ("gcc-14-x86-64-linux-gnu", "cpp-14-x86-64-linux-gnu")
LIBRARIES = ("libc6", "libelf1t64", "libgmp10", "libisl23", "libmpc3", "libmpfr6", "libzstd1")
ORIGINS = {
    "6.1": Origin("bookworm", "linux-headers-amd64"),
    "6.12": Origin("bookworm", "linux-headers-6.12-amd64"),
    "6.12 of Debian 13": Origin("trixie", "linux-headers-amd64"),  # to boot, not to build for
    "7": Origin("trixie-backports", "linux-headers-amd64", (*GCC_14, *LIBRARIES, "zlib1g")),
}
SERIES = ("6.1", "6.12")  # only the full tests fetch 7

# The rest of a kernel's 400 MB of modules stays in its package.
WANTED_MODULES = (
    *("drivers/virtio/", "net/9p/", "fs/9p/", "fs/netfs/", "fs/fscache/"),
    *("drivers/block/virtio_blk", "fs/ext4/", "fs/jbd2/", "fs/mbcache", "lib/crc", "crypto/crc32c"),
    *("drivers/net/virtio_net", "drivers/net/net_failover", "net/core/failover", "lib/dim/"),
)
KERNELS = CACHE / f"kernels-{zlib.crc32(repr(WANTED_MODULES).encode()):08x}"


@dataclass(frozen=True)
class Kernel:
    release: str
    root: Path  # holds boot/, lib/modules/ and usr/src/ as the packages lay them out

    @property
    def image(self) -> Path:
        return self.root / "boot" / f"vmlinuz-{self.release}"

    @property
    def headers(self) -> Path:
        return self.root / "usr/src" / f"linux-headers-{self.release}"

    def modules(self, *names: str) -> list[Path]:
        """The files of these modules and of those they need, in loading order."""
        lines = output(
            "/sbin/modprobe", "-d", self.root, "-S", self.release, "--show-depends", "-a", *names
        )
        return [Path(path) for path in dict.fromkeys(re.findall(r"^insmod (\S+)", lines, re.M))]

    def make(self, *command: str | Path, products: Path) -> None:
        """Runs a command that takes make's arguments, with W=1. Any warning is an error.

        Sparse checks the code, but is too old for kernels that bring their own compiler.
        """
        tools = [f"CC={gcc}" for gcc in self.root.glob("usr/bin/*-gcc-[0-9]*")] or ["C=1"]
        result = subprocess.run(
            [*command, "-sj2", "W=1", "KCFLAGS=-g0", *tools],
            env={**os.environ, "LC_ALL": "C", "MAKEFLAGS": ""},
            capture_output=True,
            text=True,
            check=False,
        )
        # Kbuild compares pahole's version even when it does not run it.
        if result.returncode != 0 or re.search("(warning|error):(?! pahole)", result.stderr, re.I):
            # Otherwise the next build would find nothing to do, and pass.
            shutil.rmtree(products, ignore_errors=True)
            raise RuntimeError(f"building for {self.release}:\n{result.stdout}{result.stderr}")

    def build_module(self, directory: Path, for_tests: bool = False) -> Path:
        """Builds the module in `directory`. See shim/test_hooks.h for the build for tests."""
        module = Path(directory, "test_build/regrsa.ko" if for_tests else "regrsa.ko")
        variant = ["REGRSA_TEST_BUILD=1"] if for_tests else []
        script = SOURCE_ROOT / "shim/build-module"
        self.make(script, self.headers, module, *variant, products=module.with_name("kbuild"))
        return module


def fetch_kernel(series: str) -> Kernel:
    """Debian's newest kernel of a series."""
    origin = ORIGINS[series]
    archive = Archive(origin.suite)
    (headers,) = _named("linux-headers-", archive.dependencies(origin.headers, newest=True))
    release = headers.removeprefix("linux-headers-")
    kernel = Kernel(release, KERNELS / release)
    with locked(kernel.root):
        if not kernel.root.exists():
            with tempfile.TemporaryDirectory(dir=kernel.root.parent) as scratch:
                staged = Kernel(release, Path(scratch, "root"))
                _unpack(archive, staged)
                _relocate_headers(staged, kernel.root)
                if origin.toolchain:
                    _add_toolchain(archive, origin.toolchain, staged.root, kernel.root)
                staged.root.rename(kernel.root)
    return kernel


def _named(prefix: str | tuple[str, ...], packages: list[str]) -> list[str]:
    return [package for package in packages if package.startswith(prefix)]


def _unpack(archive: Archive, kernel: Kernel) -> None:
    (kernel.root / "usr/lib").mkdir(parents=True)
    (kernel.root / "lib").symlink_to("usr/lib")
    headers, image = kernel.headers.name, f"linux-image-{kernel.release}"
    tools = _named(("linux-headers-", "linux-kbuild-"), archive.dependencies(headers))
    for package in (headers, *tools):
        archive.unpack(package, kernel.root)

    # From Linux 7 on, the image's package is split in parts.
    parts = [name for name in archive.dependencies(image) if name.endswith(kernel.release)]
    wanted = ["./boot/*", "*/vmlinuz", "*/modules.*"]
    wanted += [f"*/kernel/{path}*" for path in WANTED_MODULES]
    for package in parts or [image]:
        archive.unpack(package, kernel.root, wanted)
    if not kernel.image.exists():
        kernel.image.parent.mkdir(exist_ok=True)
        (kernel.root / "lib/modules" / kernel.release / "vmlinuz").rename(kernel.image)
    output("/sbin/depmod", "-b", kernel.root, kernel.release)


def _relocate_headers(kernel: Kernel, home: Path) -> None:
    makefile = kernel.headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src", f"{home}/usr/src"))
    # Its presence asks for BTF, which needs pahole and is of no use to a test.
    (kernel.headers / "vmlinux").unlink(missing_ok=True)


def _add_toolchain(archive: Archive, packages: tuple[str, ...], root: Path, home: Path) -> None:
    """Adds a newer release's compiler, and makes it and Kbuild's tools use that release's libc."""
    for package in packages:
        archive.unpack(package, root)
    libraries = home / "usr/lib/x86_64-linux-gnu"
    for pattern in (
        "usr/bin/*-gcc-[0-9]*",
        "usr/libexec/gcc/**/cc1",
        "usr/lib/linux-kbuild-*/**/*",
    ):
        for path in root.glob(pattern):
            if path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF":
                output("patchelf", "--set-interpreter", libraries / "ld-linux-x86-64.so.2", path)
                output("patchelf", "--force-rpath", "--set-rpath", libraries, path)
