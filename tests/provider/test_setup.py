# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""regrsa openssl-config writes a working configuration, and regrsa doctor finds a broken one."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from deployment import Deployment, run
from fixture import MODULE, OPENSSL, REGRSA, DeploymentTest, attempt, with_conf
from load import plain_environment

SIGN = [OPENSSL, "dgst", "-hex", "-sign"]
GENERATE = [OPENSSL, "genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:1024"]


class OpensslConfig(DeploymentTest):
    def assert_signs(self, conf, key=None):
        status, output = attempt(
            *SIGN, key or self.key.sealed, os.devnull, env=with_conf(Path(conf).resolve()), cwd="/"
        )
        self.assertEqual(status, 0, output)

    def test_it_finds_the_module_and_makes_paths_absolute(self):
        relative = ["--vault", "vault", "--passphrase-file", "passphrase", "--backend", "process"]
        Path("made.cnf").write_bytes(run(REGRSA, "openssl-config", *relative))
        self.assert_signs("made.cnf")

    def test_it_records_the_environment(self):
        variables = {"REGRSA_VAULT": "vault", "REGRSA_PASSPHRASE_FILE": "passphrase"}
        variables |= {"REGRSA_BACKEND": "process", "REGRSA_ENGINE": "mulx"}
        made = run(REGRSA, "openssl-config", env=plain_environment() | variables)
        Path("made.cnf").write_bytes(made)
        self.assertIn(b"engine = mulx\n", made)
        self.assert_signs("made.cnf")

    def test_appended_to_the_systems_file_it_keeps_what_was_there(self):
        directory = run(OPENSSL, "info", "-configdir").decode().strip()
        system = Path(directory, "openssl.cnf").read_text()
        legacy = "\n[openssl_init]\nproviders = provider_sect\n"
        legacy += "[provider_sect]\nlegacy = legacy_sect\n[legacy_sect]\nactivate = 1"
        Path("joined.cnf").write_text(system + legacy + 2 * self.site.openssl_conf.read_text())
        self.assert_signs("joined.cnf")
        env = with_conf("joined.cnf")
        run(*GENERATE, env=env)
        self.assertIn(b"Legacy", run(OPENSSL, "list", "-providers", env=env))
        request = [OPENSSL, "req", "-x509", "-subj", "/CN=x", "-text", "-key", self.key.sealed]
        self.assertIn(b"CA:TRUE", run(*request, env=env))

    def standalone(self):
        Path("alone.cnf").write_bytes(run(REGRSA, "openssl-config", *self.site.options))
        return Path("alone.cnf").resolve()

    def test_alone_it_keeps_the_systems_settings(self):
        request = [OPENSSL, "req", "-x509", "-subj", "/CN=x", "-text", "-key", self.key.sealed]
        certificate = run(*request, env=with_conf(self.standalone()))
        self.assertIn(b"Version: 3", certificate)
        self.assertIn(b"CA:TRUE", certificate)
        self.assertNotIn(b"CA:TRUE", run(*request, env=self.configured), "the control")

    def test_piped_to_the_end_of_the_systems_file_it_includes_that_only_once(self):
        """A copy stands for the system's file, and counts how often it is read."""
        system = Path("system.cnf").resolve()
        text = re.sub("(?m)^(regrsa_include = ).*", rf"\1{system}", self.standalone().read_text())
        counter = "reads = x\ncount::reads = ${count::reads}x\n"
        names = "[req]\nprompt = no\ndistinguished_name = name\n[name]\nCN = $count::reads\n"
        system.write_text(counter + text + names)
        self.assert_signs(system)
        request = [OPENSSL, "req", "-new", "-noout", "-subject", "-key", self.key.sealed]
        self.assertRegex(run(*request, env=with_conf(system)), rb"CN ?= ?xxx\n")

    def test_appended_to_another_file_it_overrides_nothing_there(self):
        Path("own.cnf").write_text("[req]\nprompt = no\ndistinguished_name = a\n[a]\nCN = mine\n")
        with open("own.cnf", "a") as end:
            subprocess.run([REGRSA, "openssl-config", *self.site.options], stdout=end, check=True)
        request = [OPENSSL, "req", "-new", "-noout", "-subject", "-key", self.key.sealed]
        self.assertIn(b"mine", run(*request, env=with_conf("own.cnf")))

    @unittest.skipUnless(
        shutil.which("node") and OPENSSL == "openssl", "needs the system's Node.js"
    )
    def test_node_signs(self):
        script = """const key = fs.readFileSync(process.argv[1]);
            process.stdout.write(crypto.sign("sha256", Buffer.alloc(0), key));
            crypto.generateKeyPairSync("rsa", {modulusLength: 1024});"""
        expected = run(OPENSSL, "dgst", "-sha256", "-sign", self.key.pem, os.devnull)
        for conf in (self.standalone(), self.site.openssl_conf):
            self.assertEqual(
                run("node", "-e", script, self.key.sealed, env=with_conf(conf)), expected
            )

    def test_paths_stay_text(self):
        odd = Path(" $HOME ${x::y} #1 'a' \"b\" \\n [é] = ").resolve()
        site = Deployment(odd, REGRSA, MODULE)
        self.assert_signs(site.openssl_conf, site.identity("odd").sealed)

    def test_refusals_print_no_configuration(self):
        for status, cause, options, variables in (
            (1, "control character", ["--vault", "a\n[b]"], {}),
            (2, "by name", ["--passphrase-file", "-"], {}),
            (2, "quantum", ["--backend", "quantum"], {}),
            (2, "by name", [], {"REGRSA_PASSPHRASE_FILE": "-"}),
            (1, "quantum", [], {"REGRSA_BACKEND": "quantum"}),
            (1, "steam", [], {"REGRSA_ENGINE": "steam\n[x]"}),
        ):
            with self.subTest(cause):
                env = plain_environment() | variables
                result = attempt(REGRSA, "openssl-config", *options, env=env)
                self.assertEqual(result[0], status)
                self.assertIn(cause, result[1])
                self.assertNotIn("openssl_conf", result[1])

    def test_it_says_when_the_module_is_missing(self):
        lonely = Path("lonely/bin/regrsa").resolve()
        lonely.parent.mkdir(parents=True)
        shutil.copy(REGRSA, lonely)
        self.assert_fails("--module", lonely, "openssl-config")


