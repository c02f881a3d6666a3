#include "mri/bundles/options.hpp"

#include <array>

namespace tracta::mri {
namespace {

constexpr std::array<std::string_view, 3> kBundleAlgorithmNames{"probabilistic", "deterministic", "tensor"};

constexpr std::array kBundleOptions{
    option_for<BundleOptions, &BundleOptions::algorithm>(
        {"algorithm",
         "A",
         "Follow the tensors, or the FODs as `dwi track` does",
         "the algorithm",
         {},
         kBundleAlgorithmNames}),
    option_for<BundleOptions, &BundleOptions::seeds>(
        {"seeds", "N", "Seeds to try for each bundle", "the seeds of a bundle", {1, 1e6}}),
};

}  // namespace

OptionTable<BundleOptions> bundle_option_table() { return kBundleOptions; }

}  // namespace tracta::mri
