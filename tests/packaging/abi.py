# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Compares the library's and the device's binary interface with what has been released.

That is every public symbol with its version, and the value of every constant and the layout of
every structure in the public headers. Lines may be added to abi.txt; none may change or go.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASED = Path(__file__).with_name("abi.txt")
HEADERS = sorted((Path(__file__).parents[2] / "include").glob("*.h"))
NOT_FROZEN = {
    "REGRSA_API",
    "REGRSA_MUST_CHECK",
    "REGRSA_VERSION_MINOR",
    "sizeof(struct regrsa_info)",  # it may grow at its end, since callers pass its size
}


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(library):
    yield "soname " + re.search(r"SONAME +(\S+)", output("objdump", "-p", library))[1]
    names = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    yield from (f"symbol {name}" for name in sorted(names) if "REGRSA_PRIVATE" not in name)


def expressions(header):
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.S)
    yield from re.findall(r"^#define (REGRSA_\w+)[ \t]+[^\s\"]", text, re.M)
    for body in re.findall(r"\benum\s*\w*\s*\{(.*?)\}", text, re.S):
        yield from re.findall(r"(?:^|,)\s*(\w+)", body)
    for name, body in re.findall(r"\b(struct \w+)\s*\{(.*?)\}", text, re.S):
        yield f"sizeof({name})"
        for field in re.findall(r"(\w+)\s*(?:\[[^;,]*\])?[;,]", body):
            yield f"offsetof({name}, {field})"
            yield f"sizeof_field({name}, {field})"


def values():
    names = [name for header in HEADERS for name in expressions(header) if name not in NOT_FROZEN]
    program = [
        *(f'#include "{header}"' for header in HEADERS),
        "#include <stdio.h>",
        "#define sizeof_field(type, field) sizeof(((type *)0)->field)",
        "int main(void) {",
        *(f'printf("{name} = %lld\\n", (long long)({name}));' for name in names),
        "}",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "values.c")
        source.write_text("\n".join(program))
        output("cc", source, "-o", source.with_suffix(""))
        return output(source.with_suffix("")).splitlines()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--accept-additions", action="store_true", help="record them as released")
    args = parser.parse_args()

    released = RELEASED.read_text().splitlines()
    built = [*symbols(args.library), *values()]
    if broken := [line for line in released if line not in built]:
        sys.exit("\n".join(["These released lines have changed or gone:", *broken]))
    added = "".join(f"{line}\n" for line in built if line not in released)
    if args.accept_additions:
        RELEASED.write_text(RELEASED.read_text() + added)
    elif added:
        print(f"{added}To release these: python3 {' '.join(sys.argv)} --accept-additions")


if __name__ == "__main__":
    main()
