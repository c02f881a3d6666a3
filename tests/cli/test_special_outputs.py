"""Standard output under each of its names, links, and standard input as an input."""

import os
import subprocess

import pytest
from flat_exams import WORKED_EXAMPLE, write_frames, write_model
from phantoms import save_scan
from PIL import Image

NAMES = ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"]
HIST = ["hist", "in.png"]


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    Image.new("L", (4, 4), 7).save(tmp_path / "in.png")
    (tmp_path / "zones.txt").write_text("".join(f"{zone}\n" for zone in WORKED_EXAMPLE))
    (tmp_path / "ref.fa").write_text(">c\nGATCCAGTTACGGTCAAGCTTTGACA\n")
    (tmp_path / "link").symlink_to("/proc/self/fd/1")


@pytest.mark.parametrize(
    "words",
    [
        HIST,
        ["info", "in.png"],
        ["manual"],
        ["capsule", "barriers", "zones.txt"],
        ["dna", "search", "ref.idx", "--query", "CAGTTACGG"],
    ],
)
def test_every_name_of_standard_output_adds_to_what_is_there(tracta, tmp_path, words):
    tracta("dna", "index", "ref.fa", "-o", "ref.idx")
    expected = tracta(*words).stdout
    before = set(os.listdir(tmp_path))
    with (tmp_path / "printed").open("w") as printed:
        for name in NAMES:
            # Never with the system's own link, lest a fault here replace it.
            force = ["--force"] * (name == "link")
            subprocess.run(
                tracta.command(*words, "-o", name, *force), cwd=tmp_path, stdout=printed, check=True
            )
    assert expected and (tmp_path / "printed").read_text() == expected * len(NAMES)
    assert set(os.listdir(tmp_path)) == before | {"printed"} and (tmp_path / "link").is_symlink()
    assert "--json and " in tracta.error(*words, "-o", "-", "--json", status=2)


def test_a_picture_may_go_there_but_not_beside_a_table(tracta, tmp_path):
    tracta(*HIST, "-o", "a.csv", "--plot", "a.png")
    printed = subprocess.check_output(tracta.command(*HIST, "-o", "b.csv", "--plot", "-"), cwd=tmp_path)
    assert printed == (tmp_path / "a.png").read_bytes()
    assert "both go to standard output" in tracta.error(*HIST, "--plot", "-", status=2)


@pytest.mark.parametrize("name", ["-", "link"])
def test_a_folder_or_a_format_by_suffix_cannot_go_there(tracta, tmp_path, name):
    save_scan(tmp_path)
    write_frames(tmp_path / "frames", [1, 2])
    model = write_model(tracta)
    before = set(os.listdir(tmp_path))
    for words, cause in (
        (["dti", "fit", "dwi.nii"], "standard output"),
        (["dti", "run", "dwi.nii"], "standard output"),
        (["demo"], "standard output"),
        (["capsule", "segment", "frames", "--model", model], "standard output"),
        (["dna", "index", "ref.fa"], "standard output"),
        (["dti", "track", "dwi.nii"], ".tck"),
    ):
        result = tracta(*words, "-o", name, status=2)
        assert cause in result.stderr and result.stdout == ""
    assert set(os.listdir(tmp_path)) == before


def test_force_replaces_a_links_target_and_keeps_its_mode(tracta, tmp_path):
    (tmp_path / "store").mkdir()
    target = tmp_path / "store/private.csv"
    target.touch()
    target.chmod(0o640)
    (tmp_path / "store/near.csv").symlink_to("private.csv")
    (tmp_path / "far.csv").symlink_to("store/near.csv")
    assert "already exists" in tracta.error(*HIST, "-o", "far.csv")
    tracta(*HIST, "-o", "far.csv", "--force")
    assert (tmp_path / "far.csv").resolve() == target and target.read_text() == tracta(*HIST).stdout
    assert target.stat().st_mode & 0o777 == 0o640 and len(os.listdir(target.parent)) == 2

    (tmp_path / "far.png").symlink_to(target)
    assert "two outputs" in tracta.error(*HIST, "-o", "far.csv", "--plot", "far.png", "--force")
    (tmp_path / "loop.csv").symlink_to("loop.csv")
    assert "symbolic links" in tracta.error(*HIST, "-o", "loop.csv", "--force")


@pytest.mark.parametrize("words", [["dna", "index", "-"], ["dna", "index", "/dev/stdin"], ["manual"]])
def test_standard_input_is_never_replaced(tracta, tmp_path, words):
    before = (tmp_path / "ref.fa").read_text()
    with (tmp_path / "ref.fa").open() as file:
        assert "also an input" in tracta.error(*words, "-o", "ref.fa", "--force", stdin=file)
    assert (tmp_path / "ref.fa").read_text() == before


def test_a_long_table_waits_on_disk_and_comes_out_whole(tracta, tmp_path):
    name = "x" * 200 + ".png"
    (tmp_path / "in.png").rename(tmp_path / name)
    words = ["hist", *[name] * 50]
    rows = "".join(f"{name},{level},{16 * (level == 7)}\n" for level in range(256))
    (tmp_path / "scratch").mkdir()
    printed = tracta(*words, env={**os.environ, "TMPDIR": str(tmp_path / "scratch")}).stdout
    assert printed == "file,level,count\n" + rows * 50 and not os.listdir(tmp_path / "scratch")

    no_room = {**os.environ, "TMPDIR": str(tmp_path / "absent")}
    failed = tracta(*words, env=no_room, status=1)
    assert "TMPDIR" in failed.stderr and failed.stdout == ""
    tracta(*words, "-o", "long.csv", env=no_room)
    assert (tmp_path / "long.csv").read_text() == printed
