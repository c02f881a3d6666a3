"""Indexes of earlier formats, and the search on the mock CUDA driver, which runs no kernels."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import Tracta
from device_jobs import environment
from genomes import fasta, hits_of, index_of, random_bases, sampled_reads, scanned_hits

# Each index there has two parts. Never make them again: they stand for the files that users have.
VERSION_1 = Path(__file__).parent / "dna_index_v1"
MOCK = Tracta.path.parents[1] / "mock-cuda"
needs_mock = pytest.mark.skipif(not (MOCK / "libcuda.so.1").exists(), reason="this build has no CUDA")


def version_1_contigs():
    records = (record.split() for record in (VERSION_1 / "reference.fa").read_text().split(">")[1:])
    return {name: "".join(lines) for name, *lines in records}


def on_mock(tracta, **settings):
    return environment(LD_LIBRARY_PATH=MOCK, OCL_ICD_VENDORS=tracta.folder, **settings)


@pytest.mark.parametrize("kind", ["sa", "fm"])
def test_an_index_of_version_1_gives_the_hits_of_a_scan(tracta, tmp_path, kind):
    contigs, index = version_1_contigs(), VERSION_1 / f"{kind}.idx"
    info = tracta.json("info", index)
    assert (info["format_version"], info["kind"], info["parts"], info["unknown_bases"]) == (1, kind, 2, 5)
    reads = sampled_reads("".join(contigs.values()).replace("N", "A"), 60, [12, 20, 50, 110], 1)
    (tmp_path / "reads.fa").write_text(fasta(reads))
    expected = scanned_hits(contigs, reads, 2)
    assert len(expected) > 30
    assert hits_of(tracta("dna", "search", index, "reads.fa", "--mismatches", 2).stdout) == expected


def rewrite(path):
    with path.open("r+b") as file:
        file.write(path.read_bytes())


@pytest.mark.parametrize("change", [rewrite, lambda path: os.truncate(path, 0)])
def test_an_index_that_changes_during_a_search_gives_an_error_and_no_output(tracta, tmp_path, change):
    bases = random_bases(50_000, 1)
    index_of(tracta, {"a": bases})
    os.utime(tmp_path / "ref.idx", (0, 0))
    os.mkfifo(tmp_path / "reads.fa")
    command = tracta.command("dna", "search", "ref.idx", "reads.fa", "-o", "hits.sam")
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as search:
        # The reads are opened after the index.
        with (tmp_path / "reads.fa").open("w") as reads:
            change(tmp_path / "ref.idx")
            reads.write(fasta({"r": bases[100:150]}))
        message = search.communicate(timeout=60)[1]
    assert (search.returncode, message.count("was changed")) == (1, 1), message
    assert not list(tmp_path.glob("*hits.sam*"))


@needs_mock
def test_two_devices_each_get_the_index_once(tracta, tmp_path):
    (tmp_path / "reads.fa").write_text(fasta({f"r{seed}": random_bases(30, seed) for seed in range(400)}))
    words = ["dna", "search", VERSION_1 / "fm.idx", "reads.fa", "-o", "out.tsv", "--device", "all"]
    settings = on_mock(tracta, MOCK_CUDA_DEVICES=2, MOCK_CUDA_CALLS="calls", TRACTA_CHUNK_ITEMS=5)
    assert set(tracta.json(*words, env=settings)["device"].split(",")) <= {"cuda:0", "cuda:1"}
    calls = {
        name: int(count) for name, count in map(str.split, (tmp_path / "calls").read_text().splitlines())
    }
    # A launch for each of the two parts sends its counters, and their group its words and reads. Beside
    # those go the index's five arrays to each device, and the plans and variants to each lane.
    assert calls["cuLaunchKernel"] >= 2 * 80
    assert 2 * 5 + 2 <= calls["cuMemcpyHtoDAsync_v2"] - 2 * calls["cuLaunchKernel"] <= 2 * (5 + 2 * 16)


@needs_mock
def test_an_index_larger_than_the_device_is_refused(tracta):
    index_of(tracta, {"a": random_bases(250_000, 1)})
    words = ["dna", "search", "ref.idx", "--query", "ACGT", "--device", "cuda"]
    message = tracta.error(*words, env=on_mock(tracta, MOCK_CUDA_MEMORY_MIB=1))
    assert "cuda:0" in message and "does not fit" in message and "--kind fm" in message


@needs_mock
@pytest.mark.release_only
@pytest.mark.parametrize("failure", ["cuMemAlloc_v2 1 2", "cuLaunchKernel 1 700"])
def test_auto_moves_to_the_cpu_when_the_gpu_fails(tracta, tmp_path, failure):
    # To `auto` the whole file seems to hold short reads, which are costly, as its start does.
    padding = "x" * 1_000_000 * len(os.sched_getaffinity(0))
    (tmp_path / "reads.fa").write_text(">r\nACGTA\n" * 1000 + f">r {padding}\nACGTA\n")
    words = ["dna", "search", VERSION_1 / "sa.idx", "reads.fa", "--mismatches", 3, "--count", "-o", "out.tsv"]
    summary = tracta.json(*words, env=on_mock(tracta, MOCK_CUDA_FAIL=failure))
    assert summary["hits"] == 1001 * len(scanned_hits(version_1_contigs(), {"r": "ACGTA"}, 3))
    assert summary["device"].endswith("cpu")
    assert len(summary["warnings"]) == 1 and "moving to the CPU" in summary["warnings"][0]


@pytest.mark.release_only
def test_bench_times_both_kinds_on_a_device(tracta):
    results = tracta.json("bench", "dna", "--device", "opencl", "--seconds", 1e-6)["results"]
    assert [row["work"] for row in results] == [1 << 14, 1 << 7] * 2
    assert all(row["kernel_seconds"] > 0 and row["agrees"] for row in results)
