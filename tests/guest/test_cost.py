# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""How many more instructions a signature takes through the device than in process."""

import json
import os

from case import GuestCase, main, report
from support import Vault

REGRSA = os.environ["RR_COMMAND"]
LIMIT = 1.03


class Cost(GuestCase):
    """The guest's clock counts instructions, the kernel's too, so "regrsa speed" counts them."""

    @classmethod
    def setUpClass(cls):
        cls.vault = cls.enterClassContext(Vault())
        cls.boot("init_on_free=1", cpus=1, cpu="max,-vaes", count_instructions=True)
        cls.guest.run(f"insmod {cls.module}")
        cls.regrsa("unlock")

    @classmethod
    def regrsa(cls, arguments):
        files = f"--vault {cls.vault.path} --passphrase-file {cls.vault.passphrase_file}"
        return cls.guest.run(f"{REGRSA} {arguments} {files}")

    def instructions(self, key, backend, engine):
        speed = json.loads(
            self.regrsa(
                f"speed -k {key} --backend {backend} --engine {engine} --seconds 0.3 --json"
            )
        )
        self.assertEqual((speed["backend"], speed["engine"]), (backend, engine))
        self.assertGreater(speed["signatures"], 1)
        return 1e9 / speed["signatures_per_second"]

    def test_the_device_adds_little(self):
        keys = {bits: self.vault.new_key(str(bits), bits)[1] for bits in (2048, 3072)}
        for engine in ("mulx", "fma"):
            counts = []
            for bits, key in keys.items():
                device, process = (self.instructions(key, b, engine) for b in ("kernel", "process"))
                report(f"{engine} {bits}: {device:.0f} / {process:.0f} = {device / process:.4f}")
                self.assertLessEqual(device / process, LIMIT)
                counts.append(device)
            self.assertGreater(counts[1], 2 * counts[0], "the count does not follow the work")
            # A clock that measured time would not repeat itself so closely.
            again = self.instructions(keys[2048], "kernel", engine)
            self.assertAlmostEqual(again / counts[0], 1, delta=0.005)


if __name__ == "__main__":
    main()
