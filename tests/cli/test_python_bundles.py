"""`tracta.dwi.bundles` gives what the command does, from any form of the maps."""

import nibabel as nib
import numpy as np
import pytest
from datasets import files_in, rows_of
from tracta import UsageError, dti, dwi

CST = "CorticospinalTractL"


@pytest.fixture(scope="module")
def maps(phantom):
    return dti.fit(phantom / "dwi.nii.gz", device="cpu")


def test_it_gives_the_commands_rows_and_fibres(tracta, phantom, maps):
    options = {"atlas": phantom / "atlas", "seeds": 100}
    found = dwi.bundles(maps, **options)
    tracta("dti", "fit", phantom / "dwi.nii.gz", "-o", "fit", "--device", "cpu")
    folder, before = tracta.folder / "fit", files_in(tracta.folder / "fit")
    assert dwi.bundles(folder, **options).table == found.table
    assert files_in(folder) == before

    dwi.bundles(folder, **options, write=True)
    written = files_in(folder)
    tracta("dwi", "bundles", "fit", "--atlas", phantom / "atlas", "--seeds", 100, "--force")
    assert files_in(folder) == written
    for ours, row in zip(found.table, rows_of(folder / "bundles.csv"), strict=True):
        assert list(ours) == list(row)
        assert list(ours.values())[2:] == pytest.approx(list(map(float, list(row.values())[2:])), rel=1e-7)
    saved = nib.streamlines.load(folder / f"bundles/{CST}.tck").streamlines
    np.testing.assert_array_equal(found[CST].fibres.points, saved.get_data())
    profile = [
        row["mean"] for row in rows_of(folder / "profiles.csv") if (row["bundle"], row["map"]) == (CST, "rd")
    ]
    np.testing.assert_allclose(found[CST].profiles["rd"][:, 0], np.float64(profile), rtol=1e-7)
    assert set(np.unique(found.labels)) == {0, *found.label_names}


def test_it_takes_arrays_and_images_and_follows_fods(phantom, maps):
    options = {"atlas": phantom / "atlas", "bundles": CST.lower(), "seeds": 100}
    given = {**maps, "fa": nib.Nifti1Image(maps["fa"], maps.affine)}
    on_tensors = dwi.bundles(given, affine=maps.affine, **options)[CST]
    fods = dwi.fod(phantom / "dwi.nii.gz", maps=["fod"])
    for algorithm in ("deterministic", "probabilistic"):
        on_fods = dwi.bundles(maps, fod=fods, algorithm=algorithm, **options)[CST]
        assert on_fods.means["fa"] == pytest.approx(on_tensors.means["fa"], rel=0.15)
        assert on_fods.means != on_tensors.means


def test_it_refuses_what_has_no_place_or_no_meaning(phantom, maps):
    for given, options in [
        (dict(maps), {}),
        (maps["fa"], {}),
        (maps, {"write": True}),
        (maps, {"bundles": []}),
        (maps, {"seeds": 0}),
    ]:
        with pytest.raises(UsageError):
            dwi.bundles(given, atlas=phantom / "atlas", **options)
