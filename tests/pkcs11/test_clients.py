# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The ways in which real clients strain a module: PINs, forks, recursion, exit and size."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from deployment import run
from servers import Nginx
from support import count
from token_case import CKF_LOGIN_REQUIRED, LIBP11, MODULE, REGRSA, SIGNER, TokenCase, require
from tokens import SOFTHSM, Tokens

URI = "pkcs11:token=regrsa;object=web;type=private"
CKR_KEY_NEEDED = 0x66


class Clients(TokenCase):
    def engine_conf(self, *lines):
        path = Path("engine.cnf").resolve()
        start = ["openssl_conf = a", "[a]", "engines = b", "[b]", "pkcs11 = c", "[c]"]
        engine = [f"dynamic_path = {LIBP11}", f"MODULE_PATH = {MODULE}"]
        path.write_text("\n".join([*start, *engine, *lines, ""]))
        return path

    def test_it_exports_one_function_stays_loaded_and_does_not_link_p11_kit(self):
        exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", MODULE)
        self.assertEqual(exported.split(), [b"C_GetFunctionList"])
        dynamic = run("readelf", "--dynamic", MODULE)
        self.assertIn(b"NODELETE", dynamic)
        self.assertNotIn(b"p11-kit", dynamic)

    def test_pkcs11_tool_finds_no_error_with_a_pin_or_after_a_fork(self):
        require("pkcs11-tool")
        tool = f'pkcs11-tool --module "$M" --login --pin={self.tokens.passphrase.decode()}'
        output = self.shell(f"{tool} --test --allow-sw", env=self.pin_env)
        self.assertIn("No errors", output)
        self.assertIn("SHA256-RSA-PKCS: OK", output)
        self.assertNotIn("ERR", output)
        self.assertNotIn("failed", self.shell('pkcs11-tool --module "$M" --test-fork'))
        wrong = self.shell(f"! {tool}x --list-objects", env=self.pin_env)
        self.assertIn("CKR_PIN_INCORRECT", wrong)

    def test_it_shows_what_the_command_lists_and_each_uri_finds_its_key(self):
        require("p11tool")
        odd = "a b;c=%é"
        self.tokens.copy(self.web, odd)
        (self.tokens.keys / "broken.key").write_text("not a key")
        for name in ("broken.key", f"{odd}.key", f"{odd}.crt"):
            self.addCleanup((self.tokens.keys / name).unlink)

        listed = json.loads(self.shell("regrsa list --json 2> log || true").encode("latin-1"))
        uris = {key["name"]: key["uri"] for key in listed["keys"] if key.get("uri")}
        self.assertEqual(set(uris), {odd, "web"})
        self.assertEqual(self.steps("list")["objects"], 3 * len(uris))
        for uri in uris.values():
            test = f"p11tool --provider $M --login --test-sign --sign-params RSA-PSS '{uri}'"
            output = self.shell(
                test, env=self.pin_env | {"GNUTLS_PIN": self.tokens.passphrase.decode()}
            )
            self.assertEqual(output.count("... ok"), 3, output)

    def test_gnutls_uses_another_token_while_the_module_is_registered(self):
        """GnuTLS tries only the first token for a URI that names none."""
        require("p11tool", SOFTHSM)
        if subprocess.run(["unshare", "-rm", "true"], check=False).returncode != 0:
            self.skipTest("registering the module needs a mount namespace")
        card = self.tokens.identity("card", "rsa:1024")
        self.tokens.add_to_softhsm(card)
        Path("modules").mkdir()
        Path("modules/softhsm2.module").write_text(f"module: {SOFTHSM}\n")
        packaged = (MODULE.parent / "regrsa.module").read_text()
        packaged = re.sub("(?m)^module: .*", f"module: {MODULE}", packaged)
        bare = f"module: {MODULE}\n"
        nothing = {"REGRSA_VAULT": "absent", "REGRSA_KEYS": "modules"}
        test = """unshare -rm sh -c "mount --bind modules /usr/share/p11-kit/modules &&
            p11tool --login --test-sign 'pkcs11:object=card;type=private'" || true"""
        for registration, settings, works in (
            (packaged, {}, True),
            (bare, nothing, True),
            (bare, {}, False),  # the control
        ):
            Path("modules/regrsa.module").write_text(registration)
            env = self.pin_env | settings | {"GNUTLS_PIN": self.tokens.passphrase.decode()}
            output = self.shell(test, env=env)
            self.assertEqual(output.count("... ok") == 3, works, output)

    def test_a_refused_settings_file_leaves_the_token_without_keys(self):
        env = self.env | self.tokens.settings("bad.conf", "colour = red")
        env |= {"REGRSA_KEYS": str(self.tokens.keys), "REGRSA_VAULT": str(self.tokens.vault)}
        results = self.steps("list", "find=web", env=env)
        self.assertEqual((results["objects"], results["find"]), (0, CKR_KEY_NEEDED))

    def test_nginx_workers_sign_after_giving_up_the_files(self):
        """libp11 initialises the module again in each worker, and logs in again."""
        require(Nginx.program, LIBP11)
        for env, lines in (
            (self.env, []),
            (self.pin_env, [f"PIN = {self.tokens.passphrase.decode()}"]),
        ):
            server = Nginx(self.web.certificate, f"engine:pkcs11:{URI}", self.engine_conf(*lines))
            server.environment["REGRSA_CONF"] = env["REGRSA_CONF"]
            with self.subTest(pin=bool(lines)), server:
                client = f"openssl s_client -connect 127.0.0.1:{server.port} -verify_return_error"
                output = self.shell(f"{client} -CAfile {self.web.certificate}")
                self.assertRegex(output, "Peer signature type: (RSA-PSS|rsa_pss_rsae)")

    def test_libcrypto_may_load_the_module_again_from_inside_it(self):
        """The first use of libcrypto reads openssl.cnf, whose engine starts this very module."""
        require(LIBP11)
        env = self.env | {"OPENSSL_CONF": str(self.engine_conf("init = 1")), "LD_DEBUG": "files"}
        self.assert_signs(env=env | {"LD_DEBUG_OUTPUT": "loaded"})
        self.assertIn(LIBP11, "".join(log.read_text() for log in Path().glob("loaded.*")))

    def test_it_signs_through_the_agent_with_no_pin(self):
        socket = Path("agent.sock").resolve()
        env = self.env | self.tokens.settings(
            "client.conf", "backend = agent", f"socket = {socket}"
        )
        self.assertEqual(self.steps("list", env=env)["objects"], 3, "with no agent yet")
        self.addCleanup(self.serve(f"regrsa agent --socket {socket}", socket.exists))
        self.assertFalse(self.steps("flags", env=env)["token_flags"] & CKF_LOGIN_REQUIRED)
        self.assert_signs(env=env)

    def test_a_program_that_starts_before_the_agent_signs_through_it_later(self):
        socket = Path("late.sock").resolve()
        conf = Path("late.conf").resolve()
        conf.write_text(
            f"keys = {self.tokens.keys}\nvault = {self.tokens.vault}\nsocket = {socket}\n"
        )
        steps = [SIGNER, MODULE, "find=web", "sign", "run=read go", "find=web", "sign"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(steps, **pipes, env=self.env | {"REGRSA_CONF": str(conf)}) as client:
            client.stdout.readline()
            self.assertNotEqual(client.stdout.readline(), "sign 0\n")
            self.addCleanup(self.serve(f"regrsa agent --socket {socket}", socket.exists))
            self.assertEqual(client.communicate("\n")[0], "run 0\nfind 0\nsign 0\n")

    def test_a_child_that_is_forked_during_a_signature_can_sign(self):
        """Not under AddressSanitizer, whose heap stays locked in a child if a thread used it."""
        self.assert_signs("find=web", "sign", f"forks={count(100, 5000)}")

    def test_threads_are_clean_under_thread_sanitizer(self):
        # setarch: ThreadSanitizer cannot cope with the widest address randomisation.
        signer = f"setarch -R {os.environ['RR_TSAN_SIGNER']} {os.environ['RR_TSAN_PKCS11']}"
        self.assertEqual(self.shell(f"{signer} threads=web"), "threads 0\n")
        output = self.shell(f"{signer} {self.login} threads=web logout", env=self.pin_env)
        self.assertEqual(output, "login 0\nthreads 0\nlogout 0\n")

    def test_one_key_among_thousands_is_found_without_reading_the_others(self):
        """Reading a key costs over 2 KiB of memory, so the peak shows how many were read."""
        many = Tokens(Path("many").resolve(), REGRSA)
        model = many.identity("model", "rsa:1024")
        total = count(1500, 10000)
        for number in range(total):
            os.link(model.sealed, many.keys / f"key{number:05}.key")
        one = self.steps(f"find=key{total - 1:05}", "sign", "memory", env=many.env)
        every = self.steps("list", "memory", env=many.env)
        self.assertEqual((one["find"], one["sign"], every["objects"]), (0, 0, 2 * total))
        self.assertIn((every["peak_kib"] - one["peak_kib"]) // total, range(1, 5))


if __name__ == "__main__":
    unittest.main()
