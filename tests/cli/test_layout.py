"""Holds every include against the rules of docs/architecture.md."""

import re
from pathlib import Path

import pytest
from conftest import ROOT

# A folder may use those before it in its field, and every folder of the fields in USES.
FOLDERS = {
    "base": ["core", "math", "device", "io", "plot"],
    "mri": [
        "volume",
        "dwi",
        "registration",
        "preprocess",
        "dti",
        "kurtosis",
        "fod",
        "tracking",
        "tracts",
        "connectome",
        "bundles",
        "volume_io",
        "tract_io",
        "atlas_io",
        "report",
        "pipeline",
    ],
    "picture": ["pixels", "histogram", "io", "video", "report"],
    "capsule": ["model", "classify", "barriers", "io", "report", "pipeline"],
    "dna": ["index", "search", "io", "pipeline"],
}
USES = {"base": [], "mri": ["base"], "picture": ["base"], "capsule": ["base", "picture"], "dna": ["base"]}
FRONT_ENDS = ("app", "python", "viewer")
DEVICE_HEADER = re.compile(r"CL/|cuda")
# The page is served by a command.
FRONT_END_USES = {"app": ("app", "viewer"), "python": ("python",), "viewer": ("viewer",)}


def may_include(file, header):
    """Both are paths as tuples: the file's from the root, and the header's as it is written."""
    if DEVICE_HEADER.match("/".join(header)):
        return file[:3] == ("src", "base", "device")
    if header[0] not in (*FOLDERS, *FRONT_ENDS):
        return True
    if file[0] == "include":
        return False
    if file[0] in FRONT_ENDS:
        if file[:2] == ("app", "cli"):
            return header[0] in ("base", "viewer") or header[:2] == ("app", "cli")
        if file[0] == "app" and file[1] in USES and header[0] != "viewer":
            field = header[1] if header[0] == "app" else header[0]
            return field not in USES or field in (file[1], *USES[file[1]])
        return header[0] in (*FOLDERS, *FRONT_END_USES[file[0]])
    field, folder = file[1:3]
    if header[0] != field:
        return header[0] in USES[field]
    return header[1] in FOLDERS[field][: FOLDERS[field].index(folder) + 1]


def faults_in(root):
    faults = []
    for top in ("src", "include", *FRONT_ENDS):
        for path in sorted((root / top).rglob("*")):
            if path.suffix not in (".cpp", ".hpp", ".h", ".cl"):
                continue
            file = path.relative_to(root).parts
            if top == "src" and (len(file) != 4 or file[2] not in FOLDERS.get(file[1], [])):
                faults.append(f"{Path(*file)} is in no known folder")
                continue
            for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
                if ".." in header or not may_include(file, tuple(header.split("/"))):
                    faults.append(f"{Path(*file)} includes {header}")
    return faults


def test_every_include_keeps_the_rules():
    assert (ROOT / "src/base/core/text.hpp").exists()
    assert faults_in(ROOT) == []


def test_the_unit_tests_mirror_the_sources():
    folders = {path.parent.relative_to(ROOT / "tests/unit") for path in ROOT.glob("tests/unit/**/*_test.cpp")}
    assert {str(folder) for folder in folders if not (ROOT / "src" / folder).is_dir()} == {"fuzz"}


@pytest.mark.parametrize(
    ("file", "header", "is_allowed"),
    [
        ("src/mri/dti/a.cpp", '"mri/dwi/shells.hpp"', True),
        ("src/mri/dwi/a.cpp", '"mri/dti/design.hpp"', False),
        ("src/mri/dti/a.cpp", '"mri/volume_io/nifti.hpp"', False),
        ("src/mri/dti/a.cl", '"../volume_io/nifti.hpp"', False),
        ("src/base/core/a.hpp", '"base/io/csv.hpp"', False),
        ("src/base/plot/a.hpp", '"mri/volume/masks.hpp"', False),
        ("src/capsule/model/a.cpp", '"picture/video/video.hpp"', True),
        ("src/picture/io/a.cpp", '"capsule/model/zones.hpp"', False),
        ("src/dna/io/a.cpp", '"picture/io/jpeg.hpp"', False),
        ("src/base/device/a.cpp", "<cuda.h>", True),
        ("src/mri/dti/a.cpp", "<CL/cl.h>", False),
        ("src/mri/pipeline/a.cpp", '"app/cli/session.hpp"', False),
        ("src/mri/elsewhere/a.cpp", "<vector>", False),
        ("include/tracta/a.hpp", '"base/core/text.hpp"', False),
        ("python/native/a.cpp", '"app/mri/inputs.hpp"', False),
        ("viewer/dti/a.cpp", '"app/cli/session.hpp"', False),
        ("app/cli/a.cpp", '"mri/volume/masks.hpp"', False),
        ("app/dna/a.cpp", '"app/mri/inputs.hpp"', False),
        ("app/tools/a.cpp", '"app/mri/inputs.hpp"', True),
    ],
)
def test_a_broken_rule_is_found(tmp_path, file, header, is_allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#include {header}\n")
    assert len(faults_in(tmp_path)) == (0 if is_allowed else 1)
