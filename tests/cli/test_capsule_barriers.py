"""`capsule barriers`: labels and scores as users save them, shards, and the folder with its report."""

import base64
import csv
import io
import json
import re
import shutil
from collections import defaultdict

import numpy as np
import pytest
from capsules import join_as_avi, write_exam
from conftest import Tracta
from flat_exams import (
    COLOURS,
    RESULT_FILES,
    WORKED_EXAMPLE,
    column_of,
    files_of,
    first_frames,
    segments_in,
    write_frames,
    write_model,
)
from PIL import Image

NAMES = {1: "Esophagus", 2: "stomach", 3: "Small Intestine", 4: "COLON"}


def barriers(tracta, text, *options):
    (tracta.folder / "in.csv").write_bytes(text.encode())
    return json.loads(tracta("capsule", "barriers", "in.csv", *options).stdout)


def listed(form, header="", end="\n"):
    """The worked example. `form` gets the frame `f`, its zone `z`, the zone's `name` and the scores `d`."""
    return header + "".join(
        form.format(f=f, z=z, name=NAMES[z], d=[1 if z == k else -1 for k in NAMES]) + end
        for f, z in enumerate(WORKED_EXAMPLE)
    )


@pytest.mark.parametrize(
    "text",
    [
        listed("{z}"),
        listed('"{z}";;', "\ufeffExam 12\r\n\r\nzone\r\n", "\r\n;;\r\n"),
        listed("{z:.18e} # from NumPy"),
        listed("{name}", "organ\r", "\r"),
        " ".join(map(str, WORKED_EXAMPLE)),
        listed("{f}\t{name}", "Frame\tZone\n"),
        listed("{d[0]},{d[1]},{d[2]},{d[3]}", "d1,d2,d3,d4\n") + ",,,\n",
        listed('{f},"a, #{f}",{d[3]},{d[2]},{d[1]},{d[0]},1', ",file,d4,d3,d2,d1,zone\n"),
        listed(
            "{f};{d[0]},5;{d[1]},5;{d[2]},5;{d[3]},5",
            "Scores d1 to d4;;;;\nFRAME; D1; D2; D3; D4\n",
            "\n;;;;\n",
        ),
        listed("{d[0]} {d[1]} {d[2]} {d[3]}", "# d1 d2 d3 d4\n"),
        # These differ only past a float's digits, or its range.
        listed("{d[0]}e-60,{d[1]}e-60,{d[2]}e-60,{d[3]}e-60", "d1,d2,d3,d4\n"),
    ],
    ids=range(11),
)
def test_the_worked_example_however_it_is_saved(tracta, tmp_path, text):
    found = barriers(tracta, text)
    assert (first_frames(found), found["frames"], found["disagreeing_frames"]) == ([5, 12, 19], 26, 3)
    tracta("capsule", "barriers", "in.csv", "-o", "exam")
    assert json.loads(tracta("capsule", "barriers", "exam").stdout) == segments_in(tmp_path / "exam") == found


