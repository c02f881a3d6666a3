"""Folders of results with known figures, as `tracta run` leaves them."""

import csv
import json

import numpy as np

BUNDLE_COLUMNS = [
    "bundle",
    "status",
    "fibres",
    "mean_length_mm",
    "volume_ml",
    "fa",
    "md",
    "ad",
    "rd",
    "atlas_fa",
]
# Each measure's typical value, and the SD of its logarithm between heads and between a head's bundles.
MEASURES = {
    "mean_length_mm": (90, 0.06, 0.08),
    "volume_ml": (12, 0.15, 0.3),
    "fa": (0.45, 0.03, 0.035),
    "md": (7.5e-4, 0.025, 0.02),
    "ad": (1.2e-3, 0.02, 0.02),
    "rd": (5.5e-4, 0.04, 0.035),
}
# The same between heads, and its thresholds.
FIGURES = {
    "largest_motion_mm": (0.7, 0.4, {"care_above": 3}),
    "outlier_slices_percent": (0.1, 0.7, {"care_above": 1, "unusable_above": 10}),
    "signal_to_noise": (25, 0.12, {"care_below": 8, "unusable_below": 3}),
    "brain_volume_ml": (1400, 0.09, {"care_below": 1000, "care_above": 2300}),
    "median_fa": (0.23, 0.04, {"care_below": 0.05, "care_above": 0.5}),
}


def write_rows(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


class Results:
    """Of a healthy head, until a test changes them."""

    def __init__(self, seed=0, bundles=("Arcuate", "Forceps"), nodes=2, verdict="usable"):
        random = np.random.default_rng(seed)
        self.verdict, self.nodes = verdict, nodes
        self.figures = {
            name: float(f"{mean * random.lognormal(0, sd):.6g}") for name, (mean, sd, _) in FIGURES.items()
        }
        head = {name: mean * random.lognormal(0, sd) for name, (mean, sd, _) in MEASURES.items()}
        self.bundles = {
            bundle: {"status": "found", "fibres": int(random.integers(200, 3000)), "atlas_fa": 0.4}
            | {
                name: float(f"{head[name] * random.lognormal(0, sd):.6g}")
                for name, (*_, sd) in MEASURES.items()
            }
            for bundle in bundles
        }

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        checks = {
            name: {"status": "usable", "figure": figure, "threshold": FIGURES.get(name, [{}])[-1]}
            for name, figure in self.figures.items()
        }
        findings = [{"topic": "Motion", "status": self.verdict, "headline": "The head moved"}]
        (folder / "quality.json").write_text(
            json.dumps({"verdict": self.verdict, "checks": checks, "findings": findings})
        )
        (folder / "report.html").write_text(f"<title>{self.figures['signal_to_noise']}</title>")
        if not self.bundles:
            return self
        columns = list(
            dict.fromkeys([*BUNDLE_COLUMNS, *(key for row in self.bundles.values() for key in row)])
        )
        rows = [
            [name, *(row.get(column, "") for column in columns[1:])] for name, row in self.bundles.items()
        ]
        write_rows(folder / "bundles.csv", [columns, *rows])
        profiles = [
            [name, node, map, row[map], 0.01]
            for name, row in self.bundles.items()
            for node in range(self.nodes)
            for map in ("fa", "md", "ad", "rd", "mk")
            if map in row
        ]
        write_rows(folder / "profiles.csv", [["bundle", "node", "map", "mean", "sd"], *profiles])
        return self


def write_cohort(folder, scans):
    for number, scan in enumerate(scans, 1):
        scan.write(folder / f"sub-{number:02}")
    return scans
