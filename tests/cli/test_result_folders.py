"""A folder holds one run's results, and a record of what made them."""

import gzip
import json
import shutil
import zlib

import pytest
from flat_exams import WORKED_EXAMPLE, write_frames, write_model
from phantoms import save_scan

FIT = ["dti", "fit", "dwi.nii", "--mask", "none", "-o", "out", "--maps"]
RUN = ["dti", "run", "dwi.nii", "--mask", "none", "--seeds", 50, "--min-length", 2, "-o", "out"]


@pytest.fixture(autouse=True)
def out(tmp_path):
    save_scan(tmp_path, shape=(8, 6, 4))
    return tmp_path / "out"


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def record_in(folder):
    """It must list every other file truly."""
    record = json.loads((folder / "tracta.json").read_text())
    files = {name: (folder / name).read_bytes() for name in sorted(names_in(folder) - {"tracta.json"})}
    assert record["files"] == [
        {"name": name, "bytes": len(content), "crc32": zlib.crc32(content)} for name, content in files.items()
    ]
    return record


def test_the_record_names_the_command_and_the_inputs_but_no_folder(tracta, tmp_path, out):
    private = tmp_path / "Jane Doe"
    private.mkdir()
    scan = save_scan(private, shape=(8, 6, 4))
    summary = tracta.json(*RUN[:2], scan, f"--bval={private}/dwi.bval", *RUN[3:], "--threads", 2)
    record = record_in(out)
    assert record["command"] == "tracta dti run dwi.nii --bval=dwi.bval --mask none --seeds 50 --min-length 2"
    assert record["version"] == summary["version"] and "Jane" not in json.dumps(record)
    assert {entry["name"]: entry["bytes"] for entry in record["inputs"]} == {
        path.name: path.stat().st_size for path in private.iterdir()
    }


def test_the_record_does_not_depend_on_options_that_change_no_result(tracta, tmp_path, out):
    tracta(*FIT, "fa")
    for words in (
        ["-oa"],
        ["--output=a", "--force", "--threads=3", "--quiet"],
        ["--force", "-o", "a/", "--json"],
    ):
        tracta(*FIT[:5], *words, "--maps", "fa")
        assert (tmp_path / "a/tracta.json").read_bytes() == (out / "tracta.json").read_bytes()


def test_demo_and_exams_have_records_too(tracta, tmp_path):
    tracta("demo", "-o", "demo", "--seeds", 20, "--maps", "fa")
    assert record_in(tmp_path / "demo")["inputs"] == []
    write_frames(tmp_path / "frames", WORKED_EXAMPLE)
    tracta("capsule", "segment", "frames/", "--model", write_model(tracta), "--shard", "1/1", "-o", "exam")
    record = record_in(tmp_path / "exam")
    assert record["command"] == "tracta capsule segment frames --model colours.model --shard 1/1"
    assert record["inputs"][0] == {"name": "frames", "bytes": None}


def test_another_runs_folder_needs_force_until_its_files_are_gone(tracta, out):
    tracta(*FIT, "fa")
    assert "another run already exists. Add --force" in tracta.error(*FIT, "md")
    (out / "fa.nii.gz").unlink()
    tracta(*FIT, "md")
    assert [file["name"] for file in record_in(out)["files"]] == ["md.nii.gz"]


def test_force_removes_the_earlier_runs_files_and_no_others(tracta, tmp_path, out):
    tracta(*RUN)
    (out / "notes.txt").write_text("mine")
    shutil.copy(out / "fa.nii.gz", out / "l1.nii.gz")
    edited = bytearray((out / "md.nii.gz").read_bytes())
    edited[4] ^= 1
    (out / "md.nii.gz").write_bytes(edited)
    (out / "ad.nii.gz").rename(tmp_path / "ad.nii.gz")
    (out / "ad.nii.gz").symlink_to("../ad.nii.gz")

    words = [
        "dti",
        "fit",
        "dwi.nii",
        "--mask",
        "out/mask.nii.gz",
        "-o",
        "out",
        "--maps",
        "fa",
        "--format",
        "nii",
    ]
    changed, added = tracta.json(*words, "--force")["warnings"]
    assert changed.endswith("someone has changed them: ad.nii.gz, md.nii.gz.")
    assert added.endswith("older than this run and not of it: l1.nii.gz.")
    kept = {"notes.txt", "l1.nii.gz", "md.nii.gz", "ad.nii.gz", "mask.nii.gz", "tracta.json"}
    assert names_in(out) == {"fa.nii", *kept} and (out / "ad.nii.gz").exists()
    tracta(*FIT, "rd", "--force")
    assert names_in(out) == {"rd.nii.gz", *kept} - {"mask.nii.gz"}


