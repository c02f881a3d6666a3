"""Genomes and reads as arrays of letters."""

import gzip
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

Letters = NDArray[np.uint8]

CHROMOSOME_X = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")
BASES = np.frombuffer(b"ACGT", np.uint8)
COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)
NEXT_BASE = np.frombuffer(bytes.maketrans(b"ACGT", b"CGTA"), np.uint8)


def load_chromosome_x() -> Letters:
    with gzip.open(CHROMOSOME_X) as file:
        file.readline()
        return np.frombuffer(file.read().replace(b"\n", b"").upper(), np.uint8)


def random_letters(random: np.random.Generator, *shape: int) -> Letters:
    return np.asarray(BASES[random.integers(0, 4, shape, np.uint8)])


def write_contig(file: BinaryIO, name: str, letters: Letters) -> None:
    whole = len(letters) // 60 * 60
    lines = np.pad(letters[:whole].reshape(-1, 60), ((0, 0), (0, 1)), constant_values=ord("\n"))
    file.writelines([f">{name}\n".encode(), lines.data, letters[whole:].tobytes(), b"\n"])


def sample_reads(
    random: np.random.Generator, genome: Letters, count: int, length: int, most_changes: int = 0
) -> tuple[Letters, NDArray[np.int64]]:
    """Reads without N, every other one from the reverse strand, and where each starts."""
    windows = np.lib.stride_tricks.sliding_window_view(genome, length)
    starts = np.empty(0, np.int64)
    while len(starts) < count:
        tried = random.integers(0, len(windows), count)
        starts = np.append(starts, tried[np.isin(windows[tried], BASES).all(axis=1)])[:count]
    reads = windows[starts]
    changes = random.integers(0, most_changes + 1, count)
    for change in range(most_changes):
        rows = np.flatnonzero(changes > change)
        columns = random.integers(0, length, len(rows))
        reads[rows, columns] = NEXT_BASE[reads[rows, columns]]
    reads[1::2] = COMPLEMENT[reads[1::2, ::-1]]
    return reads, starts


def half_with_a_hit(
    random: np.random.Generator, genome: Letters, count: int, most_changes: int = 0
) -> Letters:
    """Of 100 bases. The rest are random."""
    sampled, _ = sample_reads(random, genome, count // 2, 100, most_changes)
    return random.permutation(np.concatenate([sampled, random_letters(random, count - len(sampled), 100)]))


def write_reads(path: Path, *groups: Letters) -> Path:
    """As FASTQ. The reads are named r0, r1 and so on."""
    random = np.random.default_rng(0)
    first = 0
    with path.open("wb") as file:
        for reads in groups:
            qualities = random.integers(ord("5"), ord("J"), reads.shape, np.uint8)
            rows = enumerate(zip(reads, qualities, strict=True), first)
            file.writelines(b"@r%d\n%b\n+\n%b\n" % (number, *letters) for number, letters in rows)
            first += len(reads)
    return path
