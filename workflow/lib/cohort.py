"""One run's settings, its targets, and what became of each subject.

Snakemake removes a job's outputs before the job starts, and again if it fails. So no result is a rule's
output. Each job replaces its own results, whole or not at all, and its output is a hidden mark beside them.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from dataset import Dataset
from outcomes import HEADERS, Outcome, cause_in, is_users_own, print_closing_count, read_summary, write_tables
from sheets import Row, Sheet
from snakemake.exceptions import WorkflowError
from stamps import is_whole, stamp

DEFAULTS: dict[str, Any] = {
    "bids": None,
    "subjects": None,
    "atlas": None,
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
    "run_options": "",
    "dti_options": "",
    "index_options": "",
    "search_options": "",
}
MAX_SHARDS = 1000
# The mark in a subject's folder. That of a scan or an exam holds its command's summary.
DONE = ".done"
# In a subject's folder. Without one of them, or of the files that a record lists, its job runs again.
RESULTS = {"scans": ("dti/tracta.json", "stats.csv"), "exams": ("tracta.json",), "reads": ("hits.bam",)}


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
        self.has_sheets = bool(self.scans.rows or self.exams.rows or self.reads.rows)
        self.dataset = Dataset(
            self._path("bids"), self._settings["subjects"], self._path("atlas"), self.out, self.tracta
        )
        self._check_settings()
        if self.has_sheets:
            self._check_tables()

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
        if not (self.has_sheets or self.dataset.root):
            raise WorkflowError(
                "there is no sheet or dataset. Give one, as in --config bids=study; or scans, exams or reads."
            )
        for setting in ("subjects", "atlas", "run_options"):
            if self._settings[setting] not in (None, "") and not self.dataset.root:
                raise WorkflowError(f"{setting} serves a dataset. Give one as bids=FOLDER.")
        if self.exams.rows and not self._path("model"):
            raise WorkflowError("exams need a model. Give it as model=FILE.")
        if self.reads.rows and bool(self._path("reference")) == bool(self._path("index")):
            raise WorkflowError("reads need either reference=FASTA or index=FILE.")
        if self.reads.rows and not shutil.which("samtools"):
            raise WorkflowError(
                "samtools joins the shards of reads. Install it: sudo apt-get install samtools"
            )

    def _tables(self) -> tuple[str, ...]:
        """Those that a run without a failure leaves."""
        return ("verdicts.csv", "cohort.csv") if self.scans.rows else ("verdicts.csv",)

    def _check_tables(self) -> None:
        sheets = [sheet for kind in RESULTS if (sheet := self._path(kind))]
        for table in (self.out / name for name in HEADERS):
            if table.exists() and any(map(table.samefile, sheets)):
                raise WorkflowError(
                    f"{table}: this sheet has the name of a result. Rename it, or choose another out."
                )
            if table.name in self._tables() and is_users_own(table):
                raise WorkflowError(
                    f"{table}: a result would replace it, but it lacks the header of Tracta's table. "
                    "Rename it, or choose another out."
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

    def index_input(self) -> Path:
        """What a search waits for."""
        return self._path("index") or self.out / ".reference.done"

    def search_megabytes(self, wildcards: Any, input: Any) -> int:
        # Snakemake asks again later only if it is a job's own input that is missing.
        Path(input[0]).stat()
        return 2000 + self.index().stat().st_size // 2**20

    def index_megabytes(self, wildcards: Any, input: Any) -> int:
        """Seven bytes a base, up to what a human genome needs. gzip packs about four bases in a byte."""
        reference = Path(input[0])
        bases = reference.stat().st_size * (4 if reference.suffix.lower() == ".gz" else 1)
        return min(1000 + 7 * bases // 2**20, 23_000)

    def shards_of(self, pattern: str) -> list[Path]:
        count = self._settings["shards"]
        return [self.out / pattern.replace("{shard}", f"{shard}-of-{count}") for shard in range(1, count + 1)]

    def _subjects(self) -> Iterator[tuple[str, Row, Path]]:
        for kind in RESULTS:
            for row in getattr(self, kind).rows:
                yield kind, row, self.out / kind / row.folder

    def marks(self) -> list[Path]:
        return [folder / DONE for *_, folder in self._subjects()]

    def names(self, wildcards: Any) -> list[tuple[str, str]]:
        return [(kind, row.name) for kind, row, _ in self._subjects()]

    def tables_mark(self) -> Path:
        return self.out / ".tables.done"

    def targets(self) -> list[Path]:
        targets = [self.tables_mark()] if self.has_sheets else []
        return [*targets, self.dataset.tables_mark()] if self.dataset.root else targets

    def unmark_missing_results(self) -> None:
        """So that what the user has removed is made again."""
        self.dataset.unmark_missing_results()
        if not self.has_sheets:
            return
        marked: dict[Path, tuple[str, ...]] = {
            folder / DONE: RESULTS[kind] for kind, _, folder in self._subjects()
        }
        marked |= {self.tables_mark(): self._tables(), self.out / ".reference.done": ("reference.index",)}
        for mark, names in marked.items():
            if not all(is_whole(mark.parent / name) for name in names):
                mark.unlink(missing_ok=True)
        # Snakemake makes a missing input again only for a job that must run.
        if not all(map(Path.exists, self.marks())):
            self.tables_mark().unlink(missing_ok=True)

    def unmark(self, planned: Iterable[str]) -> None:
        """What this run is to make again must not pass for its own, even if that job never starts."""
        outputs = set(map(Path, planned))
        self.dataset.unmark(outputs)
        for mark in outputs.intersection([*self.marks(), self.tables_mark()]):
            mark.unlink(missing_ok=True)

    def write_tables(self) -> None:
        write_tables(self.out, self._outcomes())

    def close(self) -> None:
        """At the end of a run. After a failure, no job has written the tables."""
        self.dataset.close()
        if not self.has_sheets:
            return
        outcomes = self._outcomes()
        if not self.tables_mark().exists():
            write_tables(self.out, outcomes)
        print_closing_count(self.out, outcomes)

    def _outcomes(self) -> list[Outcome]:
        return [
            Outcome(kind, row.name, folder, *self._verdict(kind, row, folder))
            for kind, row, folder in self._subjects()
        ]

    def _verdict(self, kind: str, row: Row, folder: Path) -> tuple[str, str, list[str]]:
        if not (folder / DONE).exists():
            return "failed", self._cause(kind, row), []
        verdict, cause, warnings = ("done", "", []) if kind == "reads" else read_summary(folder / DONE)
        # Those of the commands that print no summary.
        for log in filter(Path.exists, self._plain_logs(kind, row)):
            warnings += re.findall(r"^tracta: warning: (.*)", log.read_text(errors="replace"), re.MULTILINE)
        return verdict, cause, list(dict.fromkeys(warnings))

    def _plain_logs(self, kind: str, row: Row) -> list[Path]:
        if kind == "reads":
            return self.shards_of(f"logs/reads/{row.folder}/shard-{{shard}}.log")
        return [self.out / "logs/scans" / row.folder / "run.log"] if kind == "scans" else []

    def _cause(self, kind: str, row: Row) -> str:
        logs = sorted((self.out / "logs" / kind / row.folder).glob("*.log"))
        if kind == "reads":
            logs.insert(0, self.out / "logs/reference.log")
        return cause_in(logs)
