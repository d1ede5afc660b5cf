# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Every form of key file gives the same key, and a key that does not hold together is refused."""

import hashlib
import json
import unittest
from pathlib import Path

from command_case import CommandCase, armour, as_people_save_it, dearmour
from curve_case import ECDSA, TYPES, assert_verifies, clear_key, public_key, vectors
from curve_secrets import CURVES, CurveKey
from key_files import OUT, PASSPHRASE, der, integer, openssl, pkcs12_of, sequence, typed
from support import count, run

IMPORT = ["import", "file", "-o", "sealed", "--force", "--key-passphrase-file", "typed"]
OIDS = {"p256": "1.2.840.10045.3.1.7", "p384": "1.3.132.0.34"}


def oid(text):
    return typed(text)[2:]


def point_of(name, d):
    size = CURVES[name].size
    return b"\4" + b"".join(number.to_bytes(size, "big") for number in CURVES[name].times_base(d))


def sec1(scalar, curve=None, point=None):
    parameters = der(0xA0, oid(curve)) if curve else b""
    public = der(0xA1, der(3, b"\0", point)) if point else b""
    return sequence(integer(1), der(4, scalar), parameters, public)


def ed25519_version_2(seed, point):
    return sequence(integer(1), typed("1.3.101.112"), der(4, der(4, seed)), der(0x81, b"\0", point))


