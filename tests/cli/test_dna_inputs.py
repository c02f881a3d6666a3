"""Files as users really have them, the faults that other tools were reported for, and bad input."""

import gzip
import os
import random
import subprocess

import pytest
from genomes import (
    Hit,
    changed,
    fasta,
    fastq,
    hits_of,
    index_of,
    random_bases,
    records_of,
    reverse_complement,
    run,
    scanned_hits,
    search,
)

A, B = random_bases(200, 1), random_bases(200, 2)
CONTIGS = {"a": A, "b": B}
Q = A[50:90]
READS = {"q": Q, "q2": B[10:50]}
BOTH_HITS = [Hit("q", "a", 51, "+", 0), Hit("q2", "b", 11, "+", 0)]

both_kinds = pytest.mark.parametrize("kind", ["sa", "fm"])


def wrapped(text, width=16):
    return "".join(
        line[at : at + width] + "\n" for line in text.splitlines() for at in range(0, len(line), width)
    )


def in_bases(change):
    return lambda records, write: write({name: change(bases) for name, bases in records.items()})


def in_text(change):
    return lambda records, write: change(write(records))


AS_SAVED = {
    "lower case": in_bases(str.lower),
    "U": in_bases(lambda bases: bases.replace("T", "U")),
    "CRLF": in_text(lambda text: text.replace("\n", "\r\n")),
    "CR": in_text(lambda text: text.replace("\n", "\r")),
    "no last newline": in_text(str.rstrip),
    # At this width a second line of qualities starts with @.
    "wrapped": in_text(lambda text: wrapped(text, 21)),
    "blanks": in_text(lambda text: "\ufeff\n" + text.replace("\n", " \t\n\n")),
    "descriptions": lambda records, write: write({f"{name}\tx y": bases for name, bases in records.items()}),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_it_is_really_saved_gives_the_same_hits(tracta, form):
    index_of(tracta, AS_SAVED[form](CONTIGS, fasta))
    for write in (fasta, fastq):
        sam = search(tracta, AS_SAVED[form](READS, write))
        assert hits_of(sam) == BOTH_HITS and "@SQ\tSN:a\tLN:200\n" in sam
        assert [row[9] for row, _ in records_of(sam)] == list(READS.values())


def bgzf_block(plain):
    packed = gzip.compress(plain)[10:]
    opening = bytes.fromhex("1f8b08040000000000ff060042430200")
    return opening + (len(packed) + 17).to_bytes(2, "little") + packed


def test_every_member_of_a_gzip_is_read_from_a_file_or_a_pipe(tracta, tmp_path):
    members = b"".join(gzip.compress(fasta({name: bases}).encode()) for name, bases in CONTIGS.items())
    (tmp_path / "packed").write_bytes(members)
    with open(tmp_path / "packed") as reference:
        tracta("dna", "index", "-", "-o", "ref.idx", stdin=reference)
    plain = [fastq({name: bases}).encode() for name, bases in READS.items()]
    blocks = [bgzf_block(text) + bgzf_block(b"") for text in plain]
    for packed in (b"".join(map(gzip.compress, plain)), b"".join(blocks)):
        assert hits_of(search(tracta, packed)) == BOTH_HITS
        piped = subprocess.check_output(
            tracta.command("dna", "search", tmp_path / "ref.idx", "-"), input=packed
        )
        assert hits_of(piped.decode()) == BOTH_HITS

    # Whole blocks without the last, as Illumina writes FASTQ, and as a killed writer leaves any file.
    (tmp_path / "cut.gz").write_bytes(bgzf_block(fastq(READS).encode()))
    result = tracta("dna", "search", "ref.idx", "cut.gz")
    assert hits_of(result.stdout) == BOTH_HITS and result.stderr.count("cut.gz: it lacks BGZF's last") == 1
    (tmp_path / "cut.gz").write_bytes(bgzf_block(fasta(READS).encode()))
    assert "cut.gz: the compressed data are cut short" in tracta.error("dna", "search", "ref.idx", "cut.gz")


@both_kinds
@pytest.mark.parametrize("unknown", "NR")
def test_no_hit_covers_an_unknown_base_of_the_reference(tracta, kind, unknown):
    index_of(tracta, {"a": A[:70] + unknown + A[71:]}, "--kind", kind)
    reads = {base: Q[:20] + base + Q[21:] for base in "ACGTN"} | {"after": A[71:111]}
    for mismatches in (0, 3):
        assert hits_of(search(tracta, reads, "--mismatches", mismatches)) == [Hit("after", "a", 72, "+", 0)]


@both_kinds
def test_an_n_in_a_read_costs_one_and_no_hit_crosses_a_contigs_end(tracta, kind):
    index_of(tracta, CONTIGS, "--kind", kind)
    reads = {"n": Q.replace("A", "N", 1), "across": A[-20:] + B[:20]}
    assert search(tracta, reads, "--count") == "n\t0\nacross\t0\n"
    assert hits_of(search(tracta, reads, "--mismatches", 1)) == [Hit("n", "a", 51, "+", 1)]


@both_kinds
def test_a_palindrome_is_one_hit_on_each_strand(tracta, kind):
    site = Q[:12] + reverse_complement(Q[:12])
    index_of(tracta, {"b": B[:100] + site + B[100:]}, "--kind", kind)
    assert hits_of(search(tracta, {"p": site})) == [Hit("p", "b", 101, strand, 0) for strand in "+-"]


@both_kinds
def test_every_hit_of_a_short_query_is_found(tracta, kind):
    guide, motif = random_bases(20, 3), random_bases(11, 4)
    planted = [changed(guide, *places) for places in ((), (0,), (9, 10), (1, 11, 19))] + [motif] * 1000
    contigs = {"c": "".join(site + random_bases(9, seed) for seed, site in enumerate(planted))}
    index_of(tracta, contigs, "--kind", kind)
    reads = {"guide": guide, "motif": motif}
    for mismatches in range(4):
        expected = scanned_hits(contigs, reads, mismatches)
        assert len(expected) >= 1001 + mismatches
        assert hits_of(search(tracta, reads, "--mismatches", mismatches)) == expected


def test_reads_of_one_name_are_all_searched(tracta):
    index_of(tracta, {"a": "ATTAT"})
    sam = search(tracta, ">Name1\nATT\n>Name1\nTAT\n")
    assert hits_of(sam) == [Hit("Name1", "a", 1, "+", 0), Hit("Name1", "a", 3, "+", 0)]


def test_a_record_without_usable_bases_does_not_stop_the_run(tracta, tmp_path):
    (tmp_path / "ref.fa").write_text(fasta({"empty": "", "gap": "NNNN"} | CONTIGS))
    assert "'empty'" in tracta("dna", "index", "ref.fa", "-o", "ref.idx").stderr
    reads = {"empty": "", "n": "NN", "gaps": "-.-", "q": Q}
    for write in (fasta, fastq):
        sam = search(tracta, write(reads), "--mismatches", 3)
        assert [row[1] for row, _ in records_of(sam)] == ["4", "4", "4", "0"]
        assert run("samtools", "view", "-c", "-", input=sam).stdout == "4\n"
    nothing = tracta("dna", "search", "ref.idx", "-", input="")
    assert records_of(nothing.stdout) == [] and "standard input: it holds no reads" in nothing.stderr


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            fastq(READS) + "@short\nACGTACGT\n+\nIII\n" + fastq(READS),
            "record 3 ('short'): its qualities do not fit",
        ),
        (fastq(READS) + "@long\nACGT\n+\nIIIII\n", "record 3 ('long'): its qualities do not fit"),
        # The next header is as long as the qualities that are missing.
        ("@a\nACGT\n+\nII\n@b\nACGT\n+\nIIII\n", "record 1 ('a'): its qualities do not fit"),
        (fastq(READS)[:-10], "record 2 ('q2'): its qualities do not fit"),
        ("@a\nACGT\n@b\nACGT\n", "record 1 ('a'): it has no '+' line"),
        ("@a\nACGT\n+\nII\x01I\n", "record 1 ('a'): quality 3"),
        (
            fasta(READS) + ">sp|P01308 insulin\nMALWMRLLPLLALLALWGPDPAAA\n",
            "record 3 ('sp|P01308'): 'L' is no base",
        ),
        (fasta(READS).rstrip() + fasta(READS), "record 2 ('q2'): '>' is no base"),
        ("ACGTACGT\n", "it is not FASTA or FASTQ"),
        ("@HD\tVN:1.6\n", "it is SAM or BAM"),
        (fasta(READS).encode("utf-16"), "it is UTF-16"),
        (gzip.compress(fastq(READS).encode())[:60], "the compressed data are cut short"),
        (gzip.compress(fastq(READS).encode())[:-8] + bytes(8), "the gzip data are damaged"),
        (bytes(200_000).join([gzip.compress(fastq(READS).encode())] * 2), "the compressed data are broken"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_refused_with_its_name_and_the_record(tracta, tmp_path, text, told):
    index_of(tracta, CONTIGS)
    (tmp_path / "bad.fq").write_bytes(text if isinstance(text, bytes) else text.encode())
    assert f"bad.fq: {told}" in tracta.error(
        "dna", "search", "ref.idx", "bad.fq", "-o", "out.bam", "--unmapped", "u"
    )
    assert "bad.fq: " in tracta.error("dna", "index", "bad.fq", "-o", "out.idx")
    assert f"bad.fq: {told}" in tracta.error("info", "bad.fq")
    assert sorted(os.listdir(tmp_path)) == ["bad.fq", "ref.fa", "ref.idx"]


def test_a_fault_far_into_a_file_is_placed_and_stops_every_thread(tracta, tmp_path):
    index_of(tracta, CONTIGS)
    text = fastq({f"r{number}": random_bases(40, number) for number in range(5000)})
    words = ["dna", "search", "ref.idx", "reads", "-o", "out.sam", "--threads", 4]
    (tmp_path / "reads").write_text(
        text.replace("@r3999\n", "@r3999\nE").replace("\n@r4000\n", "I\n@r4000\n")
    )
    assert "reads: record 4000 ('r3999')" in tracta.error(*words)
    # The first reads have so many hits that other threads get far ahead, to later faults.
    slow = fastq({"n" * 200: "AC"}) * 40 + fastq({f"p{number}": "MKVLE" for number in range(5000)})
    (tmp_path / "reads").write_text(slow)
    assert "reads: record 41 ('p0')" in tracta.error(*words, "--mismatches", 2)
    packed = gzip.compress(text.encode())
    (tmp_path / "reads").write_bytes(packed[: len(packed) // 2])
    assert 2000 < int(tracta.error(*words).partition("in record ")[2].split()[0]) < 2600


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            f">a one\n{A}\n>b\n{B}\n>a two\n{B}\n",
            "record 3 ('a'): its name is a duplicate of an earlier record's",
        ),
        (f">\n{A}\n", "record 1 (''): it has no name"),
        (">p\nMKVLEAGIPQ\n", "not protein"),
        (">a\nNNNN\n", "no A, C, G or T"),
        ("", "no record"),
    ],
    ids=range(5),
)
def test_a_bad_reference_is_refused(tracta, tmp_path, text, told):
    (tmp_path / "ref.fa").write_text(text)
    message = tracta.error("dna", "index", "ref.fa", "-o", "ref.idx")
    assert "ref.fa: " in message and told in message and not (tmp_path / "ref.idx").exists()


