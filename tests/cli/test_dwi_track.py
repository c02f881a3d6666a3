"""`dwi track`, against tckgen and against a phantom's known connections."""

import os
import subprocess

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from dipy.core.sphere import HemiSphere
from dipy.data import default_sphere
from dipy.reconst.shm import sf_to_sh
from guides import run_guide, run_python_of
from phantoms import peer
from scipy.stats import ks_2samp

ALGORITHMS = {"probabilistic": "iFOD2", "deterministic": "SD_STREAM"}


def lengths_in(path):
    lines = nib.streamlines.load(path).streamlines
    return np.array([np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines]).round(2)


def save_crossing(path, degree=8):
    """Fibres along x and along y, in a block of 2 mm voxels round the origin."""
    sphere = HemiSphere.from_sphere(default_sphere)
    amplitudes = (sphere.vertices[:, :2] ** degree).sum(axis=1)
    terms = sf_to_sh(amplitudes, sphere, sh_order_max=degree, basis_type="tournier07", legacy=False)
    affine = nib.affines.from_matvec(2 * np.eye(3), [-9, -9, -3])
    nib.save(nib.Nifti1Image(np.tile(np.float32(terms), (10, 10, 4, 1)), affine), path)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_and_shards_change_no_byte(tracta, algorithm):
    save_crossing(tracta.folder / "fod.nii")
    words = ["dwi", "track", "fod.nii", "--algorithm", algorithm, "--seeds", 400]
    for threads in (1, 3):
        tracta(*words, "-o", f"{threads}.tck", "--threads", threads)
    for shard in (1, 2):
        tracta(*words, "-o", f"part{shard}.tck", "--shard", f"{shard}/2")
    tracta("tracts", "merge", "part1.tck", "part2.tck", "-o", "merged.tck")
    whole = (tracta.folder / "1.tck").read_bytes()
    assert len(lengths_in(tracta.folder / "1.tck")) > 200
    assert whole == (tracta.folder / "3.tck").read_bytes() == (tracta.folder / "merged.tck").read_bytes()

    tracta(*words, "-o", "other.tck", "--shard", "2/2", "--cutoff", 0.2)
    assert "other settings" in tracta.error("tracts", "merge", "part1.tck", "other.tck", "-o", "mixed.tck")


@pytest.mark.parametrize("degree", [4, 10, 16])
def test_selected_fibres_go_straight_through_a_crossing(tracta, degree):
    save_crossing(tracta.folder / "fod.nii", degree)
    regions = ["--seed-mask", "0,0,0,2", "--include", "plane:x=8", "--select", 20]
    summary = tracta.json("dwi", "track", "fod.nii", "-o", "x.trk", "--algorithm", "deterministic", *regions)
    lines = nib.streamlines.load(tracta.folder / "x.trk").streamlines
    assert len(lines) == 20 < summary["tracking"]["seeds"]
    np.testing.assert_allclose([np.ptp(line, axis=0) for line in lines], [[19.8, 0, 0]] * 20, atol=0.02)


def test_the_summary_and_the_header_describe_the_fibres(tracta):
    save_crossing(tracta.folder / "fod.nii")
    summary = tracta.json("dwi", "track", "fod.nii", "-o", "t.tck", "--seeds", 200)["tracking"]
    assert summary["mean_length_mm"] == pytest.approx(lengths_in(tracta.folder / "t.tck").mean(), abs=0.005)
    header = dict(line.split()[:2] for line in peer(tracta.folder, "tckinfo", "t.tck").splitlines()[2:])
    assert [header[f"{key}:"] for key in ("algorithm", "step_size", "angle")] == ["probabilistic", "1", "45"]


def test_mistakes_are_named(tracta):
    save_crossing(tracta.folder / "fod.nii")
    words = ["dwi", "track", "fod.nii", "-o", "t.tck", "--seeds", 20]
    assert "--angle" in tracta.error(*words, "--angle", 120, status=2)
    assert "deterministic" in tracta.error(*words, "--algorithm", "tensor", status=2)
    assert "seed region is empty" in tracta.error(*words, "--seed-mask", "500,0,0,2")
    assert "Check the regions, --cutoff" in tracta(*words, "--cutoff", 5).stderr


