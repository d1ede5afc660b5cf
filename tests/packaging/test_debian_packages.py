# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Builds the Debian packages from HEAD in a clean root, installs them there, and uses them."""

import functools
import json
import unittest

from clean_root import APT, CLONE, RELEASE
from harness import GuestTestRunner, Unavailable, fetch_kernel
from installed_root import SERVERS, InstalledRoot, kernel_options
from systemd_guest import SystemdGuest

SERIES = {"bookworm": ("6.1", "6.12"), "trixie": ("6.12 of Debian 13", "7")}[RELEASE]
PACKAGES = "libregrsa1 libregrsa-dev regrsa regrsa-dkms"
CREDENTIAL = "/etc/credstore.encrypted/regrsa.passphrase"
PROMPT = "Passphrase of the regrsa vault:"
NOBODY = "setpriv --reuid nobody --regid nogroup"
MEMBER = f"{NOBODY} --groups regrsa"
# A guest's files are the host's, and read-only.
WRITABLE = "cp -a /etc /run/etc; mount --bind /run/etc /etc"
VERIFY = "openssl dgst -sha256 -verify /keys/public.pem -signature {} /keys/public.pem"
WAIT_FOR_JOBS = 'while [ "$(systemctl list-jobs --no-legend)" ]; do sleep 1; done'


