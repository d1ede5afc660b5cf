# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Programs take a sealed key on a curve where they took a PEM key, and keep their ordinary keys."""

import subprocess
import unittest
from pathlib import Path

from curve_case import ECDSA, TYPES, assert_verifies
from load import plain_environment
from servers import Apache, Nginx
from site_case import MODULE, OPENSSL, REGRSA, SiteCase
from support import count, run


class Provider(SiteCase):
    def setUp(self):
        Path("message").write_bytes(b"message")

    def openssl(self, words, *more):
        return run(OPENSSL, *words.split(), *more, env=self.env)

    def assert_fails(self, cause, words):
        command = [OPENSSL, *words.split()]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(cause, done.stderr)
        self.assertNotIn("PRIVATE", done.stdout)

    def test_sign_and_verify(self):
        for name in TYPES:
            public = run("openssl", "pkey", "-pubout", "-in", f"{name}.pem")
            self.assertEqual(self.openssl(f"pkey -pubout -in {name}.sealed"), public)
            use = f"pkeyutl -rawin -in message -inkey {name}.sealed"
            self.openssl(f"{use} -sign -out sig")
            assert_verifies(name, Path("sig").read_bytes(), b"message", public)
            self.openssl(f"{use} -verify -sigfile sig")
            self.assert_fails("", f"{use} -verify -sigfile {name}.crt")

    def test_a_digest_must_be_of_the_named_hash(self):
        Path("digest").write_bytes(run("openssl", "sha384", "-binary", "message"))
        for name in ECDSA:
            sign = f"pkeyutl -sign -in digest -inkey {name}.sealed"
            public = run("openssl", "pkey", "-pubout", "-in", f"{name}.pem")
            for option in ("", "-pkeyopt digest:sha384"):
                signature = self.openssl(f"{sign} {option}")
                assert_verifies(name, signature, b"message", public, "sha384")
            self.assert_fails("wrong length", f"{sign} -pkeyopt digest:sha256")

    def test_requests_certificates_and_cms(self):
        for name in TYPES:
            self.openssl(f"req -new -key {name}.sealed -subj /CN=leaf -out request")
            issuer = f"-CA {name}.crt -CAkey {name}.sealed"
            self.openssl(f"x509 -req -in request {issuer} -out leaf")
            run("openssl", "verify", "-CAfile", f"{name}.crt", "leaf")
        self.openssl("cms -sign -in message -signer p256.crt -inkey p256.sealed -out signed")
        run("openssl", "cms", "-verify", "-in", "signed", "-CAfile", "p256.crt")
        self.assert_fails("", "x509 -req -in request -CA p256.crt -CAkey p384.sealed")

    def test_what_a_sealed_key_does_not_do(self):
        Path("peer").write_bytes(run("openssl", "pkey", "-pubout", "-in", "p256.pem"))
        for cause, words in (
            ("cannot be exported", "pkey -in p256.sealed"),
            ("cannot be exported", "pkey -in ed25519.sealed"),
            ("not supported", "pkeyutl -derive -inkey p256.sealed -peerkey peer"),
            ("not supported", "pkeyutl -decrypt -inkey p256.sealed -in message"),
            ("random nonces", "dgst -sign p256.sealed -sigopt nonce-type:1 message"),
            (
                "only plain Ed25519",
                "pkeyutl -rawin -in message -inkey ed25519.sealed -pkeyopt instance:Ed25519ph",
            ),
        ):
            with self.subTest(words):
                self.assert_fails(cause, words)

    def test_ordinary_keys_whatever_the_order_and_the_query(self):
        """From its second handshake on, a server generates a key after it has used a sealed one."""
        env = plain_environment() | {"REGRSA_BACKEND": "process", "REGRSA_VAULT": "vault"}
        env |= {"REGRSA_PASSPHRASE_FILE": "passphrase"}
        ours = ["-provider-path", MODULE.parent, "-provider", "regrsa"]
        default = ["-provider", "default"]
        for options in (
            ours + default,
            [*default, *ours, "-propquery", "?provider=regrsa"],
            [*ours, *default, "-propquery", "?fips=no"],
        ):
            for name in count(["p256"], ["p256", "ed25519", "rsa"]):
                with self.subTest(name, options=options):
                    client = self.keys[name]
                    demand = ["-Verify", "1", "-verify_return_error", "-CAfile", client.certificate]
                    port = self.s_server(name, *options, *demand, env=env)
                    credentials = ["-cert", client.certificate, "-key", client.pem]
                    for version in (3, 2, 2) if name != "rsa" else (3, 3):
                        self.handshake(port, name, version, *credentials)
            for algorithm in (["EC", "-pkeyopt", "group:P-384"], ["ED25519"]):
                run(OPENSSL, "genpkey", *options, "-algorithm", *algorithm, env=env)

    def test_servers_with_an_rsa_and_an_ecdsa_certificate(self):
        for kind in (Nginx, Apache):
            names = ("rsa", "p256", "ed25519")
            with self.subTest(kind.program), self.server(kind, names) as server:
                for name in names:
                    for version in (2, 3):
                        self.handshake(server.port, name, version)
                server.reload()
                self.handshake(server.port, "p256", 3)
                self.assertNotRegex(server.log.read_text(), r"[\[:](emerg|alert|crit|error)\]")

    def test_doctor(self):
        for name in TYPES:
            report = run(REGRSA, "doctor", "-k", f"{name}.sealed", *self.site.options, env=self.env)
            self.assertRegex(report, rb"ok .*through the provider")


if __name__ == "__main__":
    unittest.main()
