"""The CUDA path against a mock driver, which runs no kernels, and exits 98 when its rules are broken."""

import json
import os

import nibabel
import numpy as np
import pytest
from conftest import Tracta
from device_jobs import FIT, FLOW, JOBS, TRACK, environment, run_job, write_inputs

MOCK = Tracta.path.parents[1] / "mock-cuda"
pytestmark = pytest.mark.skipif(not (MOCK / "libcuda.so.1").exists(), reason="this build has no CUDA")

OUT_OF_MEMORY, ILLEGAL_ADDRESS, LAUNCH_OUT_OF_RESOURCES, UNKNOWN = 2, 700, 701, 999


@pytest.fixture(autouse=True)
def mock_driver(monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(MOCK))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    write_inputs(tmp_path)


def count_calls(tracta, *words, **settings):
    tracta(*words, env=environment(MOCK_CUDA_CALLS="calls", **settings))
    lines = (tracta.folder / "calls").read_text().splitlines()
    return {name: int(count) for name, count in map(str.split, lines)}


@pytest.mark.parametrize("job", JOBS)
def test_each_job_keeps_the_rules_of_the_driver_on_two_devices(tracta, job):
    summary, _ = run_job(tracta, job, "all", MOCK_CUDA_DEVICES=2, TRACTA_CHUNK_ITEMS=20)
    assert set(summary["device"].split(",")) <= {"cuda:0", "cuda:1"}


def test_the_host_waits_for_its_downloads(tracta):
    # Memory that is still being downloaded holds NaN.
    run_job(tracta, "fit", "cuda")
    assert np.all(nibabel.load(tracta.folder / "out/tensor.nii").get_fdata() == 0)


def test_a_scan_larger_than_the_device_passes_through_in_chunks(tracta):
    write_inputs(tracta.folder, (64, 64, 20))
    assert (tracta.folder / "dwi.nii").stat().st_size > 2 << 20
    calls = count_calls(tracta, *FIT, "-o", "out", "--device", "cuda", MOCK_CUDA_MEMORY_MIB=1)
    assert calls["cuLaunchKernel"] > 100
    assert calls["cuMemAlloc_v2"] <= 8 * 4


def test_chunks_do_not_upload_the_field_again(tracta):
    calls = count_calls(tracta, *FLOW, "-o", "out.tck", "--device", "cuda", TRACTA_CHUNK_ITEMS=10)
    # Each chunk sends its seeds and a counter.
    assert calls["cuMemcpyHtoDAsync_v2"] == 1 + 2 * 20


@pytest.mark.parametrize(
    ("settings", "device", "words"),
    [
        ({"MOCK_CUDA_VERSION": 10020}, "cuda", ["cuda:0", "driver is too old", "CUDA 10.2"]),
        ({"MOCK_CUDA_DEVICES": 0}, "cuda", ["cuda:0", "sees no GPU"]),
        ({"MOCK_CUDA_DEVICES": 2}, "cuda:0,cuda:2", ["cuda:2", "no such device", "cuda:1"]),
        ({"MOCK_CUDA_CAPABILITY": 61}, "cuda", ["cuda:0 (Mock GPU)", "6.1"]),
        ({"MOCK_CUDA_FAIL": f"cuInit 1 {UNKNOWN}"}, "cuda", ["cuda:0", "does not start"]),
    ],
)
def test_an_unusable_device_is_named_with_its_cause(tracta, settings, device, words):
    message = tracta.error(*FIT, "-o", "out", "--device", device, env=environment(**settings))
    assert all(word in message for word in words), message
    assert not (tracta.folder / "out").exists()
    if device == "cuda":
        listed = tracta.json("devices", env=environment(**settings))["devices"][2]
        assert not listed["usable"]
        assert listed["reason"] in message


def test_a_failure_of_any_call_leaves_no_output_and_no_leak(tracta):
    words = [*TRACK, "-o", "out.tck", "--device", "cuda"]
    calls = count_calls(tracta, *words)
    (tracta.folder / "out.tck").write_text("earlier")
    before = sorted(tracta.folder.iterdir())
    assert len(calls) > 15
    for function in calls:
        # Workers start at their own pace, so the later calls of one run may not come in the next.
        for call in {1, max(1, calls[function] // 4)}:
            plan = environment(MOCK_CUDA_FAIL=f"{function} {call} {UNKNOWN}")
            message = tracta.error(*words, "--force", env=plan)
            assert message.startswith("tracta: error: cuda:0"), function
            assert "an injected failure" in message
            assert sorted(tracta.folder.iterdir()) == before
            assert (tracta.folder / "out.tck").read_text() == "earlier"


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (f"cuMemAlloc_v2 3 {OUT_OF_MEMORY}", "of its memory: out of memory"),
        (f"cuLaunchKernel 5 {LAUNCH_OUT_OF_RESOURCES}", "cannot launch the kernel"),
        (f"cuEventSynchronize 12 {ILLEGAL_ADDRESS}", "an injected failure"),
    ],
)
def test_a_failure_in_mid_job_does_not_fall_back(tracta, job, failure, cause):
    words, output = JOBS[job]
    plan = environment(MOCK_CUDA_FAIL=failure, TRACTA_CHUNK_ITEMS=10)
    message = tracta.error(*words, "-o", output, "--device", "cuda", env=plan)
    assert "cuda:0 (Mock GPU)" in message
    assert cause in message
    assert not (tracta.folder / output).exists()


