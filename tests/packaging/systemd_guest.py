# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A guest whose first process is the systemd of a directory on the host, which stays read-only."""

import shlex

from harness import Guest


class SystemdGuest(Guest):
    def __init__(self, kernel, root, options=""):
        super().__init__(kernel, memory_mib=384, options=f"system_root={root} {options}")

    def inside(self, script):
        """As run(), but among that system's files, and every command must succeed."""
        return self.run(f"chroot /proc/1/root sh -ec {shlex.quote(script)}")

    def _wait_for_systemd(self):
        self.run("until [ -S /proc/1/root/run/systemd/private ]; do sleep 1; done")

    def wait_until_booted(self):
        self._wait_for_systemd()
        self.inside("until systemctl -q is-active multi-user.target; do sleep 1; done")

    def wait_for_job(self, unit):
        """Returns once a unit that is part of the boot has ended."""
        self._wait_for_systemd()
        self.inside(f"""
            until systemctl -q is-active basic.target; do sleep 1; done
            while [ "$(systemctl list-jobs --no-legend {unit})" ]; do sleep 0.3; done
        """)

    def wait_until_only_running(self, unit):
        """Returns once every other job has ended, waits for that unit, or was started by it."""
        running = "awk '$4 == \"running\" && $2 !~ /^run-/ { print $2 }'"
        self.inside(
            f'until [ "$(systemctl list-jobs --no-legend | {running})" = {unit} ]; do sleep 1; done'
        )
