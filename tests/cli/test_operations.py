# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Each command's result, checked by OpenSSL and OpenSSH."""

import hashlib
import json
import os
import resource
import socket
import subprocess
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, as_people_save_it, clear_key, dearmour
from support import count, run

MESSAGE = b"\0binary\r\nmessage\xff"
SHA2 = ["sha224", "sha256", "sha384", "sha512", "sha512-224", "sha512-256"]
HASHES = ["sha1", *SHA2, "sha3-224", "sha3-256", "sha3-384", "sha3-512"]
SIGN = ["sign", "-k", "key.sealed"]
DECRYPT = ["decrypt", "-k", "key.sealed"]


def encrypt(message, **settings):
    options = [f"-pkeyopt=rsa_{name}:{value}" for name, value in settings.items()]
    return run("openssl", "pkeyutl", "-encrypt", "-inkey=key.pem", *options, stdin=message)


def openssl_signature(digest="sha256", message=MESSAGE):
    return run("openssl", "dgst", f"-{digest}", "-sign", "key.pem", stdin=message)


class Operations(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()

    def output(self, *arguments, stdin=MESSAGE, **options):
        return self.succeed(*arguments, stdin=stdin, **options).stdout

    def test_pkcs1_signatures_equal_openssls(self):
        self.assertEqual(self.output(*SIGN), openssl_signature())
        for name in HASHES:
            self.assertEqual(self.output(*SIGN, "--hash", name), openssl_signature(name))
        for size in (0, 65535, 65536, 65537):
            expected = openssl_signature(message=bytes(size))
            self.assertEqual(self.output(*SIGN, self.write("m", bytes(size))), expected)

    def test_a_digest_is_signed_as_its_message_is(self):
        digest = hashlib.sha512(MESSAGE).digest()
        signature = self.output(*SIGN, "--prehashed", "--hash", "SHA-512", stdin=digest)
        self.assertEqual(signature, openssl_signature("sha512"))

    def test_pss(self):
        for options, salt, mgf1 in (
            ([], 32, "sha256"),
            (["--salt-length", 0], 0, "sha256"),
            (["--salt-length", "digest"], 32, "sha256"),
            (["--salt-length", "max", "--mgf1", "sha1"], 222, "sha1"),
        ):
            signature = self.output(*SIGN, "--padding", "pss", *options)
            settings = ["padding_mode:pss", f"pss_saltlen:{salt}", f"mgf1_md:{mgf1}"]
            self.assert_verifies(signature, MESSAGE, *(f"-sigopt=rsa_{s}" for s in settings))

    def test_sign_streams_more_than_its_memory_holds(self):
        limit = 64 << 20
        with open("large", "wb") as large:
            large.truncate(count(2 * limit, 5 << 30))
        signature = self.output(
            *SIGN,
            "large",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
        )
        self.assertEqual(signature, run("openssl", "dgst", "-sha256", "-sign", "key.pem", "large"))

    def test_decryption(self):
        oaep = {"padding_mode": "oaep", "oaep_md": "sha256"}
        for options, settings in (
            ([], oaep),
            (["--label", ""], oaep),
            (["--hash", "sha1"], {"padding_mode": "oaep"}),
            (
                ["--mgf1", "sha1", "--label", "00Ff"],
                oaep | {"mgf1_md": "sha1", "oaep_label": "00ff"},
            ),
            (["--padding", "pkcs1"], {}),
        ):
            ciphertext = encrypt(MESSAGE, **settings)
            self.assertEqual(self.output(*DECRYPT, *options, stdin=ciphertext), MESSAGE)
        block = MESSAGE.rjust(256, b"\0")
        self.write("raw", encrypt(block, padding_mode="none"))
        self.assertEqual(self.output(*DECRYPT, "--padding", "none", "raw"), block)

    def test_every_oaep_failure_says_the_same(self):
        good = encrypt(MESSAGE, padding_mode="oaep", oaep_md="sha256")
        for options, ciphertext in (
            (["--label", "01"], good),
            (["--hash", "sha1"], good),
            ([], encrypt(MESSAGE)),
            ([], bytes(256)),
        ):
            done = self.refuse("", *DECRYPT, "-o", "out", *options, stdin=ciphertext)
            self.assertEqual(done.stderr, "regrsa: decryption failed\n")

    def test_bad_pkcs1_padding_is_rejected_silently(self):
        ciphertext = encrypt(b"\0\3" + bytes(254), padding_mode="none")
        first = self.succeed(*DECRYPT, "--padding", "pkcs1", stdin=ciphertext)
        self.assertEqual(first.stderr, "")
        self.assertEqual(self.output(*DECRYPT, "--padding=pkcs1", stdin=ciphertext), first.stdout)

    def test_pubkey_needs_no_vault(self):
        self.vault.path.unlink()
        pem = Path("key.pub").read_bytes()
        self.assertEqual(self.output("pubkey", "key.sealed"), pem)
        self.assertEqual(self.output("pubkey", "key.sealed", "--format", "der"), dearmour(pem))
        ssh = run("ssh-keygen", "-i", "-m", "PKCS8", "-f", "key.pub")
        self.assertEqual(self.output("pubkey", "key.sealed", "--format", "ssh"), ssh)

    def test_keygen(self):
        for bits in count([None, 1026], [None, 1024, 1026, 2046, 2050, 3072, 4094, 4096]):
            self.succeed("keygen", "-fo", "new", *(["--bits", bits] if bits else []))
            pem = self.output("export", "new", "--unencrypted")
            text = run("openssl", "pkey", "-check", "-text", stdin=pem).decode()
            self.assertIn(f"({bits or 2048} bit, 2 primes)", text)
            self.succeed("pubkey", "new", "-fo", "new.pub")
            self.assert_verifies(self.output("sign", "-k", "new"), MESSAGE, public="new.pub")

    def test_export_is_encrypted_unless_told_otherwise(self):
        self.refuse("exported key's passphrase", "export", "key.sealed", hint="--export-passphrase")
        chosen = ["--export-passphrase-file", self.write("chosen", b"for export\n")]
        self.succeed("export", "key.sealed", "-o", "out", *chosen)
        self.assertIn(b"BEGIN ENCRYPTED PRIVATE KEY", Path("out").read_bytes())
        self.assertEqual(run("openssl", "pkey", "-in=out", "-passin=file:chosen"), clear_key())
        self.succeed("import", "out", "-o", "key.sealed", "-f", "--key-passphrase-file", "chosen")
        self.assertEqual(self.output(*SIGN), openssl_signature())

        clear = self.succeed("export", "key.sealed", "--unencrypted")
        self.assertEqual(clear.stdout, clear_key())
        self.assertIn("in clear", clear.stderr)

    def test_sealed_keys_and_vaults_as_people_save_them(self):
        expected = openssl_signature()
        keys = as_people_save_it(Path("key.sealed").read_bytes())
        for name, vault in as_people_save_it(self.vault.path.read_bytes()).items():
            with self.subTest(name):
                self.write("key.sealed", keys[name])
                self.write(self.vault.path, vault)
                self.assertEqual(self.output(*SIGN), expected)

    def test_passphrase_files_as_people_save_them(self):
        self.write("message", MESSAGE)
        expected, passphrase = openssl_signature(), self.vault.passphrase
        for content in (b"%s", b"%s\n", b"%s\r\n", b"\xef\xbb\xbf%s\r\n"):
            for path in (self.write("saved", content % passphrase), "-", "/dev/stdin"):
                with self.subTest(content, path=path):
                    arguments = [*SIGN, "message", "--passphrase-file", path]
                    self.assertEqual(self.output(*arguments, stdin=content % passphrase), expected)
        piped = {"stdin": passphrase, "env": {"REGRSA_PASSPHRASE_FILE": "-"}}
        self.assertEqual(self.output(*SIGN, "message", **piped), expected)

    def test_a_passphrase_on_a_socket_as_systemd_gives_it(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(self.vault.passphrase + b"\n")
            ours.shutdown(socket.SHUT_WR)
            command = [COMMAND, *SIGN, "key.pub", "-o", "sig", "--passphrase-file", "/dev/stdin"]
            subprocess.run(command, stdin=theirs, env=self.vault.env, check=True, timeout=300)
        self.assert_verifies(Path("sig").read_bytes(), Path("key.pub").read_bytes())

    def test_options_beat_the_environment_before_or_after_the_command(self):
        wrong = {
            f"REGRSA_{name}": "x" for name in ("VAULT", "PASSPHRASE_FILE", "BACKEND", "ENGINE")
        }
        right = ["--vault", self.vault.path, "--passphrase-file", self.vault.passphrase_file]
        right += ["--backend=process", "--engine=mulx"]
        self.assertEqual(self.output(*SIGN, *right, env=wrong), openssl_signature())
        self.assertEqual(self.output(*right, *SIGN, env=wrong), openssl_signature())

    def test_status(self):
        no_passphrase = {"REGRSA_PASSPHRASE_FILE": None}
        status = json.loads(self.output("status", "--json", "--engine=mulx", env=no_passphrase))
        vault_id = dearmour(self.vault.path.read_bytes())[32:48].hex()
        expected = {"backend": "process", "engine": "mulx", "vault_id": vault_id, "locked": True}
        self.assertEqual(status, status | expected)
        self.assertRegex(self.output("status").decode(), f"(?s)backend: +process.*{vault_id}")

        status = json.loads(self.output("status", "--json", "--vault", "absent"))
        self.assertIsNone(status["vault_id"])
        self.assertIn("No such file", status["vault_error"])

    def test_speed_with_a_key(self):
        options = ["--seconds", 0.05, "--threads", 3, "--json"]
        result = json.loads(self.output("speed", "-k", "key.sealed", *options))
        self.assertEqual((result["bits"], result["threads"]), (2048, 3))
        self.assertGreaterEqual(result["signatures"], 3)
        self.assertGreaterEqual(result["seconds"], 0.05)
        rate = result["signatures"] / result["seconds"]
        self.assertAlmostEqual(result["signatures_per_second"] / rate, 1, places=3)
        self.assertNotIn("ratio", result)

    def test_speed_without_a_key_needs_no_vault_and_leaves_nothing(self):
        os.mkdir("scratch")
        env = {"TMPDIR": "scratch", "REGRSA_VAULT": "absent", "REGRSA_PASSPHRASE_FILE": "absent"}
        speed = ["speed", "--bits", 1024, "--seconds", 0.05, "--threads", 2]
        result = json.loads(self.output(*speed, "--json", env=env))
        self.assertEqual(result["bits"], 1024)
        self.assertGreater(result["ratio"], 0)
        self.assertRegex(self.output(*speed, env=env), rb"regrsa +\d.*\nOpenSSL +\d.*\nratio +\d")
        self.assertEqual(os.listdir("scratch"), [])


if __name__ == "__main__":
    unittest.main()
