#include "dna/io/hit_formats.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "dna/io/hit_fields.hpp"

namespace tracta::dna {

std::string escape_warning(std::string_view owner, std::string_view name, std::string_view escaped) {
  return fmt::format("the output cannot hold some {} names, so they are escaped: {} becomes {}.", owner,
                     excerpt(name), excerpt(escaped));
}

std::vector<std::string> written_contig_names(const HitSource& source,
                                              bool (*is_allowed)(unsigned char, bool),
                                              const Execution& execution) {
  std::vector<std::string> names;
  names.reserve(source.contigs.size());
  std::string warning;
  for (const DnaContig& contig : source.contigs) {
    names.push_back(escaped_name(contig.name, is_allowed));
    if (warning.empty() && names.back() != contig.name)
      warning = escape_warning("contig", contig.name, names.back());
  }
  if (warning.empty()) return names;
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names) {
    if (seen.insert(name).second) continue;
    throw file_error(source.index, fmt::format("two contigs would be named {} in this format", excerpt(name)),
                     "Rename one of them, and index the reference again");
  }
  warn(execution, warning);
  return names;
}

}  // namespace tracta::dna
