"""From videos and labels to models, scores and their evaluation."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from capsules import (
    KEYS,
    descriptor_of,
    features_of,
    join_as_avi,
    libsvm_decisions,
    scores_of,
    svm_train,
    write_exam,
)
from conftest import Tracta
from device_jobs import environment
from guides import run_guide
from PIL import Image

SIZES = [4, 12, 24, 10]
ZONES = np.repeat([1, 2, 3, 4], SIZES)
HEADER = "video,first_frame,last_frame,zone,patient\n"
MOCK = Tracta.path.parents[1] / "mock-cuda"


def manifest_rows(video, patient, sizes=SIZES):
    ends = np.cumsum(sizes)
    return "".join(f"{video},{ends[z] - sizes[z]},{ends[z] - 1},{z + 1},{patient}\n" for z in range(4))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Four labelled exams of three patients, a fifth as a folder and as a video, and a model of the four."""
    folder = tmp_path_factory.mktemp("study")
    for seed, name in enumerate(["a", "b", "c", "d", "frames"]):
        write_exam(folder / name, ZONES, seed)
    join_as_avi(folder / "frames", folder / "exam.avi")
    rows = (manifest_rows(*pair) for pair in zip("abcd", ["P1", "p2", "p1", "p3"], strict=True))
    (folder / "labels.csv").write_text(HEADER + "".join(rows))
    Tracta(folder)("capsule", "train", "labels.csv", "-o", "zones.model")
    return folder


@pytest.fixture(scope="module")
def kvasir(data):
    return data.parent / "capsule/kvasir-capsule-keyframes"


@pytest.fixture
def devices():
    """ThreadSanitizer cannot follow PoCL."""
    return ["cpu", "reference"] + ([] if Tracta.sanitized else ["opencl"])


def test_features_of_real_frames_follow_the_definition(tracta, kvasir, devices):
    expected = [descriptor_of(path) for path in sorted((kvasir / "4ab").iterdir())[:31]]
    for device in devices:
        assert np.array_equal(
            features_of(tracta, kvasir / "4ab", "--device", device, "--shard", "1/4"), expected[:30]
        )


def test_full_range_greys_keep_their_bins(tracta, tmp_path):
    (tmp_path / "grey").mkdir()
    for frame, level in enumerate([68, 185]):
        Image.new("RGB", (32, 32), (level,) * 3).save(tmp_path / f"grey/{frame}.jpg")
    rows = tracta(
        "capsule", "features", join_as_avi(tmp_path / "grey", tmp_path / "grey.avi")
    ).stdout.splitlines()
    assert rows[0] == "frame," + ",".join(f"b{k}" for k in range(256))
    for frame, filled in enumerate([64, 128]):
        assert rows[1 + frame] == f"{frame}," + ",".join("15" if k == filled else "0" for k in range(256))


def test_a_generated_exam_is_split_where_its_organs_change(tracta, study, tmp_path):
    summary = tracta.json(
        "capsule", "segment", study / "exam.avi", "--model", study / "zones.model", "-o", "out"
    )
    segments = json.loads((tmp_path / "out/segments.json").read_text())
    assert segments["first_frame"] == {"stomach": 4, "small_bowel": 16, "colon": 40}
    assert segments["transit_time_s"] == {"gastric": 6, "small_bowel": 12, "total": 20}
    assert (summary["frames"], summary["damaged_frames"], summary["warnings"]) == (50, 0, [])
    assert "data:image" in (tmp_path / "out/report.html").read_text()


def test_training_gives_what_svm_train_does_on_zones_of_one_size(tracta, study, tmp_path):
    (tmp_path / "labels.csv").write_text(HEADER + manifest_rows(study / "a", "p"))
    summary = tracta.json("capsule", "train", "labels.csv", "-o", "m", "--frames-per-zone", 6)
    assert summary["training_frames"] == dict(zip(KEYS, [4, 6, 6, 6], strict=True))
    # The middle of each sixth of a zone; and the four frames of the first zone, repeated up to six.
    picked = [0, 0, 1, 2, 2, 3, 5, 7, 9, 11, 13, 15, 18, 22, 26, 30, 34, 38, 40, 42, 44, 45, 47, 49]
    features = features_of(tracta, study / "a") / 15
    scores = scores_of(tracta, study / "a", "m")
    for zone in range(4):
        labels = np.where(ZONES[picked] == zone + 1, 1, -1)
        peer = svm_train(tmp_path / "peer.svm", labels, features[picked], "-t 1 -d 3 -g 1 -r 1")
        assert np.allclose(scores[:, zone], libsvm_decisions(peer, features), atol=1e-5)


