"""The server of `dti view` on folders of results, with dissection, backgrounds and regions from images."""

import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
from conftest import Tracta
from phantoms import OBLIQUE, TURN, affine_of, save, save_scan
from viewing import (
    MARKUP,
    Viewer,
    decode_message,
    rails,
    read_fibres,
    saved_and_copied,
    split_message,
    write_crossing,
    write_fibres,
    write_results,
    write_tensor,
)

BLOBS_AFFINE = affine_of(TURN @ np.diag([3, 4, 5]), TURN @ [-15, -20, -25])
BLOBS = np.random.default_rng(1).choice([0, 2, -5], (10, 10, 10), p=[0.9, 0.05, 0.05])
# The numbers by which the page asks for them.
BLOBS_IMAGE, LABELS_IMAGE, WALKS_FILE = 1, 2, 4


def walks(step_mm, count=150):
    random = np.random.default_rng(2)
    turns = [random.normal(size=(random.integers(2, 40), 3)) + random.normal(size=3) for _ in range(count)]
    steps = [step_mm * turn / np.linalg.norm(turn, axis=1, keepdims=True) for turn in turns]
    return [np.float32(random.uniform(-15, 15, 3) + np.cumsum(step, 0)) for step in steps]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    write_crossing(write_results(folder / "sub 1") / "fod.nii", degree=4)
    volumes = np.arange(3 * 4 * 5 * 2, dtype=np.float32).reshape(3, 4, 5, 2) - 10
    volumes[0, 0, 0, 1] = np.nan
    save(folder / "t1.nii.gz", volumes, OBLIQUE)
    save(folder / "blobs.nii", BLOBS, BLOBS_AFFINE, np.int8)
    write_fibres(folder / "walks.tck", walks(0.8))
    return folder


@pytest.fixture(scope="module")
def viewer(home):
    words = ["--background", "t1.nii.gz", "--region", "blobs.nii:2", "--tracts", "walks.tck", "--threads", 2]
    with Viewer(Tracta(home), "sub 1/", *words) as running:
        yield running


def scene_of(viewer):
    return json.loads(viewer.ask("scene"))


def volume_of(message, dtype):
    head, at = split_message(message)
    return head, np.frombuffer(message, dtype, offset=at).reshape(head["size"], order="F")


def test_a_folder_gives_its_bundles_as_its_table_has_them(viewer):
    scene = scene_of(viewer)
    assert scene["name"] == "sub 1" and len(scene["algorithms"]) == 3
    assert [(file["name"], file["status"], file["is_shown"], file["number"]) for file in scene["files"]] == [
        ("tracks.tck", "", False, 0),
        ("ArcuateL", "found", True, 1),
        (f"={MARKUP}", "sparse", False, 2),
        ("../tracks", "missing", False, None),
        ("walks.tck", "", True, WALKS_FILE),
    ]
    assert scene["files"][2]["figures"] == {"fibres": 2, "atlasfa": 0.4}
    _, fibres = decode_message(viewer.ask("select", {"file": 1, "regions": []}))
    np.testing.assert_allclose(fibres, rails(-24, 10, 6), atol=1e-3)
    viewer.ask("select", {"file": 3, "regions": []}, status=400)


def random_region(random):
    """As the page sends it, and a test of points."""
    role, centre = random.choice(["include", "exclude"]), random.uniform(-15, 15, 3)
    half, label = random.uniform(5, 20, 3), random.choice([None, 2, -5])

    def in_blobs(points):
        voxels = np.rint(nib.affines.apply_affine(np.linalg.inv(BLOBS_AFFINE), points)).astype(int)
        values = BLOBS[tuple(voxels[((voxels >= 0) & (voxels < 10)).all(1)].T)]
        return values != 0 if label is None else values == label

    form, holds = [
        ({"sphere": [*centre, half[0]]}, lambda points: np.linalg.norm(points - centre, axis=1) <= half[0]),
        ({"box": [*centre - half, *centre + half]}, lambda points: (abs(points - centre) <= half).all(1)),
        ({"image": BLOBS_IMAGE, "label": label}, in_blobs),
    ][random.integers(3)]
    return {"role": role, **form}, lambda fibre: holds(fibre).any() == (role == "include")


