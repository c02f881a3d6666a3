#pragma once

#include "base/core/option_table.hpp"
#include "tracta/dna.hpp"

namespace tracta::dna {

/// Those that are numbers.
OptionTable<DnaSearchOptions> search_option_table();

}  // namespace tracta::dna
