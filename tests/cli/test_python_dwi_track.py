"""Tracking on FODs from Python gives the command's fibres."""

import nibabel as nib
import numpy as np
import pytest
from test_dwi_track import ALGORITHMS, save_crossing
from tracta import UsageError, dwi


def test_one_tracker_gives_the_commands_fibres_by_both_algorithms(tracta):
    save_crossing(tracta.folder / "fod.nii")
    image = nib.load(tracta.folder / "fod.nii")
    tracker = dwi.Tracker(image)
    for algorithm in ALGORITHMS:
        words = ["--algorithm", algorithm, "--seeds", 100, "--cutoff", 0.2, "--include", "plane:x=5"]
        tracta("dwi", "track", "fod.nii", "-o", f"{algorithm}.tck", *words)
        expected = nib.streamlines.load(tracta.folder / f"{algorithm}.tck").streamlines
        options = {"algorithm": algorithm, "seeds": 100, "cutoff": 0.2, "include": ["plane:x=5"]}
        for fibres in (
            tracker.track(**options),
            dwi.track(image.get_fdata(), affine=image.affine, **options),
        ):
            assert len(fibres) == len(expected) > 20
            np.testing.assert_array_equal(fibres.points, expected.get_data())


def test_mistakes_are_named(tmp_path):
    save_crossing(tmp_path / "fod.nii")
    with pytest.raises(TypeError, match="fa_stop"):
        dwi.track(tmp_path / "fod.nii", fa_stop=0.2)
    with pytest.raises(UsageError, match="angle"):
        dwi.track(tmp_path / "fod.nii", angle=100)
    with pytest.raises(Exception, match="44 volumes"):
        dwi.track(np.ones((2, 2, 2, 44)))
