"""Lossless search of DNA references, exactly or with up to three substitutions.

Letters count in either case, and U as T. An N in a read costs one mismatch. No hit covers an N of the
reference or a contig's end.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import FilePath, execution, option_texts, whole_or_zero
from ._errors import UsageError

__all__ = ["Hits", "Index", "build_index"]

_HIT = np.dtype(
    {
        "names": ["position", "contig", "mismatches", "reverse"],
        "formats": [np.int64, np.uint32, np.uint8, np.bool_],
        "itemsize": 16,
    }
)


def build_index(
    reference: FilePath,
    index: FilePath,
    *,
    kind: Literal["sa", "fm"] = "sa",
    memory: int | None = None,
    force: bool = False,
    threads: int | None = None,
) -> None:
    """Indexes a FASTA file, plain or gzipped, as `tracta dna index` does.

    Args:
        kind: A suffix array is faster, and an FM-index smaller.
        memory: The most bytes to use; by default three quarters of the machine's, or of the job's limit.
        force: Replaces a file that exists.
    """
    _native.build_index(
        reference, index, kind, whole_or_zero("memory", memory), bool(force), execution("cpu", threads)
    )


@dataclass(frozen=True, eq=False)
class Hits:
    """An item a hit in each array but `totals`, read by read. A read's first hit is its best."""

    read: NDArray[np.int64]
    """The read's place among those that were given."""
    contig: NDArray[np.uint32]
    """The contig's place in `Index.contigs`."""
    position: NDArray[np.int64]
    """Of the leftmost base on the forward strand, from 0."""
    reverse: NDArray[np.bool_]
    """The read's reverse complement is what lies there."""
    mismatches: NDArray[np.uint8]
    totals: NDArray[np.int64]
    """For each read, how many hits it has, listed or not. `drop_over + 1` means "more than `drop_over`"."""

    def __len__(self) -> int:
        return len(self.read)


def _options(
    mismatches: int,
    strand: str,
    pam: str | None,
    best: bool,
    max_hits: int | None,
    drop_over: int | None,
    count_only: bool,
) -> _native.SearchOptions:
    numbers = option_texts({"mismatches": mismatches, "max_hits": max_hits, "drop_over": drop_over})
    return _native.SearchOptions(numbers, strand, pam or "", bool(best), bool(count_only))


def _letters(read: object) -> str:
    if isinstance(read, str):
        return read
    if isinstance(read, bytes | bytearray):
        return read.decode("latin-1")
    raise UsageError(f"a read is a str or bytes, not {type(read).__name__}.")


class Index:
    """An index file, mapped into memory. It stays on its device between calls.

    While it is open, replace the file only by renaming, as `build_index` does.
    Once it has been written into, calls raise Error; cutting it short during a call ends the process.
    """

    def __init__(self, path: FilePath, *, device: str = "auto", threads: int | None = None) -> None:
        self._settings = execution(device, threads)
        self._index = _native.Index.of_file(path)

    @cached_property
    def contigs(self) -> tuple[tuple[str, int], ...]:
        """Each one's name and length."""
        return tuple(self._index.contigs())

    def search(
        self,
        reads: str | bytes | Iterable[str | bytes],
        *,
        mismatches: int = 0,
        strand: Literal["both", "forward"] = "both",
        pam: str | None = None,
        best: bool = False,
        max_hits: int | None = None,
        drop_over: int | None = None,
        count_only: bool = False,
    ) -> Hits:
        """Finds every hit of one sequence, or of many.

        Args:
            mismatches: Substitutions, from 0 to 3.
            pam: IUPAC letters that must follow a hit.
            best: Keeps only a read's hits with the fewest mismatches.
            max_hits: Lists only the first so many hits of a read.
            drop_over: Lists none of a read that has more, and stops counting them.
            count_only: Lists none, and gives only the totals.
        """
        options = _options(mismatches, strand, pam, best, max_hits, drop_over, count_only)
        if isinstance(reads, Mapping):
            raise UsageError("reads is a mapping, of which the keys would be searched. Give its values().")
        letters = tuple(map(_letters, [reads] if isinstance(reads, str | bytes | bytearray) else reads))
        hit_bytes, counts = self._index.search(letters, options, self._settings)
        hits = hit_bytes.reshape(-1).view(_HIT)
        read = np.repeat(np.arange(len(letters)), counts[:, 1])
        return Hits(read, hits["contig"], hits["position"], hits["reverse"], hits["mismatches"], counts[:, 0])

    def search_file(
        self,
        reads: FilePath,
        output: FilePath,
        *,
        mismatches: int = 0,
        strand: Literal["both", "forward"] = "both",
        pam: str | None = None,
        best: bool = False,
        max_hits: int | None = None,
        drop_over: int | None = None,
        count_only: bool = False,
        unmapped: FilePath | None = None,
        force: bool = False,
    ) -> dict[str, int]:
        """Searches FASTA or FASTQ into SAM, BAM, BED or TSV, as `tracta dna search` does.

        Takes the options of `search`. `unmapped` gets the reads that have no hit or are dropped, and `force`
        replaces files that exist. Returns the counts `reads`, `no_hit`, `one_hit`, `several_hits` and `hits`.
        """
        options = _options(mismatches, strand, pam, best, max_hits, drop_over, count_only)
        return self._index.search_into(reads, output, unmapped, options, bool(force), self._settings)
