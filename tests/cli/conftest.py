import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SANITIZER_EXIT = 99
READERS_TESTS = (
    "test_fibre_formats",
    "test_fibre_properties",
    "test_gradient_files",
    "test_text_tables",
    "test_hist",
    "test_image_files",
    "test_videos",
)


class Tracta:
    """Runs the executable as a user would, in the test's own folder."""

    path = Path(os.environ.get("TRACTA", ROOT / "build/bin/tracta")).resolve()
    sanitized = os.environ.get("TRACTA_PRESET") in ("asan", "tsan")

    def __init__(self, folder):
        self.folder = folder

    def command(self, *words):
        return [str(word) for word in (self.path, *words)]

    def __call__(self, *words, status=0, **options):
        result = subprocess.run(
            self.command(*words), cwd=self.folder, capture_output=True, text=True, timeout=600, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def error(self, *words, status=1, **options):
        """The message of a command that must fail."""
        return self(*words, status=status, **options).stderr


# The sanitizers' builds have no Python module.
collect_ignore_glob = ["test_python_*"] if Tracta.sanitized else []


def pytest_configure(config):
    package_folder = str(Tracta.path.parents[1] / "python")
    sys.path.insert(0, package_folder)
    os.environ["PYTHONPATH"] = package_folder
    # GCC 12's LeakSanitizer guesses where a loaded library's thread-local data lie from their address, and
    # crashes where the heap's layout happens to fool it.
    os.environ.setdefault("ASAN_OPTIONS", f"exitcode={SANITIZER_EXIT}:intercept_tls_get_addr=0")
    # A sanitizer's finding must not pass for the exit status of bad input.
    for name in ("UBSAN_OPTIONS", "TSAN_OPTIONS"):
        os.environ.setdefault(name, f"exitcode={SANITIZER_EXIT}")
    os.environ.setdefault("LSAN_OPTIONS", f"suppressions={ROOT}/tests/driver_leaks.txt:print_suppressions=0")
    config.addinivalue_line("markers", "release_only: slow, or about memory, so not run under a sanitizer")


def pytest_runtest_setup(item):
    # Under a sanitizer, real data only pass through the readers.
    computes_on_real_data = "data" in item.fixturenames and item.path.stem not in READERS_TESTS
    if Tracta.sanitized and (computes_on_real_data or item.get_closest_marker("release_only")):
        pytest.skip("runs on the release build only")


@pytest.fixture
def tracta(tmp_path):
    return Tracta(tmp_path)


@pytest.fixture(scope="session")
def data():
    """The folder of real diffusion data."""
    folder = Path(os.environ.get("TRACTA_TEST_DATA", ROOT.parent / "shared/data")).resolve() / "diffusion"
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing: point TRACTA_TEST_DATA at the test data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def no_atlas_of_the_user(tmp_path_factory):
    """Keeps the fixtures of a module or a session from the user's own data folder."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data-home"))


@pytest.fixture(autouse=True)
def data_home(tmp_path_factory, monkeypatch):
    """The test's own XDG_DATA_HOME, which is empty and lies outside `tmp_path`."""
    folder = tmp_path_factory.mktemp("data-home")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    return folder


def made_once(tmp_path_factory, name, *words):
    """The folder that a command writes, shared by all tests and xdist workers. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            Tracta(folder.parent)(*words, "-o", folder)
    return folder


@pytest.fixture(scope="session")
def atlas(tmp_path_factory, data):
    """The real atlas, installed from the test data."""
    return made_once(tmp_path_factory, "atlas", "atlas", "install", "--from", data.parent / "atlas/upstream")


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    """A folder with the nodding head's dwi.nii.gz, dwi.bval, dwi.bvec and truth.tck, and its atlas/."""
    return made_once(tmp_path_factory, "phantom", "demo", "--pipeline", "none")
