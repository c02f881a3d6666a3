"""Hits on real genomes equal those of `bowtie -v K -a`. `scripts/bench dna` checks all of chromosome X."""

import pytest
from genomes import (
    CHROMOSOME_X,
    E_COLI,
    E_COLI_FOR_BOWTIE,
    LAMBDA,
    LAMBDA_READS,
    fasta,
    fastq,
    first_bases,
    hits_of,
    records_of,
    run,
    sampled_reads,
)

pytestmark = pytest.mark.release_only


def alignments(sam):
    """Bowtie marks no record as secondary, and lists a read's hits in its own order."""
    return sorted(
        (row[0], int(row[1]) & ~256, *row[2:], tags.get("NM"), tags.get("MD"))
        for row, tags in records_of(sam)
    )


def compare_with_bowtie(tracta, reference, bowtie_index, reads):
    """Returns the records for each number of mismatches."""
    for kind in ("sa", "fm"):
        tracta("dna", "index", reference, "-o", kind, "--kind", kind)
    counts = []
    for mismatches in range(4):
        theirs = run("bowtie", "-v", mismatches, "-a", "-S", "-x", bowtie_index, reads, cwd=tracta.folder)
        ours = {
            tracta("dna", "search", kind, reads, "--mismatches", mismatches).stdout for kind in ("sa", "fm")
        }
        assert len(ours) == 1
        found = alignments(ours.pop())
        assert found == alignments(theirs.stdout)
        counts.append(sum(flags != 4 for _, flags, *_ in found))
    assert 0 < counts[0] < counts[1] < counts[2] < counts[3]
    return counts


def test_e_coli(tracta, tmp_path):
    reads = sampled_reads(first_bases(E_COLI, 4_900_000), 2000, [16, 20, 36, 100, 250], 1)
    (tmp_path / "reads.fq").write_text(fastq(reads))
    compare_with_bowtie(tracta, E_COLI, E_COLI_FOR_BOWTIE, "reads.fq")


def test_lambda_phage_with_the_reads_of_bowtie2(tracta, tmp_path):
    run("bowtie-build", "-q", LAMBDA, tmp_path / "lambda")
    compare_with_bowtie(tracta, LAMBDA, "lambda", LAMBDA_READS)


def test_a_stretch_of_chromosome_x_with_its_gaps_and_repeats(tracta, tmp_path):
    bases = first_bases(CHROMOSOME_X, 900_000)
    (tmp_path / "x.fa").write_text(fasta({"left": bases[:500_000], "right": bases[500_000:]}))
    run("bowtie-build", "-q", tmp_path / "x.fa", tmp_path / "x")
    reads = sampled_reads(bases.replace("N", ""), 1000, [20, 25, 50, 100], 2)
    (tmp_path / "reads.fq").write_text(fastq(reads))
    assert compare_with_bowtie(tracta, "x.fa", "x", "reads.fq")[3] > 5 * len(reads)

    # The equivalents that the guide gives.
    for theirs, ours in (("--norc", "--strand forward"), ("--best --strata -m 3", "--best --drop-over 3")):
        sam = run("bowtie", "-v", 2, "-a", "-S", *theirs.split(), "-x", "x", "reads.fq", cwd=tmp_path).stdout
        found = tracta("dna", "search", "sa", "reads.fq", "--mismatches", 2, *ours.split()).stdout
        assert sorted(hits_of(found)) == sorted(hits_of(sam))
