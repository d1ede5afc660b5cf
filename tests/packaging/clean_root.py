# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A minimal Debian in a scratch directory, with a fresh clone of this repository in it."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness.debian import CACHE, locked, mirrors, sources_list

REPOSITORY = Path(__file__).resolve().parents[2]
RELEASE = os.environ["RR_DEBIAN_RELEASE"]
CLONE = "/src/regrsa"
APT = "DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends"

# The mounts, and whatever the command leaves running, end with its namespaces.
ENTER = """
set -e
mount -t proc proc "$0/proc"
# A package's trigger would apply the root's sysctl settings to this machine.
mount --bind -o ro "$0/proc/sys" "$0/proc/sys"
mount -t sysfs -o ro sysfs "$0/sys"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts"
mount --bind "$1" "$0/var/cache/apt/archives"
exec chroot "$0" bash -euo pipefail -c "$2"
"""
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LC_ALL": "C.UTF-8"}


class CleanRoot:
    def __init__(self, add_cleanup):
        if not shutil.which("debootstrap"):
            raise unittest.SkipTest("this needs debootstrap")
        if subprocess.run(["unshare", "--mount", "--pid", "--fork", "true"]).returncode != 0:
            raise unittest.SkipTest("this needs root, to mount and chroot")
        self.path = Path(tempfile.mkdtemp(prefix="regrsa-root-", dir="/var/tmp"))
        add_cleanup(subprocess.run, ["rm", "-rf", "--one-file-system", self.path], check=True)
        self.path.chmod(0o755)
        self.downloads = CACHE / "debs" / RELEASE
        (self.downloads / "partial").mkdir(parents=True, exist_ok=True)
        self._unpack_base(mirrors()["Debian"])
        self.file("/etc/apt/sources.list").write_text(sources_list(RELEASE))
        for name in ("/etc/hosts", "/etc/resolv.conf"):
            shutil.copy(name, self.file(name))
        subprocess.run(["git", "clone", "-q", REPOSITORY, self.file(CLONE)], check=True)

    def _unpack_base(self, mirror):
        archive = CACHE / f"{RELEASE}-minbase.tar"
        with locked(archive):
            if archive.exists():
                subprocess.run(["tar", "-C", self.path, "-xf", archive], check=True)
                return
            options = ["--variant=minbase", f"--cache-dir={self.downloads}"]
            command = ["unshare", "--mount", "debootstrap", *options, RELEASE, self.path, mirror]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            partial = archive.with_suffix(".partial")
            subprocess.run(
                ["tar", "-C", self.path, "--exclude=*.deb", "-cf", partial, "."], check=True
            )
            partial.rename(archive)

    def file(self, name):
        return self.path / name.lstrip("/")

    def run(self, script):
        """Runs a script in the clone. Echoes and returns its output; fails if it does."""
        command = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", ENTER]
        command += [self.path, self.downloads, f"cd {CLONE}\n{script}"]
        proxies = {name: value for name, value in os.environ.items() if name.endswith("_proxy")}
        lines = []
        with subprocess.Popen(
            command,
            env=ENVIRONMENT | proxies,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            for line in process.stdout:
                print(line, end="", flush=True)
                lines.append(line)
        if process.returncode != 0:
            raise AssertionError(f"status {process.returncode} from: {script}")
        return "".join(lines)
