"""scripts/gpu-check, in a bundle laid out round the real program, with PoCL or the mock driver."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from conftest import ROOT, Tracta
from device_jobs import environment

pytestmark = pytest.mark.release_only

MOCK = Tracta.path.parents[1] / "mock-cuda"
needs_mock = pytest.mark.skipif(not (MOCK / "libcuda.so.1").exists(), reason="this build has no CUDA")
ROW = re.compile(r"(passed|FAILED|cut|not run) +(\S+) +([^:]*)(?:: (.*))?")
PASSING_SUITES = "echo '[  PASSED  ] 9 tests.'"


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{text}\n")
    path.chmod(0o755)


def lay_out_bundle(folder, cases, suites=PASSING_SUITES):
    """`cases` are of a shell's `case` on tracta's words, and shorten the steps that a test is not about."""
    bundle = folder / "tree/build/bundle"
    write_script(bundle / "bin/tracta", f'case "$*" in {cases} *) exec "{Tracta.path}" "$@" ;; esac')
    (bundle / "bin/parity_tests.gz").write_bytes(gzip.compress(f"#!/bin/sh\n{suites}\n".encode()))
    (bundle / "bin/gpu-check-inputs").symlink_to(Tracta.path.with_name("gpu-check-inputs"))
    (bundle / "opencl").mkdir()
    (bundle / "opencl/nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    shutil.copy(ROOT / "scripts/gpu-check", bundle)
    # As in the source tree, where a bundle that is there must not be made again.
    write_script(folder / "tree/scripts/bundle", "exit 9")
    shutil.copy(ROOT / "scripts/gpu-check", folder / "tree/scripts")
    for tool in ("nvcc", "compute-sanitizer"):
        write_script(folder / "tools" / tool, "echo Device not supported; exit 1")
    return bundle


def start(folder, *words, **settings):
    defaults = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": "pocl.icd"}
    return subprocess.Popen(
        [folder / "tree/scripts/gpu-check", "-o", "report.txt", *map(str, words)],
        cwd=folder,
        env=environment(PATH=f"{folder / 'tools'}:{os.environ['PATH']}", **defaults | settings),
        stdout=subprocess.PIPE,
        text=True,
    )


def table_of(folder, process, status):
    """Each row as its verdict, device, step and figures."""
    printed, _ = process.communicate(timeout=400)
    assert process.returncode == status, printed
    assert (folder / "report.txt").read_text().endswith(printed)
    return [ROW.fullmatch(line).groups() for line in printed.splitlines()[2:]]


def verdicts(table, device):
    return {step: verdict for verdict, name, step, _ in table if name == device}


def test_a_sound_device_gets_every_step_with_its_figures(tmp_path):
    lay_out_bundle(
        tmp_path, f"'bench hist '*) exec '{Tracta.path}' \"${{@:1:4}}\" --seconds 1e-6 ;; bench*) ;;"
    )
    table = table_of(tmp_path, start(tmp_path, "opencl:0"), 0)
    assert verdicts(table, "cuda") == {"devices": "not run"}
    steps = verdicts(table, "opencl:0")
    assert list(steps)[:3] == ["known answers", "parity suites", "bench tracking"]
    assert set(steps.values()) == {"passed"}
    figures = {step: text for _, _, step, text in table}
    assert re.fullmatch(r"\d\d right, 0 wrong", figures["known answers"])
    assert re.fullmatch(
        r"Grey histogram of one level, 400 pixels: .* times the CPU; kernels .* of copy; agrees",
        figures["bench hist"],
    )
    for command in ("dti fit", "dti track", "dna search, guides", "capsule features", "hist"):
        assert f"on {len(os.sched_getaffinity(0))} cores" in figures[command]
    assert figures["dna search, reads"].endswith("same bytes")


@needs_mock
def test_a_device_that_computes_nothing_fails_and_opencl_gets_a_verdict(tmp_path):
    small = f"'bench hist '*) exec '{Tracta.path}' \"${{@:1:4}}\" --seconds 1e-6 ;; bench*|dti*|capsule*) ;;"
    bundle = lay_out_bundle(tmp_path, small, suites="echo '[  PASSED  ] 0 tests.'")
    (bundle / "bin/gpu-check-inputs").unlink()
    write_script(bundle / "bin/gpu-check-inputs", f"exec '{Tracta.path.with_name('gpu-check-inputs')}' small")
    settings = {"LD_LIBRARY_PATH": MOCK, "MOCK_CUDA_MEMORY_MIB": 64, "OCL_ICD_VENDORS": tmp_path}
    table = table_of(tmp_path, start(tmp_path, **settings), 1)
    steps = verdicts(table, "cuda:0")
    for step in ("known answers", "parity suites", "bench hist", "dna search, reads", "hist"):
        assert steps[step] == "FAILED", step
    assert steps["compute-sanitizer memcheck"] == steps["histogram beside CUB's"] == "not run"
    assert "full inputs for whole commands" in verdicts(table, "host")
    ((verdict, reason),) = ((verdict, text) for verdict, name, _, text in table if name == "opencl")
    assert verdict == "not run" and "no OpenCL driver offers a device" in reason


def test_nvidia_s_driver_is_found_without_the_host_s_icd_file(tmp_path):
    lay_out_bundle(tmp_path, "")
    (tmp_path / "libnvidia-opencl.so.1").symlink_to("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
    settings = {"LD_LIBRARY_PATH": tmp_path, "OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": tmp_path / "none"}
    *_, opencl, last = table_of(tmp_path, start(tmp_path, **settings), 1)
    assert "Oclgrind" in opencl[3]
    assert last[0] == "FAILED" and "no usable GPU" in last[2]


def test_steps_that_hang_are_cut_at_the_deadline_and_leave_no_process(tmp_path):
    hang = f"echo $$ >>'{tmp_path}/hung'; trap '' TERM; exec sleep 1000"
    lay_out_bundle(tmp_path, f"devices*|selftest*) echo opencl:0 usable ;; bench*) {hang} ;;")
    table = table_of(tmp_path, start(tmp_path, "-t", 5, "opencl:0"), 3)
    later = [row for row in table if row[2].startswith("bench")]
    assert [row[0] for row in later] == 5 * ["cut"]
    assert later[0][3].startswith("stopped after") and later[-1][3] == "not started"
    assert table[-1][:3] == ("not run", "opencl:0", "whole commands")
    for process in (tmp_path / "hung").read_text().split():
        assert "sleep" not in subprocess.getoutput(f"cat /proc/{process}/cmdline")


def test_an_interrupt_still_gives_the_table(tmp_path):
    lay_out_bundle(tmp_path, f"selftest*) touch '{tmp_path}/started'; exec sleep 1000 ;;")
    process = start(tmp_path, "opencl:0")
    while process.poll() is None and not (tmp_path / "started").exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGTERM)
    assert set(verdicts(table_of(tmp_path, process, 3), "opencl:0").values()) == {"cut", "not run"}
