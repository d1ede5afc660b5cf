# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A token library reads the same public key from "pubkey --format jwk" as OpenSSL has."""

import base64
import hashlib
import json
import unittest

from server_case import ServerCase, pem_key
from support import run

# Debian's Python has the library, whichever runs this test.
CHECK = """
import json, sys, jwt
from cryptography.hazmat.primitives import serialization as form
key = jwt.PyJWK(json.load(sys.stdin)).key
print(key.public_bytes(form.Encoding.PEM, form.PublicFormat.SubjectPublicKeyInfo).decode(), end="")
"""
MEMBERS = {"rsa": "e kty n", "P-256": "crv kty x y", "P-384": "crv kty x y", "ED25519": "crv kty x"}
# RFC 8037, appendix A.
SEED = "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"
PUBLISHED = {
    "kty": "OKP",
    "crv": "Ed25519",
    "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo",
    "kid": "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k",
}


class Jwk(ServerCase):
    def jwk_of(self, key):
        self.succeed("import", self.write("clear", key), "-fo", "sealed")
        return self.succeed("pubkey", "sealed", "--format", "jwk").stdout

    def test_every_type(self):
        for kind, members in MEMBERS.items():
            text = self.jwk_of(pem_key(kind))
            public = run("openssl", "pkey", "-pubout", stdin=pem_key(kind))
            self.assertEqual(run("/usr/bin/python3", "-c", CHECK, stdin=text), public)

            jwk = json.loads(text)
            kid = jwk.pop("kid")
            self.assertEqual(sorted(jwk), members.split())
            digest = hashlib.sha256(
                json.dumps(jwk, sort_keys=True, separators=",:").encode()
            ).digest()
            self.assertEqual(kid + "=", base64.urlsafe_b64encode(digest).decode())

    def test_the_published_example(self):
        key = bytes.fromhex("302e020100300506032b657004220420" + SEED)
        self.assertEqual(json.loads(self.jwk_of(key)), PUBLISHED)


if __name__ == "__main__":
    unittest.main()
