# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The memory of a server under load holds no secret, unless its key is an ordinary one."""

import json
import unittest

from deployment import run
from fixture import REGRSA, DeploymentTest, require, start_load
from load import TLS_1_2_KEY_EXCHANGE, TLS_1_3
from memscan import Scanner
from servers import Apache, Nginx
from support import count

ROUNDS = count(1, 10)
READABLE = ("--core-dumps", "allow")  # or only root could scan the server


class Scans(DeploymentTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.scanner = Scanner(
            sealed_keys=[cls.key.sealed], vault=cls.site.vault, passphrase=cls.site.passphrase
        )
        status = json.loads(run(REGRSA, "status", "--json", *cls.site.options))
        cls.page_is_hidden = status["memfd_secret"]
        cls.conf = cls.site.write_conf("readable.cnf", *cls.site.options, *READABLE)

    def scan_under_load(self, server, rounds):
        """Scans of the master and of every worker, while they sign and decrypt."""
        loads = [start_load(server, mode, clients=4) for mode in (TLS_1_3, TLS_1_2_KEY_EXCHANGE)]
        try:
            processes = [server.master, *server.workers()]
            scans = [self.scanner.scan_process(pid) for pid in processes * rounds]
        finally:
            results = [load.finish() for load in loads]
        for result in results:
            self.assert_all_served(result)
        print(
            f"{server.program}, {server.key.name}: {rounds} scans of {len(processes)} processes,",
            f"{sum(scan.bytes_read for scan in scans) >> 20} MiB,",
            f"{sum(len(scan.hits) for scan in scans)} fragments,",
            f"{sum(result.completed for result in results)} handshakes",
            flush=True,
        )
        return scans

    def assert_clean(self, server):
        for scan in self.scan_under_load(server, ROUNDS):
            self.assertGreater(scan.bytes_read, 1 << 20)
            hits = scan.hits
            if not self.page_is_hidden:
                pages = {hit.address >> 12 for hit in hits if hit.secret.startswith("master-key")}
                self.assertEqual(len(pages), 1, "the master key belongs in one page")
                hits = [hit for hit in hits if not hit.secret.startswith("master-key")]
            self.assertEqual(hits, [])

    def test_nginx_with_a_sealed_key(self):
        require(Nginx)
        with Nginx(self.key.certificate, self.key.sealed, self.conf) as server:
            self.assert_clean(server)
            server.reload()
            self.assert_clean(server)

    def test_nginx_with_the_passphrase_from_its_callback(self):
        require(Nginx)
        conf = self.site.write_conf(
            "ask.cnf", "--vault", self.site.vault, "--backend", "process", *READABLE
        )
        setting = f'ssl_password_file "{self.site.passphrase_file}";'
        with Nginx(self.key.certificate, self.key.sealed, conf, setting) as server:
            self.assert_clean(server)

    @unittest.skipUnless(
        count(False, True), "its many thread stacks take long to scan; needs REGRSA_TEST_FULL=1"
    )
    def test_apache_with_a_sealed_key(self):
        require(Apache)
        with Apache(self.key.certificate, self.key.sealed, self.conf) as server:
            self.assert_clean(server)

    def test_control_nginx_with_the_pem_key(self):
        require(Nginx)
        with Nginx(self.key.certificate, self.key.pem) as server:
            for scan in self.scan_under_load(server, 1):
                self.assertLessEqual({"p", "q", "d"}, set(scan.counts()))


if __name__ == "__main__":
    unittest.main()
