"""A failure or a kill at each write, sync, rename and removal of a run in turn."""

import shutil
import signal
import subprocess

import numpy as np
import pytest
from faults import halted, with_fault
from phantoms import save_scan, signals, table
from PIL import Image

pytestmark = pytest.mark.release_only

RUN = ["--format", "nii", "--mask", "none", "--threads", 1, "--device", "cpu"]


def contents(folder):
    """A report holds its run's times, so it counts as the scan that it names."""
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    if "report.html" in files:
        assert files["report.html"].endswith(b"</html>\n")
        files["report.html"] = b"second.nii" in files["report.html"]
    if "tracta.json" in files:
        assert files["tracta.json"].endswith(b"}\n")
        files["tracta.json"] = b"second.nii" in files["tracta.json"]
    return files


def visible(files):
    return {name: content for name, content in files.items() if name[0] != "."}


class Rerun:
    """A second scan's run over the first's. It adds a map, drops one, and writes one with the same bytes."""

    def __init__(self, tracta, has_record=True):
        self.tracta, self.out, self.saved = tracta, tracta.folder / "out", tracta.folder / "saved"
        for name, diffusivity in (("first.nii", 1.7e-3), ("second.nii", 1.2e-3)):
            samples = signals(*table(), np.diag([diffusivity, 3e-4, 3e-4]), (8, 6, 4))
            save_scan(tracta.folder, samples=samples).rename(tracta.folder / name)
        run = [
            "dti",
            "run",
            "--bval",
            "dwi.bval",
            "--bvec",
            "dwi.bvec",
            *RUN,
            "--seeds",
            9,
            "--min-length",
            2,
        ]
        tracta(*run, "first.nii", "--maps", "fa,md,mask", "-o", self.saved)
        (self.saved / "notes.txt").write_text("mine")
        if not has_record:
            (self.saved / "tracta.json").unlink()
        self.words = [*run, "second.nii", "--maps", "fa,ad,mask", "-o", self.out]
        self.old = contents(self.saved)
        self.run(log=tracta.folder / "calls")
        self.new = contents(self.out)
        self.calls = (tracta.folder / "calls").read_text().splitlines()
        assert "md.nii" not in self.new and self.new["notes.txt"] == b"mine"
        assert self.new["mask.nii"] == self.old["mask.nii"] and self.new["fa.nii"] != self.old["fa.nii"]

    def run(self, kind="none", at=0, **settings):
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.copytree(self.saved, self.out)
        command = self.tracta.command(*self.words, "--force")
        settings = with_fault(self.out, kind, at, **settings)
        return subprocess.run(command, cwd=self.tracta.folder, env=settings, capture_output=True, text=True)

    def numbers(self, *calls):
        return [number for number, call in enumerate(self.calls, 1) if call.startswith(calls)]


def test_a_failed_call_leaves_the_old_results_or_the_new(tracta):
    rerun = Rerun(tracta)
    failures = 0
    for number in rerun.numbers("write", "fsync", "rename"):
        result = rerun.run("fail", number)
        failures += result.returncode
        assert result.returncode in (0, 1) and "Input/output error" in result.stderr
        assert contents(rerun.out) == (rerun.old if result.returncode else rerun.new), rerun.calls[number - 1]
    # Only the last sync comes after the point of no return.
    assert failures == len(rerun.numbers("write", "fsync", "rename")) - 1 > 25


@pytest.mark.parametrize(("kind", "has_record"), [("kill", True), ("keep_failing", False)])
def test_a_commit_that_is_cut_off_mixes_nothing_and_the_next_job_undoes_it(tracta, kind, has_record):
    rerun = Rerun(tracta, has_record)
    [point_of_no_return] = rerun.numbers(f"unlink {rerun.out}/.tracta-journal")
    for number in range(rerun.numbers("fsync")[0], len(rerun.calls) + 1):
        status = rerun.run(kind, number).returncode
        assert status == (-signal.SIGKILL if kind == "kill" else int(number <= point_of_no_return))
        left = visible(contents(rerun.out))
        left.pop("md.old-1.nii", None)
        assert left.items() <= rerun.old.items() or left.items() <= rerun.new.items()
        assert "already exists" in tracta.error(*rerun.words)
        assert contents(rerun.out) == (rerun.old if number <= point_of_no_return else rerun.new)


