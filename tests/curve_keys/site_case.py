# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A deployment with an identity of each type, and a TLS client."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from curve_case import GENERATION
from deployment import Deployment
from load import plain_environment
from support import run

REGRSA = Path(os.environ["RR_COMMAND"])
MODULE = Path(os.environ["RR_MODULE"])
OPENSSL = os.environ.get("RR_OPENSSL", "openssl")
SCHEMES = {
    "rsa": "rsa_pss_rsae_sha256",
    "p256": "ecdsa_secp256r1_sha256",
    "p384": "ecdsa_secp384r1_sha384",
    "ed25519": "ed25519",
}


class SiteCase(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory(prefix="regrsa-curves-")
        cls.addClassCleanup(directory.cleanup)
        cls.addClassCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)
        cls.site = Deployment(Path(directory.name), REGRSA, MODULE)
        cls.keys = {name: cls.site.identity(name, *words) for name, words in GENERATION.items()}
        cls.keys["rsa"] = cls.site.identity("rsa")
        cls.env = plain_environment() | {"OPENSSL_CONF": str(cls.site.openssl_conf)}

    def handshake(self, port, name, version, *options):
        """Demands this type's certificate and a key exchange on P-256. Returns the transcript."""
        command = ["openssl", "s_client", "-connect", f"127.0.0.1:{port}", f"-tls1_{version}"]
        command += ["-sigalgs", SCHEMES[name], "-groups", "P-256:P-384", "-verify_return_error"]
        output = run(*command, "-CAfile", self.keys[name].certificate, *options).decode()
        self.assertIn(f"Server certificate\n{self.keys[name].certificate.read_text()}", output)
        self.assertRegex(output, "Temp Key: ECDH, (P-256|prime256v1)")
        return output

    def server(self, kind, names, conf=None, part="sealed"):
        """nginx or Apache, with a certificate of each of these types."""
        if not kind.path():
            self.skipTest(f"{kind.program} is not installed")
        first, *others = (self.keys[name] for name in names)
        lines = {
            "nginx": 'ssl_certificate "{}"; ssl_certificate_key "{}";\n',
            "apache2": 'SSLCertificateFile "{}"\nSSLCertificateKeyFile "{}"\n',
        }[kind.program]
        extra = "".join(lines.format(key.certificate, getattr(key, part)) for key in others)
        return kind(first.certificate, getattr(first, part), conf or self.site.openssl_conf, extra)

    def s_server(self, name, *options, env=None):
        """Returns its port."""
        key = self.keys[name]
        command = [OPENSSL, "s_server", "-accept", "127.0.0.1:0", "-www", *options]
        server = self.enterContext(
            subprocess.Popen(
                [*command, "-cert", key.certificate, "-key", key.sealed],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=env or self.env,
                text=True,
            )
        )
        self.addCleanup(server.kill)
        output = ""
        for line in server.stdout:
            output += line
            if match := re.match(r"ACCEPT .*:(\d+)", line):
                return int(match[1])
        raise AssertionError(output)
