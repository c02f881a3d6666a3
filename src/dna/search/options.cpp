#include "dna/search/options.hpp"

#include <array>

#include "dna/search/search.hpp"

namespace tracta::dna {
namespace {

constexpr std::array kSearchOptions{
    option_for<DnaSearchOptions, &DnaSearchOptions::mismatches>(
        {"mismatches",
         "K",
         "Substitutions allowed, from 0 to 3; an N in a read costs one",
         "the mismatches",
         {0, kMaxMismatches}}),
    option_for<DnaSearchOptions, &DnaSearchOptions::max_hits>(
        {"max_hits",
         "N",
         "Report at most a read's N best hits, and flag the cut",
         "the hits to report",
         {1}}),
    option_for<DnaSearchOptions, &DnaSearchOptions::drop_over>(
        {"drop_over",
         "N",
         "Report no hit of a read that has more than N",
         "the hits at which to drop a read",
         {1}}),
};

}  // namespace

OptionTable<DnaSearchOptions> search_option_table() { return kSearchOptions; }

}  // namespace tracta::dna
