"""Kurtosis beside MRtrix3, on the slices of a real two-shell scan stacked to the size of a head."""

from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from bench.harness import Bench, print_table, verdict
from bench.scans import open_nifti

COPIES = 10
TARGET = 10


def samples_of(path: Path) -> NDArray[np.float32]:
    return np.array(open_nifti(path).dataobj, np.float32)


def run(bench: Bench) -> None:
    source = bench.real_data("pipeline/mdt-two-shell-slices")
    if source is None:
        return
    scan, mask = bench.folder / "two-shells.nii", bench.folder / "two-shells-mask.nii"
    for path, name in ((scan, "dwi.nii.gz"), (mask, "mask.nii.gz")):
        image = open_nifti(source / name)
        nib.save(nib.Nifti1Image(np.dstack([np.asarray(image.dataobj)] * COPIES), image.affine), path)
    bvec, bval = source / "dwi.bvec", source / "dwi.bval"

    # The peer neither checks the gradient table nor makes the maps.
    words = ["dwi", "kurtosis", scan, "-o", "maps", "--mask", mask, "--bvec", bvec, "--bval", bval]
    ours = bench.tracta(*words, "--format", "nii", "--no-fix-gradients")
    found = samples_of(bench.out / "maps/kurtosis.nii")
    options = ["-mask", mask, "-fslgrad", bvec, bval, "-nthreads", 0, "-quiet"]
    peer = bench.measure(["dwi2tensor", scan, "tensor.nii", "-dkt", "kurtosis.nii", *options])

    # MRtrix3 raises samples that are not positive, and Tracta leaves them out.
    compared = samples_of(mask) > 0
    compared &= (samples_of(scan) > 0).all(-1)
    errors = np.abs(found - samples_of(bench.out / "kurtosis.nii"))[compared].max(-1)
    print_table(
        f"Kurtosis of {ours.summaries[0]['fit']['voxels_fitted']:,} voxels and 103 volumes, one thread",
        ["Tracta", "Stages", "MRtrix3", "Ratio", "Voxels within 1e-3"],
        [
            [
                ours,
                ours.stages,
                peer,
                verdict(peer.median / ours.median, TARGET),
                f"{np.mean(errors < 1e-3):.2%}",
            ]
        ],
    )
