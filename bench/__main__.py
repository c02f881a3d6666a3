import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

from bench.harness import Bench

AREAS = ["run", "clean", "dti", "fod", "tracts", "viewer", "hist", "capsule", "barriers", "dna", "python"]
# These run only when they are named.
LARGE_AREAS = ["run_large", "clean_large", "genome"]


def main() -> None:
    known = ", ".join(AREAS + LARGE_AREAS)
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Times Tracta beside its peers.")
    parser.add_argument(
        "areas", nargs="*", metavar="AREA", help=f"among {known} (default: all but {', '.join(LARGE_AREAS)})"
    )
    parser.add_argument("--quick", action="store_true", help="one run of each, for a first look")
    arguments = parser.parse_args()
    if unknown := set(arguments.areas) - set(AREAS + LARGE_AREAS):
        parser.error(f"there is no area {unknown.pop()}; choose among {known}")

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next(
        (line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine()
    )
    print(f"{cpu}, {len(os.sched_getaffinity(0))} cores. Times are medians, with the least and the most.")
    for area in arguments.areas or AREAS:
        with tempfile.TemporaryDirectory(prefix="tracta-bench-") as folder:
            importlib.import_module(f"bench.{area}").run(Bench(Path(folder), arguments.quick))


main()
