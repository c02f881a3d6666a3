"""DICOM through Debian's dcm2niix and PyPI's, against the conversions that come with the test data."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from phantoms import load

XA30 = "siemens-xa30-ap-pa"
SETS = ["dicom-ge", "dicom-philips-classic", "dicom-philips-enhanced", "dicom-siemens-mosaic", XA30]


@pytest.fixture
def sets(data):
    return data.parent / "pipeline"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test also shows that no copy stays behind."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield folder
    assert not list(folder.iterdir())


def converter_of_pip():
    return Path(importlib.util.find_spec("dcm2niix").origin).with_name("dcm2niix")


@pytest.fixture(params=["Debian", "PyPI"])
def converter(request, monkeypatch):
    program = "/usr/bin/dcm2niix" if request.param == "Debian" else converter_of_pip()
    monkeypatch.setenv("TRACTA_DCM2NIIX", str(program))
    return request.param


def linked(folder, source, without=()):
    folder.mkdir(parents=True)
    for index, file in enumerate(sorted(source.iterdir())):
        if index not in without:
            (folder / file.name).symlink_to(file)
    return folder


@pytest.mark.parametrize("name", SETS)
def test_each_set_gives_what_its_conversion_gives(tracta, tmp_path, sets, converter, name, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".dcm2nii.ini").write_text("isGZ=1\nisMaximize16BitRange=1\nisBIDS=0\nfilename=%n\n")
    stem = f"{sets / name}/" + ("bids/sub-01/dwi/sub-01_dir-AP_dwi" if name == XA30 else "ref/dwi")
    tracta("dwi", "convert", sets / name / "dicom", "-o", "a.nii")
    assert np.array_equal(load(tmp_path / "a.nii"), load(f"{stem}.nii.gz"))
    np.testing.assert_allclose(
        nib.load(tmp_path / "a.nii").affine, nib.load(f"{stem}.nii.gz").affine, atol=1e-4
    )
    np.testing.assert_allclose(np.loadtxt(tmp_path / "a.bval"), np.loadtxt(f"{stem}.bval"))
    vectors = np.loadtxt(f"{stem}.bvec")
    vectors /= np.maximum(np.linalg.norm(vectors, axis=0), 1e-9)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "a.bvec"), vectors, atol=1e-5)
    ours, theirs = (json.loads(Path(file).read_text()) for file in (tmp_path / "a.json", f"{stem}.json"))
    keys = ["PhaseEncodingDirection", "PhaseEncodingAxis", "EstimatedTotalReadoutTime", "ReconMatrixPE"]
    # The two versions differ on GE's readout time, by a factor of two.
    keys += ["TotalReadoutTime"] * (converter == "Debian" or name != "dicom-ge")
    assert [ours.get(key) for key in keys] == [theirs.get(key) for key in keys]


def test_missing_files_are_found(tracta, tmp_path, sets, converter):
    ge, philips, mosaic = (sets / SETS[index] / "dicom" for index in (0, 1, 3))
    cases = [
        (ge, [5], "missing slices: slice 2 of 2 is in only 6"),
        # dcm2niix stacks these into six volumes, without a word.
        (ge, [4, 7], "missing slices: they do not all have the same"),
        (ge, [4, 5], "no file has the instance number 5"),
        (ge, [0, 1], "starts at instance number 3"),
        (philips, [40], "missing slices: slice 3 of 8"),
        (philips, range(51, 68), "missing slices: two lie 6 mm apart"),
        (mosaic, [3], "missing volumes"),
        (mosaic, [0], "missing volumes"),
        (mosaic, [0, 1, 2, 4, 5, 6], "no diffusion series. "),
        (sets / XA30 / "dicom/17_AP", range(2, 19), "missing volumes"),
    ]
    for number, (source, without, cause) in enumerate(cases):
        folder = linked(tmp_path / str(number), source, without)
        assert cause in tracta.error("dwi", "convert", folder, "-o", "out/a.nii")
    cut = linked(tmp_path / "cut", mosaic, [6])
    for end in (-5000, 100_000):
        (cut / "0007.dcm").write_bytes((mosaic / "0007.dcm").read_bytes()[:end])
        assert "cut short" in tracta.error("dwi", "convert", cut, "-o", "out/a.nii")
    assert not (tmp_path / "out").exists()
    slab = tracta(
        "dwi", "convert", linked(tmp_path / "slab", philips, range(5, 136, 17)), "-o", "a.nii"
    ).stderr
    assert "8 neighbouring slices of the 40" in slab and "may lack a volume" in slab


def test_one_series_is_chosen(tracta, tmp_path, sets):
    linked(tmp_path / "exam/a", sets / "dicom-ge/dicom")
    linked(tmp_path / "exam/copy of a", sets / "dicom-ge/dicom")
    linked(tmp_path / "exam/b/c", sets / "dicom-siemens-mosaic/dicom")
    linked(tmp_path / "exam/d", sets / XA30 / "dicom/10_PA")
    message = tracta.error("dti", "fit", "exam", "-o", "fit")
    assert "2 diffusion series: 1 (256 x 256 x 2, 7 volumes" in message and "; 4 (82 x 82 x 48, 7" in message
    assert "--series" in message and "DWI_Sag" not in message
    assert "no diffusion series 2" in tracta.error("info", "exam", "--series", 2)
    for number, size in ((1, [256, 256, 2]), (4, [82, 82, 48]), (10, [72, 72, 39])):
        assert tracta.json("info", "exam", "--series", number)["size"] == size
    assert "no diffusion series, only b=0" in tracta.error("dwi", "convert", "exam/d", "-o", "a.nii")

    [enhanced] = (sets / "dicom-philips-enhanced/dicom").iterdir()
    shutil.copy(enhanced, tmp_path / "exam/a/IM1")
    assert tracta.json("info", "exam/a/IM1")["series"] == 501
    (tmp_path / "empty").mkdir()
    assert "no DICOM image" in tracta.error("dti", "fit", "empty", "-o", "fit")


def test_no_output_identifies_the_patient(tracta, tmp_path, sets):
    folder = linked(tmp_path / "Doe_Jane", sets / "dicom-philips-classic/dicom")
    options = ["--seeds", 200, "--format", "nii", "--maps", "fa"]
    tracta("dti", "run", f"{folder}/", "-o", "out/run", *options)
    tracta("dti", "fit", sets / "dicom-philips-classic/ref/dwi.nii.gz", "-o", "ref", *options[2:])
    assert np.array_equal(load(tmp_path / "out/run/fa.nii"), load(tmp_path / "ref/fa.nii"))
    tracta("dti", "track", "Doe_Jane", "-o", "out/a.tck", *options[:2])
    for name in ("a.nii", "a.mif", "a.nrrd"):
        tracta("dwi", "convert", "Doe_Jane", "-o", f"out/{name}")
    record = json.loads((tmp_path / "out/run/tracta.json").read_text())
    assert record["command"].startswith("tracta dti run DICOM ") and record["inputs"][0]["name"] == "DICOM"

    theirs = json.loads((sets / "dicom-philips-classic/ref/dwi.json").read_text())
    private = ["Doe_Jane", "Landman", "19860101", "20180517", "1.3.46.670589", "Time=", "dti_ax", "scratch-"]
    private += [theirs[key] for key in ("InstitutionName", "StationName", "AcquisitionTime")]
    for file in filter(Path.is_file, (tmp_path / "out").rglob("*")):
        assert not [text for text in private if text.encode() in file.read_bytes()], file


def test_the_converter_is_found_beside_the_python_package_or_missed_clearly(tracta, tmp_path, sets):
    words = ["dwi", "convert", sets / "dicom-ge/dicom", "-o", "a.nii"]
    bare = {**os.environ, "PATH": str(tmp_path)}
    assert "pip install dcm2niix" in tracta.error(*words, env=bare)
    assert "did not run" in tracta.error(*words, env={**bare, "TRACTA_DCM2NIIX": "/bin/false"})
    (tmp_path / "site/tracta").mkdir(parents=True)
    (tmp_path / "site/dcm2niix").symlink_to(converter_of_pip().parent)
    program = shutil.copy(tracta.path, tmp_path / "site/tracta")
    subprocess.run([program, *words], cwd=tmp_path, env=bare, check=True)
    assert (tmp_path / "a.bvec").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_conversion_leaves_no_copy(tracta, tmp_path, sets, scratch, number):
    slow = tmp_path / "slow"
    slow.write_text('#!/bin/sh\n/usr/bin/dcm2niix "$@"\necho $$ >pid.new\nmv pid.new pid\nexec sleep 60\n')
    slow.chmod(0o755)
    words = ["dwi", "convert", sets / "dicom-ge/dicom", "-o", "a.nii"]
    variables = {**os.environ, "TRACTA_DCM2NIIX": str(slow)}
    with subprocess.Popen(tracta.command(*words), cwd=tmp_path, env=variables) as process:
        while not (tmp_path / "pid").exists():
            assert process.poll() is None
            time.sleep(0.01)
        [copy] = scratch.iterdir()
        assert copy.stat().st_mode & 0o077 == 0 and list(copy.glob("*.nii"))
        tracta("info", words[2])
        assert copy.exists()
        process.send_signal(number)
        assert process.wait(10) == -number
    child = int((tmp_path / "pid").read_text())
    if number == signal.SIGKILL:
        os.kill(child, signal.SIGKILL)
        # The next conversion clears up.
        tracta("info", words[2])
    else:
        assert not Path(f"/proc/{child}").exists()
    assert not copy.exists() and not (tmp_path / "a.nii").exists()
