// Hits as SAM and as BAM, by version 1.6 of the SAM specification.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "dna/io/hit_fields.hpp"
#include "dna/io/hit_formats.hpp"

namespace tracta::dna {
namespace {

constexpr std::uint64_t kMaxSamContigBases = std::numeric_limits<std::int32_t>::max();
constexpr std::size_t kMaxSamNameBytes = 254;
constexpr std::uint16_t kSamUnmapped = 4;
constexpr std::uint16_t kSamReverse = 16;
constexpr std::uint16_t kSamSecondary = 256;
/// The mapping quality that means "not available".
constexpr std::uint8_t kSamNoQuality = 255;

constexpr auto kFitsInReadName = [](unsigned char byte, bool /*is_first*/) {
  return byte >= '!' && byte <= '~' && byte != '@';
};

bool fits_in_contig_name(unsigned char byte, bool is_first) {
  const std::string_view refused = is_first ? "\\,\"`'()[]{}<>*=" : "\\,\"`'()[]{}<>";
  return byte >= '!' && byte <= '~' && refused.find(static_cast<char>(byte)) == std::string_view::npos;
}

std::uint16_t sam_flags(const DnaHit& hit, bool is_best) {
  return (hit.reverse ? kSamReverse : 0) | (is_best ? 0 : kSamSecondary);
}

/// The largest number that a tag holds.
std::uint32_t tag_number(std::uint64_t number) {
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(number, std::numeric_limits<std::uint32_t>::max()));
}

/// Only what decides the records. Paths, threads, devices and shards would make equal runs differ.
std::string deciding_command(const DnaSearchOptions& options) {
  std::string line = fmt::format("tracta dna search --mismatches {}", options.mismatches);
  if (options.forward_only) line += " --strand forward";
  if (!options.pam.empty()) line += " --pam " + options.pam;
  if (options.best) line += " --best";
  if (options.max_hits > 0) line += fmt::format(" --max-hits {}", options.max_hits);
  if (options.drop_over > 0) line += fmt::format(" --drop-over {}", options.drop_over);
  return line;
}

std::vector<std::string> sam_contig_names(const HitSource& source, const Execution& execution) {
  for (const DnaContig& contig : source.contigs) {
    if (contig.length > kMaxSamContigBases) {
      throw file_error(source.index,
                       fmt::format("contig {} is longer than the {} bases that SAM and BAM allow",
                                   excerpt(contig.name), kMaxSamContigBases),
                       "Write .bed or .tsv instead");
    }
  }
  return written_contig_names(source, fits_in_contig_name, execution);
}

/// What the two formats share.
class AlignmentFormatter : public HitFormatter {
 public:
  AlignmentFormatter(const HitSource& source, const Execution& execution)
      : source_(source), contig_names_(sam_contig_names(source, execution)) {}

  std::string header() const override {
    std::string text = "@HD\tVN:1.6\tSO:unsorted\tGO:query\n";
    for (std::size_t i = 0; i < contig_names_.size(); ++i)
      text += fmt::format("@SQ\tSN:{}\tLN:{}\n", contig_names_[i], source_.contigs[i].length);
    return text + fmt::format("@PG\tID:tracta\tPN:tracta\tVN:{}\tCL:{}\n", source_.version,
                              deciding_command(source_.options));
  }

  bool holds_name(std::string_view name) const final {
    return !name.empty() && name.size() <= kMaxSamNameBytes && count_visible(name) == name.size() &&
           name.find('@') == std::string_view::npos;
  }

  std::optional<std::string> escaped(std::string_view name) const final {
    std::string written = escaped_name(name, kFitsInReadName);
    if (written.size() > kMaxSamNameBytes) return std::nullopt;
    return written;
  }

 protected:
  static std::size_t record_bytes(const SequenceRecord& read) {
    return kMaxSamNameBytes + 2 * read.bases.size() + kSmallFieldsBytes;
  }

