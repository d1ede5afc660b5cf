# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The recipes whose programs are small or already at hand."""

import re
import unittest
from pathlib import Path

from recipe import PAGE, ROOT, RecipeTest, shell

PYJWT = '/usr/bin/python3 -c "import jwt, os; {}"'


class Small(RecipeTest):
    def test_python(self):
        self.assertIn("served by Python", self.follow("Python"))

    def test_node(self):
        self.require("node")
        self.assertIn("served by Node.js", self.follow("Node.js"))

    def test_certificate_authority(self):
        self.assertIn("theirs.crt: OK", self.follow("A certificate authority"))

    def test_token_verifies_with_pyjwt(self):
        self.follow("Tokens")
        key = "jwt.PyJWK.from_json(open('site.jwk').read()).key"
        decode = f"print(jwt.decode(open('token').read().strip(), {key}, ['RS256']))"
        self.assertIn("{'sub': 'example'}", self.succeeds(PYJWT.format(decode)))

    def test_git_signs_through_the_ssh_agent(self):
        (self.directory / ".gitconfig").write_text("[user]\nname = a\nemail = a@example.org\n")
        self.follow("SSH and git", HOME=str(self.directory))
        self.succeeds("""echo "a@example.org $(regrsa pubkey site.key --format ssh)" > signers
            git -C project -c gpg.ssh.allowedSignersFile=../signers verify-commit HEAD""")

    def test_pyjwt_cannot_sign(self):
        encode = "jwt.encode({}, open(os.environ['KEY']).read(), 'RS256')"
        self.assert_needs_a_clear_key(PYJWT.format(encode))

    def test_openssh_cannot_read_the_file(self):
        self.assert_needs_a_clear_key('ssh-keygen -y -P "" -f "$KEY"')

    def test_node_signs_but_cannot_look_into_the_key(self):
        self.require("node")
        key = "fs.readFileSync(process.env.KEY)"
        for use in (
            "asymmetricKeyDetails.modulusLength.toFixed()",
            "export({format: 'jwk'}).d.length",
        ):
            with self.subTest(use):
                self.assert_needs_a_clear_key(
                    f'ulimit -c 0; node -p "crypto.createPrivateKey({key}).{use}"'
                )
        sign = f"crypto.sign('sha256', Buffer.from('x'), {key})"
        verify = f"crypto.verify('sha256', Buffer.from('x'), fs.readFileSync('site.crt'), {sign})"
        self.assertIn("true", self.succeeds(f'node -p "{verify}"', KEY="site.key"))

    def test_fips_mode_passes_over_the_provider(self):
        configuration = Path(self.env["OPENSSL_CONF"]).read_text()
        (self.directory / "fips.cnf").write_text(
            f"{configuration}\n[openssl_init]\nalg_section = fips\n"
            "[fips]\ndefault_properties = fips=yes\n"
        )
        load = "openssl pkey -in site.key -noout"
        self.succeeds(load)
        env = self.env | {"OPENSSL_CONF": "fips.cnf"}
        self.assertNotEqual(shell(load, self.directory, env)[0], 0)
        self.assertIn("default_properties", shell("regrsa doctor", self.directory, env)[1])

    def test_every_recipe_has_a_test(self):
        tests = "".join(path.read_text() for path in (ROOT / "tests/recipes").glob("test_*.py"))
        headings = re.findall(r"(?m)^### (.*)", PAGE.read_text())
        self.assertGreater(len(headings), 10)
        for heading in headings:
            self.assertIn(f'self.follow("{heading}"', tests)


if __name__ == "__main__":
    unittest.main()
