"""`run` on one scan: its files equal those of the single commands, and it refuses what it cannot do."""

import json
import re
import shutil

import numpy as np
import pytest
from conftest import made_once
from datasets import QUICK, files_in, rows_of
from faults import with_fault
from heads import Scan, small_head
from phantoms import load

slow = pytest.mark.release_only
MAPS = ["fa", "md", "ad", "rd", "ra", "vr", "v1", "rgb", "s0", "tensor", "mask"]


@pytest.fixture(scope="module")
def results(tmp_path_factory, phantom):
    words = ["run", phantom / "dwi.nii.gz", "--atlas", phantom / "atlas", "--seeds", 5000]
    return made_once(tmp_path_factory, "run-of-the-phantom", *words)


@pytest.fixture
def head(tracta):
    return small_head().with_noise(10).write(tracta.folder / "head")


def recorded(folder):
    return {file["name"] for file in json.loads((folder / "tracta.json").read_text())["files"]}


@slow
def test_each_file_is_what_its_own_command_writes(tracta, phantom, results):
    def assert_same(folder, *names):
        for name in names:
            assert (tracta.folder / folder / name).read_bytes() == (results / name).read_bytes(), name

    tracta("dwi", "clean", phantom / "dwi.nii.gz", "-o", "clean")
    assert_same(".", "clean/dwi.nii.gz", "clean/dwi.bvec", "clean/motion.csv")
    given = [results / "clean/dwi.nii.gz", "--mask", results / "mask.nii.gz"]
    tracta("dti", "fit", *given, "-o", "maps")
    tracta("dwi", "fod", *given, "-o", "fods")
    # The table passes through text on its way to the single commands.
    for name in ("maps/fa", "maps/md", "fods/fod"):
        ours, theirs = load(results / f"{name[5:]}.nii.gz"), load(tracta.folder / f"{name}.nii.gz")
        assert np.percentile(np.abs(ours - theirs), 99.9) < 1e-3 * np.abs(theirs).max(), name
    fod, tracks = results / "fod.nii.gz", results / "tracks.tck"
    tracta("dwi", "track", fod, "--mask", results / "mask.nii.gz", "--seeds", 5000, "-o", "tracks.tck")
    tracta("tracts", "weigh", tracks, "--fod", fod, "-o", "weights.txt")
    assert_same(".", "tracks.tck", "weights.txt")
    labels = ["--labels", results / "labels.nii.gz", "--weights", "weights.txt"]
    tracta("tracts", "connectome", tracks, *labels, "-o", "connectome.csv")
    ours, theirs = (
        np.loadtxt(folder / "connectome.csv", delimiter=",") for folder in (results, tracta.folder)
    )
    assert theirs.sum() > 100
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)
    assert sum(row["status"] == "found" for row in rows_of(results / "bundles.csv")) == 9
    assert recorded(results) == set(files_in(results, ["tracta.json"]))
    assert recorded(results) >= {f"{name}.nii.gz" for name in MAPS}


@slow
def test_threads_change_no_byte(tracta, head):
    for threads in (1, 3):
        tracta("run", head, *QUICK, "--threads", threads, "-o", threads)
    one, three = (files_in(tracta.folder / name, ["report.html", "tracta.json"]) for name in "13")
    assert "weights.txt" in one
    assert one == three


def test_without_an_atlas_it_does_the_rest_and_says_how_to_add_one(tracta, head):
    assert "`tracta atlas install`" in tracta("run", head, *QUICK, "-o", "out").stderr
    names = recorded(tracta.folder / "out")
    assert {"fod.nii.gz", "tracks.tck", "weights.txt", "clean/dwi.nii.gz", "quality.json"} <= names
    assert not {"bundles.csv", "connectome.csv"} & names


@slow
def test_the_installed_atlas_is_the_default_and_skipped_parts_leave_with_force(
    tracta, phantom, results, data_home
):
    shutil.copytree(phantom / "atlas", data_home / "tracta/atlas")
    out = shutil.copytree(results, tracta.folder / "out")
    (out / "bundles/mine.txt").write_text("notes")
    words = ["run", phantom / "dwi.nii.gz", "--seeds", 2000, "-o", "out"]
    assert "--force" in tracta.error(*words)
    tracta(*words, "--force", "--skip", "Clean, bundles")
    assert not (out / "clean").exists()
    assert [path.name for path in (out / "bundles").iterdir()] == ["mine.txt"]
    assert "connectome.csv" in recorded(out)
    assert not {"bundles.csv", "profiles.csv"} & set(files_in(out))


