"""`tracta.dwi.clean` gives what the command does, from a path, a scan, an image or an array."""

import nibabel as nib
import numpy as np
import pytest
import tracta as package
from heads import clean, cleaned, image, motion_rows, quality, small_head
from test_clean_command import READOUT, write_pair
from tracta import dti, dwi


@pytest.fixture
def pair(tracta, monkeypatch):
    write_pair(tracta.folder, small_head())
    monkeypatch.chdir(tracta.folder)
    return tracta


def test_a_path_gives_the_command_s_files_and_arrays(pair):
    clean(pair, "ap.nii", "--reverse", "pa.nii")
    result = dwi.clean("ap.nii", reverse="pa.nii", output="python", format="nii")
    for name in ("dwi.nii", "dwi.bvec", "dwi.json", "motion.csv", "quality.json", "bias.nii"):
        assert (pair.folder / "python" / name).read_bytes() == (pair.folder / "clean" / name).read_bytes()
    np.testing.assert_array_equal(result.scan.data, cleaned(pair).samples)
    np.testing.assert_allclose(result.scan.bvecs.T, np.loadtxt("clean/dwi.bvec"), atol=1e-9)
    for name in ("mask", "noise", "field_hz", "bias"):
        np.testing.assert_array_equal(getattr(result, name), image(pair, name))
    assert (result.motion, result.quality, result.verdict) == (
        motion_rows(pair),
        quality(pair),
        quality(pair)["verdict"],
    )
    assert "tracta.dwi.clean(" in result.report
    run = dti.run(result.scan.data, result.scan, affine=result.scan.affine, seeds=500)
    assert run.quality["checks"]["largest_motion_mm"]["figure"] < 1


def test_scans_images_and_arrays_give_the_same(pair):
    scan, reversed_scan = dwi.load("ap.nii"), dwi.load("pa.nii")
    before = scan.data.copy()
    expected = dwi.clean("ap.nii", reverse="pa.nii", only="distortion")
    assert (expected.verdict, expected.mask, expected.motion) == (None, None, [])
    np.testing.assert_array_equal(
        dwi.clean(scan, reverse=reversed_scan, only="distortion").scan.data, expected.scan.data
    )
    options = {
        "only": ["distortion"],
        "phase_encode": "j-",
        "readout": READOUT,
        "reverse": reversed_scan.data[..., 0],
    }
    for found in (
        dwi.clean(nib.load("ap.nii"), scan, **options),
        dwi.clean(scan.data, scan, affine=scan.affine, **options),
    ):
        np.testing.assert_array_equal(found.field_hz, expected.field_hz)
        assert found.scan.data.shape == before.shape
    np.testing.assert_array_equal(scan.data, before)
    assert {path.name for path in pair.folder.iterdir() if path.is_dir()} == set()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"affine": None}, "Give affine"),
        ({"only": ["eddy"]}, "denoise"),
        ({"readout": 47}, "readout"),
        ({"slice_axis": 3}, "slice_axis"),
        ({"reverse": np.ones((3, 3, 3))}, "shape"),
    ],
)
def test_a_wrong_argument_raises(pair, arguments, words):
    scan = dwi.load("ap.nii")
    with pytest.raises(package.UsageError, match=words):
        dwi.clean(scan.data, scan, **{"affine": scan.affine} | arguments)
