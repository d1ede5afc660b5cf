# SPDX-License-Identifier: MIT OR GPL-2.0-only
"""Measures C_Sign beside the C API and SoftHSM, and the cost of many keys and of many sessions."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from deployment import Identity, run
from tokens import SOFTHSM, Tokens, parse_steps


def compare_rates(args: argparse.Namespace, tokens: Tokens) -> None:
    print("| Bits | C_Sign/s | Of the C API (quartiles) | SoftHSM/s | Of SoftHSM (quartiles) |")
    print("|---|---|---|---|---|")
    for bits in args.bits:
        tokens.add_to_softhsm(tokens.add(f"rsa{bits}", f"rsa:{bits}"))
        key = tokens.keys / f"rsa{bits}.key"
        command = [args.rates, args.pairs, args.module, SOFTHSM, tokens.passphrase.decode(), key]
        report = json.loads(run(*command, "--benchmark_format=json", env=tokens.env))
        api, softhsm = report["benchmarks"]
        ratio = "{ratio:.3f} ({ratio_q1:.3f} to {ratio_q3:.3f})".format_map
        cells = [bits, f"{api['subject']:,.0f}", ratio(api)]
        cells += [f"{softhsm['reference']:,.0f}", ratio(softhsm)]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cost(args: argparse.Namespace, tokens: Tokens, *steps: str) -> str:
    """The median time of a whole process that takes these steps, and its peak memory."""
    seconds = []
    for _ in range(args.runs):
        start = time.perf_counter()
        output = run(args.signer, args.module, *steps, "memory", env=tokens.env)
        seconds.append(time.perf_counter() - start)
        results = dict(parse_steps(output.decode()))
        if any(results[step.partition("=")[0]] for step in steps):
            raise RuntimeError(f"a step failed: {results}")
    return f"{statistics.median(seconds) * 1000:,.0f} ms, {results['peak_kib'] / 1024:.0f} MiB"


def microseconds(args: argparse.Namespace, tokens: Tokens, step: str) -> float:
    """The median CPU time of a step that measures itself."""
    times = []
    for _ in range(args.runs):
        results = dict(parse_steps(run(args.signer, args.module, step, env=tokens.env).decode()))
        if results[step.partition("=")[0]]:
            raise RuntimeError(f"a step failed: {results}")
        times.append(results["microseconds"])
    return statistics.median(times)


def compare_sessions(args: argparse.Namespace, tokens: Tokens) -> None:
    print("| Sessions | Open them all |")
    print("|---|---|")
    for count in args.sessions:
        print(f"| {count:,} | {microseconds(args, tokens, f'sessions={count}') / 1000:.1f} ms |")


def compare_sizes(args: argparse.Namespace, tokens: Tokens, model: Identity) -> None:
    print("| Keys | Find one by label, and sign | List every object | Find one again by ID |")
    print("|---|---|---|---|")
    made = 0
    for count in sorted(args.keys):
        for number in range(made, count):
            tokens.copy(model, f"key{number:06}")
        made = count
        one = cost(args, tokens, f"find=key{count - 1:06}", "sign")
        every = cost(args, tokens, "list")
        again = microseconds(args, tokens, "id=key000000") / 1000
        print(f"| {count:,} | {one} | {every} | {again:,.0f} µs |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("regrsa", "module", "signer", "rates"):
        parser.add_argument(f"--{program}", type=Path, required=True)
    parser.add_argument("--bits", type=int, nargs="*", default=[2048, 3072, 4096])
    parser.add_argument("--keys", type=int, nargs="*", default=[100, 1000, 10000])
    parser.add_argument("--sessions", type=int, nargs="*", default=[10000, 100000])
    parser.add_argument("--pairs", type=int, default=41)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if not SOFTHSM.exists():
        sys.exit("this needs Debian's package softhsm2")

    with tempfile.TemporaryDirectory(prefix="regrsa-bench-") as directory:
        compare_rates(args, Tokens(Path(directory, "rates"), args.regrsa))
        print()
        many = Tokens(Path(directory, "sizes"), args.regrsa)
        compare_sizes(args, many, many.identity("model"))
        print()
        compare_sessions(args, many)


if __name__ == "__main__":
    main()
