# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A guest whose first process is the systemd of a directory on the host, which stays read-only."""

import shlex

from harness import Guest

# These only cost time under emulation.
NEEDLESS = ("e2scrub_reap.service", "systemd-logind.service", "ldconfig.service", "timers.target")


class SystemdGuest(Guest):
    def __init__(self, kernel, root, options="", memory_mib=384, **settings):
        masks = " ".join(f"systemd.mask={unit}" for unit in NEEDLESS)
        options = f"system_root={root} {masks} {options}"
        super().__init__(kernel, memory_mib=memory_mib, options=options, **settings)

    def inside(self, script):
        """As run(), but among that system's files, and every command must succeed."""
        return self.run(f"chroot /proc/1/root sh -ec {shlex.quote(script)}")

    def wait_until_booted(self):
        self.run("until [ -S /proc/1/root/run/systemd/private ]; do sleep 1; done")
        self.inside("until systemctl -q is-active multi-user.target; do sleep 3; done")

    def wait_until_starting(self, unit):
        """Polls without systemctl, which is slow enough here to hold the boot up."""
        self.run(
            f"until [ -L /proc/1/root/run/systemd/units/invocation:{unit} ]; do sleep 0.3; done"
        )

    def wait_until_only_running(self, unit):
        """Returns once every other job has ended, waits for that unit, or was started by it."""
        running = "awk '$4 == \"running\" && $2 !~ /^run-/ { print $2 }'"
        self.inside(
            f'until [ "$(systemctl list-jobs --no-legend | {running})" = {unit} ]; do sleep 1; done'
        )