def test_the_keys_of_segments_json(tracta, tmp_path):
    text = listed("{f},{f}.5,{z}", "frame,time_s,zone\n")
    found = barriers(tracta, text, "--set", "Small-Bowel=14", "--range", "colon=0:18")

    def by_zone(*values):
        return dict(zip(["stomach", "small_bowel", "colon"], values, strict=True))

    assert found == {
        "format_version": 1,
        "frames": 26,
        "unscored_frames": 0,
        "disagreeing_frames": 5,
        "colon_reached": True,
        "first_frame": by_zone(5, 14, 17),
        "first_time_s": by_zone(5.5, 14.5, 17.5),
        "corrected": by_zone(False, True, False),
        "automatic_first_frame": by_zone(5, 12, 17),
        "search_range": by_zone(None, None, [0, 18]),
        "near_best_range": by_zone([4, 6], [8, 13], [16, 18]),
        "near_best_slack": 1,
        "transit_time_s": {"gastric": 9, "small_bowel": 3, "total": 17},
        "transit_frames": {"gastric": 9, "small_bowel": 3, "total": 17},
        "transit_is_lower_bound": {"gastric": False, "small_bowel": False, "total": False},
    }
    assert first_frames(barriers(tracta, text, "--set", "colon=none")) == [5, 12, None]
    assert tracta("capsule", "barriers", "in.csv", "-o", "out.json").stdout == ""
    assert first_frames(json.loads((tmp_path / "out.json").read_text())) == [5, 12, 19]
    assert first_frames(tracta.json("capsule", "barriers", "in.csv")) == [5, 12, 19]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("\nExam 7\nprediction\n\n1\n2\n#Done!\n3\n\n\n", None),
        ("1\r\r\n2\r\r\n3\r\r\n", None),
        ("frame,frame_file,zone,d1,d2,d3,d4\n0,a,2,1,1,0,0\n", None),
        ("1\n2\n\n3\n", "the first above line 4"),
        ("1\n\n2\n\n\n3\n", "the first above line 6"),
        ("unknown\n1\n", "line 1, 'unknown', is not a zone"),
        ("frame_count,zone\n0,1\n", "column 'frame_count' is not used"),
        ("time_ms,zone\n0,1\n", "column 'time_ms' is not used"),
        ("zone,d1,d2,d3,d4\n4,1,0,0,0\n4,1,0,0,0\n", "line 2: its zone is not that of its highest score"),
        ("frame,zone,section\n0,1,\n1,2,\n", "the exam may go on past frame 1"),
    ],
    ids=range(10),
)
def test_what_may_have_been_misread_gets_one_warning(tracta, tmp_path, text, warning):
    (tmp_path / "in.csv").write_bytes(text.encode())
    warnings = tracta.json("capsule", "barriers", "in.csv")["warnings"]
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_parts_in_the_order_of_a_glob_get_a_warning(tracta, tmp_path):
    for name in ("part2", "part10", "last"):
        (tmp_path / name).write_text("2\n")
    assert "part10 comes before part2" in tracta("capsule", "barriers", "part10", "part2").stderr
    assert tracta.json("capsule", "barriers", "part2", "part10", "last")["warnings"] == []


def test_a_range_that_adds_or_removes_a_zone_gets_a_warning(tracta, tmp_path):
    (tmp_path / "in.txt").write_text("1\n2\n2\n3\n3\n3\n")
    words = ["capsule", "barriers", "in.txt", "--range"]
    [added] = tracta.json(*words, "colon=4:5", "-o", "exam")["warnings"]
    assert "put the colon in the exam" in added and added in (tmp_path / "exam/report.html").read_text()
    assert "leave the stomach out" in tracta.json(*words, "stomach=3:4")["warnings"][0]
    assert tracta.json(*words, "stomach=2:2")["warnings"] == []


def test_times_come_from_the_options_and_clocks_start_at_the_first_frame(tracta, tmp_path):
    assert barriers(tracta, listed("{z}"), "--fps", 2)["transit_time_s"]["total"] == 9.5
    (tmp_path / "times.txt").write_text("".join(f"{1_700_000_000 + 60 * frame}\n" for frame in range(26)))
    told = tracta("capsule", "barriers", "in.csv", "--timestamps", "times.txt", "-o", "exam").stderr
    assert all("frame 19 (0:19:00)" in text for text in (told, (tmp_path / "exam/report.html").read_text()))
    (tmp_path / "in.csv").write_text("1\n2\n")
    assert "26 times" in tracta.error("capsule", "barriers", "in.csv", "--timestamps", "times.txt")


def test_a_table_of_every_third_frame_fits_its_video(tracta, tmp_path):
    video = join_as_avi(write_exam(tmp_path / "frames", WORKED_EXAMPLE, 0), tmp_path / "exam.avi")
    rows = [f"{frame},{WORKED_EXAMPLE[frame]}\n" for frame in range(0, 26, 3)]
    found = barriers(tracta, "Frame No,zone\n" + "".join(rows), "--video", video)
    assert (found["frames"], first_frames(found, "first_time_s")) == (26, [3, 6, 10.5])
    (tmp_path / "in.csv").write_text("frame_number,zone\n" + "".join(rows[:-1]))
    assert "another video" in tracta.error("capsule", "barriers", "in.csv", "--video", video)
    assert barriers(tracta, "time,zone\n1,1\n3.5,4\n")["transit_time_s"]["total"] == 2.5


