# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Signatures on the curves, and the secrets behind them. Shares no code with the library."""

import hashlib
from typing import NamedTuple

from key_secrets import aes, gcm_decrypt_unchecked, gcm_secrets, integer, read_armoured

TYPES = {"p256": 1, "p384": 2, "ed25519": 3}
COUNTER_NONCE_KEY = 0xF8


def little(data):
    return int.from_bytes(data, "little")


class Curve(NamedTuple):
    size: int
    prime: int
    order: int
    base: tuple[int, int]

    def add(self, one, other):
        """On y^2 = x^3 - 3x + b. No sum that is taken here is the point at infinity."""
        (x1, y1), (x2, y2) = one, other
        rise, run = (3 * x1 * x1 - 3, 2 * y1) if one == other else (y2 - y1, x2 - x1)
        slope = rise * pow(run, -1, self.prime)
        x = (slope * slope - x1 - x2) % self.prime
        return x, (slope * (x1 - x) - y1) % self.prime

    def times_base(self, k):
        point = self.base
        for bit in bin(k)[3:]:
            point = self.add(point, point)
            if bit == "1":
                point = self.add(point, self.base)
        return point


class Edwards(Curve):
    def add(self, one, other):
        (x1, y1), (x2, y2), p = one, other, self.prime
        t = -121665 * pow(121666, -1, p) * x1 * x2 * y1 * y2 % p
        return (
            (x1 * y2 + x2 * y1) * pow(1 + t, -1, p) % p,
            (y1 * y2 + x1 * x2) * pow(1 - t, -1, p) % p,
        )

    def encoded_multiple(self, k):
        x, y = self.times_base(k)
        return (y | (x & 1) << 255).to_bytes(32, "little")


CURVES = {
    "p256": Curve(
        32,
        2**256 - 2**224 + 2**192 + 2**96 - 1,
        0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
        (
            0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
            0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
        ),
    ),
    "p384": Curve(
        48,
        2**384 - 2**128 - 2**96 + 2**32 - 1,
        2**384 - 0x389CB27E0BC8D220A7E5F24DB74F58851313E695333AD68D,
        (
            0xAA87CA22BE8B05378EB1C71EF320AD746E1D3B628BA79B98 << 192
            | 0x59F741E082542A385502F25DBF55296C3A545E3872760AB7,
            0x3617DE4A96262C6F5D9E98BF9292DC29F8F41DBD289A147C << 192
            | 0xE9DA3113B5F0B8C00A60B1CE1D7E819D7A431D7C90EA0E5F,
        ),
    ),
    "ed25519": Edwards(
        32,
        2**255 - 19,
        2**252 + 0x14DEF9DEA2F79CD65812631A5CF5D3ED,
        (
            0x216936D3CD6E53FEC0A4E231FDD6DC5C692CC7609525A7B2C9562D608F25D51A,
            0x6666666666666666666666666666666666666666666666666666666666666658,
        ),
    ),
}


def sha512(data):
    return hashlib.sha512(data).digest()


class CurveKey(NamedTuple):
    name: str
    secret: bytes  # as a sealed key holds it

    @classmethod
    def from_private(cls, name, private):
        """`private` is d, big-endian and of full width, or Ed25519's seed."""
        return cls(name, sha512(private) + private if name == "ed25519" else private[::-1])

    @property
    def curve(self):
        return CURVES[self.name]

    @property
    def scalar(self):
        number = little(self.secret[: self.curve.size])
        return number & (1 << 254) - 8 | 1 << 254 if self.name == "ed25519" else number

    def public_half(self):
        if self.name == "ed25519":
            return self.curve.encoded_multiple(self.scalar)
        point = self.curve.times_base(self.scalar)
        return b"".join(number.to_bytes(self.curve.size, "little") for number in point)

    def z_of(self, digest):
        return int.from_bytes(digest[: self.curve.size], "big")

    def sign_ecdsa(self, digest, k):
        order = self.curve.order
        r = self.curve.times_base(k)[0] % order
        s = (self.z_of(digest) + r * self.scalar) * pow(k, -1, order) % order
        return r.to_bytes(self.curve.size, "big") + s.to_bytes(self.curve.size, "big")

    def sign_ed25519(self, message):
        r = little(sha512(self.secret[32:64] + message)) % self.curve.order
        point = self.curve.encoded_multiple(r)
        challenge = little(sha512(point + self.public_half() + message))
        return point + ((r + challenge * self.scalar) % self.curve.order).to_bytes(32, "little")

    def nonce_of(self, signed, signature):
        """From a digest and its r and s, or from Ed25519's message."""
        size, order = self.curve.size, self.curve.order
        if self.name == "ed25519":
            return little(sha512(self.secret[32:64] + signed))
        r, s = (int.from_bytes(half, "big") for half in (signature[:size], signature[size:]))
        return (self.z_of(signed) + r * self.scalar) * pow(s, -1, order) % order


def open_sealed_key(path, master_key):
    """Returns the file key and the key. The public half proves the whole chain of derivations."""
    sealed = read_armoured(path)
    name = {number: name for name, number in TYPES.items()}[sealed[31]]
    end = 64 + CURVES[name].size * (1 if name == "ed25519" else 2)
    file_key = aes("ecb", master_key, sealed[48:63] + b"\2" + sealed[48:63] + b"\3")
    key = CurveKey(name, gcm_decrypt_unchecked(file_key, sealed[end:-16]))
    if key.public_half() != sealed[64:end]:
        raise ValueError(f"{path} does not open with this vault and passphrase")
    return file_key, key


def scalar_forms(name, value, curve):
    """A number mod the order as the engines hold one: negated or not, and in Montgomery's form."""
    yield integer(name, value)
    for factor in (1, -1, 1 << 8 * curve.size, pow(2, -8 * curve.size, curve.order)):
        yield integer(name, value * factor % curve.order)


def key_secrets_of(key, file_key=None):
    yield from scalar_forms(f"{key.name}-key", key.scalar, key.curve)
    yield "bytes", f"{key.name}-key", key.secret
    if file_key:
        yield from gcm_secrets("file-key", file_key)
        nonce_key = aes("ctr", file_key, bytes(32), "-iv", f"{COUNTER_NONCE_KEY:032x}")
        yield "aes-key", "nonce-key", nonce_key


def nonce_secrets_of(key, signed, signature):
    k = key.nonce_of(signed, signature)
    yield from scalar_forms(f"{key.name}-nonce", k, key.curve)
    if key.name != "ed25519":
        yield from scalar_forms(f"{key.name}-nonce", pow(k, -1, key.curve.order), key.curve)


def lines(secrets):
    """In the form that rr_scan reads."""
    return "".join(f"{kind} {name} {value.hex()}\n" for kind, name, value in secrets)
