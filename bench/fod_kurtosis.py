"""Kurtosis beside MRtrix3, on the slices of a real two-shell scan stacked to the size of a head."""

import nibabel as nib
import numpy as np

from bench.harness import Bench, print_table, verdict

COPIES = 10
TARGET = 10


def run(bench: Bench) -> None:
    source = bench.real_data("pipeline/mdt-two-shell-slices")
    if source is None:
        return
    scan, mask = bench.folder / "two-shells.nii", bench.folder / "two-shells-mask.nii"
    for path, name in ((scan, "dwi.nii.gz"), (mask, "mask.nii.gz")):
        image = nib.Nifti1Image.load(source / name)
        nib.save(nib.Nifti1Image(np.dstack([np.asarray(image.dataobj)] * COPIES), image.affine), path)
    bvec, bval = source / "dwi.bvec", source / "dwi.bval"

    # The peer neither checks the gradient table nor makes the maps.
    words = ["dwi", "kurtosis", scan, "-o", "maps", "--mask", mask, "--bvec", bvec, "--bval", bval]
    ours = bench.tracta(*words, "--format", "nii", "--no-fix-gradients")
    found = nib.Nifti1Image.load(bench.out / "maps/kurtosis.nii").get_fdata()
    options = ["-mask", mask, "-fslgrad", bvec, bval, "-nthreads", 0, "-quiet"]
    peer = bench.measure(["dwi2tensor", scan, "tensor.nii", "-dkt", "kurtosis.nii", *options])

    # MRtrix3 raises samples that are not positive, and Tracta leaves them out.
    compared = nib.Nifti1Image.load(mask).get_fdata() > 0
    compared &= (np.asarray(nib.Nifti1Image.load(scan).dataobj) > 0).all(-1)
    errors = np.abs(found - nib.Nifti1Image.load(bench.out / "kurtosis.nii").get_fdata())[compared].max(-1)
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
