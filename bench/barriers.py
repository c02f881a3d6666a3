"""How far the barriers of the Galar exams move when their labels are corrupted. Seeded, and no timing."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.harness import Bench, print_table

Zones = NDArray[np.uint8]

ZONE_OF_SECTION = {"mouth": 1, "esophagus": 1, "stomach": 2, "small intestine": 3, "colon": 4}
BARRIERS = {"stomach": 2, "small_bowel": 3, "colon": 4}


def ordered_exams(path: Path) -> list[Zones]:
    runs = defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            if row["section"] in ZONE_OF_SECTION:
                length = int(row["last_index"]) - int(row["first_index"]) + 1
                runs[row["video"]].append(np.full(length, ZONE_OF_SECTION[row["section"]], np.uint8))
    exams = [np.concatenate(parts) for parts in runs.values()]
    return [zones for zones in exams if np.all(zones[1:] >= zones[:-1])]


def corrupted(zones: Zones, share: float, burst: int, random: np.random.Generator) -> Zones:
    """Cuts the exam into stretches, `burst` frames long on average and geometrically distributed. Each is
    wrong with the chance `share`, and then all its frames move by the same one of the three other ways."""
    stretch = np.cumsum(random.random(len(zones)) < 1 / burst)
    count = int(stretch[-1]) + 1
    shift = np.where(random.random(count) < share, random.integers(1, 4, count), 0)
    return np.asarray((zones - 1 + shift[stretch]) % 4 + 1, np.uint8)


def measure(bench: Bench, exams: list[Zones], share: float, burst: int) -> list[object]:
    labels = bench.folder / "labels.txt"
    moves, widths, covered, lost, invented = [], [], [], 0, 0
    for number, zones in enumerate(exams):
        wrong = corrupted(zones, share, burst, np.random.default_rng([number, burst, round(100 * share)]))
        labels.write_bytes(np.stack([wrong + ord("0"), np.full_like(wrong, ord("\n"))], 1).tobytes())
        found = json.loads(bench.call(bench.executable, "capsule", "barriers", labels))
        for key, zone in BARRIERS.items():
            first, is_there = found["first_frame"][key], zone in zones
            lost += is_there and first is None
            invented += not is_there and first is not None
            if is_there and first is not None:
                truth = int(np.argmax(zones == zone))
                earliest, latest = found["near_best_range"][key]
                moves.append(abs(first - truth))
                widths.append(latest - earliest + 1)
                covered.append(earliest <= truth <= latest)
    spread = [f"{value:,.0f}" for value in np.percentile(moves, [50, 90, 99, 100], method="higher")]
    kind = "Single frames" if burst == 1 else f"Bursts of {burst}"
    return [
        kind,
        f"{share:.0%}",
        *spread,
        lost,
        invented,
        f"{np.mean(covered):.1%}",
        f"{np.median(widths):.0f}",
    ]


def run(bench: Bench) -> None:
    path = bench.real_data("capsule/galar-labels/sections.csv")
    if path is None:
        return
    exams = ordered_exams(path)[: 8 if bench.quick else None]
    barriers = sum(zone in zones for zones in exams for zone in BARRIERS.values())
    print_table(
        f"Frames by which the {barriers} barriers of {len(exams)} Galar exams move",
        ["Errors", "Share", "Median", "90%", "99%", "Most", "Zones lost", "Zones invented"]
        + ["Truth in the near-best range", "Its median width"],
        [measure(bench, exams, share, burst) for burst in (1, 20, 200) for share in (0.1, 0.2, 0.3, 0.4)],
    )
