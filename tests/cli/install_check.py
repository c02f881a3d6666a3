"""scripts/install-check runs this. Each install must work where the checkout cannot be seen."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT
from guides import blocks_of


def run(*words, **options):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Elsewhere:
    """A folder with the Siemens scan. Its commands see an empty folder in place of the checkout."""

    def __init__(self, folder, data):
        self.folder = folder
        self.hidden_files = []
        shutil.copytree(data.parent / "pipeline/dicom-ge/dicom", folder / "dicom")
        for name in ("dwi.nii.gz", "dwi.bval", "dwi.bvec"):
            shutil.copy(data / "siemens-sagittal" / name, folder)

    def __call__(self, *words):
        script = """
            mount -t tmpfs none "$0"
            while [ "$1" != -- ]; do mount --bind /dev/null "$1"; shift; done
            shift; exec "$@"
        """
        unshare = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "LANG": "C.UTF-8"}
        return run(
            *unshare,
            "sh",
            "-ec",
            script,
            ROOT,
            *self.hidden_files,
            "--",
            *words,
            cwd=self.folder,
            env=environment,
        )

    def check_program(self, program):
        assert self("ls", "-A", ROOT) == ""
        summary = json.loads(
            self(program, "dti", "run", "dwi.nii.gz", "-o", "out", "--seeds", 5000, "--json")
        )
        assert summary["tracking"]["fibres"] > 1000 and summary["gradient_check"]["verdict"] == "right"
        assert (self.folder / "out/report.html").stat().st_size > 100_000
        self(program, "dwi", "convert", "dicom", "-o", "converted.nii")
        # Each plug-in loads.
        self("ffmpeg", "-f", "lavfi", "-i", "color=red:s=32x32:r=5:d=1", "-c:v", "ffv1", "red.mkv")
        assert json.loads(self(program, "info", "red.mkv", "--json"))["frames"] == 5
        view = (
            'coproc "$0" dti view out/tensor.nii.gz --no-browser; head -1 <&"${COPROC[0]}"; kill $COPROC_PID'
        )
        assert "http://" in self("bash", "-c", view.replace("coproc", "coproc exec"), program)

    def check_python(self, venv):
        # So that only the converter that pip brought can serve.
        self.hidden_files.append("/usr/bin/dcm2niix")
        self.check_program(venv / "bin/tracta")
        program = """if True:
            import tracta
            print(len(tracta.dti.Tracker(tracta.dti.fit('dwi.nii.gz')).track(select=77)))
            print(len(tracta.capsule.describe('red.mkv')))
        """
        assert self(venv / "bin/python", "-c", program).split() == ["77", "5"]
        assert (venv / "share/tracta/workflow/Snakefile").exists()


@pytest.fixture
def elsewhere(tmp_path, data):
    return Elsewhere(tmp_path, data)


def pip_install(venv, *words, **variables):
    run("/usr/bin/python3", "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", "--no-compile", *words, env={**os.environ, "PYTHONPATH": "", **variables})


def test_a_wheel_carries_its_libraries_and_their_licences(elsewhere, tmp_path):
    run(ROOT / "scripts/wheel", tmp_path)
    [wheel] = tmp_path.glob("tracta-*manylinux*.whl")
    pip_install(tmp_path / "venv", wheel)
    # Those that FFmpeg does not load too.
    names = ("libisal.so", "libnifti2.so", "libzip.so", "libfmt.so", "libcpp-httplib.so")
    known = [line.split()[-1] for line in run("/sbin/ldconfig", "-p").splitlines()]
    elsewhere.hidden_files = sorted(
        {os.path.realpath(path) for path in known if os.path.basename(path).startswith(names)}
    )
    assert len(elsewhere.hidden_files) == len(names)
    elsewhere.check_python(tmp_path / "venv")

    files = zipfile.ZipFile(wheel).namelist()
    licences = {name.partition("/licenses/")[2] for name in files}
    assert {"NOTICE", "SOURCES", "libjbig0", "libisal2", "fonts-dejavu-core", "nanobind", "GPL-2"} <= licences
    assert {"tracta/py.typed", "tracta/_native.pyi"} <= set(files)


def test_pip_builds_from_git(elsewhere, tmp_path):
    # Laid out as the checkout is, so that ccache has the release build's objects for it.
    speed = ["--config-settings", "build-dir=build"]
    variables = {"CCACHE_BASEDIR": str(tmp_path), "TMPDIR": str(tmp_path), "CXX": "c++"}
    pip_install(tmp_path / "venv", *speed, f"git+file://{ROOT}", **variables)
    elsewhere.check_python(tmp_path / "venv")


def test_one_line_mends_missing_libraries(tmp_path):
    hide = ["-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_TIFF=ON"]
    result = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *hide], capture_output=True, text=True)
    assert result.returncode != 0 and " sudo apt-get install libhwy-dev libtiff-dev\n" in result.stderr


def test_the_debian_package_has_its_dependencies_manual_and_completion(elsewhere, tmp_path):
    run(ROOT / "scripts/deb", tmp_path)
    [package] = tmp_path.glob("tracta_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(
        name in depends
        for name in ("libisal2", "libhwy1", "libavformat59", "libcpp-httplib", "dcm2niix", "curl")
    )
    assert "Inst tracta" in run("apt-get", "install", "--simulate", "--reinstall", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    elsewhere.check_program(usr / "bin/tracta")
    assert "--tensor-layout" in elsewhere("man", "--local-file", usr / "share/man/man1/tracta.1.gz")
    completion = usr / "share/bash-completion/completions/tracta"
    assert "_tracta" in elsewhere("bash", "-c", '. "$0" && complete -p tracta', completion)


def test_a_cpp_program_finds_the_installed_library(elsewhere, tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    elsewhere.check_program(prefix / "bin/tracta")
    [project], [source], [printed] = (blocks_of("cpp.md", kind) for kind in ("cmake", "cpp", "text"))
    (tmp_path / "CMakeLists.txt").write_text(project)
    headers = "".join(f"#include <tracta/{path.name}>\n" for path in (prefix / "include/tracta").iterdir())
    (tmp_path / "main.cpp").write_text(source + headers)
    elsewhere("cmake", "-B", "b", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    elsewhere("cmake", "--build", "b")
    assert elsewhere("b/example") == printed
    exported = run("nm", "--dynamic", "--demangle", "--defined-only", *prefix.glob("lib*/**/libtracta.so"))
    public = (
        "fit_tensors",
        "Tracker::track",
        "histogram",
        "describe_frames",
        "find_barriers",
        "DnaIndex::search",
    )
    assert all(f" tracta::{name}" in exported for name in public) and "tracta::file_error" not in exported
