"""What shows that a job's files have changed.

As a rule's parameter, a stamp makes its job run again. Snakemake's own inputs would miss a file that was
replaced by an older one, stop the whole plan for one that is missing, and take braces for wildcards.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import combinations
from pathlib import Path

_MOST_ENTITIES = 10


def _stem(name: str) -> str:
    return os.path.splitext(name.removesuffix(".gz"))[0]


@cache
def _files_by_stem(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        files[_stem(path.name)].append(path)
    return files


def _shared_tables(image: Path) -> list[Path]:
    """Gradient files that the image may inherit under BIDS, or take by FSL's names."""
    *entities, suffix = _stem(image.name).split("_")[-_MOST_ENTITIES:]
    subsets = (some for size in range(len(entities) + 1) for some in combinations(entities, size))
    stems = ["bvals", "bvecs", *("_".join([*some, suffix]) for some in subsets)]
    files = []
    # From dwi/ up through the session and the subject to the dataset.
    for folder in image.absolute().parents[:4]:
        with suppress(OSError):
            files += [file for stem in stems for file in _files_by_stem(folder).get(stem, [])]
    return [file for file in files if file.name.lower().rstrip("s").endswith(("bval", "bvec"))]


def with_companions(image: Path) -> list[Path]:
    """An image and the files that go with it: its gradient table, or the data of a detached header."""
    try:
        return [*_files_by_stem(image.parent).get(_stem(image.name), []), *_shared_tables(image)]
    except OSError:
        return []


def stamp(paths: Iterable[Path]) -> str:
    """Of the sizes and times of those that can be read, and of the files within a folder among them."""
    digest = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                status = file.stat()
                digest.update(repr((file.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def is_whole(result: Path) -> bool:
    """Whether it is there, and for a record, whether all its files are."""
    if result.name != "tracta.json":
        return result.exists()
    try:
        record = json.loads(result.read_bytes())
        names = {file["name"] for file in record["files"]}.difference(record.get("older", []))
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return all((result.parent / name).exists() for name in names)
