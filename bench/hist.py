"""Grey histograms beside OpenCV, and the size from which a GPU wins."""

import json
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from bench.harness import Bench, Timing, format_seconds, print_table, verdict

SIDES = [20, 100, 600, 2000, 3000, 7000, 9000, 10000]
TARGET = 2


def time_opencv(bench: Bench, image: Path) -> tuple[Timing, Any]:
    """The two calls alone, without Python's start."""
    cv2.setNumThreads(1)
    timing = Timing()
    for _ in range(1 if bench.quick else 9):
        start = time.perf_counter()
        pixels: Any = cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)
        counts = cv2.calcHist([pixels], [0], None, [256], [0, 256])
        timing.seconds.append(time.perf_counter() - start)
    return timing, counts.ravel()


def compare_files(bench: Bench) -> None:
    rows = []
    for content in ("noise", "one level"):
        for side in SIDES:
            image = bench.folder / "image.bmp"
            noise = np.random.default_rng(side).integers(0, 256, (side, side), np.uint8)
            Image.fromarray(noise if content == "noise" else np.full_like(noise, 128)).save(image)
            ours = bench.tracta("hist", image, "-o", "counts.csv")
            counts = np.loadtxt(bench.out / "counts.csv", delimiter=",", skiprows=1)[:, 1]
            peer, peer_counts = time_opencv(bench, image)
            # OpenCV's counts are floats.
            np.testing.assert_allclose(counts, peer_counts, rtol=1e-6)
            ratio = peer.median / ours.median
            shown = verdict(ratio, TARGET) if side == SIDES[-1] else f"{ratio:.2g} times"
            rows.append([f"{side}², {content}", ours, peer, shown, f"{ours.peak_bytes / 2**20:.0f} MiB"])
    header = ["Grey BMP", "Tracta, whole process", "OpenCV's imread and calcHist", "Ratio", "Tracta's memory"]
    print_table(f"Histogram of a file, one thread, beside OpenCV {cv2.__version__}", header, rows)


def first_win(times: dict[int, float], cpu: dict[int, float], start: float) -> str:
    """The smallest size from which the device is always the faster."""
    losses = [side for side in SIDES if times.get(side**2, np.inf) + start >= cpu.get(side**2, np.inf)]
    later = [side for side in SIDES if side > max(losses, default=0)]
    return f"{later[0]}²" if later else "never"


def compare_devices(bench: Bench) -> None:
    summary: dict[str, Any] = json.loads(bench.call(bench.executable, "bench", "hist", "--json"))
    devices = summary.get("devices", [])
    for name in dict.fromkeys(row["name"] for row in summary["results"]):
        times: dict[str, dict[int, float]] = {}
        for row in summary["results"]:
            if row["name"] == name:
                times.setdefault(row["device"], {})[row["size"]] = row["seconds"]
        rows = [
            [
                f"{side}²",
                *(format_seconds(each[side**2]) if side**2 in each else "" for each in times.values()),
            ]
            for side in SIDES
        ]
        starts = {device["name"]: device["start_seconds"] for device in devices}
        for title, counted in (("Wins from", 0), ("With its start", 1)):
            wins = [
                first_win(times[device], times["cpu"], counted * starts[device]) if device in starts else ""
                for device in times
            ]
            rows.append([title, *wins])
        print_table(f"{name}, from host memory, all cores", ["Pixels", *times], rows)
    if not any(device["gpu"] for device in devices):
        print("\nNo device here is a GPU, so these tables do not show where one starts to win.")


def run(bench: Bench) -> None:
    compare_files(bench)
    compare_devices(bench)
