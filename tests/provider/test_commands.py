# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The openssl command uses a sealed key, and what it makes is checked without regrsa."""

import os
import subprocess
import unittest
from pathlib import Path

from deployment import run
from fixture import CLIENT, MODULE, OPENSSL, DeploymentTest, attempt, with_conf
from load import TLS_1_2_KEY_EXCHANGE, TLS_1_2_PKCS1, TLS_1_2_PSS, TLS_1_3, Load, plain_environment
from servers import CIPHERS, free_port, is_listening, wait_until

MESSAGE = b"Attack at dawn.\r\n"
PSS = "-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest"
IS_CA = "-addext basicConstraints=CA:TRUE"
DATES = "-startdate 20240101000000Z -enddate 20900101000000Z"
CA_CONF = """
[ca]
default_ca = ours
[ours]
database = index
new_certs_dir = .
rand_serial = yes
unique_subject = no
default_md = default
default_crl_days = 1
policy = anything
[anything]
commonName = supplied
"""


class Commands(DeploymentTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        restrictions = ["rsa_pss_keygen_md:sha256", "rsa_pss_keygen_mgf1_md:sha256"]
        restrictions += ["rsa_pss_keygen_saltlen:32"]
        options = [word for option in restrictions for word in ("-pkeyopt", option)]
        cls.pss_key = cls.site.identity("pss", "rsa-pss", *options)
        cls.site.identity("stranger")
        Path("message").write_bytes(MESSAGE)
        Path("public").write_bytes(run(OPENSSL, "pkey", "-in", cls.key.pem, "-pubout"))
        request = "req -new -key stranger.pem -subj /CN=leaf -out leaf.csr"
        run(OPENSSL, *request.split())

    def assert_as_with_pem(self, words):
        """The output does not depend on which form of the key replaces KEY."""
        self.assertEqual(
            self.openssl(words.replace("KEY", "localhost.sealed")),
            self.plain_openssl(words.replace("KEY", "localhost.pem")),
        )

    def test_a_key_that_is_commented_out_is_passed_over(self):
        old = Path(self.pss_key.sealed).read_text()
        for retired in ("#" + old, "".join(f"# {line}\n" for line in old.splitlines())):
            Path("both").write_text(retired + Path(self.key.sealed).read_text())
            self.assertEqual(self.openssl("pkey -pubout -in both"), Path("public").read_bytes())

    def test_decapsulation_refuses_ciphertexts_whose_secret_is_known(self):
        if "-decap" not in attempt(OPENSSL, "pkeyutl", "-help")[1]:
            self.skipTest("needs the command of OpenSSL 3.5 or later")
        n = int(self.plain_openssl("rsa -noout -modulus -in", self.key.pem).split(b"=")[1], 16)
        words = "pkeyutl -decap -kemop RSASVE -in wrapped -secret secret -inkey"
        for value in (0, 1, 2, n - 2, n - 1, n):
            Path("wrapped").write_bytes(value.to_bytes((n.bit_length() + 7) // 8, "big"))
            command = [OPENSSL, *words.split(), self.key.sealed]
            if 1 < value < n - 1:
                run(*command, env=self.configured)
                self.assertEqual(pow(int.from_bytes(Path("secret").read_bytes()), 65537, n), value)
            else:
                self.assert_fails("out of range", *command, env=self.configured)

    def test_deterministic_output_is_that_of_the_pem_key(self):
        for words in (
            "pkey -in KEY -pubout",
            "pkey -in KEY -text_pub -noout",
            "req -new -key KEY -subj /CN=x",
            "req -new -key KEY -subj /CN=x -sha512",
            "req -new -key KEY -subj /CN=x -sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:0",
            "dgst -sign KEY message",
            "dgst -sha3-384 -sign KEY message",
            "pkeyutl -sign -inkey KEY -in message",
            "pkeyutl -sign -inkey KEY -rawin -digest sha384 -in message",
            "cms -sign -noattr -signer localhost.crt -inkey KEY -in message -outform der",
        ):
            with self.subTest(words):
                self.assert_as_with_pem(words)

    def test_req_and_x509(self):
        for name, options in (("localhost", ""), ("localhost", PSS), ("pss", "")):
            with self.subTest(name=name, options=options):
                key = f"{name}.sealed {options}"
                self.openssl(f"req -new -subj /CN=x -out made.csr -key {key}")
                self.plain_openssl("x509 -req -in made.csr -key stranger.pem")  # checks it
                self.openssl(f"req -x509 -subj /CN=root {IS_CA} -out root.crt -key {key}")
                self.openssl(f"x509 -req -in leaf.csr -out leaf.crt -CA root.crt -CAkey {key}")
                self.plain_openssl("verify -check_ss_sig -CAfile root.crt root.crt")
                self.plain_openssl("verify -CAfile root.crt leaf.crt")

    def test_ca(self):
        Path("index").touch()
        Path("ca.cnf").write_text(CA_CONF)
        self.openssl(f"req -x509 -subj /CN=ca {IS_CA} -out ca.crt -key localhost.sealed")
        ca = "ca -batch -config ca.cnf -cert ca.crt -keyfile localhost.sealed"
        self.openssl(f"{ca} {DATES} -in leaf.csr -out issued.crt")
        self.openssl(f"{ca} {PSS} -gencrl -out issued.crl")
        self.plain_openssl("verify -CAfile ca.crt -crl_check -CRLfile issued.crl issued.crt")

    def test_cms_signs_with_sha256_by_default(self):
        pss = "-keyopt rsa_padding_mode:pss"
        for name, options in (("localhost", ""), ("localhost", pss), ("pss", pss)):
            with self.subTest(name=name, options=options):
                signer = f"-signer {name}.crt -inkey {name}.sealed {options}"
                self.openssl(f"cms -sign -in message -out signed {signer}")
                self.assertIn('micalg="sha-256"', Path("signed").read_text())
                checked = self.plain_openssl(f"cms -verify -in signed -CAfile {name}.crt")
                self.assertEqual(checked, MESSAGE)

    def test_cms_decrypts(self):
        for options in ("", "-keyopt rsa_padding_mode:oaep -keyopt rsa_oaep_md:sha256"):
            with self.subTest(options):
                recipient = "-recip localhost.crt"
                self.plain_openssl(
                    f"cms -encrypt -aes256 -in message -out box {recipient} {options}"
                )
                opened = self.openssl(f"cms -decrypt -in box {recipient} -inkey localhost.sealed")
                self.assertEqual(opened, MESSAGE)

    def test_dgst_with_pss(self):
        for asked, length in (("20", 20), ("max", 222), ("digest", 32)):
            with self.subTest(asked):
                pss = (
                    "-sigopt rsa_padding_mode:pss -sigopt rsa_mgf1_md:sha1 -sigopt rsa_pss_saltlen"
                )
                self.openssl(f"dgst -sign localhost.sealed {pss}:{asked} -out sig message")
                self.plain_openssl(f"dgst -verify public {pss}:{length} -signature sig message")

    def test_pkeyutl_decrypts(self):
        oaep = "rsa_padding_mode:oaep rsa_oaep_md:sha256 rsa_mgf1_md:sha1 rsa_oaep_label:0102"
        for options in ("", "".join(f" -pkeyopt {option}" for option in oaep.split())):
            with self.subTest(options):
                self.plain_openssl(
                    f"pkeyutl -encrypt -pubin -inkey public -in message -out c{options}"
                )
                opened = self.openssl(f"pkeyutl -decrypt -inkey localhost.sealed -in c{options}")
                self.assertEqual(opened, MESSAGE)

    def serve(self, certificate, key, modes, env, *options):
        """What each handshake negotiates for the server's signature."""
        port = free_port()
        command = [OPENSSL, "s_server", "-quiet", "-www", "-accept", f"127.0.0.1:{port}"]
        command += ["-cipher", CIPHERS, "-cert", certificate, "-key", key, *options]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env) as server:
            try:
                wait_until(lambda: is_listening(port) or server.poll() is not None, "s_server")
                results = [Load(CLIENT, port, certificate, mode).finish() for mode in modes]
            finally:
                server.terminate()
        for result in results:
            self.assert_all_served(result)
        return [result.signature for result in results]

    def test_s_server(self):
        modes = [TLS_1_3, TLS_1_2_PSS, TLS_1_2_PKCS1, TLS_1_2_KEY_EXCHANGE]
        self.assertEqual(
            self.serve(self.key.certificate, self.key.sealed, modes, self.configured),
            ["RSASSA-PSS", "RSASSA-PSS", "rsaEncryption", "none"],
        )

    def test_s_server_in_async_jobs(self):
        modes = [TLS_1_3, TLS_1_2_KEY_EXCHANGE]
        self.serve(self.key.certificate, self.key.sealed, modes, self.configured, "-async")

    def test_s_server_with_a_pss_key(self):
        only = {"SignatureAlgorithms": "rsa_pss_pss_sha256"}
        modes = [TLS_1_3 | only, TLS_1_2_PSS | only]
        self.serve(self.pss_key.certificate, self.pss_key.sealed, modes, self.configured)

    def test_ordinary_keys_work_with_no_vault(self):
        env = with_conf(self.site.write_conf("empty.cnf", "--vault", "/nonexistent/vault"))
        ecdsa = {"MaxProtocol": "TLSv1.2"}
        for algorithm, modes in (
            ("RSA", [TLS_1_3, TLS_1_2_PKCS1, TLS_1_2_KEY_EXCHANGE]),
            ("RSA-PSS", [TLS_1_3]),
            ("EC -pkeyopt group:P-256", [TLS_1_3, ecdsa]),
        ):
            with self.subTest(algorithm):
                for words in (
                    f"genpkey -out plain.pem -algorithm {algorithm}",
                    "req -x509 -key plain.pem -subj /CN=plain -out plain.crt",
                    "verify -check_ss_sig -CAfile plain.crt plain.crt",
                    "pkcs12 -export -in plain.crt -inkey plain.pem -passout pass:x -out plain.p12",
                    "pkey -in plain.p12 -passin pass:x -outform der -out plain.der",
                    "dgst -sign plain.der -out sig message",
                    "dgst -prverify plain.pem -signature sig message",
                ):
                    run(OPENSSL, *words.split(), env=env)
                self.serve(Path("plain.crt"), "plain.pem", modes, env)

    def test_the_provider_may_be_named_on_the_command_line_in_either_order(self):
        env = plain_environment() | {"REGRSA_BACKEND": "process", "REGRSA_VAULT": "vault"}
        env |= {"REGRSA_PASSPHRASE_FILE": "passphrase"}
        expected = self.plain_openssl("dgst -sign localhost.pem message")
        ours = ["-provider-path", MODULE.parent, "-provider", "regrsa"]
        default = ["-provider", "default"]
        for providers in (default + ours, ours + default):
            made = run(OPENSSL, "dgst", *providers, "-sign", self.key.sealed, "message", env=env)
            self.assertEqual(made, expected)

    def test_the_passphrase_may_come_from_openssl(self):
        conf = self.site.write_conf("ask.cnf", "--vault", self.site.vault, "--backend", "process")
        sign = [OPENSSL, "pkeyutl", "-sign", "-in", "message", "-inkey", self.key.sealed, "-passin"]
        run(*sign, "file:passphrase", env=with_conf(conf))
        self.assert_fails("wrong passphrase", *sign, "pass:guess", env=with_conf(conf))

    def test_a_certificate_beside_a_sealed_key_needs_no_vault(self):
        Path("both").write_text(self.key.sealed.read_text() + self.key.certificate.read_text())
        env = with_conf(self.site.write_conf("empty.cnf", "--vault", "/nonexistent/vault"))
        self.assertIn(b"localhost", run(OPENSSL, "x509", "-in", "both", "-subject", env=env))

    def test_a_program_exits_with_live_keys_under_asan(self):
        options = [*self.site.options, "--module", os.environ["RR_SANITIZED_MODULE"]]
        Path("sanitized.cnf").write_bytes(run(self.site.regrsa, "openssl-config", *options))
        run(os.environ["RR_EXIT_WITH_LIVE_KEYS"], self.key.sealed, env=with_conf("sanitized.cnf"))

    def test_refusals(self):
        for cause, words in (
            ("cannot be exported", "pkey -in localhost.sealed"),
            ("cannot be exported", "pkey -in localhost.sealed -outform der"),
            ("mismatch", "x509 -req -in leaf.csr -CA stranger.crt -CAkey localhost.sealed"),
            ("only signs", "pkeyutl -decrypt -inkey pss.sealed -in message"),
            ("padding", "dgst -sign pss.sealed -sigopt rsa_padding_mode:pkcs1 message"),
        ):
            with self.subTest(words):
                self.assert_fails(cause, OPENSSL, *words.split(), env=self.configured)


if __name__ == "__main__":
    unittest.main()
