# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Bad input gets a message that names the cause, its exit status, and no output file."""

import hashlib
import json
import os
import resource
import shutil
import struct
import unittest
from pathlib import Path

from command_case import CommandCase, armour, dearmour
from needs import needs_mounts
from support import count, run

SIGN = ["sign", "-k", "key.sealed", "-o", "out"]
DECRYPT = ["decrypt", "-k", "key.sealed", "-o", "out"]
EXPORT = ["export", "key.sealed", "--unencrypted", "-o", "out"]
IMPORT = ["import", "key.pem", "-o", "out"]
KEYGEN = ["keygen", "-o", "out"]
SPEED = ["speed", "-k", "key.sealed"]


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (128 << 20, 128 << 20))


class BadInput(CommandCase):
    def setUp(self):
        super().setUp()
        self.seal()

    def test_an_input_of_the_wrong_length(self):
        for padding in ("oaep", "pkcs1", "none"):
            self.refuse("256 bytes", *DECRYPT, "--padding", padding, stdin=bytes(257))
            self.refuse("256 bytes", *DECRYPT, "--padding", padding, "/dev/zero")
            self.refuse("256", *DECRYPT, "--padding", padding, stdin=b"")
        for padding in ("oaep", "none"):
            self.refuse("255.*256", *DECRYPT, "--padding", padding, stdin=bytes(255))
        for size in (31, 33):
            self.refuse("32 bytes", *SIGN, "--prehashed", stdin=bytes(size))
        self.refuse("salt", *SIGN, "--padding", "pss", "--salt-length", 223)

    def test_an_input_not_below_the_modulus(self):
        line = run("openssl", "rsa", "-in", "key.pem", "-noout", "-modulus").decode()
        for padding in ("oaep", "pkcs1", "none"):
            for value in (bytes.fromhex(line.partition("=")[2]), b"\xff" * 256):
                self.refuse("modulus", *DECRYPT, "--padding", padding, stdin=value)

    def test_a_wrong_or_missing_passphrase(self):
        wrong = ["--passphrase-file", self.write("wrong", self.vault.passphrase + b" \n")]
        passwd = ["passwd", "--new-passphrase-file", "wrong"]
        for command in (SIGN, DECRYPT, EXPORT, IMPORT, KEYGEN, SPEED, passwd):
            self.refuse("wrong passphrase", *command, *wrong)
            none = {"REGRSA_PASSPHRASE_FILE": None}
            self.refuse("no terminal", *command, env=none, hint="--passphrase-file")
        self.refuse('"absent": No such file', *SIGN, "--passphrase-file", "absent")
        self.refuse("1024 bytes", *SIGN, "--passphrase-file", "/dev/zero")
        self.refuse("1024 bytes", *KEYGEN, "--passphrase-file", "-", stdin=b"z" * 1025)

    def test_an_empty_new_passphrase(self):
        self.refuse("empty", "init", "--vault", "new", "--passphrase-file", "-", stdin=b"\n")

    def test_a_key_from_another_vault(self):
        self.succeed("init", "--vault", "other", "--kdf-memory", 1)
        for command in (SIGN, DECRYPT, EXPORT, SPEED):
            self.refuse("another vault", *command, "--vault", "other", hint=".")

    def test_missing_and_mistaken_files(self):
        self.refuse('"absent": No such file', *SIGN, "absent")
        self.refuse("Is a directory", *SIGN, ".")
        self.refuse('"absent": No such file', "sign", "-k", "absent")
        for command in (SIGN, ["export", "key.sealed"]):
            done = self.refuse('"absent": No such file', *command, "--vault=absent", hint="restore")
            self.assertNotIn("regrsa init", done.stderr)
        self.refuse("not a vault", *SIGN, "--vault", "key.sealed")
        self.refuse("sealed", "sign", "-k", "key.pem", hint="regrsa import")
        self.refuse("1 MiB", "sign", "-k", "/dev/zero")
        self.refuse("1 MiB", *SIGN, "--vault", "/dev/zero")
        self.refuse('unknown backend "gpu"', *SIGN, env={"REGRSA_BACKEND": "gpu"})

    def damage(self, path, label, cause, *commands):
        text = Path(path).read_bytes()
        content = dearmour(text)
        for size in range(40, len(text) - 1, count(len(text) // 8, 1)):
            self.write(path, text[:size])
            self.refuse("truncated", *commands[0])
        self.write(path, armour(label, content[:-1]))
        self.refuse("truncated", *commands[0])
        for at in range(0, len(content), count(len(content) // 20, 1)):
            flipped = bytes([content[at] ^ 1 << at % 8])
            self.write(path, armour(label, content[:at] + flipped + content[at + 1 :]))
            for command in commands:
                self.refuse(cause, *command)

    def test_a_truncated_or_altered_key(self):
        cause = "altered|damaged|another vault|version"
        self.damage("key.sealed", "REGRSA SEALED KEY", cause, SIGN, EXPORT)

    def test_a_truncated_or_altered_vault(self):
        self.damage(self.vault.path, "REGRSA VAULT", "altered|damaged|limits", SIGN)

    def test_kdf_settings_past_the_limit_are_refused_before_memory_is_taken(self):
        original = dearmour(self.vault.path.read_bytes())
        for cause, settings in (
            ("cannot get the 4096 MiB", (4096 << 10, 3, 4)),  # the control: this one does try
            ("limits are 1 to 4096 MiB", ((4096 << 10) + 1, 3, 4)),
            ("limits", (1 << 10, 2**32 - 1, 4)),
            ("limits", (1 << 10, 3, 2**20)),
        ):
            body = original[:12] + struct.pack("<3I", *settings) + original[24:128]
            self.write("vault", armour("REGRSA VAULT", body + hashlib.sha256(body).digest()[:16]))
            self.refuse(cause, *SIGN, preexec_fn=little_memory)

    @unittest.skipUnless(shutil.which("qemu-x86_64"), "needs qemu-user")
    def test_a_cpu_without_the_instructions(self):
        def cpu(model):
            return {"under": ["qemu-x86_64", "-cpu", f"{model},check=off"]}

        for command in (
            SIGN,
            DECRYPT,
            IMPORT,
            KEYGEN,
            SPEED,
            ["speed", "--bits", 1024],
            ["status"],
        ):
            self.refuse("this CPU lacks", *command, hint="Broadwell", **cpu("Nehalem"))
        self.refuse("this CPU lacks", *SIGN, **cpu("qemu64"))
        self.refuse("this CPU lacks ADX", *SIGN, **cpu("Haswell"))
        for flag in ("avx2", "bmi2", "adx", "aes", "pclmulqdq"):
            self.refuse(f"this CPU lacks {flag.upper()}", *SIGN, **cpu(f"Broadwell,-{flag}"))
        self.refuse("this CPU lacks", *SIGN, **cpu("Broadwell,-xsave"))
        self.refuse("lacks AVX-?512", *SIGN, "--engine=ifma", hint="auto", **cpu("Broadwell"))

        self.succeed(*SIGN, **cpu("Broadwell"))
        self.assert_verifies(Path("out").read_bytes(), b"")
        self.succeed(*EXPORT, "--force", **cpu("Nehalem"))
        self.assertEqual(Path("out").read_bytes(), Path("key.pem").read_bytes())

    @unittest.skipIf(os.path.exists("/dev/regrsa"), "this machine has the device")
    def test_no_device(self):
        for command in (["unlock"], ["lock"], ["status"], SIGN):
            self.refuse("/dev/regrsa|module", *command, "--backend", "kernel", hint="modprobe")

    def test_wrong_usage(self):
        for cause, *arguments in (
            ("no command",),
            ('unknown command "bogus"', "bogus"),
            ('unknown option "--bogus"', "--bogus"),
            ('unknown option "-x"', *SIGN, "-x"),
            ('unknown option "--pad"', *SIGN, "--pad", "pss"),
            ('unknown option "--bits"', *SIGN, "--bits", 1),
            ("--hash needs a value", *SIGN, "--hash"),
            ("--output needs a value", "keygen", "-o", ""),
            ("--json takes no value", "status", "--json=yes"),
            ("--key is given twice", *SIGN, "-k", "key.sealed"),
            ("needs -k SEALED", "sign"),
            ("needs -o SEALED", "import", "key.pem"),
            ("needs KEYFILE", "import", "-o", "out"),
            ('unexpected argument "b"', *SIGN, "a", "b"),
            ('unexpected argument "--json"', "status", "--", "--json"),
            ("pkcs1 or pss", *SIGN, "--padding", "oaep"),
            ("pem, der, ssh or jwk", "pubkey", "key.sealed", "--format", "xml"),
            ("SHA-2", *SIGN, "--hash", "md5"),
            ("needs --padding pss", *SIGN, "--salt-length", 20),
            ("needs --padding oaep", *DECRYPT, "--padding", "pkcs1", "--label", "00"),
            ("hex digits", *DECRYPT, "--label", "abc"),
            ("contradict", *EXPORT, "--export-passphrase-file", "f"),
            ("standard input", *SIGN, "--passphrase-file", "-"),
            ("standard input", "doctor", "-k", "-", "--passphrase-file", "-"),
            ("standard input", "passwd", "--passphrase-file=-", "--new-passphrase-file=-"),
            ('unknown backend "gpu"', "status", "--backend", "gpu"),
            ('unknown engine "gpu"', "status", "--engine", "gpu"),
            ("even", *KEYGEN, "--bits", 2049),
            ("even", "speed", "--bits", 2049),
            ("cannot go with -k", *SPEED, "--bits", 2048),
            ("give -k", "speed", "--backend", "kernel"),
            *(("1024 to 4096", *KEYGEN, "--bits", n) for n in (1023, 4097, "2k", -1, 2**32 + 2048)),
            *(("1 to 4096", "init", "--kdf-memory", n) for n in (0, 4097)),
            *(("--seconds", "speed", "--seconds", n) for n in (0, "nan", "1s", 86401)),
            *(("1 to 1024", "speed", "--threads", n) for n in (0, 1025)),
        ):
            with self.subTest(arguments):
                self.refuse(cause, *arguments, status=2, hint="--help")

    def test_a_passphrase_in_the_arguments_is_neither_taken_nor_repeated(self):
        for words in (["--passphrase", "hunter2"], ["--passphrase=hunter2"], ["-phunter2"]):
            self.assertNotIn("hunter2", self.refuse("unknown", *SIGN, *words, status=2).stderr)

    def test_a_name_stays_text(self):
        name = 'é"\\\n\x1b[2J\x9b\u202e\u2066%s'
        for arguments in ([*SIGN, name], [*SIGN, "--vault", name], [*SIGN, name + "\udcff"]):
            self.assertNotRegex(self.refuse('é"', *arguments).stderr, "[\x1b\x9b\u202e\u2066]")
        for form in ([], ["--json"]):
            printed = self.succeed("status", "--vault", name, *form).stdout.decode()
            self.assertNotRegex(printed, "[\x1b\x9b\u202e\u2066]")
        status = json.loads(self.succeed("status", "--json", "--vault", name + "\udcff").stdout)
        self.assertEqual(status["vault"], name + "\ufffd")

    @needs_mounts
    def test_a_name_is_intact_on_a_system_without_locales(self):
        hidden = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /usr/lib/locale; "$@"', "sh"]
        status = self.succeed("status", "--json", "--vault", "café", under=hidden).stdout
        self.assertEqual(json.loads(status)["vault"], "café")
        self.refuse("café", *SIGN, "café", under=hidden)


if __name__ == "__main__":
    unittest.main()
