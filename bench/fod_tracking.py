"""Tracking on FODs beside tckgen and DIPY: speed, agreement, and scores on a phantom."""

import sys
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from bench.dti import ONE_THREAD
from bench.harness import Bench, Command, Timing, print_table, verdict
from bench.scans import open_nifti

SEEDS = 15_000
PHANTOM_SEEDS = 5_000
# The phantom's white matter has a b=0 signal of 1,000.
PHANTOM_NOISE = 50
PEERS = {"probabilistic": "iFOD2", "deterministic": "SD_STREAM"}
TARGETS = {"probabilistic": 40, "deterministic": 20}
# The same step and angle, on the FODs' samples, which is DIPY's quickest way. It prints millimetres and
# seconds, of the tracking alone.
DIPY = """
import sys, time, nibabel as nib, numpy as np
from dipy.data import default_sphere
from dipy.reconst.shm import sh_to_sf
from dipy.tracking import stopping_criterion, streamline, tracker, utils
fod, mask = nib.load(sys.argv[1]), nib.load(sys.argv[2]).get_fdata() > 0
sf = sh_to_sf(fod.get_fdata(), default_sphere, sh_order_max=8, basis_type="tournier07", legacy=False).clip(0)
sides = np.array(fod.header.get_zooms()[:3], float)
affine = np.diag([*sides, 1])
seeds = utils.random_seeds_from_mask(mask, affine, seeds_count=int(sys.argv[3]), seed_count_per_voxel=False)
stop = stopping_criterion.BinaryStoppingCriterion(mask)
start = time.perf_counter()
fibres = list(tracker.probabilistic_tracking(seeds, stop, affine, sf=sf, sphere=default_sphere, max_angle=45,
    step_size=sides.mean() / 2, min_len=10, max_len=300, nbr_threads=1))
print(time.perf_counter() - start, sum(streamline.length(fibres)))
"""


def lengths_in(bench: Bench) -> NDArray[np.float64]:
    """Rounded, since whole numbers of equal steps would otherwise be told apart by their rounding."""
    bench.call("tckstats", "t.tck", "-dump", "lengths.txt", "-force", "-quiet")
    return np.loadtxt(bench.out / "lengths.txt").round(2)


def ks_distance(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    both = np.concatenate([first, second])
    shares = [np.searchsorted(np.sort(one), both, "right") / len(one) for one in (first, second)]
    return float(np.abs(shares[0] - shares[1]).max())


def track_words(source: Path, algorithm: str, seed_mask: Path, mask: Path, seeds: int) -> Command:
    regions = ["--seed-mask", seed_mask, "--mask", mask, "--min-length", 10, "--max-length", 300]
    return ["dwi", "track", source, "-o", "t.tck", "--algorithm", algorithm, "--seeds", seeds, *regions]


def tckgen_words(fod: Path, algorithm: str, seed_mask: Path, mask: Path, seeds: int) -> Command:
    regions = ["-seed_image", seed_mask, "-mask", mask, "-minlength", 10, "-maxlength", 300]
    counts = ["-seeds", seeds, "-select", 0]
    return ["tckgen", fod, "t.tck", "-algorithm", PEERS[algorithm], *counts, *regions, *ONE_THREAD, "-force"]


def deconvolve(bench: Bench, scan: Path, tables: Path, name: str) -> tuple[Path, Path]:
    """The FODs and the mask."""
    folder = bench.folder / name
    table = ["--bval", tables / "dwi.bval", "--bvec", tables / "dwi.bvec"]
    bench.call(bench.executable, "dwi", "fod", scan, *table, "-o", folder, "--format", "nii", "--force")
    return folder / "fod.nii", folder / "mask.nii"


def thick_and_oblique(scan: Path, path: Path) -> Path:
    """Every second slice, turned. A .bvec turns with the voxels."""
    image = open_nifti(scan)
    turn = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.4, 0.3, -0.2))
    thick = image.slicer[:, :, ::2]
    nib.save(nib.Nifti1Image(np.asarray(thick.dataobj), turn @ thick.affine), path)
    return path


