"""SIFT2 weights, connectomes, and the commands that take weights."""

import csv
import io

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from fibre_peers import (
    AFFINES,
    FORMATS,
    SHAPE,
    affine_of,
    load,
    mrtrix,
    save_image,
    save_tck,
    wandering_lines,
)
from guides import run_guide, run_python_of

OBLIQUE = AFFINES["oblique"]
CONNECT = ["tracts", "connectome", "in.tck", "--labels", "labels.nii", "-o", "out.csv", "--force"]
WEIGH = ["tracts", "weigh", "in.tck", "--fod", "fod.nii", "-o", "out.txt"]


def scattered_labels(share=0.04):
    random = np.random.default_rng(0)
    return np.int16(random.integers(1, 12, SHAPE) * (random.random(SHAPE) < share))


def matrix_of(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


@pytest.fixture
def lines(tmp_path):
    """Fibres with weights, labels and FODs of two lobes, in the test's folder."""
    lines = wandering_lines(OBLIQUE, 400)
    save_tck(tmp_path / "in.tck", lines)
    np.savetxt(tmp_path / "w.txt", np.random.default_rng(1).integers(0, 4, len(lines)), "%d")
    save_image(tmp_path / "labels.nii", scattered_labels(), OBLIQUE)
    fod = np.zeros((*SHAPE, 15), np.float32)
    fod[..., 0], fod[..., 3], fod[..., 10] = 0.3, -0.1, 0.3
    save_image(tmp_path / "fod.nii", fod, OBLIQUE)
    return lines


@pytest.mark.parametrize("grid", ["oblique", "sagittal", "ties", "turned ties"])
def test_connectomes_are_those_of_tck2connectome(tracta, tmp_path, grid):
    turned = affine_of([[0, 0, -2], [-1, 0, 0], [0, 2, 0]], (4, 8, -2))
    affine = (AFFINES | {"ties": AFFINES["left-handed"], "turned ties": turned})[grid]
    random = np.random.default_rng(2)
    ends = random.uniform(-2, np.add(SHAPE, 1), (3000, 2, 3))
    # On centres, faces, edges and corners, where many voxels are equally near, or just 4 mm away.
    ends = np.round(2 * ends) / 2 if "ties" in grid else ends
    lines = list(np.float32(nib.affines.apply_affine(affine, ends)))
    save_tck(tmp_path / "in.tck", [*lines[:-50], *(line[:1] for line in lines[-50:])])
    save_image(tmp_path / "labels.nii", scattered_labels(0.15), affine)
    np.savetxt(tmp_path / "w.txt", random.integers(0, 64, len(lines)) / 8)
    paths = [tmp_path / name for name in ("in.tck", "labels.nii", "peer.csv")]
    for device, weighted in (("cpu", False), ("reference", False), ("cpu", True)):
        tracta(*CONNECT, "--device", device, *["--weights", "w.txt"] * weighted)
        weights = ["-tck_weights_in", tmp_path / "w.txt"] * weighted
        mrtrix("tck2connectome", *paths, "-symmetric", "-force", "-nthreads", 0, *weights)
        assert matrix_of(paths[2]).sum() > 2000
        assert np.array_equal(matrix_of(tmp_path / "out.csv"), matrix_of(paths[2]))


def test_sparse_labels_as_floats_keep_their_rows(tracta, tmp_path, lines):
    tracta(*CONNECT)
    dense = matrix_of(tmp_path / "out.csv")
    labels = np.where(scattered_labels() > 0, scattered_labels() * 185.0, np.nan)
    save_image(tmp_path / "labels.nii", np.float32(labels), OBLIQUE)
    summary = tracta.json(*CONNECT, "--plot", "out.png")
    assert (summary["rows"], summary["labels"]) == (2035, 11)
    sparse = matrix_of(tmp_path / "out.csv")
    assert np.array_equal(sparse[184::185, 184::185], dense) and sparse.sum() == dense.sum() > 100
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("value", "cause"), [(0, "no label but 0"), (1.5, "not whole"), (-3, "label -3"), (20_001, "1 to 20,000")]
)
def test_images_that_hold_no_labels_are_refused(tracta, tmp_path, lines, value, cause):
    save_image(tmp_path / "labels.nii", np.full(SHAPE, value, np.float32), OBLIQUE)
    message = tracta.error(*CONNECT)
    assert "labels.nii" in message and cause in message and not (tmp_path / "out.csv").exists()


