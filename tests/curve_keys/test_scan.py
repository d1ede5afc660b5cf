# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""No fragment of a key or a nonce lies in the memory of a program that has used one."""

import hashlib
import os
import re
import signal
import subprocess
import unittest
from pathlib import Path

from command_case import CommandCase
from curve_case import RECORD_BYTES, TYPES, CurveScanner, seal_all, without_the_guarded_page
from key_files import OUT, PASSPHRASE, openssl
from library_call import OK, after_call
from servers import Nginx, wait_until
from site_case import SiteCase
from support import count, run

ROUNDS = count(1, 10)


class Processes(CommandCase):
    def setUp(self):
        super().setUp()
        self.sealed = seal_all(self.vault)
        self.write("typed", PASSPHRASE.encode())

    def scanner(self, *sealed):
        return CurveScanner(self.vault.path, self.vault.passphrase, sealed or self.sealed.values())

    def found_after(self, scanner, call, source):
        with after_call(self.vault, call, source, "typed") as (status, pid):
            self.assertEqual(status, OK)
            return scanner.scan_process(pid).counts()

    def test_after_the_librarys_import_and_export(self):
        scanner = self.scanner()
        for name in TYPES:
            encrypted = openssl("pkcs8", "-topk8", *OUT, stdin=Path(f"{name}.pem").read_bytes())
            self.assertEqual(self.found_after(scanner, "import", self.write("file", encrypted)), {})
            self.assertEqual(self.found_after(scanner, "export", self.sealed[name]), {})

    def test_after_an_import_from_openssh(self):
        for kind in ("ecdsa", "ed25519"):
            run("ssh-keygen", "-t", kind, "-N", "", "-f", kind)
            self.succeed("import", kind, "-o", f"{kind}.ssh")
            self.assertEqual(self.found_after(self.scanner(f"{kind}.ssh"), "import", kind), {})

    def test_control_copies_that_are_kept_are_found(self):
        self.write("file", run("openssl", "pkey", "-in", "p384.pem", "-outform", "DER"))
        self.assertIn("p384-key", self.found_after(self.scanner(), "control", "file"))

    def test_a_process_that_signs(self):
        log = Path(self.write("log", b""))
        env = self.vault.env | {"REGRSA_CORE_DUMPS": "allow"}  # or only root could scan it
        signer = subprocess.Popen([os.environ["RR_SIGNER"], log, *self.sealed.values()], env=env)
        self.addCleanup(signer.wait)
        self.addCleanup(signer.kill)
        for _ in range(ROUNDS):
            enough = log.stat().st_size + 60 * RECORD_BYTES
            signer.send_signal(signal.SIGCONT)
            wait_until(lambda size=enough: log.stat().st_size >= size, "signatures")
            signer.send_signal(signal.SIGSTOP)
            os.waitpid(signer.pid, os.WUNTRACED)
            scanner, records = self.scanner(), log.read_bytes()[-60 * RECORD_BYTES :]
            scanner.add_logged_nonces(records)
            scan = scanner.scan_process(signer.pid)
            self.assertGreater(scan.bytes_read, 1 << 20)
            self.assertEqual(without_the_guarded_page(scan.hits), [])

        # The control: a nonce's lowest limb alone is found.
        last = records[-RECORD_BYTES:]
        key = scanner.keys[int.from_bytes(last[:8], "little") % 3]
        nonce = key.nonce_of(last[:8], last[8:][: 2 * key.curve.size])
        self.write("planted", bytes(64) + nonce.to_bytes(64, "little")[:8] + bytes(64))
        self.assertEqual(set(scanner.scan_file("planted").counts()), {f"{key.name}-nonce"})


def signed_in(transcript):
    """What a TLS 1.2 server signed, and its signature, from the output of s_client -msg."""
    found = re.findall(r"Handshake \[length \w+\], (\w+)\n((?: +[0-9a-f ]+\n)+)", transcript)
    messages = {name: bytes.fromhex(digits)[4:] for name, digits in found}
    exchange = messages["ServerKeyExchange"]
    end = 4 + exchange[3]
    signed = messages["ClientHello"][2:34] + messages["ServerHello"][2:34] + exchange[:end]
    return signed, exchange[end + 4 :]


def pair_from_der(der):
    halves = (der[4:][: der[3]], der[6 + der[3] :])
    return b"".join(int.from_bytes(half, "big").to_bytes(32, "big") for half in halves)


class Servers(SiteCase):
    NAMES = ("p256", "ed25519")

    def scans(self, part):
        conf = self.site.write_conf("readable.cnf", *self.site.options, "--core-dumps", "allow")
        sealed = [self.keys[name].sealed for name in self.NAMES]
        scanner = CurveScanner(self.site.vault, self.site.passphrase, sealed)
        with self.server(Nginx, self.NAMES, conf, part) as server:
            for key in scanner.keys * count(2, 50):
                signed, signature = signed_in(self.handshake(server.port, key.name, 2, "-msg"))
                if key.name == "p256":
                    signed, signature = hashlib.sha256(signed).digest(), pair_from_der(signature)
                    expected = key.sign_ecdsa(signed, key.nonce_of(signed, signature))
                else:
                    expected = key.sign_ed25519(signed)
                self.assertEqual(signature, expected)
                scanner.add_nonce(key, signed, signature)
            return [scanner.scan_process(pid) for pid in (server.master, *server.workers())]

    def test_nginx_with_sealed_keys(self):
        for scan in self.scans("sealed"):
            self.assertGreater(scan.bytes_read, 1 << 20)
            self.assertEqual(without_the_guarded_page(scan.hits), [])

    def test_control_nginx_with_the_pem_keys(self):
        for scan in self.scans("pem"):
            self.assertLessEqual({"p256-key", "ed25519-key"}, set(scan.counts()))


if __name__ == "__main__":
    unittest.main()