def test_a_selection_is_that_of_brute_force_on_any_threads(viewer):
    random, fibres, counts = np.random.default_rng(3), walks(0.8), set()
    for _ in range(25):
        regions, tests = zip(*(random_region(random) for _ in range(random.integers(1, 4))), strict=True)
        # Between two whole numbers of steps.
        shortest = 0.8 * (random.integers(10) + 0.5)
        request = {"file": WALKS_FILE, "regions": regions, "min_length": shortest, "points": 200}
        summary, drawn = decode_message(viewer.ask("select", request))
        kept = [f for f in fibres if 0.8 * (len(f) - 1) > shortest and all(test(f) for test in tests)]
        assert (summary["fibres"], summary["total"]) == (len(kept), len(fibres))
        counts.add(len(kept))
        if not kept:
            continue
        assert summary["mean_length_mm"] == pytest.approx(0.8 * np.mean([len(f) - 1 for f in kept]), rel=1e-5)
        even = next(kept[:: 2**n] for n in range(9) if sum(map(len, kept[:: 2**n])) <= 200)
        np.testing.assert_allclose(np.concatenate(drawn), np.concatenate(even), atol=0.002)
    assert len(counts) > 12


@pytest.mark.parametrize(("source", "extension"), [("-long steps.tck", "trk"), ("it's.trk", "tck")])
def test_a_selection_is_saved_as_its_command_writes_it(tracta, viewer, source, extension):
    """Steps of 7 mm jump over these regions."""
    file = viewer.upload(source, write_fibres(tracta.folder / source, walks(7)).read_bytes())
    regions = [
        {"role": "include", "box": [-40, -40, -0.1, 40, 40, 0.1]},
        {"role": "exclude", "sphere": [-1.5, 2, 3, 3]},
        {"role": "exclude", "image": BLOBS_IMAGE, "label": -5},
        {"role": "exclude", "image": LABELS_IMAGE},
    ]
    request = {"file": file, "regions": regions, "min_length": 20, "max_length": 200.5}
    saved, output = saved_and_copied(tracta, viewer, request, extension)
    assert saved == output.read_bytes()
    _, drawn = decode_message(viewer.ask("select", request))
    assert 5 < len(drawn) < 50
    np.testing.assert_allclose(np.concatenate(drawn), np.concatenate(read_fibres(output)), atol=0.01)


@pytest.mark.parametrize(
    "algorithm", ["tensor", pytest.param("deterministic", marks=pytest.mark.release_only)]
)
def test_a_folder_is_tracked_from_a_label_as_its_command_does(tracta, viewer, algorithm):
    regions = [
        {"role": "seed", "image": LABELS_IMAGE, "label": 7},
        {"role": "exclude", "image": BLOBS_IMAGE, "label": 2},
    ]
    saved, output = saved_and_copied(
        tracta, viewer, viewer.recipe(algorithm=algorithm, seeds=40, regions=regions)
    )
    assert saved == output.read_bytes()
    fibres = read_fibres(output)
    assert 5 < len(fibres) < 40
    assert all(((fibre[:, 0] < -5) & (fibre[:, 1] > 10)).any() for fibre in fibres)