  /// The value of MD. `bases` are on the forward strand.
  char* put_differences(char* out, std::string_view bases, const DnaHit& hit) const {
    std::array<char, 256> reference;
    std::size_t matched_from = 0;
    unsigned left = hit.mismatches;
    for (std::size_t first = 0; left > 0 && first < bases.size(); first += reference.size()) {
      const std::string_view ours = bases.substr(first, reference.size());
      source_.read_bases(hit.contig, hit.position + first, std::span(reference).first(ours.size()));
      for (std::size_t i = 0; left > 0 && i < ours.size(); ++i) {
        if (ours[i] == reference[i]) continue;
        out = put_decimal(out, first + i - matched_from);
        *out++ = reference[i];
        matched_from = first + i + 1;
        --left;
      }
    }
    return put_decimal(out, bases.size() - matched_from);
  }

  const HitSource& source() const { return source_; }
  const std::vector<std::string>& contig_names() const { return contig_names_; }

 private:
  HitSource source_;
  std::vector<std::string> contig_names_;
};

class SamFormatter final : public AlignmentFormatter {
 public:
  using AlignmentFormatter::AlignmentFormatter;

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result, const DnaHit& hit,
               bool is_best) const override {
    const std::string& contig = contig_names()[hit.contig];
    char* out = put_text(text.room(record_bytes(read) + contig.size()), read.name);
    out = put_decimal(put_text(out, "\t"), sam_flags(hit, is_best));
    out = put_text(put_text(out, "\t"), contig);
    out = put_decimal(put_text(out, "\t"), hit.position + 1);
    out = put_decimal(put_text(out, "\t255\t"), read.bases.size());
    out = put_text(out, "M\t*\t0\t0\t");
    const std::string_view bases(out, read.bases.size());
    out = put_letters(out, read, hit.reverse);
    out = put_decimal(put_text(out, "\tNM:i:"), hit.mismatches);
    out = put_differences(put_text(out, "\tMD:Z:"), bases, hit);
    out = put_decimal(put_text(out, "\tNH:i:"), tag_number(result.listed));
    text.end_at(put_ending(out, result));
  }

  void add_read(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result) const override {
    char* out = put_text(text.room(record_bytes(read)), read.name);
    out = put_text(out, "\t4\t*\t0\t0\t*\t*\t0\t0\t");
    text.end_at(put_ending(put_letters(out, read, false), result));
  }

 private:
  /// SEQ and QUAL.
  static char* put_letters(char* out, const SequenceRecord& read, bool reverse) {
    if (read.bases.empty()) return put_text(out, "*\t*");
    out = put_text(reverse ? put_reverse_complement(out, read.bases) : put_bases(out, read.bases), "\t");
    if (read.qualities.empty()) return put_text(out, "*");
    return reverse ? put_reversed(out, read.qualities) : put_text(out, read.qualities);
  }

  static char* put_ending(char* out, const DnaReadResult& result) {
    if (result.cut || result.dropped) out = put_decimal(put_text(out, "\tZH:i:"), tag_number(result.total));
    return put_text(out, "\n");
  }
};

template <class Number>
char* put_binary(char* out, Number number) {
  store_number(out, number);
  return out + sizeof number;
}

/// The smallest bin of a BAI index that holds the positions from `first` to `last`.
std::uint16_t bam_bin(std::uint64_t first, std::uint64_t last) {
  for (unsigned shift = 14, level_start = 4681; level_start > 0; shift += 3, level_start /= 8) {
    if (first >> shift == last >> shift) return static_cast<std::uint16_t>(level_start + (first >> shift));
  }
  return 0;
}

class BamFormatter final : public AlignmentFormatter {
 public:
  using AlignmentFormatter::AlignmentFormatter;

  std::string header() const override {
    const std::string text = AlignmentFormatter::header();
    std::string bytes = "BAM\1";
    append_number(bytes, static_cast<std::uint32_t>(text.size()));
    bytes += text;
    append_number(bytes, static_cast<std::uint32_t>(contig_names().size()));
    for (std::size_t i = 0; i < contig_names().size(); ++i) {
      append_number(bytes, static_cast<std::uint32_t>(contig_names()[i].size() + 1));
      bytes.append(contig_names()[i]).push_back('\0');
      append_number(bytes, static_cast<std::uint32_t>(source().contigs[i].length));
    }
    return bytes;
  }