def test_selftest_rejects_a_device_that_computes_nothing(tracta):
    result = tracta("selftest", "--device", "cuda", status=1)
    assert "cuda:0: wrong answers" in result.stderr
    assert all("WRONG" in line for line in result.stdout.splitlines())


def test_auto_leaves_the_driver_alone_for_a_small_job(tracta):
    summary, _ = run_job(tracta, "track", "auto", MOCK_CUDA_CALLS="calls")
    assert summary["device"] == "cpu"
    assert not (tracta.folder / "calls").exists()


def run_large_job(tracta, device, **settings):
    """It looks long to `auto`, but every line soon leaves the grid."""
    steps = 200_000 * len(os.sched_getaffinity(0))
    words = [*FLOW[:4], "--step", 9, "--steps", min(steps, 9_000_000), "-o", "out.tck", "--force", "--json"]
    (tracta.folder / "seeds.txt").write_text("".join(f"{i / 500} 15.5 0\n" for i in range(-3000, -2000)))
    summary = json.loads(tracta(*words, "--device", device, env=environment(**settings)).stdout)
    return summary, list(nibabel.streamlines.load(tracta.folder / "out.tck").streamlines)


def test_auto_takes_the_gpu_for_a_large_job(tracta):
    summary, _ = run_large_job(tracta, "auto")
    assert (summary["device"], summary["warnings"]) == ("cuda:0", [])


@pytest.mark.parametrize(
    "settings",
    [
        {"MOCK_CUDA_VERSION": 10020},
        {"MOCK_CUDA_FAIL": f"cuDevicePrimaryCtxRetain 1 {OUT_OF_MEMORY}"},
        {"MOCK_CUDA_FAIL": f"cuMemAlloc_v2 1 {OUT_OF_MEMORY}"},
    ],
)
def test_auto_moves_to_the_cpu_with_a_warning(tracta, settings):
    _, expected = run_large_job(tracta, "cpu")
    summary, lines = run_large_job(tracta, "auto", **settings)
    assert summary["device"] == "cpu"
    assert "cuda" in summary["warnings"][0]
    assert all(np.array_equal(*pair) for pair in zip(lines, expected, strict=True))


def test_the_cpu_goes_on_from_where_a_gpu_was_lost(tracta):
    _, expected = run_large_job(tracta, "cpu")
    summary, lines = run_large_job(
        tracta, "auto", TRACTA_CHUNK_ITEMS=1, MOCK_CUDA_FAIL=f"cuLaunchKernel 50 {ILLEGAL_ADDRESS}"
    )
    assert summary["device"] == "cuda:0,cpu"
    # The mock gives no line for the seeds that it took.
    taken = len(expected) - len(lines)
    assert 40 <= taken < 50
    assert all(np.array_equal(*pair) for pair in zip(lines, expected[taken:], strict=True))


def bench_on_mock(tracta, area, device, **settings):
    """Returns the rows of its tables. The mock computes nothing, so the command must fail."""
    words = ["bench", area, "--device", device, "--seconds", 1e-6]
    result = tracta(*words, status=1, env=environment(MOCK_CUDA_MEMORY_MIB=64, **settings))
    assert "cuda:0: its output is not the CPU's" in result.stderr
    return [line.split() for line in result.stdout.splitlines() if line.lstrip()[:1].isdigit()]


@pytest.mark.release_only
def test_bench_times_one_device_and_then_two(tracta):
    rows = bench_on_mock(tracta, "hist", "all", MOCK_CUDA_DEVICES=2)
    assert [row[-1] for row in rows] == 2 * ["cuda:0", "cuda:1", "cuda:0,cuda:1"]


@pytest.mark.release_only
@pytest.mark.parametrize("area", ["dti", "tracking", "hist", "capsule", "dna"])
def test_bench_rejects_a_device_that_computes_nothing(tracta, area):
    assert {row[-2] for row in bench_on_mock(tracta, area, "cuda")} == {"WRONG"}