class Doctor(DeploymentTest):
    def doctor(self, expected_status, *options, conf=None):
        env = with_conf(conf or self.site.openssl_conf)
        status, report = attempt(REGRSA, "doctor", *options, env=env)
        self.assertEqual(status, expected_status, report)
        self.assertNotRegex(report, r"(?m)^(FAIL|warn) .*\n(?! +fix: )", "a finding has no fix")
        return report

    def edited_conf(self, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.site.openssl_conf.read_text())
        self.assertEqual(count, 1)
        Path("edited.cnf").write_text(text)
        return "edited.cnf"

    def test_a_healthy_site_signs_both_ways(self):
        restricted = ["rsa-pss", "-pkeyopt", "rsa_pss_keygen_md:sha384"]
        pss_key = self.site.identity("pss", *restricted).sealed
        for options in ([], ["-k", self.key.sealed], ["-k", pss_key]):
            report = self.doctor(0, *options)
            self.assertRegex(report, "ok +signing +through the library")
            self.assertRegex(report, "ok +signing +through the provider")
            self.assertNotRegex(report, "warn +provider")

    def test_the_passphrase_is_asked_for_once(self):
        env = with_conf(self.edited_conf("passphrase-file.*", ""))
        for options, variables in (
            (["--passphrase-file", "-"], {}),
            ([], {"REGRSA_PASSPHRASE_FILE": "-"}),
        ):
            done = subprocess.run(
                [REGRSA, "doctor", *options],
                input=self.site.passphrase,
                capture_output=True,
                env=env | variables,
            )
            self.assertEqual(done.returncode, 0, done.stdout)
            self.assertRegex(done.stdout, b"ok +signing +through the provider")
            self.assertRegex(done.stdout, b"warn +provider .*sets no passphrase-file")

    def test_without_the_provider_it_warns(self):
        report = self.doctor(0, *self.site.options, conf=os.devnull)
        self.assertRegex(report, "warn +provider .*\n.*regrsa openssl-config")
        self.assertRegex(report, "ok +signing +through the library")

    def test_the_reverse_order_does_no_harm(self):
        conf = self.edited_conf(r"(default = default_sect\n)(regrsa = regrsa_sect\n)", r"\2\1")
        self.assertEqual(attempt(*GENERATE, env=with_conf(conf))[0], 0)
        self.assertRegex(self.doctor(0, conf=conf), "ok +signing +through the provider")

    def test_it_names_a_property_query_that_is_in_the_way(self):
        def report(status, line):
            section = f"\n[openssl_init]\nalg_section = algorithms\n[algorithms]\n{line}\n"
            return self.doctor(status, "-k", self.key.sealed, conf=self.edited_conf(r"\Z", section))

        for line, finding in (
            ("default_properties = provider=default", "default_properties.*shuts regrsa out"),
            ("default_properties = fips=yes", "default_properties.*shuts regrsa out"),
            ("fips_mode = yes", "fips_mode.*shuts regrsa out"),
            ("default_properties = ?provider=regrsa", "default_properties.*puts regrsa first"),
        ):
            with self.subTest(line):
                self.assertRegex(report(1, line), f"FAIL +provider .*{finding}")
        report(0, "default_properties = ?fips=yes")

    def test_it_warns_that_node_is_left_out(self):
        conf = self.edited_conf("nodejs_conf = .*", "")
        self.assertRegex(self.doctor(0, "-k", self.key.sealed, conf=conf), "warn +provider .*Node")

    def test_it_diagnoses_a_broken_configuration(self):
        Path("guess").write_text("guess")
        for pattern, replacement, finding in (
            ("default = default_sect\n", "", 'provider .*does not activate "default"'),
            ("module = .*", "module = /absent/regrsa.so", "provider .*/absent/regrsa.so"),
            (r"\[provider_sect\]", "[provider_sect", "provider .*cannot apply"),
            ("backend = process", "backend = quantum", "provider .*quantum"),
            ("vault = .*", "vault = /absent/vault", "vault .*/absent/vault.*\n.*regrsa init"),
            ("passphrase-file = .*", "passphrase-file = guess", "signing .*passphrase"),
            ("passphrase-file = .*", "passphrase-file = absent", "signing .*absent"),
            ("passphrase-file = .*", "", "signing .*passphrase is needed"),
        ):
            with self.subTest(replacement or pattern):
                report = self.doctor(1, conf=self.edited_conf(pattern, replacement))
                self.assertRegex(report, f"FAIL +{finding}")

    def test_it_notices_that_the_provider_has_another_vault(self):
        elsewhere = Deployment(Path("elsewhere").resolve(), REGRSA, MODULE)
        report = self.doctor(1, *elsewhere.options)
        self.assertRegex(report, "FAIL +signing +through the provider.*another vault")

    def test_it_refuses_a_key_that_is_not_sealed(self):
        self.assertRegex(self.doctor(1, "-k", self.key.pem), "FAIL +signing .*sealed")

    def test_it_warns_of_a_passphrase_that_all_may_read(self):
        self.addCleanup(self.site.passphrase_file.chmod, 0o600)
        self.site.passphrase_file.chmod(0o644)
        self.assertRegex(self.doctor(0, "-k", self.key.sealed), "warn +passphrase")

    @unittest.skipIf(Path("/dev/regrsa").exists(), "the module is loaded")
    def test_a_missing_module_fails_only_if_it_was_asked_for(self):
        key = ["-k", self.key.sealed]
        self.assertRegex(self.doctor(0, *key, "--backend", "auto"), "warn +module .*\n.*modprobe")
        self.assertRegex(self.doctor(1, *key, "--backend", "kernel"), "FAIL +module")

    @unittest.skipUnless(shutil.which("qemu-x86_64"), "needs qemu-user")
    def test_it_names_what_an_old_cpu_lacks(self):
        old_cpu = ["qemu-x86_64", "-cpu", "Nehalem"]
        status, report = attempt(*old_cpu, REGRSA, "doctor", env=self.configured)
        self.assertEqual(status, 1, report)
        self.assertRegex(report, "FAIL +cpu .*\n +fix: ")


if __name__ == "__main__":
    unittest.main()
