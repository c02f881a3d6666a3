#include "dna/io/sequence_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/compression.hpp"
#include "dna/io/bgzf.hpp"

namespace tracta::dna {
namespace {

/// The first record must start within so many bytes.
constexpr std::size_t kSequenceOpeningBytes = std::size_t{64} << 10;
/// Allowed in a record beside its bases, qualities and line ends.
constexpr std::size_t kMaxSequenceHeaderBytes = std::size_t{1} << 20;
constexpr std::string_view kCommentMarks = ";#";
/// IUPAC's codes, and what programs write for a base that is masked, missing or not called.
constexpr std::string_view kUnknownBases = "RYSWKMBDHVXryswkmbdhvx.-*?";
constexpr std::string_view kAminoAcidsOnly = "EFIJLOPQZefijlopqz";

class StandardInput final : public ByteSource {
 public:
  StandardInput() : ByteSource("standard input") {}

  std::size_t read(std::span<std::byte> bytes) override {
    const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), stdin);
    if (std::ferror(stdin) == 0) return count;
    if (errno == EINTR) throw Cancelled();
    throw system_error(path(), "read it", errno);
  }
};

/// Text in memory, and then the rest of a source, if any. A pipe cannot give its first bytes again.
class PeekedSource final : public ByteSource {
 public:
  PeekedSource(Path path, std::string start, std::unique_ptr<ByteSource> rest)
      : ByteSource(std::move(path)), start_(std::move(start)), rest_(std::move(rest)) {}

  std::size_t read(std::span<std::byte> bytes) override {
    const std::size_t count = start_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), given_);
    given_ += count;
    return count + (rest_ ? rest_->read(bytes.subspan(count)) : 0);
  }

 private:
  std::string start_;
  std::size_t given_ = 0;
  std::unique_ptr<ByteSource> rest_;
};

bool is_blank_letter(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool is_among(char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; }

bool is_base_letter(char letter) {
  return is_among(letter, "ACGTUNacgtun") || is_among(letter, kUnknownBases);
}

std::string_view between(const char* begin, const char* end) {
  return {begin, static_cast<std::size_t>(end - begin)};
}

std::string_view without_last_blanks(std::string_view text) {
  while (!text.empty() && is_blank_letter(text.back())) text.remove_suffix(1);
  return text;
}

/// Takes a line off `text`, and returns it without the blanks at its end.
[[gnu::always_inline]] inline std::string_view take_sequence_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return without_last_blanks(line);
}

void skip_blank_letters(std::string_view& text) {
  while (!text.empty() && is_blank_letter(text.front())) text.remove_prefix(1);
}

std::size_t count_unblank(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_blank_letter));
}

/// A CR by itself ends a line too. A CRLF that the end of `text` cuts becomes a harmless empty line.
void end_lines_with_lf(std::span<char> text) {
  const std::string_view letters(text.data(), text.size());
  for (std::size_t at = letters.find('\r'); at != std::string_view::npos; at = letters.find('\r', at + 1)) {
    if (!letters.substr(at + 1).starts_with('\n')) text[at] = '\n';
  }
}

std::string_view first_word_of(std::string_view header) {
  skip_blank_letters(header);
  std::size_t size = count_visible(header);
  while (size < header.size() && !is_blank_letter(header[size])) ++size;
  return header.substr(0, size);
}

std::string shown_letter(char letter) {
  return letter > ' ' && letter <= '~' ? fmt::format("'{}'", letter)
                                       : fmt::format("the byte {}", static_cast<unsigned char>(letter));
}

Error not_sequences_error(const Path& path, std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return file_error(path, "it is UTF-16 text", "Save it as plain text, in ASCII or UTF-8");
  if (text.starts_with("BAM\1") || text.starts_with("@HD\t") || text.starts_with("@SQ\t"))
    return file_error(path, "it is SAM or BAM, not FASTA or FASTQ", "Convert it with `samtools fastq`");
  if (is_among('\0', text))
    return file_error(path, "it is not FASTA or FASTQ, plain or gzipped",
                      "If it is packed another way, unpack it");
  return file_error(path,
                    fmt::format("it is not FASTA or FASTQ, plain or gzipped, since it starts with {}",
                                excerpt(take_sequence_line(text))),
                    "Put a line such as '>name' above each sequence, and nothing above the first");
}

}  // namespace

