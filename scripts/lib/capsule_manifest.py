"""Turns the label files of Galar or of the Rhode Island set into a manifest for tracta capsule train.

Tracta numbers the frames of a folder by their places in it, whatever numbers their names hold. So the
pictures must be there, and the manifest must be made again once any is added or removed.
"""

import argparse
import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

# As in src/picture/io/picture_file.cpp.
PICTURE_EXTENSIONS = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff"}
GALAR_SECTIONS = ("mouth", "esophagus", "stomach", "small intestine", "colon")
ZONE_OF_NAME = {
    "mouth": "oesophagus",
    "esophagus": "oesophagus",
    "stomach": "stomach",
    "small intestine": "small_bowel",
    "small bowel": "small_bowel",
    "colon": "colon",
}


class Refusal(Exception):
    """Its text names the file, the cause and the cure."""


@dataclass(frozen=True, slots=True)
class Label:
    # Below the folder of images.
    folder: str
    # The one in the picture's name.
    number: int
    # Empty for a frame of no organ, or of two, which teaches nothing.
    zone: str
    patient: str
    file: Path
    line: int


def warn(text: str) -> None:
    print(f"capsule-manifest: warning: {text}", file=sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def read_rows(path: Path, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row with its line number, by the columns' names in lower case and without blanks."""
    built = Path(__file__).parents[2] / "build/bin/tracta"
    tracta = os.environ.get("TRACTA") or shutil.which("tracta") or shutil.which(built)
    if not tracta:
        raise Refusal("cannot find the program tracta, which reads the tables. Put it on the PATH.")
    done = subprocess.run(
        [tracta, "table", path.absolute(), "--column", column], capture_output=True, check=False
    )
    if done.returncode != 0:
        raise Refusal(done.stderr.decode(errors="replace").removeprefix("tracta: error: ").strip())
    rows = map(json.loads, done.stdout.splitlines())
    header = next(rows)["keys"]
    for row in rows:
        yield row["line"], defaultdict(str, zip(header, row["cells"], strict=True))


def plain_name(text: str) -> str:
    return " ".join(text.lower().replace("_", " ").split())


def zone_named(name: str, path: Path, line: int) -> str:
    # Rhode Island writes 3_small_bowel.
    if zone := ZONE_OF_NAME.get(plain_name(name).lstrip("1234 ")):
        return zone
    raise Refusal(f"{path}: line {line}: {name!r} is not an organ. Use one of {', '.join(ZONE_OF_NAME)}.")


def galar_labels(path: Path) -> Iterator[Label]:
    """Labels/<n>.csv, whose column `frame` gives <n>/frame_<frame>.PNG. The column `index` does not."""
    for line, row in read_rows(path, "frame"):
        if not re.fullmatch(r"[0-9]+(\.0+)?", row["frame"]):
            raise Refusal(f"{path}: line {line}: {row['frame']!r} is not a frame number. Correct it.")
        flagged = [
            name for name in GALAR_SECTIONS if row[name.replace(" ", "")].lower() in ("1", "1.0", "true")
        ]
        zones = {zone_named(name, path, line) for name in flagged or filter(None, [row["section"]])}
        zone = zones.pop() if len(zones) == 1 else ""
        yield Label(path.stem, int(float(row["frame"])), zone, f"galar-{path.stem}", path, line)


def rhode_island_labels(path: Path) -> Iterator[Label]:
    """Rows of organ,path with paths such as s003/1_esophagus/image-00016.png."""
    for line, row in read_rows(path, "path"):
        parts = re.split(r"[/\\]", row["path"])
        number = number_in(parts[-1])
        if len(parts) < 3 or number is None:
            raise Refusal(f"{path}: line {line}: {row['path']!r} is not STUDY/ORGAN/image-N.png. Correct it.")
        study, organ = parts[-3:-1]
        yield Label(
            f"{study}/{organ}", number, zone_named(row["organ"], path, line), f"ri-{study}", path, line
        )


def number_in(name: str) -> int | None:
    found = re.fullmatch(r"(?:frame|image)[-_]([0-9]+)\.\w+", name, re.IGNORECASE)
    return int(found[1]) if found else None


def places_in(folder: Path) -> dict[int, int]:
    """Tracta's frame number for the number in each picture's name."""
    names = [
        entry.name
        for entry in (os.scandir(folder) if folder.is_dir() else [])
        if not entry.name.startswith(".")
        and not entry.is_dir()
        and Path(entry).suffix.lower() in PICTURE_EXTENSIONS
    ]
    numbers: set[int] = set()
    for name in sorted(names):
        number = number_in(name)
        if number is None or number in numbers or name[:6].lower() != names[0][:6].lower():
            raise Refusal(
                f"{folder / name}: it is not one of the set's frames, but would count as one. Move it away."
            )
        numbers.add(number)
    return {number: place for place, number in enumerate(sorted(numbers))}


def manifest_rows(labels: Iterator[Label], images: Path, base: Path) -> list[list[object]]:
    """Ranges of consecutive frames of one zone, with paths relative to `base`."""
    zones: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    unclear: list[Label] = []
    for label in labels:
        if not label.zone:
            unclear.append(label)
        elif zones[label.folder, label.patient].setdefault(label.number, label.zone) != label.zone:
            raise Refusal(
                f"{label.file}: line {label.line}: an earlier row gives it another organ. Remove one."
            )
    if unclear:
        warn(
            f"left out {counted(len(unclear), 'frame')} of no organ or of two, "
            f"the first on line {unclear[0].line} of {unclear[0].file}."
        )
    if not zones:
        raise Refusal("the label files give no frame an organ. Check that they are this set's.")
    rows: list[list[object]] = []
    missing: Counter[str] = Counter()
    for (folder, patient), zone_of in sorted(zones.items()):
        places = places_in(images / folder)
        # With ./ a spreadsheet takes no path for a number or a formula.
        video = "./" + os.path.relpath((images / folder).resolve(), base.resolve())
        for number, zone in sorted(zone_of.items()):
            if (place := places.get(number)) is None:
                missing[folder] += 1
            elif rows and (rows[-1][0], *rows[-1][2:4]) == (video, place - 1, zone):
                rows[-1][2] = place
            else:
                rows.append([video, place, place, zone, patient])
    if not rows:
        example = f", such as {next(iter(missing))}"
        raise Refusal(
            f"{images}: it holds no labelled picture. Name the folder that holds the exams' folders{example}."
        )
    if missing:
        warn(
            f"left out {counted(missing.total(), 'missing picture')}, "
            f"the first from {images / next(iter(missing))}."
        )
    return rows


def label_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        found = sorted(path.glob("[!.]*.csv")) if path.is_dir() else [path]
        if not found:
            raise Refusal(f"{path}: it holds no .csv file. Name the folder of the set's label files.")
        files += found
    return files


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/capsule-manifest", description=__doc__)
    parser.add_argument("set", choices=["galar", "rhode-island"])
    parser.add_argument(
        "labels", nargs="+", type=Path, metavar="LABELS", help="CSV files, or a folder of them"
    )
    parser.add_argument("--images", required=True, type=Path, metavar="DIR", help="it holds a folder an exam")
    parser.add_argument("-o", dest="output", required=True, type=Path, metavar="MANIFEST.csv")
    parser.add_argument("--force", action="store_true", help="replace a manifest that exists")
    arguments = parser.parse_args()
    output: Path = arguments.output
    files = label_files(arguments.labels)
    if output.exists() and any(file.exists() and output.samefile(file) for file in files):
        raise Refusal(f"{output}: this output is also an input. Choose another name with -o.")
    if output.exists() and not arguments.force:
        raise Refusal(
            f"{output}: it already exists. Add --force to replace it, or choose another name with -o."
        )

    read_labels = galar_labels if arguments.set == "galar" else rhode_island_labels
    labels = (label for file in files for label in read_labels(file))
    rows = manifest_rows(labels, arguments.images, output.parent)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [["video", "first_frame", "last_frame", "zone", "patient"], *rows]
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text.getvalue(), encoding="utf-8")
        partial.replace(output)
    except OSError as error:
        raise Refusal(f"{output}: {error.strerror}. Choose another name with -o.") from None
    finally:
        partial.unlink(missing_ok=True)
    patients = counted(len({row[4] for row in rows}), "patient")
    print(f"Wrote {counted(len(rows), 'range')} of {patients} to {output}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        sys.exit(f"capsule-manifest: {refusal}")
    except OSError as error:
        sys.exit(f"capsule-manifest: {error.filename}: {error.strerror}. Check the path.")
