"""The options and output formats of `dna search`."""

import gzip
import os
import signal
import subprocess
from collections import Counter
from itertools import groupby

import pytest
from conftest import Tracta
from genomes import (
    LAMBDA,
    LAMBDA_READS,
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
    sampled_reads,
    scanned_hits,
    search,
)
from guides import blocks_of, run_guide

REPEAT = random_bases(150, 1)
CONTIGS = {
    "one": random_bases(900, 2) + REPEAT + "N" * 7 + random_bases(400, 3) + changed(REPEAT, 40, 90),
    "two": reverse_complement(REPEAT) + random_bases(300, 4) + changed(REPEAT, 60),
}
READS = sampled_reads("".join(CONTIGS.values()), 300, [15, 31, 32, 33, 65, 300], 5)
HITS = scanned_hits(CONTIGS, READS, 2)
TOTALS = Counter(hit.read for hit in HITS)
BY_READ = [list(hits) for _, hits in groupby(HITS, lambda hit: hit.read)]
SEARCH = ["dna", "search", "ref.idx", "reads.fq", "--mismatches", 2]


@pytest.fixture
def indexed(tracta, tmp_path):
    index_of(tracta, CONTIGS)
    (tmp_path / "reads.fq").write_text(fastq(READS))
    return tracta


def test_sam_has_a_record_for_each_hit_and_for_each_read_without_one(indexed):
    result = indexed(*SEARCH)
    assert hits_of(result.stdout) == HITS
    records = records_of(result.stdout)
    assert [row[0] for row, _ in records if not int(row[1]) & 256] == list(READS)
    for name, group in groupby(records, lambda record: record[0][0]):
        for place, (row, tags) in enumerate(group):
            assert int(row[1]) & ~16 == (256 if place else 0 if TOTALS[name] else 4)
            assert int(tags.get("NH", 0)) == TOTALS[name]
    assert run("samtools", "fastq", "-", input=result.stdout).stdout == fastq(READS)

    summary = indexed.json(*SEARCH, "-o", "out.sam")
    kinds = Counter(min(TOTALS[name], 2) for name in READS)
    assert min(kinds.values()) > 10 and f"{kinds[2]} (" in result.stderr.partition("several hits:")[2]
    assert [summary[key] for key in ("no_hit", "one_hit", "several_hits")] == [kinds[0], kinds[1], kinds[2]]
    assert (summary["reads"], summary["hits"]) == (len(READS), len(HITS))


@pytest.mark.parametrize("write", [fasta, fastq])
def test_samtools_reads_sorts_and_indexes_bam_and_agrees_on_nm_and_md(indexed, tmp_path, write):
    reads = READS | {"many": "ACG", "empty": ""}
    options = ["--mismatches", 3, "--max-hits", 300]
    sam = search(indexed, write(reads), *options)
    search(indexed, write(reads), *options, "-o", "out.bam")

    def samtools(*words, **more):
        result = run("samtools", *words, cwd=tmp_path, **more)
        assert result.stderr == ""
        return result.stdout

    assert samtools("view", "-h", "--no-PG", "out.bam") == sam
    # Down to the bins and the types of the tags.
    samtools("view", "--no-PG", "-o", "theirs.bam", "-", input=sam)
    ours = gzip.decompress((tmp_path / "out.bam").read_bytes())
    theirs = gzip.decompress((tmp_path / "theirs.bam").read_bytes())
    assert ours == theirs
    samtools("quickcheck", "out.bam")
    samtools("sort", "-o", "sorted.bam", "out.bam")
    samtools("index", "sorted.bam")
    assert int(samtools("view", "-c", "sorted.bam", "two")) == sum(
        hit.contig == "two" for hit in hits_of(sam)
    )
    samtools("view", "-x", "NM", "-x", "MD", "-o", "bare.bam", "sorted.bam")
    assert records_of(samtools("calmd", "bare.bam", "ref.fa")) == records_of(samtools("view", "sorted.bam"))