@pytest.mark.parametrize("file", ["tracta.json", ".tracta-journal"])
@pytest.mark.parametrize("name", ["../dwi.bval", "{}/dwi.bval", "up/dwi.bval", "link"])
def test_no_record_reaches_outside_its_folder(tracta, tmp_path, out, file, name):
    out.mkdir()
    (out / "up").symlink_to("..")
    (out / "link").symlink_to("../dwi.bval")
    content = (tmp_path / "dwi.bval").read_bytes()
    name = name.format(tmp_path)
    record = {
        "tracta_record": 1,
        "files": [{"name": name, "bytes": len(content), "crc32": zlib.crc32(content)}],
        "renamed": [{"name": name, "new_name": "dwi.bvec"}],
    }
    (out / file).write_text(json.dumps(record))
    (tmp_path / "other").mkdir()
    tracta("dti", "fit", save_scan(tmp_path / "other"), *FIT[3:], "fa", "--force")
    assert (tmp_path / "dwi.bval").read_bytes() == content


@pytest.mark.parametrize("text", ["", "[1]", '{"tracta_record": 1, "files": [{"name": 5}]}', "[" * 100_000])
def test_a_file_that_is_no_record_needs_force(tracta, out, text):
    out.mkdir()
    (out / "tracta.json").write_text(text)
    assert "tracta.json: it already exists" in tracta.error(*FIT, "fa")
    tracta(*FIT, "fa", "--force")
    record_in(out)


def test_a_folder_without_a_record_is_read_and_loses_nothing(tracta, out):
    tracta(*RUN, "--maps", "fa,md,mask")
    (out / "tracta.json").unlink()
    (out / "notes.txt").write_text("mine")
    md = (out / "md.nii.gz").read_bytes()
    assert ",md," in tracta("dti", "stats", "out").stdout
    assert "another run already exists" in tracta.error(*FIT, "ad")
    [warning] = tracta.json(*FIT, "fa", "--force")["warnings"]
    kept = {"md.old-1.nii.gz", "mask.old-1.nii.gz", "tracks.old-1.tck", "report.old-1.html"}
    kept.add("quality.old-1.json")
    assert names_in(out) == {"fa.nii.gz", "tracta.json", "notes.txt", *kept}
    assert all(name in warning for name in kept) and (out / "md.old-1.nii.gz").read_bytes() == md
    assert ",md," not in tracta("dti", "stats", "out").stdout


def test_a_users_own_mask_and_fibres_are_no_earlier_run(tracta, out):
    out.mkdir()
    for name in ("mask.nii.gz", "tracks.tck", "report.html"):
        (out / name).write_text("mine")
    assert tracta.json(*FIT, "fa")["warnings"] == []
    assert len(names_in(out)) == 5


def test_hand_work_in_an_exam_outlives_every_later_run(tracta, tmp_path):
    write_frames(tmp_path / "frames", WORKED_EXAMPLE)
    segment = ["capsule", "segment", "frames", "--model", write_model(tracta), "-o", "exam", "--force"]
    tracta(*segment, "--range", "small_bowel=13:14")
    assert "kept as" not in tracta(*segment, "--range", "small_bowel=13:14").stderr
    exam = tmp_path / "exam"
    saved = (exam / "segments.json").read_text()
    annotated = (exam / "frames.csv").read_text().replace("section", "section,note")
    (exam / "frames.csv").write_text(annotated)
    assert tracta(*segment).stderr.count("kept as") == 2
    assert "kept as" not in tracta(*segment).stderr
    assert (exam / "segments.edited-1.json").read_text() == saved
    assert (exam / "frames.edited-1.csv").read_text() == annotated


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def repack(file):
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()), 0))
    return file.read_bytes()


def test_a_result_that_a_run_only_reads_needs_no_force_and_goes_with_a_later_run(tracta, out):
    tracta(*FIT, "mask")
    masked = [*FIT[:4], "out/mask.nii.gz", *FIT[5:]]
    assert tracta.json(*masked, "tensor")["warnings"] == []
    assert record_in(out)["older"] == ["mask.nii.gz"]
    assert "tensor.nii.gz: this result of another run" in tracta.error(*masked, "rd")
    tracta(*masked, "rd", "--force")
    tracta(*FIT, "fa", "--force")
    assert names_in(out) == {"fa.nii.gz", "tracta.json"} and "older" not in record_in(out)


