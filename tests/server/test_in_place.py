# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""import --in-place and export --in-place change a file's key, and nothing else."""

import os
import re
import signal
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from command_case import COMMAND, as_people_save_it, clear_key, dearmour
from console import Console
from needs import needs_mounts, needs_root, needs_strace
from server_case import SEALED, SSH_TYPES, ServerCase, certificate, pem_key
from support import count, run

IMPORT, EXPORT = ("import", "--in-place"), ("export", "--in-place")
KEY_BLOCK = re.compile(rb"(?s)-----BEGIN [A-Z ]+ KEY-----.*?KEY-----")
KINDS = ("rsa", "P-256", "P-384", "ED25519")


class InPlaceCase(ServerCase):
    def setUp(self):
        super().setUp()
        self.set_sshd("exit 127")

    def bundle(self, kind="P-256"):
        return b"# The site's\n" + certificate() + pem_key(kind) + certificate() + b"# end\n"

    def assert_sealed(self, path, kind="P-256"):
        self.assertNotIn(b"PRIVATE", Path(path).read_bytes())
        self.assertEqual(self.succeed("export", path, "--unencrypted").stdout, pem_key(kind))


class Keeping(InPlaceCase):
    def test_there_and_back_with_every_type(self):
        for kind in KINDS:
            self.put(kind, self.bundle(kind))
        said = self.succeed(*IMPORT, *KINDS).stderr
        self.assertRegex(said, "old keys stay in the disk's freed blocks, and in every backup")
        for kind in KINDS:
            self.assert_sealed(kind, kind)
            rest = KEY_BLOCK.sub(b"", Path(kind).read_bytes())
            self.assertEqual(rest, KEY_BLOCK.sub(b"", self.bundle(kind)))
        self.succeed(*EXPORT, *KINDS)
        for kind in KINDS:
            self.assertEqual(Path(kind).read_bytes(), self.bundle(kind))

    def test_files_as_people_save_them(self):
        files = as_people_save_it(pem_key("P-256")) | {"DER": dearmour(pem_key("P-256"))}
        for name, content in files.items():
            self.put(name, content)
        self.succeed(*IMPORT, *files)
        for name in files:
            self.assert_sealed(name)
        self.succeed(*EXPORT, *files)
        self.assertEqual({name: Path(name).read_bytes() for name in files}, files)

    @needs_root
    def test_owner_mode_attributes_and_links(self):
        self.put("archive/key", self.bundle(), mode=0o640)
        os.chown("archive/key", 1234, 5678)
        attributes = {"user.note": b"\0\xff", "trusted.note": b"kept"}
        try:
            for name, value in attributes.items():
                os.setxattr("archive/key", name, value)
        except OSError as error:
            self.skipTest(f"no extended attributes here: {error}")
        os.symlink("archive/key", "live")
        os.link("archive/key", "hard")
        for command, mark in ((IMPORT, SEALED), (EXPORT, b"BEGIN PRIVATE KEY")):
            self.refuse("another hard link", *command, "live")
            self.succeed(*command, "live", "hard", "archive/key")
            self.assertIn(mark, Path("hard").read_bytes())
            self.assertEqual(os.readlink("live"), "archive/key")
            self.assertTrue(os.path.samefile("hard", "archive/key"))
            file = os.stat("live")
            self.assertEqual((file.st_uid, file.st_gid, file.st_mode & 0o777), (1234, 5678, 0o640))
            self.assertEqual({name: os.getxattr("live", name) for name in attributes}, attributes)

    def test_a_clear_key_is_never_left_for_everyone(self):
        self.succeed(*IMPORT, self.put("key", self.bundle(), mode=0o644))
        self.assertEqual(os.stat("key").st_mode & 0o777, 0o644)
        self.assertIn("every user could read", self.succeed(*EXPORT, "key").stderr)
        self.assertEqual(os.stat("key").st_mode & 0o777, 0o640)

    def test_an_openssh_key_comes_back_in_its_own_format(self):
        keys = [self.ssh_key(kind, kind) for kind in SSH_TYPES]
        public = {key: Path(f"{key}.pub").read_text() for key in keys}
        os.remove("p384.pub")
        public["p384"] = public["p384"].replace(" a comment", "")
        self.succeed(*IMPORT, *keys)
        self.succeed(*EXPORT, *keys)
        for key in keys:
            self.assertRegex(Path(key).read_text(), r"(?s)\A-+BEGIN OPENSSH .*KEY-+\n\Z")
            self.assertEqual(Path(f"{key}.pub").read_text(), public[key])
            os.remove(f"{key}.pub")
            self.assertEqual(run("ssh-keygen", "-yf", key).decode().strip(), public[key].strip())
            self.shell(f"""ssh-keygen -Y sign -n test -f {key} <vault >signature
                ssh-keygen -Y check-novalidate -n test -s signature <vault""")

    def test_a_public_file_does_not_decide_the_format(self):
        original = Path(self.ssh_key("ssh", "ed25519")).read_bytes()
        self.write("pem.pub", run("ssh-keygen", "-yf", self.put("pem", clear_key())))
        self.succeed(*IMPORT, "ssh", "pem")
        public = Path("ssh.pub").read_bytes().split()[:2]
        os.remove("ssh.pub")
        self.succeed(*EXPORT, "ssh", "pem")
        self.assertEqual(Path("pem").read_bytes(), clear_key())
        self.assertEqual(Path("ssh").read_bytes()[:40], original[:40])
        self.assertEqual(run("ssh-keygen", "-yf", "ssh").split(), public)

    def test_keys_under_a_passphrase(self):
        self.write("own", b"its own")
        self.put(
            "key", run("openssl", "pkey", "-aes128", "-passout", "file:own", stdin=pem_key("P-256"))
        )
        self.succeed(*IMPORT, "key", "--key-passphrase-file", "own")
        self.succeed(*EXPORT, "key", "--export-passphrase-file", "own")
        self.assertIn(b"ENCRYPTED", Path("key").read_bytes())
        self.assertEqual(
            run("openssl", "pkey", "-in", "key", "-passin", "file:own"), pem_key("P-256")
        )

    def test_the_passphrase_is_asked_for_once(self):
        keys = [self.put(name, self.bundle()) for name in "abc"]
        for command in (IMPORT, EXPORT):
            env = self.environment({"REGRSA_PASSPHRASE_FILE": None})
            console = Console([COMMAND, *command, *keys], env)
            self.addCleanup(console.close)
            self.assertEqual(console.prompt(), "Vault passphrase: ")
            console.type(self.vault.passphrase + b"\r")
            self.assertIsNone(console.prompt())
            self.assertEqual(console.finish(), 0, console.screen)

    def test_a_second_run_changes_nothing(self):
        self.put("key", self.bundle())
        for command, said in ((IMPORT, "already sealed"), (EXPORT, "not sealed")):
            self.succeed(*command, "key")
            before = self.files()
            again = self.succeed(*command, "key", env={"REGRSA_PASSPHRASE_FILE": None})
            self.assertIn(said, again.stderr)
            self.assertEqual(self.files(), before)

    def test_a_keys_name_is_never_taken_for_the_file(self):
        self.succeed(*IMPORT, self.put("keys/site.key", self.bundle()))
        self.succeed(*EXPORT, self.put("site", self.bundle()))
        self.assert_sealed("keys/site.key")


