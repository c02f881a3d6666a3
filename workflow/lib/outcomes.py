"""The tables that join a run's subjects, and what the console says of them."""

import csv
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

# By the level that a scan's report gives it.
SCAN_VERDICTS = {"good": "usable", "unknown": "usable", "caution": "care", "problem": "unusable"}
VERDICT_WORDS = {
    "usable": "usable",
    "care": "to use with care",
    "unusable": "unusable",
    "done": "done",
    "failed": "failed",
}
_STATS_HEADER = ["subject", "region", "map", "n", "mean", "sd", "median"]
# The tables in `out`. Only a file with its table's header is ever replaced or removed.
HEADERS = {
    "cohort.csv": _STATS_HEADER,
    "cohort.partial.csv": _STATS_HEADER,
    "verdicts.csv": ["sheet", "name", "verdict", "cause", "warnings"],
    "failed.csv": ["sheet", "name", "cause"],
}


@dataclass(frozen=True)
class Outcome:
    """Of one row of a sheet."""

    sheet: str
    name: str
    folder: Path
    verdict: str
    cause: str = ""
    warnings: list[str] = field(default_factory=list)


def as_text(cell: str) -> str:
    """So that a spreadsheet does not run it as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def read_summary(path: Path) -> tuple[str, str, list[str]]:
    """The verdict, its cause and the warnings, from what a command printed with --json."""
    summary = json.loads(path.read_bytes())
    if "report" not in summary:
        return "done", "", summary["warnings"]
    checks = summary["report"]["checks"]
    faults = [f"{c['topic']}: {c['headline']}" for c in checks if SCAN_VERDICTS[c["level"]] != "usable"]
    return SCAN_VERDICTS[summary["report"]["verdict"]], " | ".join(faults), summary["warnings"]


def cause_in(logs: Iterable[Path]) -> str:
    """Of a job that failed."""
    for log in filter(Path.exists, logs):
        _, found, message = log.read_text(errors="replace").partition("tracta: error: ")
        if found:
            return message.strip()
    return "its job was stopped or never ran; see Snakemake's log."


def is_users_own(table: Path) -> bool:
    """Whether another file has that table's name."""
    if not table.exists():
        return False
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline().rstrip("\n") != ",".join(HEADERS[table.name])


def remove_table(path: Path) -> None:
    if not is_users_own(path):
        path.unlink(missing_ok=True)


def write_table(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """The old table stays until the new one is on disk. As with --force, a link and the mode stay."""
    if is_users_own(path):
        print(
            f"{path} is not Tracta's table, so it stays as it is. Move it to get that table.", file=sys.stderr
        )
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".tracta-{os.getpid()}-{target.name}.partial")
    try:
        with draft.open("w", newline="", encoding="utf-8") as file:
            if target.exists():
                shutil.copymode(target, draft)
            csv.writer(file, lineterminator="\n").writerows(chain([HEADERS[path.name]], rows))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _cohort_rows(scans: Sequence[Outcome]) -> Iterator[list[str]]:
    for scan in scans:
        with (scan.folder / "stats.csv").open(newline="", encoding="utf-8") as table:
            _, *records = csv.reader(table)
        if scan.verdict != "unusable":
            yield from ([as_text(scan.name), *record[1:]] for record in records)


def _rows_of_other_sheets(table: Path, outcomes: Sequence[Outcome]) -> list[list[str]]:
    """Exams and scans, say, may be run one after the other into one folder."""
    if not table.exists() or is_users_own(table):
        return []
    sheets = {outcome.sheet for outcome in outcomes}
    with table.open(newline="", encoding="utf-8", errors="replace") as file:
        return [row for row in islice(csv.reader(file), 1, None) if row and row[0] not in sheets]


def write_tables(out: Path, outcomes: Sequence[Outcome]) -> None:
    """cohort.csv is replaced only when every scan has a result."""
    scans = [outcome for outcome in outcomes if outcome.sheet == "scans"]
    finished = [scan for scan in scans if scan.verdict != "failed"]
    is_whole = len(finished) == len(scans)
    if finished:
        write_table(out / ("cohort.csv" if is_whole else "cohort.partial.csv"), _cohort_rows(finished))
    if scans and (is_whole or not finished):
        remove_table(out / "cohort.partial.csv")
    verdicts = _rows_of_other_sheets(out / "verdicts.csv", outcomes) + [
        [o.sheet, as_text(o.name), o.verdict, as_text(o.cause), as_text(" | ".join(o.warnings))]
        for o in outcomes
    ]
    write_table(out / "verdicts.csv", verdicts)
    failures = _rows_of_other_sheets(out / "failed.csv", outcomes) + [
        [o.sheet, as_text(o.name), as_text(o.cause)] for o in outcomes if o.verdict == "failed"
    ]
    if failures:
        write_table(out / "failed.csv", failures)
    else:
        remove_table(out / "failed.csv")


def print_closing_count(out: Path, outcomes: Sequence[Outcome]) -> None:
    lines = []
    for outcome in outcomes:
        who = f"{outcome.name!r} of the {outcome.sheet}"
        if outcome.verdict == "failed":
            lines.append(f"Failed: {who}: {outcome.cause}")
        elif outcome.verdict == "unusable":
            lines.append(f"Unusable, and left out of the cohort: {who}: {outcome.cause}")
    for sheet in dict.fromkeys(outcome.sheet for outcome in outcomes):
        rows = [outcome for outcome in outcomes if outcome.sheet == sheet]
        counts = Counter(row.verdict for row in rows)
        shares = [f"{counts[verdict]} {words}" for verdict, words in VERDICT_WORDS.items() if counts[verdict]]
        warned = sum(bool(row.warnings) for row in rows)
        lines.append(f"{sheet.title()}: {', '.join(shares)}; {warned} of {len(rows)} with warnings.")
        if sheet == "scans" and counts["failed"] and (out / "cohort.csv").exists():
            lines.append(f"{out / 'cohort.csv'} is still that of an earlier run.")
    print(*lines, f"{out / 'verdicts.csv'} has each one's verdict and warnings.", sep="\n", file=sys.stderr)
