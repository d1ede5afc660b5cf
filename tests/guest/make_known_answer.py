# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Prints a new shim/known_answer.h, computed without regrsa. PYTHONPATH: tests/tools/scanner."""

import hashlib
import hmac
import os
import struct
import tempfile

from curve_secrets import COUNTER_NONCE_KEY, CURVES, TYPES, CurveKey, little
from key_secrets import aes, openssl, read_clear_key

BITS = 2048
PRIME_BYTES = BITS // 16


def gcm_encrypt(key, associated, clear):
    """With an IV of zeros, and both inputs whole blocks."""
    stream = aes("ctr", key, bytes(16) + clear, "-iv", f"{1:032x}")
    tag_mask, ciphertext = int.from_bytes(stream[:16], "big"), stream[16:]
    hash_key = int.from_bytes(aes("ecb", key, bytes(16)), "big")
    hashed = associated + ciphertext + struct.pack(">QQ", 8 * len(associated), 8 * len(clear))
    digest = 0
    for start in range(0, len(hashed), 16):
        factor, digest = digest ^ int.from_bytes(hashed[start : start + 16], "big"), 0
        for bit in reversed(range(128)):
            digest ^= factor * (hash_key >> bit & 1)
            factor = factor >> 1 ^ (0xE1 << 120) * (factor & 1)
    return ciphertext + (digest ^ tag_mask).to_bytes(16, "big")


def seal(master_key, p, q, d, d_hash):
    salt = os.urandom(15)
    header = struct.pack("<8sHHH18x16s15sx", b"regrsaSK", 1, PRIME_BYTES, BITS, b"self-test", salt)
    public = header + (65537).to_bytes(32, "little") + (p * q).to_bytes(BITS // 8, "little")
    numbers = (p, q, d % (p - 1), d % (q - 1), pow(q, -1, p), pow(2, BITS, p), pow(2, BITS, q))
    secret = b"".join(number.to_bytes(PRIME_BYTES, "little") for number in numbers)
    secret = d_hash + secret + d.to_bytes(BITS // 8, "little")
    return public + gcm_encrypt(aes("ecb", master_key, salt + b"\2" + salt + b"\3"), public, secret)


def curve_answer(master_key, name, message):
    """A sealed key, and its signature of the message with a random seed of zeros."""
    size, salt = CURVES[name].size, os.urandom(15)
    key = CurveKey.from_private(name, b"\x7f" + os.urandom(size - 1))
    public = struct.pack("<8sH21xB16s15sx", b"regrsaSK", 2, TYPES[name], b"self-test", salt)
    public += key.public_half()
    file_key = aes("ecb", master_key, salt + b"\2" + salt + b"\3")
    sealed = public + gcm_encrypt(file_key, public, key.secret)
    if name == "ed25519":
        return sealed, key.sign_ed25519(message)
    nonce_key = aes("ctr", file_key, bytes(32), "-iv", f"{COUNTER_NONCE_KEY:032x}")
    z = key.z_of(message).to_bytes(size, "little")
    macs = (aes("cbc", nonce_key, bytes([0] * 15 + [i]) + z, "-iv", "0" * 32) for i in range(4))
    k = little(b"".join(mac[-16:] for mac in macs)) % key.curve.order
    return sealed, key.sign_ecdsa(message, k)


def print_array(name, data):
    print(f"\nstatic const __u8 known_{name}[] = {{")
    for start in range(0, len(data), 15):
        print("\t" + " ".join(f"{byte:#04x}," for byte in data[start : start + 15]))
    print("};")


def main():
    with tempfile.NamedTemporaryFile() as pem:
        openssl("genrsa", "-out", pem.name, str(BITS))
        p, q, d = read_clear_key(pem.name)
    master_key = os.urandom(32)
    d_hash = hashlib.sha256(d.to_bytes(BITS // 8, "big")).digest()
    message = b"\0" + os.urandom(BITS // 8 - 1)
    result = pow(int.from_bytes(message, "big"), d, p * q)

    print("/* SPDX-License-Identifier: MIT OR GPL-2.0-only */")
    print("/* Keys that protect nothing, written by tests/guest/make_known_answer.py. */")
    print("#include <linux/types.h>\n\n/* clang-format off */", end="")
    print_array("master_key", master_key)
    print_array("check_value", aes("ecb", master_key, bytes(15) + b"\1"))
    print_array("sealed_key", seal(master_key, p, q, d, d_hash))
    print_array("input", message)
    print_array("output", result.to_bytes(BITS // 8, "big"))
    print_array("rejection_key", hmac.digest(d_hash, message, "sha256"))
    for name in CURVES:
        sealed, signature = curve_answer(master_key, name, message)
        print_array(f"{name}_key", sealed)
        print_array(f"{name}_signature", signature)


if __name__ == "__main__":
    main()