@needs_mounts
class Rotation(InPlaceCase):
    def on_machine(self, *arguments):
        """With the directory etc as /etc, which has the vault and no setting."""
        script = 'mount --bind etc /etc; exec "$@"'
        unset = {"REGRSA_VAULT": None, "REGRSA_KEYS": None}
        return self.succeed(
            *arguments, env=unset, under=["unshare", "-rm", "sh", "-ec", script, "sh"]
        )

    def test_it_finds_the_keys_that_were_sealed_in_place(self):
        moved = ["etc/ssh/host", "etc/ssl/private/site.key", "etc/regrsa/named.key"]
        moved += ["etc/backup/.ssh/id_ecdsa"]
        left = ["etc/ssl/private/site.key.bak", "etc/rehearsal/site.key"]
        self.succeed(*IMPORT, *(self.put(path, self.bundle()) for path in moved + left))
        for directory in ("regrsa", "rehearsal"):
            self.put(f"etc/{directory}/vault", self.vault.path.read_bytes())
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.succeed(*IMPORT, self.put("etc/foreign.key", self.bundle()), "--vault", "other")

        for command in ("rotate", "rewrap --to other --new-passphrase-file passphrase"):
            before = self.files()
            said = self.on_machine(*command.split()).stderr
            self.assertEqual(sorted(re.findall(r'leaving "/(.*)"', said)), sorted(left))
            changed = {
                str(path) for path, content in self.files().items() if content != before[path]
            }
            self.assertEqual(changed - {"etc/regrsa/vault"}, set(moved))
        for path in moved:
            self.succeed("sign", "-k", path, "--vault", "other")


