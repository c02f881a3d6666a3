// Hits as BED, as a table with a header, or as counts.
#include <algorithm>
#include <vector>

#include "io/hit_fields.hpp"
#include "io/hit_formats.hpp"

namespace tracta {
namespace {

/// A cell must not start a comment, a quotation or a spreadsheet's formula.
constexpr auto kFitsInCell = [](unsigned char byte, bool is_first) {
  const bool is_mark = byte == '#' || byte == '"' || byte == '=' || byte == '+' || byte == '-' || byte == '@';
  return byte > ' ' && byte != 127 && !(is_first && is_mark);
};

std::size_t row_bytes(const SequenceRecord& read) {
  return kEscapedLetterBytes * read.name.size() + kSmallFieldsBytes;
}

char* put_number_cell(char* out, std::uint64_t number) { return put_decimal(put_text(out, "\t"), number); }

char* put_strand_cell(char* out, const DnaHit& hit) { return put_text(out, hit.reverse ? "\t-" : "\t+"); }

std::vector<std::string> contig_cells(const HitSource& source) {
  std::vector<std::string> cells;
  cells.reserve(source.contigs.size());
  for (const DnaContig& contig : source.contigs) cells.push_back(escaped_name(contig.name, kFitsInCell));
  return cells;
}

class BedFormatter final : public HitFormatter {
 public:
  explicit BedFormatter(const HitSource& source) : contigs_(contig_cells(source)) {}

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& /*result*/,
               const DnaHit& hit, bool /*is_best*/) const override {
    const std::string& contig = contigs_[hit.contig];
    char* out = put_text(text.room(row_bytes(read) + contig.size()), contig);
    out = put_number_cell(out, hit.position);
    out = put_number_cell(out, hit.position + read.bases.size());
    out = put_name(put_text(out, "\t"), read.name, kFitsInCell);
    out = put_strand_cell(put_number_cell(out, hit.mismatches), hit);
    text.end_at(put_text(out, "\n"));
  }

 private:
  std::vector<std::string> contigs_;
};

class TsvFormatter final : public HitFormatter {
 public:
  explicit TsvFormatter(const HitSource& source) : contigs_(contig_cells(source)) {}

  std::string header() const override { return "name\tcontig\tstart\tend\tstrand\tmismatches\thits\tcut\n"; }

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result, const DnaHit& hit,
               bool /*is_best*/) const override {
    const std::string& contig = contigs_[hit.contig];
    char* out = put_name(text.room(row_bytes(read) + contig.size()), read.name, kFitsInCell);
    out = put_text(put_text(out, "\t"), contig);
    out = put_number_cell(out, hit.position + 1);
    out = put_number_cell(out, hit.position + read.bases.size());
    out = put_number_cell(put_strand_cell(out, hit), hit.mismatches);
    out = put_number_cell(out, result.total);
    text.end_at(put_text(out, result.cut ? "\t1\n" : "\t0\n"));
  }

 private:
  std::vector<std::string> contigs_;
};

/// For a search that lists no hit.
class CountFormatter final : public HitFormatter {
 public:
  explicit CountFormatter(const HitSource& source) : max_hits_(source.options.max_hits) {}

  void add_hit(TextBuffer& /*text*/, const SequenceRecord& /*read*/, const DnaReadResult& /*result*/,
               const DnaHit& /*hit*/, bool /*is_best*/) const override {}

  void add_read(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result) const override {
    char* out = put_name(text.room(row_bytes(read)), read.name, kFitsInCell);
    out = put_number_cell(out, reported_hits(result, max_hits_));
    text.end_at(put_text(out, "\n"));
  }

 private:
  std::uint64_t max_hits_;
};

}  // namespace

std::unique_ptr<HitFormatter> make_table_formatter(HitFormat format, const HitSource& source) {
  if (format == HitFormat::bed) return std::make_unique<BedFormatter>(source);
  if (format == HitFormat::tsv) return std::make_unique<TsvFormatter>(source);
  return std::make_unique<CountFormatter>(source);
}

}  // namespace tracta