def test_fibres_far_from_the_images_and_empty_files(tracta, tmp_path, lines):
    save_tck(tmp_path / "in.tck", [line + 500 for line in lines])
    assert "labels.nii: no fibre ends within its grid" in tracta.error(*CONNECT)
    assert "only 0% of its fibres' length lies in the FODs of fod.nii" in tracta.error(*WEIGH)
    save_tck(tmp_path / "in.tck", [])
    assert "holds no fibre" in tracta.error(*WEIGH)
    assert "fits no order" in tracta.error(*WEIGH[:4], "labels.nii", "-o", "out.txt")
    (tmp_path / "w.txt").write_text("")
    tracta(*CONNECT, "--weights", "w.txt", "--plot", "out.png")
    assert np.array_equal(matrix_of(tmp_path / "out.csv"), np.zeros((11, 11)))


def test_a_bundle_draws_a_warning_and_a_point_keeps_its_weight(tracta, tmp_path, lines):
    save_tck(tmp_path / "in.tck", [*lines[:20], lines[20][:1]])
    summary = tracta.json(*WEIGH)
    assert "whole brain" in summary["warnings"][0] and summary["fibres_outside"] == 1
    assert np.loadtxt(tmp_path / "out.txt")[-1] == 1
    assert f"mu: {summary['mu']}" in (tmp_path / "out.txt").read_text()


def test_threads_change_no_byte_of_weights_or_connectomes(tracta, tmp_path, lines):
    save_tck(tmp_path / "in.tck", lines * 6)
    results = []
    for threads in (1, 3):
        tracta(*WEIGH, "--threads", threads, "--force")
        tracta(*CONNECT, "--weights", "out.txt", "--threads", threads)
        results.append([(tmp_path / name).read_bytes() for name in ("out.txt", "out.csv")])
    assert results[0] == results[1]


@pytest.mark.release_only
def test_every_format_gives_the_same_weights_and_connectome(tracta, tmp_path, lines):
    results = []
    for name in (f"copy.{extension}" for extension in FORMATS):
        tracta("tracts", "convert", "in.tck", "-o", name, "--reference", "labels.nii")
        tracta("tracts", "weigh", name, *WEIGH[3:], "--force")
        tracta("tracts", "connectome", name, *CONNECT[3:], "--weights", "out.txt")
        results.append(matrix_of(tmp_path / "out.csv"))
    np.testing.assert_allclose(results[1:], results[:1] * 5, rtol=0.02)


@pytest.mark.parametrize(
    "words",
    [
        "connectome in.tck --labels labels.nii -o out.csv",
        "density in.tck --reference labels.nii -o out.nii",
        "stats in.tck -o out.csv",
        "profile in.tck --map a=labels.nii -o out.csv",
        "filter in.tck --min-length 20 -o out.tck --weights-out out.txt",
    ],
)
def test_weights_of_the_wrong_length_are_refused(tracta, tmp_path, lines, words):
    for count in (3, 401):
        (tmp_path / "w.txt").write_text("1 " * count)
        message = tracta.error("tracts", *words.split(), "--weights", "w.txt")
        assert f"w.txt: it holds {count} weights, but in.tck holds 400 fibres" in message
        assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("before", [2, 30_000])
def test_bad_weights_are_named(tracta, tmp_path, lines, before):
    for bad in ("-1", "nan", "inf", "1e+300", "NA"):
        (tmp_path / "w.txt").write_text("0.5\n" * before + bad + "\n")
        message = tracta.error(*CONNECT, "--weights", "w.txt")
        assert bad in message and (f"number {before + 1:,} " in message or f"line {before + 1}:" in message)


@pytest.mark.parametrize("count", [5, pytest.param(20_000, marks=pytest.mark.release_only)])
def test_weights_as_programs_and_spreadsheets_save_them(tracta, tmp_path, count):
    save_tck(tmp_path / "in.tck", [np.eye(3, dtype=np.float32)] * count)
    cells = [f"{i % 7}.25" for i in range(count)]
    for text in (
        "# command_history: tcksift2 a, b\n" + " ".join(cells) + "\n",
        ",".join(cells),
        " ".join(cells[:2]) + "\n# joined\n" + "\t".join(cells[2:]),
        "\ufeffWeight\r\n" + "\r\n".join(cells).replace(".", ",") + "\r\n\r\n",
        ",weight\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells)),
    ):
        (tmp_path / "w.txt").write_text(text)
        summary = tracta.json("tracts", "stats", "in.tck", "--weights", "w.txt", "-o", "out.csv", "--force")
        assert summary["files"][0]["weight"] == sum(map(float, cells))


@pytest.mark.release_only
def test_a_row_of_weights_may_be_longer_than_a_table_s(tracta, tmp_path, lines):
    (tmp_path / "w.txt").write_text("0.123456789012345678 " * 1_000_000)
    assert "1,000,000 weights" in tracta.error(*CONNECT, "--weights", "w.txt")


