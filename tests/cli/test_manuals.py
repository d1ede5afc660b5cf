# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The man page and the completion cover what --help lists, and the guide's commands work."""

import json
import os
import re
import secrets
import shutil
import unittest
from pathlib import Path

from command_case import COMMAND, CommandCase, clear_key
from console import Console
from support import count, run

ROOT = Path(__file__).resolve().parents[2]
MAN_PAGE = ROOT / "src/cli/man/regrsa.1"
PATH = f"{Path(COMMAND).parent}:{os.environ['PATH']}"


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z0-9-]*)", text))


def listed_options(*command):
    lines = re.findall(r"^  (?:-\w,|   ) --\S+", run(COMMAND, *command, "--help").decode(), re.M)
    return options_in("\n".join(lines))


def man_sections():
    source = MAN_PAGE.read_text().replace("\\-", "-")
    return dict(re.findall(r"^\.S[SH] (.+)\n((?:(?!\.S[SH]).*\n)*)", source, re.M))


COMMANDS = re.findall(r"^  ([a-z-]+)  +\w", run(COMMAND, "--help").decode(), re.M)
COMMON = listed_options()


class Help(unittest.TestCase):
    def test_it_lists_the_commands_and_fits_a_terminal(self):
        self.assertLess({"init", "sign", "export", "doctor"}, set(COMMANDS))
        self.assertEqual(len(COMMON), 11)
        for command in [[], *([name] for name in COMMANDS)]:
            lines = run(COMMAND, *command, "-h").decode().splitlines()
            self.assertEqual([line for line in lines if len(line) > 80], [])

    def test_version(self):
        self.assertRegex(run(COMMAND, "--version"), rb"^regrsa \d+\.\d+\.\d+\n$")


class ManPage(unittest.TestCase):
    def test_each_command_has_exactly_its_options(self):
        sections = man_sections()
        tags = {name: re.findall(r"^\.TP\n(.*)", text, re.M) for name, text in sections.items()}
        described = {name: options_in(" ".join(lines)) for name, lines in tags.items()}
        self.assertEqual(described["OPTIONS"], COMMON | {"--version"})
        for name in COMMANDS:
            self.assertEqual(described.get(name), listed_options(name) - COMMON, name)

    def test_the_guide_has_every_setting(self):
        settings = re.findall(r"--(\S+) .*\n +\[(\w+)]", run(COMMAND, "--help").decode())
        guide = (ROOT / "docs/operating.md").read_text()
        self.assertEqual(len(settings), len(COMMON) - 1)
        self.assertEqual(re.findall(r"^\| `--(\S+)` \| `(\w+)`", guide, re.M), settings)

    def test_it_has_the_same_commands_letters_and_variables(self):
        source = MAN_PAGE.read_text().replace("\\-", "-")
        self.assertEqual(re.findall(r"^\.SS (.+)", source, re.M), COMMANDS)
        helps = "".join(run(COMMAND, name, "--help").decode() for name in COMMANDS)
        self.assertEqual(
            set(re.findall(r'^\.BR (-\w) ", " (--\w+)', source, re.M)),
            set(re.findall(r"^  (-\w), (--\w+)", helps, re.M)),
        )
        environment = source.partition(".SH ENVIRONMENT")[2].partition(".SH")[0]
        variables = {*re.findall(r"\[(REGRSA_\w+)]", helps), "REGRSA_CONF"}
        self.assertEqual(set(re.findall(r"REGRSA_\w+", environment)), variables)

    @unittest.skipUnless(shutil.which("mandoc"), "needs mandoc")
    def test_the_pages_are_well_formed(self):
        self.assertEqual(run("mandoc", "-Tlint", "-Wwarning", *MAN_PAGE.parent.iterdir()), b"")


