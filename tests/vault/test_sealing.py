# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""New keys with no passphrase, through an unlocked agent. test_guests.py tries the module."""

import json
import os
import socket
import struct
import unittest
from pathlib import Path

from command_case import clear_key
from key_secrets import read_armoured
from memscan import Scanner
from needs import needs_mounts, needs_root
from reader import derive, open_gcm
from support import count, run
from vault_case import AS_NOBODY, BITS, NOBODY, VaultCase

CONNECT, SEAL, PERMISSION = 0x31415252, 15, 7
PUBLIC_BYTES = 96 + 2 * 128  # of a key in the smallest size class
NEEDS_PASSPHRASE = "passphrase is needed"


class Sealing(VaultCase):
    def open_sealed(self, sealed):
        """The independent reader's view of a key: what a request to seal it would carry."""
        public = sealed[:PUBLIC_BYTES]
        key = derive(self.keyring().master_key, public[48:63], 2, 3)
        secrets = open_gcm(key, public, sealed[PUBLIC_BYTES:])
        return public[:48] + bytes(15) + public[63:] + secrets + bytes(16)

    def connect(self):
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
            listener.connect("agent.sock")
            socket.send_fds(listener, [struct.pack("I", CONNECT)], [theirs.fileno()])
        self.assertEqual(ours.recv(4096), bytes(8))
        return self.enterContext(ours)

    def request(self, channel, clear):
        with open(os.memfd_create("key"), "wb", buffering=0) as memfd:
            memfd.write(clear)
            socket.send_fds(channel, [struct.pack("4I", SEAL, 0, 0, 0)], [memfd.fileno()])
        reply = channel.recv(4096)
        return reply[0], reply[8:]

    def assert_needs_passphrase(self, *words, **options):
        done = self.attempt(*words, **options)
        self.assertEqual(done.returncode, 1)
        self.assertIn(NEEDS_PASSPHRASE, done.stderr)

    def test_import_and_keygen_need_no_passphrase_and_export_does(self):
        client = self.start_unlocked_agent()
        for bits in count((BITS, 2048), (BITS, 2048, 3072, 4096)):
            self.succeed("import", "-", "-fo", "new", stdin=clear_key(bits), env=client)
            self.assertEqual(self.succeed("export", "new", "--unencrypted").stdout, clear_key(bits))
        self.succeed("keygen", "--bits", BITS, "-o", "made", env=client)
        self.succeed("sign", "-k", "made", env=client)
        run(
            "openssl",
            "pkey",
            "-check",
            stdin=self.succeed("export", "made", "--unencrypted").stdout,
        )
        self.assert_needs_passphrase("export", "made", "--unencrypted", env=client)

    def test_keys_on_curves(self):
        client = self.start_unlocked_agent()
        clear = run("openssl", "genpkey", "-algorithm", "ed25519")
        self.succeed("import", "-", "-o", "new", stdin=clear, env=client)
        self.assertEqual(self.succeed("export", "new", "--unencrypted").stdout, clear)
        self.succeed("keygen", "--type", "p256", "-o", "made", env=client)
        self.succeed("sign", "-k", "made")

    @needs_mounts
    def test_a_host_that_names_no_vault_needs_none(self):
        host = self.start_unlocked_agent() | {"REGRSA_VAULT": None}
        empty_etc = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /etc && "$@"', "sh"]
        said = self.succeed("import", "key.pem", "-o", "new", env=host, under=empty_etc).stderr
        self.assertRegex(said, "warning: .*vault. cannot be read")
        self.assert_exports("passphrase", "new")

    def test_it_never_seals_for_another_vault_than_the_one_named(self):
        client = self.start_unlocked_agent()
        import_key = ["import", "key.pem", "-o", "refused"]
        conf = self.write("conf", f"vault = {os.path.abspath('absent')}\n".encode())
        for words in (import_key, ["keygen", "--type", "p256", "-o", "refused"]):
            self.refuse("No such file", *words, "--vault", "absent", env=client)
            for named in ({"REGRSA_VAULT": "absent"}, {"REGRSA_VAULT": None, "REGRSA_CONF": conf}):
                self.refuse("No such file", *words, env=client | named)
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        self.assert_needs_passphrase(*import_key, env=client | {"REGRSA_VAULT": "other"})
        self.refuse("wrong passphrase", *import_key, "--passphrase-file", "key.pem", env=client)
        self.succeed("lock", env=client)
        self.assert_needs_passphrase(*import_key, env=client)

    def test_a_generator_that_repeats_gives_each_plaintext_its_own_salt(self):
        client = self.start_agent(env={"LD_PRELOAD": os.environ["RR_REPEATING_RANDOM"]})
        self.succeed("unlock", "--passphrase-file", "passphrase", env=client)
        channel, clear = self.connect(), self.open_sealed(read_armoured("keys/a.key"))
        status, sealed = self.request(channel, clear)
        self.assertEqual((status, self.open_sealed(sealed)), (0, clear))
        self.assertEqual(self.request(channel, clear), (0, sealed))  # the control: it does repeat
        salts = [sealed[48:63]]
        for offset in range(98, len(clear) - 16, count(16, 1)):
            changed = bytearray(clear)
            changed[offset] ^= 2
            status, sealed = self.request(channel, changed)
            self.assertTrue(status == 0 or offset < PUBLIC_BYTES, sealed)
            salts += [sealed[48:63]] * (status == 0)
        self.assertEqual(len(set(salts)), len(salts))

    def test_so_does_sealing_with_a_passphrase(self):
        repeating, salts = {"LD_PRELOAD": os.environ["RR_REPEATING_RANDOM"]}, []
        for bits in (BITS, BITS, 2048):
            self.succeed("import", "-", "-fo", "new", stdin=clear_key(bits), env=repeating)
            salts.append(read_armoured("new")[48:63])
        self.assertEqual([salt == salts[0] for salt in salts], [True, True, False])

    def test_a_salt_is_fresh_and_cannot_be_chosen(self):
        self.start_unlocked_agent()
        channel, other = self.connect(), read_armoured("keys/a.key")
        clear = self.open_sealed(other)
        self.assertNotEqual(self.request(channel, clear), self.request(channel, clear))
        for request in (other, clear[:-1], clear[:32] + bytes(16) + clear[48:], b"", clear * 9):
            self.assertNotEqual(self.request(channel, request)[0], 0)

    def test_an_inconsistent_key_is_no_fault_of_the_backend(self):
        """2^523 - 1 is composite, yet passes Fermat's test to base 2; only signing shows it up."""
        client = self.start_unlocked_agent()
        p, q = 2**521 - 1, 2**523 - 1
        d = pow(65537, -1, (p - 1) * (q - 1))
        numbers = (0, p * q, 65537, d, p, q, d % (p - 1), d % (q - 1), pow(q, -1, p))
        fields = "".join(f"f{index}=INTEGER:{number}\n" for index, number in enumerate(numbers))
        self.write("key.conf", f"asn1=SEQUENCE:key\n[key]\n{fields}".encode())
        run("openssl", "asn1parse", "-genconf", "key.conf", "-noout", "-out", "bad.der")
        for _ in range(5):
            self.refuse("trial signature", "import", "bad.der", "-o", "new", env=client)
        status = json.loads(self.succeed("status", "--json", env=client).stdout)
        self.assertEqual((status["faults"], status["locked"]), (0, False))

    @needs_root
    def test_a_user_who_may_only_sign_cannot_seal(self):
        client = self.start_unlocked_agent()
        os.chmod("agent.sock", 0o666)
        os.chmod(".", 0o777)
        self.succeed("sign", "-k", "keys/a.key", env=client, under=AS_NOBODY)
        self.assert_needs_passphrase("import", "key.pem", "-o", "new", env=client, under=AS_NOBODY)
        clear = self.open_sealed(read_armoured("keys/a.key"))
        os.setresuid(NOBODY, NOBODY, 0)
        self.addCleanup(os.setresuid, 0, 0, 0)
        self.assertEqual(self.request(self.connect(), clear)[0], PERMISSION)

    @needs_root
    def test_the_agent_keeps_nothing_of_the_key(self):
        client = self.start_unlocked_agent()
        self.succeed("import", "key.pem", "-o", "new", env=client)
        self.succeed("lock", env=client)
        scanner = Scanner(vault="vault", passphrase=self.vault.passphrase, sealed_keys=["new"])
        self.assertEqual(scanner.scan_process(self.agent.pid).counts(), {})
        Path("request").write_bytes(self.open_sealed(read_armoured("new")))
        self.assertIn("p", scanner.scan_file("request").counts())


if __name__ == "__main__":
    unittest.main()
