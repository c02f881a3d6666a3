"""What a scan gives under default settings, where another default would be wrong without a word."""

import csv
import html

import nibabel as nib
import numpy as np
import pytest
from phantoms import LAS, TENSOR, load, save, save_scan, signals, table

TRUE_MD = np.trace(TENSOR) / 3


@pytest.fixture(scope="module")
def head(data):
    image = nib.load(data / "toshiba-5-tilts/ortho.nii.gz")
    files = (np.loadtxt(data / f"toshiba-5-tilts/ortho.{kind}") for kind in ("bval", "bvec"))
    return np.asarray(image.dataobj), image.affine, *files


def save_head(stem, samples, affine, b_values, vectors):
    stem.parent.mkdir(exist_ok=True)
    np.savetxt(stem.with_suffix(".bval"), b_values[None], "%g")
    np.savetxt(stem.with_suffix(".bvec"), vectors)
    return save(stem.with_suffix(".nii"), samples, affine, np.int16)


def points(path):
    return nib.streamlines.load(path).streamlines.get_data()


@pytest.mark.release_only
@pytest.mark.parametrize("mask", ["auto", "none", "0,0,10,6"])
def test_every_command_mends_a_swapped_table(tracta, head, tmp_path, mask):
    samples, affine, b_values, vectors = head
    centre = nib.affines.apply_affine(affine, np.divide(samples.shape[:3], 2))
    mask = mask.replace("0,0,10", ",".join(map(str, centre)))
    save_head(tmp_path / "right", *head)
    save_head(tmp_path / "wrong", samples, affine, b_values, vectors[[1, 0, 2]] * [[1], [1], [-1]])
    for name in ("right", "wrong"):
        for command, output, options in (
            ("fit", name, ["--maps", "v1"]),
            ("track", f"{name}.tck", ["--seeds", 300, "--min-length", 2]),
            ("run", f"{name}-run", ["--seeds", 300, "--min-length", 2, "--maps", "v1"]),
        ):
            summary = tracta.json("dti", command, f"{name}.nii", "-o", output, "--mask", mask, *options)
            assert summary["gradient_check"]["fixed"] == (name == "wrong")
            assert any("flipped or swapped" in text for text in summary["warnings"]) == (name == "wrong")
    for folder in ("wrong", "wrong-run"):
        cosines = abs((load(tmp_path / "right/v1.nii.gz") * load(tmp_path / folder / "v1.nii.gz")).sum(-1))
        assert np.percentile(cosines[cosines > 0], 1) > 0.9999
        mended = np.loadtxt(tmp_path / folder / "fixed.bvec")
        np.testing.assert_allclose(abs((mended * vectors).sum(0))[b_values > 50], 1, atol=1e-4)
    assert not (tmp_path / "right/fixed.bvec").exists()
    for file in ("wrong.tck", "wrong-run/tracks.tck"):
        assert len(points(tmp_path / file)) == pytest.approx(len(points(tmp_path / "right.tck")), 0.01)


def test_the_check_is_skipped_on_request_and_for_maps_without_directions(tracta, tmp_path):
    scan = save_scan(tmp_path, shape=(8, 8, 8))
    assert "gradient_check" in tracta.json("dti", "fit", scan, "-o", "a", "--maps", "rgb")
    assert "gradient_check" not in tracta.json("dti", "fit", scan, "-o", "b", "--maps", "fa,md")
    summary = tracta.json("dti", "run", scan, "-o", "c", "--seeds", 10, "--no-fix-gradients")
    assert "gradient_check" not in summary and summary["report"]["checks"][0]["headline"] == "Not checked"
    tracta.error("dti", "fit", scan, "-o", "d", "--fix-gradients", "--no-fix-gradients", status=2)


def shells(*parts):
    """Each part is a b and a slice of one set of directions."""
    directions = np.random.default_rng(1).permutation(table(60)[0][1:])
    chosen = [directions[part] for _, part in parts]
    b_values = [np.broadcast_to(b, len(some)) for (b, _), some in zip(parts, chosen, strict=True)]
    return np.vstack([np.zeros(3), *chosen]), np.concatenate([[0.0], *b_values])


ALL, SIX = slice(30), slice(6)


