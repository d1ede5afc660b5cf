# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""The agent on the device: what an operation costs, and whose fault a fault is."""

import base64
import json
import os
import re

from case import GuestCase, main, report
from support import Vault, run

REGRSA = os.environ["RR_COMMAND"]
BURST = os.environ["RR_BURST"]
PRIVATE = "07"
CLIENT = "REGRSA_BACKEND=agent REGRSA_SOCKET=/run/agent.sock"


class AgentTest(GuestCase):
    @classmethod
    def setUpClass(cls):
        cls.vault = Vault()
        cls.addClassCleanup(cls.vault.close)
        cls.keys = [cls.vault.new_key(name, bits=1024) for name in ("one", "other")]
        cls.boot(options="init_on_free=1", memory_mib=512)

    def start(self, hooks=""):
        files = f"--vault {self.vault.path} --passphrase-file {self.vault.passphrase_file}"
        self.guest.run(f"insmod {self.build_with_test_hooks()} {hooks} && {REGRSA} unlock {files}")
        self.addCleanup(self.guest.run, "until rmmod regrsa; do sleep 0.2; done")
        agent = f"sh -c 'echo $$ >/run/agent.pid; exec {REGRSA} agent --socket /run/agent.sock'"
        self.guest.run(f"""
            strace -f -o /run/trace -e trace=ioctl -e raw=ioctl {agent} >/run/log 2>&1 </dev/null &
            until [ -S /run/agent.sock ]; do kill -0 $! && sleep 0.2 || exit 1; done
        """)
        self.addCleanup(self.guest.run, "kill $(cat /run/agent.pid)")

    def ioctls(self):
        """The numbers of the agent's requests to the device so far."""
        return re.findall(r"ioctl\(\w+, 0x\w*bb(\w\w)\b", self.guest.run("cat /run/trace"))

    def sign(self, key, settings=CLIENT):
        clear, sealed = self.keys[key]
        signature = self.guest.run(
            f"{settings} {REGRSA} sign -k {sealed} {clear} >/run/sig && base64 /run/sig"
        )
        expected = run("openssl", "dgst", "-sha256", "-sign", clear, clear)
        self.assertEqual(base64.b64decode(signature), expected)

    def test_an_operation_is_one_ioctl(self):
        self.start()
        before = len(self.ioctls())
        output = self.guest.run(f"{CLIENT} {BURST} {self.keys[0][1]} threads 19")
        self.assertEqual(output.split()[0], "0")
        made = self.ioctls()[before:]
        report(f"20 operations: {made.count(PRIVATE)} PRIVATE of {len(made)} ioctls")
        self.assertEqual(made[made.index(PRIVATE) :], [PRIVATE] * 20)

    def test_a_fault_is_charged_to_its_own_key(self):
        self.start("test_hooks=first-attempts-fail")
        self.sign(0)
        self.guest.run(f"REGRSA_BACKEND=kernel {BURST} {self.keys[1][1]} threads 2")  # 3 faults
        self.sign(0)
        self.sign(1)
        status = json.loads(self.guest.run(f"{CLIENT} {REGRSA} status --json"))
        self.assertEqual([key["faults"] for key in status["keys"]], [2, 1])
        self.assertEqual(status["faults"], 6)

        self.sign(0, "REGRSA_BACKEND=kernel")
        self.assert_refused(f"{CLIENT} {REGRSA} sign -k {self.keys[0][1]} </dev/null", "too many")
        self.guest.run("until grep -q 'agent: lock .*too many' /run/log; do sleep 0.2; done")


if __name__ == "__main__":
    main()