def test_a_reader_undoes_a_killed_commit_even_if_it_is_killed_itself(tracta):
    rerun = Rerun(tracta)
    reader = ["info", rerun.out / "notes.txt"]
    last_rename = rerun.numbers("rename")[-1]
    for number in range(1, 100):
        rerun.run("kill", last_rename)
        settings = with_fault(rerun.out, "kill", number, "rename unlink")
        result = subprocess.run(tracta.command(*reader), env=settings, capture_output=True, text=True)
        if result.returncode != -signal.SIGKILL:
            break
        tracta.error(*reader)
        assert visible(contents(rerun.out)) == rerun.old
    assert number > 10 and "the earlier ones are now back" in result.stderr
    assert contents(rerun.out) == rerun.old


def test_a_killed_commit_is_undone_behind_a_link_too(tracta, tmp_path):
    fit = ["dti", "fit", save_scan(tmp_path), *RUN, "-o", tmp_path / "out", "--maps", "fa"]
    tracta(*fit)
    (tmp_path / "out/fa.nii").unlink()
    (tmp_path / "out/fa.nii").symlink_to("../stored.nii")
    (tmp_path / "stored.nii").write_text("old")
    for number in range(1, 5):
        tracta(*fit, "--force", env=with_fault(tmp_path, "kill", number, "rename"), status=-signal.SIGKILL)
        assert "already exists" in tracta.error(*fit)
        assert (tmp_path / "out/fa.nii").is_symlink() and (tmp_path / "stored.nii").read_text() == "old"


def test_every_new_file_is_on_disk_before_an_old_one_goes(tracta):
    rerun = Rerun(tracta)
    renames = rerun.numbers("rename")
    arrivals = [number for number in renames if rerun.calls[number - 1].endswith(".partial")]
    synced = rerun.calls[: renames[0] - 1]
    assert len(arrivals) == 7
    assert all(rerun.calls[number - 1].replace("rename", "fsync", 1) in synced for number in arrivals)
    first_removal = rerun.numbers("unlink")[0]
    assert f"fsync {rerun.out}" in rerun.calls[arrivals[-1] : first_removal]


def test_only_a_job_that_replaces_waits_for_the_disk(tracta, tmp_path):
    def calls_of(*words):
        tracta(*words, env=with_fault(tmp_path / "out", calls="fsync rename", log=tmp_path / "calls"))
        return [line.split()[0] for line in (tmp_path / "calls").read_text().splitlines()]

    fit = ["dti", "fit", save_scan(tmp_path), *RUN, "--maps", "fa", "-o", tmp_path / "out", "--force"]
    stats = ["dti", "stats", "out", "-o", tmp_path / "out/stats.csv", "--force"]
    assert calls_of(*fit) == ["rename", "rename"]
    assert calls_of(*stats) == ["rename"]
    assert calls_of(*stats) == ["fsync", "rename", "fsync"]


def test_two_outputs_without_a_folder_are_replaced_together(tracta, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "in.png")
    out = tmp_path / "out"
    out.mkdir()
    old = {"levels.csv": b"old", "levels.png": b"older"}
    for name, content in old.items():
        (out / name).write_bytes(content)
    words = ["hist", "in.png", "-o", out / "levels.csv", "--plot", out / "levels.png", "--force"]
    for number in range(1, 5):
        assert "cannot rename it" in tracta.error(*words, env=with_fault(out, "fail", number, "rename"))
        assert contents(out) == old
    tracta(*words, env=with_fault(out, "fail", 5, "rename"))
    assert contents(out).keys() == old.keys() and contents(out)["levels.csv"].startswith(b"level,")


@pytest.mark.parametrize("call", ["write", "rename"])
def test_a_second_writer_is_refused(tracta, tmp_path, call):
    fit = ["dti", "fit", save_scan(tmp_path), *RUN, "-o", tmp_path / "out", "--force", "--maps"]
    with halted(tracta.command(*fit, "fa"), tmp_path, call, tmp_path / "out") as first:
        assert "another job is writing" in tracta.error(*fit, "md")
        if call == "rename":
            assert "another job is writing" in tracta.error("info", "out/fa.nii")
    assert first.returncode == 0 and contents(tmp_path / "out").keys() == {"fa.nii", "tracta.json"}
