// Hits as BED, as a table with a header, or as counts.
#include <algorithm>
#include <vector>

#include "dna/io/hit_fields.hpp"
#include "dna/io/hit_formats.hpp"

namespace tracta::dna {
namespace {

/// A field must not start a comment or a quotation.
bool fits_in_bed(unsigned char byte, bool is_first) {
  return byte > ' ' && byte != 127 && !(is_first && (byte == '#' || byte == '"'));
}

/// A table is opened in spreadsheets, so a cell must not start a formula either.
bool fits_in_cell(unsigned char byte, bool is_first) {
  return fits_in_bed(byte, is_first) &&
         !(is_first && (byte == '=' || byte == '+' || byte == '-' || byte == '@'));
}

std::size_t row_bytes(const SequenceRecord& read) { return read.name.size() + kSmallFieldsBytes; }

char* put_number_cell(char* out, std::uint64_t number) { return put_decimal(put_text(out, "\t"), number); }

char* put_strand_cell(char* out, const DnaHit& hit) { return put_text(out, hit.reverse ? "\t-" : "\t+"); }

template <bool (*Fits)(unsigned char, bool)>
class RowFormatter : public HitFormatter {
 public:
  bool holds_name(std::string_view name) const final {
    return !name.empty() && Fits(name[0], true) &&
           std::ranges::all_of(name, [](char letter) { return Fits(letter, false); });
  }
  std::optional<std::string> escaped(std::string_view name) const final { return escaped_name(name, Fits); }
};

class BedFormatter final : public RowFormatter<fits_in_bed> {
 public:
  BedFormatter(const HitSource& source, const Execution& execution)
      : contigs_(written_contig_names(source, fits_in_bed, execution)) {}

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& /*result*/,
               const DnaHit& hit, bool /*is_best*/) const override {
    const std::string& contig = contigs_[hit.contig];
    char* out = put_text(text.room(row_bytes(read) + contig.size()), contig);
    out = put_number_cell(out, hit.position);
    out = put_number_cell(out, hit.position + read.bases.size());
    out = put_text(put_text(out, "\t"), read.name);
    out = put_strand_cell(put_number_cell(out, hit.mismatches), hit);
    text.end_at(put_text(out, "\n"));
  }

 private:
  std::vector<std::string> contigs_;
};

class TsvFormatter final : public RowFormatter<fits_in_cell> {
 public:
  TsvFormatter(const HitSource& source, const Execution& execution)
      : contigs_(written_contig_names(source, fits_in_cell, execution)) {}

  std::string header() const override { return "name\tcontig\tstart\tend\tstrand\tmismatches\thits\tcut\n"; }

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result, const DnaHit& hit,
               bool /*is_best*/) const override {
    const std::string& contig = contigs_[hit.contig];
    char* out = put_text(text.room(row_bytes(read) + contig.size()), read.name);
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
class CountFormatter final : public RowFormatter<fits_in_cell> {
 public:
  explicit CountFormatter(const HitSource& source) : max_hits_(source.options.max_hits) {}

  void add_hit(TextBuffer& /*text*/, const SequenceRecord& /*read*/, const DnaReadResult& /*result*/,
               const DnaHit& /*hit*/, bool /*is_best*/) const override {}

  void add_read(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result) const override {
    char* out = put_text(text.room(row_bytes(read)), read.name);
    out = put_number_cell(out, reported_hits(result, max_hits_));
    text.end_at(put_text(out, "\n"));
  }

 private:
  std::uint64_t max_hits_;
};

}  // namespace

std::unique_ptr<HitFormatter> make_table_formatter(HitFormat format, const HitSource& source,
                                                   const Execution& execution) {
  if (format == HitFormat::bed) return std::make_unique<BedFormatter>(source, execution);
  if (format == HitFormat::tsv) return std::make_unique<TsvFormatter>(source, execution);
  return std::make_unique<CountFormatter>(source);
}

}  // namespace tracta::dna
