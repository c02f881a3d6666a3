"""Sample sheets, as spreadsheets save them."""

import csv
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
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


@dataclass(frozen=True)
class Row:
    name: str
    # By column, without the empty ones. Paths are absolute.
    cells: dict[str, str]

    @property
    def folder(self) -> str:
        """The name, or a plain likeness with a hash where a shell or Slurm might see syntax in it."""
        if re.fullmatch(r"\w[\w.+-]{0,99}", self.name, re.ASCII):
            return self.name
        likeness = re.sub(r"\W+", "_", self.name, flags=re.ASCII)[:60]
        return f"{likeness}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"


class Sheet:
    """`columns` starts with the one without which a row fails. Other columns of the file are ignored."""

    def __init__(self, path: Path | None, *columns: str) -> None:
        self.rows = [] if path is None else _read_rows(path, columns)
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


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for record in reader:
        cells = [cell.strip() for cell in record]
        if any(cells):
            yield reader.line_num, cells


def _table(path: Path, needed: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, and the records below it. The separator is the one that shows a header."""
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise WorkflowError(f"{path}: cannot read it ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise WorkflowError(f"{path}: it is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    for separator in ",;\t|":
        records = _records(text, separator)
        for _, cells in records:
            header = [cell.lower().lstrip("# ") for cell in cells]
            if needed in header and set(NAME_COLUMNS) & set(header):
                return header, records
    raise WorkflowError(
        f"{path}: no row heads a column '{needed}' and one of {', '.join(NAME_COLUMNS)}. "
        "Add that header, with commas, semicolons or tabs between."
    )


def _read_rows(path: Path, columns: tuple[str, ...]) -> list[Row]:
    header, records = _table(path, columns[0])
    name_column = next(column for column in NAME_COLUMNS if column in header)
    for column in (name_column, *columns):
        if header.count(column) > 1:
            raise WorkflowError(f"{path}: it has two columns '{column}'. Remove one.")
    rows: list[Row] = []
    lines: dict[str, int] = {}
    for line, record in records:
        if any(record[len(header) :]):
            raise WorkflowError(
                f"{path}: line {line} has more cells than the header. "
                "Put quotes around a cell that holds the separator."
            )
        cells = {column: cell for column, cell in zip(header, record, strict=False) if cell}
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


def _value(column: str, cell: str, sheet: Path) -> str:
    if column in NUMBER_COLUMNS:
        return cell.replace(",", ".")
    if column == "mask" and cell.lower() in ("auto", "none"):
        return cell
    return str(sheet.absolute().parent / os.path.expanduser(cell))