def compare_on_a_brain(bench: Bench, siemens: Path) -> None:
    def per_mm(timing: Timing, lengths: NDArray[np.float64]) -> float:
        return float(1e6 * timing.median / lengths.sum())

    scan = siemens / "dwi.nii.gz"
    scans = {"As scanned": scan, "Thick, oblique": thick_and_oblique(scan, bench.folder / "oblique.nii")}
    speeds: list[list[object]] = []
    agreement = []
    for index, (name, path) in enumerate(scans.items()):
        fod, mask = deconvolve(bench, path, siemens, f"tracking-{index}")
        for algorithm, peer_name in PEERS.items():
            timing = bench.tracta(*track_words(fod, algorithm, mask, mask, SEEDS))
            ours = lengths_in(bench)
            peer = replace(bench, quick=True).measure(tckgen_words(fod, algorithm, mask, mask, SEEDS))
            theirs = lengths_in(bench)
            counts, means = f"{len(ours):,}; {len(theirs):,}", f"{ours.mean():.1f}; {theirs.mean():.1f}"
            agreement.append([name, peer_name, counts, means, f"{ks_distance(ours, theirs):.3f}"])
            if index > 0:
                continue
            rate = per_mm(timing, ours)
            rivals = [(peer_name, per_mm(peer, theirs), TARGETS[algorithm])]
            if algorithm == "probabilistic":
                seconds, mm = map(float, bench.call(sys.executable, "-c", DIPY, fod, mask, SEEDS).split())
                rivals.append(("DIPY, tracking alone", 1e6 * seconds / mm, 5))
            for rival, its, target in rivals:
                speeds.append(
                    [algorithm, timing, f"{rate:.2f}", rival, f"{its:.1f}", verdict(its / rate, target)]
                )
    header = ["Algorithm", "Tracta", "µs a mm", "Peer", "µs a mm", "Ratio"]
    print_table(f"Tracking on the Siemens scan's FODs, {SEEDS:,} seeds, one thread", header, speeds)
    header = ["Scan", "Peer", "Fibres: Tracta; peer", "Mean length, mm", "KS distance of lengths"]
    print_table("Agreement with tckgen on the same FODs", header, agreement)


def scores(bench: Bench, phantom: Path) -> list[object]:
    bench.call("tck2connectome", "t.tck", phantom / "end_regions.nii.gz", "c.csv", "-force", "-quiet")
    areas = np.loadtxt(phantom / "truth/connectivity_area_mm2.csv", delimiter=",")
    pairs = np.triu_indices(len(areas), 1)
    truth, counts = areas[pairs], np.loadtxt(bench.out / "c.csv", delimiter=",")[pairs]
    valid, invalid = counts[truth > 0], counts[truth == 0]
    share, r = valid.sum() / counts.sum(), np.corrcoef(counts, truth)[0, 1]
    return [np.count_nonzero(valid), np.count_nonzero(invalid), f"{share:.0%}", f"{r:.2f}"]


def mrtrix_fods(bench: Bench, scan: Path, phantom: Path) -> Path:
    """Only where fibres may go and round it, since the rest would take minutes."""
    table = ["-grad", phantom / "dwi.b", "-force", "-quiet"]
    fod = bench.folder / "peer-fod.nii"
    brain = ["-mask", phantom / "mask.nii.gz"]
    bench.call("dwi2response", "dhollander", scan, "wm.txt", "gm.txt", "csf.txt", *brain, *table)
    bench.call("maskfilter", phantom / "track_mask.nii.gz", "dilate", "near.nii", "-force", "-quiet")
    tissues = ["wm.txt", fod, "gm.txt", "gm.nii", "csf.txt", "csf.nii"]
    bench.call("dwi2fod", "msmt_csd", scan, *tissues, "-mask", "near.nii", *table)
    return fod


def score_the_phantom(bench: Bench, phantom: Path) -> None:
    clean, noisy = phantom / "dwi.nii.gz", bench.folder / "noisy.nii"
    image = open_nifti(clean)
    real, imaginary = np.random.default_rng(0).normal(0, PHANTOM_NOISE, (2, *image.shape))
    samples = np.hypot(image.get_fdata() + real, imaginary).astype(np.float32)
    nib.save(nib.Nifti1Image(samples, image.affine), noisy)
    regions = phantom / "wm_mask.nii.gz", phantom / "track_mask.nii.gz"
    rows = []
    for name, scan in (("None", clean), ("SNR 20", noisy)):
        ours, _ = deconvolve(bench, scan, phantom, "phantom")
        theirs = mrtrix_fods(bench, scan, phantom)
        for algorithm, peer in PEERS.items():
            bench.call(bench.executable, *track_words(ours, algorithm, *regions, PHANTOM_SEEDS), "--force")
            rows.append([name, f"Tracta, {algorithm}", *scores(bench, phantom)])
            bench.call(*tckgen_words(theirs, algorithm, *regions, PHANTOM_SEEDS))
            rows.append([name, f"MRtrix3, {peer}", *scores(bench, phantom)])
        sharper = [*track_words(ours, "probabilistic", *regions, PHANTOM_SEEDS), "--power", 1, "--force"]
        bench.call(bench.executable, *sharper)
        rows.append([name, "Tracta, --power 1", *scores(bench, phantom)])
    header = ["Noise", "From the scan, by", "Bundles of 27", "Invalid bundles", "Valid", "r"]
    print_table(f"The ISBI 2013 phantom, {PHANTOM_SEEDS:,} seeds", header, rows)


def run(bench: Bench) -> None:
    if siemens := bench.real_data("diffusion/siemens-sagittal"):
        compare_on_a_brain(bench, siemens)
    if phantom := bench.real_data("pipeline/isbi2013"):
        score_the_phantom(bench, phantom)
