"""Kurtosis from Python gives what the command gives."""

import nibabel as nib
import numpy as np
import pytest
from phantoms import load
from test_kurtosis import MAPS, save_shells
from tracta import Error
from tracta.dwi import kurtosis


def test_kurtosis_of_a_path_an_image_and_an_array(tracta, tmp_path):
    scan = save_shells(tmp_path, [1000, 2000, 6000])
    tracta("dwi", "kurtosis", scan, "-o", "out", "--mask", "none")
    image, files = nib.load(scan), (tmp_path / "dwi.bval", tmp_path / "dwi.bvec")
    for maps in (
        kurtosis(scan, mask=None),
        kurtosis(image, files, mask=None),
        kurtosis(image.get_fdata(), files, affine=image.affine, mask=np.ones(image.shape[:3], bool)),
    ):
        assert list(maps) == MAPS and maps.voxels_unfit == 0
        for name in MAPS:
            np.testing.assert_allclose(
                maps[name], load(tmp_path / f"out/{name}.nii.gz"), rtol=1e-4, atol=1e-7
            )
    with pytest.raises(Error, match="one shell"):
        kurtosis(scan, mask=None, bmax=1500)