class DebianPackages(unittest.TestCase):
    """The cases run in the order of their names. Those named 0 have the last release."""

    @classmethod
    def setUpClass(cls):
        cls.root = InstalledRoot(cls.addClassCleanup)
        cls.scanner = cls.root.scanner()

    @classmethod
    @functools.cache
    def upgrade(cls):
        cls.messages = cls.root.upgrade()
        cls.packaged_options = kernel_options(cls.root)

    def setUp(self):
        if not self._testMethodName.startswith("test_0"):
            self.upgrade()

    def test_0_the_control_leaves_the_credential_in_ram(self):
        self.store_credential()
        with self.boot(SERIES[0], "module_blacklist=regrsa", with_module=False) as guest:
            guest.wait_until_booted()
            guest.inside("""
                systemctl start regrsa-agent
                until regrsa status --json | grep '"locked": *false'; do sleep 1; done
            """)
            self.assertLessEqual({"passphrase", "host-key"}, set(self.left_in_ram(guest)))

    def test_1_the_upgrade_sets_the_machine_up_and_says_so(self):
        self.assertEqual(self.packaged_options, "init_on_free=1 audit=0")
        self.assertRegex(self.messages, "(?s)GRUB gives the kernel init_on_free=1.*costs")
        self.assertEqual(self.root.run("stat -c %a /etc/regrsa /etc/regrsa/vault"), "751\n600\n")

    def test_1_lintian_finds_no_error(self):
        self.root.run("lintian --allow-root --fail-on error /debs/*.deb")

    def test_2_systemd_accepts_the_units(self):
        units = "regrsa-unlock.service regrsa-agent.service regrsa-agent.socket"
        units += " regrsa-ssh-agent.socket regrsa-rescue-sshd.socket"
        others = "regrsa-agent-unlock.service regrsa-ssh-agent.service regrsa-rescue-sshd@a.service"
        verify = f"systemd-analyze verify --man=no {units} {others}"
        self.assertEqual(self.root.run(verify), "")
        enabled = self.root.run(f"systemctl is-enabled {units} || true")
        self.assertEqual(
            enabled.split(), ["enabled", "disabled", "disabled", "disabled", "enabled"]
        )

    def test_3_programs_link_and_sign(self):
        # Debian 13's libcrypto.pc names these for a static link, and libssl-dev lacks them.
        self.root.run("scripts/install-packages libzstd-dev zlib1g-dev")
        ways = f"pkg-config find-package fetch-content={CLONE}"
        output = self.root.run(f"REGRSA_BACKEND=process tests/packaging/consume.sh {ways}")
        self.assertEqual(output.count("Verified OK"), 6)

    def test_4_openssl_finds_the_provider(self):
        self.root.run("""
            cd /keys && export REGRSA_PASSPHRASE_FILE=regrsa.passphrase REGRSA_BACKEND=process
            regrsa openssl-config >openssl.cnf
            OPENSSL_CONF=openssl.cnf openssl dgst -sha256 -sign key.sealed -out signature public.pem
            openssl dgst -sha256 -verify public.pem -signature signature public.pem
        """)

    def test_4_p11_kit_finds_the_token(self):
        self.assertIn("token: regrsa", self.root.run("REGRSA_BACKEND=process p11-kit list-modules"))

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

    def boot(self, series, options, with_module=True):
        """Boots the root, with a module that DKMS has built for that kernel."""
        try:
            kernel = fetch_kernel(series)
            if with_module:
                # Installing the headers is what makes DKMS build. 6.12's bring its image.
                self.root.run(f"""
                    INITRD=No {APT} install linux-headers-{kernel.release} >/dev/null
                    dkms status -k {kernel.release} | grep 'regrsa.*: installed'
                    depmod {kernel.release}  # which DKMS leaves out unless the image is installed
                """)
            return SystemdGuest(kernel, self.root.path, options)
        except Unavailable as error:
            self.skipTest(str(error))

    def answer(self, guest, *passphrases, prompt=PROMPT):
        for passphrase in passphrases:
            guest.console.expect(prompt)
            # By then a login prompt, or another password agent, would have taken the console.
            guest.wait_until_only_running("regrsa-unlock.service")
            guest.inside(f"""
                for unit in getty@tty1 {" ".join(SERVERS)}; do
                    systemctl list-jobs $unit.service | grep waiting
                done
                systemctl is-active systemd-user-sessions  # which logins over SSH need
            """)
            guest.console.send(passphrase + "\r")

    def left_in_ram(self, guest):
        with guest.frozen() as ram:
            found = self.scanner.scan_file(ram).counts()
        print(f"in RAM: {found}", flush=True)
        return found

    def left_in_ram_once_unlocked(self, guest):
        guest.wait_until_starting("nginx.service")
        found = self.left_in_ram(guest)
        guest.wait_until_booted()
        return found

    def assert_servers_signed(self, guest):
        for server in SERVERS:
            verify = VERIFY.format(f"/run/{server.partition('@')[0]}.signature")
            guest.inside(f"{verify} || ! journalctl -o cat -u 'regrsa*' -u {server}")

    def assert_failed(self, guest, unit, message):
        log = guest.inside(f"systemctl is-failed {unit}; journalctl --sync; journalctl -u {unit}")
        self.assertRegex(log, f"(?s){message}")

    def assert_member_signs(self, guest, backend):
        guest.inside(f"""
            install -m 644 /keys/key.sealed /run
            {MEMBER} regrsa sign --backend {backend} -k /run/key.sealed /keys/public.pem >/run/made
            {VERIFY.format("/run/made")}
        """)

    def is_locked(self, guest):
        return json.loads(guest.inside("regrsa status --json"))["locked"]

    def store_credential(self):
        self.addCleanup(self.root.run, f"rm -f {CREDENTIAL}")
        self.root.run(f"cp /keys/right {CREDENTIAL}")

    def test_5_boot_unlocks_from_a_credential(self):
        self.store_credential()
        with self.boot(SERIES[0], self.packaged_options) as guest:
            self.assertEqual(self.left_in_ram_once_unlocked(guest), {})
            self.assert_servers_signed(guest)
            self.assertNotIn(PROMPT, guest.console.text)
            self.assertEqual(guest.inside("cat /proc/sys/kernel/panic"), "10\n")

            guest.inside(f"{WRITABLE}; systemctl start regrsa-agent; {WAIT_FOR_JOBS}")
            self.assert_member_signs(guest, "agent")
            self.assertEqual(self.left_in_ram(guest), {})
            findings = guest.inside("regrsa doctor --backend agent -k /run/key.sealed")
            self.assertRegex(findings, "ok +module +the agent uses it")

            guest.inside(f"""
                regrsa lock
                systemctl restart regrsa-agent; {WAIT_FOR_JOBS}
                cp /keys/wrong {CREDENTIAL}
                ! systemctl start regrsa-unlock
            """)
            self.assert_failed(guest, "regrsa-unlock", "wrong passphrase.*did not unlock")
            self.assertIn("on request", guest.inside("regrsa status || true"))

    def test_5_boot_asks_through_systemd(self):
        with self.boot(SERIES[-1], self.packaged_options) as guest:
            self.answer(guest, "mistyped", self.root.passphrase)
            self.assertEqual(self.left_in_ram_once_unlocked(guest), {})
            self.assert_servers_signed(guest)
            self.assertNotIn(self.root.passphrase, guest.console.text + guest.inside("journalctl"))
            guest.inside("systemctl is-active getty@tty1")

            self.assertEqual(guest.inside("stat -c '%a %G' /dev/regrsa"), "660 regrsa\n")
            self.assert_member_signs(guest, "kernel")
            refusal = guest.inside(f"{NOBODY} --clear-groups regrsa status || true")
            self.assertIn("cannot open /dev/regrsa: permission denied", refusal)

    def test_5_boot_goes_on_locked_after_three_wrong_answers(self):
        with self.boot(SERIES[0], self.packaged_options) as guest:
            self.answer(guest, "one", "two", "three")
            guest.wait_until_booted()
            self.assert_failed(guest, "regrsa-unlock", "(wrong passphrase.*){3}No answer unlocked")
            self.assert_failed(guest, "nginx", "/dev/regrsa is locked")

            # An operator logs in later, and systemctl asks at that terminal.
            guest.inside(f"""
                (until grep -qs '{PROMPT}' /run/seen; do sleep 1; done; cat /keys/*.passphrase) |
                    script -qfec 'systemctl start regrsa-unlock' /run/seen
                systemctl start {" ".join(SERVERS)}
            """)
            self.assert_servers_signed(guest)

            # Unlocking in another way withdraws the question.
            guest.inside(f"""
                regrsa lock
                systemctl start --no-block regrsa-unlock
                until ls /run/systemd/ask-password | grep ^ask; do sleep 1; done
                regrsa unlock --passphrase-file /keys/regrsa.passphrase
                {WAIT_FOR_JOBS}
                [ "$(systemctl show -P Result regrsa-unlock)" = success ]
                ! ls /run/systemd/ask-password | grep ^ask
            """)

    def test_5_boot_on_a_stock_kernel_is_clean(self):
        with self.boot(SERIES[0], "") as guest:
            self.answer(guest, "mistyped", self.root.passphrase, prompt="Vault passphrase: ")
            self.assertEqual(self.left_in_ram_once_unlocked(guest), {})
            self.assert_servers_signed(guest)

            guest.inside("regrsa lock; ! systemctl start regrsa-unlock")
            self.assert_failed(guest, "regrsa-unlock", "init_on_free=1.*at the console")

            guest.inside(f"{WRITABLE}; cp /keys/right {CREDENTIAL}; systemctl start regrsa-unlock")
            # Such a kernel leaves the host's key in the pages that it is evicted from.
            self.assertLessEqual(set(self.left_in_ram(guest)), {"host-key"})
            self.assertFalse(self.is_locked(guest))

    def test_6_removing_the_module_takes_the_kernel_option_away(self):
        self.root.run(
            f"{APT} remove regrsa-dkms >/dev/null; [ ! -L /etc/default/grub.d/regrsa.cfg ]"
        )
        self.assertEqual(kernel_options(self.root), "audit=0")

    def test_7_the_agent_without_the_module(self):
        self.store_credential()
        self.root.run(f"{APT} remove regrsa-dkms >/dev/null; systemctl enable regrsa-agent.socket")
        self.addCleanup(self.root.run, "systemctl disable regrsa-agent.socket")
        with self.boot(SERIES[0], self.packaged_options, with_module=False) as guest:
            guest.wait_until_booted()
            self.assert_servers_signed(guest)
            guest.inside(f"{WRITABLE}; systemctl restart regrsa-agent; {WAIT_FOR_JOBS}")
            self.assert_member_signs(guest, "agent")
            found = set(self.left_in_ram(guest))
            self.assertIn("master-key", found)  # in the agent's page
            self.assertEqual(found & {"passphrase", "argon2-output", "host-key"}, set())

            guest.inside(f"""
                cp /keys/undecryptable {CREDENTIAL}
                systemctl restart regrsa-agent; {WAIT_FOR_JOBS}
            """)
            self.assert_failed(guest, "regrsa-agent-unlock", "CREDENTIALS")
            self.assertTrue(self.is_locked(guest))
            guest.inside("regrsa unlock --passphrase-file /keys/regrsa.passphrase")
            self.assert_member_signs(guest, "agent")

            guest.inside(f"systemctl disable --now regrsa-agent.socket; rm {CREDENTIAL}")
            self.assert_three_commands_start_the_agent(guest)
            self.assert_the_journal_drops_nothing(guest)

    def assert_three_commands_start_the_agent(self, guest):
        guest.inside("""
            rm -r /etc/regrsa/vault /run/regrsa
            export REGRSA_PASSPHRASE_FILE=/keys/regrsa.passphrase
            regrsa init --kdf-memory 1
            systemctl enable --now regrsa-agent.socket
            regrsa unlock

            openssl genrsa -out /run/clear.pem 1024
            regrsa import /run/clear.pem -o /run/new.sealed
            chmod 644 /run/new.sealed
        """)
        status = json.loads(guest.inside(f"{MEMBER} regrsa status --json"))
        self.assertEqual((status["backend"], status["locked"]), ("agent", False))
        user = guest.inside("stat -c %U /proc/$(systemctl show -P MainPID regrsa-agent)")
        self.assertEqual(user, "regrsa-agent\n")

        sign = "regrsa sign -k /run/new.sealed /run/new.sealed"
        verify = "openssl dgst -prverify /run/clear.pem -signature /run/made /run/new.sealed"
        guest.inside(f"{MEMBER} {sign} >/run/made; {verify}")
        findings = guest.inside(f"{MEMBER} regrsa doctor -k /run/new.sealed")
        self.assertRegex(findings, "(?s)warn +module +the agent runs without.*ok +agent")
        for command, refusal in (
            (f"{NOBODY} --clear-groups {sign}", "agent.sock"),
            (f"{MEMBER} regrsa export /run/new.sealed --unencrypted", "vault.*denied"),
            (f"systemctl restart regrsa-agent; {WAIT_FOR_JOBS}; {MEMBER} {sign}", "locked"),
        ):
            output = guest.inside(f"{command} >/run/made || echo refused")
            self.assertRegex(output, f"(?s){refusal}.*refused")
        guest.inside("regrsa unlock --passphrase-file /keys/regrsa.passphrase")
        guest.inside(f"{MEMBER} {sign} >/run/made; {verify}")
        log = guest.inside("journalctl --sync; journalctl -u regrsa-agent")
        self.assertRegex(log, "(?s)unlock uid=0.*load uid=65534")

    def assert_the_journal_drops_nothing(self, guest):
        """The journal allows at most six times its burst. The control has the last release's 0."""
        sign = "regrsa sign -k /run/new.sealed /run/new.sealed"
        log = guest.inside(f"""
            printf '[Journal]\\nRateLimitBurst=1\\nRateLimitIntervalSec=1h\\n' \\
                >/etc/systemd/journald.conf
            systemctl restart systemd-journald
            journalctl -n 0 --cursor-file=/run/cursor
            systemd-run -q -p LogRateLimitIntervalSec=0 sh -c 'seq -f control%g 10; exec sleep 1d'
            for _ in $(seq 10); do {MEMBER} {sign} >/run/made; done
            systemctl stop regrsa-agent  # which writes out what it has left
            journalctl --sync; journalctl --cursor-file=/run/cursor -o cat
        """)
        self.assertEqual(log.count("load uid=65534"), 10, log)
        self.assertRegex(log, "(?m)^control1$")
        self.assertNotRegex(log, "(?m)^control10$")

    def test_8_purging_leaves_the_vault(self):
        vault = self.root.file("/etc/regrsa/vault")
        content = vault.read_bytes()
        self.root.run(f"{APT} purge {PACKAGES} >/dev/null")
        self.assertEqual(vault.read_bytes(), content)
        self.assertEqual(self.root.run("find /usr -iname '*regrsa*'"), "")


if __name__ == "__main__":
    unittest.main(testRunner=GuestTestRunner)
