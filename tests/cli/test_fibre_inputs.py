"""Gzipped fibres, pipes, and the maps, masks and regions that go with a bundle."""

import gzip
import io
import os

import fibre_peers as peers
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from fibre_peers import AFFINES, FORMATS, assert_same, load

LINE = np.float32([[1, 1, 1], [2, 2, 2]])


@pytest.mark.parametrize("extension", FORMATS)
def test_a_gzipped_file_reads_as_the_plain_one(tracta, tmp_path, extension):
    fibres = peers.with_data(peers.wandering_lines(AFFINES["oblique"], 500))
    plain, packed = tmp_path / f"in.{extension}", tmp_path / f"in.{extension}.GZ"
    tracta("tracts", "convert", peers.save_trk(tmp_path / "a.trk", fibres, AFFINES["oblique"]), "-o", plain)
    whole = gzip.compress(plain.read_bytes(), 1)
    packed.write_bytes(whole)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    tracta("tracts", "convert", packed, "-o", "out.vtp", env=os.environ | {"TMPDIR": str(scratch)})
    assert_same(
        load(tmp_path / "out.vtp"), fibres if extension not in ("tck", "dat") else peers.Fibres(fibres.lines)
    )
    assert tracta.json("info", packed)["fibres"] == 500 and not any(scratch.iterdir())
    for damaged in (whole[:-20], whole[:-8] + bytes(4) + whole[-4:], gzip.compress(b"no fibres\n")):
        packed.write_bytes(damaged)
        assert f"{packed.name}: " in tracta.error("tracts", "stats", packed)


@pytest.mark.parametrize(
    "words",
    [
        "render pipe.tck -o out.png",
        "render in.tck --background pipe.nii -o out.png",
        "profile pipe.tck --map m=map.nii",
        "merge in.tck pipe.tck -o out.tck",
    ],
)
def test_a_pipe_that_would_be_read_twice_is_refused(tracta, tmp_path, words):
    peers.save_tck(tmp_path / "in.tck", [LINE])
    peers.save_image(tmp_path / "map.nii", np.ones((4, 4, 4), np.float32), np.eye(4))
    os.mkfifo(tmp_path / "pipe.tck")
    os.mkfifo(tmp_path / "pipe.nii")
    assert "it is a pipe" in tracta.error("tracts", *words.split())


def make_subjects(folder, fibres, image):
    """sub-1 and sub-2, whose maps hold their numbers."""
    for number in (1, 2):
        subject = f"sub-{number}"
        paths = [folder / subject / name.format(subject) for name in (fibres, image)]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        peers.save_tck(paths[0], [LINE, LINE])
        peers.save_image(paths[1], np.full((4, 4, 4), number, np.float32), np.eye(4))
    return [f"sub-1/{fibres}", f"sub-2/{fibres}"], f"sub-1/{image.format('sub-1')}"


def means(result):
    return pd.read_csv(io.StringIO(result.stdout)).m_mean.tolist()


@pytest.mark.parametrize(
    ("fibres", "image", "cure"),
    [
        ("x.tck", "fa.nii", "{folder}/fa.nii"),
        ("bundles/x.tck", "fa.nii.gz", "{folder}/../fa.nii.gz"),
        ("tracts/x.tck", "dti/fa.nii", "{folder}/../dti/fa.nii"),
        ("dwi/x.tck", "dwi/{}_fa.nii", None),
    ],
)
def test_another_subject_s_map_is_refused(tracta, tmp_path, fibres, image, cure):
    files, first_map = make_subjects(tmp_path, fibres, image)
    assert means(tracta("tracts", "stats", files[0], "--map", f"m={first_map}")) == [1]
    message = tracta.error("tracts", "stats", *files, "--map", f"m={first_map}")
    assert f"{files[1]}: it has its own" in message
    assert "another subject" in tracta.error("tracts", "profile", files[1], "--map", f"m={first_map}")
    if cure:
        assert cure in message
        assert means(tracta("tracts", "stats", *files, files[0], "--map", f"m={cure}")) == [1, 2, 1]


