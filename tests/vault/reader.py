# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A reader of vaults that follows docs/formats.md, and shares no code with the library."""

import ctypes
import ctypes.util
import hashlib
import re
import struct
from dataclasses import dataclass

from key_secrets import aes, argon2id, read_armoured

PASSPHRASE, RECOVERY, TPM = 1, 2, 3
SLOT_HEADER = struct.Struct("<64sHH80s")

sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
sodium.sodium_init()
length = ctypes.c_ulonglong


def key_pair(secret):
    private = hashlib.sha512(secret).digest()[:32]
    public = ctypes.create_string_buffer(32)
    sodium.crypto_scalarmult_base(public, private)
    return public.raw, private


def open_box(box, secret):
    """None if it is not for this secret."""
    out = ctypes.create_string_buffer(len(box) - 48)
    failed = sodium.crypto_box_seal_open(out, box, length(len(box)), *key_pair(secret))
    return None if failed else out.raw


def seal_box(plaintext, public_key):
    out = ctypes.create_string_buffer(len(plaintext) + 48)
    sodium.crypto_box_seal(out, plaintext, length(len(plaintext)), public_key)
    return out.raw


def open_gcm(key, associated, sealed):
    """None if the tag is wrong."""
    out = ctypes.create_string_buffer(len(sealed) - 16)
    inputs = sealed, length(len(sealed)), associated, length(len(associated)), bytes(12), key
    return None if sodium.crypto_aead_aes256gcm_decrypt(out, None, None, *inputs) else out.raw


def derive(master_key, parameter, *purposes):
    return aes("ecb", master_key, b"".join(parameter + bytes([purpose]) for purpose in purposes))


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def with_checksum(content):
    return content + hashlib.sha256(content).digest()[:16]


@dataclass
class Slot:
    name: str
    kind: int
    box: bytes
    data: bytes

    def secret(self, typed):
        if self.kind == PASSPHRASE:
            memory_kib, passes, lanes, salt = struct.unpack("<3I16s", self.data)
            return argon2id(typed, salt, passes, memory_kib, lanes)
        digits = re.sub(rb"[-\s]", b"", typed)
        if self.kind == RECOVERY and re.fullmatch(rb"(?i)[0-9a-f]{40}", digits):
            return hashlib.sha256(bytes.fromhex(digits.decode())).digest()
        return None

    def encode(self):
        return SLOT_HEADER.pack(self.name.encode(), self.kind, len(self.data), self.box) + self.data


@dataclass
class Keyring:
    slot_secret: bytes
    master_key: bytes
    public_keys: list[bytes]
    by_id: dict[bytes, bytes]  # every master key, the retired ones included


class VaultFile:
    def __init__(self, path):
        self.content = content = read_armoured(path)
        if content[:8] != b"regrsaVT" or with_checksum(content[:-16]) != content:
            raise ValueError("not a vault, or damaged")
        self.version, slot_count, retired_count = struct.unpack_from("<3H", content, 8)
        self.id, self.check_value = content[32:48], content[48:64]
        if self.version == 1:
            self.slots = [Slot("default", PASSPHRASE, b"", content[12:24] + content[64:80])]
            self.retired_ids, offset = [], 80
        else:
            self.slots, offset = [], 64
            for _ in range(slot_count):
                name, kind, size, box = SLOT_HEADER.unpack_from(content, offset)
                offset += SLOT_HEADER.size + size
                data = content[offset - size : offset]
                self.slots.append(Slot(name.rstrip(b"\0").decode(), kind, box, data))
            self.retired_ids = pieces(content[offset : offset + 16 * retired_count], 16)
            offset += 16 * retired_count
        self.associated, self.sealed = content[:offset], content[offset:-16]

    def open_with_secret(self, slot, secret):
        if self.version == 1:
            master_key = open_gcm(secret, self.associated, self.sealed)
            return master_key and Keyring(secret, master_key, [], {self.id: master_key})
        if not (master_key := open_box(slot.box, secret)):
            return None
        key = derive(master_key, self.content[16:31], 16, 17)
        entries = pieces(open_gcm(key, self.associated, self.sealed), 32)
        retired = dict(zip(self.retired_ids, entries[len(self.slots) :], strict=True))
        if derive(master_key, bytes(15), 1) != self.check_value:
            raise ValueError("the master key does not match its check value")
        public_keys = entries[: len(self.slots)]
        return Keyring(secret, master_key, public_keys, retired | {self.id: master_key})

    def open(self, typed):
        """None if the passphrase or recovery key opens no slot."""
        for slot in self.slots:
            if (secret := slot.secret(typed)) and (keyring := self.open_with_secret(slot, secret)):
                return keyring
        return None
