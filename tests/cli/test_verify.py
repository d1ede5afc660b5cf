# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""verify accepts exactly the signatures that were made, whatever form the public key has."""

import hashlib
import itertools
import json
import re
import unittest
from pathlib import Path

from command_case import CommandCase, armour, as_people_save_it, clear_key
from support import run

MESSAGE = b"a message\n"
NO_VAULT = {"REGRSA_VAULT": "absent", "REGRSA_PASSPHRASE_FILE": None}
PSS = ["--padding", "pss"]


class Verify(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()
        self.write("message", MESSAGE)

    def sign(self, *options, key="key.sealed"):
        return self.write("sig", self.succeed("sign", "-k", key, "message", *options).stdout)

    def assert_valid(self, *options, key="key.pub", **streams):
        done = self.succeed("verify", "-k", key, "-s", "sig", *options, env=NO_VAULT, **streams)
        self.assertIn(b"is valid", done.stdout)

    def assert_invalid(self, *options, key="key.pub", **streams):
        self.refuse("is not valid", "verify", "-k", key, "-s", "sig", *options, **streams)

    def certificate(self):
        return run("openssl", "req", "-x509", "-key", "key.pem", "-subj", "/CN=test")

    def test_every_form_of_key(self):
        self.sign()
        certificate = self.certificate()
        forms = [Path("key.sealed").read_bytes(), certificate + Path("key.pem").read_bytes()]
        forms.append(self.succeed("pubkey", "key.sealed", "--format", "ssh").stdout)
        forms.append(b"no-pty " + forms[-1].rstrip() + b" a comment\r\n")
        forms.append(run("openssl", "x509", "-trustout", stdin=certificate))
        for form in (["-outform", "PEM"], ["-outform", "DER"]):
            forms.append(run("openssl", "pkey", "-pubout", *form, stdin=clear_key()))
            forms.append(run("openssl", "rsa", "-RSAPublicKey_out", *form, stdin=clear_key()))
            forms.append(run("openssl", "x509", *form, stdin=certificate))
        for content in forms:
            with self.subTest(content[:30]):
                self.assert_valid("message", key=self.write("key", content))
                self.assert_invalid(key="key", stdin=MESSAGE + b"!")

    def test_keys_as_people_save_them(self):
        self.sign()
        for name, content in as_people_save_it(Path("key.pub").read_bytes()).items():
            with self.subTest(name):
                self.assert_valid("message", key=self.write("key", content))

    def test_a_signature_verifies_only_under_its_own_scheme(self):
        schemes = (
            [],
            ["--hash", "sha1"],
            ["--hash", "sha3-384"],
            [*PSS, "--salt-length", "0"],
            [*PSS, "--salt-length", "digest"],
            [*PSS, "--salt-length", "max"],
            [*PSS, "--hash", "sha512-256", "--mgf1", "sha1"],
        )
        for signed in schemes:
            self.sign(*signed)
            for checked in schemes:
                with self.subTest(signed=signed, checked=checked):
                    check = self.assert_valid if signed == checked else self.assert_invalid
                    check("message", *checked)

    def test_signatures_by_openssl_with_any_salt(self):
        for salt in (0, 20, 222):
            options = ["-sigopt", "rsa_padding_mode:pss", "-sigopt", f"rsa_pss_saltlen:{salt}"]
            self.write("sig", run("openssl", "dgst", "-sign", "key.pem", *options, "message"))
            self.assert_valid("message", *PSS)

    def test_a_pss_key_brings_its_own_scheme_and_least_salt(self):
        limits = {"md": "sha384", "mgf1_md": "sha1", "saltlen": 24}
        options = [f"-pkeyopt=rsa_pss_keygen_{name}:{value}" for name, value in limits.items()]
        pem = run("openssl", "genpkey", "-algorithm=RSA-PSS", *options)
        self.succeed("import", "-", "-o", "pss", stdin=pem)
        for salt in (24, 25):
            self.sign("--salt-length", salt, key="pss")
            self.assert_valid("message", key="pss")
        self.refuse("restrictions", "verify", "-k", "pss", "-s", "sig", "--hash", "sha256")

        unrestricted = run("openssl", "rsa", "-traditional", stdin=pem).replace(b"RSA-PSS", b"RSA")
        self.succeed("import", "-", "-o", "plain", stdin=unrestricted)
        self.sign(*PSS, "--hash=sha384", "--mgf1=sha1", "--salt-length=23", key="plain")
        self.assert_invalid("message", key="pss")
        self.assert_invalid("message", "--salt-length=23", key="pss")

    def test_standard_input_and_a_digest(self):
        signature = Path(self.sign()).read_bytes()
        self.assert_valid(stdin=MESSAGE)
        self.assert_valid("--prehashed", stdin=hashlib.sha256(MESSAGE).digest())
        self.succeed("verify", "-k", "key.pub", "-s", "-", "message", stdin=signature)
        self.refuse("standard input", "verify", "-k", "key.pub", "-s", "-", status=2)

    def test_other_signatures(self):
        signature = Path(self.sign()).read_bytes()
        flipped = signature[:-1] + bytes([signature[-1] ^ 1])
        for content in (flipped, b"", signature[1:], signature + b"\n", b"\xff" * 256, bytes(256)):
            self.write("sig", content)
            self.assert_invalid("message")
        self.refuse("256 bytes", "verify", "-k", "key.pub", "-s", "/dev/zero", hint="binary")

    def test_json(self):
        command = ["verify", "-k", "key.sealed", "-s", self.sign(), "--json"]
        facts = {"valid": True, "type": "rsa", "bits": 2048, "padding": "pkcs1", "hash": "sha256"}
        self.assertEqual(json.loads(self.succeed(*command, stdin=MESSAGE).stdout), facts)
        done = self.attempt(*command)
        self.assertEqual((done.returncode, json.loads(done.stdout)), (1, facts | {"valid": False}))

    def issue(self, name, issuer):
        """Makes NAME.crt for NAME.pem."""
        request = ["req", "-x509", "-key", f"{name}.pem", "-subj", f"/CN={name}"]
        signer = ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.pem"] * (issuer != name)
        return Path(self.write(f"{name}.crt", run("openssl", *request, *signer))).read_bytes()

    def test_a_chain_in_any_order_stands_for_its_leaf(self):
        self.write("root.pem", run("openssl", "genpkey", "-algorithm", "ED25519"))
        self.write("ca.pem", clear_key(1024))
        chain = [self.issue("root", "root"), self.issue("ca", "root"), self.issue("key", "ca")]
        self.write("by issuer", run("openssl", "dgst", "-sign", "ca.pem", "message"))
        self.sign()
        ders = [run("openssl", "x509", "-outform", "DER", stdin=pem) for pem in chain]
        self.write("leaf", chain[2])
        pkcs7 = run("openssl", "crl2pkcs7", "-nocrl", "-certfile", "leaf")
        mixed = ([pkcs7, chain[1]], [ders[2], chain[1]])
        for order in (*itertools.permutations(chain), ders, *mixed):
            self.assert_valid("message", key=self.write("chain", b"".join(order)))
            self.refuse("not valid", "verify", "-k", "chain", "-s", "by issuer", "message")
        for leaf in (armour("CERTIFICATE", ders[2][:-9]), chain[2][2:]):
            self.write("chain", leaf + chain[1])
            self.refuse("damaged", "verify", "-k", "chain", "-s", "by issuer", "message")

    def test_several_keys_are_refused_and_commented_out_ones_do_not_count(self):
        self.sign()
        self.succeed("import", self.write("old.pem", clear_key(1024)), "-o", "old.sealed")
        forms = {
            name: [
                Path(f"{name}.sealed").read_bytes(),
                self.succeed("pubkey", f"{name}.sealed").stdout,
                self.succeed("pubkey", f"{name}.sealed", "--format=ssh").stdout,
                self.issue(name, name),
            ]
            for name in ("old", "key")
        }
        for old, new in zip(forms["old"], forms["key"], strict=True):
            self.refuse("several", "verify", "-k", self.write("k", old + new), "-s", "sig")
            for retired in (b"#" + old, re.sub(rb"(?m)^(?=.)", b"  # ", old)):
                self.assert_valid("message", key=self.write("k", retired + new))
        self.write("k", forms["old"][1] + forms["key"][3])
        self.refuse("several", "verify", "-k", "k", "-s", "sig")
        self.assert_valid("message", key=self.write("k", b"".join(forms["key"][1:])))

    def test_weak_keys(self):
        for bits, status, said in ((1023, 1, "1023 bits; the least is 1024"), (1024, 0, "weak")):
            self.write("weak.pub", run("openssl", "pkey", "-pubout", stdin=clear_key(bits)))
            self.write("weak.pem", clear_key(bits))
            self.write("sig", run("openssl", "dgst", "-sign", "weak.pem", "message"))
            done = self.attempt("verify", "-k", "weak.pub", "-s", "sig", "message")
            self.assertEqual(done.returncode, status)
            self.assertIn(said, done.stderr)
        der = run("openssl", "pkey", "-pubout", "-outform", "DER", stdin=clear_key())
        self.write("one", der[:-3] + b"\0\0\1")
        self.refuse("exponent is 1", "verify", "-k", "one", "-s", "sig")

    def test_other_kinds_of_key_are_named(self):
        run("ssh-keygen", "-q", "-t", "ecdsa", "-b", 521, "-N", "", "-f", "id")
        run("ssh-keygen", "-q", "-s", "id", "-I", "someone", "id.pub")
        for content, cause in (
            (Path("id.pub").read_bytes(), "P-521, not RSA"),
            (run("ssh-keygen", "-e", "-m", "PKCS8", "-f", "id.pub"), "secp521r1, not RSA"),
            (Path("id-cert.pub").read_bytes(), "SSH certificate"),
            (run("ssh-keygen", "-e", "-f", "id.pub"), "RFC 4716"),
            (b"ssh-dss AAAAB3NzaC1kc3M=", "DSA, not RSA"),
            (b"sk-ssh-ed25519@openssh.com AAAA", "FIDO"),
        ):
            self.refuse(cause, "verify", "-k", self.write("key", content), "-s", "message")

    def test_files_that_hold_no_rsa_public_key(self):
        ed448 = run("openssl", "genpkey", "-algorithm", "ED448")
        for content, cause in (
            (b"", "no public key"),
            (b"ssh-rsa AAAAB3NzaC1yc2EA////", "no public key"),
            (clear_key(), "private key that is not sealed"),
            (run("openssl", "pkey", "-pubout", stdin=ed448), "ED448, not RSA"),
            (self.certificate()[:-40], "truncated"),
            (Path("key.sealed").read_bytes()[:-40], "truncated"),
            (bytes((1 << 20) + 1), "1 MiB"),
        ):
            self.refuse(cause, "verify", "-k", self.write("key", content), "-s", "message")


if __name__ == "__main__":
    unittest.main()
