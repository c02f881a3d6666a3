// The letters of FASTA and FASTQ files, a vector at a time.
#pragma once

#include <cstddef>
#include <string_view>

namespace tracta::dna {

/// These functions may read, and write, so many bytes beyond either end of their text.
inline constexpr std::size_t kLetterPadding = 32;

/// How many of the first letters are A, C, G, T, U or N, in either case.
std::size_t count_plain_bases(std::string_view text);
/// How many of the first letters lie from '!' to '~'.
std::size_t count_visible(std::string_view text);

// Each of these writes `text.size()` letters, and returns where they end.

/// In upper case, with T for U, and N for whatever else is not A, C, G or T.
char* put_bases(char* out, std::string_view text);
char* put_reverse_complement(char* out, std::string_view text);
char* put_reversed(char* out, std::string_view text);

}  // namespace tracta::dna