SequenceReader::SequenceReader(std::unique_ptr<ByteSource> source, LongRecords long_records,
                               const Execution& execution)
    : long_records_(long_records) {
  const Path name = source->path();
  std::string magic = source->read_text(2);
  is_gzipped_ = magic == "\x1f\x8b";
  source_ = std::make_unique<PeekedSource>(name, std::move(magic), std::move(source));
  if (is_gzipped_) source_ = gunzip(std::move(source_));
  find_format();
  std::error_code none;
  if (!is_gzipped_ || !std::filesystem::is_regular_file(name, none) || !is_unfinished_bgzf(name)) return;
  // Illumina's FASTQ never has that block. A cut shows in its last record, as it cannot in FASTA.
  if (format_ == SequenceFormat::fasta)
    throw damaged_file_error(name, "the compressed data are cut short, before BGZF's last block");
  warn(execution,
       fmt::format(
           "{}: it lacks BGZF's last block. That is usual in Illumina's files; any other may be cut short.",
           name.string()));
}

void SequenceReader::find_format() {
  TextBuffer opening;
  fill(opening, kSequenceOpeningBytes);
  std::string_view text = without_byte_order_mark(opening.view());
  for (skip_blank_letters(text); !text.empty() && is_among(text[0], kCommentMarks); skip_blank_letters(text))
    take_sequence_line(text);
  is_empty_ = text.empty() && ended_;
  if (is_empty_) return;
  if (text.starts_with('@') && !text.starts_with("@HD\t") && !text.starts_with("@SQ\t")) {
    format_ = SequenceFormat::fastq;
  } else if (!text.starts_with('>')) {
    throw not_sequences_error(path(), text);
  }
  const Path name = path();
  source_ = std::make_unique<PeekedSource>(name, std::string(text), ended_ ? nullptr : std::move(source_));
  ended_ = false;
}

void SequenceReader::fill(TextBuffer& text, std::size_t bytes) {
  if (ended_) return;
  char* const start = text.room(bytes);
  std::size_t count = 0;
  try {
    count = source_->read(std::as_writable_bytes(std::span(start, bytes)));
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    if (!is_gzipped_) throw;
    throw Error(fmt::format("{} The fault lies in record {} or soon after.", error.what(), records_ + 1));
  }
  end_lines_with_lf({start, count});
  text.end_at(start + count);
  ended_ = count < bytes;
}

bool SequenceReader::read(SequenceBatch& batch, std::size_t bytes) {
  batch.first = records_;
  batch.continues = std::exchange(within_record_, false);
  batch.records.clear();
  batch.text.clear();
  batch.text.append(waiting_.view());
  waiting_.clear();
  std::string_view rest;
  do {
    // A long record is searched for its end a few times over, never once for each piece.
    fill(batch.text, std::max(bytes, batch.text.size() / 8));
    rest = format_ == SequenceFormat::fasta ? split_fasta(batch.text.view(), batch)
                                            : split_fastq(batch.text.view(), batch);
    if (batch.records.empty() && format_ == SequenceFormat::fasta && long_records_ == LongRecords::in_pieces)
      rest = split_piece(rest, batch);
    if (batch.records.empty() && rest.size() > 3 * kMaxRecordBases + kMaxSequenceHeaderBytes) {
      batch.records.push_back({.header = take_sequence_line(rest).substr(1)});
      throw too_long_error(batch, 0);
    }
  } while (batch.records.empty() && !ended_);
  waiting_.append(rest);
  if (!within_record_) records_ += batch.records.size();
  return !batch.records.empty();
}

std::string_view SequenceReader::split_fasta(std::string_view text, SequenceBatch& batch) const {
  while (!text.empty()) {
    std::string_view rest = text;
    const std::string_view header = take_sequence_line(rest).substr(1);
    std::size_t end = rest.find('>');
    while (end != std::string_view::npos && end > 0 && rest[end - 1] != '\n') end = rest.find('>', end + 1);
    if (end == std::string_view::npos && !ended_) break;
    const std::string_view lines = rest.substr(0, end);
    batch.records.push_back({.header = header, .bases = without_last_blanks(lines)});
    text = rest.substr(lines.size());
  }
  return text;
}

