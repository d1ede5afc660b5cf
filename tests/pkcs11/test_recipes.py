# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Runs the recipes of docs/pkcs11.md as they are written, but for ports and the key directory."""

import os
import re
import shutil
import socket
import subprocess
import unittest
from functools import cache
from pathlib import Path

from deployment import run
from servers import free_port
from support import count
from token_case import LIBP11, REGRSA, TokenCase, require
from tokens import Tokens

ROOT = Path(__file__).resolve().parents[2]
NOBODY = 65534
TESTS = ROOT / "tests/pkcs11"


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Recipes(TokenCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name in ("host", "me", "ca", "zone"):
            cls.tokens.add(name, f"rsa:{count(1024, 2048)}")
            (cls.tokens.keys / f"{name}.crt").unlink()
        cls.shell(f"""
            openssl req -x509 -newkey ec -pkeyopt group:P-256 -noenc -keyout issuer.pem \
                -out issuer.crt -subj /CN=issuer -addext basicConstraints=critical,CA:TRUE
            openssl req -x509 -key {cls.web.pem} -subj /CN=localhost -CA issuer.crt \
                -CAkey issuer.pem -addext subjectAltName=DNS:localhost |
                cat - issuer.crt > {cls.tokens.keys}/web.crt""")
        Path("examples").symlink_to(ROOT / "examples")
        cls.ssh_port = free_port()
        cls.tls_port = free_port()
        cls.env["SSH_AUTH_SOCK"] = str(Path("agent.sock").resolve())
        cls.env["GOCACHE"] = os.environ.get("GOCACHE", os.path.expanduser("~/.cache/go-build"))

    @classmethod
    def recipe(cls, title):
        """The shell blocks under a heading."""
        guide = (ROOT / "docs/pkcs11.md").read_text()
        text = re.search(rf"(?ms)^### {title}\n.*?(?=^##)", guide)[0]
        text = text.replace("2222", str(cls.ssh_port)).replace("8443", str(cls.tls_port))
        return re.findall(
            "(?ms)^```sh\n(.*?)^```", text.replace("/etc/regrsa", str(cls.tokens.keys))
        )

    @classmethod
    @cache
    def start_agent(cls):
        require("ssh-agent")
        start, add = cls.recipe("ssh-agent")
        cls.serve(start, Path("agent.sock").exists)
        cls.shell(add, env=cls.env | {"SSH_ASKPASS": "true", "SSH_ASKPASS_REQUIRE": "force"})

    @classmethod
    @cache
    def log_in(cls):
        require("/usr/sbin/sshd")
        cls.start_agent()
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # its service makes this
        cls.serve(*cls.recipe("sshd"), lambda: accepts(cls.ssh_port))
        return cls.shell(*cls.recipe("ssh"))

    def start_tls_server(self, script):
        self.addCleanup(self.serve(script, lambda: accepts(self.tls_port)))

    def assert_handshakes(self, *options, chain=1):
        """TLS 1.3 signs with PSS, and TLS 1.2 is held to PKCS#1 v1.5."""
        client = f"openssl s_client -connect 127.0.0.1:{self.tls_port} -CAfile issuer.crt"
        for option in ("-tls1_3", "-tls1_2 -sigalgs RSA+SHA256", *options):
            with self.subTest(option):
                output = self.shell(f"{client} -verify_return_error -showcerts {option}")
                self.assertIn("Verify return code: 0 (ok)", output)
                self.assertNotIn("Cipher is (NONE)", output)
                self.assertEqual(output.count("BEGIN CERTIFICATE"), chain)

    def test_ssh_with_a_sealed_host_key_and_a_sealed_user_key(self):
        self.assertEqual(self.log_in(), "logged in\n")
        login = "ssh -F ssh_config -o IdentityAgent=none -o BatchMode=yes"
        self.assertEqual(self.shell(f'{login} -I "$M" demo echo direct'), "direct\n")
        self.assertIn("Permission denied", self.shell(f"! {login} demo true"), "the control")

    def test_ssh_certificate_authority(self):
        self.start_agent()
        without_agent = self.env | {"SSH_AUTH_SOCK": ""}
        output = self.shell(*self.recipe("An SSH certificate authority"), env=without_agent)
        fingerprint = self.shell("ssh-keygen -l -f ca.pub").split()[1]
        self.assertIn(f"Signing CA: RSA {fingerprint}", output)  # it verifies what it lists

    def test_ssh_keygen_lists_each_key_and_no_issuer(self):
        require("ssh-keygen")
        names = [line.split()[2] for line in self.shell('ssh-keygen -D "$M"').splitlines()]
        self.assertEqual(names, ["ca", "host", "me", "web", "zone"])

    def test_git(self):
        require("git")
        self.start_agent()
        self.assertIn('Good "git" signature for me@example.org', self.shell(*self.recipe("git")))

    def test_gnutls(self):
        require("gnutls-serv")
        self.start_tls_server(*self.recipe("GnuTLS"))
        self.assert_handshakes("-tls1_2 -cipher kRSA", chain=2)

    @unittest.skipUnless(count(False, True), "it is slow to start; needs REGRSA_TEST_FULL=1")
    def test_java(self):
        require("jarsigner")
        tools, server = self.recipe("Java")
        self.assertRegex(self.shell(tools), r"(?s)Alias name: web\n.*chain length: 2\n.*jar signed")
        self.assertIn("jar verified", self.shell("jarsigner -verify app.jar"))
        self.start_tls_server(server)
        self.assert_handshakes("-tls1_2 -cipher kRSA", chain=2)
        self.assertEqual(self.shell(f"java {TESTS}/Unwrap.java"), "true\n" * 4)

    @unittest.skipUnless(count(False, True), "it is slow to start; needs REGRSA_TEST_FULL=1")
    def test_java_gives_each_name_its_own_chain_after_a_ca_has_changed_its_key(self):
        require("keytool")
        tokens = Tokens(Path("rollover").resolve(), REGRSA)
        self.shell(
            f"""cd {tokens.directory}
            issue() {{
                openssl req -x509 -newkey rsa:2048 -noenc -keyout $1.pem -out $1.crt -subj /CN=$2 \\
                    -addext basicConstraints=CA:TRUE ${{3:+-CA $3.crt -CAkey $3.pem}}
            }}
            issue root root; issue old ca root; issue new ca root
            issue a a old; issue b b new; issue c c old
            for name in a b c; do regrsa import $name.pem -o keys/$name.key; done
            cat a.crt old.crt > keys/a.crt
            cat root.crt new.crt b.crt > keys/b.crt
            cat c.crt old.crt > keys/c.crt
            cp keys/b.key keys/b-backup.key
            cp keys/b.crt keys/b-backup.crt
            printf 'name = t\\nlibrary = %s\\nslotListIndex = 0\\n' "$M" > java.cfg
            J='-keystore NONE -storetype PKCS11 -addprovider SunPKCS11 -providerArg java.cfg'
            for name in a b b-backup c; do
                keytool $J -storepass any -certreq -alias $name | openssl req -verify -noout
                keytool $J -storepass any -list -rfc -alias $name > chain
                openssl verify -CAfile root.crt -untrusted chain chain
            done""",
            env=self.env | tokens.env | {"PATH": self.env["PATH"]},
        )

    @unittest.skipUnless(count(False, True), "it is slow to compile; needs REGRSA_TEST_FULL=1")
    def test_go(self):
        require("go", "/usr/share/gocode/src/github.com/ThalesIgnite/crypto11")
        build, server = self.recipe("Go")
        self.shell(build)
        self.start_tls_server(server)
        self.assert_handshakes()

    @unittest.skipUnless(count(False, True), "it downloads modules; needs REGRSA_TEST_FULL=1")
    def test_go_with_crypto11_v2_through_the_agent_and_no_pin(self):
        require("go")
        if int(re.search(r"go1\.(\d+)", self.shell("go version"))[1]) < 24:
            self.skipTest("crypto11 v2 needs Go 1.24")
        shutil.copytree(TESTS / "crypto11", "v2")
        example = (ROOT / "examples/pkcs11/tls_server.go").read_text()
        Path("v2/main.go").write_text(
            example.replace("ThalesIgnite/crypto11", "eclipse-keypont/crypto11/v2")
        )
        self.shell("cd v2 && go build", env=os.environ | {"GOCACHE": self.env["GOCACHE"]})

        agent = Path("regrsa.sock").resolve()
        self.addCleanup(self.serve(f"regrsa agent --socket {agent}", agent.exists))
        Path("go.conf").write_text(f"keys = {self.tokens.keys}\nsocket = {agent}\n")
        self.start_tls_server(f'env REGRSA_CONF=go.conf v2/tls_server "$M" web {self.tls_port}')
        self.assert_handshakes()

    def test_knot(self):
        require("kzonesign", "keymgr", "p11tool")
        self.shell(*self.recipe("Knot DNS"))
        zone = Path("example.org.zone")
        self.assertRegex(zone.read_text(), r"RRSIG\s+A 8 ")
        zone.write_text(zone.read_text().replace("192.0.2.1", "192.0.2.2"))
        self.assertIn("signature", self.shell("! kzonecheck --dnssec on example.org.zone"))

    def test_nss(self):
        require("certutil")
        self.shell(*self.recipe("NSS"))
        request = self.shell("openssl req -in request.pem -verify -noout -modulus")
        self.assertIn("verify OK", request)
        self.assertIn(
            run("openssl", "rsa", "-in", self.web.pem, "-noout", "-modulus").decode(), request
        )

    def test_opensc_and_libp11(self):
        require("pkcs11-tool", LIBP11)
        output = self.shell(*self.recipe("OpenSC and libp11"))
        for line in ("No errors", "SHA256-RSA-PKCS: OK", "RSA-PKCS-OAEP"):
            self.assertIn(line, output)
        self.assertNotIn("ERR", output)
        self.assertEqual(Path("signature").read_bytes(), self.openssl_signature(b"hello\n"))
        self.assertIn("verify OK", output)
        self.assertIn("CERTIFICATE REQUEST", Path("web.csr").read_text())

    @unittest.skipUnless(os.geteuid() == 0, "only root can run the client as another user")
    def test_a_client_that_can_read_neither_key_nor_vault_signs_over_ssh(self):
        require(LIBP11, "/usr/libexec/p11-kit/p11-kit-server")
        self.log_in()
        holder, tunnel, sign = self.recipe("Many machines, one key holder")
        self.serve(holder, Path("holder.sock").exists)
        self.serve(tunnel, Path("token.sock").exists)
        shutil.chown("token.sock", NOBODY)
        Path().chmod(0o755)

        env = {"PATH": os.defpath}
        stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "env": env}
        for secret in (self.tokens.vault, self.tokens.keys / "web.key"):
            self.assertIn("Permission denied", self.shell(f"! cat {secret}", **stranger))
        signature = self.shell(f"({sign}) | od -An -v -tx1", stderr=subprocess.PIPE, **stranger)
        self.assertEqual(bytes.fromhex(signature), self.openssl_signature(b"hello\n"))


if __name__ == "__main__":
    unittest.main()
