# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The module in guests: unlocked through sshd, and by the packaged unit with a TPM."""

import hashlib
import os
import shutil
import unittest
from pathlib import Path

from command_case import COMMAND
from harness import SOURCE_ROOT, Guest, Unavailable, fetch_kernel
from memscan import Scanner
from reader import key_pair
from support import run
from vault_case import VaultCase, needs_swtpm, wait_until

SERIES = "6.12"
SSHD = "/usr/sbin/sshd"
REGRSA_IOC_SEAL = 0x4028BB0B
# What the firmware measures into PCR 7 without Secure Boot: only the event that ends its own part.
SEPARATOR = hashlib.sha256(b"\xff" * 4).hexdigest()

SSHD_CONFIG = """
HostKey {keys}/host
AuthorizedKeysFile {keys}/user.pub
StrictModes no
LoginGraceTime 0
PidFile none
SetEnv PATH={path} HOME=/run
"""
# The guests have no network card, so a virtio port leads to sshd. A write to it waits for a client.
RELAY = "while :; do (exec <>$(echo /dev/vport*p1) >&0; echo; /run/bin/nc 127.0.0.1 22); done"
# It holds the first process back until the test has mounted the host's /usr over it.
WAIT_FOR_USR = """#!/busybox sh
until [ -e /ready ]; do /busybox sleep 1; done
exec /lib/systemd/systemd
"""
SIGNING_SERVICE = """
[Unit]
After=regrsa-unlock.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=regrsa sign -k /etc/regrsa/a.key -o /run/signature /dev/null
"""


class GuestCase(VaultCase):
    def setUp(self):
        super().setUp()
        try:
            self.kernel = fetch_kernel(SERIES)
        except Unavailable as reason:
            self.skipTest(str(reason))
        self.module = self.kernel.build_module(Path(os.environ["RR_MODULE_BUILD"]))
        self.expected = run("openssl", "dgst", "-sha256", "-sign", "key.pem").hex()
        shutil.copy("vault", "first-vault")

    def boot(self, **settings):
        return self.enterContext(Guest(self.kernel, cpus=1, **settings))

    def left_in_ram(self, guest, *more_keys, **more):
        keys = ["keys/a.key", *more_keys]
        scanner = Scanner(vault="first-vault", passphrase=self.vault.passphrase, sealed_keys=keys)
        scanner.secrets += "".join(f"bytes {name} {value.hex()}\n" for name, value in more.items())
        with guest.frozen() as ram:
            return scanner.scan_file(ram).counts()

    def assert_signature(self, guest, command):
        self.assertEqual("".join(guest.run(f"{command} | od -An -v -tx1").split()), self.expected)


