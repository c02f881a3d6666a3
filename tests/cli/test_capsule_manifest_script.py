"""scripts/capsule-manifest on label files in the layouts of Galar and the Rhode Island set, and the guide."""

import csv
import subprocess

import pytest
from conftest import ROOT
from flat_exams import COLOURS, first_frames, segments_in, write_frames
from guides import run_guide
from PIL import Image

GALAR_HEADER = [
    "index",
    "z-line",
    "mouth",
    "esophagus",
    "stomach",
    "small intestine",
    "colon",
    "section",
    "frame",
]
SECTIONS = ["mouth", "esophagus"] + ["stomach"] * 3 + ["small intestine"] * 3 + ["colon"] * 2
ORGANS = ["1_esophagus", "2_stomach", "3_small_bowel", "4_colon"]


def write_picture(path, zone):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (16, 16), COLOURS[zone]).save(path, "PNG")


def write_galar(root, exam, separator=","):
    """Frames 15, 20, 25 and so on, as the exams that list every fifth have them."""
    (root / "Labels").mkdir(parents=True, exist_ok=True)
    rows = [GALAR_HEADER]
    for index, section in enumerate(SECTIONS, 3):
        rows.append([index, 0, *(int(name == section) for name in GALAR_HEADER[2:7]), section, 5 * index])
        write_picture(root / f"{exam}/frame_{5 * index:06}.PNG", max(GALAR_HEADER.index(section) - 2, 1))
    (root / f"Labels/{exam}.csv").write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))


def write_rhode_island(root):
    """Three pictures an organ, numbered through the study. The list has all but number 4, out of order."""
    paths = [f"{study}/{ORGANS[k // 3]}/image-{k:05}.png" for study in ("s002", "s003") for k in range(12)]
    for path in paths:
        write_picture(root / path, int(path[5]))
    rows = [f"{path.split('/')[1]},{path}\n" for path in reversed(paths) if "00004" not in path]
    (root / "path_train.csv").write_text("organ,path\n" + "".join(rows))


def convert(folder, *words, status=0, output="manifest.csv"):
    command = [ROOT / "scripts/capsule-manifest", *words, "--images", "set", "-o", output]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    return result.stderr


def ranges_in(folder):
    rows = list(csv.reader((folder / "manifest.csv").read_text().splitlines()))
    assert rows[0] == ["video", "first_frame", "last_frame", "zone", "patient"]
    return [" ".join(row) for row in rows[1:]]


def test_galar_frames_are_numbered_by_their_places_in_the_folder(tmp_path):
    write_galar(tmp_path / "set", 7, ";")
    labels = tmp_path / "set/Labels/7.csv"
    labels.write_text("\ufeffExam 7\n" + labels.read_text().replace("stomach;30", "stomach;31") + ";;\n")
    (tmp_path / "set/7/frame_000045.PNG").unlink()
    assert "left out 2 missing pictures" in convert(tmp_path, "galar", "set/Labels")
    expected = ["0 1 oesophagus", "2 2 stomach", "4 4 stomach", "5 6 small_bowel", "7 8 colon"]
    assert ranges_in(tmp_path) == [f"./set/7 {text} galar-7" for text in expected]
    assert "already exists" in convert(tmp_path, "galar", "set/Labels", status=1)


def test_frames_of_no_organ_are_counted_and_a_new_folder_is_made(tmp_path):
    write_galar(tmp_path / "set", 7)
    labels = tmp_path / "set/Labels/7.csv"
    labels.write_text(labels.read_text().replace("1,colon,60", "0,,60"))
    told = convert(tmp_path, "galar", "set/Labels", output="new/manifest.csv")
    assert "left out 1 frame of no organ" in told and "of 1 patient to" in told
    assert ranges_in(tmp_path / "new")[-1] == "./../set/7 8 8 colon galar-7"
    assert "set/7: it holds no .csv file" in convert(tmp_path, "galar", "set/7", status=1)


def test_rhode_island_lists_give_only_their_own_pictures(tmp_path):
    write_rhode_island(tmp_path / "set")
    convert(tmp_path, "rhode-island", "set/path_train.csv")
    assert ranges_in(tmp_path)[:4] == [
        "./set/s002/1_esophagus 0 2 oesophagus ri-s002",
        "./set/s002/2_stomach 0 0 stomach ri-s002",
        "./set/s002/2_stomach 2 2 stomach ri-s002",
        "./set/s002/3_small_bowel 0 2 small_bowel ri-s002",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("s002\ns003\n", "no header has a column 'path'"),
        ("organ,path\nliver,s1/liver/image-1.png\n", "line 2: 'liver' is not an organ"),
        ("organ,path\n4_colon,s1/a/image-1.png\n2_stomach,s1/a/image-01.png\n", "line 3: an earlier row"),
        ("organ,path\n4_colon,s9/4_colon/image-1.png\n", "no labelled picture"),
        ("organ,path\n4_colon,s1/4_colon/image-1.png\n", "cover.png: it is not one of the set's frames"),
    ],
)
def test_what_would_give_a_wrong_manifest_is_refused(tmp_path, text, cause):
    write_picture(tmp_path / "set/s1/4_colon/cover.png", 4)
    (tmp_path / "list.csv").write_text(text)
    assert cause in convert(tmp_path, "rhode-island", "list.csv", status=1)
    assert not (tmp_path / "manifest.csv").exists()


def test_the_guide_runs_from_public_labels_to_a_corrected_exam(tmp_path):
    for exam in range(1, 6):
        write_galar(tmp_path / "galar", exam)
    write_rhode_island(tmp_path / "rhode-island")
    write_frames(tmp_path / "frames", [1] * 5 + [2] * 10 + [3] * 10 + [4] * 10)
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    run_guide("capsule-exams.md", tmp_path)
    assert first_frames(segments_in(tmp_path / "exam")) == [5, 15, 25]
    assert first_frames(segments_in(tmp_path / "corrected")) == [5, 15, 27]
