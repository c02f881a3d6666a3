"""Indexing and searching 70 Mbases of human chromosome X, beside bowtie."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.genomes import Letters, half_with_a_hit, load_chromosome_x, sample_reads, write_contig, write_reads
from bench.harness import Bench, Timing, format_seconds, print_table, verdict

KINDS = {"sa": "suffix array", "fm": "FM-index"}
MOST_BYTES_A_BASE = {"sa": 5.5, "fm": 1}


def write_reference(path: Path, genome: Letters) -> Path:
    with path.open("wb") as file:
        write_contig(file, "X", genome)
    return path


def build_indexes(bench: Bench, genome: Letters) -> None:
    """Leaves them in `bench.folder`, under the names sa, fm and bowtie."""
    reference = write_reference(bench.folder / "x.fa", genome)
    once = replace(bench, quick=True)
    peer = once.measure(["bowtie-build", "--threads", 1, "-q", reference, bench.folder / "bowtie"])
    peer_bytes = sum(file.stat().st_size for file in bench.folder.glob("bowtie.*"))
    rows = []
    for kind, name in KINDS.items():
        ours = once.tracta("dna", "index", reference, "-o", kind, "--kind", kind)
        size = (bench.out / kind).rename(bench.folder / kind).stat().st_size / len(genome)
        limit = f"at most {MOST_BYTES_A_BASE[kind]}{'' if size <= MOST_BYTES_A_BASE[kind] else ': MISSED'}"
        ratio = verdict(peer.median / ours.median, 5)
        rows.append([name, format_seconds(ours.median), ratio, f"{size:.2f} ({limit})", mebibytes(ours)])
    rows.append(
        ["bowtie-build", format_seconds(peer.median), "", f"{peer_bytes / len(genome):.2f}", mebibytes(peer)]
    )
    header = ["Index", "Time", "Ratio", "Bytes a base", "Peak memory"]
    print_table(f"Indexing {len(genome) / 1e6:.0f} Mbases, one thread, one run", header, rows)


def mebibytes(timing: Timing) -> str:
    return f"{timing.peak_bytes / 2**20:.0f} MiB"


def bowtie_command(bench: Bench, reads: Path, mismatches: int) -> list[object]:
    return ["bowtie", "-p", 1, "-v", mismatches, "-a", "-S", "-x", bench.folder / "bowtie", reads, "out.sam"]


def hits_in(sam: Path) -> list[bytes]:
    """Each record's read, strand, contig, position and MD, sorted."""
    hits = []
    with sam.open("rb") as file:
        for line in file:
            if not line.startswith(b"@"):
                name, flags, contig, position, rest = line.split(b"\t", 4)
                differences = rest.partition(b"\tMD:Z:")[2].split(b"\t")[0]
                hits.append(b" ".join((name, b"%d" % (int(flags) & 20), contig, position, differences)))
    return sorted(hits)


def require_the_same_hits(bench: Bench, theirs: list[bytes], work: str) -> None:
    if (ours := hits_in(bench.out / "out.sam")) != theirs:
        some = sorted(set(ours) ^ set(theirs))[:5]
        sys.exit(
            f"{work}: Tracta wrote {len(ours):,} records and bowtie {len(theirs):,}. They differ in {some}."
        )


def time_searches(bench: Bench, genome: Letters, million: Path) -> None:
    random = np.random.default_rng(2)
    guides = write_reads(bench.folder / "guides.fq", sample_reads(random, genome, 1000, 20)[0])
    inexact = write_reads(bench.folder / "inexact.fq", half_with_a_hit(random, genome, 100_000, 2))
    jobs = [
        ("1,000,000 reads of 100 bases, exact", million, 0, {"sa": 20, "fm": 10}),
        ("1,000 guides of 20 bases, 3 mismatches", guides, 3, {"sa": 3, "fm": 3}),
        ("100,000 reads of 100 bases, 2 mismatches", inexact, 2, {"sa": 3, "fm": 3}),
    ]
    rows = []
    for work, reads, mismatches, targets in jobs:
        # One run of bowtie will do where the ratio is far from its target.
        peer = replace(bench, quick=bench.quick or mismatches > 0).measure(
            bowtie_command(bench, reads, mismatches)
        )
        theirs = hits_in(bench.out / "out.sam")
        for kind, name in KINDS.items():
            ours = bench.tracta(
                "dna", "search", bench.folder / kind, reads, "--mismatches", mismatches, "-o", "out.sam"
            )
            require_the_same_hits(bench, theirs, f"{work}, {name}")
            hits = f"{ours.summaries[0]['hits']:,}"
            rows.append([work, hits, name, ours, peer, verdict(peer.median / ours.median, targets[kind])])
    header = ["Work", "Hits", "Index", "Tracta", "bowtie -v K -a", "Ratio"]
    print_table("Every hit, to SAM, one thread; half of the 100-base reads are random", header, rows)


