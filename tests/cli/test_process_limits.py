"""Many threads, under the limits that clusters set."""

import resource
import subprocess

import numpy as np
import pytest
from device_jobs import TRACK, write_inputs
from genomes import fasta, index_of, random_bases

# The sanitizers reserve terabytes.
pytestmark = pytest.mark.release_only

BOTH_LIMITS = pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
SEARCH = ["dna", "search", "ref.idx", "reads.fa"]


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def write_search(tracta, reads):
    genome = random_bases(reads + 100, 1)
    index_of(tracta, {"a": genome})
    (tracta.folder / "reads.fa").write_text(fasta({f"r{at}": genome[at : at + 100] for at in range(reads)}))


def expect_the_same_bytes(tracta, **limit):
    write_search(tracta, 5000)
    write_inputs(tracta.folder)
    for words, suffix in ((SEARCH, "bam"), ([*TRACK[:7], "--seeds", 70_000, "--max-length", 12], "dat")):
        tracta(*words, "-o", f"free.{suffix}", "--threads", 2)
        tracta(*words, "-o", f"held.{suffix}", "--threads", 512, **limit)
        free, held = ((tracta.folder / f"{name}.{suffix}").read_bytes() for name in ("free", "held"))
        assert free == held and len(free) > 10_000


@BOTH_LIMITS
def test_more_threads_than_the_address_space_holds_change_no_byte(tracta, kind):
    expect_the_same_bytes(tracta, **limited(kind, 1 << 30))


def test_threads_that_the_system_refuses_change_no_byte(tracta):
    # Each thread's stack would take this much, which is more than the processor can address.
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the limit on the stack cannot be raised")
    expect_the_same_bytes(tracta, **limited(resource.RLIMIT_STACK, 1 << 47))


@BOTH_LIMITS
def test_an_index_is_built_in_parts_that_fit_the_limit(tracta, kind):
    # In one part, the suffixes alone would take more than the limit.
    letters = np.frombuffer(b"ACGT", "u1")[np.random.default_rng(1).integers(4, size=36 << 20, dtype="u1")]
    (tracta.folder / "ref.fa").write_bytes(b">a\n" + letters.tobytes())
    memory = ["--memory", "8G"] if kind == resource.RLIMIT_DATA else []
    words = ["dna", "index", "ref.fa", "-o", "ref.idx", "--kind", "fm", "--threads", 512, *memory]
    assert tracta.json(*words, **limited(kind, 140 << 20))["parts"] > 1
    query = letters[-40:].tobytes().decode()
    assert f"\t{len(letters) - 39}\t" in tracta(*SEARCH[:3], "--query", query).stdout


def test_a_turn_to_write_wakes_only_its_own_thread(tracta):
    write_search(tracta, 30_000)
    words = ["/usr/bin/time", "-f", "%w", *tracta.command(*SEARCH, "-o", "hits.bam", "--threads", 256)]
    waits = int(subprocess.run(words, cwd=tracta.folder, capture_output=True, check=True).stderr.split()[-1])
    # There are under 3,000 batches. Waking every thread for each gave hundreds of thousands.
    assert waits < 30_000
