# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What each way of handing regrsa a secret leaves in RAM, scanned as soon as the command ends."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from case import BUILD, GuestCase, main, report
from harness import SOURCE_ROOT
from harness.debian import locked
from server import REGRSA, Keys
from support import count, run

RELEASE = "d861df3"
PROMPT = "passphrase: "
# A command, and whether the passphrase is typed at the console. The files are on ext4.
WAYS = {
    "console": ("{regrsa} unlock", True),
    "ask-password": (
        f"systemd-ask-password '{PROMPT}' | {{regrsa}} unlock --passphrase-file -",
        True,
    ),
    "pseudo-terminal": ("script -qec '{regrsa} unlock' /run/typescript >/dev/ttyS0", True),
    "file": ("{regrsa} unlock --passphrase-file passphrase", False),
    "dirty-file": (
        "dd if=passphrase of=new iflag=direct status=none; {regrsa} unlock --passphrase-file new",
        False,
    ),
    "import": ("{regrsa} import 1024.pem -o imported", True),
    "export": ("{regrsa} export 1024.sealed --unencrypted -o exported", True),
}
FORCE = "{regrsa} unlock --force --passphrase-file passphrase"


def packaged_options():
    drop_in = SOURCE_ROOT / "packaging/system/grub.cfg"
    return run("sh", "-c", '. "$0"; printf %s "$GRUB_CMDLINE_LINUX"', drop_in).decode()


class Unlocking(GuestCase):
    """Each way has a vault and a key of its own, so that a leak is never blamed on the next."""

    regrsa = REGRSA

    @classmethod
    def boot_with_secrets(cls, options=""):
        disk = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.keys = {}
        for way in WAYS:
            (disk / way).mkdir()
            cls.keys[way] = keys = Keys(disk / way, [1024])
            (disk / way / "passphrase").write_text(keys.passphrase)
            private_lines = (disk / way / "1024.pem").read_bytes().splitlines()[7:-2]
            keys.scanner.secrets += f"text key-file {b''.join(private_lines).hex()}\n"
        cls.boot(options=options, memory_mib=160, cpus=1, disk=disk)
        cls.guest.run(f"insmod {cls.module}")

    def setUp(self):
        self.guest.run(f"{self.regrsa} lock")

    def command(self, way, template=None):
        command = (template or WAYS[way][0]).format(regrsa=self.regrsa)
        return f"cd /run/disk/{way}; export REGRSA_VAULT=vault; {command}"

    def left_in_ram(self, way):
        with self.guest.frozen() as ram:
            return self.keys[way].scanner.scan_file(ram).counts()

    def use(self, way, template=None):
        """Returns what that way leaves in RAM."""
        self.guest.run(f"{self.regrsa} lock")
        command = self.command(way, template)
        if WAYS[way][1]:
            status, output = self.guest.run_at_console(command, PROMPT, self.keys[way].passphrase)
            self.assertEqual(status, 0, output)
        else:
            self.guest.run(command)
        return self.left_in_ram(way)


class WithPackagedOptions(Unlocking):
    @classmethod
    def setUpClass(cls):
        cls.boot_with_secrets(packaged_options())

    def test_1_every_way_is_clean(self):
        for way in WAYS:
            with self.subTest(way):
                self.assertEqual(self.use(way), {})

    def test_2_the_controls_are_what_regrsa_cannot_reach(self):
        self.guest.run(self.command("file", "cksum passphrase 1024.pem"))
        self.assertEqual(set(self.left_in_ram("file")), {"passphrase", "key-file"})

        on_tmpfs = WAYS["dirty-file"][0].replace("new", "/run/new")
        self.assertIn("passphrase", self.use("dirty-file", on_tmpfs))

        still_logged_in = "script -qec '{regrsa} unlock; exec sleep 1d' /run/typescript <&3 >&3 &"
        self.guest.run(f"{self.regrsa} lock")
        self.guest.run(self.command("pseudo-terminal", f"exec 3<>/dev/ttyS0; {still_logged_in}"))
        self.guest.console.expect(PROMPT)
        self.guest.console.send(self.keys["pseudo-terminal"].passphrase + "\r")
        self.guest.console.expect("unlocked")
        self.assertIn("passphrase", self.left_in_ram("pseudo-terminal"))


class OnAStockKernel(Unlocking):
    @classmethod
    def setUpClass(cls):
        cls.boot_with_secrets()

    def test_1_other_ways_to_unlock_are_refused_before_they_read(self):
        for way, template in {
            "ask-password": "sleep 1 | {regrsa} unlock --passphrase-file -",
            "pseudo-terminal": "script -qec '{regrsa} unlock' /run/typescript",
            "file": None,
        }.items():
            with self.subTest(way):
                status, output = self.guest.attempt(self.command(way, template))
                self.assertEqual(status, 1)
                self.assertRegex(output, "(?s)cannot unlock.*init_on_free=1.*console")
                self.assertNotIn(PROMPT, output)
        self.assertEqual(self.left_in_ram("file"), {})

    def test_1_the_console_is_clean_and_then_what_would_leak_is_refused(self):
        self.assertEqual(self.use("import", "{regrsa} unlock"), {})
        for template in (
            "{regrsa} keygen -o new --passphrase-file passphrase",
            f"{WAYS['import'][0]} <>/dev/ttyS0",
            f"{WAYS['export'][0]} <>/dev/ttyS0",
        ):
            with self.subTest(template):
                self.assert_refused(self.command("import", template), "cannot .*init_on_free")
        self.assertEqual(self.left_in_ram("import"), {})

    def test_2_the_refusal_can_be_overridden(self):
        force = self.command("file", FORCE)
        self.assertRegex(self.guest.run(force), "(?s)warning.*init_on_free.*unlocked")


@unittest.skipUnless(count(False, True), "only the full tests build the last release")
class TheReleaseOnAStockKernel(Unlocking):
    """The control."""

    @classmethod
    def setUpClass(cls):
        source = BUILD / f"release-{RELEASE}"
        with locked(source):
            if not source.exists():
                archive = subprocess.run(
                    ["git", "-C", SOURCE_ROOT, "archive", RELEASE], capture_output=True, check=False
                )
                if archive.returncode != 0:
                    raise unittest.SkipTest(f"this needs the commit {RELEASE}")
                source.mkdir()
                run("tar", "-C", source, "-x", stdin=archive.stdout)
            run("cmake", "-S", source, "-B", source / "build")
            run("cmake", "--build", source / "build", "--target", "regrsa_cli", timeout=3600)
        cls.regrsa = source / "build/src/cli/regrsa"
        cls.boot_with_secrets()

    def test_all_but_the_console_leak(self):
        self.assertEqual(self.use("console"), {})
        for way in list(WAYS)[1:]:
            with self.subTest(way):
                # Freed pages are soon reused, so one scan can be clean by luck.
                found = next(filter(None, (self.use(way) for _ in range(5))), {})
                report(f"{way}: {found}")
                self.assertIn("key-file" if way in ("import", "export") else "passphrase", found)


if __name__ == "__main__":
    main()
