# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""nginx, Apache and curl take a sealed key where they took a PEM key."""

import os
import signal
import unittest
from pathlib import Path

from deployment import Deployment, run
from fixture import MODULE, REGRSA, DeploymentTest, require, start_load
from load import TLS_1_2_KEY_EXCHANGE, TLS_1_2_PKCS1, TLS_1_2_PSS, TLS_1_3
from servers import Apache, Nginx, children, wait_until
from support import count

CLIENTS = 16
HANDSHAKES = count(150, 10_000)  # for each server, in each mode

MODES = (
    (TLS_1_3, "TLSv1.3", "RSASSA-PSS"),
    (TLS_1_2_PSS, "TLSv1.2", "RSASSA-PSS"),
    (TLS_1_2_PKCS1, "TLSv1.2", "rsaEncryption"),
    (TLS_1_2_KEY_EXCHANGE, "TLSv1.2", "none"),
)


class Servers(DeploymentTest):
    def server(self, kind, key=None, openssl_conf=None, extra=""):
        require(kind)
        key = key or self.key
        return kind(key.certificate, key.sealed, openssl_conf or self.site.openssl_conf, extra)

    def assert_workers_unprivileged(self, server):
        for worker in server.workers():
            status = Path(f"/proc/{worker}/status").read_text()
            self.assertRegex(status, r"Uid:(\t[1-9]\d*){4}\n")
            self.assertRegex(status, r"CapEff:\t0+\n")

    def serve_across_reloads(self, kind):
        with self.server(kind) as server:
            for mode, protocol, signature in MODES:
                with self.subTest(mode):
                    load = start_load(server, mode, clients=CLIENTS, count=HANDSHAKES)
                    try:
                        server.reload()
                    finally:
                        result = load.finish()
                    print(kind.program, result, flush=True)
                    self.assert_all_served(result, HANDSHAKES)
                    self.assertEqual((result.protocol, result.signature), (protocol, signature))
                    self.assert_all_served(start_load(server, mode).finish())
                    self.assert_workers_unprivileged(server)
            self.assertNotRegex(
                server.log.read_text(), r"[\[:](emerg|alert|crit|error)\]|signal \D"
            )

    def test_nginx_across_reloads(self):
        self.serve_across_reloads(Nginx)

    def test_apache_across_reloads(self):
        self.serve_across_reloads(Apache)

    def test_a_reload_takes_a_new_key_without_opening_the_vault_again(self):
        for kind in (Nginx, Apache):
            with self.subTest(kind.program):
                site = Deployment(Path(kind.program).resolve(), REGRSA, MODULE)
                old, new = site.identity("old"), site.identity("new", "rsa-pss")
                with self.server(kind, old, site.openssl_conf) as server:
                    site.passphrase_file.unlink()
                    new.sealed.replace(old.sealed)
                    new.certificate.replace(old.certificate)
                    server.reload()
                    self.assert_all_served(start_load(server).finish())

    def test_nginx_binary_upgrade(self):
        with self.server(Nginx) as server:
            old, old_workers = server.master, server.workers()
            old_pid_file = server.pid_file.with_suffix(".oldbin")
            load = start_load(server, clients=4)
            try:
                os.kill(old, signal.SIGUSR2)
                wait_until(lambda: old_pid_file.exists() and server.is_up(), "the new master")
            finally:
                os.kill(old, signal.SIGQUIT)
                wait_until(lambda: not children(old) & old_workers, "the old workers to leave")
                result = load.finish()
            self.assertNotEqual(server.master, old)
            self.assert_all_served(result)
            self.assert_all_served(start_load(server, count=20).finish(), 20)

    def test_nginx_t_shows_what_is_wrong(self):
        elsewhere = Deployment(Path("elsewhere").resolve(), REGRSA, MODULE)
        vault = ["--backend", "process", "--vault", self.site.vault]
        wrong = self.site.write_conf(
            "wrong", *vault, "--passphrase-file", elsewhere.passphrase_file
        )
        mismatched = self.site.identity("mismatched")
        mismatched.sealed.write_bytes(self.key.sealed.read_bytes())
        for cause, settings in (
            ("another vault", {"openssl_conf": elsewhere.openssl_conf}),
            ("wrong passphrase", {"openssl_conf": wrong}),
            ("set passphrase-file", {"openssl_conf": self.site.write_conf("silent", *vault)}),
            ("key values mismatch", {"key": mismatched}),
        ):
            with self.subTest(cause):
                server = self.server(Nginx, **settings)
                self.addCleanup(server.close)
                self.assert_fails(cause, *server.command(), "-t", env=server.environment)

    def test_apache_logs_why_it_does_not_start(self):
        elsewhere = Deployment(Path("far").resolve(), REGRSA, MODULE)
        server = self.server(Apache, openssl_conf=elsewhere.openssl_conf)
        self.addCleanup(server.close)
        self.assertRaisesRegex(RuntimeError, "another vault", server.start)

    def test_curl_with_a_sealed_client_key(self):
        client = self.site.identity("client")
        demand = f'ssl_verify_client on; ssl_client_certificate "{client.certificate}";'
        with self.server(Nginx, extra=demand) as server:
            curl = ["curl", "-qfsS", "--noproxy", "*", "--cacert", server.certificate]
            curl += ["--ipv4", f"https://localhost:{server.port}/"]
            credentials = ["--cert", client.certificate, "--key", client.sealed]
            for version in ("1.2", "1.3"):
                page = run(*curl, *credentials, "--tls-max", version, env=self.configured)
                self.assertEqual(page, b"served CN=client\n")
            self.assert_fails("400", *curl, env=self.configured)


if __name__ == "__main__":
    unittest.main()
