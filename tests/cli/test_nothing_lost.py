"""Whatever goes wrong, old outputs survive and no partial file takes a name."""

import os
import resource
import signal
import subprocess
import time

import pytest
from phantoms import save_scan

FIT = ["dti", "fit", "dwi.nii", "-o", "out", "--format", "nii", "--maps", "fa,md,tensor", "--mask", "none"]
TRACK = ["dti", "track", "dwi.nii", "-o", "out/t.tck", "--mask", "none"]
OLD = {"fa.nii": b"old map", "t.tck": b"old fibres"}


@pytest.fixture(autouse=True)
def old_outputs(tmp_path):
    save_scan(tmp_path, shape=(20, 20, 20))
    (tmp_path / "out").mkdir()
    for name, content in OLD.items():
        (tmp_path / "out" / name).write_bytes(content)


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


@pytest.mark.parametrize("words", [FIT, TRACK])
def test_an_existing_output_needs_force(tracta, tmp_path, words):
    assert "already exists. Add --force" in tracta.error(*words)
    assert contents(tmp_path / "out") == OLD


@pytest.mark.parametrize("words", [FIT, TRACK])
def test_a_limit_on_file_size(tracta, tmp_path, words):
    # The small maps fit within it, and the tensor does not.
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "ulimit -f" in tracta.error(*words, "--force", preexec_fn=limit)
    assert contents(tmp_path / "out") == OLD


@pytest.mark.parametrize("words", [FIT, TRACK])
def test_a_full_disk(tracta, tmp_path, words):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private_mounts, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a small disk")
    script = """mv out old && mkdir out && mount -t tmpfs -o size=128k none out && cp old/* out || exit 9
                "$@"; status=$?; cp -r out after; exit $status"""
    command = [*private_mounts, "sh", "-c", script, "sh", *tracta.command(*words, "--force")]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "error: out/" in result.stderr and "The disk is full" in result.stderr
    assert contents(tmp_path / "after") == OLD


@pytest.mark.parametrize("words", [FIT, TRACK])
def test_a_read_only_folder(tracta, tmp_path, words):
    (tmp_path / "out").chmod(0o555)
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = subprocess.run(
        [*as_anyone, *tracta.command(*words, "--force")], cwd=tmp_path, capture_output=True, text=True
    )
    (tmp_path / "out").chmod(0o755)
    assert result.returncode == 1 and "Permission denied" in result.stderr
    assert contents(tmp_path / "out") == OLD


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_write(tracta, tmp_path, number):
    command = tracta.command(
        "dti", "run", "dwi.nii", "-o", "out", "--format", "nii", "--seeds", 10**9, "--force"
    )
    (tmp_path / "out/t.tck").rename(tmp_path / "out/tracks.tck")
    before = contents(tmp_path / "out")
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        # No map is this large, so all the maps are written and the fibres are under way.
        while not any(path.stat().st_size > 1_000_000 for path in (tmp_path / "out").iterdir()):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(number)
        process.send_signal(number)
    assert process.returncode == -number
    # Nothing can tidy up after SIGKILL, but what it leaves is hidden.
    assert contents(tmp_path / "out", "[!.]*" if number == signal.SIGKILL else "*") == before


def test_force_keeps_permissions(tracta, tmp_path):
    (tmp_path / "out/fa.nii").chmod(0o600)
    [warning] = tracta.json(*FIT, "--force")["warnings"]
    assert warning.endswith("not of it: t.tck.")
    assert (tmp_path / "out/fa.nii").stat().st_mode & 0o777 == 0o600


def test_an_output_that_names_an_input(tracta, tmp_path):
    tracta(*FIT, "--force")
    (tmp_path / "link.bvec").symlink_to("dwi.bvec")
    (tmp_path / "seeds.dat").write_text("-9 9 9\n")
    before = contents(tmp_path, "*.*") | contents(tmp_path / "out")
    for words in (
        [*FIT[:-2], "--mask", "out/fa.nii"],
        ["dti", "check", "dwi.nii", "-o", "link.bvec"],
        ["dti", "track", "dwi.nii", "--seed-points", "seeds.dat", "-o", "./seeds.dat"],
        ["info", "dwi.nii", "-o", "dwi.bval"],
    ):
        assert "also an input" in tracta.error(*words, "--force")
    assert contents(tmp_path, "*.*") | contents(tmp_path / "out") == before