@pytest.mark.release_only
def test_positions_past_32_bits_are_right_and_sam_refuses_them(tracta, tmp_path):
    gap = gzip.compress(b"N" * 2**22) * 2**10
    (tmp_path / "ref.fa.gz").write_bytes(
        gzip.compress(b">a\nC") + gap + gzip.compress(f"{A}\n>b\n{B}".encode())
    )
    assert (
        tracta.json("dna", "index", "ref.fa.gz", "-o", "ref.idx", "--memory", "100M")["bases"] == 2**32 + 401
    )
    search(tracta, READS, "-o", "out.bed")
    rows = f"a\t{2**32 + 51}\t{2**32 + 91}\tq\t0\t+\nb\t10\t50\tq2\t0\t+\n"
    assert (tmp_path / "out.bed").read_text() == rows
    assert "ref.idx: contig 'a' is longer than" in tracta.error("dna", "search", "ref.idx", "reads")


@pytest.mark.release_only
def test_the_memory_limit_holds_for_many_small_contigs(tracta, tmp_path):
    bases = random_bases(600_000 * 4, 5)
    (tmp_path / "ref.fa").write_text(
        "".join(f">c{at}\n{bases[at : at + 4]}\n" for at in range(0, len(bases), 4))
    )
    words = tracta.command("dna", "index", "ref.fa", "-o", "ref.idx", "--memory", "90M", "--quiet")
    assert int(run("/usr/bin/time", "-f", "%M", *words, cwd=tmp_path).stderr) < 90 * 1024


