"""How well named bundles repeat over five scans of one head, by each algorithm."""

import csv
import json
import statistics
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.harness import Bench, format_seconds, print_table

TILTS = ["ortho", "sag30", "ax30", "cor20", "all20"]
ONE_CORE = ["--threads", "1", "--device", "cpu", "--force", "--json"]
FEWEST_FOUND, MOST_MEDIAN, MOST_WORST = 16, 0.035, 0.075

Table = dict[str, dict[str, str]]


def table_in(folder: Path) -> Table:
    with open(folder / "bundles.csv", newline="") as file:
        return {row["bundle"]: row for row in csv.DictReader(file)}


def variations(tables: list[Table], names: list[str], column: str) -> NDArray[np.float64]:
    """Each bundle's coefficient of variation."""
    values = np.array([[float(table[name][column]) for name in names] for table in tables])
    return np.asarray(values.std(0, ddof=1) / values.mean(0))


def repeatability(title: str, folders: list[Path], printed: list[str], has_target: bool) -> list[object]:
    tables = [table_in(folder) for folder in folders]
    counts = [sum(row["status"] == "found" for row in table.values()) for table in tables]
    always = [name for name in tables[0] if all(table[name]["status"] == "found" for table in tables)]
    fa = variations(tables, always, "fa")
    is_met = len(always) >= FEWEST_FOUND and np.median(fa) <= MOST_MEDIAN and fa.max() <= MOST_WORST
    seconds = statistics.median(json.loads(text)["seconds"]["bundles"] for text in printed)
    return [
        title + (": MISSED" if has_target and not is_met else ""),
        f"{min(counts)} to {max(counts)}",
        len(always),
        f"{np.median(fa):.1%}",
        f"{fa.max():.1%} ({always[fa.argmax()]})",
        format_seconds(seconds),
    ]


def run(bench: Bench) -> None:
    source, upstream = bench.real_data("diffusion/toshiba-5-tilts"), bench.real_data("atlas/upstream")
    if source is None or upstream is None:
        return
    atlas = bench.folder / "atlas"
    bench.call(bench.executable, "atlas", "install", "--from", upstream, "-o", atlas, "--force")

    def tracta(*words: object) -> str:
        return bench.call(bench.executable, *words, *ONE_CORE)

    def bundles(folders: list[Path], *words: object) -> list[str]:
        return [tracta("dwi", "bundles", folder, "--atlas", atlas, *words) for folder in folders]

    scans = [source / f"{tilt}.nii.gz" for tilt in TILTS]
    cleaned, raw = ([bench.folder / f"{kind}-{tilt}" for tilt in TILTS] for kind in ("run", "raw"))
    printed = [
        tracta("run", scan, "-o", folder, "--atlas", atlas, "--skip", "connectome", "--seeds", 5000)
        for scan, folder in zip(scans, cleaned, strict=True)
    ]
    rows = [repeatability("`run`", cleaned, printed, has_target=True)]
    tables = [table_in(folder) for folder in cleaned]
    along_atlas = variations(tables, list(tables[0]), "atlas_fa")

    for scan, folder in zip(scans, raw, strict=True):
        tracta("dti", "fit", scan, "-o", folder)
    rows.append(repeatability("Without cleaning", raw, bundles(raw), has_target=True))
    for algorithm in ("deterministic", "probabilistic"):
        printed = bundles(cleaned, "--algorithm", algorithm)
        rows.append(repeatability(f"FODs, {algorithm}", cleaned, printed, has_target=False))
    rows.append(
        ["`atlas_fa`", "", len(along_atlas), f"{np.median(along_atlas):.1%}", f"{along_atlas.max():.1%}", ""]
    )
    print_table(
        "The major bundles in five scans of one head, one thread",
        ["Bundles", "Found in a scan", "Found in all", "FA's variation, median", "Worst", "Finding them"],
        rows,
    )
