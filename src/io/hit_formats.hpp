// The formats in which a search's hits are written.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/sequence_file.hpp"
#include "io/text_buffer.hpp"
#include "tracta/dna.hpp"

namespace tracta {

enum class HitFormat { sam, bam, bed, tsv, counts };

/// What the formats need to know of an index and of the search.
struct HitSource {
  /// For messages.
  Path index;
  std::span<const DnaContig> contigs;
  std::function<void(std::uint32_t contig, std::uint64_t position, std::span<char> letters)> read_bases;
  DnaSearchOptions options;
  /// Tracta's.
  std::string_view version;
};

/// How many of a read's hits are listed, or would be if the search did more than count.
inline std::uint64_t reported_hits(const DnaReadResult& result, std::uint64_t max_hits) {
  return result.dropped ? 0 : result.cut ? max_hits : result.total;
}

/// Makes records, before any compression. Any thread may call it.
class HitFormatter {
 public:
  virtual ~HitFormatter() = default;

  virtual std::string header() const { return {}; }
  virtual bool can_hold_name(std::string_view /*name*/) const { return true; }
  virtual void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result,
                       const DnaHit& hit, bool is_best) const = 0;
  /// For a read none of whose hits is listed.
  virtual void add_read(TextBuffer& /*text*/, const SequenceRecord& /*read*/,
                        const DnaReadResult& /*result*/) const {}
};

/// Warns of contig names that it must escape, and throws for contigs that the format cannot hold.
std::unique_ptr<HitFormatter> make_sam_formatter(const HitSource& source, const Execution& execution);
std::unique_ptr<HitFormatter> make_bam_formatter(const HitSource& source, const Execution& execution);
/// BED, TSV or counts.
std::unique_ptr<HitFormatter> make_table_formatter(HitFormat format, const HitSource& source);

}  // namespace tracta
