# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""include/regrsa_ec.h, through ctypes."""

import ctypes
import hashlib
import os
import unittest
from ctypes import byref, c_size_t, c_void_p

from curve_case import ECDSA, MAX_MESSAGE, TYPES, seal_all, vectors
from curve_secrets import CurveKey
from key_files import integer, sequence
from support import Vault, count

ARGUMENT, BUFFER, LIMIT, INPUT, KEY_USAGE = 1, 2, 11, 19, 20
SHA256 = 3
WORK_BYTES = 32768
NAMES = {"P-256": "p256", "P-384": "p384", "Ed25519": "ed25519"}

library = ctypes.CDLL(os.environ["RR_LIBRARY"])
library.regrsa_error_detail.restype = ctypes.c_char_p
library.regrsa_key_public.restype = library.regrsa_public_key_point.restype = c_void_p


def call(function, first, *arguments, capacity=8192, gives_length=True):
    """Gives the status and the output. Bytes are passed with their length."""
    out, length = ctypes.create_string_buffer(capacity), c_size_t(64)
    words = [byref(length)] if gives_length else []
    for argument in arguments:
        words += [argument, c_size_t(len(argument))] if isinstance(argument, bytes) else [argument]
    status = getattr(library, f"regrsa_{function}")(first, out, c_size_t(capacity), *words)
    return status, out.raw[: length.value]


def sign_ed25519(key, message, **options):
    return call("sign_ed25519", key, message, gives_length=False, **options)


class Library(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        vault = Vault()
        cls.addClassCleanup(vault.close)
        os.environ.update(vault.env)
        cls.vault = c_void_p()
        if library.regrsa_vault_open(byref(cls.vault), None):
            raise AssertionError(library.regrsa_error_detail())
        cls.sealed = {name: path.read_bytes() for name, path in seal_all(vault).items()}
        cls.sealed["rsa"] = vault.new_key(bits=1024)[1].read_bytes()

    def load(self, sealed):
        key = c_void_p()
        status = library.regrsa_key_load(self.vault, byref(key), sealed, c_size_t(len(sealed)))
        self.assertEqual(status, 0, library.regrsa_error_detail())
        self.addCleanup(library.regrsa_key_free, key)
        return key

    def test_published_keys_and_signatures(self):
        files = ("rfc8032", "ed25519-sign-input", "rfc6979")
        for file in (*files, "nist-ecdsa-keypair-186-3", "nist-ecdsa-siggen-186-3"):
            records = vectors(f"{file}.jsonl")
            for record in records[:: count(1 + len(records) // 8, 1)]:
                key = self.load(call("import", None, record["key_pem"].encode())[1])
                length, public = c_size_t(), c_void_p(library.regrsa_key_public(key))
                point = library.regrsa_public_key_point(public, byref(length))
                self.assertEqual(ctypes.string_at(point, length.value).hex(), record["public"])
                for case in record["cases"][: count(1, None)]:
                    self.check_case(key, record, case)

    def check_case(self, key, record, case):
        message = bytes.fromhex(case["in"])
        if case["op"] == "sign-ed25519":
            self.assertEqual(sign_ed25519(key, message), (0, bytes.fromhex(case["out"])))
            return
        clear = CurveKey.from_private(NAMES[record["curve"]], bytes.fromhex(record["private"]))
        digest = hashlib.new(case["hash"], message).digest()
        status, signature = call("sign_ecdsa_raw", key, digest)
        self.assertEqual(status, 0, (library.regrsa_error_detail(), case))
        self.assertEqual(signature, clear.sign_ecdsa(digest, clear.nonce_of(digest, signature)))

    def test_der_is_minimal_whatever_the_lengths_of_r_and_s(self):
        key, lengths = self.load(self.sealed["p256"]), set()
        while not lengths >= {31, 32, 33}:
            status, der = call("sign_ecdsa", key, bytes(32))
            r, s = der[4:][: der[3]], der[6 + der[3] :]
            expected = sequence(*(integer(int.from_bytes(half, "big")) for half in (r, s)))
            self.assertEqual((status, der), (0, expected))
            lengths.add(len(s))

    def test_what_the_heap_held_before_causes_no_fault(self):
        """A fault that the second attempt hides still counts, and the eighth locks the vault."""
        libc = ctypes.CDLL(None)
        libc.malloc.restype = c_void_p
        for name in TYPES:
            key = self.load(self.sealed[name])
            for _ in range(10):
                blocks = [c_void_p(libc.malloc(WORK_BYTES)) for _ in range(2)]
                for block in blocks:
                    ctypes.memmove(block, os.urandom(WORK_BYTES), WORK_BYTES)
                for block in blocks:
                    libc.free(block)
                made = call("sign_ecdsa", key, b"m") if name in ECDSA else sign_ed25519(key, b"m")
                self.assertEqual(made[0], 0, library.regrsa_error_detail())

    def test_limits(self):
        for name, longest, raw in zip(ECDSA, (72, 104), (64, 96), strict=True):
            key = self.load(self.sealed[name])
            self.assertEqual(library.regrsa_key_size(key), longest)
            for function, needed in (("sign_ecdsa", longest), ("sign_ecdsa_raw", raw)):
                self.assertEqual(call(function, key, bytes(512), capacity=needed)[0], 0)
                self.assertEqual(call(function, key, bytes(1), capacity=needed - 1)[0], BUFFER)
                for size in (0, 513):
                    self.assertEqual(call(function, key, bytes(size))[0], INPUT)
        key = self.load(self.sealed["ed25519"])
        self.assertEqual(sign_ed25519(key, b"", capacity=63)[0], BUFFER)
        self.assertEqual(sign_ed25519(key, bytes(MAX_MESSAGE + 1))[0], LIMIT)
        for unknown in (0, 4, -1):
            self.assertEqual(call("keygen_ec", None, unknown)[0], ARGUMENT)

    def test_each_function_refuses_the_other_types(self):
        digest, no_label = bytes(32), (None, c_size_t(0))
        for name in ("rsa", *TYPES):
            key, statuses = self.load(self.sealed[name]), []
            if name != "ed25519":
                statuses.append(sign_ed25519(key, digest)[0])
            if name not in ECDSA:
                statuses += [call(f, key, digest)[0] for f in ("sign_ecdsa", "sign_ecdsa_raw")]
            if name != "rsa":
                for function, *more in (
                    ("private_raw",),
                    ("sign_pkcs1_raw",),
                    ("sign_pkcs1", SHA256),
                    ("sign_pss", SHA256, SHA256, 0),
                ):
                    statuses.append(call(function, key, digest, *more, gives_length=False)[0])
                statuses.append(call("decrypt_pkcs1", key, digest, 0)[0])
                statuses.append(call("decrypt_oaep", key, digest, SHA256, SHA256, *no_label)[0])
                premaster = (ctypes.create_string_buffer(48), digest, c_size_t(32), 0x303, 0)
                statuses.append(library.regrsa_decrypt_tls_premaster(key, *premaster))
            self.assertEqual(set(statuses), {KEY_USAGE})
            self.assertRegex(library.regrsa_error_detail(), rb"^a key of the type \S+ cannot")


if __name__ == "__main__":
    unittest.main()