def test_a_whole_weight_counts_as_so_many_copies(tracta, tmp_path, lines):
    weights = np.loadtxt(tmp_path / "w.txt", int)
    save_tck(tmp_path / "copies.tck", [lines[i] for i in np.repeat(range(len(lines)), weights)])
    save_image(tmp_path / "map.nii", np.random.default_rng(3).random(SHAPE, np.float32), OBLIQUE)
    results = []
    for given in (["in.tck", "--weights", "w.txt"], ["copies.tck"]):
        tracta("tracts", "density", *given, "--reference", "map.nii", "-o", "out.nii", "--force")
        density = nib.load(tmp_path / "out.nii", mmap=False).get_fdata()
        (row,) = csv.DictReader(io.StringIO(tracta("tracts", "stats", *given, "--map", "a=map.nii").stdout))
        results.append((density, row))
    (density, row), (copies_density, copies_row) = results
    assert np.array_equal(density, copies_density) and row["weight"] == copies_row["fibres"]
    for name in ("mean_length_mm", "a_mean", "a_sd"):
        assert float(row[name]) == pytest.approx(float(copies_row[name]), 1e-4)


def test_a_weighted_profile_is_numpy_s(tracta, tmp_path):
    values = np.random.default_rng(4).random(SHAPE, np.float32)
    save_image(tmp_path / "map.nii", values, np.eye(4))
    save_tck(tmp_path / "in.tck", [np.float32([[0, y, 1], [4, y, 1]]) for y in range(6)])
    weights = np.array([0.1, 2, 0, 0.7, 1.5, 3])
    np.savetxt(tmp_path / "w.txt", weights)
    table = tracta(
        "tracts", "profile", "in.tck", "--map", "a=map.nii", "--nodes", 5, "--weights", "w.txt"
    ).stdout
    mean, sd = np.loadtxt(io.StringIO(table), delimiter=",", skiprows=1, usecols=(2, 3)).T
    np.testing.assert_allclose(mean, np.average(values[:5, :6, 1], 1, weights), 1e-5)
    np.testing.assert_allclose(sd**2, np.cov(values[:5, :6, 1], aweights=weights).diagonal(), 1e-5)


def test_stats_takes_weights_for_each_file(tracta, tmp_path, lines):
    for name, weight in (("a", 2), ("b", 3)):
        (tmp_path / name).mkdir()
        save_tck(tmp_path / name / "t.tck", lines[:weight])
        (tmp_path / name / "w.txt").write_text(f"{weight}\n" * weight)
    stats = ["tracts", "stats", "a/t.tck", "b/t.tck", "--weights"]
    table = tracta(*stats, "{folder}/w.txt").stdout
    assert [row["weight"] for row in csv.DictReader(io.StringIO(table))] == ["4", "9"]
    assert tracta(*stats, "a/w.txt", "--weights", "b/w.txt").stdout == table
    assert "1 file for 2 files" in tracta.error(*stats, "a/w.txt", status=2)


def test_weights_follow_the_fibres_that_a_filter_keeps(tracta, tmp_path, lines):
    np.savetxt(tmp_path / "w.txt", np.arange(len(lines)) / 3)
    words = ["tracts", "filter", "in.tck", "--min-length", 25, "-o", "out.tck", "--weights", "w.txt"]
    assert "--weights-out" in tracta.error(*words, status=2)
    tracta(*words, "--weights-out", "out.txt")
    kept, numbers = load(tmp_path / "out.tck").lines, np.rint(3 * np.loadtxt(tmp_path / "out.txt"))
    assert 50 < len(kept) < 350
    assert all(np.array_equal(line, lines[int(i)]) for line, i in zip(kept, numbers, strict=True))