@unittest.skipUnless(os.path.exists(SSHD), "needs sshd")
class ThroughSsh(GuestCase):
    """On a stock kernel, which does not wipe what it frees."""

    def start_sshd(self):
        """Returns the guest, which cannot see the vault's directory, and a command to reach it."""
        keys = Path("disk").absolute()
        keys.mkdir()
        for name in ("host", "user"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name)
        shutil.move(keys / "user", "identity")
        shutil.copy("keys/a.key", keys)
        path = f"{Path(COMMAND).parent}:/usr/bin"
        (keys / "config").write_text(SSHD_CONFIG.format(keys="/run/disk", path=path))

        port = "-chardev socket,id=ssh,host=127.0.0.1,port=0,server=on,wait=off"
        port += " -device virtio-serial-pci -device virtserialport,chardev=ssh,nr=1"
        guest = self.boot(memory_mib=192, disk=keys, qemu_options=port.split())
        guest.run(f"mount -t tmpfs hidden {os.getcwd()} && insmod {self.module}")
        guest.run(f"mkdir /run/sshd && {SSHD} -f /run/disk/config")
        guest.run(f"({RELAY}) >/run/relay.log 2>&1 &")
        (name,) = (row["filename"] for row in guest.qmp("query-chardev") if row["label"] == "ssh")
        port = name.partition("127.0.0.1:")[2].partition(",")[0]
        self.write("known", b"guest " + (keys / "host.pub").read_bytes())
        options = "-o UserKnownHostsFile=known -o HostKeyAlias=guest -o IdentityAgent=none"
        return guest, f"ssh -F none -i identity {options} -o BatchMode=yes -p {port}"

    def test_a_host_without_a_vault_is_unlocked_signs_and_seals(self):
        guest, ssh = self.start_sshd()
        self.write("recording-ssh", f'tee recording | {ssh} "$@"'.encode())
        unlock = ["unlock", "--host", "root@127.0.0.1", "--timeout", 280]
        done = self.succeed(*unlock, "--rsh", "sh recording-ssh")
        self.assertEqual(done.stdout, b"unlocked  root@127.0.0.1\n")
        self.assert_signature(guest, f"{COMMAND} sign -k /run/disk/a.key")
        self.assertEqual(self.left_in_ram(guest), {})

        with self.subTest("sealing"):
            self.write("made", guest.run(f"{COMMAND} keygen --bits 1024 -o - 2>/run/log").encode())
            self.assertEqual(self.left_in_ram(guest, "made"), {})
            self.succeed("sign", "-k", "made")
            ask = (
                f'open F, "+</dev/regrsa" or die; $r = "\\0" x 40; ioctl(F, {REGRSA_IOC_SEAL}, $r)'
            )
            seal = f"perl -e '{ask} or die \"$!\"'"
            guest.run(f"chmod 666 /dev/regrsa; {seal}")
            self.assertIn("not permitted", guest.attempt(f"setpriv --reuid nobody {seal}")[1])

        with self.subTest("a replay"):
            guest.run(f"{COMMAND} lock")
            receive = [*ssh.split(), "root@127.0.0.1", "regrsa", "unlock", "--receive"]
            with self.assertRaisesRegex(AssertionError, "from another exchange"):
                run(*receive, stdin=Path("recording").read_bytes())
            self.assertIn("locked", guest.attempt(f"{COMMAND} sign -k /run/disk/a.key")[1])

        with self.subTest("the control: a passphrase through the same sshd"):
            run(*ssh.split(), "root@127.0.0.1", "cat >/run/passphrase", stdin=self.vault.passphrase)
            self.assertIn("passphrase", self.left_in_ram(guest))


