# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The curves through the module, and a guest's whole RAM while it signs under NMIs."""

import base64
import contextlib
import shutil
import time
import types

from case import GuestCase, main, report
from curve_case import MAX_MESSAGE, RECORD_BYTES, TYPES, CurveScanner, assert_verifies, seal_all
from server import CPUS, REGRSA, SIGNER, Server, wait_until
from support import Vault, count

RAM_MIB = 192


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
        before, dumps = self.server.status()["restarts"], count(2, 10)
        signatures = sum(self.dump_and_scan() for _ in range(dumps))
        status = self.server.status()
        self.assertEqual(status["faults"], 0)
        self.assertGreater(status["restarts"], before)
        report(f"{dumps} dumps, {signatures} nonces, {status['restarts'] - before} NMIs hit a step")

    def wait_for_each_key_on_each_cpu(self):
        def sizes():
            return [int(size) for size in self.guest.run("stat -c %s /run/log?").split()]

        wanted = [size + (1 + len(TYPES)) * RECORD_BYTES for size in sizes()]
        wait_until(lambda: all(map(int.__ge__, sizes(), wanted)), "signatures")

    def dump_and_scan(self):
        """A nonce is known only from its signature, so the signers go on after the dump."""
        dump, scanner = self.vault.directory / "dump", self.scanner()
        keys, signatures = " ".join(map(str, self.sealed.values())), 0
        with contextlib.ExitStack() as signers:
            for cpu in CPUS:
                self.guest.run(f": >/run/log{cpu}")
                signer = f"taskset -c {cpu} {SIGNER} /run/log{cpu} {keys}"
                signers.enter_context(self.server.in_background(signer))
            self.wait_for_each_key_on_each_cpu()
            with self.server.nmis():
                time.sleep(1)  # the count of restarts shows in the end that NMIs hit
                with self.guest.frozen() as ram:
                    shutil.copyfile(ram, dump)
            self.wait_for_each_key_on_each_cpu()
        for cpu in CPUS:
            log = self.output_of(f"cat /run/log{cpu}")
            scanner.add_logged_nonces(log)
            signatures += len(log) // RECORD_BYTES
        scan = scanner.scan_file(dump)
        self.assertEqual((scan.bytes_read, scan.counts()), (RAM_MIB << 20, {}))
        return signatures

    def test_2_control_openssl_leaves_the_keys(self):
        for name in TYPES:
            clear = self.vault.directory / f"{name}.pem"
            self.guest.run(f"openssl pkey -in {clear} -outform DER -out /run/{name}.der")
        self.assertEqual(set(self.scan(self.scanner()).counts()), {f"{n}-key" for n in TYPES})


if __name__ == "__main__":
    main()
