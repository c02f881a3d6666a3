"""Times whole processes, and prints tables of the results."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Command = Sequence[object]

# Runs go on until there are so many, and they have taken so many seconds in all.
ENOUGH_RUNS = [(9, 0.0), (3, 8.0), (2, 40.0)]


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    # Tracta's JSON summary of each run.
    summaries: list[dict[str, Any]] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def stages(self) -> str:
        names = [name for name in self.summaries[0]["seconds"] if name != "total"]
        medians = (statistics.median(run["seconds"][name] for run in self.summaries) for name in names)
        return ", ".join(
            f"{name} {format_seconds(value)}" for name, value in zip(names, medians, strict=True)
        )

    def __str__(self) -> str:
        spread = f"{format_seconds(min(self.seconds))} to {format_seconds(max(self.seconds))}"
        return f"{format_seconds(self.median)} ({spread})"


@dataclass
class Bench:
    """`folder` holds the inputs. Commands run in `out`, which is emptied before each run."""

    folder: Path
    quick: bool

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def executable(self) -> Path:
        return Path(os.environ["TRACTA"]).resolve()

    def real_data(self, name: str) -> Path | None:
        path = Path(os.environ["TRACTA_TEST_DATA"]).resolve() / name
        if path.exists():
            return path
        print(f"\nLeft out, since {path} is missing: point TRACTA_TEST_DATA at the test data.")
        return None

    def call(self, *words: object) -> str:
        """Runs a command once, untimed, and returns what it printed."""
        self.out.mkdir(exist_ok=True)
        result = subprocess.run([str(word) for word in words], cwd=self.out, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(f"{' '.join(map(str, words))}\n{result.stderr}")
        return result.stdout

    def measure(self, *commands: Command) -> Timing:
        """Times the commands as one piece of work. The last run's files stay in `out`."""
        timing = Timing()
        memory = self.folder / "peak-memory"
        while True:
            shutil.rmtree(self.out, ignore_errors=True)
            # Otherwise the kernel would be writing out the last run's files during this one.
            os.sync()
            elapsed = 0.0
            for command in commands:
                start = time.perf_counter()
                printed = self.call("/usr/bin/time", "-f", "%M", "-o", memory, *command)
                elapsed += time.perf_counter() - start
                timing.peak_bytes = max(timing.peak_bytes, 1024 * int(memory.read_text()))
                if "--json" in command:
                    timing.summaries.append(json.loads(printed))
            timing.seconds.append(elapsed)
            runs, spent = len(timing.seconds), sum(timing.seconds)
            if self.quick or any(runs >= count and spent >= seconds for count, seconds in ENOUGH_RUNS):
                return timing

    def tracta(self, *words: object, threads: int = 1, device: str = "cpu") -> Timing:
        return self.measure([self.executable, *words, "--threads", threads, "--device", device, "--json"])


def verdict(ratio: float, target: float) -> str:
    missed = "" if ratio >= target else ": MISSED"
    return f"{ratio:.{1 if ratio >= 10 else 2}f} times (target {target:g}{missed})"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, so that it can go into the docs as it is."""
    print(f"\n## {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
