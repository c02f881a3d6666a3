"""`tracta.run` gives the command's files."""

import nibabel as nib
import numpy as np
import pytest
import tracta as api
from datasets import QUICK, files_in, write_dataset

OPTIONS = {"seeds": 300, "skip": ["denoise", "unring", "motion", "bias"]}
VARYING = ["report.html", "tracta.json"]


def test_a_dataset_and_a_scan_in_memory_give_the_commands_files(tracta):
    study = write_dataset(tracta.folder / "study", "sub-01_dwi", "sub-02_dwi")
    tracta("run", study, "-o", "command", *QUICK)
    result = api.run(study, tracta.folder / "call", **OPTIONS)
    assert files_in(result.folder, VARYING) == files_in(tracta.folder / "command", VARYING)

    scan = api.dwi.load(study / "sub-02/dwi/sub-02_dwi.nii")
    result = api.run(scan, tracta.folder / "memory", **OPTIONS)
    assert result.verdict in ("usable", "care", "unusable")
    ours, commands = (
        nib.load(folder / "md.nii.gz") for folder in (result.folder, tracta.folder / "command/sub-02")
    )
    assert np.array_equal(ours.dataobj, commands.dataobj) and np.array_equal(ours.affine, commands.affine)

    (study / "sub-01/dwi/sub-01_dwi.bval").unlink()
    with pytest.raises(api.Error, match="1 of 2 scans failed:\n  sub-01"):
        api.run(study, tracta.folder / "call", **OPTIONS)
    with pytest.raises(api.UsageError, match="its own gradients"):
        api.run(study, tracta.folder / "call", scan)


@pytest.mark.filterwarnings("ignore:tracks.tck")
def test_the_bundles_come_as_rows(tracta, phantom):
    result = api.run(
        phantom / "dwi.nii.gz", tracta.folder / "out", atlas=phantom / "atlas", seeds=2000, skip="clean"
    )
    assert {row["bundle"] for row in result.bundles} == {
        path.stem for path in (phantom / "atlas/bundles").iterdir()
    }
    assert all(0.3 < row["atlas_fa"] < 0.9 for row in result.bundles)