@pytest.mark.parametrize(
    ("scale", "options"),
    [
        ("unit", ["-t 1 -d 3 -g 1 -r 1 -c 1000"] * 4),
        ("raw", ["-t 1 -d 3 -g 1 -r 1", "-t 1 -d 3", "-s 1 -n 0.1 -t 1 -d 2 -r 2", "-t 2 -g 0.002 -b 1"]),
        ("unit", ["-t 0", "-t 2 -g 0.001 -c 1e4", "-t 3 -g 0.02 -r -0.5 -c 100", "-t 1 -d 5 -g 0.2 -r 1"]),
    ],
)
def test_imported_models_score_real_frames_as_libsvm_does(tracta, kvasir, tmp_path, devices, scale, options):
    video = kvasir / "4ae_256.avi"
    features = features_of(tracta, video) / (15 if scale == "unit" else 1)
    # Labels that no colour explains give many vectors, with large coefficients. With 0 for the rest, LIBSVM
    # takes the first label that it meets as the positive one.
    zones = np.random.default_rng(0).integers(4, size=len(features))
    models = [svm_train(tmp_path / f"{z}.svm", (zones == z) * 1, features, options[z]) for z in range(4)]
    assert tracta.json("capsule", "import", *models, "-o", "m", "--scale", scale)["warnings"] == []
    expected = np.column_stack([libsvm_decisions(model, features) for model in models])
    for device in devices:
        error = abs(scores_of(tracta, video, "m", "--device", device, "--shard", "1/4") - expected[:32])
        assert np.all(error.max(axis=0) < 1e-6 * abs(expected).max(axis=0)), device


def test_the_whole_path_runs_on_real_frames_with_two_zones(tracta, kvasir, tmp_path):
    """The labels are model-labelled, so this shows that the steps fit together and no more."""
    rows = [line.split(",") for line in (kvasir / "model_labelled_zones.csv").read_text().splitlines()[1:]]
    names = {"stomach": "stomach", "intestine": "small bowel"}
    listed = [(exam, first, last, names[guess]) for exam, first, last, guess in rows if guess in names]
    (tmp_path / "labels.csv").write_text(
        HEADER + "".join(f"{kvasir}/{row[0]}_256.avi,{','.join(row[1:])},{row[0]}\n" for row in listed)
    )
    trained = tracta.json("capsule", "train", "labels.csv", "-o", "m", "--frames-per-zone", 100)
    assert "no frames of the oesophagus" in trained["warnings"][0] and "colon" in trained["warnings"][1]
    segmented = tracta.json("capsule", "segment", kvasir / "4ae_256.avi", "--model", "m", "-o", "out")
    assert 37 <= segmented["first_frame"]["small_bowel"] <= 48 and not segmented["colon_reached"]
    assert "trained without the colon" in segmented["warnings"][1]
    assert segmented["warnings"][1] in (tmp_path / "out/report.html").read_text()
    assert [tracta.json("info", "m")[key] is None for key in KEYS] == [True, False, False, True]
    assert tracta("info", "m").stdout.count("not trained") == 2
    evaluated = tracta.json("capsule", "evaluate", "labels.csv", "--model", "m")
    assert np.sum(evaluated["confusion"], axis=1).tolist() == [0, 67, 522, 0]
    assert evaluated["f1"]["colon"] is None


def test_shards_and_threads_change_no_byte(tracta, study, tmp_path):
    features = ["capsule", "features", study / "exam.avi"]
    shards = [tracta(*features, "--shard", f"{i}/3", "--threads", i).stdout.splitlines() for i in (1, 2, 3)]
    whole = tracta(*features, "--threads", 7).stdout.splitlines()
    assert [shard[0] for shard in shards] == [whole[0]] * 3
    assert [row for shard in shards for row in shard[1:]] == whole[1:]
    told = tracta(*features, "--shard", "1/50", "--fps", 2).stderr
    assert "Described 1 frame on" in told and "--fps is not used" in told
    assert tracta(*features, "--shard", "1/60").stdout.splitlines() == whole[:1]

    segment = ["capsule", "segment", study / "exam.avi", "--model", study / "zones.model"]
    tracta(*segment, "-o", "whole", "--threads", 7)
    for i, frames in enumerate([16, 17, 17], 1):
        assert tracta.json(*segment, "-o", i, "--shard", f"{i}/3", "--threads", i)["frames"] == frames
    joined = tracta("capsule", "barriers", *(f"{i}/frames.csv" for i in (1, 2, 3))).stdout
    assert joined == (tmp_path / "whole/segments.json").read_text()


