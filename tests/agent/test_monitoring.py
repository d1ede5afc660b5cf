# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""What a monitor needs of status and doctor: an answer in every state, without a terminal."""

import json
import re
import shutil
import ssl
import tempfile
import unittest
from pathlib import Path

from agent_case import NOBODY, AgentCase, Client, needs_root
from command_case import clear_key, dearmour
from support import Vault, count, run

AWKWARD = 'a "quote", a \\ and a\nline end'
ESCAPED = r"a \"quote\", a \\ and a\nline end"


class Monitoring(AgentCase):
    def setUp(self):
        super().setUp()
        self.keys = Path(self.open.enter_context(tempfile.TemporaryDirectory(dir=self.public)))
        self.keys.chmod(0o755)
        self.env = self.env | {"REGRSA_KEYS": str(self.keys)}

    def add_key(self, name):
        shutil.copy(self.sealed, self.keys / f"{name}.key")

    def add_certificate(self, name, key):
        """Returns when it expires."""
        certificate = run("openssl", "req", "-x509", "-subj", "/CN=x", "-key", key)
        (self.keys / f"{name}.crt").write_bytes(certificate)
        date = run("openssl", "x509", "-noout", "-enddate", stdin=certificate).decode()
        return ssl.cert_time_to_seconds(date.strip().partition("=")[2])

    def metrics(self, **options):
        lines = self.succeed("status", "--prometheus", **options).decode().split("\n")[:-1]
        samples = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        self.assertEqual(len(samples), len(dict(samples)), "a series appears twice")
        return {name.removeprefix("regrsa_"): int(value) for name, value in samples}

    def test_json_has_the_same_fields_whatever_the_state(self):
        conf = self.keys / "regrsa.conf"
        conf.write_text("no setting\n")
        self.start()
        healthy = self.status()
        self.assertEqual(healthy, healthy | {"reachable": True, "error": None})
        for env, backend, cause in (
            ({"REGRSA_SOCKET": str(self.keys / "absent")}, "agent", "cannot reach the agent"),
            ({"REGRSA_SOCKET": "/" + "x" * 200}, "agent", "longer than"),
            ({"REGRSA_ENGINE": "gpu"}, "agent", "gpu"),
            ({"REGRSA_BACKEND": "gpu"}, None, "unknown backend"),
            ({"REGRSA_CONF": str(conf)}, None, "regrsa.conf"),
        ):
            with self.subTest(cause):
                done = self.attempt("status", "--json", env=env)
                status = json.loads(done.stdout)
                self.assertEqual((done.returncode, status.keys()), (1, healthy.keys()))
                expected = {"reachable": False, "ready": False, "locked": None, "backend": backend}
                self.assertEqual(status, status | expected)
                self.assertIn(cause, status["error"])

    def test_check_passes_only_while_reachable_and_unlocked(self):
        def assert_fails(cause, **options):
            for form in ([], ["--json"], ["--prometheus"]):
                self.refuse(cause, "status", "--check", *form, **options)

        assert_fails("cannot reach the agent")
        self.start(locked=True)
        assert_fails("the agent is locked.*\nhint: .*regrsa unlock")
        self.succeed("unlock", *self.credentials)
        self.assertEqual(self.succeed("status", "--check"), b"")
        self.assertTrue(self.status("--check")["ready"])
        assert_fails("process backend", env=self.vault.env)
        self.assertEqual(self.attempt("status", "--json", "--prometheus").returncode, 2)

    def test_metrics_in_each_state(self):
        self.add_key(AWKWARD)
        expiry = self.add_certificate(AWKWARD, self.clear)
        labels = f'{{name="{ESCAPED}",fingerprint="{self.fingerprint}"}}'
        always = {f"key_certificate_expiry_timestamp_seconds{labels}": expiry, "key_errors": 0}
        self.assertEqual(self.metrics(), always | {"up": 0, "ready": 0})

        self.start(locked=True)
        metrics = self.metrics()
        expected = {"up": 1, "ready": 0, "locked": 1, f"key_operations_total{labels}": 0}
        self.assertEqual(metrics, metrics | always | expected)

        self.succeed("unlock", *self.credentials)
        self.assert_signs()
        Client(self, dearmour(self.vault.regrsa("import", "-", "-o", "-", stdin=clear_key(1024))))
        metrics = self.metrics()
        expected = {"ready": 1, "locked": 0, "operations_total": 1, "faults_total": 0}
        expected |= {f"key_operations_total{labels}": 1, f"key_faults_total{labels}": 0}
        self.assertEqual(metrics, metrics | always | expected)
        unnamed = [name for name in metrics if name.startswith('key_operations_total{name="",')]
        self.assertEqual(len(unnamed), 1)

    def test_keys_of_another_vault_are_errors(self):
        self.add_key("ours")
        self.start()
        self.assertEqual(self.metrics()["key_errors"], 0)
        with Vault() as other:
            passphrase = ("--new-passphrase-file", other.passphrase_file)
            self.succeed("rewrap", *self.credentials, "--to", other.path, *passphrase, self.keys)
        self.assertEqual(self.metrics()["key_errors"], 1)
        self.assertEqual(self.attempt("doctor", "--vault", self.vault.path).returncode, 1)

    def add_odd_files(self):
        for name in (AWKWARD, "\udcfe", "\udcff", "\x1b[2J\r\x9b", "café"):
            self.add_key(name)
        (self.keys / "broken.key").write_text("no key")
        (self.keys / "other.pem").write_bytes(clear_key(1024))
        self.add_certificate("café", self.keys / "other.pem")
        self.add_certificate(AWKWARD, self.clear)

    def test_odd_files_spoil_no_metric(self):
        self.add_odd_files()
        self.start()
        metrics = self.metrics()
        self.assertEqual(metrics["key_errors"], 2)
        names = re.findall(r'key_faults_total\{name="(.*)",', "\n".join(metrics))
        self.assertCountEqual(names, [ESCAPED, "\ufffd", "\ufffd[2J\ufffd\ufffd", "café"])
        self.assertEqual(sum("expiry" in name for name in metrics), 1)

    @unittest.skipUnless(count(False, shutil.which("promtool")), "needs --full, and promtool")
    def test_promtool_accepts_the_metrics(self):
        def judge(text):
            run("promtool", "check", "metrics", stdin=text)

        self.add_odd_files()
        judge(self.succeed("status", "--prometheus"))
        judge(self.succeed("status", "--prometheus", env=self.vault.env))
        self.start()
        self.assert_signs()
        text = self.succeed("status", "--prometheus")
        judge(text)
        self.assertRaises(AssertionError, judge, text.replace(ESCAPED.encode(), AWKWARD.encode()))

    def doctor(self, *options, **settings):
        report = json.loads(self.succeed("doctor", "--json", *options, **settings))
        return [found["verdict"] for found in report["findings"] if found["subject"] == "signing"]

    def test_doctor_needs_no_terminal(self):
        self.start()
        vault = ["--vault", self.vault.path]
        self.assertEqual(self.doctor(*vault), ["skip"])
        with Vault() as other:
            shutil.copy(other.new_key(bits=1024)[1], self.keys / "another vault's.key")
        self.add_key("ours")
        self.assertEqual(self.doctor(*vault), ["ok"])
        self.assertEqual(self.status()["keys"][0]["fingerprint"], self.fingerprint)
        self.succeed("lock")
        self.assertEqual(self.attempt("doctor", *vault).returncode, 1)

    @needs_root
    def test_a_monitors_own_user_needs_no_vault(self):
        self.start_for_everyone()
        self.add_key("ours")
        self.assertEqual(self.doctor(*self.credentials, user=NOBODY), ["ok"])
        self.succeed("status", "--check", user=NOBODY)
        self.assertEqual(self.metrics(user=NOBODY)["key_errors"], 0)


if __name__ == "__main__":
    unittest.main()