@pytest.mark.release_only
def test_memory_does_not_grow_with_the_seeds(tracta):
    save_crossing(tracta.folder / "fod.nii")

    def peak_kib(seeds):
        words = tracta.command(
            "dwi", "track", "fod.nii", "-o", f"{seeds}.tck", "--seeds", seeds, "--threads", 1
        )
        peer(tracta.folder, "/usr/bin/time", "-f", "%M", "-o", "peak", *words)
        return int((tracta.folder / "peak").read_text())

    assert peak_kib(50_000) < peak_kib(10_000) + 3000


@pytest.fixture(scope="module")
def oblique_brain(tmp_path_factory, data):
    """The middle of a scan with every second slice, turned, and its FODs. A .bvec turns with the voxels."""
    tracta, source = Tracta(tmp_path_factory.mktemp("oblique")), data / "siemens-sagittal"
    thick = nib.load(source / "dwi.nii.gz").slicer[20:62, 20:62, 4:44:2]
    turn = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.4, 0.3, -0.2))
    nib.save(nib.Nifti1Image(np.asarray(thick.dataobj), turn @ thick.affine), tracta.folder / "dwi.nii")
    table = ["--bval", source / "dwi.bval", "--bvec", source / "dwi.bvec"]
    tracta("dwi", "fod", "dwi.nii", *table, "-o", ".", "--format", "nii")
    return tracta


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_lengths_and_counts_are_tckgens(oblique_brain, data, algorithm):
    tracta, seeds, more = oblique_brain, 4000, 4
    rules = ["-seed_image", "mask.nii", "-mask", "mask.nii", "-minlength", "10", "-maxlength", "300"]
    counts = ["-seeds", str(seeds), "-select", "0", "-nthreads", "0", "-quiet", "-force"]
    words = ["tckgen", "fod.nii", "peer.tck", "-algorithm", ALGORITHMS[algorithm], *rules, *counts]
    subprocess.run(words, cwd=tracta.folder, env={**os.environ, "MRTRIX_RNG_SEED": "1"}, check=True)
    rules = ["--mask", "mask.nii", "--min-length", 10, "--max-length", 300, "--seeds", more * seeds]
    tracta("dwi", "track", "fod.nii", "-o", "ours.tck", "--algorithm", algorithm, *rules, "--force")
    ours, theirs = lengths_in(tracta.folder / "ours.tck"), lengths_in(tracta.folder / "peer.tck")
    assert len(ours) / more == pytest.approx(len(theirs), rel=0.04)
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.04)
    assert ks_2samp(ours, theirs).statistic < 0.035


def test_the_phantoms_connections_are_found(tracta, data):
    phantom = data.parent / "pipeline/isbi2013"
    areas = np.loadtxt(phantom / "truth/connectivity_area_mm2.csv", delimiter=",")
    pairs = np.triu_indices(len(areas), 1)
    truth = areas[pairs]
    tracta("dwi", "fod", phantom / "dwi.nii.gz", "-o", ".", "--maps", "fod", "--format", "nii")
    regions = ["--seed-mask", phantom / "wm_mask.nii.gz", "--mask", phantom / "track_mask.nii.gz"]
    for options, bundles, valid, r in (
        ([], 24, 0.55, 0.75),
        (["--power", 1], 25, 0.62, 0.78),
        (["--algorithm", "deterministic"], 25, 0.75, 0.82),
    ):
        words = [*options, "--seeds", 5000, *regions, "--force"]
        tracta("dwi", "track", "fod.nii", "-o", "t.tck", *words)
        peer(tracta.folder, "tck2connectome", "t.tck", phantom / "end_regions.nii.gz", "c.csv", "-force")
        counts = np.loadtxt(tracta.folder / "c.csv", delimiter=",")[pairs]
        assert np.count_nonzero(counts[truth > 0]) >= bundles
        assert counts[truth > 0].sum() >= valid * counts.sum()
        assert np.corrcoef(counts, truth)[0, 1] >= r


def test_the_guide(tracta, data):
    for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
        (tracta.folder / name).symlink_to(data / "siemens-sagittal" / name)
    run_guide("tractography.md", tracta.folder)
    run_python_of("tractography.md", tracta.folder)
    assert len(lengths_in(tracta.folder / "tracks.tck")) == 10_000
    assert len(lengths_in(tracta.folder / "callosum.trk")) == 1000
