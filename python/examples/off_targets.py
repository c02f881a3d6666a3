"""off_targets.py FASTA GUIDE...: each CRISPR guide's sites, with up to three mismatches, before NGG."""

import sys

from tracta import dna

dna.build_index(sys.argv[1], "genome.idx", force=True)
index = dna.Index("genome.idx")
guides = sys.argv[2:]
hits = index.search(guides, mismatches=3, pam="NGG")
for hit in range(len(hits)):
    contig, _ = index.contigs[hits.contig[hit]]
    strand = "-" if hits.reverse[hit] else "+"
    print(guides[hits.read[hit]], contig, hits.position[hit], strand, hits.mismatches[hit])
