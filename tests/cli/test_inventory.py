# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""list and show tell the truth about each key, with no vault and no passphrase."""

import hashlib
import json
import os
import re
import unittest
from pathlib import Path

from command_case import CommandCase, clear_key
from support import run

CA_CONFIG = b"""[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
default_md = sha256
unique_subject = no
policy = any
[any]
commonName = supplied
"""


class Inventory(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()
        os.mkdir("keys")
        self.vault_id = json.loads(self.succeed("status", "--json").stdout)["vault_id"]
        self.sealed = Path("key.sealed").read_bytes()
        der = run("openssl", "pkey", "-pubout", "-outform", "DER", stdin=clear_key())
        self.fingerprint = hashlib.sha256(der).hexdigest()

    def certificate(self, expires, key="key.pem", name="web"):
        for path, content in (("ca.cnf", CA_CONFIG), ("index", b""), ("serial", b"01\n")):
            self.write(path, content)
        request = ["-new", "-utf8", "-key", key, "-subj", f"/CN={name}", "-out", "request"]
        run("openssl", "req", *request)
        dates = ["-startdate", "20000101000000Z", "-enddate", expires]
        signing = ["-batch", "-notext", "-selfsign", "-keyfile", key, "-in", "request"]
        return run("openssl", "ca", "-config", "ca.cnf", *signing, *dates)

    def ask(self, *arguments):
        env = {"REGRSA_KEYS": "keys", "REGRSA_VAULT": "absent", "REGRSA_PASSPHRASE_FILE": None}
        return self.succeed(*arguments, env=env)

    def facts(self, *arguments):
        return json.loads(self.ask(*arguments, "--json").stdout)

    def test_every_fact_of_a_key(self):
        self.write("keys/web.key", self.sealed)
        self.write("keys/web.crt", self.certificate("20991231235958Z", name="café"))
        facts = self.facts("show", "web")
        self.assertEqual(self.facts("list")["keys"], [facts])
        self.assertEqual(self.facts("show", "keys/web.key"), facts)
        uri = facts.pop("uri")
        self.assertRegex(uri, "^pkcs11:.*token=regrsa.*object=web")
        self.assertEqual(
            facts,
            {
                "name": "web",
                "path": str(Path("keys/web.key").resolve()),
                "type": "rsa",
                "bits": 2048,
                "fingerprint": self.fingerprint,
                "vault_id": self.vault_id,
                "restrictions": None,
                "certificate": {
                    "subject": "CN=café",
                    "issuer": "CN=café",
                    "expires": "2099-12-31T23:59:58Z",
                    "expired": False,
                    "matches": True,
                    "chain_length": 1,
                },
                "certificate_error": None,
            },
        )
        plain = self.ask("show", "web").stdout.decode()
        for fact in (uri, "2048 bits", self.fingerprint, self.vault_id, "CN=café", "2099-12-31"):
            self.assertIn(fact, plain)

    def test_the_table_and_a_broken_file_that_hides_no_other(self):
        other = self.write("other.pem", clear_key(1024))
        certificates = {
            "bare": None,
            "fine": self.certificate("20991231000000Z"),
            "garbled": b"no certificate",
            "old": self.certificate("20010203000000Z"),
            "wrong": self.certificate("20991231000000Z", other),
        }
        for name, certificate in certificates.items():
            self.write(f"keys/{name}.key", self.sealed)
            if certificate:
                self.write(f"keys/{name}.crt", certificate)
        self.write("keys/cut.key", self.sealed[:-40])
        os.mkfifo("keys/pipe.key")

        done = self.ask("list")
        heading, *rows = (re.split("  +", line) for line in done.stdout.decode().splitlines())
        self.assertEqual(
            heading, ["TYPE", "BITS", "FINGERPRINT", "VAULT", "EXPIRES", "CERTIFICATE", "NAME"]
        )
        key = ["rsa", "2048", self.fingerprint[:16], self.vault_id[:8]]
        self.assertEqual(
            rows,
            [
                [*key, "-", "none", "bare"],
                [*key, "2099-12-31", "matches", "fine"],
                [*key, "-", "unreadable", "garbled"],
                [*key, "2001-02-03", "matches, expired", "old"],
                [*key, "2099-12-31", "does not match", "wrong"],
            ],
        )
        self.assertRegex(done.stderr, '"cut".*truncated.*\n.*garbled.crt.*\n.*"pipe"')
        listed = self.facts("list")
        self.assertEqual([key["name"] for key in listed["keys"]], list(certificates))
        self.assertEqual([error["name"] for error in listed["errors"]], ["cut", "pipe"])
        self.refuse("truncated", "show", "cut", "--keys", "keys")

    def test_restrictions(self):
        limits = {"md": "sha384", "mgf1_md": "sha512", "saltlen": 24}
        options = [f"-pkeyopt=rsa_pss_keygen_{name}:{value}" for name, value in limits.items()]
        for name, chosen in (("bound", options), ("free", [])):
            making = ["-algorithm=RSA-PSS", "-pkeyopt=rsa_keygen_bits:1024", *chosen]
            pem = run("openssl", "genpkey", *making)
            self.succeed("import", "-", "-o", f"keys/{name}.key", stdin=pem)
        bound, free = (list(key["restrictions"].values()) for key in self.facts("list")["keys"])
        self.assertEqual(bound, ["pss", "sha384", "sha512", 24])
        self.assertEqual(free, ["pss", None, None, None])
        self.assertRegex(self.ask("show", "bound").stdout, b"PSS .*sha384.*sha512.* 24 bytes")

    def test_a_file_outside_the_directory_has_no_name_and_no_uri(self):
        for directory in ("keys", "absent"):
            facts = self.facts("show", "key.sealed", "--keys", directory)
            self.assertEqual((facts["name"], facts["uri"], facts["bits"]), (None, None, 2048))

    def test_names_stay_text(self):
        name = "a\x1b[2J\n\u202e"
        self.write(f"keys/{name}\udcff.key", self.sealed)
        self.write(f"keys/{name}\udcff.crt", self.certificate("20991231000000Z", name="b\u202e"))
        self.write(f"keys/{name}.key", b"broken")
        for arguments in (["list"], ["list", "--json"], ["show", name + "\udcff"]):
            done = self.ask(*arguments)
            self.assertNotRegex(done.stdout.decode() + done.stderr, "[\x1b\u202e]")
        self.assertEqual(len(self.ask("list").stdout.splitlines()), 2)
        self.assertEqual(self.facts("list")["keys"][0]["name"], name + "\ufffd")

    def test_nothing_to_show(self):
        self.assertEqual(self.facts("list"), {"directory": "keys", "keys": [], "errors": []})
        self.assertIn("NAME.key", self.ask("list").stderr)
        self.refuse("No such file", "list", "--keys", "absent")
        self.refuse('"web"', "show", "web", "--keys", "keys")
        self.refuse("No such file", "show", "./web")


if __name__ == "__main__":
    unittest.main()
