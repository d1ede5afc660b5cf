# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A machine that is made up of files, in a mount namespace."""

import tempfile
from pathlib import Path

# Without its capabilities, the namespace's root is bound by the modes of its own files.
ENTER = """set -e
mount --bind /dev/null "$0/dev/null"
mount --bind /dev/tty "$0/dev/tty"
for path in boot dev etc run sys/class/misc usr/lib/modules-load.d proc/cmdline; do
    [ ! -e "/$path" ] || mount -n --rbind "$0/$path" "/$path"
done
exec setpriv --bounding-set=-all --inh-caps=-all "$@"
"""
DIRECTORIES = ("boot", "etc", "run", "sys/class/misc", "usr/lib/modules-load.d")
BARE = {"dev/null": "", "dev/tty": "", "proc/cmdline": "ro quiet\n"}


class MockMachine:
    """`files` maps paths without their first slash to text. Put `enter` before a command."""

    def __init__(self, case, files=None):
        directory = tempfile.TemporaryDirectory(prefix="regrsa-machine-")
        case.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        for name in DIRECTORIES:
            (self.root / name).mkdir(parents=True)
        for name, text in (BARE | (files or {})).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.enter = ["unshare", "--map-root-user", "--mount", "sh", "-c", ENTER, self.root]