@pytest.mark.release_only
def test_a_read_past_the_limit_is_refused(tracta, tmp_path):
    index_of(tracta, CONTIGS)
    for length in (10_000_001, 40_000_000):
        message = tracta.error("dna", "search", "ref.idx", "-", input=">long\n" + "A" * length)
        assert "standard input: record 1 ('long'): it is longer than the limit" in message


@both_kinds
def test_an_index_that_is_cut_damaged_or_newer_is_refused(tracta, tmp_path, kind):
    index_of(tracta, CONTIGS, "--kind", kind)
    good = (tmp_path / "ref.idx").read_bytes()

    def refusal(content):
        (tmp_path / "bad.idx").write_bytes(content)
        message = tracta.error("dna", "search", "bad.idx", "--query", Q, "--mismatches", 1)
        assert "bad.idx: " in message
        return message

    for size in (0, 5, len(good) // 2, len(good) - 1):
        refusal(good[:size])
    for place in random.Random(1).sample(range(len(good)), 8):
        refusal(good[:place] + bytes([good[place] ^ 0x10]) + good[place + 1 :])
    assert "newer" in refusal(good[:8] + bytes([good[8] + 1]) + good[9:])
    assert "tracta dna index" in refusal(fasta(CONTIGS).encode())


def test_info_describes_sequences_and_indexes(tracta, tmp_path):
    contigs = {"a": A + "NR", "long": "acgu" * 100_000, "b": B[:7]}
    index_of(tracta, contigs, "--kind", "fm")
    sequences, index = tracta.json("info", "ref.fa"), tracta.json("info", "ref.idx")
    for facts in (sequences, index):
        assert (facts["bases"], facts["unknown_bases"]) == (400_209, 2)
    assert (sequences["records"], sequences["length"]["min"], sequences["length"]["max"]) == (3, 7, 400_000)
    assert (index["kind"], index["bytes"]) == ("fm", (tmp_path / "ref.idx").stat().st_size)
    assert index["contig_list"] == [{"name": name, "length": len(bases)} for name, bases in contigs.items()]
    (tmp_path / "reads.txt").write_bytes(gzip.compress(fastq(READS).encode()))
    assert "FASTQ, gzipped" in tracta("info", "reads.txt").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("index r -o i --kind bwt", "sa, fm"),
        ("index r -o i --memory lots", "8G"),
        ("index r -o i --memory 0G", "8G"),
        ("index r -o i --memory 8000", "unit"),
        ("index r -o -", "standard output"),
        ("index r -o /dev/stdout", "standard output"),
        ("search i --query ACG,TTA", "with blanks"),
        ("search i r --count -o out.csv", ".tsv"),
        ("search i r -o out.bam.gz", "packed already"),
        ("search i r --unmapped u.bam", ".fq"),
        ("search i r --unmapped -", "both go to standard output"),
        ("search i r -o /dev/stdout --json", "standard output"),
        ("search i r -o out.sam --unmapped - --json", "standard output"),
        ("search i", "READS or --query"),
        ("search i r --query ACGT", "not both"),
        ("search i --query MKVLE", "'L'"),
        ("search i r --mismatches 4", "0 to 3"),
        ("search i r --pam NGZ", "NGZ"),
        ("search i r --max-hits 0", "--max-hits"),
        ("search i r -o out.txt", ".bam"),
        ("search i r --count -o out.bam", ".tsv"),
        ("search i r --json", "standard output"),
        ("search i r --shard 3/2", "I/N"),
        ("search i - --shard 1/2", "standard input"),
    ],
)
def test_wrong_usage_exits_2_before_any_file_is_read(tracta, words, cause):
    assert cause in tracta.error("dna", *words.split(), status=2)