class JsonFields(CommandCase):
    def names_in(self, value):
        if isinstance(value, list):
            return {name for item in value for name in self.names_in(item)}
        return (
            set(value) | self.names_in(list(value.values())) if isinstance(value, dict) else set()
        )

    def test_the_man_page_names_every_field(self):
        self.seal()
        shutil.copy("key.sealed", "web.key")
        self.write("web.crt", run("openssl", "req", "-x509", "-key", "key.pem", "-subj", "/CN=a"))
        self.write("broken.key", b"")
        os.mkdir("none")
        self.succeed("init", "--vault", "new", "--kdf-memory", 1)
        calls = {
            "scan": "--keys . .",
            "list": "--keys .",
            "show": "web.key",
            "verify": "-k key.pub -s key.pub",
            "speed": "--bits 1024 --seconds 0.01",
            "status": "",
            "doctor": "-k key.sealed",
            "rewrap": "web.key --to new --new-passphrase-file passphrase",
            "slot": "list",
            "rotate": "--keys none",
        }
        self.assertEqual(
            set(calls), {name for name in COMMANDS if "--json" in listed_options(name)}
        )
        sections = man_sections()
        sections["list"] += sections["show"]
        sections["rotate"] += sections["rewrap"]
        for name, arguments in calls.items():
            fields = self.names_in(
                json.loads(self.attempt(name, "--json", *arguments.split()).stdout)
            )
            self.assertTrue(fields)
            self.assertEqual(fields - set(re.findall(r"\w+", sections[name])), set(), name)


class Completion(CommandCase):
    def complete(self, *words):
        script = """source "$1"; shift; COMP_WORDS=(regrsa "$@"); COMP_CWORD=$#
                    _regrsa; printf '%s\\n' "${COMPREPLY[@]}" """
        completion = ROOT / "src/cli/completion.bash"
        return set(
            run("bash", "-c", script, "-", completion, *words, env={"PATH": PATH}).decode().split()
        )

    def test_commands_and_options(self):
        self.assertEqual(self.complete(""), set(COMMANDS))
        self.assertEqual(self.complete("--vault", "sign", "pub"), {"pubkey"})
        for name in COMMANDS:
            self.assertEqual(self.complete(name, "--"), listed_options(name), name)

    def test_it_and_the_man_page_offer_every_backend_and_engine(self):
        for option in ("--backend", "--engine"):
            variable = f"REGRSA_{option[2:].upper()}"
            hint = self.refuse("unknown", "status", env={variable: "?"}).stderr.partition(" are ")[
                2
            ]
            known = set(re.findall(r"\w+", hint)) - {"and"}
            self.assertEqual(self.complete("sign", option, ""), known)
            listed = re.search(rf'{option[2:]} " ([a-z|]+)"', MAN_PAGE.read_text())[1]
            self.assertEqual(set(listed.split("|")), known)

    def test_slots(self):
        self.assertEqual(self.complete("slot", ""), {"add", "list", "remove"})
        self.assertEqual(self.complete("slot", "remove", "--vault", "vault", ""), {"default"})

    def test_key_names(self):
        self.seal()
        os.rename("key.sealed", "web.key")
        self.assertEqual(self.complete("show", "--keys", ".", "w"), {"web"})

    def test_each_value_offered_is_accepted(self):
        self.seal()
        self.assertEqual(self.complete("decrypt", "--padding", "=", "p"), {"pkcs1"})
        self.assertEqual(self.complete("sign", "-k", ""), set())  # left to the shell's file names
        for command, operands, options in (
            ("sign", "-k key.sealed", "--padding --hash --backend --engine"),
            ("sign", "-k key.sealed --padding pss", "--mgf1 --salt-length"),
            ("verify", "-k key.sealed -s key.pub", "--padding"),
            ("decrypt", "-k key.sealed", "--padding --memfd-secret"),
            ("pubkey", "key.sealed", "--format"),
        ):
            for option in options.split():
                values = self.complete(command, option, "")
                self.assertGreater(len(values), 1)
                for value in values:
                    done = self.attempt(command, *operands.split(), option, value)
                    self.assertIn(done.returncode, (0, 1), done.stderr)