std::string_view SequenceReader::split_piece(std::string_view text, SequenceBatch& batch) {
  std::string_view lines = text;
  const std::string_view header = take_sequence_line(lines);
  if (lines.empty()) return text;
  // The next piece starts at a line's start or at a base, so it sees no false header or comment.
  const auto* const last_end = static_cast<const char*>(memrchr(lines.data(), '\n', lines.size()));
  std::size_t size = last_end != nullptr ? static_cast<std::size_t>(last_end - lines.data()) + 1 : 0;
  if (size == 0 && !is_among(lines[0], kCommentMarks) && is_base_letter(lines.back()))
    size = lines.size() - 1;
  if (size == 0) return text;
  batch.records.push_back({.header = header.substr(1), .bases = lines.substr(0, size)});
  waiting_.append(text.substr(0, text.size() - lines.size()));
  within_record_ = true;
  return lines.substr(size);
}

std::string_view SequenceReader::split_fastq(std::string_view text, SequenceBatch& batch) const {
  while (!text.empty()) {
    std::string_view rest = text;
    const std::string_view header = take_sequence_line(rest).substr(1);

    const char* const bases = rest.data();
    std::size_t base_count = 0;
    while (!rest.empty() && rest[0] != '+' && rest[0] != '@') base_count += take_sequence_line(rest).size();
    const char* const plus = rest.data();
    const bool has_plus = rest.starts_with('+');
    if (rest.starts_with("+\n")) {
      rest.remove_prefix(2);
    } else if (has_plus) {
      take_sequence_line(rest);
    }

    // A line of qualities may start with @ or +, so only their number tells where they end.
    const std::string_view from_qualities = rest;
    const auto qualities = [&] { return from_qualities.substr(0, from_qualities.size() - rest.size()); };
    std::size_t quality_count = has_plus && base_count > 0 ? take_sequence_line(rest).size() : 0;
    if (quality_count != base_count) {
      // Only a record that is not four plain lines pays for a look at each letter.
      base_count = count_unblank(between(bases, plus));
      quality_count = count_unblank(qualities());
      while (has_plus && !rest.empty() && quality_count < base_count)
        quality_count += count_unblank(take_sequence_line(rest));
    }
    skip_blank_letters(rest);
    if (rest.empty() && !ended_) break;

    batch.records.push_back({.header = header,
                             .bases = without_last_blanks(between(bases, plus)),
                             .qualities = without_last_blanks(qualities())});
    if (!has_plus || quality_count != base_count || !(rest.empty() || rest[0] == '@')) {
      const std::string cause =
          !has_plus ? "it has no '+' line and no qualities"
          : quality_count != base_count
              ? fmt::format("its qualities do not fit its {} bases", base_count)
              : fmt::format("its qualities do not fit, or the next line, {}, lacks its @",
                            excerpt(take_sequence_line(rest)));
      throw record_error(batch, batch.records.size() - 1, cause,
                         "Mend the record, or copy the file again if it was cut short");
    }
    text = rest;
  }
  return text;
}

void SequenceReader::finish(SequenceBatch& batch) const {
  for (std::size_t i = 0; i < batch.records.size(); ++i) {
    SequenceRecord& record = batch.records[i];
    record.name = first_word_of(record.header);
    if (count_plain_bases(record.bases) < record.bases.size()) join_bases(batch, i);
    if (record.bases.size() > kMaxRecordBases && long_records_ == LongRecords::refuse)
      throw too_long_error(batch, i);
    if (format_ == SequenceFormat::fasta) continue;
    if (record.qualities.size() != record.bases.size() ||
        count_visible(record.qualities) < record.qualities.size()) {
      join_qualities(batch, i);
    }
  }
}

