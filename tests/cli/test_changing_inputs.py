"""An input that changes while a job has it open gives an error, and no result."""

import os
import shutil

import numpy as np
import pytest
from faults import halted
from file_changes import CHANGES, cut_short, overwrite
from phantoms import save_scan
from PIL import Image

pytestmark = pytest.mark.release_only

FIT = ["dti", "fit", "dwi.nii", "--mask", "none", "--maps", "fa,s0", "--threads", 3, "-o"]


@pytest.fixture
def scan(tmp_path):
    return save_scan(tmp_path, shape=(20, 20, 20))


@pytest.mark.parametrize("change", CHANGES)
def test_a_scan_that_changes_gives_no_maps(tracta, tmp_path, scan, change):
    with halted(tracta.command(*FIT, "out"), tmp_path, "mmap", scan) as fit:
        change(scan)
    assert fit.returncode == 1 and "error: dwi.nii: it was changed" in fit.printed
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "leave_alone",
    [
        os.unlink,
        lambda path: path.chmod(0o400),
        lambda path: path.rename(path.with_name("moved.nii")),
        lambda path: os.link(path, path.with_name("backup.nii")),
        lambda path: os.rename(shutil.copy(path.with_suffix(".bval"), path.with_name("other")), path),
    ],
)
def test_what_leaves_the_mapped_bytes_alone_does_no_harm(tracta, tmp_path, scan, leave_alone):
    tracta(*FIT, "calm")
    with halted(tracta.command(*FIT, "out"), tmp_path, "mmap", scan) as fit:
        leave_alone(scan)
    assert fit.returncode == 0, fit.printed
    assert (tmp_path / "out/s0.nii.gz").read_bytes() == (tmp_path / "calm/s0.nii.gz").read_bytes()


@pytest.mark.parametrize("change", [overwrite, cut_short])
def test_a_picture_that_changes_on_a_worker_prints_no_table(tracta, tmp_path, change):
    names = [f"{number}.pgm" for number in range(6)]
    for name in names:
        Image.fromarray(np.tile(np.arange(256, dtype=np.uint8), (200, 1))).save(tmp_path / name)
    with halted(tracta.command("hist", *names, "--threads", 3), tmp_path, "mmap", tmp_path / "4.pgm") as hist:
        change(tmp_path / "4.pgm")
    assert hist.returncode == 1 and hist.printed.startswith("tracta: error: 4.pgm: it was changed")
    assert hist.printed.count("\n") == 1


def test_fibres_that_change_while_they_are_read_give_no_copy(tracta, tmp_path, scan):
    tracta("dti", "track", scan, "--mask", "none", "--seeds", 50, "-o", "in.tck")
    convert = tracta.command("tracts", "convert", "in.tck", "-o", "out/copy.tck")
    with halted(convert, tmp_path, "write", tmp_path / "out") as copy:
        (tmp_path / "in.tck").write_bytes((tmp_path / "in.tck").read_bytes())
    assert copy.returncode == 1 and "error: in.tck: it was changed" in copy.printed
    assert not (tmp_path / "out").exists()