@pytest.fixture(scope="module")
def brain(tmp_path_factory, data):
    """What the guide takes, from the middle of a real scan."""
    folder, scan = tmp_path_factory.mktemp("brain"), data / "siemens-sagittal/dwi.nii.gz"
    tracta = Tracta(folder)
    tracta("dwi", "fod", scan, "-o", "fods", "--maps", "fod")
    whole = nib.load(folder / "fods/fod.nii.gz")
    crop = whole.slicer[tuple(slice(size // 2 - 7, size // 2 + 7) for size in whole.shape[:3])]
    crop.to_filename(folder / "fods/fod.nii.gz")
    labels = np.int16(1 + np.indices(crop.shape[:3])[0] // 3)
    save_image(folder / "labels.nii.gz", labels, crop.affine)
    save_image(folder / "fa.nii.gz", np.float32(labels / 10), crop.affine)
    tracta("dwi", "track", "fods/fod.nii.gz", "-o", "tracks.tck", "--seeds", 6000)
    run_guide("connectomes.md", folder)
    run_python_of("connectomes.md", folder)
    return folder


def test_weights_match_tcksift2_and_each_reads_the_other_s(data, brain):
    tracks, labels = brain / "tracks.tck", brain / "labels.nii.gz"
    peer = [tracks, brain / "fods/fod.nii.gz", brain / "peer.txt", "-out_mu", brain / "mu.txt"]
    mrtrix("tcksift2", *peer, "-nthreads", 1)
    ours, theirs = np.loadtxt(brain / "weights.txt"), np.loadtxt(brain / "peer.txt")
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95 and np.median(np.abs(ours / theirs - 1)) < 0.06
    assert ours.mean() == pytest.approx(theirs.mean(), 0.04)
    # The few highest weights hang on single lobes, so the spread is taken without them.
    np.testing.assert_allclose(*(np.percentile(weights, [10, 50, 90]) for weights in (ours, theirs)), 0.05)
    mu = float((brain / "weights.txt").read_text().split()[2])
    assert mu == pytest.approx(np.loadtxt(brain / "mu.txt"), 0.03)
    for name in ("weights.txt", "peer.txt"):
        weights = ["-tck_weights_in", brain / name]
        mrtrix("tck2connectome", tracks, labels, brain / "peer.csv", "-symmetric", "-force", *weights)
        Tracta(brain)("tracts", "connectome", tracks, "--labels", labels, "--weights", name, *CONNECT[5:])
        np.testing.assert_allclose(matrix_of(brain / "out.csv"), matrix_of(brain / "peer.csv"), 1e-5)


def test_sparse_fibres_get_tcksift2s_weights_too(data, brain):
    Tracta(brain)("dwi", "track", "fods/fod.nii.gz", "-o", "few.tck", "--seeds", 1000)
    Tracta(brain)("tracts", "weigh", "few.tck", "--fod", "fods/fod.nii.gz", "-o", "few.txt")
    mrtrix("tcksift2", brain / "few.tck", brain / "fods/fod.nii.gz", brain / "few-peer.txt", "-nthreads", 1)
    assert np.corrcoef(np.loadtxt(brain / "few.txt"), np.loadtxt(brain / "few-peer.txt"))[0, 1] > 0.95


def test_weights_serve_their_own_fibres_however_moved_and_no_others(tracta, tmp_path, lines):
    tracta(*WEIGH)
    save_tck(tmp_path / "warped.tck", [line * [1.2, 1, 0.9] + 30 for line in lines])
    tracta("tracts", "stats", "warped.tck", "--weights", "out.txt")
    save_tck(tmp_path / "other.tck", lines[::-1])
    assert "of other fibres" in tracta.error("tracts", "stats", "other.tck", "--weights", "out.txt")

    kept = ["-o", "kept.tck", "--weights", "out.txt", "--weights-out", "kept.txt"]
    tracta("tracts", "filter", "in.tck", "--min-length", 20, *kept)
    tracta("tracts", "stats", "kept.tck", "--weights", "kept.txt")
    notes = [(tmp_path / name).read_text().splitlines()[:2] for name in ("out.txt", "kept.txt")]
    assert notes[0][0] == notes[1][0] and "mu" in notes[0][0] and notes[0][1] != notes[1][1]


def test_python_gives_the_commands_results(data, brain):
    from tracta import Error, UsageError, tracts

    fibres, fod = tracts.load(brain / "tracks.tck"), nib.load(brain / "fods/fod.nii.gz")
    weighting = tracts.weigh(fibres, fod.get_fdata(), affine=fod.affine)
    np.testing.assert_allclose(weighting, np.loadtxt(brain / "weights.txt"), 1e-3)
    labels, weights = brain / "labels.nii.gz", brain / "weights.txt"
    for given in (weighting, list(weighting.weights), weights):
        matrix = tracts.connectome(fibres, nib.load(labels), weights=given)
        np.testing.assert_allclose(matrix, matrix_of(brain / "connectome.csv"), 1e-4)
    density = tracts.density(fibres, labels, weights=weights)
    assert np.array_equal(density, nib.load(brain / "density.nii.gz").dataobj)
    assert tracts.stats(fibres, weights=weighting)["weight"] == pytest.approx(weighting.weights.sum())
    chosen = tracts.lengths(fibres) > 30
    maps = {"fa": brain / "fa.nii.gz"}
    assert tracts.stats(fibres, maps, weights=1.0 * chosen)["fa_sd"] == pytest.approx(
        tracts.stats(fibres[chosen], maps)["fa_sd"]
    )
    plain, weighted = (tracts.profile(fibres, maps, weights=given).mean["fa"] for given in (None, weights))
    assert not np.allclose(plain, weighted)
    with pytest.raises(Error, match="3 weights, but"):
        tracts.connectome(fibres, labels, weights=[1, 2, 3])
    with pytest.raises(UsageError, match="not negative"):
        tracts.density(fibres, labels, weights=-weighting.weights)