@pytest.mark.release_only
def test_two_devices_share_a_video_and_change_no_byte(tracta, study, tmp_path):
    segment = ["capsule", "segment", study / "exam.avi", "--model", study / "zones.model"]
    two = environment(POCL_DEVICES="pthread pthread", OCL_ICD_VENDORS="pocl.icd", TRACTA_CHUNK_ITEMS=1)
    assert tracta.json(*segment, "-o", "two", "--device", "all", env=two)["device"] == "opencl:0,opencl:1"
    tracta(*segment, "-o", "one", "--device", "opencl:0", env=two)
    tracta(*segment, "-o", "cpu", "--device", "cpu")
    assert (tmp_path / "two/frames.csv").read_bytes() == (tmp_path / "one/frames.csv").read_bytes()
    assert (tmp_path / "two/source.json").read_bytes() == (tmp_path / "cpu/source.json").read_bytes()


@pytest.mark.skipif(not (MOCK / "libcuda.so.1").exists(), reason="this build has no CUDA")
def test_segment_keeps_the_rules_of_the_cuda_driver(tracta, study, tmp_path):
    # Frames that each fill over half a stage, so that the two stages take turns.
    video = shutil.copytree(study / "frames", tmp_path / "video")
    for frame, side in enumerate([800, 800, 800, 1100, 800]):
        Image.new("RGB", (side, side)).save(video / f"{frame}.jpg")
    segment = ["capsule", "segment", video, "--model", study / "zones.model", "--device", "all"]
    mock = {"LD_LIBRARY_PATH": MOCK, "OCL_ICD_VENDORS": tmp_path, "MOCK_CUDA_DEVICES": 2}
    assert tracta.json(*segment, "-o", "out", env=environment(**mock))["device"].startswith("cuda:")
    lost = environment(**mock, MOCK_CUDA_FAIL="cuLaunchKernel 5 700")
    assert "Mock GPU" in tracta.error(*segment, "-o", "lost", env=lost)
    assert not (tmp_path / "lost").exists()


def test_damaged_frames_get_no_values_and_shift_nothing(tracta, study, tmp_path, devices):
    video = shutil.copytree(study / "frames", tmp_path / "video")
    damaged = [0, 20, 21, 22, 23, 49]
    for frame in damaged:
        (video / f"{frame}.jpg").write_bytes((video / f"{frame}.jpg").read_bytes()[: 10 * frame])
    model = study / "zones.model"
    expected = [features_of(tracta, study / "frames"), scores_of(tracta, study / "frames", model)]
    for values in expected:
        values[damaged] = np.nan
    for device in devices:
        assert np.array_equal(features_of(tracta, video, "--device", device), expected[0], equal_nan=True)
        assert np.allclose(scores_of(tracta, video, model, "--device", device), expected[1], equal_nan=True)

    (tmp_path / "labels.csv").write_text(HEADER + manifest_rows("video", "p"))
    for words in (["train", "labels.csv", "-o", "m"], ["evaluate", "labels.csv", "--model", model]):
        summary = tracta.json("capsule", *words)
        assert (summary["frames"], summary["damaged_frames"]) == (50, 6)
        assert "0, 20, 21, 22, 23 and more" in summary["warnings"][0]


