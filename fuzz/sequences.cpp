#include "fuzz/sequences.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/io/byte_order.hpp"
#include "dna/io/bgzf.hpp"
#include "dna/io/hit_formats.hpp"

namespace tracta::fuzz {
namespace {

void require_of_sequences(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken promise: " + promise);
}

void check_as_hit(const dna::SequenceRecord& read) {
  static constexpr std::array<DnaContig, 1> kContigs{{{"contig", dna::kMaxRecordBases}}};
  static const dna::HitSource source{"index", kContigs,
                                     [](auto, auto, auto letters) { std::ranges::fill(letters, 'A'); }};
  static const auto sam = dna::make_sam_formatter(source, {});
  static const auto bam = dna::make_bam_formatter(source, {});
  static const auto tsv = dna::make_table_formatter(dna::HitFormat::tsv, source, {});
  if (read.bases.empty() || !sam->escaped(read.name)) return;
  const auto record_by = [&](const dna::HitFormatter& formatter) {
    dna::TextBuffer text;
    const std::string name = formatter.escaped(read.name).value();
    require_of_sequences(formatter.holds_name(read.name) == (name == read.name), "a name is held or escaped");
    dna::SequenceRecord renamed = read;
    renamed.name = name;
    formatter.add_hit(text, renamed, {1, 1}, {.mismatches = 3, .reverse = read.bases.size() % 2 == 0}, true);
    return std::string(text.view());
  };
  const std::string line = record_by(*sam);
  require_of_sequences(std::ranges::count(line, '\t') == 13 && line[0] != '@', "a SAM record has its fields");
  require_of_sequences(std::ranges::count_if(line, [](char byte) { return byte < '!' || byte > '~'; }) == 14,
                       "a SAM record is one line of ASCII");
  const std::string binary = record_by(*bam);
  require_of_sequences(load_number<std::uint32_t>(binary.data()) + 4 == binary.size(),
                       "a BAM record has its size");
  require_of_sequences(std::ranges::count(record_by(*tsv), '\t') == 7, "a row has its cells");
}

/// Each record's name, bases and qualities, after a mark.
std::string content_of(const Path& path, std::size_t batch_bytes, dna::LongRecords long_records) {
  dna::SequenceReader reader(open_file(path), long_records);
  std::string content;
  for (dna::SequenceBatch batch; reader.read(batch, batch_bytes);) {
    reader.finish(batch);
    for (const dna::SequenceRecord& record : batch.records) {
      require_of_sequences(
          reader.format() == dna::SequenceFormat::fasta || record.qualities.size() == record.bases.size(),
          "one quality a base");
      if (!batch.continues || &record != batch.records.data())
        content.append("\n").append(record.name).append(" ");
      content.append(record.bases).append(record.qualities);
      if (long_records == dna::LongRecords::refuse) check_as_hit(record);
    }
  }
  return content;
}

}  // namespace

void fuzz_sequences(std::string_view input, const testing::Scratch& folder) {
  const Path path = folder.write("in", input);
  const std::string whole = content_of(path, dna::kSequenceBatchBytes, dna::LongRecords::refuse);
  try {
    require_of_sequences(content_of(path, 1 + input.size() % 50, dna::LongRecords::in_pieces) == whole,
                         "the size of a batch changes no record");
  } catch (const Error& error) {
    require_of_sequences(false, std::string("small batches refuse no more: ") + error.what());
  }
}

std::vector<std::string> sequence_seeds() {
  const std::string fastq =
      "@one 1:N\nACGTN\n+\nII#!~\n@two\r\nac\r\ngu\r\n+two\r\nII\r\n@I\r\n@empty\n\n+\n\n";
  dna::TextBuffer packed;
  dna::BgzfPacker().pack(fastq, packed);
  packed.append(dna::bgzf_end());
  return {fastq, std::string(packed.view()),
          "\uFEFF;old\n>a b\nACGTRYN-\nacgu\n\n;note\n>\n>=c@\xc3\xa9\nAC GT", ">a\rAC\rGT\r>b\rT\r"};
}

}  // namespace tracta::fuzz
