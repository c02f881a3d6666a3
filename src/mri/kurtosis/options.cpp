#include "mri/kurtosis/options.hpp"

#include <array>

namespace tracta::mri {
namespace {

constexpr std::array kKurtosisOptions{
    option_for<KurtosisOptions, &KurtosisOptions::max_b>(
        {"bmax",
         "B",
         "Leave out the volumes with a higher b, in s/mm²; inf takes all (default: the shells up to 3000)",
         "the highest b",
         {0, std::numeric_limits<double>::infinity(), true}}),
};

}  // namespace

OptionTable<KurtosisOptions> kurtosis_option_table() { return kKurtosisOptions; }

}  // namespace tracta::mri
