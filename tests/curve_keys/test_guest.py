# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The curves through the module, and a guest's whole RAM while it signs under NMIs."""

import base64
import os
import types

from case import GuestCase, main, report
from curve_case import MAX_MESSAGE, RECORD_BYTES, TYPES, CurveScanner, assert_verifies, seal_all
from server import CPUS, REGRSA, SIGNER, Server, wait_until
from support import Vault, count

RAM_MIB = 192
RECENT = 150  # signatures of each CPU whose nonces a scan looks for


class Guest(GuestCase):
    """The control comes last, since it leaves keys in RAM."""

    @classmethod
    def setUpClass(cls):
        cls.vault = Vault()
        cls.addClassCleanup(cls.vault.close)
        cls.sealed = seal_all(cls.vault)
        cls.boot(options="init_on_free=1", memory_mib=RAM_MIB)
        cls.guest.run(f"insmod {cls.build_provoke_module()}; insmod {cls.module}; dmesg -c")
        keys = types.SimpleNamespace(vault=cls.vault.path, passphrase=cls.vault.passphrase.decode())
        cls.server = Server(cls.guest, keys)
        cls.server.unlock()

    def tearDown(self):
        self.assert_log_has_no_warning()

    def output_of(self, command):
        return base64.b64decode(self.guest.run(f"{command} | base64"))

    def scanner(self, *more):
        return CurveScanner(self.vault.path, self.vault.passphrase, [*self.sealed.values(), *more])

    def scan(self, scanner):
        with self.guest.frozen() as ram:
            return scanner.scan_file(ram)

    def test_1_long_messages(self):
        for size in (0, 70_001, count(1 << 20, MAX_MESSAGE)):
            sign = ["sign", "-k", str(self.sealed["ed25519"])]
            made = self.output_of(f"head -c {size} /dev/zero | {REGRSA} {' '.join(sign)}")
            self.assertEqual(made, self.vault.regrsa(*sign, stdin=bytes(size)))

    def test_1_a_new_key_is_never_in_ram(self):
        paths = [self.vault.directory / f"new-{name}" for name in TYPES]
        with self.server.nmis():
            for name, path in zip(TYPES, paths, strict=True):
                self.guest.run(f"{REGRSA} keygen --type {name} -o /run/{name}")
                path.write_bytes(self.output_of(f"cat /run/{name}"))
                signature = self.output_of(f"printf m | {REGRSA} sign -k /run/{name}")
                assert_verifies(name, signature, b"m", self.vault.regrsa("pubkey", path))
        self.assertEqual(self.scan(self.scanner(*paths)).counts(), {})

    def test_1_dumps_under_nmis(self):
        keys = " ".join(map(str, self.sealed.values()))
        for cpu in CPUS:
            self.guest.run(f": >/run/log{cpu}")
            signer = f"taskset -c {cpu} {SIGNER} /run/log{cpu} {keys}"
            self.enterContext(self.server.in_background(signer))
        before, dumps = self.server.status()["restarts"], count(2, 10)
        for _ in range(dumps):
            target, done = self.server.status()["restarts"] + 100, self.signatures()
            with self.server.nmis():
                wait_until(lambda n=target: self.server.status()["restarts"] >= n, "NMIs")
                wait_until(lambda n=done: self.signatures() > n + 12, "signatures")
                self.assertEqual(self.dump_and_scan().counts(), {})
        status = self.server.status()
        self.assertEqual(status["faults"], 0)
        restarts = status["restarts"] - before
        report(f"{dumps} dumps, {self.signatures()} signatures, {restarts} NMIs hit a step")

    def signatures(self):
        return sum(map(int, self.guest.run("stat -c %s /run/log?").split())) // RECORD_BYTES

    def dump_and_scan(self):
        """A nonce is known only from its signature, so the signers go on before the scan."""
        dump, scanner = self.vault.directory / "dump", self.scanner()
        first = min(map(int, self.guest.run("stat -c %s /run/log?").split())) // RECORD_BYTES
        with self.guest.frozen() as ram:
            dump.write_bytes(ram.read_bytes())
        done = self.signatures()
        wait_until(lambda: self.signatures() > done + 12, "the signatures under way")
        for cpu in CPUS:
            skipped = max(0, first - RECENT) * RECORD_BYTES
            scanner.add_logged_nonces(self.output_of(f"tail -c +{skipped + 1} /run/log{cpu}"))
        scan = scanner.scan_file(dump)
        self.assertEqual(scan.bytes_read, os.path.getsize(dump))
        return scan

    def test_2_control_openssl_leaves_the_keys(self):
        for name in TYPES:
            clear = self.vault.directory / f"{name}.pem"
            self.guest.run(f"openssl pkey -in {clear} -outform DER -out /run/{name}.der")
        self.assertEqual(set(self.scan(self.scanner()).counts()), {f"{n}-key" for n in TYPES})


if __name__ == "__main__":
    main()
