// FASTA and FASTQ files, plain or gzipped, known by their content.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_source.hpp"
#include "dna/io/text_buffer.hpp"
#include "tracta/execution.hpp"

namespace tracta::dna {

inline constexpr std::size_t kMaxRecordBases = 10'000'000;
/// A batch of this size, and what is made from it, stay in a core's own cache.
inline constexpr std::size_t kSequenceBatchBytes = std::size_t{256} << 10;

enum class SequenceFormat { fasta, fastq };

enum class LongRecords {
  refuse,     ///< Past kMaxRecordBases.
  in_pieces,  ///< A FASTA record of any length goes on from batch to batch.
};

/// Views into a batch's text, and so padded as letters.hpp needs.
struct SequenceRecord {
  /// The first line, without its > or @.
  std::string_view header;
  /// The header's first word.
  std::string_view name;
  /// As the file has them, in either case, with U, IUPAC codes and gap marks.
  std::string_view bases;
  /// One a base, or none in FASTA.
  std::string_view qualities;
};

struct SequenceBatch {
  TextBuffer text;
  std::vector<SequenceRecord> records;
  /// How many records of the file come before these.
  std::uint64_t first = 0;
  /// The first record is the next piece of the last batch's last.
  bool continues = false;
};

/// Reading has two steps, so that only the least of the work is done by one thread at a time.
class SequenceReader {
 public:
  /// `execution` takes the warning about a file that may be cut short.
  SequenceReader(std::unique_ptr<ByteSource> source, LongRecords long_records,
                 const Execution& execution = {});

  /// An empty file counts as FASTA.
  SequenceFormat format() const { return format_; }
  bool is_gzipped() const { return is_gzipped_; }
  const Path& path() const { return source_->path(); }
  bool is_empty() const { return is_empty_; }

  /// Finds the records in about `bytes` more of the text: at least one, or else it returns false.
  /// Until `finish` only their number is of use.
  bool read(SequenceBatch& batch, std::size_t bytes);
  /// Joins wrapped lines, finds the names and checks every letter. Any thread may call it at any time.
  void finish(SequenceBatch& batch) const;

  /// Reads "FILE: record N ('name'): cause. Cure."
  Error record_error(const SequenceBatch& batch, std::size_t record, std::string_view cause,
                     std::string_view cure) const;

 private:
  void fill(TextBuffer& text, std::size_t bytes);
  void find_format();
  /// These add the whole records at the start of `text` to the batch, and return the rest.
  std::string_view split_fasta(std::string_view text, SequenceBatch& batch) const;
  std::string_view split_fastq(std::string_view text, SequenceBatch& batch) const;
  /// The same for most of a FASTA record whose end has not come. Its header is kept for the next piece.
  std::string_view split_piece(std::string_view text, SequenceBatch& batch);
  void join_bases(SequenceBatch& batch, std::size_t record) const;
  void join_qualities(SequenceBatch& batch, std::size_t record) const;
  Error too_long_error(const SequenceBatch& batch, std::size_t record) const;

  std::unique_ptr<ByteSource> source_;
  LongRecords long_records_;
  SequenceFormat format_ = SequenceFormat::fasta;
  bool is_gzipped_ = false;
  bool is_empty_ = false;
  bool ended_ = false;
  bool within_record_ = false;
  /// Those that have ended.
  std::uint64_t records_ = 0;
  /// From the start of the first record that is not yet in a batch.
  TextBuffer waiting_;
};

/// `-` is standard input.
std::unique_ptr<ByteSource> open_sequence_source(const Path& path);

/// Throws UsageError for a letter that is no base, a blank included.
void check_typed_bases(std::string_view bases);

/// Sequences that a user typed, as FASTA. Each is its own name or, if it is long or empty, `query` and its
/// number. Throws UsageError for a letter that is no base.
std::unique_ptr<ByteSource> typed_sequences(std::span<const std::string> sequences);

/// Whether a regular file starts as FASTA or FASTQ does.
bool is_sequence_file(const Path& path);

/// As FASTA or FASTQ, on two or four lines.
void append_record(TextBuffer& text, const SequenceRecord& record, SequenceFormat format);

}  // namespace tracta::dna
