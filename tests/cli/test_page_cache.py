# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""No file that regrsa read or wrote a secret in stays in the page cache, as mincore(2) sees it."""

import ctypes
import mmap
import os
import unittest
from pathlib import Path

from command_case import CommandCase, clear_key
from support import run

LIBC = ctypes.CDLL(None)


def is_cached(name):
    """Mapping a file reads none of it."""
    with open(name, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as mapped:
        pages = ctypes.create_string_buffer(len(mapped) // mmap.PAGESIZE + 1)
        start = ctypes.addressof(ctypes.c_char.from_buffer(mapped))
        if LIBC.mincore(ctypes.c_void_p(start), ctypes.c_size_t(len(mapped)), pages) != 0:
            raise OSError("mincore failed")
        return any(page & 1 for page in pages.raw)


def redirected(redirection):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh"]


class PageCache(CommandCase):
    def setUp(self):
        """Skips where no program could evict a file."""
        super().setUp()
        with open(self.write("probe", b"x"), "rb") as probe:
            os.fsync(probe.fileno())
            os.posix_fadvise(probe.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if is_cached("probe"):
            self.skipTest("the temporary directory is in RAM; set TMPDIR")
        self.seal()

    def assert_evicts(self, files, command, status=0, **options):
        """The files are new, and so dirty."""
        for name, content in files.items():
            Path(name).unlink(missing_ok=True)
            self.assertTrue(is_cached(self.write(name, content)))
        done = self.attempt(*command.split(), **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual([name for name in files if is_cached(name)], [], command)

    def test_control_public_files_stay(self):
        self.write("message", b"hello")
        self.succeed("sign", "-k", "key.sealed", "-o", "signature", "message")
        for name in ("key.sealed", "vault", "message", "signature"):
            self.assertTrue(is_cached(name), name)
        run("openssl", "pkey", "-in", "key.pem", "-out", "copy.pem")
        self.assertTrue(is_cached("key.pem") and is_cached("copy.pem"))

    def test_the_passphrase_file_of_each_role(self):
        vault = {"passphrase": self.vault.passphrase}
        other = {"other": b"another passphrase"}
        self.assert_evicts(vault, "sign -k key.sealed")
        self.assert_evicts({"passphrase": b"nearly right"}, "sign -k key.sealed", status=1)
        self.assert_evicts(vault, "init --vault new --kdf-memory 1")
        self.assert_evicts(
            vault | other, "export key.sealed -o locked --export-passphrase-file other"
        )
        self.assert_evicts(vault | other, "import locked -o again --key-passphrase-file other")
        self.assert_evicts(vault | other, "passwd --new-passphrase-file other")

    def test_an_imported_key(self):
        der = run("openssl", "pkey", "-outform", "DER", stdin=clear_key())
        for content in (clear_key(), der, clear_key().decode().encode("utf-16")):
            self.assert_evicts({"clear": content}, "import clear -o out --force")
        self.assert_evicts({"clear": clear_key()[:-200]}, "import clear -o refused", status=1)

    def test_standard_input(self):
        given = {"under": redirected("<given")}
        self.assert_evicts({"given": clear_key()}, "import - -o out", **given)
        self.assert_evicts(
            {"given": self.vault.passphrase},
            "sign -k key.sealed --passphrase-file - key.pub",
            **given,
        )

    def test_a_clear_key_that_is_given_by_mistake(self):
        clear = {"clear.key": clear_key()}
        for command in (
            "sign -k clear.key",
            "decrypt -k clear.key",
            "pubkey clear.key",
            "export clear.key",
            "show clear.key",
            "verify -k clear.key -s key.pub",
            "sign -k key.sealed --vault clear.key",
        ):
            self.assert_evicts(clear, command, status=1)
        self.assert_evicts(clear, "list --keys .")
        bundle = Path("key.sealed").read_bytes() + clear_key()
        self.assert_evicts({"bundle": bundle}, "sign -k bundle")

    def test_what_is_written_in_the_clear(self):
        encrypt = ("openssl", "pkeyutl", "-encrypt", "-pubin", "-inkey", "key.pub")
        self.write("ciphertext", run(*encrypt, stdin=b"message"))
        for command, start in (
            ("export key.sealed --unencrypted", b"-----BEGIN PRIVATE KEY"),
            ("decrypt -k key.sealed --padding pkcs1 ciphertext", b"message"),
        ):
            self.succeed(*command.split(), "-o", "named", "--force")
            self.succeed(*command.split(), under=redirected(">redirected"))
            for name in ("named", "redirected"):
                self.assertFalse(is_cached(name), (command, name))
                self.assertTrue(Path(name).read_bytes().startswith(start))


if __name__ == "__main__":
    unittest.main()
