#pragma once

#include <memory>

#include "dna/search/collector.hpp"

namespace tracta::dna {

/// What a worker's finder works with. All of it outlives the finder.
struct FinderContext {
  const IndexFile& file;
  const Queries& queries;
  Collector& collector;
  const Execution& execution;
  /// 1 or 2.
  u32 strands;
};

/// Gives the collector every match of the queries in the text, once each, for as long as it wants them.
class Finder {
 public:
  virtual ~Finder() = default;
  /// False if the group has too many matches for it, which one read never has.
  virtual bool find() = 0;
};

std::unique_ptr<Finder> suffix_array_finder(const FinderContext& context);
std::unique_ptr<Finder> fm_finder(const FinderContext& context);

}  // namespace tracta::dna