@needs_swtpm
@unittest.skipUnless(os.path.exists("/usr/lib/systemd/systemd"), "needs systemd")
class WithATpm(GuestCase):
    def boot_with_tpm(self, **settings):
        control = Path("qemu-tpm.sock").absolute()
        control.unlink(missing_ok=True)
        os.makedirs("tpm-state", exist_ok=True)
        words = ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={os.path.abspath('tpm-state')}"]
        self.tpm = self.start([*words, "--ctrl", f"type=unixio,path={control}"])
        wait_until(control.exists, "swtpm")
        device = f"-chardev socket,id=tpm,path={control} -tpmdev emulator,id=tpm,chardev=tpm"
        return self.boot(qemu_options=f"{device} -device tpm-tis,tpmdev=tpm".split(), **settings)

    def enrol(self):
        """In an earlier boot. Returns the slot's secret."""
        with self.boot_with_tpm(memory_mib=160) as guest:
            guest.run(f"cp {os.getcwd()}/vault /run/vault")
            settings = f"--vault /run/vault --passphrase-file {os.getcwd()}/passphrase"
            guest.run(f"{COMMAND} slot add host --tpm --force {settings}")
            self.write("vault", guest.run("cat /run/vault").encode())
        self.start_tpm()
        self.tpm_tool("pcrextend", f"7:sha256={SEPARATOR}")
        secret = self.tpm_secret()
        self.tpm.kill()
        self.tpm.wait()
        return secret

    def make_root(self):
        """A system of the host's /usr, the packaged unit and script, the vault and a service."""
        root, packaged = Path("root").absolute(), SOURCE_ROOT / "packaging/system"
        units = "etc/systemd/system"
        folders = f"dev proc sys run tmp var etc/regrsa {units}/multi-user.target.wants"
        for folder in [*folders.split(), "usr/lib/systemd", "own/bin", "own/libexec/regrsa"]:
            (root / folder).mkdir(parents=True)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        for source, target in (
            ("/bin/busybox", "busybox"),
            ("vault", "etc/regrsa"),
            ("keys/a.key", "etc/regrsa"),
            (packaged / "regrsa-unlock.service", units),
            (packaged / "unlock-at-boot", "own/libexec/regrsa"),
            *((f"/etc/{name}", "etc") for name in ("passwd", "group", "os-release")),
        ):
            shutil.copy(source, root / target)
        (root / "etc/machine-id").write_text("1" * 32 + "\n")
        (root / "own/bin/regrsa").symlink_to(COMMAND)
        (root / units / "signer.service").write_text(SIGNING_SERVICE)
        for unit in ("regrsa-unlock.service", "signer.service"):
            (root / units / "multi-user.target.wants" / unit).symlink_to(f"../{unit}")
        for unit in ("ldconfig.service", "systemd-logind.service", "timers.target", "dbus.service"):
            (root / units / unit).symlink_to(os.devnull)
        (root / "usr/lib/systemd/systemd").write_text(WAIT_FOR_USR)
        (root / "usr/lib/systemd/systemd").chmod(0o755)
        return root

    def test_the_machine_boots_to_a_signing_service_with_nobody_present(self):
        secret = self.enrol()
        options = "system_root=/run/disk systemd.unit=multi-user.target init_on_free=1"
        guest = self.boot_with_tpm(memory_mib=256, disk=self.make_root(), options=options)
        system, build = "/proc/1/root", os.path.commonpath([COMMAND, os.environ["RR_LIBRARY"]])
        guest.run(f"""set -e; insmod {self.module}
            until [ -e {system}/own ]; do sleep 1; done
            mkdir -p {system}{build}
            mount -c --bind {build} {system}{build}
            mount -c --bind /usr {system}/usr
            mount -c --bind /run/disk/own/libexec {system}/usr/libexec
            mount -c --bind /run/disk/own/bin {system}/usr/local/bin
            touch {system}/ready
            until [ -e {system}/run/signature ]; do sleep 1; done""")
        self.assert_signature(guest, f"cat {system}/run/signature")
        more = {"slot-secret": secret, "slot-private-key": key_pair(secret)[1]}
        self.assertEqual(self.left_in_ram(guest, **more), {})

        with self.subTest("the unit asks once PCR 7 has changed"):
            guest.run(f"tpm2_pcrextend -T device:/dev/tpmrm0 7:sha256={SEPARATOR}; {COMMAND} lock")
            guest.run(f"chroot {system} systemctl start --no-block regrsa-unlock")
            # A login prompt may have the console by now, so this answers as a password agent.
            questions = f"{system}/run/systemd/ask-password/ask.*"
            guest.run(f"""set -e
                until grep -qs 'Passphrase of the regrsa vault:' {questions}; do sleep 1; done
                chroot {system} /lib/systemd/systemd-reply-password 1 \\
                    "$(sed -n s/^Socket=//p {questions})" <{os.getcwd()}/passphrase""")
            sign = f"{COMMAND} sign -k /run/disk/etc/regrsa/a.key"
            guest.run(f"until {sign} >/run/output 2>&1; do sleep 2; done")
            self.assert_signature(guest, sign)

        with self.subTest("the control"):
            guest.run(f"cp {os.getcwd()}/passphrase /run/passphrase")
            self.assertIn("passphrase", self.left_in_ram(guest))


if __name__ == "__main__":
    unittest.main()
