"""How the cost of cleaning a sample grows, up to a scan of the Human Connectome Project's size."""

import math
from dataclasses import replace

from bench.clean import clean
from bench.harness import Bench, format_seconds, print_table
from bench.scans import make_scan

SHAPES = [(72, 86, 72, 36), (72, 86, 72, 288), (145, 174, 145, 36), (145, 174, 145, 288)]
STAGES = ["denoise", "unring", "motion", "resample", "total"]


def run(bench: Bench) -> None:
    rows = []
    for shape in SHAPES:
        scan = make_scan(bench.folder / "scan.nii", shape)
        timing, samples = clean(replace(bench, quick=True), scan.path), math.prod(shape)
        nanoseconds = [f"{1e9 * timing.summaries[0]['seconds'][stage] / samples:.0f}" for stage in STAGES]
        rows.append(
            [
                "×".join(map(str, shape)),
                format_seconds(timing.median),
                *nanoseconds,
                f"{timing.peak_bytes / 4 / samples:.2f}",
            ]
        )
    print_table(
        "Cleaning generated scans, one thread, in ns a sample",
        ["Scan", "Time", *STAGES, "Memory over the scan as floats"],
        rows,
    )
