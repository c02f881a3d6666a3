"""SIFT2 and connectomes on a real scan, beside MRtrix3."""

import nibabel as nib
import numpy as np

from bench.harness import Bench, print_table, verdict

# With no thread at all, tcksift2 3.0.3 leaves every weight at 1.
SIFT_THREADS = ["-nthreads", 1, "-quiet"]


def run(bench: Bench) -> None:
    scan = bench.real_data("diffusion/siemens-sagittal/dwi.nii.gz")
    atlas = bench.real_data("atlas/upstream/CerebrA.nii.gz")
    if scan is None or atlas is None:
        return
    folder = bench.folder / "connectome"
    fod, labels = folder / "fod.nii", folder / "labels.nii"
    bench.call(bench.executable, "dwi", "fod", scan, "-o", folder, "--maps", "fod", "--format", "nii")
    few, many = bench.folder / "weighed-few.tck", bench.folder / "weighed-many.tck"
    for fibres, count in ((few, 100_000), (many, 1_000_000)):
        bench.call(bench.executable, "dwi", "track", fod, "-o", fibres, "--select", count)

    # The atlas is only shifted onto the brain, which is enough for timing.
    images = [nib.Nifti1Image.from_filename(path) for path in (fod, atlas)]
    filled = [images[0].get_fdata()[..., 0], images[1].get_fdata()]
    brain, template = (
        nib.affines.apply_affine(image.affine, np.argwhere(values > 0).mean(0))
        for image, values in zip(images, filled, strict=True)
    )
    shifted = nib.affines.from_matvec(np.eye(3), brain - template) @ images[1].affine
    nib.save(nib.Nifti1Image(filled[1].round().astype(np.uint8), shifted), labels)

    weigh = bench.tracta("tracts", "weigh", few, "--fod", fod, "-o", "weights.txt")
    ours = np.loadtxt(bench.out / "weights.txt")
    sift = bench.measure(["tcksift2", few, fod, "weights.txt", "-out_mu", "mu.txt", *SIFT_THREADS])
    theirs, mu = (np.loadtxt(bench.out / name) for name in ("weights.txt", "mu.txt"))
    agreement = (
        f"r = {np.corrcoef(ours, theirs)[0, 1]:.3f}; the mean is {ours.mean() / theirs.mean():.3f} times "
        f"the peer's, and mu {weigh.summaries[0]['mu'] / mu:.3f} times"
    )
    connect = bench.tracta("tracts", "connectome", many, "--labels", labels, "-o", "matrix.csv")
    matrix = np.loadtxt(bench.out / "matrix.csv", delimiter=",")
    peer = bench.measure(
        ["tck2connectome", many, labels, "matrix.csv", "-symmetric", "-nthreads", 0, "-quiet"]
    )
    differing = np.count_nonzero(matrix != np.loadtxt(bench.out / "matrix.csv", delimiter=","))
    reading = bench.tracta("tracts", "stats", many, "-o", "stats.csv")
    print_table(
        "Weights and connectomes, one thread",
        ["Work", "Tracta", "MRtrix3", "Ratio", "Agreement"],
        [
            ["SIFT2, 100,000 fibres", weigh, sift, verdict(sift.median / weigh.median, 15), agreement],
            [
                "Connectome, 1,000,000 fibres",
                connect,
                peer,
                verdict(peer.median / connect.median, 3),
                f"{differing} cells differ",
            ],
            ["Reading those fibres, for their lengths", reading, "", "", ""],
        ],
    )

    larger = bench.tracta("tracts", "weigh", many, "--fod", fod, "-o", "weights.txt")
    each = (larger.peak_bytes - weigh.peak_bytes) / 900_000
    print_table(
        "SIFT2 as the fibres grow",
        ["Fibres", "Time", "Peak memory"],
        [
            ["100,000", weigh, f"{weigh.peak_bytes / 1e6:.0f} MB"],
            ["1,000,000", larger, f"{larger.peak_bytes / 1e6:.0f} MB"],
            ["10,000,000, extrapolated", "", f"{(larger.peak_bytes + 9e6 * each) / 1e9:.1f} GB"],
        ],
    )
