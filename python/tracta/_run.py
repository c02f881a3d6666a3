"""The whole job: from the scanner to named tracts."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _native
from ._arguments import FilePath, execution, is_path, option_texts, shown, whole
from ._errors import Error, UsageError
from ._scans import Scan, name_list, open_for_cleaning
from ._volumes import BvecAxes, GradientsLike, ImageLike


@dataclass(frozen=True, eq=False)
class Run:
    """What `run` gives. The images, fibres and reports are in `folder`."""

    folder: Path
    verdict: Literal["usable", "care", "unusable"] | None
    """Of one scan. Those of a dataset are in its quality.csv."""
    bundles: list[dict[str, Any]] = field(repr=False)
    """The rows of bundles.csv, for `pandas.DataFrame`. There are none without an atlas."""
    summary: dict[str, Any] = field(repr=False)
    """What the command's `--json` gives. For a dataset, `summary["scans"]` says what became of each."""


def run(
    source: ImageLike | Scan,
    output: FilePath,
    gradients: GradientsLike | None = None,
    *,
    force: bool = False,
    skip: str | Sequence[str] | None = None,
    atlas: FilePath | None = None,
    bundles: str | Sequence[str] = (),
    subjects: str | Sequence[str] | None = None,
    seeds: int = 200_000,
    memory: float | None = None,
    bmax: float | None = None,
    affine: ArrayLike | None = None,
    bvec_axes: BvecAxes | None = None,
    series: int | None = None,
    reverse: ImageLike | Scan | None = "auto",
    phase_encode: str | None = None,
    readout: float | None = None,
    slice_axis: int | None = None,
    mask: ImageLike = "auto",
    fix_gradients: bool = True,
    device: str = "auto",
    threads: int | None = None,
) -> Run:
    """Writes clean maps, fibres, named tracts and a verdict into `output`, as `tracta run` does.

    If a scan of a dataset fails, the others are finished, and then `Error` names it.

    Args:
        source: A BIDS dataset, or one scan in any form that `dwi.clean` takes. The arguments from `affine` to
            `fix_gradients` are as they are there.
        force: Replaces the results in the folder. A dataset's are brought up to date without it.
        skip: Steps of `dwi.clean`, and any of "clean", "bundles", "connectome" and "cohort".
        atlas: A folder, in place of the one that `atlas.install` wrote.
        bundles: Names in the atlas, or "all", in place of the major bundles.
        subjects: Runs only these of a dataset.
        seeds: For the fibres of the whole brain.
        memory: In GiB, for the scans of a dataset that run at once.
        bmax: The highest b of the tensor fit, as in `dti.fit`.
    """
    settings = execution(device, threads)
    given = {"bmax": bmax, "phase_encode": phase_encode, "readout": readout, "slice_axis": slice_axis}
    options = option_texts(given | {"seeds": whole("seeds", seeds, 1)})
    options |= {} if skip is None else {"skip": name_list(skip)}
    names = [bundles] if isinstance(bundles, str) else list(bundles)
    words = [f"{name}={text}" for name, text in options.items()]
    options["gradients"] = "mend" if fix_gradients else "keep"

    if is_path(source) and _native.is_study(source):
        is_automatic = isinstance(reverse, str) and reverse == "auto"
        has_own = not (isinstance(mask, str) and mask == "auto") or not (is_automatic or reverse is None)
        if has_own or any(value is not None for value in (gradients, affine, bvec_axes, series)):
            raise UsageError("in a dataset each scan has its own gradients, reversed series and mask.")
        options |= option_texts({"memory": memory}) | {"reverse": "auto" if is_automatic else "given"}
        labels = [] if subjects is None else [name_list(subjects)]
        call = f"tracta.run({', '.join([shown(source), *words])})"
        summary, failure = _native.run_dataset(
            source, options, atlas, names, labels, output, bool(force), call, settings
        )
        if failure:
            raise Error(failure)
        has_tables = "cohort" not in options.get("skip", "").lower()
        return Run(Path(output), None, _bundle_rows(Path(output)) if has_tables else [], json.loads(summary))

    if subjects is not None or memory is not None:
        raise UsageError("subjects and memory serve a BIDS dataset, and this source is none.")
    scan = open_for_cleaning(
        source, gradients, affine, bvec_axes, series, reverse, mask, settings, pairs=True
    )
    summary = _native.run_scan(
        scan.given,
        scan.reverse_path,
        scan.reverse,
        scan.mask,
        scan.with_options(options),
        atlas,
        names,
        output,
        bool(force),
        scan.inputs,
        f"tracta.run({', '.join([scan.shown, *words])})",
        settings,
    )
    verdict = json.loads(Path(output, "quality.json").read_bytes())["verdict"]
    return Run(Path(output), verdict, _bundle_rows(Path(output)), json.loads(summary))


def _bundle_rows(folder: Path) -> list[dict[str, Any]]:
    if not (folder / "bundles.csv").exists():
        return []
    texts = ("subject", "session", "bundle", "status")
    with (folder / "bundles.csv").open(encoding="utf-8", newline="") as table:
        return [
            {name: cell if name in texts else float(cell or "nan") for name, cell in row.items()}
            for row in csv.DictReader(table)
        ]