def test_bed_tsv_and_counts_hold_the_same_hits(indexed, tmp_path):
    for name in ("out.bed", "out.TSV", "out.tsv.gz"):
        indexed(*SEARCH, "-o", name)
    ends = [hit.position + len(READS[hit.read]) - 1 for hit in HITS]
    bed, tsv = "", "name\tcontig\tstart\tend\tstrand\tmismatches\thits\tcut\n"
    for (read, contig, start, strand, mismatches), end in zip(HITS, ends, strict=True):
        bed += f"{contig}\t{start - 1}\t{end}\t{read}\t{mismatches}\t{strand}\n"
        tsv += f"{read}\t{contig}\t{start}\t{end}\t{strand}\t{mismatches}\t{TOTALS[read]}\t0\n"
    assert (tmp_path / "out.bed").read_text() == bed
    assert (
        (tmp_path / "out.TSV").read_text()
        == gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode()
        == tsv
    )
    assert indexed(*SEARCH, "--count").stdout == "".join(f"{name}\t{TOTALS[name]}\n" for name in READS)


def best_of(hits):
    return [hit for hit in hits if hit.mismatches == hits[0].mismatches]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--strand forward", lambda hits: [hit for hit in hits if hit.strand == "+"]),
        ("--best", best_of),
        ("--max-hits 2", lambda hits: hits[:2]),
        ("--drop-over 3", lambda hits: hits if len(hits) <= 3 else []),
        ("--best --drop-over 2", lambda hits: best_of(hits) if len(best_of(hits)) <= 2 else []),
    ],
)
def test_options_keep_the_right_hits(indexed, options, kept):
    expected = [hit for hits in BY_READ for hit in kept(hits)]
    assert 0 < len(expected) < len(HITS)
    assert hits_of(indexed(*SEARCH, *options.split()).stdout) == expected
    counts = Counter(hit.read for hit in expected)
    counted = indexed(*SEARCH, *options.split(), "--count").stdout
    assert counted == "".join(f"{name}\t{counts[name]}\n" for name in READS)


def test_a_cut_or_dropped_read_is_flagged(indexed, tmp_path):
    over = {name: total for name, total in TOTALS.items() if total > 2}
    for option, key in (("--max-hits", "cut"), ("--drop-over", "dropped")):
        assert indexed.json(*SEARCH, option, 2, "-o", f"{key}.sam")[key] == len(over)
        records = records_of((tmp_path / f"{key}.sam").read_text())
        told = {row[0]: int(tags["ZH"]) for row, tags in records if "ZH" in tags}
        assert told == (over if key == "cut" else dict.fromkeys(over, 3))
    indexed(*SEARCH, "--max-hits", 2, "-o", "cut.tsv")
    rows = [line.split("\t") for line in (tmp_path / "cut.tsv").read_text().splitlines()]
    assert {row[0]: int(row[6]) for row in rows if row[7] == "1"} == over


def test_a_pam_must_follow_the_hit_on_its_own_strand(tracta):
    guide = random_bases(20, 6)
    sites = [
        guide + "TGG",
        guide + "TAG",
        reverse_complement(guide + "CGG"),
        "CCA" + guide + "AAA",
        guide + "A",
    ]
    index_of(tracta, {"c": "TTTTT".join(sites)})
    sam = tracta("dna", "search", "ref.idx", "--query", guide, "--pam", "ngg").stdout
    assert hits_of(sam) == [Hit(guide, "c", 1, "+", 0), Hit(guide, "c", 60, "-", 0)]
    with_pam = ["dna", "search", "ref.idx", "--query", guide + "NGG"]
    assert "--pam" in tracta(*with_pam).stderr
    assert "--pam" not in tracta(*with_pam, "--mismatches", 1).stderr


def test_queries_may_follow_one_option_or_each_its_own(indexed):
    short, long = CONTIGS["one"][:20], CONTIGS["one"][:200]
    for words in ([short.lower(), long], [short.lower(), "--query", long]):
        counts = indexed("dna", "search", "ref.idx", "--query", *words, "--count").stdout
        assert counts == f"{short.lower()}\t1\nquery2\t1\n"


