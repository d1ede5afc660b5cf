# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Builds the Debian packages from HEAD in a clean root, installs them there, and uses them."""

import shlex
import unittest

from clean_root import CLONE, CleanRoot
from harness import SERIES, Guest, Unavailable, fetch_kernel

APT = "DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends"
PACKAGES = "libregrsa1 libregrsa-dev regrsa regrsa-dkms"

# Stands in for an operator who mistypes the passphrase once.
ASK_PASSWORD = """#!/bin/sh
if mkdir /run/asked 2>/dev/null; then echo mistyped; else cat /keys/regrsa.passphrase; fi
"""


class DebianPackages(unittest.TestCase):
    """The cases run in the order of their names."""

    @classmethod
    def setUpClass(cls):
        cls.root = CleanRoot(cls.addClassCleanup)
        cls.root.run(f"""
            scripts/install-packages git
            git config user.name "$(git log -1 --format=%an)"
            git config user.email "$(git log -1 --format=%ae)"
            scripts/package /debs
            scripts/install-packages lintian systemd udev
            {APT} install /debs/*.deb >/dev/null
            mkdir /keys && cd /keys
            openssl rand -hex 16 >regrsa.passphrase
            export REGRSA_PASSPHRASE_FILE=regrsa.passphrase
            regrsa init --kdf-memory 1
            regrsa keygen --bits 2048 -o key.sealed
            regrsa pubkey key.sealed >public.pem
        """)

    def test_1_lintian_finds_no_error(self):
        self.root.run("lintian --allow-root --fail-on error /debs/*.deb")

    def test_2_systemd_accepts_the_unit(self):
        self.assertEqual(self.root.run("systemd-analyze verify --man=no regrsa-unlock.service"), "")
        self.root.run("systemctl is-enabled regrsa-unlock; grep -x regrsa /lib/modules-load.d/*")

    def test_3_programs_link_and_sign(self):
        output = self.root.run(
            f"tests/packaging/consume.sh pkg-config find-package fetch-content={CLONE}"
        )
        self.assertEqual(output.count("Verified OK"), 6)

    def test_4_openssl_finds_the_provider(self):
        self.root.run("""
            cd /keys && export REGRSA_PASSPHRASE_FILE=regrsa.passphrase
            regrsa openssl-config >openssl.cnf
            OPENSSL_CONF=openssl.cnf openssl dgst -sha256 -sign key.sealed -out signature public.pem
            openssl dgst -sha256 -verify public.pem -signature signature public.pem
        """)

    def test_5_dkms_builds_a_module_that_signs(self):
        stand_in = self.root.file("/usr/local/bin/systemd-ask-password")
        stand_in.write_text(ASK_PASSWORD)
        stand_in.chmod(0o755)
        for series in SERIES:
            with self.subTest(series):
                try:
                    kernel = fetch_kernel(series)
                    # Installing the headers is what makes DKMS build. 6.12's bring its image.
                    self.root.run(f"""
                        INITRD=No {APT} install linux-headers-{kernel.release} >/dev/null
                        dkms status -k {kernel.release} | grep 'regrsa.*: installed'
                    """)
                    with Guest(kernel) as guest:
                        self.sign_in(guest)
                except Unavailable as error:
                    self.skipTest(str(error))

    def sign_in(self, guest):
        def run(script):
            command = f"PATH=/usr/local/bin:/usr/sbin:/usr/bin; cd /keys; {script}"
            return guest.run(f"chroot {self.root.path} sh -ec {shlex.quote(command)}")

        for directory in ("dev", "proc", "run", "sys"):
            guest.run(f"mount --bind /{directory} {self.root.file(directory)}")
        run("modprobe regrsa; udevadm test /sys/class/misc/regrsa")
        self.assertEqual(run("stat -c '%a %G' /dev/regrsa").strip(), "660 regrsa")

        nobody = "setpriv --reuid nobody --regid nogroup"
        sign = "regrsa sign --backend kernel -k /run/key.sealed public.pem >/run/signature"
        run("install -m 644 key.sealed /run")
        for source in ("CREDENTIALS_DIRECTORY=/keys", ""):
            run(f"""
                {source} /usr/libexec/regrsa/unlock-at-boot
                if {nobody} --clear-groups {sign}; then exit 1; fi
                {nobody} --groups regrsa {sign}
                openssl dgst -sha256 -verify public.pem -signature /run/signature public.pem
                regrsa lock
            """)

    def test_6_purging_leaves_the_vault(self):
        vault = self.root.file("/etc/regrsa/vault")
        content = vault.read_bytes()
        self.root.run(f"{APT} purge {PACKAGES} >/dev/null")
        self.assertEqual(vault.read_bytes(), content)
        self.assertEqual(self.root.run("find /usr -iname '*regrsa*'"), "")


if __name__ == "__main__":
    unittest.main()
