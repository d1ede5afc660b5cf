# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A clean root with regrsa's Debian packages, a vault, a key, and stand-ins for servers."""

import re

from clean_root import APT, RELEASE, CleanRoot
from harness.debian import sources_list
from memscan import Scanner

LAST_RELEASE = "d861df3"
HOST_KEY = "/var/lib/systemd/credential.secret"
SERVERS = ("nginx", "postgresql@main", "postfix@-")

# It starts only if its key works.
SERVER = """[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=regrsa sign -k /keys/key.sealed -o /run/%p.signature /keys/public.pem
[Install]
WantedBy=multi-user.target
"""
# The real one needs a disk.
GRUB_PROBE = """#!/bin/sh
case "$*" in
*--target=device*) echo /dev/sda1 ;;
*--target=fs | *--target=fs\\ *) echo ext2 ;;
esac
"""


def kernel_options(root):
    """What GRUB would give the kernel, but for its root."""
    menu = root.file("/boot/grub/grub.cfg").read_text()
    return re.search(r"vmlinuz-0 root=\S+ ro (.*)", menu)[1].strip()


class InstalledRoot(CleanRoot):
    """It starts with the last release's packages. upgrade() installs those of HEAD."""

    def __init__(self, add_cleanup):
        super().__init__(add_cleanup)
        self.run(f"""
            scripts/install-packages git
            git config user.name "$(git log -1 --format=%an)"
            git config user.email "$(git log -1 --format=%ae)"
            scripts/package /debs
            git worktree add -q /src/released {LAST_RELEASE}
            /src/released/scripts/package /released
            scripts/install-packages grub2-common lintian p11-kit systemd udev
        """)
        self.set_up_last_release()

    def set_up_last_release(self):
        self.file("/usr/sbin/grub-probe").write_text(GRUB_PROBE)
        self.file("/etc/default/grub").write_text('GRUB_CMDLINE_LINUX="audit=0"\n')
        # The agent's PrivateTmp needs it writable.
        self.file("/etc/fstab").write_text("tmp /var/tmp tmpfs defaults\n")
        for server in SERVERS:
            self.file(f"/etc/systemd/system/{re.sub('@.*', '@', server)}.service").write_text(
                SERVER
            )
        if RELEASE == "trixie":
            self.file("/etc/apt/sources.list").write_text(sources_list(RELEASE, backports=True))
        self.run(f"""
            {APT} update
            {APT} install /released/*.deb >/dev/null
            mkdir -p /keys /boot/grub /etc/credstore.encrypted && cd /keys
            touch /boot/vmlinuz-0 /boot/grub/grub.cfg
            openssl rand -hex 16 >regrsa.passphrase
            export REGRSA_PASSPHRASE_FILE=regrsa.passphrase REGRSA_BACKEND=process
            (umask 027 && regrsa init --kdf-memory 1)
            regrsa keygen --bits 1024 -o key.sealed
            regrsa pubkey key.sealed >public.pem
            systemd-creds encrypt --with-key=host --name=regrsa.passphrase regrsa.passphrase right
            echo mistyped | systemd-creds encrypt --with-key=host --name=regrsa.passphrase - wrong
            # As after a change of PCR 7, this one does not decrypt.
            echo any | SYSTEMD_CREDENTIAL_SECRET=/keys/other-host \\
                systemd-creds encrypt --with-key=host --name=regrsa.passphrase - undecryptable
        """)

    def upgrade(self):
        """Returns what the installation says."""
        return self.run(f"""
            {APT} --reinstall --allow-downgrades install /debs/*.deb
            systemctl enable {" ".join(SERVERS)}
        """)

    @property
    def passphrase(self):
        return self.file("/keys/regrsa.passphrase").read_text().strip()

    def scanner(self):
        scanner = Scanner(
            sealed_keys=[self.file("/keys/key.sealed")],
            vault=self.file("/etc/regrsa/vault"),
            passphrase=self.passphrase.encode(),
        )
        scanner.secrets += f"text host-key {self.file(HOST_KEY).read_bytes()[-64:].hex()}\n"
        return scanner