@pytest.mark.parametrize("write", [fasta, fastq])
def test_unmapped_reads_are_written_as_they_came(indexed, tmp_path, write):
    reads = {f"{name} 1:N:0": bases.lower() for name, bases in READS.items()}
    left = {name: bases for name, bases in reads.items() if not 0 < TOTALS[name.split()[0]] <= 3}
    for name, unpack in (("left", bytes), ("left.gz", gzip.decompress)):
        search(indexed, write(reads), "--mismatches", 2, "--drop-over", 3, "--unmapped", name, "--count")
        assert unpack((tmp_path / name).read_bytes()).decode() == write(left)
    words = ["dna", "search", "ref.idx", "reads", "--mismatches", 2, "--drop-over", 3, "-o", "/dev/null"]
    for name in ("-", "/dev/stdout"):
        assert indexed(*words, "--unmapped", name).stdout == write(left)
    other = "left.fq" if write is fasta else "left.fa"
    assert "cannot be written as" in indexed.error(*words, "--unmapped", other, status=2)


def test_names_that_a_format_cannot_hold_are_escaped_or_refused(tracta, tmp_path):
    index_of(tracta, {"*chr(1),é": REPEAT})
    reads = {"@a@é\x01": REPEAT, "=SUM(A1)": REPEAT, "": REPEAT}
    sam = search(tracta, fasta(reads))
    assert [hit.read for hit in hits_of(sam)] == ["%40a%40%C3%A9%01", "=SUM(A1)", "*"]
    assert {hit.contig for hit in hits_of(sam)} == {"%2Achr%281%29%2C%C3%A9"}
    assert "escaped" in tracta("dna", "search", "ref.idx", "reads", "-o", "out.bam").stderr
    assert run("samtools", "view", "-h", "--no-PG", tmp_path / "out.bam").stdout == sam
    assert search(tracta, fasta(reads), "--count") == "%40a@é%01\t1\n%3DSUM(A1)\t1\n*\t1\n"

    search(tracta, {"n" * 254: REPEAT}, "-o", "longest.bam")
    assert run("samtools", "view", tmp_path / "longest.bam").stdout.startswith("n" * 254 + "\t")
    search(tracta, {"n" * 252 + "@": REPEAT}, "-o", "out.bed")
    assert "reads: record 1 ('nnn" in tracta.error("dna", "search", "ref.idx", "reads")
    index_of(tracta, {"a,": REPEAT, "a%2C": REPEAT})
    assert "two contigs" in tracta.error("dna", "search", "ref.idx", "--query", "ACGT")


def test_bed_keeps_signs_and_every_format_warns_once_of_an_escaped_name(tracta, tmp_path):
    index_of(tracta, {"-c": REPEAT})
    (tmp_path / "reads").write_text(fasta({f"@{number}": REPEAT for number in range(300)}))
    words = ["dna", "search", "ref.idx", "reads", "-o"]
    for output, warnings, row in (
        (["out.bed"], 0, "-c\t0\t150\t@0\t"),
        (["out.tsv"], 2, "%400\t%2Dc\t"),
        (["out.sam"], 1, "%400\t0\t-c\t"),
        (["counts", "--count"], 1, "%400\t1\n"),
    ):
        assert len(tracta.json(*words, *output)["warnings"]) == warnings
        assert row in (tmp_path / output[0]).read_text()
    index_of(tracta, {"#a": REPEAT, "%23a": REPEAT})
    for output in ("same.bed", "same.tsv"):
        assert "two contigs" in tracta.error(*words, output)


@pytest.mark.parametrize("extension", ["sam", "bam"])
def test_kinds_threads_and_devices_change_no_byte(indexed, tmp_path, extension):
    for kind, name in (("sa", "ref.idx"), ("fm", "fm.idx")):
        index_of(indexed, CONTIGS | {"tail": "A" * 10_000}, "--kind", kind, name=name)
    # This read's 10 MB of records make its batch write before it is complete.
    (tmp_path / "reads.fq").write_text(fastq(READS) + fastq({"n" * 250: "A" * 500}) + fastq(READS))
    runs = [("ref.idx", "cpu", 1), ("ref.idx", "cpu", 5), ("fm.idx", "cpu", 3), ("fm.idx", "reference", 1)]
    if os.environ.get("TRACTA_PRESET") != "tsan":
        runs += [("ref.idx", "opencl", 2), ("fm.idx", "cpu,opencl", 2)]
    pocl = {**os.environ, "OCL_ICD_VENDORS": "pocl.icd"}
    outputs = set()
    for index, device, threads in runs:
        options = ["-o", f"out.{extension}", "--unmapped", "u.gz", "--device", device, "--threads", threads]
        indexed("dna", "search", index, *SEARCH[3:], *options, "--force", env=pocl)
        outputs.add((tmp_path / f"out.{extension}").read_bytes() + (tmp_path / "u.gz").read_bytes())
    assert len(outputs) == 1


