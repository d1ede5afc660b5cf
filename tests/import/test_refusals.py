# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Each refusal names the cause and the remedy, and leaves no file."""

import os
import random
import unittest
from pathlib import Path

import key_files
from command_case import CommandCase, armour, clear_key, dearmour
from key_files import LEGACY, OUT, PASSPHRASE, from_primes, openssl, pkcs1
from support import count, run

IMPORT = ["import", "file", "-o", "sealed", "--key-passphrase-file", "key-passphrase"]


class Refusals(CommandCase):
    def setUp(self):
        super().setUp()
        self.write("key-passphrase", PASSPHRASE.encode())

    def assert_refused(self, content, cause, hint=".", **options):
        with self.subTest(cause=cause, start=content[:40]):
            self.write("file", content)
            self.refuse(f'cannot import "file": .*{cause}', *IMPORT, hint=hint, **options)

    def test_another_algorithm_is_named(self):
        ec = openssl("ecparam", "-name", "secp521r1", "-genkey")
        dsa = openssl("dsaparam", "-genkey", "-noout", 1024)
        for content, name in (
            (ec, "on the curve P-521"),
            (openssl("pkey", stdin=ec), "on the curve P-521"),
            (openssl("ec", "-outform", "DER", stdin=ec), "on the curve P-521"),
            (openssl("pkcs8", "-topk8", *OUT, stdin=ec), "on the curve P-521"),
            (key_files.pkcs12_of(ec), "on the curve P-521"),
            (dsa, "DSA"),
            (openssl("pkey", "-traditional", stdin=dsa), "DSA"),
            (openssl("dsa", "-outform", "DER", stdin=dsa), "DSA"),
            (openssl("genpkey", "-algorithm", "ED448"), "ED448"),
        ):
            self.assert_refused(content, f"is {name}; only RSA", "regrsa keygen")

    def test_other_openssh_files(self):
        run("ssh-keygen", "-t", "ecdsa", "-b", 521, "-N", "never asked for", "-a", 1, "-f", "id")
        self.assert_refused(Path("id").read_bytes(), "is ecdsa-sha2-nistp521; only RSA")
        self.assert_refused(Path("id.pub").read_bytes(), "public key")
        key_files.openssh()
        self.assert_refused(run("ssh-keygen", "-y", "-f", "id_rsa"), "public key", r"\.pub")
        unknown = dearmour(key_files.openssh("aes256-ctr")).replace(b"aes256", b"\x1b[2Jxx")
        self.assert_refused(armour("OPENSSH PRIVATE KEY", unknown), 'cipher "[^\x1b]*xx-ctr"')

    def test_a_public_half_alone(self):
        certificate = key_files.certificate()
        for form in (["-outform", "PEM"], ["-outform", "DER"]):
            for content, cause in (
                (openssl("pkey", "-pubout", *form), "a public key"),
                (openssl("rsa", "-RSAPublicKey_out", *form), "a public key"),
                (openssl("x509", *form, stdin=certificate), "a certificate,"),
                (openssl("req", "-new", "-key=clear.pem", "-subj=/CN=a", *form), "request"),
            ):
                self.assert_refused(content, f"{cause}.* no private key", "holds the private key")
        self.assert_refused(key_files.pkcs12("-nokeys", *OUT), "certificates, but no private key")

    def test_more_than_two_primes(self):
        self.assert_refused(openssl("genrsa", "-primes", 3, 1024), "3 primes", "regrsa keygen")

    def test_sizes_past_the_limits(self):
        key = key_files.numbers(clear_key())
        for content, cause in (
            (clear_key(512), "512 bits; 1024 to 4096"),
            (clear_key(1023), "1023 bits; 1024 to 4096"),
            (pkcs1(key | {"n": 2**4096 + 1}), "4097 bits; 1024 to 4096"),
            (pkcs1(from_primes(2**2203 - 1, 2**127 - 1)), "primes has more than the 2048 bits"),
            (pkcs1(key | {"e": 2**256 + 1}), "exponent has 257 bits"),
        ):
            self.assert_refused(content, cause, "regrsa keygen")

    def test_inconsistent_numbers(self):
        key = key_files.numbers(clear_key())
        p, q = key["p"], key["q"]
        for change, cause in (
            ({"n": key["n"] + 2}, "product"),
            ({"p": p + 2}, "product"),
            ({"q": 0}, "product"),
            ({"p": key["n"], "q": 1}, "not an odd prime"),
            ({"e": 65539}, "private exponent does not match"),
            ({"e": 65536}, "even"),
            ({"e": 1, "d": 1, "dp": 1, "dq": 1}, "is 1"),
            ({"d": key["d"] ^ 2}, "private exponent does not match"),
            ({"d": key["d"] + 2 * (p - 1) * (q - 1)}, "not below the modulus"),
            ({"dp": key["dp"] ^ 2}, "CRT exponent"),
            ({"dq": key["dq"] ^ 2}, "CRT exponent"),
            ({"qinv": key["qinv"] ^ 1}, "CRT coefficient"),
            ({"qinv": key["qinv"] + p}, "CRT coefficient"),
            ({"p": q, "q": p, "dp": key["dq"], "dq": key["dp"]}, "CRT coefficient"),
            (from_primes((2**521 - 1) * (2**127 - 1), 2**607 - 1), "not an odd prime"),
        ):
            self.assert_refused(pkcs1(key | change), f"inconsistent: .*{cause}")
        mersenne = from_primes(2**521 - 1, 2**607 - 1)
        self.write("file", pkcs1(mersenne))
        self.succeed(*IMPORT)

    def test_several_keys(self):
        for second in (clear_key(1024), openssl("genpkey", "-algorithm", "ED25519")):
            self.assert_refused(clear_key() + second, "several private keys", "of its own")
            self.assert_refused(key_files.pkcs12_of(clear_key(), second), "several private keys")
        der = openssl("pkey", "-outform", "DER")
        self.assert_refused(der + der, "several private keys")

    def test_more_than_a_mebibyte(self):
        self.assert_refused(clear_key().ljust((1 << 20) + 1, b"\n"), "1 MiB")
        self.refuse("1 MiB", "import", "/dev/zero", "-o", "sealed")

    def test_truncated_files(self):
        lines = clear_key().splitlines(keepends=True)
        for content in (
            b"".join(lines[:-1]),
            b"".join(lines[:5] + lines[6:]),
            b"".join([lines[0], lines[-1]]),
            dearmour(clear_key())[:-1],
        ):
            self.assert_refused(content, "truncated", "backup")

    def test_files_that_are_no_key(self):
        self.seal()
        for content, cause in (
            (b"", "empty"),
            (b"hello\n", "no private key in a known format"),
            (Path("key.sealed").read_bytes(), "already sealed"),
            (self.vault.path.read_bytes(), "a vault, not a key"),
            (b"PuTTY-User-Key-File-3: ssh-rsa\n", "PuTTY"),
            (b'{"kty": "RSA"}', "JSON Web Key"),
        ):
            self.assert_refused(content, cause)
        self.refuse('"absent": No such file', "import", "absent", "-o", "sealed")
        self.refuse("Is a directory", "import", ".", "-o", "sealed")

    def test_an_encrypted_file_without_its_passphrase(self):
        self.write("file", openssl("pkcs8", "-topk8", *OUT))
        self.refuse("key file's passphrase is needed", *IMPORT[:4], hint="--key-passphrase-file")

    def test_a_missing_legacy_provider_is_not_called_a_wrong_passphrase(self):
        for content in (
            openssl("rsa", "-traditional", "-des", *OUT, *LEGACY),
            openssl("pkcs8", "-topk8", "-v1", "PBE-MD5-DES", *OUT, *LEGACY),
            key_files.pkcs12("-legacy", *OUT),
        ):
            self.assert_refused(content, "OpenSSL lacks", "legacy", env={"OPENSSL_MODULES": "."})

    def test_only_an_encrypted_openssh_key_needs_botan(self):
        self.write(os.environ["RR_BOTAN"], b"not a library")
        without = {"env": {"LD_LIBRARY_PATH": "."}}
        self.assert_refused(key_files.openssh("aes256-ctr"), "libbotan", "ssh-keygen", **without)
        self.write("file", key_files.openssh())
        self.succeed(*IMPORT, **without)

    def test_random_damage_is_refused_or_harmless(self):
        samples = [
            (None, openssl("rsa", "-traditional", "-outform", "DER")),
            (None, dearmour(clear_key())),
            (None, key_files.pkcs12_of(clear_key())),
            (None, openssl("rsa", "-traditional", "-aes128", *OUT)),
            (None, openssl("pkcs8", "-topk8", "-outform", "DER", *OUT)),
            (None, openssl("pkcs8", "-topk8", "-scrypt", "-scrypt_N", 16, "-outform", "DER", *OUT)),
            ("PKCS12", key_files.pkcs12(*OUT)),
            ("OPENSSH PRIVATE KEY", dearmour(key_files.openssh())),
        ]
        chance = random.Random(1)
        for trial in range(count(100, 3000)):
            label, content = chance.choice(samples)
            at = chance.randrange(chance.choice([80, len(content)]))
            noise = chance.randbytes(chance.choice([0, 1, 1, 4]))
            content = content[:at] + noise + content[at + chance.choice([1, 1, 4, 9999]) :]
            self.write("file", armour(label, content) if label else content)
            done = self.attempt(*IMPORT)
            if done.returncode == 0:
                exported = self.succeed("export", "sealed", "--unencrypted").stdout
                self.assertEqual(key_files.numbers(exported), key_files.numbers(clear_key()))
                Path("sealed").unlink()
            else:
                self.assertEqual(done.returncode, 1, (trial, done.stderr))
                self.assertRegex(done.stderr, r"\Aregrsa: .+\nhint: .+\n\Z")
                self.assertFalse(Path("sealed").exists())


if __name__ == "__main__":
    unittest.main()
