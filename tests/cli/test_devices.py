"""The commands on OpenCL, for which PoCL stands in for a GPU."""

import os
import signal
import subprocess
import time

import nibabel
import numpy as np
import pytest
from device_jobs import FIT, JOBS, SCAN, TRACK, environment, run_job, write_inputs
from scipy.spatial import cKDTree

pytestmark = pytest.mark.skipif(
    os.environ.get("TRACTA_PRESET") == "tsan", reason="ThreadSanitizer cannot see how PoCL orders its threads"
)

TWO_SMALL_DEVICES = {"POCL_DEVICES": "pthread pthread", "POCL_MEMORY_LIMIT": 1}


@pytest.fixture(autouse=True)
def only_pocl(monkeypatch, tmp_path):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    write_inputs(tmp_path)


def test_devices_lists_what_is_usable_and_why_the_rest_is_not(tracta):
    devices = {entry["name"]: entry for entry in tracta.json("devices")["devices"]}
    assert [name for name in devices if devices[name]["usable"]] == ["cpu", "reference", "opencl:0"]
    assert not devices["opencl:0"]["gpu"]
    assert devices["cuda"]["reason"] in tracta("devices").stdout


def test_a_machine_without_drivers_works_on_the_cpu_and_refuses_a_named_device(tracta):
    bare = {"OCL_ICD_VENDORS": tracta.folder}
    for device in ("auto", "all"):
        summary, _ = run_job(tracta, "fit", device, **bare)
        assert (summary["device"], summary["warnings"]) == ("cpu", [])
    for device in ("cuda", "opencl"):
        assert f"{device}:0: " in tracta.error(*FIT, "-o", "new", "--device", device, env=environment(**bare))
    assert not (tracta.folder / "new").exists()


@pytest.mark.parametrize("words", [["info", "dwi.nii"], ["devices"], ["selftest"], [*FIT, "-o", "out"]])
def test_every_command_judges_the_device(tracta, words):
    assert "--device takes" in tracta.error(*words, "--device", "gpu", status=2)
    assert "opencl:7: there is no such device" in tracta.error(*words, "--device", "opencl:7")


def test_the_summary_says_what_ran_on_the_cpu(tracta):
    assert "no work for opencl:0" in tracta("info", "dwi.nii", "--device", "opencl").stderr
    summary = tracta.json("dti", "run", *SCAN[:3], "-o", "out", "--seeds", 100, "--device", "OpenCL")
    assert summary["fit"]["device"] == summary["tracking"]["device"] == "opencl:0"
    assert {"mask", "check"} <= set(summary["cpu_stages"])
    assert not {"fit", "track"} & set(summary["cpu_stages"])


@pytest.mark.parametrize("job", JOBS)
def test_chunks_and_devices_of_one_kind_change_no_byte(tracta, job):
    _, whole = run_job(tracta, job, "opencl")
    assert len(whole[0]) > 10_000
    assert run_job(tracta, job, "opencl", TRACTA_CHUNK_ITEMS=7)[1] == whole
    summary, shared = run_job(tracta, job, "all", TRACTA_CHUNK_ITEMS=3, **TWO_SMALL_DEVICES)
    assert summary["device"] == "opencl:0,opencl:1"
    assert shared == whole


def test_the_cpu_can_share_a_job_with_a_device(tracta):
    def fibres(device):
        words = [*TRACK, "--select", 150, "-o", "out.tck", "--force", "--device", device]
        summary = tracta.json(*words, env=environment(TRACTA_CHUNK_ITEMS=5))
        return summary, nibabel.streamlines.load(tracta.folder / "out.tck").streamlines

    alone, expected = fibres("cpu")
    shared, found = fibres("opencl,cpu")
    assert "cpu" in shared["device"]
    assert shared["tracking"]["seeds"] == alone["tracking"]["seeds"]
    np.testing.assert_allclose(found.get_data(), expected.get_data(), atol=1e-2)


def test_auto_never_takes_a_device_that_is_only_the_cpu(tracta):
    # These lines would be long, were they not to leave the grid at once.
    words = ["flow", "field.nii", "--seed-points", "seeds.txt", "--step", 99, "--steps", 9_000_000]
    summary = tracta.json(*words, "-o", "out.tck")
    assert (summary["device"], summary["warnings"]) == ("cpu", [])


