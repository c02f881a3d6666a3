"""Sample sheets, as spreadsheets save them."""

import difflib
import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from stamps import stamp, with_companions

# Any of these heads the column that names the rows.
NAME_COLUMNS = ("subject", "exam", "sample", "name", "id")
# The columns that hold no path.
NUMBER_COLUMNS = ("fps",)
# A mask may end in :LABEL.
IMAGE_COLUMNS = ("dwi", "mask", "labels")
# Other words for a column, too unlike its name to be found by their letters.
OTHER_WORDS = {"mask": "brainmask", "fps": "framerate"}


def plain_name(name: str) -> str:
    """The name, or a plain likeness with a hash where a shell or Slurm might see syntax in it."""
    if re.fullmatch(r"\w[\w.+-]{0,99}", name, re.ASCII):
        return name
    likeness = re.sub(r"\W+", "_", name, flags=re.ASCII)[:60]
    return f"{likeness}-{hashlib.sha256(name.encode(errors='surrogateescape')).hexdigest()[:8]}"


@dataclass(frozen=True)
class Row:
    name: str
    # By column, without the empty ones. Paths are absolute.
    cells: dict[str, str]

    @property
    def folder(self) -> str:
        return plain_name(self.name)


class Sheet:
    """`columns` starts with the one without which a row fails. Other columns of the file are ignored."""

    def __init__(self, path: Path | None, *columns: str, tracta: str = "tracta") -> None:
        self.rows = [] if path is None else _read_rows(path, columns, tracta)
        self._by_folder = {row.folder: row for row in self.rows}

    def stamp(self, wildcards: Any) -> str:
        """Of a row's files."""
        files = []
        for column, cell in self._by_folder[wildcards.folder].cells.items():
            if column in IMAGE_COLUMNS:
                files += with_companions(Path(re.sub(r":\d+$", "", cell)))
            elif column not in NUMBER_COLUMNS:
                files.append(Path(cell))
        return stamp(files)

    def words(self, *arguments: str) -> Callable[[Any], list[str]]:
        """A row's part of a command line. "dwi" gives that cell, and "--mask" gives --mask=CELL."""

        def of_row(wildcards: Any) -> list[str]:
            cells = self._by_folder[wildcards.folder].cells
            given = [(word, cells[word.lstrip("-")]) for word in arguments if word.lstrip("-") in cells]
            return [f"{word}={cell}" if word.startswith("-") else cell for word, cell in given]

        return of_row


def _table(path: Path, needed: str, tracta: str) -> list[dict[str, Any]]:
    """The header and the rows, as the program reads every table."""
    wanted = ["--column", needed, "--column", ",".join(NAME_COLUMNS)]
    done = subprocess.run([tracta, "table", path.absolute(), *wanted], capture_output=True, check=False)
    if done.returncode != 0:
        raise WorkflowError(done.stderr.decode(errors="replace").removeprefix("tracta: error: ").strip())
    return [json.loads(line) for line in done.stdout.splitlines()]


def _read_rows(path: Path, columns: tuple[str, ...], tracta: str) -> list[Row]:
    head, *records = _table(path, columns[0], tracta)
    header = head["keys"]
    name_column = next(column for column in NAME_COLUMNS if column in header)
    for column in (name_column, *columns):
        if header.count(column) > 1:
            raise WorkflowError(f"{path}: it has two columns '{column}'. Remove one.")
    for place, key in enumerate(header):
        below = [record["cells"][place] for record in records if record["cells"][place]]
        for column in columns:
            if column not in header and key not in columns and _is_near_miss(key, column, below, path):
                raise WorkflowError(
                    f"{path}: its column {head['cells'][place]!r} would be ignored. "
                    f"Name it '{column}', or something less like that if it is your own."
                )
    rows: list[Row] = []
    lines: dict[str, int] = {}
    for record in records:
        line = record["line"]
        cells = {column: cell for column, cell in zip(header, record["cells"], strict=True) if cell}
        if name_column not in cells:
            raise WorkflowError(f"{path}: line {line} has no {name_column}. Fill it in, or remove the row.")
        row = Row(
            cells[name_column],
            {column: _value(column, cells[column], path) for column in columns if column in cells},
        )
        if (first := lines.setdefault(row.folder, line)) != line:
            raise WorkflowError(f"{path}: lines {first} and {line} both name {row.name!r}. Rename one.")
        rows.append(row)
    if not rows:
        raise WorkflowError(f"{path}: it has no row below its header. Add one for each {name_column}.")
    return rows


def _is_near_miss(key: str, column: str, cells: list[str], sheet: Path) -> bool:
    """`bvecs` or `mask_file` always is. `grade` or `label` may be the study's own, unless it names files."""
    bare = re.sub(r"(filename|file|path)s?$", "", key)
    if bare in (column, f"{column}s", OTHER_WORDS.get(column)):
        return True
    is_alike = key.startswith(column) or difflib.SequenceMatcher(None, bare, column).ratio() >= 0.75
    return is_alike and any(
        re.search(r"\w\.[a-z][\w:]+$", cell) or os.path.isfile(_value(column, cell, sheet)) for cell in cells
    )


def _value(column: str, cell: str, sheet: Path) -> str:
    if column in NUMBER_COLUMNS:
        return cell.replace(",", ".")
    if column == "mask" and cell.lower() in ("auto", "none"):
        return cell
    return str(sheet.absolute().parent / os.path.expanduser(cell))
