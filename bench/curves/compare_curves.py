# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Measures the curves through the provider, beside OpenSSL and libsodium. PYTHONPATH: bench/tls."""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from deployment import Deployment, run
from load import plain_environment
from servers import wait_until

CURVES = {
    "P-256": ("EC", "-pkeyopt", "group:P-256"),
    "P-384": ("EC", "-pkeyopt", "group:P-384"),
    "Ed25519": ("ED25519",),
}
COMPARISONS = {
    "reused": "OpenSSL",
    "afresh": "OpenSSL, with a new context each time",
    "libsodium": "libsodium",
    "agent": "OpenSSL, through the agent",
}


def summarise(pairs: list[tuple[float, float]]) -> dict[str, float]:
    low, ratio, high = statistics.quantiles([ours / theirs for ours, theirs in pairs], n=4)
    ours, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    return {"regrsa": ours, "other": theirs, "ratio": ratio, "low": low, "high": high}


def measure(args: argparse.Namespace, site: Deployment, socket: Path) -> dict[str, Any]:
    agent_conf = site.write_conf("agent.cnf", "--backend", "agent", "--socket", socket)
    engine = json.loads(run(args.regrsa, "status", "--json", *site.options))["engine"]
    results: dict[str, Any] = {"engine": engine, "pairs": args.pairs, "curves": {}}
    for curve, words in CURVES.items():
        key = site.identity(curve, *words)
        output = run(args.rates, args.pairs, key.pem, key.sealed, site.openssl_conf, agent_conf)
        results["openssl"], *lines = output.decode().splitlines()
        pairs = defaultdict(list)
        for name, ours, theirs in map(str.split, lines):
            pairs[name].append((float(ours), float(theirs)))
        results["curves"][curve] = {name: summarise(rates) for name, rates in pairs.items()}
    return results


def print_table(results: dict[str, Any]) -> None:
    print(f"{results['openssl']}; signatures per second, over {results['pairs']} pairs\n")
    print("| Curve | Beside | regrsa | The other | Ratio |\n|---|---|---|---|---|")
    for curve, rows in results["curves"].items():
        for name, row in rows.items():
            rates = f"{row['regrsa']:,.0f} | {row['other']:,.0f}"
            ratio = f"**{row['ratio']:.2f}** ({row['low']:.2f}-{row['high']:.2f})"
            print(f"| {curve} | {COMPARISONS[name]} | {rates} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("regrsa", "module", "rates"):
        parser.add_argument(f"--{program}", type=Path, required=True)
    parser.add_argument("--pairs", type=int, default=41, help="at least 2")
    parser.add_argument("--json", type=Path, help="where to save the results")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="regrsa-bench-") as directory:
        site, socket = (
            Deployment(Path(directory), args.regrsa, args.module),
            Path(directory, "sock"),
        )
        command = [str(word) for word in (args.regrsa, "agent", "--socket", socket, *site.options)]
        with subprocess.Popen(command, env=plain_environment(), stderr=subprocess.DEVNULL) as agent:
            try:
                wait_until(socket.exists, "the agent")
                results = measure(args, site, socket)
            finally:
                agent.terminate()
    print_table(results)
    if args.json:
        args.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