@pytest.mark.parametrize("has_record", [True, False])
def test_maps_and_exams_never_replace_each_other(tracta, tmp_path, out, has_record):
    write_frames(tmp_path / "frames", WORKED_EXAMPLE)
    segment = ["capsule", "segment", "frames", "--model", write_model(tracta)]
    exam = tmp_path / "exam"
    tracta(*segment, "-o", exam)
    tracta(*RUN)
    if not has_record:
        for folder in (out, exam):
            (folder / "tracta.json").unlink()
    before = contents(out), contents(exam)
    assert "holds a capsule exam" in tracta.error(*FIT[:5], "-o", exam, "--force")
    for words in (segment, [*segment, "--shard", "1/2"], ["capsule", "barriers", exam]):
        assert "holds the maps of a scan" in tracta.error(*words, "-o", out, "--force")
    assert (contents(out), contents(exam)) == before


def test_an_exam_without_a_record_keeps_a_table_that_differs_from_the_new(tracta, tmp_path):
    write_frames(tmp_path / "frames", WORKED_EXAMPLE)
    segment = ["capsule", "segment", "frames", "--model", write_model(tracta), "-o", "exam", "--force"]
    exam = tmp_path / "exam"
    tracta(*segment)
    (exam / "tracta.json").unlink()
    assert "kept as" not in tracta(*segment).stderr
    (exam / "tracta.json").unlink()
    annotated = (exam / "frames.csv").read_text().replace("section", "section,note")
    (exam / "frames.csv").write_text(annotated)
    assert tracta(*segment).stderr.count("kept as") == 1
    assert (exam / "frames.edited-1.csv").read_text() == annotated


@pytest.mark.parametrize("has_record", [True, False])
def test_an_edited_mask_is_copied_before_it_is_replaced(tracta, out, has_record):
    tracta(*RUN)
    edited = repack(out / "mask.nii.gz")
    (out / "mask.nii.gz").chmod(0o600)
    if has_record:
        # It outlives a run that has no mask.
        tracta(*FIT, "fa", "--force")
    else:
        (out / "tracta.json").unlink()
    assert tracta(*RUN, "--force").stderr.count("kept as mask.edited-1.nii.gz") == 1
    assert "kept as" not in tracta(*RUN, "--force").stderr
    [copy] = out.glob("*.edited-*")
    assert copy.read_bytes() == edited and copy.stat().st_mode & 0o777 == 0o600


def test_a_folder_of_links_changes_nothing_in_the_folder_behind_them(tracta, tmp_path, out):
    tracta(*FIT, "fa")
    stored = out.rename(tmp_path / "stored")
    out.mkdir()
    for file in stored.iterdir():
        (out / file.name).symlink_to(file)
    before = contents(stored)
    assert "a result in another folder" in tracta.error(*FIT, "fa", "--force")
    tracta(*FIT, "md", "--force")
    assert contents(stored) == before and not (out / "tracta.json").is_symlink()
    assert names_in(out) == {"fa.nii.gz", "md.nii.gz", "tracta.json"}


@pytest.mark.parametrize("has_record", [True, False])
def test_fibres_and_tables_of_earlier_maps_stay_and_are_named(tracta, out, has_record):
    tracta(*FIT, "fa,tensor")
    tracta("dti", "track", "out/tensor.nii.gz", "-o", "out/tracks.tck", "--seeds", 9, "--min-length", 2)
    assert "read" in tracta.json("dti", "stats", "out", "-o", "out/stats.csv")["seconds"]
    (out / "ages.csv").write_text("subject,age\n")
    if not has_record:
        (out / "tracta.json").unlink()
    [warning] = tracta.json(*FIT, "fa,tensor", "--force")["warnings"]
    assert warning.endswith("older than this run and not of it: stats.csv, tracks.tck.")
    assert {"stats.csv", "tracks.tck"} < names_in(out)


@pytest.mark.parametrize("name", ["md.nii.gz", "md.nii"])
def test_stats_refuse_a_map_that_has_stayed_through_a_later_run(tracta, out, name):
    tracta(*FIT, "fa,md,mask")
    repack(out / "mask.nii.gz")
    packed = repack(out / "md.nii.gz")
    if name == "md.nii":
        (out / "md.nii.gz").unlink()
        (out / name).write_bytes(gzip.decompress(packed))
    assert ",md," in tracta("dti", "stats", "out").stdout
    for _ in range(2):
        assert name in tracta(*FIT, "fa", "--force").stderr
        assert f"{name}: it is not of the run" in tracta.error("dti", "stats", "out")
    (out / name).unlink()
    assert ",fa," in tracta("dti", "stats", "out").stdout