  void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result, const DnaHit& hit,
               bool is_best) const override {
    add(text, read, result, &hit, sam_flags(hit, is_best));
  }

  void add_read(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result) const override {
    add(text, read, result, nullptr, kSamUnmapped);
  }

 private:
  static constexpr std::size_t kFixedBytes = 36;
  static constexpr std::uint16_t kUnmappedBin = 4680;

  void add(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result, const DnaHit* hit,
           std::uint16_t flags) const {
    const std::size_t length = read.bases.size();
    const bool is_mapped = hit != nullptr;
    const bool reverse = is_mapped && hit->reverse;
    char* const start = text.room(record_bytes(read) + length);
    // The bases as text wait beyond the record's end.
    char* const bases = start + record_bytes(read);
    reverse ? put_reverse_complement(bases, read.bases) : put_bases(bases, read.bases);

    char* out = put_text(start + kFixedBytes, read.name);
    *out++ = '\0';
    const auto name_bytes = static_cast<std::uint8_t>(out - start - kFixedBytes);
    if (is_mapped) out = put_binary(out, static_cast<std::uint32_t>(length << 4));  // M is operation 0.
    out = put_packed_bases(out, {bases, length});
    out = put_qualities(out, read, reverse);
    if (is_mapped) {
      out = put_number_tag(out, "NM", hit->mismatches);
      out = put_differences(put_text(out, "MDZ"), {bases, length}, *hit);
      *out++ = '\0';
      out = put_number_tag(out, "NH", result.listed);
    }
    if (result.cut || result.dropped) out = put_number_tag(out, "ZH", result.total);
    text.end_at(out);

    char* field = put_binary(start, static_cast<std::uint32_t>(out - start - 4));
    field = put_binary(field, is_mapped ? static_cast<std::int32_t>(hit->contig) : -1);
    field = put_binary(field, is_mapped ? static_cast<std::int32_t>(hit->position) : -1);
    field = put_binary(field, name_bytes);
    field = put_binary<std::uint8_t>(field, is_mapped ? kSamNoQuality : 0);
    field = put_binary(field, is_mapped ? bam_bin(hit->position, hit->position + length - 1) : kUnmappedBin);
    field = put_binary<std::uint16_t>(field, is_mapped ? 1 : 0);
    field = put_binary(field, flags);
    field = put_binary(field, static_cast<std::uint32_t>(length));
    // No mate: its contig and position, and the template's length.
    for (const std::int32_t number : {-1, -1, 0}) field = put_binary(field, number);
  }

  static char* put_packed_bases(char* out, std::string_view bases) {
    // By the low three bits of A, C, G, T and N.
    static constexpr std::array<std::uint8_t, 8> kCodes{0, 1, 0, 2, 8, 0, 15, 4};
    std::size_t i = 0;
    for (; i + 1 < bases.size(); i += 2)
      *out++ = static_cast<char>(kCodes[bases[i] & 7] << 4 | kCodes[bases[i + 1] & 7]);
    if (i < bases.size()) *out++ = static_cast<char>(kCodes[bases[i] & 7] << 4);
    return out;
  }

  static char* put_qualities(char* out, const SequenceRecord& read, bool reverse) {
    if (read.qualities.empty()) return std::fill_n(out, read.bases.size(), '\xff');
    char* const end = reverse ? put_reversed(out, read.qualities) : put_text(out, read.qualities);
    // Eight at a time. None is below '!', so none borrows from the next.
    for (; out < end; out += 8) store_number(out, load_number<std::uint64_t>(out) - 0x2121'2121'2121'2121);
    return end;
  }

  static char* put_number_tag(char* out, std::string_view tag, std::uint64_t number) {
    out = put_text(out, tag);
    if (number < 256) return put_binary(put_text(out, "C"), static_cast<std::uint8_t>(number));
    if (number < 65'536) return put_binary(put_text(out, "S"), static_cast<std::uint16_t>(number));
    return put_binary(put_text(out, "I"), tag_number(number));
  }
};

}  // namespace

std::unique_ptr<HitFormatter> make_sam_formatter(const HitSource& source, const Execution& execution) {
  return std::make_unique<SamFormatter>(source, execution);
}

std::unique_ptr<HitFormatter> make_bam_formatter(const HitSource& source, const Execution& execution) {
  return std::make_unique<BamFormatter>(source, execution);
}

}  // namespace tracta::dna