@pytest.mark.parametrize(
    ("fibres", "image", "names"),
    [
        ("sub-1/ses-{0}/tracts/x.tck", "sub-1/ses-{0}/dwi/sub-1_ses-{0}_fa.nii", "ab"),
        ("sub-{0}/ses-{0}/x.tck", "sub-{0}/ses-{0}/dti/fa.nii", "ab"),
        ("tracts/{0}/x.tck", "maps/{0}/fa.nii", ["ann", "bo"]),
        ("p{0}_cst.tck", "p{0}_fa.nii", ["7", "12"]),
        ("sub_{0}_cst.tck", "maps/sub_{0}_fa.nii", ["01", "02"]),
        ("{0}/x.tck", "{0}/{0}_fa.nii", ["pat_02", "ctl_01"]),
        ("{0}/ses_01/x.tck", "{0}/ses_01/{0}_fa.nii", ["002_S_0413", "011_S_4105"]),
    ],
)
def test_another_subject_s_map_is_refused_in_any_tree(tracta, tmp_path, fibres, image, names):
    for name in names:
        for path in (fibres, image):
            (tmp_path / path.format(name)).parent.mkdir(parents=True, exist_ok=True)
        peers.save_tck(tmp_path / fibres.format(name), [LINE, LINE])
        peers.save_image(tmp_path / image.format(name), np.ones((4, 4, 4), np.float32), np.eye(4))
    words = ["tracts", "stats", "--map", f"m={image.format(names[0])}"]
    assert means(tracta(*words, fibres.format(names[0]))) == [1]
    assert f"its own {image.format(names[1])}" in tracta.error(*words, fibres.format(names[1]))


@pytest.mark.parametrize(
    "words",
    [
        "stats in.tck --map m=nowhere.nii",
        "profile in.tck --map m=nowhere.nii",
        "density in.tck --reference nowhere.nii -o out.nii",
        "filter in.tck --exclude nowhere.nii -o out.tck",
    ],
)
def test_an_image_without_a_place_serves_only_fibres_that_lie_in_it(tracta, tmp_path, words):
    peers.save_image(tmp_path / "nowhere.nii", np.ones((4, 4, 4), np.float32), None)
    peers.save_tck(tmp_path / "in.tck", [LINE, LINE - 20])
    assert "nowhere.nii: it does not say where" in tracta.error("tracts", *words.split())
    peers.save_tck(tmp_path / "in.tck", [LINE, LINE])
    tracta("tracts", *words.split())


@pytest.mark.parametrize(
    ("fibres", "image", "other"),
    [
        ("sub-1_model-DTI_x.tck", "sub-1_model-DKI_fa.nii", "sub-1_model-DTI_fa.nii"),
        ("acq-b3000_x.tck", "acq-b1000_fa.nii", "acq-b3000_fa.nii"),
        ("T1_x.tck", "T2.nii", "T1.nii"),
        ("fa/x.tck", "md/md.nii", "fa/fa.nii"),
        ("bundle_01.tck", "02_fa.nii", "01_fa.nii"),
    ],
)
def test_another_map_of_the_same_subject_is_sampled(tracta, tmp_path, fibres, image, other):
    for value, path in enumerate((other, image)):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        peers.save_image(tmp_path / path, np.full((4, 4, 4), value, np.float32), np.eye(4))
    peers.save_tck(tmp_path / fibres, [LINE, LINE])
    assert means(tracta("tracts", "stats", fibres, "--map", f"m={image}")) == [1]


def test_only_some_subjects_of_a_cohort_need_a_place(tracta, tmp_path):
    files, first_map = make_subjects(tmp_path, "x.tck", "fa.nii")
    peers.save_image(tmp_path / first_map, np.ones((4, 4, 4), np.float32), None)
    assert means(tracta("tracts", "stats", *files, files[0], "--map", "m={folder}/fa.nii")) == [1, 2, 1]


