# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Programs sign through PKCS#11, with a key of every type in the directory."""

import os
import unittest
from pathlib import Path

from curve_case import ECDSA, GENERATION, TYPES, assert_verifies
from servers import free_port, is_listening
from support import count, run
from token_case import TokenCase, require

EXAMPLES = Path(__file__).parents[2] / "examples/pkcs11"
TOOL = 'pkcs11-tool --module "$M"'
slow = unittest.skipUnless(count(False, True), "it is slow to start; needs REGRSA_TEST_FULL=1")


class Token(TokenCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.keys = {name: cls.tokens.add(name, *words) for name, words in GENERATION.items()}
        Path("message").write_bytes(b"message")

    def public(self, name):
        return run("openssl", "pkey", "-pubout", "-in", self.keys[name].pem)

    def id_of(self, name):
        info = self.shell(f"""p11tool --provider "$M" --info 'pkcs11:object={name};type=public'""")
        return info.split("ID: ")[1].split()[0].replace(":", "")

    def assert_serves(self, name, command):
        port = free_port()
        stop = self.serve(command.format(port), lambda: is_listening(port))
        client = f"openssl s_client -connect 127.0.0.1:{port} -verify_return_error"
        for version in ("-tls1_2", "-tls1_3"):
            options = f"-sigalgs ECDSA+SHA256 -groups P-256 {version}"
            options += f" -CAfile {self.keys[name].certificate}"
            self.assertIn("Peer signature type: ECDSA", self.shell(f"{client} {options}"))
        stop()

    def test_opensc_with_each_ecdsa_mechanism(self):
        require("pkcs11-tool", "p11tool")
        Path("digest").write_bytes(run("openssl", "sha256", "-binary", "message"))
        hashes = ("sha1", "sha224", "sha256", "sha384", "sha512")
        uses = [(f"ECDSA-{digest.upper()} -i message", digest) for digest in hashes]
        for name in ECDSA:
            tool = f"{TOOL} --id {self.id_of(name)} --signature-format openssl"
            for use, digest in [*uses, ("ECDSA -i digest", "sha256")]:
                self.shell(f"{tool} --sign -m {use} -o sig")
                signature = Path("sig").read_bytes()
                assert_verifies(name, signature, b"message", self.public(name), digest)
            verify = f"{tool} --verify -m ECDSA --signature-file sig -i"
            self.assertIn("Signature is valid", self.shell(f"{verify} digest"))
            self.assertIn("Invalid signature", self.shell(f"{verify} message || true"))

    def test_opensc_with_ed25519_in_parts(self):
        require("pkcs11-tool", "p11tool")
        tool = f"{TOOL} --id {self.id_of('ed25519')} -m EDDSA"
        Path("long").write_bytes(bytes(range(256)) * 4096)
        theirs = ["openssl", "pkeyutl", "-sign", "-rawin", "-inkey", self.keys["ed25519"].pem]
        for message in ("message", "long"):
            self.shell(f"{tool} --sign -i {message} -o sig")
            self.assertEqual(Path("sig").read_bytes(), run(*theirs, "-in", message))
        verify = f"{tool} --verify --signature-file sig -i"
        self.assertIn("Signature is valid", self.shell(f"{verify} long"))
        self.assertIn("Invalid signature", self.shell(f"{verify} message || true"))

    def test_a_mechanism_takes_only_its_own_type_of_key(self):
        require("pkcs11-tool", "p11tool")
        for name, mechanism in (("p256", "RSA-PKCS"), ("ed25519", "ECDSA"), ("web", "EDDSA")):
            sign = f"! {TOOL} --sign --id {self.id_of(name)} -m {mechanism} -i message"
            self.assertIn("CKR_KEY_TYPE_INCONSISTENT", self.shell(sign))

    def test_gnutls(self):
        require("p11tool")
        for name in (*TYPES, "web"):
            output = self.shell(
                f'p11tool --provider "$M" --hash sha512 --test-sign pkcs11:object={name}'
            )
            self.assertIn("against public key in the token... ok", output)

    def test_an_ssh_certificate_authority(self):
        require("ssh-keygen")
        self.shell("ssh-keygen -q -t ed25519 -N '' -f guest")
        for name in (*ECDSA, "web"):
            listing = self.shell(
                f"""regrsa pubkey --format ssh {name} > ca.pub
                ssh-keygen -s ca.pub -D "$M" -I guest guest.pub
                ssh-keygen -L -f guest-cert.pub"""
            )
            self.assertIn(self.shell("ssh-keygen -l -f ca.pub").split()[1], listing)

    def test_knot(self):
        require("kzonesign", "keymgr", "p11tool")
        algorithms = {"p256": "ecdsap256sha256", "p384": "ecdsap384sha384", "ed25519": "ed25519"}
        for name, algorithm in algorithms.items():
            zone = Path(name).resolve() / "zone"
            zone.parent.mkdir()
            zone.write_text(
                "@ 60 SOA ns me 1 7200 3600 1209600 60\n@ 60 NS ns\nns 60 A 192.0.2.1\n"
            )
            zone.with_name("conf").write_text(
                f"database:\n  storage: {zone.parent}\n"
                "keystore:\n- id: regrsa\n  backend: pkcs11\n"
                f'  config: "pkcs11:token=regrsa;pin-value=any {self.env["M"]}"\n'
                "policy:\n- id: sealed\n  keystore: regrsa\n  manual: on\n"
                f"  algorithm: {algorithm}\n"
                f"zone:\n- domain: example.org\n  file: {zone}\n"
                "  dnssec-signing: on\n  dnssec-policy: sealed\n"
            )
            self.shell(
                f"""cd {name}
                keymgr -c conf example.org import-pkcs11 {self.id_of(name)} ksk=yes zsk=yes \\
                    algorithm={algorithm}
                kzonesign -c conf example.org
                kzonecheck --dnssec on -o example.org zone"""
            )
            self.assertRegex(zone.read_text(), rf"RRSIG\s+A {13 + TYPES.index(name)} ")

    @slow
    def test_java(self):
        require("keytool")
        Path("java.cfg").write_text(f"name = t\nlibrary = {self.env['M']}\nslotListIndex = 0\n")
        store = "-keystore NONE -storetype PKCS11 -addprovider SunPKCS11 -providerArg java.cfg"
        for name in (*ECDSA, "web"):
            request = f"keytool {store} -storepass any -certreq -alias {name}"
            self.assertIn("verify OK", self.shell(f"{request} | openssl req -verify -noout"))
        java = "java -Djava.net.preferIPv4Stack=true"
        # The default key manager reads every key, the Ed25519 one included if it is shown.
        example = (EXAMPLES / "TlsServer.java").read_text()
        self.assertIn('"PKIX"', example)
        Path("TlsServer.java").write_text(example.replace('"PKIX"', '"SunX509"'))
        self.assert_serves("p256", f"{java} TlsServer.java java.cfg {{}}")

    @slow
    def test_go(self):
        require("go", "/usr/share/gocode/src/github.com/ThalesIgnite/crypto11")
        cache = os.environ.get("GOCACHE", Path.home() / ".cache/go-build")
        settings = f"GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE={cache}"
        self.shell(f"{settings} go build -o tls_server {EXAMPLES}/tls_server.go")
        self.assert_serves("p256", './tls_server "$M" p256 {}')


if __name__ == "__main__":
    unittest.main()