class Refusals(InPlaceCase):
    def test_files_that_cannot_be_sealed_where_they_are(self):
        key = pem_key("P-256")
        self.put("clear.pem", clear_key())
        os.mkfifo("pipe")
        os.mkdir("directory")
        p12 = run(
            "openssl", "pkcs12", "-export", "-nocerts", "-inkey", "clear.pem", "-passout", "pass:"
        )
        for cause, path in (
            ("No such file", "missing"),
            ("not a regular file", "pipe"),
            ("not a regular file", "directory"),
            ("standard input", "-"),
            ("no private key", self.put("certificate", certificate())),
            ("no private key", "vault"),
            ("several keys", self.put("two", key + clear_key())),
            ("PKCS#12", self.put("p12", p12)),
            ("archive", self.put("tar", bytes(512) + key + bytes(512))),
            ("larger than 1 MiB", self.put("large", key + b"x" * (1 << 20))),
            ("X25519", self.put("exchange", pem_key("X25519"))),
            ("truncated", self.put("cut", key[:150])),
            ("certbot cannot use", self.put("letsencrypt/archive/a/privkey1.pem", key)),
        ):
            with self.subTest(path):
                self.refuse(cause, *IMPORT, path, env={"REGRSA_PASSPHRASE_FILE": None})
        self.succeed(*IMPORT, "--force", "letsencrypt/archive/a/privkey1.pem")

    @needs_root
    @needs_mounts
    def test_a_key_that_its_server_could_then_not_use(self):
        agent = {"REGRSA_BACKEND": "agent", "REGRSA_SOCKET": f"{self.here}/backend.sock"}
        self.put("key", self.bundle(), mode=0o640)
        self.refuse("no program could then use it.*backend.sock", *IMPORT, "key", env=agent)
        self.start("agent", "--socket", "backend.sock", socket="backend.sock")
        self.succeed("lock", env=agent)
        self.refuse("regrsa is locked", *IMPORT, "key", env=agent, hint="regrsa unlock")
        self.succeed("unlock", env=agent)
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.refuse("another master key", *IMPORT, "key", "--vault", "other", env=agent)

        os.chown("key", 0, 2000)
        self.write("passwd", b"root:x:0:0::/:\ndb:x:1000:1000::/:\nweb:x:1001:1001::/:\n")
        script = 'mount --bind passwd /etc/passwd; mount --bind group /etc/group; exec "$@"'
        options = {"env": agent, "under": ["unshare", "-m", "sh", "-ec", script, "sh"]}
        self.write("group", b"ssl-cert:x:2000:db\nregrsa:x:2001:\n")
        self.refuse("the user db can read it", *IMPORT, "key", hint="adduser db regrsa", **options)
        self.write("group", b"ssl-cert:x:2000:db\nregrsa:x:2001:db\n")
        self.succeed(*IMPORT, "key", **options)

    def test_one_bad_file_does_not_stop_the_others(self):
        done = self.attempt(
            *IMPORT, self.put("a", self.bundle()), "missing", self.put("b", self.bundle())
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("1 of 3 files was not changed", done.stderr)
        self.assert_sealed("a")
        self.assert_sealed("b")

    def test_a_wrong_passphrase_or_vault(self):
        self.put("key", self.bundle())
        self.refuse("wrong passphrase", *IMPORT, "key", "--passphrase-file", self.write("p", b"x"))
        self.succeed(*IMPORT, "key")
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.refuse("vault", *EXPORT, "key", "--vault", "other")

    def test_a_key_that_does_not_sign_is_not_replaced(self):
        """2^523 - 1 is composite, and passes every check but a signature."""
        p, q, e = 2**521 - 1, 2**523 - 1, 65537
        d = pow(e, -1, (p - 1) * (q - 1))
        numbers = (0, p * q, e, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
        fields = "".join(f"n{i}=INTEGER:{number}\n" for i, number in enumerate(numbers))
        self.write("key.conf", f"asn1=SEQUENCE:key\n[key]\n{fields}".encode())
        run("openssl", "asn1parse", "-genconf", "key.conf", "-out", "key")
        self.refuse("trial signature", *IMPORT, "key")

    def test_a_public_file_of_another_key(self):
        os.rename(self.ssh_key("other", "ed25519") + ".pub", self.ssh_key("key", "p256") + ".pub")
        self.refuse("key.pub.* is not its public key", *IMPORT, "key")

    def test_usage(self):
        self.refuse("contradict", *IMPORT, "a", "-o", "b", status=2)
        self.refuse("contradict", *EXPORT, "a", "-o", "b", status=2)
        self.refuse("only --in-place takes several", "import", "a", "b", "-o", "c", status=2)
        self.refuse("only --in-place takes several", "export", "a", "b", status=2)


class Accidents(InPlaceCase):
    FILES = ("tree/a", "tree/b")

    def prepare(self, command):
        for path in Path().rglob(".regrsa-*"):
            path.unlink()
        for path in self.FILES:
            self.put(path, self.sealed if command == EXPORT else self.bundle())

    def setUp(self):
        super().setUp()
        self.succeed(*IMPORT, self.put("sealed", self.bundle()))
        self.sealed = Path("sealed").read_bytes()

    def count_sealed(self):
        """Each file must be whole."""
        changed = [path for path in self.FILES if Path(path).read_bytes() != self.bundle()]
        for path in changed:
            content = Path(path).read_bytes()
            self.assertEqual(KEY_BLOCK.sub(b"", content), KEY_BLOCK.sub(b"", self.bundle()))
            if content != self.sealed:
                self.assert_sealed(path)
        self.assertEqual(
            {os.stat(path).st_mode & 0o777 for path in Path("tree").iterdir()}, {0o600}
        )
        return len(changed)

    @needs_strace
    def test_killed_at_each_system_call(self):
        for command in (IMPORT, EXPORT):
            self.prepare(command)
            self.succeed(*command, *self.FILES, under=["strace", "-o", "trace"])
            seen, calls = Counter(), []
            for name in re.findall(r"^(\w+)\(", Path("trace").read_text(), re.M)[1:]:
                seen[name] += 1
                if count(name.startswith(("rename", "link", "fsync", "exit")), True):
                    calls.append(f"inject={name}:signal=KILL:when={seen[name]}")
            outcomes, killed = set(), 0
            for call in calls:
                self.prepare(command)
                done = self.attempt(
                    *command, *self.FILES, under=["strace", "-o", "trace", "-e", call]
                )
                killed += done.returncode == -signal.SIGKILL
                outcomes.add(self.count_sealed())
            print(f"{command[0]}: killed at {killed} of {len(calls)} system calls")
            self.assertEqual(outcomes, {0, 1, 2})

    @needs_mounts
    def test_a_full_disk(self):
        script = """mkdir -p small; mount -t tmpfs -o size=16k small small; cp -p tree/* small
            cat /dev/zero >small/filler 2>errors || true
            "$@" small/a small/b || status=$?; rm small/filler; cp -pr small/. tree; exit $status"""
        for command, sealed in ((IMPORT, 0), (EXPORT, 2)):
            self.prepare(command)
            done = self.attempt(*command, under=["unshare", "-rm", "sh", "-ec", script, "sh"])
            self.assertEqual((done.returncode, done.stderr.count("No space left")), (1, 2))
            self.assertEqual(self.count_sealed(), sealed)
            self.assertEqual(sorted(os.listdir("tree")), ["a", "b"])

    def test_run_twice_at_once(self):
        for _ in range(count(3, 50)):
            self.prepare(IMPORT)
            runs = [
                subprocess.Popen(
                    [COMMAND, *IMPORT, *self.FILES], env=self.vault.env, stderr=subprocess.PIPE
                )
                for _ in range(2)
            ]
            for process in runs:
                self.assertNotIn(b"rewrap", process.communicate()[1])
            self.assertEqual(self.count_sealed(), 2)


if __name__ == "__main__":
    unittest.main()