def test_a_map_that_is_shared_or_meant_is_sampled(tracta, tmp_path):
    files, first_map = make_subjects(tmp_path, "x.tck", "fa.nii")
    peers.save_image(tmp_path / "atlas.nii", np.full((4, 4, 4), 7, np.float32), np.eye(4))
    assert means(tracta("tracts", "stats", *files, "--map", "m=atlas.nii")) == [7, 7]
    assert means(tracta("tracts", "stats", *files, "--map", "m={folder}/../sub-1/fa.nii")) == [1, 1]
    (tmp_path / "sub-2/fa.nii").rename(tmp_path / "sub-2/fa.nrrd")
    assert "sub-2/fa.nrrd" in tracta.error("tracts", "stats", *files, "--map", f"m={first_map}")
    (tmp_path / "sub-2/fa.nrrd").unlink()
    (tmp_path / "sub-2/fa.nii").symlink_to(tmp_path / first_map)
    assert means(tracta("tracts", "stats", *files, "--map", f"m={first_map}")) == [1, 1]


@pytest.fixture
def rails(tmp_path):
    """Four fibres of one long step along x, at y = 0, 2, 4 and 6."""
    peers.save_tck(tmp_path / "in.tck", [np.float32([[-30, y, 0], [30, y, 0]]) for y in (0, 2, 4, 6)])


def kept_rails(tracta, *criteria):
    tracta("tracts", "filter", "in.tck", "-o", "out.tck", "--force", *criteria)
    return [line[0, 1] for line in load(tracta.folder / "out.tck").lines]


@pytest.mark.parametrize("region", ["5,3,0,1.5", "box:5,1,-1,5.1,5,1", "sheet.nii"])
def test_a_long_step_touches_a_thin_region(tracta, tmp_path, rails, region):
    sheet = np.zeros((5, 4, 1), np.uint8)
    sheet[2, 1:3] = 1
    peers.save_image(tmp_path / "sheet.nii", sheet, np.diag([0.5, 2, 2, 1]))
    assert kept_rails(tracta, "--include", region) == [2, 4]
    assert kept_rails(tracta, "--exclude", region) == [0, 6]


@pytest.mark.parametrize("stored", ["u1", "i1", "i2"])
def test_labels_and_masks_stored_with_a_scale(tracta, tmp_path, rails, stored):
    image = nib.Nifti1Image(np.float64([0, 1, 7, 0]).reshape(1, 4, 1), np.diag([2, 2, 2, 1]))
    image.set_data_dtype(stored)
    image.to_filename(tmp_path / "labels.nii")
    assert nib.load(tmp_path / "labels.nii").dataobj.slope < 1
    assert kept_rails(tracta, "--include", "labels.nii:1") == [2]
    assert kept_rails(tracta, "--include", "labels.nii") == [2, 4]


@pytest.mark.parametrize("region", ["0,206,0,5", "plane:y=201", "box:0,201,0,1,202,1", "far.nii"])
def test_a_region_far_from_the_fibres_is_named(tracta, tmp_path, rails, region):
    peers.save_image(
        tmp_path / "far.nii", np.ones((1, 1, 1), np.uint8), peers.affine_of(np.eye(3) * 2, (0, 202, 0))
    )
    summary = tracta.json(
        "tracts", "filter", "in.tck", "-o", "o.tck", "--exclude", "0,20,0,1", "--exclude", region
    )
    (warning,) = summary["warnings"]
    assert summary["fibres"] == 4 and "excluded region 2 of 2 lies about 195 mm outside" in warning


def test_a_bundle_of_one_fibre_is_named(tracta, tmp_path, rails):
    peers.save_image(tmp_path / "map.nii", np.ones((1, 1, 1), np.float32), np.diag([99, 99, 99, 1]))
    assert (
        "only one" in tracta("tracts", "filter", "in.tck", "-o", "one.tck", "--include", "plane:y=2").stderr
    )
    for command in ("stats", "profile"):
        assert "one.tck: it holds only one" in tracta("tracts", command, "one.tck", "--map=m=map.nii").stderr
        assert "warning" not in tracta("tracts", command, "in.tck", "--map=m=map.nii").stderr
