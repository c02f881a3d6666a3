"""Sequences for the DNA tests, and other ways than Tracta's to find their hits."""

import gzip
import random
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

E_COLI = Path("/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz")
E_COLI_FOR_BOWTIE = Path("/usr/share/doc/bowtie/examples/indexes/e_coli")
LAMBDA = Path("/usr/share/doc/bowtie2/examples/reference/lambda_virus.fa.gz")
LAMBDA_READS = Path("/usr/share/doc/bowtie2/examples/reads/reads_1.fq.gz")
CHROMOSOME_X = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")


class Hit(NamedTuple):
    read: str
    contig: str
    position: int  # From 1.
    strand: str
    mismatches: int


def run(*words, **options):
    words = [str(word) for word in words]
    result = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result


def random_bases(count, seed):
    return "".join(random.Random(seed).choices("ACGT", k=count))


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def changed(bases, *places):
    letters = list(bases)
    for place in places:
        letters[place] = "CGTA"["ACGT".find(letters[place])]
    return "".join(letters)


def fasta(records):
    return "".join(f">{name}\n{bases}\n" for name, bases in records.items())


def fastq(records):
    rows = ((name, bases, ("@+I#5~!" * len(bases))[: len(bases)]) for name, bases in records.items())
    return "".join(f"@{name}\n{bases}\n+\n{qualities}\n" for name, bases, qualities in rows)


def first_bases(path, count):
    with gzip.open(path, "rt") as file:
        file.readline()
        return file.read(2 * count).replace("\n", "")[:count]


def sampled_reads(genome, count, lengths, seed):
    """From either strand, with 0 to 4 substitutions, some of which are N."""
    chance = random.Random(seed)
    reads = {}
    for number in range(count):
        length = chance.choice(lengths)
        start = chance.randrange(len(genome) - length)
        bases = changed(genome[start : start + length], *chance.sample(range(length), chance.randrange(5)))
        if number % 10 == 0:
            bases = bases[:5] + "N" + bases[6:]
        reads[f"r{number}"] = reverse_complement(bases) if number % 2 else bases
    return reads


def scanned_hits(contigs, reads, mismatches):
    """By brute force, in the order in which Tracta promises them."""
    hits = []
    for name, read in reads.items():
        found = []
        for order, (contig, bases) in enumerate(contigs.items()):
            if len(bases) < len(read) or not read.strip("N"):
                continue
            windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(bases.encode(), "u1"), len(read))
            is_known = (windows != ord("N")).all(axis=1)
            for strand, letters in (("+", read), ("-", reverse_complement(read))):
                cost = (windows != np.frombuffer(letters.encode(), "u1")).sum(axis=1)
                places = np.flatnonzero(is_known & (cost <= mismatches))
                found += [(int(cost[at]), order, int(at) + 1, strand, contig) for at in places]
        hits += [Hit(name, contig, at, strand, cost) for cost, _, at, strand, contig in sorted(found)]
    return hits


def records_of(sam):
    """Each record as its eleven fields, and a dictionary of its tags."""
    rows = (line.split("\t") for line in sam.splitlines() if not line.startswith("@"))
    return [(row[:11], {tag[:2]: tag[5:] for tag in row[11:]}) for row in rows]


def hits_of(sam):
    return [
        Hit(row[0], row[2], int(row[3]), "-" if int(row[1]) & 16 else "+", int(tags["NM"]))
        for row, tags in records_of(sam)
        if not int(row[1]) & 4
    ]


def index_of(tracta, reference, *options, name="ref.idx"):
    """`reference` is a dictionary of contigs, or a file's text."""
    text = fasta(reference) if isinstance(reference, dict) else reference
    (tracta.folder / "ref.fa").write_bytes(text.encode())
    tracta("dna", "index", "ref.fa", "-o", name, "--force", *options)


def search(tracta, reads, *options, index="ref.idx"):
    """`reads` is a dictionary, or a file's text or bytes. Returns what is printed."""
    text = fastq(reads) if isinstance(reads, dict) else reads
    (tracta.folder / "reads").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tracta("dna", "search", index, "reads", *options).stdout
