"""The interpreter outlives a mapped input that changes."""

import signal
import subprocess
import sys

import pytest
from faults import halted
from file_changes import cut_short, overwrite
from phantoms import save_scan

FITS = """
import faulthandler, tracta
tracta.dti.fit("calm/dwi.nii", mask=None)
faulthandler.enable()
try:
    tracta.dti.fit("dwi.nii", mask=None)
except tracta.Error as error:
    print(error)
print("alive", tracta.dti.fit("calm/dwi.nii", mask=None)["fa"].shape)
"""


@pytest.fixture(autouse=True)
def calm_scan(tmp_path):
    (tmp_path / "calm").mkdir()
    save_scan(tmp_path / "calm")


@pytest.mark.parametrize("change", [overwrite, cut_short])
def test_a_scan_that_changes_raises(tmp_path, change):
    scan = save_scan(tmp_path, shape=(20, 20, 20))
    with halted([sys.executable, "-c", FITS], tmp_path, "mmap", scan) as python:
        change(scan)
    assert python.returncode == 0 and "dwi.nii: it was changed" in python.printed, python.printed
    assert "alive (4, 3, 2)" in python.printed


def test_another_librarys_bus_error_still_ends_the_process(tmp_path):
    save_scan(tmp_path)
    fault = """
import mmap
with open("dwi.nii", "r+b") as file:
    mapped = mmap.mmap(file.fileno(), 0)
    file.truncate(0)
    mapped[0]
"""
    python = subprocess.run(
        [sys.executable, "-c", FITS + fault], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert python.returncode == -signal.SIGBUS and b"Fatal Python error: Bus error" in python.stderr
