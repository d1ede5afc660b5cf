# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""regrsa scan finds private keys by their content, and nothing else."""

import base64
import io
import json
import os
import re
import socket
import subprocess
import sys
import tarfile
import time
import unittest
from pathlib import Path

from command_case import COMMAND, armour, as_people_save_it, clear_key, dearmour
from memscan import Scanner
from needs import needs_mounts, needs_root
from server_case import ServerCase, certificate, pem_key
from support import count, run
from test_page_cache import is_cached

VECTORS = Path(os.environ["RR_SHARED_VECTORS"])
SECRET = base64.urlsafe_b64encode(bytes(range(200, 232))).decode().rstrip("=")
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


class ScanCase(ServerCase):
    def scan(self, *paths, status=1, **options):
        done = self.attempt("scan", "--json", *paths, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        report = json.loads(done.stdout)
        self.assertEqual(report["clean"], status == 0)
        return report

    def found(self, *paths, **options):
        """The keys by their paths, in which each may come only once."""
        keys = self.scan(*paths, **options)["keys"]
        by_path = {os.path.relpath(key["path"]): key for key in keys}
        self.assertEqual(len(by_path), len(keys))
        return by_path


class Contents(ScanCase):
    def test_every_third_party_file(self):
        for folder in (VECTORS / "keyfiles", VECTORS / "curves/keyfiles"):
            if not folder.exists():
                self.skipTest("the shared vectors are absent")
            index = json.loads((folder / "index.json").read_text())
            found = {key["path"]: key for key in self.scan(folder)["keys"]}
            self.assertEqual(set(found), {str((folder / row["file"]).resolve()) for row in index})
            for row in index:
                key = found[str((folder / row["file"]).resolve())]
                if row["passphrase"] is None:
                    rsa = f"RSA{'-PSS' if row.get('rsa_pss_key') else ''}-{row.get('bits')}"
                    self.assertEqual(key["type"], row.get("curve") or rsa, row)
                    self.assertFalse(key["encrypted"], row)
            print(f"{len(found)} of {len(index)} files")

    def test_types_and_advice(self):
        for kind in ("rsa", "P-256", "P-384", "P-521", "ED25519", "X25519"):
            self.put(f"tree/{kind}", pem_key(kind))
        self.put("tree/small", clear_key(512))
        self.put(
            "tree/locked",
            run("openssl", "pkey", "-aes128", "-passout", "pass:x", stdin=clear_key()),
        )
        self.ssh_key("tree/ssh", "ed25519")
        found = self.found("tree")
        self.assertEqual(
            {
                path[5:]: (key["type"], key["sealable"], key["encrypted"])
                for path, key in found.items()
            },
            {
                "rsa": ("RSA-2048", True, False),
                "P-256": ("P-256", True, False),
                "P-384": ("P-384", True, False),
                "P-521": ("P-521", False, False),
                "ED25519": ("Ed25519", True, False),
                "X25519": ("X25519", False, False),
                "small": ("RSA-512", False, False),
                "locked": (None, True, True),
                "ssh": ("Ed25519", True, False),
            },
        )
        self.assertIn("import --in-place", found["tree/rsa"]["advice"])
        self.assertRegex(found["tree/small"]["advice"], "512 bits.*keygen")

    def test_keys_however_they_are_kept(self):
        key, der = pem_key("P-256"), dearmour(pem_key("P-256"))
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(self.write("member", key))
        files = as_people_save_it(key) | {
            "DER": der,
            "bare base64": base64.encodebytes(der),
            "in JSON": json.dumps({"key": key.decode()}).encode(),
            "commented out": b"".join(b"# " + line + b"\n" for line in key.splitlines()),
            "truncated": key[:120],
            "as text": run("openssl", "pkey", "-text", "-noout", stdin=key),
            "with text": run("openssl", "pkey", "-text", stdin=clear_key()),
            "tar": archive.getvalue(),
            "JWK": json.dumps({"kty": "OKP", "x": SECRET, "d": SECRET}, indent=1).encode(),
            "WireGuard": f"[Interface]\nPrivateKey = {SECRET}=\n".encode(),
            "BIND": f"Private-key-format: v1.3\nPrivateKey: {SECRET}=\n".encode(),
            "OpenPGP": armour("PGP PRIVATE KEY BLOCK", der),
            **{f"secret {n}": b"tls.key: " + base64.b64encode(b" " * n + key) for n in range(3)},
        }
        # Around the places at which a large file is cut into windows.
        for at in (0, 1 << 20, (1 << 20) - 100, (1 << 20) - 32768 - 26, (1 << 20) - 65536, 3 << 20):
            files[f"large {at}"] = b"x" * (at - 1) + b"\n" + key + b"y" * (1 << 20)
        for name, content in files.items():
            self.put(f"tree/{name}", content)
        found = self.found("tree")
        self.assertEqual(set(found), {f"tree/{name}" for name in files})
        sealable = {path[5:] for path, key in found.items() if key["sealable"]}
        self.assertEqual(sealable, {*as_people_save_it(key), "DER", "with text"})

    def test_each_key_of_a_file_is_listed(self):
        self.put("many", pem_key("P-256") * 11 + certificate())
        keys = self.scan("many")["keys"]
        self.assertEqual(len(keys), 11)
        self.assertEqual({key["sealable"] for key in keys}, {False})

    def test_no_false_alarm(self):
        self.seal()
        self.put("tree/site.crt", certificate())
        self.put("tree/sealed.key", certificate() + Path("key.sealed").read_bytes())
        self.put("tree/private.key", Path("key.pub").read_bytes())
        self.put("tree/vault", self.vault.path.read_bytes())
        self.put("tree/empty", b"")
        self.put("tree/jwk", self.succeed("pubkey", "key.sealed", "--format", "jwk").stdout)
        self.put("tree/ssh.pub", self.succeed("pubkey", "key.sealed", "--format", "ssh").stdout)
        self.put("tree/secret.yaml", b"tls.crt: " + base64.b64encode(certificate()))
        self.put("tree/bare", base64.encodebytes(dearmour(certificate())))
        self.put("tree/digest", bytes.fromhex("3031300d060960864801650304020105000420") + bytes(32))
        begin, *_, end = clear_key().splitlines()
        for name, body in (
            ("dots", b"MIIEvQIBADANBg..."),
            ("x", b"x" * 64),
            ("prose", b"Put it here " * 9),
        ):
            self.put(f"tree/{name}.md", b"\n".join([begin, body, end]))
        self.shell(f"""cd tree
            cp {COMMAND} $(ldd {COMMAND} | grep -Eo '/.*lib(crypto|regrsa)[^ ]*') .
            cp /usr/bin/ssh-keygen .
            cp -rL /etc/ssl/certs store
            openssl x509 -in site.crt -outform DER -out site.der
            openssl req -new -key ../key.pem -subj /CN=a -outform DER -out request.der
            openssl pkey -pubin -in private.key -outform DER -out public.der
            openssl rsa -pubin -in private.key -RSAPublicKey_out -outform DER -out pkcs1.der
            openssl ecparam -name prime256v1 -param_enc explicit -outform DER -out curve.der
            openssl crl2pkcs7 -nocrl -certfile site.crt -outform DER -out chain.p7b
            openssl pkcs12 -export -nokeys -in site.crt -passout pass:changeit -out trusted.p12
            openssl pkcs12 -export -nokeys -in site.crt -passout pass: -out open.p12""")
        report = self.scan("tree", status=0)
        self.assertEqual(report["keys"], [])
        self.assertEqual(report["files"], sum(path.is_file() for path in Path("tree").rglob("*")))

        self.put("tree/store/control.crt", clear_key())
        self.assertEqual(set(self.found("tree")), {"tree/store/control.crt"})

    def test_programs_that_cannot_use_a_sealed_key(self):
        programs = {
            "etc/dkimkeys/mail.private": ("OpenDKIM", False),
            "etc/letsencrypt/archive/site/privkey1.pem": ("certbot", False),
            "etc/ssh/ssh_host_rsa_key": ("sshd", True),
            "etc/nginx/site.key": (None, True),
        }
        for path in programs:
            self.put(path, clear_key())
        found = self.found("etc")
        self.assertEqual(
            {path: (key["program"], key["sealable"]) for path, key in found.items()}, programs
        )
        self.assertIn(b"OpenDKIM cannot use a sealed key", self.attempt("scan", "etc").stdout)

    def test_a_name_stays_text(self):
        self.put(os.fsdecode(b"tree/a\x1b[2J\n\xff"), clear_key())
        self.assertIn(rb"/a\x1b[2J\x0a\xff", self.attempt("scan", "tree").stdout)
        self.assertEqual(set(self.found("tree")), {"tree/a\x1b[2J\n\ufffd"})


class Accepting(ScanCase):
    def setUp(self):
        super().setUp()
        for name in ("tree/a b", "tree/old/one", "tree/[odd]"):
            self.put(name, pem_key("P-256"))

    def test_the_scan_fails_until_each_key_is_sealed_or_accepted(self):
        os.symlink("tree/a b", "link")
        self.put("keys/accepted", f"{self.here}/link\n*/old\n".encode())
        found = self.found("tree")
        self.assertEqual({path for path in found if not found[path]["accepted"]}, {"tree/[odd]"})
        self.succeed("import", "--in-place", "tree/[odd]")
        self.assertEqual(len(self.scan("tree", status=0)["keys"]), 2)

    def test_the_list_as_people_save_it(self):
        lines = [
            "# Reviewed",
            "",
            f"  {self.here}/tree/a b  ",
            f"{self.here}/tree/[odd]",
            "*/o?d/*",
        ]
        for start, end in (("", "\n"), ("\ufeff", "\r\n"), ("", "\r")):
            self.write("list", (start + end.join(lines)).encode())
            self.scan("tree", "--accepted", "list", status=0)

    def test_bad_input(self):
        self.refuse("missing.*No such file", "scan", "tree", "missing")
        self.refuse("missing.*No such file", "scan", "tree", "--accepted", "missing")
        self.refuse("line 2", "scan", "--accepted", self.write("list", b"/a\ntree/a b\n"), "tree")
        self.refuse(
            "zero byte", "scan", "--accepted", self.write("list", "/a".encode("utf-16")), "tree"
        )


class Trees(ScanCase):
    def test_devices_pipes_and_loops_are_passed_over(self):
        self.put("tree/deep/er/key", clear_key())
        self.put("elsewhere/directory/key", clear_key())
        self.put("elsewhere/file", clear_key())
        self.put("unrelated", clear_key())
        os.mkfifo("tree/pipe")
        self.enterContext(socket.socket(socket.AF_UNIX)).bind("tree/socket")
        links = {
            "tree/self": "self",
            "tree/ping": "pong",
            "tree/pong": "ping",
            "tree/deep/up": "..",
            "tree/out": "..",
            "tree/root": "/",
            "tree/dangling": "nowhere",
            "tree/zero": "/dev/zero",
            "tree/proc": "/proc/self",
            "tree/status": "/proc/self/status",
            "tree/inner": "deep/er/key",
            "tree/to-file": "../elsewhere/file",
            "tree/to-file-again": "../elsewhere/file",
            "tree/to-directory": "../elsewhere/directory",
            "elsewhere/directory/back": "../../tree",
        }
        for link, target in links.items():
            os.symlink(target, link)
        expected = {"tree/deep/er/key", "elsewhere/directory/key", "elsewhere/file"}
        self.assertEqual(set(self.found("tree")), expected)
        self.assertEqual(set(self.found("tree/deep", "tree", "tree/inner", "tree/pipe")), expected)

    @needs_root
    def test_what_cannot_be_read_is_not_clean(self):
        self.put("tree/file", b"a", mode=0)
        os.mkdir("tree/directory", 0)
        self.assertEqual(self.scan("tree", under=UNPRIVILEGED)["unreadable"], 2)
        self.scan("tree", status=0)

    @needs_mounts
    def test_the_usual_places(self):
        places = ["etc/nginx/a", "home/ann/.ssh/b", "root/c.pem", "var/lib/dkms/mok.key"]
        for path in (*places, "etc/ssh/regrsa_rescue_key", "home/ann/project/fixture"):
            self.put(f"machine/{path}", pem_key("P-256"))
        os.makedirs("machine/opt")
        os.makedirs("machine/usr/local")
        binds = (
            "for at in home root opt var/lib usr/local etc; do mount --bind machine/$at /$at; done"
        )
        # The build may lie in one of those, so a copy runs.
        os.symlink(os.path.realpath(COMMAND), "command")
        library = re.search(r"/\S*libregrsa\S*", run("ldd", COMMAND).decode())[0]
        script = (
            f'cp -L command {library} bin; {binds}; shift; LD_LIBRARY_PATH=bin bin/command "$@"'
        )
        keys = self.scan(under=["unshare", "-rm", "sh", "-ec", script, "sh"])["keys"]
        self.assertEqual(
            {key["path"]: key["accepted"] for key in keys},
            {f"/{path}": "mok" in path for path in places} | {"/etc/ssh/regrsa_rescue_key": True},
        )

    def peak_kib(self, files):
        """Half of the files are in one directory, and the rest in directories of ten."""
        tree = Path(f"tree-{files}")
        self.put(tree / "key", pem_key("P-256"))
        for number in range(files):
            directory = tree / ("flat" if number % 2 else f"{number // 20000}/{number // 20}")
            if number < 2 or number % 20 == 0:
                directory.mkdir(parents=True)
            if number % 50_000 == 0:  # a file can have only so many names
                original = self.write(f"original-{files}-{number}", b"no key\n")
            os.link(original, directory / f"a-long-enough-name-{number}")
        # A child of this process would count this one's memory as its own.
        measure = ["time", "-q", "-f", "%M", "-o", "peak"]
        self.assertEqual(self.scan(tree, under=measure)["files"], files + 1)
        return int(Path("peak").read_text())

    def test_memory_stays_flat(self):
        many = count(20_000, 1_000_000)
        few_kib, many_kib = self.peak_kib(100), self.peak_kib(many)
        print(f"peak memory: {few_kib} KiB for 100 files, and {many_kib} KiB for {many}")
        self.assertLess(many_kib - few_kib, 1024)


class Secrets(ScanCase):
    def setUp(self):
        super().setUp()
        self.put("tree/key.pem", clear_key())
        self.put("tree/key.der", dearmour(clear_key()))
        self.put("tree/key.json", json.dumps([clear_key().decode()]).encode())
        self.put("tree/key.b64", base64.b64encode(dearmour(clear_key())))

    def test_none_is_printed(self):
        for options in ([], ["--json"]):
            done = self.attempt("scan", "tree", *options)
            self.assertEqual(done.stdout.count(b"/tree/key."), 4)
            self.assertNotRegex(done.stdout.decode() + done.stderr, r"[A-Za-z0-9+]{24}")

    def test_none_stays_in_the_page_cache(self):
        with open(self.write("tree/passphrase", b"secret"), "rb") as file:
            os.fsync(file.fileno())
        files = list(Path("tree").iterdir())
        self.assertEqual(list(filter(is_cached, files)), files)
        self.attempt("scan", "tree")
        if run("stat", "-fc", "%T", ".").strip() == b"tmpfs":
            self.skipTest("the temporary directory is in RAM; set TMPDIR")
        self.assertEqual(list(filter(is_cached, files)), [])

    def left_in(self, *command):
        """What a program holds of the key when its report meets a full pipe."""
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        os.write(writer, bytes(65536))
        tunables = {"GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=-1"}
        process = subprocess.Popen(command, stdout=writer, env=self.environment(tunables))
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        while not Path(f"/proc/{process.pid}/syscall").read_text().startswith("1 0x1 "):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        scanner = Scanner(clear_keys=["tree/key.pem"])
        for line in clear_key().splitlines()[8:-2]:  # those past the public half
            scanner.secrets += f"text base64 {line.hex()}\n"
        return set(scanner.scan_process(process.pid).counts())

    @needs_root
    def test_none_stays_in_memory(self):
        self.assertEqual(self.left_in(COMMAND, "scan", "tree"), set())
        holder = "import sys; kept = [open(name, 'rb').read() for name in sys.argv[1:]]; print()"
        control = self.left_in(sys.executable, "-c", holder, "tree/key.pem", "tree/key.der")
        self.assertLess({"p", "base64"}, control)


if __name__ == "__main__":
    unittest.main()