@pytest.mark.release_only
def test_compiled_programs_are_cached_and_a_damaged_one_is_replaced(tracta):
    # PoCL keeps its own cache where it was, which spares most of the compiling.
    home = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    settings = {"XDG_CACHE_HOME": tracta.folder / "cache", "POCL_CACHE_DIR": f"{home}/pocl/kcache"}
    _, expected = run_job(tracta, "fit", "opencl", **settings)
    (cached,) = (tracta.folder / "cache/tracta").iterdir()
    written, size = cached.stat().st_ino, cached.stat().st_size
    assert run_job(tracta, "fit", "opencl", **settings)[1] == expected
    assert cached.stat().st_ino == written
    os.truncate(cached, 1000)
    assert run_job(tracta, "fit", "opencl", **settings)[1] == expected
    assert cached.stat().st_size > size // 2


@pytest.mark.release_only
def test_fibres_larger_than_the_device_stream_through_it(tracta):
    # Room for 400 lines of 200,001 points is 1.2 GiB, on a device of 1 GiB.
    (tracta.folder / "seeds.txt").write_text(12 * "5 0 0\n" + 388 * "0 99 0\n")
    words = ["flow", "field.nii", "--seed-points", "seeds.txt", "--step", 1e-4, "--steps", 200_000]
    tracta(
        *words,
        "--integrator",
        "euler",
        "-o",
        "out.tck",
        "--device",
        "opencl",
        env=environment(**TWO_SMALL_DEVICES),
    )
    lines = nibabel.streamlines.load(tracta.folder / "out.tck").streamlines
    assert [len(line) for line in lines] == 12 * [200_001] + 388 * [1]
    assert all(np.array_equal(line, lines[0]) for line in lines[:12])
    assert np.abs(np.linalg.norm(lines[0], axis=1) - 5).max() < 0.05


def test_an_interrupted_job_leaves_nothing(tracta):
    words = ["dti", "track", *SCAN, "--seeds", 10**9, "-o", "out/fibres.tck", "--device", "opencl"]
    with subprocess.Popen(tracta.command(*words), cwd=tracta.folder, stderr=subprocess.PIPE) as job:
        while job.poll() is None and not any(
            file.stat().st_size > 10_000 for file in tracta.folder.glob("out/*")
        ):
            time.sleep(0.01)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=120) == -signal.SIGINT
    assert not (tracta.folder / "out").exists()


def test_selftest_tries_every_usable_device(tracta):
    tests = tracta.json("selftest")["tests"]
    assert {test["device"] for test in tests} == {"cpu", "opencl:0"}
    assert all(test["error"] <= test["tolerance"] for test in tests)


@pytest.mark.release_only
def test_bench_times_transfers_and_kernels_apart(tracta):
    summary = tracta.json("bench", "dti", "--seconds", 1e-6)
    assert summary["devices"][0]["copy_bytes_per_second"] > 0
    cpu, device = summary["results"][:2]
    assert cpu["work"] == device["work"] == device["size"]
    assert (device["compared"], device["differing"]) == (11 * device["size"], 0)
    assert min(device[f"{stage}_seconds"] for stage in ("upload", "kernel", "download")) > 0
    # 59 samples go up, and 11 floats and a flag come down.
    assert device["transferred_bytes"] == pytest.approx(device["size"] * (59 * 2 + 11 * 4 + 1), rel=0.01)
    assert "AREA" in tracta.error("bench", "nothing", status=2)


@pytest.mark.release_only
def test_a_real_scan_agrees_with_the_cpu(tracta, data):
    scan = data / "siemens-sagittal"
    brain = nibabel.load(scan / "ref/mask.nii.gz").get_fdata() > 0
    results = {}
    for device in ("cpu", "opencl"):
        options = ["--mask", scan / "ref/mask.nii.gz", "--device", device]
        tracta(
            "dti",
            "fit",
            scan / "dwi.nii.gz",
            "-o",
            device,
            "--maps",
            "fa,tensor",
            "--format",
            "nii",
            *options,
        )
        tracta("dti", "track", f"{device}/tensor.nii", "-o", f"{device}.tck", "--seeds", 5000, *options)
        results[device] = (
            nibabel.load(tracta.folder / device / "fa.nii").get_fdata()[brain],
            nibabel.streamlines.load(tracta.folder / f"{device}.tck").streamlines.get_data(),
        )
    (cpu_fa, cpu_points), (fa, points) = results.values()
    assert np.mean(np.abs(fa - cpu_fa) < 1e-3) > 0.9999
    assert len(points) == pytest.approx(len(cpu_points), rel=0.002)
    assert np.mean(cKDTree(cpu_points).query(points)[0] < 0.1) > 0.995
