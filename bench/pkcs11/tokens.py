# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""A throwaway key directory for regrsa's token, and a SoftHSM token with the same keys."""

import shutil
from pathlib import Path

from deployment import Deployment, Identity, run
from load import plain_environment

SOFTHSM = Path("/usr/lib/softhsm/libsofthsm2.so")


def parse_steps(output: str) -> list[tuple[str, int]]:
    """What signer.c prints."""
    return [(name, int(value, 0)) for name, value in map(str.split, output.splitlines())]


class Tokens(Deployment):
    """`env` selects both tokens. SoftHSM's PIN is the vault's passphrase."""

    def __init__(self, directory: Path, regrsa: Path) -> None:
        super().__init__(directory, regrsa, module=Path("unused"))
        self.keys = directory / "keys"
        self.keys.mkdir()
        self.softhsm_conf = directory / "softhsm.conf"
        self.env = self.settings("regrsa.conf", f"passphrase-file = {self.passphrase_file}")

    def settings(self, name: str, *lines: str) -> dict[str, str]:
        """An environment that names a new regrsa.conf. These lines add or replace settings."""
        first = [f"keys = {self.keys}", f"vault = {self.vault}", "backend = process"]
        by_name = {line.split()[0]: line for line in [*first, *lines]}
        (self.directory / name).write_text("\n".join([*by_name.values(), ""]))
        files = {"REGRSA_CONF": self.directory / name, "SOFTHSM2_CONF": self.softhsm_conf}
        return plain_environment() | {variable: str(path) for variable, path in files.items()}

    def add(self, name: str, *newkey: str) -> Identity:
        made = self.identity(name, *newkey)
        self.copy(made, name)
        return made

    def copy(self, identity: Identity, name: str) -> None:
        shutil.copyfile(identity.sealed, self.keys / f"{name}.key")
        shutil.copyfile(identity.certificate, self.keys / f"{name}.crt")

    def add_to_softhsm(self, identity: Identity) -> None:
        pin = f"--pin={self.passphrase.decode()}"
        if not self.softhsm_conf.exists():
            (self.directory / "softhsm").mkdir()
            self.softhsm_conf.write_text(f"directories.tokendir = {self.directory}/softhsm\n")
            start = ["--init-token", "--free", "--label=soft", "--so-pin=unused", pin]
            run("softhsm2-util", *start, env=self.env)
        name = identity.pem.stem
        key = ["--import", identity.pem, "--label", name, "--id", name.encode().hex()]
        run("softhsm2-util", *key, "--token=soft", pin, env=self.env)
