# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Checks that the tree keeps to the layout in docs/architecture.md."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

MOST_C_FILES = 16

# What each part may include besides its own files. Any other folder of src/ is a front end.
MAY_INCLUDE = {
    "asm": set(),
    "include": set(),
    "src/core": set(),
    "src/lib": {"include", "src/core", "src/lib/private"},
    "src/lib/private": {"include"},
    "shim": {"include", "src/core"},
}
FRONT_END_MAY_INCLUDE = {"include", "src/lib/private"}
ALSO_MAY_INCLUDE = {"src/cli": {"src/agent"}}  # "regrsa agent" starts the service
SEARCH_PATH = ("src", "include", "asm")

# The functions and names through which the libraries that we use would be handed a secret.
HANDLES_SECRETS = re.compile(
    r"""\b(
        argon2\w*(?=\s*\() | \w*_ARGON2_\w+ | crypto_box_\w+ | Esys_\w+
        | \w*PrivateKey\w* | \w*PKCS8\w*(?=\s*\() | \w*PKCS12_\w+ | PKCS5_PBKDF2\w*
        | EVP_PBE_\w+ | EVP_KDF_\w+ | OSSL_DECODER_from_\w+
        | EVP_PKEY_(Q_)?keygen | EVP_PKEY_generate | EVP_RSA_gen | RSA_generate\w*
        | EVP_PKEY_(private_|pairwise_)?check | RSA_check_key\w* | EVP_PKEY_\w*raw_private_key\w*
        | RSA_private_\w+ | RSA_[gs]et0_(factors|crt_params|d|p|q|dmp1|dmq1|iqmp)
        | EVP_(En|De)crypt(Init|Update)\w* | EVP_Cipher(Init|Update)\w*
    )\b""",
    re.VERBOSE,
)
MAY_HANDLE_SECRETS = (
    "src/lib/plaintext/",
    "src/cli/speed/throwaway.c",  # its key protects nothing
)
# The doctor loads a sealed key as a server would, to try the provider.
LOADS_A_SEALED_KEY = ("src/cli/doctor/signing.c", "PEM_read_bio_PrivateKey_ex")

# Only an algorithm's own folders know its numbers. The released ioctls and functions name RSA's.
ALGORITHM_FOLDERS = {"rsa", "ec"}
RELEASED_ABI = ("include/", "shim/device.c")
NAMES_A_NUMBER = re.compile(r"(?<![a-z])(primes?|modulus|moduli)(?![a-z0-9])", re.I)

COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.S)
INCLUDE = re.compile(r'^\s*[#%]\s*include\s*["<]([^">]+)[">]', re.M)


def part_of(path: Path) -> str:
    if path.is_relative_to("src/lib/private"):
        return "src/lib/private"
    return "/".join(path.parts[: 2 if path.parts[0] == "src" else 1])


def wrong_includes(root: Path, path: Path, text: str) -> Iterator[str]:
    part = part_of(path)
    allowed = MAY_INCLUDE.get(part, FRONT_END_MAY_INCLUDE) | ALSO_MAY_INCLUDE.get(part, set())
    for name in INCLUDE.findall(text):
        places = (Path(os.path.normpath(Path(at, name))) for at in (path.parent, *SEARCH_PATH, ""))
        found = next((place for place in places if (root / place).is_file()), None)
        if found and part_of(found) not in {part, *allowed}:
            yield f"{path}: {part} may not include {found}"


def wrong_calls(path: Path, text: str) -> Iterator[str]:
    if path.suffix in (".c", ".h") and not str(path).startswith(MAY_HANDLE_SECRETS):
        for match in HANDLES_SECRETS.finditer(COMMENT_OR_STRING.sub(" ", text)):
            if (str(path), match[1]) != LOADS_A_SEALED_KEY:
                yield f"{path}: only src/lib/plaintext may use {match[1]}"


def wrong_names(path: Path, text: str) -> Iterator[str]:
    if ALGORITHM_FOLDERS.isdisjoint(path.parts) and not str(path).startswith(RELEASED_ABI):
        for name in sorted(set(NAMES_A_NUMBER.findall(text))):
            yield f'{path}: only an algorithm\'s own folder may say "{name}"'


def faults(root: Path) -> Iterator[str]:
    sources = sorted(
        path.relative_to(root)
        for top in ("asm", "include", "shim", "src")
        for path in (root / top).rglob("*")
        if path.suffix in (".c", ".h", ".asm", ".inc")
    )
    if not sources:
        yield f"{root} holds no sources"
    for path in sources:
        text = (root / path).read_text(encoding="utf-8")
        yield from wrong_includes(root, path, text)
        yield from wrong_calls(path, text)
        yield from wrong_names(path, text)
    for folder, count in Counter(path.parent for path in sources if path.suffix == ".c").items():
        if folder.parts[0] == "src" and count > MOST_C_FILES:
            yield f"{folder} has {count} C files; the limit is {MOST_C_FILES}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the top of the tree")
    if found := list(faults(parser.parse_args().root)):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
