# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The checks of the tree's layout and of layout.inc pass on a copy, and fail once it is spoilt."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class CopyOfTree(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        for top in ("asm", "include", "shim", "src"):
            shutil.copytree(ROOT / top, self.root / top)

    def run_in_copy(self, *command):
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, check=False)


class Layout(CopyOfTree):
    def complaints(self):
        done = self.run_in_copy(sys.executable, ROOT / "scripts/check_layout.py", ".")
        self.assertEqual(done.returncode != 0, bool(done.stderr))
        return done.stderr

    def test_includes_run_one_way(self):
        planted = {
            "src/cli/a.c": '#include "lib/base/error.h"',
            "src/provider/a.c": '#include "../core/step.h"',
            "src/provider/b.c": "#include <cli/command.h>",
            "src/new_front_end/a.c": '#include "core/step.h"',
            "src/lib/base/a.c": '#include "cli/command.h"',
            "src/lib/private/a.h": '#include "lib/base/error.h"',
            "src/core/a.c": "#include <regrsa.h>",
            "shim/a.c": '#include "lib/base/error.h"',
            "asm/common/a.inc": '%include "../../shim/nmi.h"',
        }
        for name, text in planted.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        complaints = self.complaints()
        for name in planted:
            self.assertRegex(complaints, f"{name}: .* may not include")

    def test_only_plaintext_handles_secrets(self):
        calls = ("argon2id_hash_raw", "d2i_PrivateKey", "PKCS12_parse", "EVP_PKEY_generate")
        text = "".join(f"{call}(x);\n" for call in calls)
        (self.root / "src/lib/plaintext/keyfile/a.h").write_text(text)
        (self.root / "src/lib/key/a.h").write_text(f'/* {text} */ "{calls[1]}(x)"')
        self.assertEqual(self.complaints(), "")

        (self.root / "src/lib/key/a.h").write_text(text)
        complaints = self.complaints()
        for call in calls:
            self.assertIn(f"src/lib/key/a.h: only src/lib/plaintext may use {call}", complaints)

    def test_only_an_algorithms_folder_names_its_numbers(self):
        (self.root / "src/lib/rsa/a.h").write_text("key->prime_bytes")
        self.assertEqual(self.complaints(), "")
        (self.root / "src/lib/key/a.h").write_text("key->prime_bytes")
        (self.root / "asm/common/a.inc").write_text("MAX_MODULUS_BYTES")
        complaints = self.complaints()
        self.assertRegex(complaints, 'src/lib/key/a.h: .* may say "prime"')
        self.assertRegex(complaints, 'asm/common/a.inc: .* may say "MODULUS"')

    def test_a_folder_has_at_most_16_c_files(self):
        folder = self.root / "src/lib/crowded"
        folder.mkdir()
        for number in range(16):
            (folder / f"{number}.c").touch()
        self.assertEqual(self.complaints(), "")
        (folder / "16.c").touch()
        self.assertIn("src/lib/crowded has 17 C files", self.complaints())


class Mirror(CopyOfTree):
    def compile_assertions(self):
        nasm = (os.environ["RR_NASM"], "-fbin", "-Iasm/", "-ocheck.c")
        self.assertEqual(self.run_in_copy(*nasm, "asm/layout_check.asm").returncode, 0)
        return self.run_in_copy(os.environ["RR_CC"], "-fsyntax-only", "-Isrc", "check.c")

    def test_a_field_or_constant_that_disagrees_fails_the_build(self):
        self.assertEqual(self.compile_assertions().returncode, 0)
        header = self.root / "src/core/rsa/key.h"
        original = header.read_text()
        for before, after in (
            ("uint16_t modulus_bits;", "uint8_t modulus_bits, spare;"),
            ("RR_SECRET_DP,\n    RR_SECRET_DQ,", "RR_SECRET_DQ,\n    RR_SECRET_DP,"),
        ):
            with self.subTest(after):
                self.assertIn(before, original)
                header.write_text(original.replace(before, after))
                self.assertIn("layout.inc disagrees", self.compile_assertions().stderr)


if __name__ == "__main__":
    unittest.main()
