"""The tables of many scans, which `tracta.cohort` offers."""

import json
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._arguments import FilePath, execution, is_path, shown
from ._errors import DataWarning


@dataclass(frozen=True)
class Cohort:
    """Each table is a list of rows, which `pandas.DataFrame` takes as it is.

    Subjects and sessions are text, and a value that does not exist is NaN.

    Attributes:
        quality: The rows of quality.csv.
        bundles: The rows of bundles.csv.
        failures: The rows of failures.csv.
        summary: What `tracta cohort --json` prints, with the scans that are `unusable` or `standing_out`.
    """

    quality: list[dict[str, Any]] = field(repr=False)
    bundles: list[dict[str, Any]] = field(repr=False)
    failures: list[dict[str, Any]] = field(repr=False)
    summary: dict[str, Any]


def _with_nan(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{name: math.nan if value is None else value for name, value in row.items()} for row in rows]


def cohort(
    folders: FilePath | Iterable[FilePath],
    output: FilePath,
    *,
    keep_unusable: bool = False,
    force: bool = False,
    threads: int | None = None,
) -> Cohort:
    """Joins the results of many scans into tables and a report, as `tracta cohort` does.

    Scans that failed, or whose results cannot be read, raise a `DataWarning` and are listed in `failures`.

    Args:
        folders: The results of a dataset, of subjects, or of single scans.
        output: A folder that gets the same files as the command's.
        keep_unusable: Keeps the unusable scans in the tables of bundles and profiles.
        force: Replaces the cohort's files in that folder.
    """
    given = [folders] if is_path(folders) else list(folders)  # type: ignore[arg-type]
    call = f"tracta.cohort({shown(given)}{', keep_unusable=True' if keep_unusable else ''})"
    quality, bundles, failures, summary = _native.cohort(
        given, output, bool(keep_unusable), bool(force), call, execution("cpu", threads)
    )
    if failures:
        first = failures[0]
        warnings.warn(
            f"the tables lack {len(failures)} of the scans, which failed. "
            f"The first is of the subject {first['subject']!r}: {first['message']}",
            DataWarning,
            stacklevel=2,
        )
    return Cohort(_with_nan(quality), _with_nan(bundles), failures, json.loads(summary))
