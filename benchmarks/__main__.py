"""Run benchmarks side by side with their baselines: `python -m benchmarks [NAME]... [--out FILE]`.

Prints a Markdown table and writes JSON. Needs ../shared, ffmpeg and a machine that is doing nothing else.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Comparison, Timing

NAMES = "pipeline added_clip many whole bitrate simulator worker_memory models finetune evaluation live".split()  # noqa: SIM905


def row(found: Comparison) -> str:
    ours = found.ours.wall_seconds
    theirs = (
        f"{found.theirs.wall_seconds:.3g} s | **{found.theirs.wall_seconds / ours:.2f}x**" if found.theirs else " | "
    )
    return f"| {found.work} | {ours:.3g} s | {found.against} | {theirs} | {found.target} | {found.remark} |"


def in_own_process(name: str) -> list[Comparison]:
    """So that no benchmark inherits another's threads, caches or memory."""
    done = subprocess.run([sys.executable, "-m", "benchmarks", "--child", name], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{done.stderr}The benchmark {name} failed.")
    return [
        Comparison(**fields | {side: fields[side] and Timing(**fields[side]) for side in ("ours", "theirs")})
        for fields in json.loads(done.stdout.splitlines()[-1])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=NAMES,
        metavar="NAME",
        help=f"{', '.join(NAMES)}; also default_run, stills and serving",
    )
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks.json"))
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        print(json.dumps([asdict(found) for found in import_module(f"benchmarks.{arguments.child}").run()]))
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled once, not in every process
    print("| work | padflow | against | it takes | speed | target | |\n|---|--:|---|--:|--:|--:|---|")
    results = {}
    for name in arguments.names:
        found = in_own_process(name)
        print("\n".join(map(row, found)), flush=True)
        results[name] = [asdict(comparison) for comparison in found]
    machine = {"platform": platform.platform(), "cores": os.cpu_count(), "python": platform.python_version()}
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(json.dumps({"machine": machine, "results": results}, indent=2) + "\n")


if __name__ == "__main__":
    main()