def test_images_keep_their_own_grids(viewer, home):
    images = [(image["name"], image["is_region"], image["label"]) for image in scene_of(viewer)["images"]]
    assert images == [("t1.nii.gz", False, None), ("blobs.nii", True, 2), ("it's labels.nii.gz", True, None)]
    head, values = volume_of(viewer.ask("image", {"image": 0, "volume": 1}), "<f4")
    np.testing.assert_array_equal(values, np.nan_to_num(nib.load(home / "t1.nii.gz").dataobj[..., 1]))
    np.testing.assert_allclose(head["world_to_voxel"], np.linalg.inv(OBLIQUE)[:3], atol=1e-5)
    assert (head["low"], head["high"]) == (-7, 110)

    assert json.loads(viewer.ask("labels", {"image": LABELS_IMAGE})) == [[7, MARKUP], [300, "Right"]]
    head, inside = volume_of(viewer.ask("mask", {"image": BLOBS_IMAGE, "label": -5}), "u1")
    to_blobs = np.linalg.inv(np.vstack([head["world_to_voxel"], [0, 0, 0, 1]]) @ BLOBS_AFFINE)
    voxels = nib.affines.apply_affine(to_blobs, np.argwhere(inside))
    np.testing.assert_allclose(voxels, np.argwhere(BLOBS == -5), atol=1e-4)
    assert split_message(viewer.ask("mask", {"image": BLOBS_IMAGE, "label": 3}))[0]["centre"] is None


def test_a_wrong_selection_is_refused_with_its_cause(viewer):
    for change, cause in (
        ({"regions": [{"role": "seed", "sphere": [0, 0, 0, 1]}]}, "no seed"),
        ({"regions": [{"role": "include", "image": 0}]}, "number of a mask"),
        ({"regions": [{"role": "include", "image": 1, "label": "7"}]}, "label"),
        ({"regions": [{"role": "include", "image": 1}] * 101}, "100 may be images"),
        ({"min_length": 5, "max_length": 4}, "above the maximum"),
        ({"min_length": "5"}, "min_length"),
    ):
        assert cause in viewer.ask("select", {"file": 0, "regions": [], **change}, status=400).decode()
    assert b"volume" in viewer.ask("image", {"image": 0, "volume": 2}, status=400)


def test_a_scan_offers_its_raw_volumes(tracta):
    scan = save_scan(tracta.folder)
    with Viewer(tracta, scan, "--mask", "none") as viewer:
        assert scene_of(viewer)["images"][0]["b_values"] == pytest.approx([0] + [1000] * 30)
        _, values = volume_of(viewer.ask("image", {"image": 0, "volume": 17}), "<f4")
    np.testing.assert_array_equal(values, nib.load(scan).dataobj[..., 17])


def test_a_folder_of_maps_alone_is_shown_and_its_files_must_not_change(tracta):
    tracta("dti", "fit", save_scan(tracta.folder), "--mask", "none", "--maps", "fa,s0,mask", "-o", "fit")
    folder = tracta.folder / "fit"
    write_fibres(folder / "tracks.tck", rails(0, 0, 3))
    (folder / "broken.nii").write_text("no image")
    with Viewer(tracta, "fit") as viewer:
        scene, selection = scene_of(viewer), {"file": 0, "regions": [], "format": "tck"}
        assert [image["name"] for image in scene["images"]] == ["mask.nii.gz", "s0.nii.gz"]
        assert scene["files"][0]["is_shown"] and [each["name"] for each in scene["maps"]] == ["FA"]
        fa = nib.load(folder / "fa.nii.gz").get_fdata().ravel("F")
        np.testing.assert_array_equal(np.frombuffer(viewer.ask("volumes"), "<f4", fa.size), fa)
        assert b"no tensors" in viewer.ask("track", viewer.recipe(), status=400)
        assert decode_message(viewer.ask("select", selection))[0]["fibres"] == 3

        os.replace(write_fibres(tracta.folder / "new.tck", rails(0, 0, 4)), folder / "tracks.tck")
        os.replace(folder / "s0.nii.gz", folder / "mask.nii.gz")
        for route, request in (("select", selection), ("save", selection), ("mask", {"image": 0})):
            assert b"has changed since" in viewer.ask(route, request, status=422)


