#!/usr/bin/env python3
# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Prints a Markdown table of full TLS 1.3 handshakes, with a sealed key beside a PEM key.

Two copies of a server run at once, alike but for the form of the key, and take turns under load.
Each figure is the median of its rounds; each ratio is the median of the rounds' ratios.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from deployment import Deployment, run
from load import TLS_1_3, Load, Result
from servers import Apache, Nginx, Server


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regrsa", type=Path, required=True, help="the command")
    parser.add_argument("--module", type=Path, required=True, help="the provider")
    parser.add_argument("--client", type=Path, required=True, help="built from handshakes.c")
    parser.add_argument("--bits", type=int, default=2048)
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 4, 16, 64])
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="of each server")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.5, help="of each turn")
    return parser.parse_args()


def take_turn(options: argparse.Namespace, server: Server, clients: int) -> Result:
    load = Load(options.client, server.port, server.certificate, TLS_1_3, clients=clients)
    time.sleep(options.seconds)
    result = load.finish()
    if result.failed:
        sys.exit(f"{result.failed} handshakes failed:\n{server.log.read_text()}")
    return result


def rate(result: Result) -> float:
    return result.completed / result.seconds


def measure_row(options: argparse.Namespace, sealed: Server, pem: Server, clients: int) -> str:
    turns: dict[Server, list[Result]] = {sealed: [], pem: []}
    for number in range(options.rounds):
        for server in (sealed, pem) if number % 2 else (pem, sealed):
            turns[server].append(take_turn(options, server, clients))

    ratios = (rate(a) / rate(b) for a, b in zip(turns[sealed], turns[pem], strict=True))
    cells = [type(sealed).__name__.replace("Nginx", "nginx"), str(clients)]
    cells += [f"{median(map(rate, results)):.0f}" for results in turns.values()]
    cells += [f"{median(ratios):.2f}"]
    cells += [f"{1000 * median(r.p95_seconds for r in results):.1f}" for results in turns.values()]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    options = parse_arguments()
    if not (Nginx.path() and Apache.path()):
        sys.exit("this needs Debian's packages nginx and apache2-bin")

    with tempfile.TemporaryDirectory(prefix="regrsa-tls-") as directory:
        site = Deployment(Path(directory), options.regrsa.resolve(), options.module.resolve())
        key = site.identity("localhost", f"rsa:{options.bits}")
        engine = json.loads(run(site.regrsa, "status", "--json", *site.options))["engine"]
        version = " ".join(run("openssl", "version").decode().split()[:2])
        print(f"RSA-{options.bits}, TLS 1.3, process backend, {engine} engine, {version}")
        print("\n| Server | Clients | Sealed /s | PEM /s | Ratio | Sealed p95 ms | PEM p95 ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for kind in (Nginx, Apache):
            with (
                kind(
                    key.certificate, key.sealed, site.openssl_conf, workers=options.workers
                ) as sealed,
                kind(key.certificate, key.pem, workers=options.workers) as pem,
            ):
                for clients in options.clients:
                    print(measure_row(options, sealed, pem, clients), flush=True)


if __name__ == "__main__":
    main()