void SequenceReader::join_bases(SequenceBatch& batch, std::size_t record) const {
  std::string_view lines = batch.records[record].bases;
  char* const start = batch.text.data() + (lines.data() - batch.text.data());
  char* end = start;
  for (bool at_line_start = true; !lines.empty();) {
    const std::size_t run = count_plain_bases(lines);
    std::memmove(end, lines.data(), run);
    end += run;
    lines.remove_prefix(run);
    if (lines.empty()) break;
    const char letter = lines[0];
    if (at_line_start && run == 0 && is_among(letter, kCommentMarks)) {
      take_sequence_line(lines);
      continue;
    }
    at_line_start = letter == '\n';
    std::string_view from_letter = lines;
    lines.remove_prefix(1);
    if (is_blank_letter(letter)) continue;
    if (!is_among(letter, kUnknownBases)) {
      throw record_error(
          batch, record,
          fmt::format("{} is no base, in {}", shown_letter(letter), excerpt(take_sequence_line(from_letter))),
          is_among(letter, kAminoAcidsOnly) ? "Give DNA or RNA, not protein"
          : letter == '>' || letter == '@'  ? "Start each record on a line of its own, and do "
                                              "not mix FASTA and FASTQ"
                                            : "Write N for a base that is not known");
    }
    *end++ = letter;
  }
  batch.records[record].bases = between(start, end);
}

void SequenceReader::join_qualities(SequenceBatch& batch, std::size_t record) const {
  std::string_view& qualities = batch.records[record].qualities;
  char* const start = batch.text.data() + (qualities.data() - batch.text.data());
  qualities = between(start, std::remove_if(start, start + qualities.size(), is_blank_letter));
  if (const std::size_t good = count_visible(qualities); good < qualities.size()) {
    throw record_error(batch, record,
                       fmt::format("quality {} is {}", good + 1, shown_letter(qualities[good])),
                       "Write qualities as letters from ! to ~");
  }
  if (const std::size_t bases = batch.records[record].bases.size(); qualities.size() != bases) {
    throw record_error(batch, record, fmt::format("its qualities do not fit its {} bases", bases),
                       "Mend the record");
  }
}

Error SequenceReader::too_long_error(const SequenceBatch& batch, std::size_t record) const {
  return record_error(batch, record, fmt::format("it is longer than the limit of {} bases", kMaxRecordBases),
                      "Cut it into pieces");
}

Error SequenceReader::record_error(const SequenceBatch& batch, std::size_t record, std::string_view cause,
                                   std::string_view cure) const {
  const std::string name = excerpt(first_word_of(batch.records[record].header));
  return file_error(path(), fmt::format("record {} ({}): {}", batch.first + record + 1, name, cause), cure);
}

std::unique_ptr<ByteSource> open_sequence_source(const Path& path) {
  if (path == "-") return std::make_unique<StandardInput>();
  return open_file(path);
}

void check_typed_bases(std::string_view bases) {
  const auto* const other = std::ranges::find_if_not(bases, is_base_letter);
  if (other == bases.end()) return;
  throw UsageError(fmt::format("the query {} holds {}, which is no base. {}.", excerpt(bases),
                               shown_letter(*other),
                               *other == ',' ? "Separate queries with blanks" : "Give DNA or RNA"));
}

std::unique_ptr<ByteSource> typed_sequences(std::span<const std::string> sequences) {
  constexpr std::size_t kLongestName = 100;
  std::string text;
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    std::string bases = sequences[i];
    std::erase_if(bases, is_blank_letter);
    check_typed_bases(bases);
    const bool is_own_name = !bases.empty() && bases.size() <= kLongestName;
    text += fmt::format(">{}\n{}\n", is_own_name ? bases : fmt::format("query{}", i + 1), bases);
  }
  return std::make_unique<PeekedSource>("the queries", std::move(text), nullptr);
}

bool is_sequence_file(const Path& path) {
  if (std::error_code none; !std::filesystem::is_regular_file(path, none)) return false;
  try {
    return !SequenceReader(open_file(path), LongRecords::refuse).is_empty();
  } catch (const Error&) {
    return false;
  }
}

void append_record(TextBuffer& text, const SequenceRecord& record, SequenceFormat format) {
  const bool is_fastq = format == SequenceFormat::fastq;
  for (const std::string_view piece :
       {std::string_view(is_fastq ? "@" : ">"), record.header, std::string_view("\n"), record.bases,
        std::string_view(is_fastq ? "\n+\n" : ""), record.qualities, std::string_view("\n")}) {
    text.append(piece);
  }
}

}  // namespace tracta::dna