def test_a_frame_without_scores_shifts_nothing(tracta):
    for text in (
        "1\nNA\nnan\n2\n3\n",
        "frame,zone\n0,1\n3,2\n4,3\n",
        ",d1,d2,d3,d4\n0,1,0,0,0\n1,,,,\n2,NaN,NaN,NaN,NaN\n3,0,1,0,0\n4,0,0,1,0",
    ):
        found = barriers(tracta, text)
        assert (first_frames(found), found["unscored_frames"], found["colon_reached"]) == (
            [3, 4, None],
            2,
            False,
        )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no frames"),
        ("NA\nNA\n", "no frame has a zone"),
        ("0\n1\n2\n3\n", "line 1: '0' is not a zone"),
        ("1\n2\n#N/A\n3\n", "line 3: '#N/A' is not a zone"),
        ("1\n#NV\n3\n", "line 2: '#NV' is not a zone"),
        ("#WERT!\n3\n", "line 1: '#WERT!' is not a zone"),
        ("d1,d2,d3,d4\n#SPILL!,0,0,0\n", "line 2: '#SPILL!' is not a number"),
        ("unknown\nunknown\n1\n", "line 2: 'unknown' is not a zone"),
        ("zone\nabout 1\n1\n", "line 2: 'about 1' is not a zone"),
        ("1\nstomch\n", "line 2: 'stomch' is not a zone"),
        ("0,1\n1,2\n", "line 1: it holds several values"),
        ("1 2 2 3 3\n1 2 3 3 4\n", "line 2: it holds several values"),
        ("zone,d1,d2,d3\n1,1,0,0\n", "line 1: the header has only some"),
        ("d1,d2,d3,d4,d4\n1,0,0,0,1\n", "two columns are named 'd4'"),
        ("d1,d2,d3,d4\n1,0,0,0\n,,,\n0,1,0,0\n", "line 3: this row of empty cells"),
        ("d1,d2,d3,d4\n1,,0,0\n", "line 2: only some of its four scores"),
        ("d1,d2,d3,d4\n1,5,0,5,0,0\n", "line 2: it has 6 cells"),
        ("frame,time_s,d1,d2,d3,d4\n0,0,1,0,0,0\n1,0.", "line 3: it has 2 cells"),
        ("d1;d2;d3;d4\n0.5;1,250;0;0\n", "line 2: '1,250' may hold a decimal comma"),
        ("frame,zone\n1,1\n1,2\n", "line 3: frame 1 follows frame 1"),
        ("frame,zone\n0,1\n99000000,2\n", "skip over"),
        ("frame,time_s,zone\n0,5,1\n1,4,2\n", "the time falls at frame 1"),
    ],
)
def test_a_doubtful_file_is_refused_by_its_line(tracta, tmp_path, text, cause):
    (tmp_path / "in.csv").write_text(text)
    message = tracta.error("capsule", "barriers", "in.csv", "-o", "exam")
    assert "in.csv" in message and cause in message and not (tmp_path / "exam").exists()


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--set oesophagus=0", 2, "stomach, small_bowel or colon"),
        ("--set colon=-1", 2, "ZONE=FRAME"),
        ("--range colon=5", 2, "ZONE=FIRST:LAST"),
        ("--range colon=9:5", 2, "backwards"),
        ("--set colon=5 --set 4=6", 2, "twice"),
        ("--set stomach=9 --set colon=5", 2, "in that order"),
        ("--set colon=26", 1, "26 frames"),
        ("-o out.csv", 2, "a .json file or a folder"),
    ],
)
def test_options_that_cannot_be_met(tracta, tmp_path, options, status, cause):
    (tmp_path / "in.txt").write_text(listed("{z}"))
    assert cause in tracta.error("capsule", "barriers", "in.txt", *options.split(), status=status)