class Import(CommandCase):
    def setUp(self):
        super().setUp()
        self.write("typed", PASSPHRASE.encode())

    def imported(self, content):
        self.write("file", content)
        self.succeed(*IMPORT)
        return self.succeed("pubkey", "sealed", "--format", "der").stdout

    def assert_refused(self, content, cause):
        with self.subTest(cause):
            self.write("file", content)
            self.refuse(cause, *IMPORT, hint=".")

    def test_what_openssl_writes(self):
        for name in TYPES:
            key = clear_key(name)
            forms = {
                "PKCS#8": key,
                "DER": openssl("pkey", "-outform", "DER", stdin=key),
                "encrypted": openssl("pkcs8", "-topk8", *OUT, stdin=key),
                "PKCS#12": pkcs12_of(key),
            }
            if name in ECDSA:
                parameters = armour("EC PARAMETERS", oid(OIDS[name]))
                explicit = openssl("ec", "-param_enc", "explicit", stdin=key)
                forms |= {
                    "with a block of parameters": parameters + openssl("ec", stdin=key),
                    "encrypted SEC1": openssl("ec", "-aes128", *OUT, stdin=key),
                    "explicit": explicit,
                    "explicit in PKCS#8": openssl("pkey", stdin=explicit),
                    "compressed": openssl("ec", "-conv_form", "compressed", stdin=key),
                    "hybrid": openssl("ec", "-conv_form", "hybrid", stdin=key),
                    "no point": openssl("ec", "-no_public", stdin=key),
                }
            for form, content in forms.items():
                with self.subTest(name, form=form):
                    self.assertEqual(self.imported(content), public_key(name, "DER"))
            self.assertEqual(self.succeed("export", "sealed", "--unencrypted").stdout, key)

    def test_as_people_save_it(self):
        for form, content in as_people_save_it(openssl("ec", stdin=clear_key("p256"))).items():
            with self.subTest(form):
                self.assertEqual(self.imported(content), public_key("p256", "DER"))

    def test_what_ssh_keygen_writes(self):
        for index, options in enumerate((["ecdsa"], ["ecdsa", "-b", 384], ["ed25519"])):
            for passphrase in count([PASSPHRASE * (index == 2)], ["", PASSPHRASE]):
                path = Path(f"id{index}{len(passphrase)}")
                run("ssh-keygen", "-t", *options, "-N", passphrase, "-a", 1, "-C", "", "-f", path)
                self.imported(path.read_bytes())
                line = self.succeed("pubkey", "sealed", "--format", "ssh").stdout
                self.assertEqual(line.split(), path.with_suffix(".pub").read_bytes().split())

    def test_extreme_scalars_of_any_width_sign_and_export(self):
        for name in ECDSA:
            size, order = CURVES[name].size, CURVES[name].order
            for d, width in ((1, 1), (2, size), (order - 1, size + 1)):
                with self.subTest(name, d=d):
                    self.imported(sec1(d.to_bytes(width, "big"), OIDS[name]))
                    exported = self.succeed("export", "sealed", "--unencrypted").stdout
                    self.assertIn(der(4, d.to_bytes(size, "big")), dearmour(exported))
                    self.assertTrue(dearmour(exported).endswith(point_of(name, d)))
                    signature = self.succeed("sign", "-k", "sealed", stdin=b"m").stdout
                    public = openssl("pkey", "-pubout", stdin=exported)
                    assert_verifies(name, signature, b"m", public)

    def test_the_point_may_name_the_curve(self):
        for name in ECDSA:
            point = point_of(name, 7)
            self.assertTrue(self.imported(sec1(b"\7", point=point)).endswith(point))
        self.assert_refused(sec1(b"\7"), "names no curve")

    def test_an_inconsistent_key(self):
        for name in ECDSA:
            size, order, good = CURVES[name].size, CURVES[name].order, point_of(name, 7)
            negated = bytes([3 - good[-1] % 2]) + good[1 : 1 + size]
            for point in (point_of(name, 8), negated, good[:-1], b"\0"):
                self.assert_refused(sec1(b"\7", OIDS[name], point), "does not belong")
            for d in (0, order, order + 7):
                self.assert_refused(sec1(d.to_bytes(size, "big"), OIDS[name]), "curve's order")
        algorithm = typed("1.2.840.10045.2.1", oid(OIDS["p256"]))
        two_curves = sequence(integer(0), algorithm, der(4, sec1(b"\7", OIDS["p384"])))
        self.assert_refused(two_curves, "two curves")

    def test_the_public_half_of_an_ed25519_key_is_checked(self):
        seed = bytes(range(32))
        point = CurveKey.from_private("ed25519", seed).public_half()
        self.assertTrue(self.imported(ed25519_version_2(seed, point)).endswith(point))
        self.assert_refused(ed25519_version_2(seed, point[::-1]), "does not belong")
        self.assert_refused(ed25519_version_2(seed[1:], point), "damaged")

        run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", "id")
        theirs = self.imported(Path("id").read_bytes())[-32:]
        parts = dearmour(Path("id").read_bytes()).split(theirs)
        self.assertEqual(len(parts), 4)
        for index in range(1, 4):
            altered = theirs.join(parts[:index]) + point + theirs.join(parts[index:])
            self.assert_refused(armour("OPENSSH PRIVATE KEY", altered), "does not belong")

    def test_other_curves_are_named(self):
        for curve in ("secp256k1", "brainpoolP256r1"):
            self.assert_refused(openssl("ecparam", "-name", curve, "-genkey"), f"curve {curve}")
        self.assert_refused(sec1(b"\7", "1.2.3.4"), "curve 1.2.3.4")
        explicit = dearmour(openssl("ec", "-param_enc", "explicit", stdin=clear_key("p256")))
        other_generator = explicit.replace(point_of("p256", 1), point_of("p256", 2))
        self.assert_refused(other_generator, "parameters of its own")

    def test_several_keys_and_a_cut_one(self):
        one = dearmour(openssl("ec", stdin=clear_key("p256")))
        for content in (clear_key("p256") + clear_key("ed25519"), 2 * one):
            self.assert_refused(content, "several private keys")
        self.assert_refused(pkcs12_of(clear_key("ed25519"), clear_key("p384")), "several")
        self.assert_refused(one[:-1], "truncated")

    def test_a_key_that_is_commented_out_is_passed_over(self):
        old = b"".join(b"# " + line for line in clear_key("p384").splitlines(keepends=True))
        self.assertEqual(self.imported(old + clear_key("p256") + old), public_key("p256", "DER"))

    def test_third_party_files(self):
        folder = vectors("keyfiles")
        index = json.loads((folder / "index.json").read_text())
        self.assertEqual(len(index), 28)
        for entry in index:
            self.write("typed", (entry["passphrase"] or "unused").encode())
            content = (folder / entry["file"]).read_bytes()
            if entry["type"] == "x25519":
                self.assert_refused(content, "is X25519")
                continue
            with self.subTest(entry["file"]):
                digest = hashlib.sha256(self.imported(content)).hexdigest()
                self.assertEqual(digest, entry["spki_sha256"])


if __name__ == "__main__":
    unittest.main()
