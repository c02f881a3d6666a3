// The formats in which a search's hits are written.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dna/io/sequence_file.hpp"
#include "dna/io/text_buffer.hpp"
#include "tracta/dna.hpp"

namespace tracta::dna {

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

/// `owner` is "read" or "contig".
std::string escape_warning(std::string_view owner, std::string_view name, std::string_view escaped);

/// The contigs' names, as `escaped_name` gives them. Warns if any is changed, and throws if two become the
/// same.
std::vector<std::string> written_contig_names(const HitSource& source,
                                              bool (*is_allowed)(unsigned char, bool),
                                              const Execution& execution);

/// Makes records, before any compression. Any thread may call it. A read's name is written as it is, so first
/// replace one that the format does not hold with its escaped form.
class HitFormatter {
 public:
  virtual ~HitFormatter() = default;

  virtual std::string header() const { return {}; }
  virtual bool holds_name(std::string_view name) const = 0;
  /// Nothing if it would be too long.
  virtual std::optional<std::string> escaped(std::string_view name) const = 0;
  virtual void add_hit(TextBuffer& text, const SequenceRecord& read, const DnaReadResult& result,
                       const DnaHit& hit, bool is_best) const = 0;
  /// For a read none of whose hits is listed.
  virtual void add_read(TextBuffer& /*text*/, const SequenceRecord& /*read*/,
                        const DnaReadResult& /*result*/) const {}
};

/// These warn of contig names that they must escape, and throw for contigs that the format cannot hold.
std::unique_ptr<HitFormatter> make_sam_formatter(const HitSource& source, const Execution& execution);
std::unique_ptr<HitFormatter> make_bam_formatter(const HitSource& source, const Execution& execution);
/// BED, TSV or counts.
std::unique_ptr<HitFormatter> make_table_formatter(HitFormat format, const HitSource& source,
                                                   const Execution& execution);

}  // namespace tracta::dna