def test_evaluation_counts_frames_and_barrier_errors(tracta, study, tmp_path):
    # The exam's stomach is labelled 6 frames too long. The folder has no times, and its last ten frames are
    # called small bowel; its first 20 are not listed.
    rows = manifest_rows(study / "exam.avi", "p", [4, 18, 18, 10]) + f"{study / 'a'},20,49,3,q\n"
    (tmp_path / "labels.csv").write_text(HEADER + rows)
    evaluate = ["capsule", "evaluate", "labels.csv", "--model", study / "zones.model"]
    tracta(*evaluate, "-o", "result.json")
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["confusion"] == [[4, 0, 0, 0], [0, 12, 6, 0], [0, 0, 38, 10], [0, 0, 0, 10]]
    assert result["macro_f1"] == pytest.approx(np.mean([1, 24 / 30, 76 / 92, 20 / 30]))
    assert result["accuracy"] == 64 / 80
    found = result["videos"][1]["barriers"]["small_bowel"]
    assert found == {"labelled": 22, "found": 16, "error_frames": -6, "error_minutes": -0.05}
    errors = result["barrier_errors"]
    assert errors["small_bowel"]["frames"] == {"median": 6, "mean": 6, "largest": 6}
    assert errors["small_bowel"]["minutes"] == {"median": 0.05, "mean": 0.05, "largest": 0.05}
    assert [errors["colon"][key] for key in ("compared", "missed", "invented")] == [1, 0, 1]
    text = tracta(*evaluate, "--fps", 0.1).stdout
    assert "Macro-F1 0.8232" in text and "1.00 / 1.00 / 1.00" in text


def test_folds_never_split_a_patient_or_train_on_their_own(tracta, study, tmp_path):
    result = tracta.json("capsule", "evaluate", study / "labels.csv", "--folds", 3)
    assert {video["video"]: video["fold"] for video in result["videos"]} == {"a": 1, "c": 1, "b": 2, "d": 3}
    assert result["confusion"] == np.diag(4 * np.array(SIZES)).tolist()
    assert "3 patients" in tracta.error("capsule", "evaluate", study / "labels.csv", "--folds", 4)

    # Each patient's labels are the other's swapped, so a model that saw only the other gets all wrong.
    rows = [f"{study / v},4,15,{z},\n{study / v},16,39,{5 - z},\n" for v, z in (("a", 2), ("b", 3))]
    (tmp_path / "swapped.csv").write_text(HEADER + "".join(rows))
    swapped = tracta.json("capsule", "evaluate", "swapped.csv", "--folds", 2)
    assert swapped["accuracy"] == 0 and "it names no patients" in swapped["warnings"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("evaluate labels.csv", "--model"),
        ("evaluate labels.csv --model zones.model --folds 2", "either"),
        ("evaluate labels.csv --folds 1", "--folds"),
        ("train labels.csv -o m --frames-per-zone 0", "--frames-per-zone"),
        ("import a b c -o m", "M4"),
        ("import a b c d -o m --scale log", "unit, raw"),
        ("features exam.avi --json", "standard output"),
        ("segment exam.avi -o out", "--model"),
    ],
)
def test_wrong_usage_exits_2(study, words, cause):
    assert cause in Tracta(study).error("capsule", *words.split(), status=2)


def test_no_output_replaces_an_input(study):
    for words in (
        "train labels.csv -o labels.csv",
        "features exam.avi -o exam.avi",
        "evaluate labels.csv --model zones.model -o zones.model",
    ):
        assert "input" in Tracta(study).error("capsule", *words.split(), "--force")


@pytest.mark.release_only
def test_memory_does_not_grow_with_the_frames_but_for_their_scores(tracta, study, tmp_path):
    peaks = []
    for loops in (100, 1000):
        words = [
            "ffmpeg",
            "-v",
            "error",
            "-y",
            "-stream_loop",
            loops - 1,
            "-i",
            study / "exam.avi",
            "-c",
            "copy",
        ]
        subprocess.run([*map(str, words), tmp_path / "long.avi"], check=True)
        segment = tracta.command(
            "capsule", "segment", "long.avi", "--model", study / "zones.model", "-o", loops
        )
        timed = subprocess.run(
            ["time", "-f", "%M", *segment, "--quiet"], cwd=tmp_path, capture_output=True, check=True
        )
        peaks.append(1024 * int(timed.stderr))
    assert (peaks[1] - peaks[0]) / 45_000 < 150


@pytest.mark.release_only
def test_the_guide_runs(study, tmp_path):
    for name in ("exam.avi", "ann.avi", "bob.avi"):
        shutil.copy(study / "exam.avi", tmp_path / name)
    shutil.copytree(study / "frames", tmp_path / "exams/carol")
    run_guide("capsule.md", tmp_path)
    run_guide("capsule-models.md", tmp_path)
    for folder in ("exam", "imported"):
        assert json.loads((tmp_path / folder / "segments.json").read_text())["first_frame"]["colon"] == 40
