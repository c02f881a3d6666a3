"""A BIDS dataset: `tracta run` for each subject, and then `tracta cohort`.

A subject's mark holds its run's summary, which names the folders of its scans.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from outcomes import cause_in
from sheets import plain_name
from snakemake.exceptions import WorkflowError
from stamps import is_whole, stamp

# The scans, their reversed series, and the tables and sidecars that they may inherit.
_SOURCE_NAME = re.compile(r"dwi|epi|bval|bvec", re.IGNORECASE)


def _sessions(subject: Path) -> list[Path]:
    return [subject, *sorted(subject.glob("ses-?*"))]


def _may_have_scans(session: Path) -> bool:
    """`tracta run` fails a session whose scan is gone or misnamed, so that it is not lost unseen."""
    dwi = session / "dwi"
    return any(dwi.glob("*")) or any(path.is_symlink() and not path.exists() for path in (session, dwi))


def _sources_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if _SOURCE_NAME.search(file.name) and not file.is_dir())


def _default_atlas() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME", ""))
    return (home if home.is_absolute() else Path("~/.local/share").expanduser()) / "tracta/atlas"


class Dataset:
    """Without a `root` it has no subjects. Here a subject's name is its folder's, such as sub-01."""

    def __init__(self, root: Path | None, chosen: Any, atlas: Path | None, out: Path, tracta: str) -> None:
        self.root, self._chosen, self._atlas, self._out, self._tracta = root, chosen, atlas, out, tracta
        for setting, folder in (("bids", root), ("atlas", atlas)):
            if folder and not folder.is_dir():
                raise WorkflowError(f"{folder}: {setting} takes a folder, and this is none.")
        if root and out.exists() and out.samefile(root):
            raise WorkflowError(
                "out names the dataset itself. Choose another, such as derivatives/tracta in it."
            )
        self._folders = {plain_name(path.name): path for path in sorted(root.glob("sub-?*"))} if root else {}
        self._account = ""

    @cached_property
    def _with_scans(self) -> list[str]:
        """Lazy, since every job on a cluster makes this object too."""
        return [path.name for path in self._folders.values() if any(map(_may_have_scans, _sessions(path)))]

    @cached_property
    def _subjects(self) -> list[str]:
        if self.root and not self._with_scans:
            raise WorkflowError(f"{self.root}: it has no scan such as sub-01/dwi/sub-01_dwi.nii.gz.")
        if self._chosen is None:
            return self._with_scans
        labels = self._chosen if isinstance(self._chosen, list) else [self._chosen]
        chosen: set[str] = set()
        for label in labels:
            words = label.replace(",", " ").split() if isinstance(label, str) else [label]
            chosen.update(map(self._subject_called, words))
        if not chosen:
            raise WorkflowError("subjects names nobody.")
        return [name for name in self._with_scans if name in chosen]

    def _subject_called(self, label: Any) -> str:
        if isinstance(label, str):
            name = "sub-" + label.removeprefix("sub-").rstrip("/")
            names = [name] if name in self._with_scans else []
        else:
            # Snakemake has read 007 as 7.
            names = [
                name for name in self._with_scans if re.fullmatch(f"sub-0*{re.escape(str(label))}", name)
            ]
        if len(names) != 1:
            raise WorkflowError(
                f"{self.root}: {label!r} does not name one subject with a diffusion scan. "
                f"Give whole names, as in subjects={self._with_scans[0]}."
            )
        return names[0]

    def mark(self, folder: str) -> Path:
        return self._out / ".subjects" / f"{folder}.done"

    def marks(self, wildcards: Any = None) -> list[Path]:
        return [self.mark(plain_name(name)) for name in self._subjects]

    def tables_mark(self) -> Path:
        return self._out / ".cohort.done"

    def log(self, folder: str, name: str) -> Path:
        return self._out / "logs/bids" / folder / name

    def names(self, wildcards: Any) -> tuple[list[str], list[str]]:
        return self._subjects, self._with_scans

    def words(self, wildcards: Any) -> list[str]:
        """A subject's part of the command line."""
        subject = self._folders[wildcards.folder]
        atlas = [f"--atlas={self._atlas.absolute()}"] if self._atlas else []
        own = [f"--subjects={subject.name}", "--skip=cohort", f"--output={self._out.absolute()}"]
        return [str(subject.parent.absolute()), *own, *atlas]

    @cached_property
    def _shared_stamp(self) -> str:
        return stamp([self._atlas or _default_atlas(), *_sources_in(self.root or Path())])

    def stamp(self, wildcards: Any) -> str:
        sessions = _sessions(self._folders[wildcards.folder])
        folders = [session / part for session in sessions for part in (".", "dwi", "fmap")]
        files = [file for folder in folders for file in _sources_in(folder)]
        return f"{self._shared_stamp} {stamp(files)} {[session.name for session in sessions]}"

    def megabytes(self, wildcards: Any) -> int:
        """For its largest session. A sample takes about 10 bytes, and gzip packs it in about one."""
        sizes = (
            sum(file.stat().st_size * (15 if file.suffix.lower() == ".gz" else 6) for file in files)
            for session in _sessions(self._folders[wildcards.folder])
            for files in [filter(Path.is_file, session.glob("dwi/*"))]
        )
        return 2000 + max(sizes) // 2**20

    def _scans_of(self, summary: Path) -> list[dict[str, Any]] | None:
        """None where the run did not reach its end."""
        try:
            return list(json.loads(summary.read_bytes())["scans"])
        except (OSError, ValueError, LookupError):
            return None

    def unmark_missing_results(self) -> None:
        if not self.root:
            return
        for mark in self.marks():
            folders = [self._out / scan["folder"] for scan in self._scans_of(mark) or []]
            if not folders or any(
                (folder / "failure.txt").exists() or not is_whole(folder / "tracta.json")
                for folder in folders
            ):
                mark.unlink(missing_ok=True)
        if not (is_whole(self._out / "tracta.json") and all(map(Path.exists, self.marks()))):
            self.tables_mark().unlink(missing_ok=True)

    def unmark(self, planned: Collection[Path]) -> None:
        """Neither an old mark nor an old log may speak for a job that never starts."""
        for folder in map(plain_name, self._subjects):
            if self.mark(folder) in planned:
                for file in (
                    self.mark(folder),
                    self.log(folder, "run.log"),
                    self.log(folder, "summary.json"),
                ):
                    file.unlink(missing_ok=True)
        if self.tables_mark() in planned:
            self.tables_mark().unlink(missing_ok=True)

    def _cohort_words(self) -> tuple[list[str], list[str]]:
        """The folders to join, and the subjects whose folders do not tell of their failure."""
        folders, failures = [], []
        chosen = set(self._subjects)
        for name in self._with_scans:
            key = plain_name(name)
            scans = self._scans_of(self.mark(key)) or self._scans_of(self.log(key, "summary.json")) or []
            places = [scan["folder"] for scan in scans]
            if name not in chosen:
                # As in `tracta run --subjects`, the subjects of earlier runs stay in the tables.
                folders += [place for place in places or [name] if self._has_results(place)]
            elif scans and all(self._has_results(one["folder"], one["status"] == "failed") for one in scans):
                folders += places
            else:
                failures.append(f"--failed={name}={cause_in([self.log(key, 'run.log')])}")
        return folders, failures

    def _has_results(self, place: str, must_have_failed: bool = False) -> bool:
        names = ["failure.txt"] if must_have_failed else ["quality.json", "failure.txt"]
        return any(any((self._out / place).rglob(name)) for name in names)

    def _join(self) -> bool:
        """Returns whether every scan has results."""
        folders, failures = self._cohort_words()
        if not folders:
            self._account = "".join(f"Failed: {word.split('=', 1)[1]}\n" for word in failures)
            self._account += "No subject has results, so no table was written.\n"
            return False
        # Without a record, files of the tables' names are the user's own.
        force = ["--force"] if (self._out / "tracta.json").exists() else []
        # From within, so that the names of 50,000 subjects fit on a command line.
        words: list[str | Path] = [
            self._tracta,
            "cohort",
            *folders,
            *failures,
            *force,
            "-o",
            self._out.absolute(),
        ]
        result = subprocess.run(words, cwd=self._out, stderr=subprocess.PIPE, text=True, errors="replace")
        self._account = result.stderr
        return result.returncode == 0

    def write_tables(self) -> None:
        is_complete = self._join()
        print(self._account, end="", file=sys.stderr)
        if not is_complete:
            raise WorkflowError("the cohort's tables are not complete.")

    def close(self) -> None:
        """At the end of a run. After a failure, no job has written the tables."""
        if self.root and not self.tables_mark().exists():
            self._join()
            print(self._account, end="", file=sys.stderr)