@pytest.mark.parametrize(
    ("parts", "highest"),
    [
        ([(1000, ALL), (2000, ALL), (3000, ALL)], 1000),
        ([(700, ALL), (1300 + np.arange(30) - 12, ALL), (1500, ALL)], 1317),
        ([(2000, ALL), (3000, ALL)], 2000),
        ([(300, SIX), (1500, slice(6, 12)), (2500, ALL)], 1500),
        ([(300, SIX), (1000, slice(6, 11)), (2000, ALL), (3000, ALL)], 2000),
        ([(100, ALL), (2000, ALL), (3000, ALL)], 2000),
        # Repeats of a direction are no new ones.
        ([(500, SIX), (1000, SIX), (2000, ALL), (3000, ALL)], 2000),
        ([(1000, slice(8)), (3000, slice(8))], 1000),
        # No gap parts these.
        ([(np.linspace(100, 4000, 60), slice(60))], 1422.03),
    ],
)
def test_high_shells_are_left_out(tracta, tmp_path, parts, highest):
    directions, b_values = shells(*parts)
    # Past the shells that should be used, the signal is not that of the tensor.
    samples = signals(directions, np.where(b_values <= highest + 0.01, b_values, 0.6 * b_values))
    scan = save_scan(tmp_path, gradients=(directions, b_values), samples=samples)
    fit = tracta.json("dti", "fit", scan, "-o", "a")["fit"]
    assert fit["volumes_used"] == (b_values <= highest + 0.01).sum()
    assert max(fit["shells"]) <= highest < min(fit["shells_left_out"])
    np.testing.assert_allclose(load(tmp_path / "a/md.nii.gz"), TRUE_MD, 1e-3)
    assert tracta.json("dti", "track", scan, "-o", "a.tck", "--seeds", 5)["fit"] == fit
    everything = tracta.json("dti", "fit", scan, "-o", "b", "--bmax", "inf")["fit"]
    assert everything["volumes_used"] == len(b_values) and everything["shells_left_out"] == []
    assert load(tmp_path / "b/md.nii.gz").mean() < 0.97 * TRUE_MD


@pytest.mark.release_only
@pytest.mark.parametrize("scale", [0.07, 0.4])
def test_a_small_brain_gives_the_fibres_and_the_verdict_of_a_large_one(tracta, head, tmp_path, scale):
    samples, affine, *gradients = head
    human = tracta.json("dti", "run", save_head(tmp_path / "a", *head), "-o", "human", "--seeds", 3000)
    scan = save_head(tmp_path / "b", samples, np.diag([scale] * 3 + [1]) @ affine, *gradients)
    small = tracta.json("dti", "run", scan, "-o", "small", "--seeds", 3000)
    assert (human["tracking"]["min_length_mm"], human["tracking"]["max_length_mm"]) == (10, 300)
    assert small["tracking"]["min_length_mm"] == pytest.approx(10 * scale, 0.15)
    assert small["tracking"]["fibres"] == pytest.approx(human["tracking"]["fibres"], 0.1)
    assert small["report"]["verdict"] == human["report"]["verdict"] == "good"


def test_a_crop_of_a_human_brain_keeps_its_lengths(tracta, tmp_path):
    tracking = tracta.json("dti", "track", save_scan(tmp_path), "-o", "a.tck", "--seeds", 5)["tracking"]
    assert (tracking["min_length_mm"], tracking["max_length_mm"]) == (10, 300)