@pytest.mark.release_only
def test_every_galar_exam_whose_labels_are_in_order(tracta, data):
    zone_of = {"mouth": 1, "esophagus": 1, "stomach": 2, "small intestine": 3, "colon": 4}
    exams = defaultdict(list)
    for row in csv.DictReader((data.parent / "capsule/galar-labels/sections.csv").read_text().splitlines()):
        exams[row["video"]].append(
            (int(row["first_index"]), int(row["last_index"]), zone_of.get(row["section"]))
        )
    checked = 0
    for runs in exams.values():
        zones = [zone for _, _, zone in runs if zone]
        if zones != sorted(zones):
            continue
        text, frames = "", 0
        for first, last, zone in runs:
            text += "NA\n" * (first - frames) + f"{zone or 'NA'}\n" * (last - first + 1)
            frames = last + 1
        truth = [next((first for first, _, zone in runs if zone == wanted), None) for wanted in (2, 3, 4)]
        found = barriers(tracta, text)
        assert (first_frames(found), found["disagreeing_frames"]) == (truth, 0)
        checked += 1
    assert len(exams) == 80 and checked >= 70


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The worked example with a damaged frame, segmented whole and in three shards."""
    tracta = Tracta(tmp_path_factory.mktemp("shards"))
    write_frames(tracta.folder / "<b>&.frames", WORKED_EXAMPLE[:13] + [0] + WORKED_EXAMPLE[14:])
    words = ["capsule", "segment", "<b>&.frames", "--model", write_model(tracta), "--fps", 29.97]
    tracta(*words, "-o", "whole")
    for shard in (1, 2, 3):
        tracta(*words, "-o", f"s{shard}", "--shard", f"{shard}/3")
    return tracta


def test_shards_in_any_order_join_to_the_whole_run(run, tmp_path):
    whole = files_of(run.folder / "whole")
    assert sorted(whole) == RESULT_FILES and sorted(files_of(run.folder / "s2")) == [
        "frames.csv",
        "source.json",
    ]
    assert set(column_of(run.folder / "s2", "section")) == {""}
    assert run("capsule", "barriers", "s3/frames.csv", "s1", "s2").stdout.encode() == whole["segments.json"]
    run("capsule", "barriers", "s1", "s2", "s3", "--video", "<b>&.frames", "-o", tmp_path)
    joined = files_of(tmp_path)
    assert all(joined[name] == whole[name] for name in ("frames.csv", "segments.json"))
    assert re.findall(rb"data:image[^\"]+", joined["report.html"]) == re.findall(
        rb"data:image[^\"]+", whole["report.html"]
    )
    assert run.json("info", "s2")["frames_by_zone"] == dict(
        oesophagus=1, stomach=2, small_bowel=5, colon=0, none=1
    )


def test_a_gap_or_an_overlap_between_shards_is_named(run, tmp_path):
    for shards, cause in [
        ("s2 s3", "no file holds frames 0 to 7"),
        ("s1 s3", "no file holds frames 8 to 16"),
        ("s1 s2", "no file holds frames 17 to 25"),
        ("s1 s2 s2 s3", "both hold frames 8 to 16"),
    ]:
        assert cause in run.error("capsule", "barriers", *shards.split())
    texts = [(run.folder / f"s{shard}/frames.csv").read_text() for shard in (1, 2, 3)]
    assert barriers(Tracta(tmp_path), "".join(texts)) == segments_in(run.folder / "whole")
    (tmp_path / "cat.csv").write_text(texts[0] + texts[2])
    assert "lacks frames 8 to 16" in run.error("capsule", "barriers", tmp_path / "cat.csv")

    words = [
        "capsule",
        "segment",
        "<b>&.frames",
        "--shard",
        "3/3",
        "--model",
        write_model(run, "other.model"),
    ]
    run(*words, "-o", tmp_path / "other")
    assert "'other.model'" in run.error("capsule", "barriers", "s1", "s2", tmp_path / "other")
    assert "whole exam" in run.error(*words, "-o", "whole", "--force")
    assert "joined" in run.error(*words, "-o", tmp_path / "set", "--set", "colon=20", status=2)
    assert "also an input" in run.error("capsule", "barriers", "whole", "-o", "whole", "--force")


def test_shards_of_other_models_videos_or_times_under_the_same_names_are_refused(run, tracta, tmp_path):
    def refusal(video, model, fps):
        words = ["--model", model / "colours.model", "--fps", fps, "--shard", "3/3", "-o", "s3", "--force"]
        tracta("capsule", "segment", video / "<b>&.frames", *words)
        return tracta.error("capsule", "barriers", run.folder / "s1", run.folder / "s2", "s3")

    write_frames(tmp_path / "<b>&.frames", WORKED_EXAMPLE[::-1])
    tracta("capsule", "import", *(run.folder / f"{zone}.svm" for zone in "2134"), "-o", "colours.model")
    assert "another video named" in refusal(tmp_path, run.folder, 29.97)
    assert "another model named" in refusal(run.folder, tmp_path, 29.97)
    assert "other times" in refusal(run.folder, run.folder, 30)


def test_saved_corrections_are_carried_on_or_kept(run, tracta, tmp_path):
    shutil.copytree(run.folder / "whole", tmp_path / "whole")
    words = ["capsule", "barriers"]
    tracta(*words, "whole", "--set", "stomach=3", "--set", "colon=24", "--range", "3=13:14", "-o", "a")
    summary = tracta.json(*words, "a", "--set", "colon=22", "-o", "b")
    assert first_frames(summary) == first_frames(tracta.json("info", "b/segments.json")) == [3, 14, 22]
    assert summary["warnings"] == json.loads((tmp_path / "whole/source.json").read_text())["warnings"] != []
    assert first_frames(tracta.json(*words, "a/frames.csv")) == [5, 12, 19]
    assert "start afresh" in tracta.error(*words, "a", "--set", "colon=2")
    assert "NEW_DIR" in tracta.error(*words, "a", "-o", "a/segments.json", "--force")

    assert "kept as" not in tracta(*words, "a", "--set", "colon=22", "-o", "b", "--force").stderr
    segment = ["capsule", "segment", run.folder / "<b>&.frames", "--model", run.folder / "colours.model"]
    for command, folder in (([*words, "whole"], "a"), (segment, "b")):
        saved = (tmp_path / folder / "segments.json").read_text()
        assert "kept as segments.edited-1.json" in tracta(*command, "-o", folder, "--force").stderr
        assert (tmp_path / folder / "segments.edited-1.json").read_text() == saved


def test_frames_csv_gives_a_damaged_frame_its_number_time_and_section(run):
    rows = (run.folder / "whole/frames.csv").read_text().splitlines()
    assert rows[0] == "frame,time_s,zone,d1,d2,d3,d4,section"
    assert rows[1] == "0,0,1,0.8,-0.3,-0.3,-0.3,1" and rows[14] == "13,0.433767,,,,,,3"
    assert "".join(column_of(run.folder / "whole", "section")) == "1" * 5 + "2" * 7 + "3" * 7 + "4" * 7


def test_the_report_shows_the_colour_bar_and_the_frames_at_each_barrier(run):
    html = (run.folder / "whole/report.html").read_text()
    assert "not diagnosis" in html and "<b>&." not in html and "1 without scores" in html
    assert "The small bowel begins at frame 12" in html and "From frame 12 to frame 19." in html
    pictures = {
        name: np.asarray(Image.open(io.BytesIO(base64.b64decode(content))).convert("RGB"), int)
        for name, content in re.findall(r'<img alt="([^"]+)" src="data:image/\w+;base64,([^"]+)"', html)
    }
    for frame in (4, 5, 11, 12, 18, 19):
        assert abs(pictures[f"Frame {frame}"] - COLOURS[WORKED_EXAMPLE[frame]]).max() <= 3
    # The colour bar is the top strip, in which each frame has the same width.
    bar = pictures["From first frame to last"][30]
    left, right = (np.flatnonzero((bar == COLOURS[zone]).all(1))[end] for zone, end in ((1, 0), (4, -1)))
    shown = [tuple(bar[int(left + (right - left) * (frame + 0.5) / 26)]) for frame in range(26)]
    assert shown == [
        (255, 255, 255) if frame == 13 else COLOURS[zone] for frame, zone in enumerate(WORKED_EXAMPLE)
    ]
