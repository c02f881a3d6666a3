"""A generated genome of the human one's size. It needs 20 GiB of memory and 25 GB of disk.

With --quick it is a hundredth of that size.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.dna import KINDS
from bench.genomes import Letters, random_letters, sample_reads, write_contig, write_reads
from bench.harness import Bench, format_seconds, print_table

# 24 contigs, from 210 down to 48 Mbases.
CONTIG_SHARES = np.linspace(210, 48, 24)
MOST_GIB = 20
# The reads are also searched so many times over, which parts a process's fixed cost from that of a read.
COPIES = 4


def generated_contig(random: np.random.Generator, length: int, repeat: Letters) -> Letters:
    """Random, but a tenth is copies of the repeat, a fiftieth is there twice, and a hundredth is a gap."""
    letters = random_letters(random, length)
    copies = letters[: length // 3000 * 3000].reshape(-1, 3000)[:, : len(repeat)]
    np.copyto(copies, repeat, where=random.integers(0, 100, copies.shape, np.uint8) >= 13)
    letters[-(length // 50) :] = letters[: length // 50]
    letters[length // 2 : length // 2 + length // 100] = ord("N")
    return letters


def write_genome(reference: Path, reads: Path, bases: int, count: int) -> set[str]:
    """Half of the reads are planted. Returns the start of the BED row that each of those must get."""
    random = np.random.default_rng(1)
    repeat = random_letters(random, 300)
    planted: list[Letters] = []
    places: list[tuple[str, int]] = []
    with reference.open("wb") as file:
        for number, share in enumerate(CONTIG_SHARES / CONTIG_SHARES.sum(), 1):
            letters = generated_contig(random, round(share * bases), repeat)
            write_contig(file, f"chr{number}", letters)
            sampled, starts = sample_reads(random, letters, round(share * count / 2), 100)
            planted.append(sampled)
            places += [(f"chr{number}", start) for start in starts.tolist()]
    order = random.permutation(count)
    write_reads(reads, np.concatenate([*planted, random_letters(random, count - len(places), 100)])[order])
    numbers = np.argsort(order)[: len(places)]
    return {
        f"{contig}\t{at}\t{at + 100}\tr{read}" for (contig, at), read in zip(places, numbers, strict=True)
    }


def run(bench: Bench) -> None:
    bases, count = (31_000_000, 100_000) if bench.quick else (3_100_000_000, 2_000_000)
    reference, reads, index = bench.folder / "genome.fa", bench.folder / "reads.fq", bench.folder / "index"
    expected = write_genome(reference, reads, bases, count)
    more_reads = bench.folder / "more-reads.fq"
    more_reads.write_bytes(reads.read_bytes() * COPIES)
    rows = []
    for kind, name in KINDS.items():
        words = ["dna", "index", reference, "-o", index, "--kind", kind, "--memory", f"{MOST_GIB}G"]
        build = replace(bench, quick=True).measure([bench.executable, *words, "--json"])
        # This first search also brings the index into memory.
        bench.call(bench.executable, "dna", "search", index, reads, "-o", "hits.bed")
        with (bench.out / "hits.bed").open() as file:
            found = len(expected & {line.rsplit("\t", 2)[0] for line in file})
        if found < len(expected):
            sys.exit(f"The {name} found only {found:,} of {len(expected):,} planted reads.")
        search = bench.tracta("dna", "search", index, reads, "-o", "out.sam")
        longer = bench.tracta("dna", "search", index, more_reads, "-o", "out.sam")
        # From the quickest runs, since a difference magnifies noise.
        read_seconds = (min(longer.seconds) - min(search.seconds)) / ((COPIES - 1) * count)
        peak = build.peak_bytes / 2**30
        rows.append(
            [
                name,
                f"{format_seconds(build.median)}, {build.summaries[0]['threads']} threads",
                f"{peak:.1f} GiB (at most {MOST_GIB}{'' if peak <= MOST_GIB else ': MISSED'})",
                build.summaries[0]["parts"],
                f"{index.stat().st_size / bases:.2f}",
                search,
                longer,
                f"{read_seconds * 1e9:.0f} ns",
                format_seconds(min(search.seconds) - count * read_seconds),
                f"all {found:,}",
            ]
        )
        index.unlink()
    searched = [
        f"{count:,} exact reads to SAM, one thread",
        f"{COPIES} times over",
        "A further read",
        "Fixed cost",
    ]
    header = ["Index", "Build", "Peak memory", "Parts", "Bytes a base", *searched, "Planted reads found"]
    print_table(f"A generated genome of {bases / 1e9:g} Gbases", header, rows)
