# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Each command takes each type of key."""

import hashlib
import json
import os
import unittest
from pathlib import Path

from command_case import CommandCase, armour, dearmour
from curve_case import ECDSA, MAX_MESSAGE, TYPES, assert_verifies, clear_key, public_key, seal_all
from support import Vault, count, run


class Commands(CommandCase):
    def setUp(self):
        super().setUp()
        self.sealed = seal_all(self.vault)
        self.write("message", b"message")

    def sign(self, key, *options, **more):
        return self.succeed("sign", "-k", key, *options, **more).stdout

    def certify(self, name, path):
        run("openssl", "req", "-x509", "-key", f"{name}.pem", "-subj", "/CN=x", "-out", path)

    def test_a_generated_key_signs_and_exports(self):
        for name in TYPES:
            publics = set()
            for path in (name, name.title().replace("P", "P-")):
                self.succeed("keygen", "--type", path, "-o", path)
                public = self.succeed("pubkey", path).stdout
                publics.add(public)
            self.assertEqual(len(publics), 2)
            assert_verifies(name, self.sign(path, "message"), b"message", public)
            exported = self.succeed("export", path, "--unencrypted").stdout
            checked = run("openssl", "pkey", "-check", "-pubout", stdin=exported)
            self.assertEqual(checked, b"Key is valid\n" + public)

    def test_ecdsa_takes_each_hash_and_a_digest(self):
        for name in ECDSA:
            for hash_name in ("sha1", "sha384", "sha512"):
                digest = hashlib.new(hash_name, b"message").digest()
                for options, given in (([], b"message"), (["--prehashed"], digest)):
                    made = self.sign(self.sealed[name], "--hash", hash_name, *options, stdin=given)
                    assert_verifies(name, made, b"message", digest=hash_name)

    def test_ed25519_is_openssls_up_to_its_limit(self):
        sign = ["sign", "-k", self.sealed["ed25519"]]
        for size in (1, 70_001, count(1 << 20, MAX_MESSAGE)):
            self.write("message", os.urandom(size))
            theirs = ["pkeyutl", "-sign", "-rawin", "-inkey", "ed25519.pem", "-in", "message"]
            self.assertEqual(self.succeed(*sign, "message").stdout, run("openssl", *theirs))
        Path("message").unlink()
        self.refuse("16 MiB", *sign, stdin=bytes(MAX_MESSAGE + 1), hint="checksums")

    def test_verify_takes_each_form_of_key(self):
        for name, sealed in self.sealed.items():
            self.write("sig", self.sign(sealed, "message"))
            self.write("pub", public_key(name))
            self.write("ssh", self.succeed("pubkey", sealed, "--format", "ssh").stdout)
            self.certify(name, "crt")
            for key in (sealed, "pub", "ssh", "crt"):
                verify = ["verify", "-k", key, "-s", "sig"]
                report = json.loads(self.succeed(*verify, "--json", "message").stdout)
                self.assertEqual((report["valid"], report["type"]), (True, name))
                self.refuse("not valid", *verify, stdin=b"another")
            self.write("sig", Path("sig").read_bytes() + b"\0")
            self.refuse("not valid: it (is not ECDSA's DER|does not have)", *verify, "message")

    def test_what_a_type_cannot_do(self):
        for cause, name, options in (
            ("--padding needs an RSA key", "p256", ["--padding", "pss"]),
            ("--hash needs an RSA or ECDSA key", "ed25519", ["--hash", "sha512"]),
            ("--prehashed needs an RSA or ECDSA key", "ed25519", ["--prehashed"]),
        ):
            self.refuse(cause, "sign", "-k", self.sealed[name], *options, status=2)
        self.refuse("p384 only signs", "decrypt", "-k", self.sealed["p384"], "message")
        keygen = ["keygen", "-o", "new", "--type"]
        self.refuse("--bits needs --type rsa", *keygen, "p256", "--bits", 2048, status=2)
        self.refuse("p521", *keygen, "p521", status=2)

    def test_an_altered_key_is_refused(self):
        for sealed in self.sealed.values():
            content = dearmour(sealed.read_bytes())
            for at in (12, 50, 70, len(content) - 20, len(content) - 1):
                altered = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
                self.write("altered", armour("REGRSA SEALED KEY", altered))
                self.refuse("altered", "sign", "-k", "altered", "message")

    def test_list_shows_types_and_matches_certificates(self):
        Path("keys").mkdir()
        for name, sealed in self.sealed.items():
            for copy, certified in ((name, name), (f"{name}-wrong", TYPES[TYPES.index(name) - 1])):
                self.write(f"keys/{copy}.key", sealed.read_bytes())
                self.certify(certified, f"keys/{copy}.crt")
        keys = json.loads(self.succeed("list", "--keys", "keys", "--json").stdout)["keys"]
        self.assertEqual(len(keys), 6)
        for key in keys:
            name = key["name"].removesuffix("-wrong")
            self.assertEqual((key["type"], key["bits"]), (name, 384 if name == "p384" else 256))
            self.assertEqual(key["certificate"]["matches"], name == key["name"])
            self.assertEqual(
                key["fingerprint"], hashlib.sha256(public_key(name, "DER")).hexdigest()
            )
        self.assertRegex(self.succeed("list", "--keys", "keys").stdout, rb"\np384 +384 ")
        self.assertRegex(self.succeed("show", self.sealed["ed25519"]).stdout, rb"type: +ed25519\n")

    def test_rewrap(self):
        with Vault() as other:
            new = ["--to", other.path, "--new-passphrase-file", other.passphrase_file]
            self.succeed("rewrap", *new, *self.sealed.values())
            for name, sealed in self.sealed.items():
                self.assertEqual(other.regrsa("export", sealed, "--unencrypted"), clear_key(name))
                assert_verifies(name, other.regrsa("sign", "-k", sealed, "message"), b"message")

    def test_speed(self):
        for name, sealed in self.sealed.items():
            for subject in (["--type", name], ["-k", sealed]):
                done = self.succeed("speed", *subject, "--seconds", 0.01, "--json")
                report = json.loads(done.stdout)
                self.assertEqual((report["type"], "ratio" in report), (name, "--type" in subject))


if __name__ == "__main__":
    unittest.main()
