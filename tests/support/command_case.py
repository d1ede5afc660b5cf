# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A test case that drives the command as a user does, in a fresh directory with a fresh vault."""

import base64
import os
import subprocess
import unittest
from pathlib import Path

from support import Vault, run

COMMAND = os.environ["RR_COMMAND"]


_clear_keys = {}


def clear_key(bits=2048):
    """A PKCS#8 PEM key, the same one throughout a run."""
    if bits not in _clear_keys:
        _clear_keys[bits] = run("openssl", "genrsa", bits)
    return _clear_keys[bits]


def armour(label, content):
    lines = base64.encodebytes(content).decode()
    return f"-----BEGIN {label}-----\n{lines}-----END {label}-----\n".encode()


def dearmour(text):
    return base64.b64decode(b"".join(text.splitlines()[1:-1]))


def as_people_save_it(text):
    """PEM text as editors, mail, YAML and Windows leave it, by name."""
    lines = text.splitlines()
    return {
        "CRLF": text.replace(b"\n", b"\r\n"),
        "CR": text.replace(b"\n", b"\r"),
        "BOM": b"\xef\xbb\xbf" + text,
        "UTF-16": text.decode().replace("\n", "\r\n").encode("utf-16"),
        "no final newline": text.rstrip(),
        "spaces before": b"key: |\n" + b"".join(b"    " + line + b"\n" for line in lines),
        "tabs before": b"".join(b"\t" + line + b"\n" for line in lines),
        "spaces after": text.replace(b"\n", b"  \n"),
        "blank lines": text.replace(b"\n", b"\n\n"),
        "one line": b" ".join(lines),
        "text around": "Clé: a-b\n-----\n".encode() + text + b"-- \nsent from a phone\n",
        "blocks around": armour("CERTIFICATE", b"a" * 99) + text + armour("DH PARAMETERS", b"b"),
    }


def attempt(words, env, stdin=b"", **options):
    """Runs a program without a terminal, and without the variables whose value is None."""
    done = subprocess.run(
        [str(word) for word in words],
        input=stdin,
        env={name: value for name, value in env.items() if value is not None},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        start_new_session=True,
        timeout=300,
        check=False,
    )
    done.stderr = done.stderr.decode()
    return done


class CommandCase(unittest.TestCase):
    def setUp(self):
        self.vault = Vault()
        self.addCleanup(self.vault.close)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.vault.directory)

    def write(self, name, content):
        Path(name).write_bytes(content)
        return name

    def seal(self, bits=2048):
        """Makes key.pem, key.pub and key.sealed."""
        self.write("key.pem", clear_key(bits))
        self.write("key.pub", run("openssl", "pkey", "-pubout", stdin=clear_key(bits)))
        self.succeed("import", "key.pem", "-o", "key.sealed")

    def environment(self, changes=None):
        """The vault's environment; a change to None removes a variable."""
        merged = self.vault.env | (changes or {})
        return {name: value for name, value in merged.items() if value is not None}

    def attempt(self, *arguments, stdin=b"", env=None, under=(), **options):
        """Runs the command without a terminal; `under` is a program that runs it."""
        return attempt([*under, COMMAND, *arguments], self.environment(env), stdin, **options)

    def succeed(self, *arguments, **options):
        done = self.attempt(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def refuse(self, cause, *arguments, hint=None, status=1, **options):
        """The command fails, names the cause and any remedy, prints nothing and changes no file."""
        before = self.files()
        done = self.attempt(*arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr, rf"\Aregrsa: .*(?:{cause}).*\n(hint: .+\n)?\Z")
        if hint is not None:
            self.assertRegex(done.stderr, rf"\nhint: .*(?:{hint})")
        self.assertFalse(done.stdout)
        self.assertEqual(self.files(), before)
        return done

    def files(self):
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    def assert_verifies(self, signature, message, *options, public="key.pub"):
        self.write("checked.sig", signature)
        verify = ["-verify", public, "-signature", "checked.sig"]
        run("openssl", "dgst", *(options or ["-sha256"]), *verify, stdin=message)