@slow
@pytest.mark.parametrize("kind", ["fail", "kill"])
def test_a_commit_that_is_cut_off_loses_nothing_in_the_subfolders(tracta, head, kind):
    tracta("run", head, *QUICK, "-o", "out")
    before = files_in(tracta.folder / "out")
    other = small_head().with_noise(10, 1).write(tracta.folder / "other")
    # Some of the new files have then arrived.
    fault = with_fault(tracta.folder, kind, at=2 * len(before) - 2, calls="rename")
    tracta(
        "run",
        other,
        *QUICK,
        "-o",
        tracta.folder / "out",
        "--force",
        env=fault,
        status=1 if kind == "fail" else -9,
    )
    if kind == "kill":
        assert "now back" in tracta.error("info", "out/clean/dwi.nii.gz")
    assert files_in(tracta.folder / "out") == before


@slow
def test_other_results_are_not_written_into(tracta, head):
    tracta("dti", "fit", head, "-o", "maps")
    assert "maps of a scan" in tracta.error("run", head, *QUICK, "-o", "maps", "--force")
    tracta("dwi", "clean", head, "--only", "unring", "-o", "out/clean")
    before = files_in(tracta.folder / "out")
    assert "another command" in tracta.error("run", head, *QUICK, "-o", "out", "--force")
    (tracta.folder / "linked").mkdir()
    (tracta.folder / "linked/clean").symlink_to("../out/clean")
    assert "is a link" in tracta.error("run", head, *QUICK, "-o", "linked", "--force")
    assert files_in(tracta.folder / "out") == before
    tracta("run", "out/clean/dwi.nii.gz", "--seeds", 300, "--skip", "clean", "-o", "out")
    assert "`tracta run`" in tracta.error("dti", "fit", head, "-o", "out", "--force")


@slow
def test_two_shells_give_kurtosis_and_three_tissues(tracta, data):
    whole = Scan.read(data.parent / "pipeline/isbi2013/dwi")
    scan = whole.having(whole.samples[:, :, 22:32]).write(tracta.folder / "slab")
    tracta("run", scan, "--skip", "clean", "--seeds", 300, "-o", "out")
    tracta("dwi", "kurtosis", scan, "-o", "alone")
    assert (tracta.folder / "out/mk.nii.gz").read_bytes() == (tracta.folder / "alone/mk.nii.gz").read_bytes()
    assert {"gm.nii.gz", "csf.nii.gz", "rk.nii.gz"} <= recorded(tracta.folder / "out")


@slow
def test_six_directions_give_fibres_on_tensors_and_a_warning(tracta):
    scan = small_head(6).with_noise(10).write(tracta.folder / "six")
    summary = tracta.json("run", scan, *QUICK, "-o", "out")
    assert any("the fibres follow tensors" in warning for warning in summary["warnings"])
    assert summary["tracking"]["fibres"] > 100
    assert not {"fod.nii.gz", "weights.txt"} & recorded(tracta.folder / "out")


def with_opposite_encoding(dicom):
    """The bytes of an XA30 file of series 17, as series 12 of the other polarity."""
    number, polarity = b"\x20\x00\x11\x00IS\x02\x00", b"\x21\x00\x1c\x11IS\x02\x00"
    assert polarity + b"1 " in dicom
    dicom = dicom.replace(number + b"17", number + b"12").replace(polarity + b"1 ", polarity + b"0 ")
    # The series' and the instance's UIDs.
    return re.sub(rb"((?:\x20\x00\x0e\x00|\x08\x00\x18\x00)UI..)1", rb"\g<1>2", dicom, flags=re.DOTALL)


def test_two_dicom_series_of_opposite_encoding_are_paired(tracta, data):
    source = data.parent / "pipeline/siemens-xa30-ap-pa"
    patient = shutil.copytree(source / "dicom/17_AP", tracta.folder / "Doe_Jane/AP").parent
    for file in (patient / "AP").iterdir():
        (patient / file.name).write_bytes(with_opposite_encoding(file.read_bytes()))
    assert "--series" in tracta.error("dti", "fit", patient, "-o", "maps")
    assert "Took DICOM series 17" in tracta("run", patient, *QUICK, "-o", "out").stderr
    assert len(Scan.read(tracta.folder / "out/clean/dwi").b) == 42
    assert not any(b"Doe_Jane" in content for content in files_in(tracta.folder / "out").values())


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--skip", "tracking"], 2, "connectome"),
        (["--subjects", "01"], 2, "BIDS dataset"),
        (["--seeds", "0"], 2, "--seeds"),
        (["--atlas", "nowhere"], 1, "nowhere"),
        (["--bundles", "A", "--skip", "bundles"], 2, "not both"),
        (["--reverse", "head.nii", "--skip", "distortion"], 2, "skipped"),
    ],
)
def test_mistakes_are_refused_and_leave_nothing(tracta, head, words, status, message):
    assert message in tracta.error("run", head, "-o", "out", *words, status=status)
    assert not (tracta.folder / "out").exists()
