# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Builds the Debian packages from HEAD in a clean root, installs them there, and uses them."""

import json
import unittest

from clean_root import APT, CLONE, RELEASE, CleanRoot
from harness import GuestTestRunner, Unavailable, fetch_kernel
from harness.debian import sources_list
from systemd_guest import SystemdGuest

SERIES = {"bookworm": ("6.1", "6.12"), "trixie": ("6.12 of Debian 13", "7")}[RELEASE]
PACKAGES = "libregrsa1 libregrsa-dev regrsa regrsa-dkms"
CREDENTIAL = "/etc/credstore.encrypted/regrsa.passphrase"
PROMPT = "Passphrase of the regrsa vault:"
NOBODY = "setpriv --reuid nobody --regid nogroup"
MEMBER = f"{NOBODY} --groups regrsa"
# A guest's files are the host's, and read-only.
WRITABLE = "cp -a /etc /run/etc; mount --bind /run/etc /etc; mount -t tmpfs tmp /var/tmp"

# Stands in for a web server: it starts only if its key works.
NGINX = """[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=regrsa sign --backend kernel -k /keys/key.sealed -o /run/signature /keys/public.pem
[Install]
WantedBy=multi-user.target
"""
VERIFY = "openssl dgst -sha256 -verify public.pem -signature /run/signature public.pem"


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
            scripts/install-packages lintian p11-kit systemd udev
            {APT} install /debs/*.deb >/dev/null
            mkdir /keys && cd /keys
            openssl rand -hex 16 >regrsa.passphrase
            export REGRSA_PASSPHRASE_FILE=regrsa.passphrase
            regrsa init --kdf-memory 1
            regrsa keygen --bits 2048 -o key.sealed
            regrsa pubkey key.sealed >public.pem
        """)
        cls.passphrase = cls.root.file("/keys/regrsa.passphrase").read_text().strip()
        cls.root.file("/etc/systemd/system/nginx.service").write_text(NGINX)
        if RELEASE == "trixie":
            cls.root.file("/etc/apt/sources.list").write_text(sources_list(RELEASE, backports=True))
        cls.root.run(f"systemctl enable nginx; {APT} update")

    def test_1_lintian_finds_no_error(self):
        self.root.run("lintian --allow-root --fail-on error /debs/*.deb")

    def test_2_systemd_accepts_the_units(self):
        units = "regrsa-unlock.service regrsa-agent.service regrsa-agent.socket"
        self.assertEqual(self.root.run(f"systemd-analyze verify --man=no {units}"), "")
        enabled = self.root.run(f"systemctl is-enabled {units} || true")
        self.assertEqual(enabled.split(), ["enabled", "disabled", "disabled"])

    def test_3_programs_link_and_sign(self):
        # Debian 13's libcrypto.pc names these for a static link, and libssl-dev lacks them.
        self.root.run("scripts/install-packages libzstd-dev zlib1g-dev")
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

    def test_4_p11_kit_finds_the_token(self):
        self.assertIn("token: regrsa", self.root.run("p11-kit list-modules"))

    def test_4_dkms_skips_kernels_that_cannot_build_the_module(self):
        usable = "CONFIG_DYNAMIC_FTRACE_WITH_REGS=y"
        for release, options, skipped in (
            ("5.10.0", usable, True),
            ("6.99.0", "", True),
            ("6.99.0", f"{usable} CONFIG_CFI_CLANG=y", True),
            ("7.99.0", f"{usable} CONFIG_CFI=y", True),
            ("7.99.0", f"{usable} CONFIG_LTO=y", True),
            ("7.99.0", usable, False),  # the control: DKMS tries, and these headers are empty
        ):
            with self.subTest(release=release, options=options):
                output = self.root.run(f"""
                    headers=/lib/modules/{release}/build
                    mkdir -p $headers/include && printf '%s\\n' {options} >$headers/.config
                    dkms build "regrsa/$(ls /usr/src | sed -n s/^regrsa-//p)" -k {release} || true
                    rm -r /lib/modules/{release}
                """)
                self.assertEqual("BUILD_EXCLUSIVE" in output, skipped)

    def boot(self, series, options=""):
        """Boots the root, with a module that DKMS has built for that kernel."""
        try:
            kernel = fetch_kernel(series)
            # Installing the headers is what makes DKMS build. 6.12's bring its image.
            self.root.run(f"""
                INITRD=No {APT} install linux-headers-{kernel.release} >/dev/null
                dkms status -k {kernel.release} | grep 'regrsa.*: installed'
                depmod {kernel.release}  # which DKMS leaves out unless the image is installed
            """)
            return SystemdGuest(kernel, self.root.path, options)
        except Unavailable as error:
            self.skipTest(str(error))

    def answer(self, guest, *passphrases):
        for passphrase in passphrases:
            guest.console.expect(PROMPT)
            # By then a login prompt, or another password agent, would have taken the console.
            guest.wait_until_only_running("regrsa-unlock.service")
            guest.inside("""
                systemctl is-active systemd-ask-password-console
                systemctl list-jobs getty@tty1.service | grep waiting
                systemctl list-jobs nginx.service | grep waiting
                systemctl is-active systemd-user-sessions  # which logins over SSH need
            """)
            guest.console.send(passphrase + "\r")
        guest.wait_until_booted()

    def assert_server_signed(self, guest):
        guest.inside(f"systemctl is-active nginx; cd /keys; {VERIFY}")

    def assert_failed(self, guest, unit, message):
        log = guest.inside(f"systemctl is-failed {unit}; journalctl --sync; journalctl -u {unit}")
        self.assertRegex(log, f"(?s){message}")

    def store_credential(self):
        self.addCleanup(self.root.run, f"rm -f {CREDENTIAL}")
        self.root.run(f"""
            mkdir -p /etc/credstore.encrypted
            systemd-creds encrypt --with-key=host /keys/regrsa.passphrase {CREDENTIAL}
        """)

    def test_5_boot_unlocks_from_a_credential(self):
        self.store_credential()
        with self.boot(SERIES[0]) as guest:
            guest.wait_until_booted()
            self.assert_server_signed(guest)
            self.assertNotIn(PROMPT, guest.console.text)
            self.assertEqual(guest.inside("find /run/credentials -name regrsa.passphrase"), "")

            guest.inside(f"""
                regrsa lock
                mount -t tmpfs credentials /etc/credstore.encrypted
                echo mistyped | systemd-creds encrypt --with-key=host - {CREDENTIAL}
                ! systemctl start regrsa-unlock
            """)
            self.assert_failed(guest, "regrsa-unlock", "wrong passphrase.*did not unlock")
            self.assertIn("on request", guest.inside("regrsa status || true"))

    def test_5_boot_asks_at_the_console(self):
        with self.boot(SERIES[-1]) as guest:
            self.answer(guest, "mistyped", self.passphrase)
            self.assert_server_signed(guest)
            self.assertNotIn(self.passphrase, guest.console.text + guest.inside("journalctl"))
            guest.inside("systemctl is-active getty@tty1")

            self.assertEqual(guest.inside("stat -c '%a %G' /dev/regrsa"), "660 regrsa\n")
            guest.inside("install -m 644 /keys/key.sealed /run")
            nobody = f"cd /keys; {NOBODY}"
            sign = "regrsa sign --backend kernel -k /run/key.sealed public.pem >/run/signature"
            refusal = guest.inside(f"{nobody} --clear-groups {sign} || true")
            self.assertIn("cannot open /dev/regrsa: permission denied", refusal)
            guest.inside(f"{nobody} --groups regrsa {sign}; {VERIFY}")
            self.assertRegex(self.assert_agent_signs(guest), "ok +module +the agent uses it")

    def test_5_boot_goes_on_locked_after_three_wrong_answers(self):
        with self.boot(SERIES[0]) as guest:
            self.answer(guest, "one", "two", "three")
            self.assert_failed(guest, "regrsa-unlock", "(wrong passphrase.*){3}No answer unlocked")
            self.assert_failed(guest, "nginx", "/dev/regrsa is locked")

            # An operator logs in later, and systemctl asks at that terminal.
            guest.inside(f"""
                (until grep -qs '{PROMPT}' /run/seen; do sleep 1; done; cat /keys/*.passphrase) |
                    script -qfec 'systemctl start regrsa-unlock' /run/seen
                systemctl start nginx
            """)
            self.assert_server_signed(guest)

    def test_5_three_commands_start_the_agent(self):
        with self.boot(SERIES[-1], "module_blacklist=regrsa") as guest:
            guest.wait_until_booted()
            guest.inside(f"""
                {WRITABLE}
                rm /etc/regrsa/vault
                export REGRSA_PASSPHRASE_FILE=/keys/regrsa.passphrase
                regrsa init --kdf-memory 1
                systemctl enable --now regrsa-agent.socket
                regrsa unlock

                openssl genrsa -out /run/clear.pem 1024
                regrsa import /run/clear.pem -o /run/key.sealed
                chmod 644 /run/key.sealed
            """)
            status = json.loads(guest.inside(f"{MEMBER} regrsa status --json"))
            self.assertEqual((status["backend"], status["locked"]), ("agent", False))
            user = guest.inside("stat -c %U /proc/$(systemctl show -P MainPID regrsa-agent)")
            self.assertEqual(user, "regrsa-agent\n")

            sign = "regrsa sign -k /run/key.sealed /run/key.sealed"
            verify = "openssl dgst -prverify /run/clear.pem -signature /run/made /run/key.sealed"
            guest.inside(f"{MEMBER} {sign} >/run/made; {verify}")
            findings = guest.inside(f"{MEMBER} regrsa doctor -k /run/key.sealed")
            self.assertRegex(findings, "(?s)warn +module +the agent runs without.*ok +agent")
            for command, refusal in (
                (f"{NOBODY} --clear-groups {sign}", "agent.sock"),
                (f"{MEMBER} regrsa export /run/key.sealed --unencrypted", "vault.*denied"),
                (f"systemctl restart regrsa-agent; {MEMBER} {sign}", "locked"),
            ):
                output = guest.inside(f"{command} >/run/made || echo refused")
                self.assertRegex(output, f"(?s){refusal}.*refused")
            guest.inside("regrsa unlock --passphrase-file /keys/regrsa.passphrase")
            guest.inside(f"{MEMBER} {sign} >/run/made; {verify}")
            log = guest.inside("journalctl --sync; journalctl -u regrsa-agent")
            self.assertRegex(log, "(?s)unlock uid=0.*load uid=65534")

    def assert_agent_signs(self, guest):
        guest.inside(f"""
            {WRITABLE}
            systemctl start regrsa-agent.socket
            # An emulated agent may take longer to start than a client waits.
            until regrsa status --backend agent; do sleep 1; done
            install -m 644 /keys/key.sealed /run
            cd /keys
            {MEMBER} regrsa sign --backend agent -k /run/key.sealed public.pem >/run/signature
            {VERIFY}
        """)
        return guest.inside("regrsa doctor --backend agent -k /run/key.sealed")

    def test_5_the_agent_unlocks_from_a_credential(self):
        self.store_credential()
        with self.boot(SERIES[0], "module_blacklist=regrsa") as guest:
            guest.wait_until_booted()
            self.assertIn("the agent runs without", self.assert_agent_signs(guest))

    def test_6_purging_leaves_the_vault(self):
        vault = self.root.file("/etc/regrsa/vault")
        content = vault.read_bytes()
        self.root.run(f"{APT} purge {PACKAGES} >/dev/null")
        self.assertEqual(vault.read_bytes(), content)
        self.assertEqual(self.root.run("find /usr -iname '*regrsa*'"), "")


if __name__ == "__main__":
    unittest.main(testRunner=GuestTestRunner)