def check_hits(bench: Bench, genome: Letters) -> None:
    random = np.random.default_rng(3)
    sizes = [(200, 20), (1000, 36), (3000, 100), (300, 1000)]
    reads = write_reads(
        bench.folder / "mixed.fq", *(sample_reads(random, genome, *size, 4)[0] for size in sizes)
    )
    rows = []
    for mismatches in range(4):
        bench.call(*bowtie_command(bench, reads, mismatches))
        theirs = hits_in(bench.out / "out.sam")
        for kind, name in KINDS.items():
            words = ["dna", "search", bench.folder / kind, reads, "--mismatches", mismatches, "-o", "out.sam"]
            (bench.out / "out.sam").unlink()
            bench.call(bench.executable, *words)
            require_the_same_hits(bench, theirs, f"{mismatches} mismatches, {name}")
        rows.append([mismatches, f"{len(theirs):,}"])
    print_table(
        "4,500 reads of 20 to 1,000 bases",
        ["Mismatches", "Records, the same from both kinds and bowtie"],
        rows,
    )


def time_formats(bench: Bench, million: Path) -> None:
    packed = bench.folder / "reads.fq.gz"
    # No hit has so long a PAM, so all the reads are written, as gzip.
    search = ["dna", "search", bench.folder / "sa"]
    bench.call(bench.executable, *search, million, "--pam", "ACGT" * 8, "--unmapped", packed, "--count")
    rows = []
    for reads, output in ((million, "sam"), (million, "bam"), (packed, "bam")):
        counts = sorted({1, len(os.sched_getaffinity(0))})
        timings = [bench.tracta(*search, reads, "-o", f"out.{output}", threads=threads) for threads in counts]
        rows.append([f"{''.join(reads.suffixes)} to .{output}", *timings, mebibytes(timings[-1])])
    header = [
        "Files",
        *(f"{threads} thread{'s' * (threads > 1)}" for threads in counts),
        "Peak memory, with the index",
    ]
    print_table("1,000,000 exact reads, suffix array", header, rows)


def time_a_read(bench: Bench, genome: Letters) -> None:
    cores = len(os.sched_getaffinity(0))
    threads = sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)})
    count, rows = 500_000, []
    for size in (1_000_000, 8_000_000, len(genome)):
        letters = genome[:size]
        reads = write_reads(
            bench.folder / "some.fq", half_with_a_hit(np.random.default_rng(4), letters, count)
        )
        for kind, name in KINDS.items():
            index = bench.folder / (kind if size == len(genome) else f"{kind}-{size}")
            if size < len(genome):
                reference = write_reference(bench.folder / "small.fa", letters)
                bench.call(bench.executable, "dna", "index", reference, "-o", index, "--kind", kind)
            search = ["dna", "search", index, reads, "--count", "-o", "counts.tsv"]
            timings = [bench.tracta(*search, threads=number) for number in threads]
            rows.append(
                [f"{size / 1e6:.0f}", name, *(f"{timing.median / count * 1e9:.0f}" for timing in timings)]
            )
    header = ["Mbases", "Index", *(f"{number} thread{'s' * (number > 1)}" for number in threads)]
    print_table(
        f"Nanoseconds a read: the whole process, counting the hits of {count:,} exact reads", header, rows
    )


def run(bench: Bench) -> None:
    genome = load_chromosome_x()
    build_indexes(bench, genome)
    check_hits(bench, genome)
    million = write_reads(bench.folder / "reads.fq", half_with_a_hit(np.random.default_rng(1), genome, 10**6))
    time_searches(bench, genome, million)
    time_formats(bench, million)
    time_a_read(bench, genome)