class Guide(CommandCase):
    """Types the guide's sh blocks at a terminal, with a directory standing for each machine."""

    def follow(self, heading, machine, passphrase, new_passphrase=None, page="operating"):
        guide = (ROOT / f"docs/{page}.md").read_text()
        section = re.search(rf"^#+ {heading}\n(.*?)(?=^##|\Z)", guide, re.M | re.S)[1]
        script = "".join(re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S))
        self.assertIn("regrsa", script)
        script = script.replace("/etc/regrsa", f"{machine}/etc").replace("/media", f"{Path.cwd()}")
        for command in count(("regrsa init", "regrsa slot add alice"), ()):
            script = script.replace(command, f"{command} --kdf-memory 1")
        machine.mkdir(exist_ok=True)
        env = {"PATH": PATH, "REGRSA_VAULT": f"{machine}/etc/vault", "REGRSA_BACKEND": "process"}
        env["REGRSA_KEYS"] = f"{machine}/etc"
        console = Console(["bash", "-euo", "pipefail", "-c", f"cd '{machine}'\n{script}"], env)
        self.addCleanup(console.close)
        answer = passphrase
        while prompt := console.prompt():
            if not prompt.startswith("Repeat"):
                answer = new_passphrase if prompt.startswith("New") else passphrase
            console.type(answer + b"\r")
        self.assertEqual(console.finish(), 0, console.screen)
        return console.screen

    def signature(self, machine, passphrase, key="server.key"):
        options = [
            "--vault",
            machine / "etc/vault",
            "--passphrase-file",
            self.write("p", passphrase),
        ]
        return self.succeed("sign", "-k", machine / "etc" / key, *options).stdout

    def test_a_keys_life(self):
        first, second = Path("first").resolve(), Path("second").resolve()
        old, new = (secrets.token_hex().encode() for _ in range(2))
        os.mkdir("backup")

        self.assertIn("the signature is valid", self.follow("The first key", first, old))
        self.write(first / "old.pem", clear_key())
        self.follow("Importing a key", first, old)
        self.assertRegex(self.follow("Looking at your keys", first, old), "(?s)3072.*pkcs11:")
        expected = self.signature(first, old)
        self.follow("Backup", first, old)
        shutil.rmtree(first)

        self.follow("Restoring on another machine", second, old)
        self.assertEqual(self.signature(second, old), expected)
        self.follow("A new passphrase", second, old, new)
        self.assertEqual(self.signature(second, new), expected)

        retired = self.write("retired", (second / "etc/vault").read_bytes())
        imported = self.signature(second, new, "old.key")
        self.follow("A new master key", second, new, new)
        self.assertEqual(self.signature(second, new), expected)
        self.assertEqual(self.signature(second, new, "old.key"), imported)
        with_retired = ["--vault", retired, "--passphrase-file", "p"]
        self.refuse("newer master key", "sign", "-k", second / "etc/server.key", *with_retired)

        self.assertRegex(self.follow("Slots", second, new, old, "vault"), "alice +passphrase")
        self.assertEqual(self.signature(second, old), expected)
        self.follow("A new master key", second, new, page="vault")
        self.assertEqual(self.signature(second, new), expected)

        self.follow("A new RSA key", second, new)
        self.assertNotEqual(self.signature(second, new), expected)
        self.follow("Leaving regrsa", second, new)
        exported = ["-sign", second / "server.pem", "-passin", "file:p"]
        self.assertEqual(run("openssl", "dgst", "-sha256", *exported), self.signature(second, new))

    def test_a_teams_vault(self):
        machine, first, second = Path("machine").resolve(), b"the first", b"the second"
        self.follow("The first key", machine, first)
        screen = self.follow("A team's vault", machine, first, second, "server")
        recovery = re.search(r"(?m)^(\w+-)+\w+", screen)[0].encode()
        self.assertEqual(
            len({self.signature(machine, way) for way in (first, second, recovery)}), 1
        )


if __name__ == "__main__":
    unittest.main()
