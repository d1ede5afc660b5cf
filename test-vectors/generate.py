#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Writes known-answers.jsonl to standard output. Usage: generate.py [OPENSSL]

Keys and inputs are seeded, so the output is always the same. Every answer is OpenSSL's, which must
be 3.2 or later for its implicit rejection.
"""

import base64
import hashlib
import json
import math
import random
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Case = dict[str, Any]

HASHES = ["sha1", "sha224", "sha256", "sha384", "sha512", "sha512-224", "sha512-256"]
HASHES += ["sha3-224", "sha3-256", "sha3-384", "sha3-512"]
WIDEST_E = 2**256 - 189
SMALL_ODD_NUMBERS = math.lcm(*range(3, 4000, 2))
RSA_ALGORITHM = bytes.fromhex("300d06092a864886f70d0101010500")


@dataclass
class Key:
    name: str
    p: int
    q: int
    e: int = 65537
    unreduced_d: bool = False  # d >= lcm(p - 1, q - 1), which changes implicit rejection

    @property
    def n(self) -> int:
        return self.p * self.q

    @property
    def size(self) -> int:
        return (self.n.bit_length() + 7) // 8

    def encrypt(self, block: bytes) -> bytes:
        return pow(int.from_bytes(block, "big"), self.e, self.n).to_bytes(self.size, "big")

    def pem(self) -> str:
        p, q = self.p, self.q
        order = math.lcm(p - 1, q - 1)
        d = pow(self.e, -1, order) + order * self.unreduced_d
        fields = [0, self.n, self.e, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p)]
        pkcs1 = der(0x30, b"".join(map(der_integer, fields)))
        pkcs8 = der(0x30, der_integer(0) + RSA_ALGORITHM + der(0x04, pkcs1))
        body = textwrap.fill(base64.b64encode(pkcs8).decode(), 64)
        return f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n"


def der(tag: int, content: bytes) -> bytes:
    size = len(content)
    if size < 0x80:
        return bytes([tag, size]) + content
    width = (size.bit_length() + 7) // 8
    return bytes([tag, 0x80 | width]) + size.to_bytes(width, "big") + content


def der_integer(value: int) -> bytes:
    return der(0x02, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def nearest_prime(start: int, step: int, e: int = 65537) -> int:
    p = start | 1
    while not (
        math.gcd(p, SMALL_ODD_NUMBERS) == math.gcd(p - 1, e) == 1
        and all(pow(base, p - 1, p) == 1 for base in (3, 5, 7))
    ):
        p += step
    return p


def random_key(name: str, p_bits: int, q_bits: int, e: int = 65537) -> Key:
    seeded = random.Random(name)
    p, q = (
        nearest_prime(3 << (bits - 2) | seeded.getrandbits(bits - 2), 2, e)
        for bits in (p_bits, q_bits)
    )
    return Key(name, p, q, e, unreduced_d=name.endswith("unreduced_d"))


def keys() -> Iterator[Key]:
    yield random_key("rsa1024", 512, 512)
    yield random_key("rsa1025_e3", 513, 512, 3)
    yield random_key("rsa1088_tiny_q", 1024, 64)
    yield random_key("rsa2047_e35", 1023, 1024, 35)
    yield random_key("rsa2048", 1024, 1024)
    yield random_key("rsa2048_e3_unreduced_d", 1024, 1024, 3)
    yield random_key("rsa2048_wide_e", 1024, 1024, WIDEST_E)
    yield random_key("rsa2048_short_q", 1536, 512)
    yield random_key("rsa2049", 1025, 1024)
    yield random_key("rsa2304_short_p", 256, 2048)
    yield random_key("rsa3072", 1536, 1536)
    yield random_key("rsa3072_wide_e", 1536, 1536, WIDEST_E)
    yield random_key("rsa3073_e35", 1536, 1537, 35)
    yield random_key("rsa4096", 2048, 2048)
    yield random_key("rsa4096_e3", 2048, 2048, 3)
    # Limbs of all ones, and of all zeros, drive carries from one end of a number to the other.
    for bits in (1024, 1536, 2048):
        highest = nearest_prime(2**bits - 1, -2)
        yield Key(f"rsa{2 * bits}_all_ones", nearest_prime(highest - 2, -2), highest)
        yield Key(f"rsa{2 * bits}_ones_and_zeros", highest, nearest_prime(2 ** (bits - 1), 2))


def digest(name: str, data: bytes) -> bytes:
    return hashlib.new(name.replace("-", "_"), data).digest()


def mask(data: bytes, seed: bytes, name: str) -> bytes:
    blocks = range(len(data) // len(digest(name, b"")) + 1)
    stream = b"".join(digest(name, seed + i.to_bytes(4, "big")) for i in blocks)
    return bytes(a ^ b for a, b in zip(data, stream, strict=False))


class Cases:
    """Makes the inputs for one key, and asks OpenSSL for the answers."""

    def __init__(self, key: Key, openssl: str, directory: str) -> None:
        self.key = key
        self.openssl = openssl
        self.random = random.Random(f"cases for {key.name}")
        self.directory = directory
        self.key_file = self.write("key.pem", key.pem().encode())

    def write(self, name: str, content: bytes) -> str:
        with open(f"{self.directory}/{name}", "wb") as file:
            file.write(content)
            return file.name

    def ask(self, action: list[str], data: bytes, **options: str) -> str | None:
        command = [self.openssl, "pkeyutl", *action, "-inkey", self.key_file]
        for name, value in options.items():
            command += ["-pkeyopt", f"{name}:{value}"] if value else []
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        return done.stdout.hex() if done.returncode == 0 else None

    def hash_that_fits(self) -> str:
        return self.random.choice(
            [name for name in HASHES if 2 * len(digest(name, b"")) + 4 < self.key.size]
        )

    def raw(self, block: bytes) -> Case:
        answer = self.ask(["-decrypt"], block, rsa_padding_mode="none")
        return {"op": "raw", "in": block.hex(), "out": answer}

    def signature(self) -> Case:
        name, message = self.random.choice(HASHES), self.random.randbytes(20)
        answer = self.ask(["-sign"], digest(name, message), digest=name)
        assert answer, name
        return {"op": "sign-pkcs1", "hash": name, "in": message.hex(), "out": answer}

    def pss(self) -> Case:
        name, mgf1 = self.hash_that_fits(), self.random.choice(HASHES)
        message, salt = self.random.randbytes(20), self.random.randbytes(self.random.randrange(33))
        bits = self.key.n.bit_length() - 1
        hashed = digest(name, bytes(8) + digest(name, message) + salt)
        data = (b"\1" + salt).rjust((bits + 7) // 8 - len(hashed) - 1, b"\0")
        encoded = int.from_bytes(mask(data, hashed, mgf1) + hashed + b"\xbc", "big") % 2**bits
        case = self.raw(encoded.to_bytes(self.key.size, "big"))
        verified = self.ask(
            ["-verify", "-sigfile", self.write("signature", bytes.fromhex(case["out"]))],
            digest(name, message),
            rsa_padding_mode="pss",
            digest=name,
            rsa_mgf1_md=mgf1,
            rsa_pss_saltlen=str(len(salt)),
        )
        assert verified, "OpenSSL does not verify this script's PSS encoding"
        return case | {
            "pss": {"hash": name, "mgf1": mgf1, "salt": salt.hex(), "msg": message.hex()}
        }

    def oaep(self, longest: bool, first_byte: bytes = b"\0") -> Case:
        name, mgf1 = self.hash_that_fits(), self.random.choice(HASHES)
        label = self.random.randbytes(0 if longest else 9)
        label_hash = digest(name, label)
        room = self.key.size - 2 * len(label_hash) - 1
        message = self.random.randbytes(room - 1 if longest else self.random.randrange(room))
        seed = self.random.randbytes(len(label_hash))
        data = mask(label_hash + (b"\1" + message).rjust(room, b"\0"), seed, mgf1)
        ciphertext = self.key.encrypt(first_byte + mask(seed, data, mgf1) + data)
        answer = self.ask(
            ["-decrypt"],
            ciphertext,
            rsa_padding_mode="oaep",
            rsa_oaep_md=name,
            rsa_mgf1_md=mgf1,
            rsa_oaep_label=label.hex(),
        )
        assert answer == (message.hex() if first_byte == b"\0" else None)
        case = {"op": "decrypt-oaep", "hash": name, "mgf1": mgf1, "label": label.hex()}
        return case | {"in": ciphertext.hex(), "out": answer}

    def pkcs1(self, ciphertext: bytes) -> Case:
        answer = self.ask(["-decrypt"], ciphertext)
        assert answer is not None, "this OpenSSL has no implicit rejection"
        strict = self.ask(["-decrypt"], ciphertext, rsa_pkcs1_implicit_rejection="0")
        case: Case = {"op": "decrypt-pkcs1", "in": ciphertext.hex(), "out": answer}
        return case | ({"implicit": True} if strict is None else {})

    def pkcs1_padded(self, padding_size: int) -> Case:
        padding = bytes(self.random.randrange(1, 256) for _ in range(padding_size))
        block = b"\0\2" + padding + b"\0" + self.random.randbytes(self.key.size)
        return self.pkcs1(self.key.encrypt(block[: self.key.size]))

    def all(self) -> list[Case]:
        size = self.key.size
        return [
            *(self.raw(value.to_bytes(size, "big")) for value in (self.key.p, self.key.n)),
            self.raw(self.key.encrypt(self.random.randbytes(size - 9))),
            self.signature(),
            self.pss(),
            self.oaep(longest=True),
            self.oaep(longest=False),
            self.oaep(longest=False, first_byte=b"\1"),
            *(self.pkcs1_padded(padding) for padding in (7, 8, size - 3, size - 2)),
            self.pkcs1(self.random.randbytes(size - 2)),
        ]


def main() -> None:
    openssl = sys.argv[1] if len(sys.argv) > 1 else "openssl"
    with tempfile.TemporaryDirectory() as directory:
        for key in keys():
            line = {"source": key.name, "bits": key.n.bit_length(), "key_pem": key.pem()}
            print(json.dumps(line | {"cases": Cases(key, openssl, directory).all()}))


if __name__ == "__main__":
    main()
