# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""No file or socket takes the place of a standard descriptor that is closed."""

import os
import re
import unittest
from pathlib import Path

from command_case import CommandCase
from needs import needs_strace

SIGN = "sign -k key.sealed"
DECRYPT = "decrypt -k key.sealed --padding none"


def closing(*descriptors):
    return ["sh", "-c", '"$@" ' + " ".join(f"{number}>&-" for number in descriptors), "sh"]


class ClosedDescriptors(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal(1024)
        self.write("block", bytes(128))
        self.write("empty.sig", self.succeed(*SIGN.split()).stdout)

    def test_closed_input_is_not_empty_input(self):
        for command in (
            f"{SIGN} -o out",
            f"{SIGN} /dev/stdin",
            f"{SIGN} /dev/fd/0",
            f"{SIGN} block --passphrase-file -",
            DECRYPT,
            "verify -k key.pub -s empty.sig",
            "import - -o out",
            "pubkey -",
            "init --vault other --passphrase-file -",
        ):
            with self.subTest(command):
                self.refuse("cannot read", *command.split(), under=closing(0))

    def test_output_that_goes_nowhere_is_a_failure(self):
        for command in (
            f"{SIGN} block",
            f"{DECRYPT} block",
            f"{DECRYPT} block -o /dev/fd/1",
            "export key.sealed --unencrypted",
            "import key.pem -o -",
            "pubkey key.sealed",
            "show key.sealed",
            "list --keys . --json",
            "status",
            "--version",
        ):
            with self.subTest(command):
                self.refuse("cannot write", *command.split(), under=closing(1))

    @needs_strace
    def test_with_all_closed_the_work_is_done_and_nothing_gets_their_numbers(self):
        for command in (
            "init --vault new --kdf-memory 1",
            "passwd --new-passphrase-file passphrase",
            "import key.pem -o imported",
            "keygen --bits 1024 -o made",
            f"{SIGN} block -o sig",
            f"{DECRYPT} block -o message",
            "export imported --unencrypted -o exported",
        ):
            self.succeed(*command.split(), under=["strace", "-f", "-o", "trace", *closing(0, 1, 2)])
            after_start = Path("trace").read_text().rpartition('"/", O_RDONLY|O_PATH) = 2')
            self.assertTrue(after_start[1], command)
            self.assertEqual(re.findall(r"(?m)(?:openat|socket)\(.* = [012]$", after_start[2]), [])
        self.assertEqual(Path("exported").read_bytes(), Path("key.pem").read_bytes())
        self.assertEqual(os.path.getsize("sig"), 128)


if __name__ == "__main__":
    unittest.main()
