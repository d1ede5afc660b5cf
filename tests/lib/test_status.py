# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What "regrsa status" says of the process backend."""

import json
import unittest

from command_case import CommandCase


class Status(CommandCase):
    def status(self, *options, **settings):
        return json.loads(self.succeed("status", "--json", *options, **settings).stdout)

    def test_ready_says_whether_signing_would_work(self):
        self.assertIs(self.status()["ready"], True)
        self.assertIs(self.status("--passphrase-file", "absent")["ready"], False)
        self.assertIs(self.status("--vault", "absent")["ready"], False)
        self.assertIn(b"ready:       no", self.succeed("status", "--vault", "absent").stdout)


if __name__ == "__main__":
    unittest.main()
