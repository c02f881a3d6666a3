"""One run's settings, its targets, and the tables that join its subjects."""

import csv
import itertools
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sheets import Row, Sheet
from snakemake.exceptions import WorkflowError
from stamps import stamp

DEFAULTS: dict[str, Any] = {
    "scans": None,
    "exams": None,
    "reads": None,
    "model": None,
    "reference": None,
    "index": None,
    "out": "results",
    "shards": 4,
    "device": "cpu",
    "tracta": "tracta",
    "dti_options": "",
    "index_options": "",
    "search_options": "",
}
MAX_SHARDS = 1000


def as_text(cell: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _may_be_corrected(segments: Path) -> bool:
    try:
        return any(json.loads(segments.read_bytes())["corrected"].values())
    except (ValueError, KeyError):
        return True


class Cohort:
    def __init__(self, config: Mapping[str, Any]) -> None:
        if unknown := sorted(set(config) - set(DEFAULTS)):
            raise WorkflowError(f"there is no setting {unknown[0]!r}. Choose among {', '.join(DEFAULTS)}.")
        self._settings = {**DEFAULTS, **config}
        self.out = self._path("out") or Path()
        self.device = str(self._settings["device"])
        self.gpus = 0 if self.device in ("auto", "cpu", "reference") else 1
        self.tracta = self._program()
        self.scans = Sheet(
            self._path("scans"), "dwi", "bval", "bvec", "grad", "mask", "labels", tracta=self.tracta
        )
        self.exams = Sheet(self._path("exams"), "video", "fps", "timestamps", tracta=self.tracta)
        self.reads = Sheet(self._path("reads"), "reads", tracta=self.tracta)
        self._check_settings()

    def _path(self, setting: str) -> Path | None:
        value = self._settings[setting]
        if not isinstance(value, str | None):
            raise WorkflowError(f"Snakemake has read {setting} as {value!r}. Start the path with ./")
        return None if value is None else Path(os.path.expanduser(value))

    def _program(self) -> str:
        """On the PATH, beside this Python, or built in the checkout that holds the workflow."""
        name = str(self._settings["tracta"])
        others = (
            [Path(sys.executable).with_name(name), Path(__file__).parents[2] / "build/bin" / name]
            if name == "tracta"
            else []
        )
        for place in (name, *others):
            if found := shutil.which(str(place)):
                return str(Path(found).absolute())
        raise WorkflowError(f"cannot find the program {name}. Install it, or give its path as tracta=PATH.")

    def _check_settings(self) -> None:
        shards = self._settings["shards"]
        if not (isinstance(shards, int) and 1 <= shards <= MAX_SHARDS):
            raise WorkflowError(f"shards takes a whole number from 1 to {MAX_SHARDS}, not {shards!r}.")
        for setting in ("out", "model", "reference", "index"):
            if (path := self._path(setting)) and "{" in str(path):
                raise WorkflowError(f"{path}: Snakemake cannot take braces in this path. Use a link to it.")
        if not (self.scans.rows or self.exams.rows or self.reads.rows):
            raise WorkflowError(
                "there is no sheet. Give one, as in --config scans=scans.csv; or exams, or reads."
            )
        if self.exams.rows and not self._path("model"):
            raise WorkflowError("exams need a model. Give it as model=FILE.")
        if self.reads.rows and bool(self._path("reference")) == bool(self._path("index")):
            raise WorkflowError("reads need either reference=FASTA or index=FILE.")
        if self.reads.rows and not shutil.which("samtools"):
            raise WorkflowError(
                "samtools joins the shards of reads. Install it: sudo apt-get install samtools"
            )

    def options(self, step: str) -> Callable[[Any], list[str]]:
        """As a function, so that Snakemake takes no brace in them for a wildcard."""
        words = shlex.split(str(self._settings[f"{step}_options"]))
        return lambda _: words

    def setting_file(self, setting: str) -> Path | list[Path]:
        """Empty where it is not given, and so no job needs it."""
        return self._path(setting) or []

    def stamp(self, setting: str) -> str:
        path = self._path(setting)
        return stamp([path] if path else [])

    def index(self) -> Path:
        return self._path("index") or self.out / "reference.index"

    def index_megabytes(self, wildcards: Any, input: Any) -> int:
        """Seven bytes a base, up to what a human genome needs. gzip packs about four bases in a byte."""
        reference = Path(input[0])
        bases = reference.stat().st_size * (4 if reference.suffix.lower() == ".gz" else 1)
        return min(1000 + 7 * bases // 2**20, 23_000)

    def shards_of(self, pattern: str) -> list[Path]:
        count = self._settings["shards"]
        return [self.out / pattern.replace("{shard}", f"{shard}-of-{count}") for shard in range(1, count + 1)]

    def _results(self) -> Iterator[tuple[str, Row, Path]]:
        for kind, name in (("scans", "stats.csv"), ("exams", "segments.json"), ("reads", "hits.bam")):
            for row in getattr(self, kind).rows:
                yield kind, row, self.out / kind / row.folder / name

    def scan_tables(self) -> list[Path]:
        return [path for kind, _, path in self._results() if kind == "scans"]

    def targets(self) -> list[Path]:
        return [path for *_, path in self._results()] + [self.out / "cohort.csv"] * bool(self.scans.rows)

    def write_cohort(self, path: Path, rows: Sequence[Row]) -> None:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            for number, row in enumerate(rows):
                with (self.out / "scans" / row.folder / "stats.csv").open(
                    newline="", encoding="utf-8"
                ) as table:
                    header, *records = csv.reader(table)
                if number == 0:
                    writer.writerow(header)
                writer.writerows([as_text(row.name), *record[1:]] for record in records)

    def forget_failures(self) -> None:
        for name in ("failed.csv", "cohort.partial.csv"):
            (self.out / name).unlink(missing_ok=True)

    def set_aside(self, planned: Iterable[str]) -> None:
        """Removes the results that this run is to make again, which would pass for its own if it failed."""
        for path in set(map(Path, planned)).intersection(self.targets()):
            if path.name == "segments.json" and path.exists() and _may_be_corrected(path):
                names = (path.with_suffix(f".edited-{number}.json") for number in itertools.count(1))
                kept = path.rename(next(name for name in names if not name.exists()))
                print(f"Warning: {path} is made again. Its corrections are kept in {kept}.", file=sys.stderr)
            path.unlink(missing_ok=True)

    def report_failures(self) -> None:
        """Names what has no result, and joins the subjects that have one."""
        failed = [(kind, row) for kind, row, path in self._results() if not path.exists()]
        self.out.mkdir(parents=True, exist_ok=True)
        with (self.out / "failed.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["sheet", "name", "cause"])
            for kind, row in failed:
                cause = self._cause(kind, row)
                writer.writerow([kind, as_text(row.name), as_text(cause)])
                print(f"Failed: {row.name!r} of the {kind}: {cause}", file=sys.stderr)
        done = [row for kind, row, path in self._results() if kind == "scans" and path.exists()]
        if 0 < len(done) < len(self.scans.rows):
            self.write_cohort(self.out / "cohort.partial.csv", done)

    def _cause(self, kind: str, row: Row) -> str:
        logs = sorted((self.out / "logs" / kind / row.folder).glob("*.log"))
        if kind == "reads":
            logs.insert(0, self.out / "logs/reference.log")
        for log in filter(Path.exists, logs):
            _, found, message = log.read_text(errors="replace").partition("tracta: error: ")
            if found:
                return message.strip()
        return "its job was stopped or never ran; see Snakemake's log."