def test_an_index_in_parts_gives_the_same_records(tracta):
    contigs = {"a": random_bases(150_000, 7), "b": random_bases(90_000, 8)}
    reads = sampled_reads(contigs["a"] + contigs["b"], 200, [12, 100], 9)
    index_of(tracta, contigs)
    words = ["dna", "index", "ref.fa", "-o", "parts.idx", "--memory"]
    assert "too little" in tracta.error(*words, "10k")
    assert tracta.json(*words, "1.5 MiB")["parts"] > 1
    assert search(tracta, reads, "--mismatches", 1, index="parts.idx") == search(
        tracta, reads, "--mismatches", 1
    )


def test_shards_joined_in_order_equal_the_whole_run(indexed, tmp_path):
    whole = indexed(*SEARCH, "--unmapped", "u").stdout
    shards = range(1, 8)
    for shard in shards:
        summary = indexed.json(
            *SEARCH, "--shard", f"{shard}/7", "-o", f"{shard}.bam", "--unmapped", f"u{shard}"
        )
        assert summary["reads"] in (42, 43)
    run("samtools", "cat", "--no-PG", "-o", "all.bam", *(f"{shard}.bam" for shard in shards), cwd=tmp_path)
    assert run("samtools", "view", "-h", "--no-PG", tmp_path / "all.bam").stdout == whole
    assert "".join((tmp_path / f"u{shard}").read_text() for shard in shards) == (tmp_path / "u").read_text()
    few = ["dna", "search", "ref.idx", "--query", REPEAT, "--count", "--shard"]
    assert sorted(indexed(*few, f"{shard}/3").stdout for shard in (1, 2, 3)) == ["", "", "query1\t2\n"]


def test_a_closed_pipe_ends_the_run_quietly(indexed, tmp_path):
    words = indexed.command(
        "dna", "search", "ref.idx", "--query", *["A"] * 3000, "--unmapped", "u", "--threads", 3
    )
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10_000)
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", -signal.SIGPIPE)
    assert sorted(os.listdir(tmp_path)) == ["reads.fq", "ref.fa", "ref.idx"]


def test_no_output_replaces_a_file_unasked_or_an_input_ever(indexed, tmp_path):
    indexed(*SEARCH, "-o", "out.bed")
    assert "--force" in indexed.error(*SEARCH, "-o", "out.bed")
    for name in ("reads.fq", "ref.idx"):
        assert "also an input" in indexed.error(*SEARCH, "--unmapped", name, "--force")
    assert "also an input" in indexed.error("dna", "index", "ref.fa", "-o", "ref.fa", "--force")
    assert "disk is full" in indexed.error(*SEARCH, "-o", "/dev/full")


@pytest.mark.release_only
def test_memory_grows_neither_with_the_reads_nor_with_their_hits(indexed, tmp_path):
    def peak_mib(text):
        words = indexed.command(*SEARCH[:3], "-", "-o", "/dev/null", "--threads", 2, "--quiet")
        return int(run("/usr/bin/time", "-f", "%M", *words, cwd=tmp_path, input=text).stderr) / 1024

    few = peak_mib(fastq(READS) * 300)
    assert peak_mib(fastq(READS) * 2400) < few + 5
    # These write 400 MB.
    assert peak_mib(fastq({"r": "A"}) * 8000) < few + 70


@pytest.mark.skipif(Tracta.sanitized, reason="the other tests run these commands under the sanitizers")
def test_the_guide_runs_and_shows_what_is_written(tmp_path):
    (tmp_path / "lambda.fa.gz").symlink_to(LAMBDA)
    (tmp_path / "reads.fq.gz").symlink_to(LAMBDA_READS)
    printed = "".join(result.stdout + result.stderr for result in run_guide("dna.md", tmp_path))
    shown = blocks_of("dna.md", "console")
    assert shown and all(block in printed for block in shown)
