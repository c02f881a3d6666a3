"""FODs from Python are the command's."""

import nibabel as nib
import numpy as np
import pytest
from phantoms import load, table
from test_dwi_fod import everywhere, save_tissues
from tracta import Error, UsageError, dwi


def test_fods_of_a_path_an_image_and_an_array(tracta, tmp_path):
    save_tissues(tmp_path)
    tracta(*everywhere(tracta), "-o", "out")
    scan, files = tmp_path / "dwi.nii", (tmp_path / "dwi.bval", tmp_path / "dwi.bvec")
    image = nib.load(scan)
    found = dwi.fod(scan, mask=tmp_path / "all.nii")
    paths = [tmp_path / f"out/response_{tissue}.txt" for tissue in found.responses]
    for maps in (
        found,
        dwi.fod(image, files, mask=None, response=paths),
        dwi.fod(image, files, mask=None, response=[np.loadtxt(path) for path in paths]),
        dwi.fod(image.get_fdata(), files, affine=image.affine, mask=None, response=found.responses),
    ):
        assert list(maps) == ["fod", "peaks", "gm", "csf", "mask"] and maps.voxels_unfit == 0
        for name in maps:
            np.testing.assert_array_equal(maps[name], load(tmp_path / f"out/{name}.nii"))
    np.testing.assert_array_equal(found.responses["wm"], np.loadtxt(paths[0]))
    np.testing.assert_array_equal(dwi.peaks(found), found["peaks"])
    assert len(dwi.track(found, seeds=200, min_length=1)) > 20

    alone = dwi.fod(scan, mask=tmp_path / "all.nii", maps=["responses"], method="csd")
    assert len(alone) == 0
    np.testing.assert_array_equal(alone.responses["wm"], found.responses["wm"][-1:])
    other = dwi.fod(scan, mask=None, response=paths, directions=table(200)[0][1:], maps=["fod"])
    assert 0 < np.abs(other["fod"] - found["fod"]).max() < 0.1


def test_mistakes_in_fod_are_named(tmp_path):
    save_tissues(tmp_path)
    scan = tmp_path / "dwi.nii"
    with pytest.raises(Error, match="wrong number of shells: 2 rows"):
        dwi.fod(scan, response=[[3500, 0], [900, -700]])
    for name, value in (
        ("method", "qball"),
        ("maps", ["fa"]),
        ("response", {"white": 1}),
        ("directions", [1, 2]),
    ):
        with pytest.raises(UsageError, match=name):
            dwi.fod(scan, **{name: value})