@pytest.mark.parametrize(("count", "figures"), [("1126", {"fibres": 1126, "fa": 0.5}), ("1.126", {})])
def test_a_table_from_a_spreadsheet_gives_its_figures_or_none(tracta, count, figures):
    save(tracta.folder / "fa.nii", np.ones((3, 3, 3)))
    write_fibres(tracta.folder / "bundles/A.tck", rails(0, 0, 1))
    table = f"\ufeffBundle;Status;Fibres;FA;Notes\r\nA;Found;{count};0,5;fine\r\nTotal;;1126;;\r\n"
    (tracta.folder / "bundles.csv").write_text(table)
    with Viewer(tracta, ".") as viewer:
        assert [(file["name"], file["figures"]) for file in scene_of(viewer)["files"]] == [("A", figures)]


def test_another_kind_of_folder_is_told_what_to_open(tracta):
    def refusal(*words, status=1):
        return tracta.error("dti", "view", *words, status=status)

    tracta("dti", "fit", save_scan(tracta.folder), "--mask", "none", "-o", "study/sub-2/ses-a")
    assert "such as study/sub-2/ses-a." in refusal("study")
    scan = tracta.folder / "study/sub-2/ses-a"
    assert "not a folder of results" in refusal(scan, "--bmax", 1000, status=2)
    assert "spheres" in refusal(scan, "--region", "1,2,3,4", status=2)
    assert "31 volumes" in refusal(scan, "--region", "dwi.nii")
    assert "absent.nii" in refusal(scan, "--background", "absent.nii")
    (scan / "failure.txt").write_text("It failed.\n")
    assert "failure.txt" in refusal(scan)
    (tracta.folder / "study/quality.csv").write_text("subject,session,verdict\n")
    assert "tables of a cohort" in refusal("study")


def test_dicom_with_results_below_it_opens_as_a_scan(tracta, data):
    shutil.copytree(data.parent / "pipeline/dicom-siemens-mosaic", tracta.folder / "dicom")
    (tracta.folder / "dicom").chmod(0o755)
    tracta("dti", "fit", save_scan(tracta.folder), "--mask", "none", "-o", "dicom/fit")
    with Viewer(tracta, "dicom") as viewer:
        scene = scene_of(viewer)
        assert (
            scene["deconvolves"] and volume_of(viewer.ask("image", {"image": 0, "volume": 1}), "<f4")[1].any()
        )


@pytest.mark.release_only
def test_a_file_too_large_to_hold_is_dissected_whole_in_bounded_memory(tracta):
    count = 4_400_000
    rows = np.full((count, 3, 3), np.nan, "<f4")
    rows[:, :2] = [[0, 0, 0], [0, 1, 0]]
    rows[:, :2, 0] = np.arange(count)[:, None] % 7
    with open(tracta.folder / "many.tck", "wb") as file:
        file.write(
            f"mrtrix tracks\ncount: {count}\ndatatype: Float32LE\nfile: . 96\nEND\n".encode().ljust(96)
        )
        rows.tofile(file)
        np.full(3, np.inf, "<f4").tofile(file)
    with Viewer(tracta, write_tensor(tracta.folder / "tensor.nii"), "--tracts", "many.tck") as viewer:
        request = {"file": 0, "regions": [{"role": "include", "sphere": [3, 0, 0, 0.5]}], "points": 100}
        whole, draft = (
            decode_message(viewer.ask("select", {**request, "draft": d}))[0] for d in (False, True)
        )
        with open(f"/proc/{viewer.process.pid}/status") as status:
            (peak_kib,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    (tracta.folder / "many.tck").unlink()
    assert (whole["fibres"], whole["is_sample"]) == ((rows[:, 0, 0] == 3).sum(), False)
    assert (draft["fibres"], draft["is_sample"]) == ((rows[::4, 0, 0] == 3).sum(), True)
    assert peak_kib < 250_000, "to hold them all would take 390 MB"
