# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The recipes that need large packages."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from recipe import ROOT, RecipeTest
from servers import free_port, is_listening, wait_until

EFI_PROGRAM = Path("/usr/lib/systemd/boot/efi/systemd-bootx64.efi")


class Large(RecipeTest):
    def test_haproxy(self):
        self.require("haproxy")
        self.assertIn("served by HAProxy", self.follow("HAProxy"))

    def test_redis(self):
        self.require("redis-server")
        self.assertIn("PONG", self.follow("Redis"))

    def test_stunnel(self):
        self.require("stunnel")
        self.assertRegex(self.follow("stunnel"), "(?m)^served by stunnel")

    def test_openvpn(self):
        self.require("openvpn")
        self.assertIn("[localhost] Peer Connection Initiated", self.follow("OpenVPN"))

    def test_sign_file(self):
        if not any(Path("/usr/lib").glob("linux-kbuild-*/scripts/sign-file")):
            self.skipTest("sign-file is not installed")
        (self.directory / "module.ko").write_text("stands for a module")
        self.assertIn("Verification successful", self.follow("Kernel modules"))
        signed = (self.directory / "signed.ko").read_bytes()
        self.assertTrue(signed.endswith(b"~Module signature appended~\n"))

    def provide_efi_program(self):
        if not EFI_PROGRAM.exists():
            self.skipTest("systemd-boot-efi is not installed")
        shutil.copy(EFI_PROGRAM, self.directory / "boot.efi")

    def test_sbsign(self):
        self.require("sbsign")
        self.provide_efi_program()
        self.assertIn("Signature verification OK", self.follow("Secure Boot"))

    def test_osslsigncode(self):
        self.require("osslsigncode")
        self.provide_efi_program()
        self.assertIn("Signature verification: ok", self.follow("Authenticode"))

    def test_ruby_cannot_sign(self):
        self.require("ruby")
        sign = "OpenSSL::PKey::RSA.new(File.read(ENV['KEY'])).sign('SHA256', 'x')"
        self.assert_needs_a_clear_key(f'ulimit -c 0; ruby -ropenssl -e "{sign}"')

    def test_opendkim_cannot_sign(self):
        self.require("opendkim-testmsg")
        (self.directory / "mail").write_text(
            "From: sender@example.org\nDate: Thu, 05 May 2005 11:59:09 -0700\n\nHello\n"
        )
        self.assert_needs_a_clear_key(
            'ulimit -c 0; opendkim-testmsg -d example.org -s mail -k "$KEY" < mail > signed;'
            "grep DKIM-Signature signed"
        )

    def start_pebble(self, days):
        """An ACME server on loopback that takes every challenge as met, and so contacts nobody."""
        port = free_port()
        self.succeeds(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
            " -keyout pebble.key -out pebble.crt -subj /CN=pebble"
            " -addext subjectAltName=IP:127.0.0.1"
        )
        settings = {
            "listenAddress": f"127.0.0.1:{port}",
            "certificate": "pebble.crt",
            "privateKey": "pebble.key",
            "certificateValidityPeriod": days * 24 * 3600,
        }
        (self.directory / "pebble.json").write_text(json.dumps({"pebble": settings}))
        pebble = subprocess.Popen(
            ["pebble", "-config", "pebble.json"],
            cwd=self.directory,
            env={
                "PATH": self.env["PATH"],
                "PEBBLE_VA_ALWAYS_VALID": "1",
                "PEBBLE_VA_NOSLEEP": "1",
                "PEBBLE_WFE_NONCEREJECT": "0",
            },
            stdout=subprocess.DEVNULL,
        )
        self.addCleanup(pebble.wait)
        self.addCleanup(pebble.terminate)
        wait_until(lambda: is_listening(port), "Pebble")

        home = self.directory / "letsencrypt"
        home.mkdir(exist_ok=True)
        (home / "cli.ini").write_text(
            f"server = https://127.0.0.1:{port}/dir\nagree-tos\nregister-unsafely-without-email\n"
            + "".join(f"{kind}-dir = {home}\n" for kind in ("config", "work", "logs"))
        )
        return {
            "XDG_CONFIG_HOME": str(self.directory),
            "REQUESTS_CA_BUNDLE": str(self.directory / "pebble.crt"),
            "no_proxy": "127.0.0.1",
        }

    def test_acme_keeps_the_sealed_key_through_renewal(self):
        self.require("certbot", "pebble")
        chain = self.directory / "fullchain.pem"
        self.follow("certbot's renewals", ROOT / "docs/server.md", **self.start_pebble(days=10))
        first = chain.read_text()

        variables = self.start_pebble(days=90)
        self.succeeds("./renew", **variables)
        second = chain.read_text()
        self.assertNotEqual(second, first)
        self.succeeds("./renew; certbot renew", **variables)
        self.assertEqual(chain.read_text(), second)

        certified = self.succeeds("openssl x509 -in fullchain.pem -noout -pubkey")
        self.assertEqual(certified, self.succeeds("regrsa pubkey www.key"))
        self.assertIn("P-256", self.succeeds("openssl x509 -in fullchain.pem -noout -text"))
        self.assertIn("certbot cannot use a sealed key", self.succeeds("! regrsa scan --keys . ."))
        (self.directory / "accepted").write_text("*/letsencrypt/accounts\n*/pebble.key\n")
        self.succeeds("regrsa scan --keys . .")


if __name__ == "__main__":
    unittest.main()