def test_no_fibre_steps_over_a_thin_region(tracta, tmp_path):
    six = TENSOR[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    save(tmp_path / "tensor.nii", np.broadcast_to(six, (20, 20, 20, 6)), np.diag([4.0, 4, 4, 1]))
    # One slice of a finer image, at z = 40, which every fibre crosses.
    save(tmp_path / "wall.nii", np.ones((200, 200, 1)), nib.affines.from_matvec(np.eye(3) / 2, [-9, -9, 40]))
    seeds = ["--seed-mask", "box:25,25,30,35,35,35", "--seeds", 200]
    for region in ("wall.nii", "box:-9,-9,40,99,99,40.4"):
        for option, kept in (("--include", 200), ("--exclude", 0)):
            words = ["dti", "track", "tensor.nii", "-o", "f.tck", "--force", *seeds, option, region]
            assert tracta.json(*words)["tracking"]["fibres"] == kept


def test_subjects_are_named_by_the_part_of_the_path_that_differs(tracta, tmp_path):
    tracta("dti", "fit", save_scan(tmp_path), "-o", "fit", "--maps", "fa")

    def names(*folders):
        for folder in folders:
            (tmp_path / folder).parent.mkdir(parents=True, exist_ok=True)
            if not (tmp_path / folder).exists():
                (tmp_path / folder).symlink_to(tmp_path / "fit")
        rows = csv.DictReader(tracta("dti", "stats", *folders).stdout.splitlines())
        return [row["subject"] for row in rows]

    assert names("a/s1", "b/s2/") == ["s1", "s2"]
    assert names("d/sub-1/dwi/dti", "./d/sub-2/dwi/dti") == ["sub-1", "sub-2"]
    assert names("e/s1/v1/dti", "e/s1/v2/dti", "e/s2/v1/dti") == ["s1/v1", "s1/v2", "s2/v1"]
    assert names("f/dti", "f/old/dti") == ["dti", "old/dti"]
    assert "twice" in tracta.error("dti", "stats", "fit", "a/../fit/", status=2)


def test_a_report_shows_no_folder(tracta, tmp_path):
    private = tmp_path / "Jo O'Brien"
    private.mkdir()
    directions, b_values = table()
    # A weighted volume without a direction, and an empty region, draw warnings that name their files.
    gradients = np.vstack([directions, np.zeros(3)]), np.r_[b_values, 1000]
    scan = save_scan(private, gradients=gradients, shape=(12, 12, 12))
    empty = save(private / "empty.nii", np.zeros((2, 2, 2)))
    options = [f"--bvec={private}/dwi.bvec", "--exclude", f"{empty}:3", "--seeds", 50]
    assert len(tracta.json("dti", "run", scan, "-o", private / "out", *options)["warnings"]) >= 2
    page = html.unescape((private / "out/report.html").read_text())
    assert "Brien" not in page and tmp_path.name not in page
    assert "tracta dti run dwi.nii --bvec=dwi.bvec --exclude empty.nii:3 --seeds 50" in page
    assert "<li>dwi.bvec: dropped" in page and "<li>empty.nii:3: " in page


def test_a_fibre_file_records_its_settings(tracta, tmp_path):
    scan = save_scan(tmp_path, shape=(12, 12, 12))
    tracta("dti", "track", scan, "-o", "f.tck", "--seeds", 40, "--angle", 30, "--include", "plane:z=10")
    header = nib.streamlines.load(tmp_path / "f.tck").header
    expected = {"seeds": "40", "angle": "30", "step_size": "1", "fa_stop": "0.15", "min_length": "10"}
    assert header.items() >= {**expected, "include": "plane:z=10", "integrator": "rk4"}.items()
    assert header["tracta_version"] == tracta("--version").stdout.split()[1]


def test_shards_of_different_scans_or_settings_are_not_merged(tracta, tmp_path):
    for name, scale in (("a", 1), ("b", 2)):
        (tmp_path / name).mkdir()
        save_scan(tmp_path / name, samples=scale * signals(*table(), shape=(12, 12, 12)))

    def track(output, scan, *options):
        tracta("dti", "track", f"{scan}/dwi.nii", "-o", output, "--seeds", 40, *options)

    track("whole.tck", "a")
    track("1.tck", "a", "--shard", "1/2")
    track("2.tck", "a", "--shard", "2/2", "--device", "reference")
    track("same.tck", "a", "--shard", "2/2")
    track("scan.tck", "b", "--shard", "2/2")
    track("angle.tck", "a", "--shard", "2/2", "--angle", 30)
    tracta("tracts", "merge", "1.tck", "2.tck", "-o", "mixed.tck")
    tracta("tracts", "merge", "1.tck", "same.tck", "-o", "merged.tck")
    assert (tmp_path / "merged.tck").read_bytes() == (tmp_path / "whole.tck").read_bytes()
    for other in ("scan.tck", "angle.tck"):
        assert "shard" in tracta.error("tracts", "merge", "1.tck", other, "-o", "wrong.tck")


def test_maps_keep_the_scans_space(tracta, tmp_path):
    image = nib.load(save_scan(tmp_path))
    image = nib.Nifti1Image(image.get_fdata(), None)
    scanner = nib.affines.from_matvec(LAS[:3, :3], [5, 6, 7])
    image.set_sform(LAS, "mni")
    image.set_qform(scanner, "scanner")
    nib.save(image, tmp_path / "dwi.nii")
    tracta("dti", "fit", "dwi.nii", "-o", "out", "--maps", "fa,tensor,mask")
    for name in ("fa", "tensor", "mask"):
        header = nib.load(tmp_path / f"out/{name}.nii.gz").header
        assert (header["sform_code"], header["qform_code"]) == (4, 1)
        np.testing.assert_allclose([header.get_sform(), header.get_qform()], [LAS, scanner], atol=1e-6)


def test_a_region_outside_the_image_is_named(tracta, tmp_path):
    words = [
        "dti",
        "track",
        save_scan(tmp_path),
        "--min-length",
        1,
        "--exclude",
        "plane:z=900",
        "-o",
        "x.tck",
    ]
    [warning] = tracta.json(*words)["warnings"]
    assert "excluded region 1 of 1" in warning and "outside the image" in warning


def test_an_image_without_a_place_is_not_matched_with_one_that_has_it(tracta, tmp_path):
    scan = save_scan(tmp_path)
    tracta("dti", "fit", scan, "-o", "fit")
    save(tmp_path / "nowhere.nii", np.ones((4, 3, 2)), None)
    for words in (["fit", scan, "--mask"], ["track", scan, "--exclude"], ["stats", "fit", "--labels"]):
        assert "nowhere.nii: it does not say where" in tracta.error(
            "dti", *words, "nowhere.nii", "-o", "x.tck"
        )
    save(scan, load(scan), None)
    assert tracta.json("dti", "fit", scan, "--mask", "nowhere.nii", "-o", "b")["fit"]["voxels_fitted"] == 24


def test_a_table_that_is_wrong_in_a_way_that_cannot_be_told_is_refused(tracta, head, tmp_path):
    samples, affine, b_values, vectors = head
    scan = save_head(tmp_path / "slab", samples[:, :, 22:30], affine, b_values, vectors * [[-1], [1], [1]])
    for command, output in (("fit", "maps"), ("track", "f.tck"), ("run", "all"), ("check", "out.bvec")):
        assert "flipped or swapped, and the scan cannot tell how" in tracta.error(
            "dti", command, scan, "-o", output
        )
        assert not (tmp_path / output).exists()
    tracta("dti", "fit", scan, "-o", "maps", "--no-fix-gradients")
