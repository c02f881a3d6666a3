// Four one-against-rest classifiers with the kernel (x·z + 1)³, by LIBSVM.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tracta/capsule.hpp"

namespace tracta::capsule {

inline constexpr std::uint64_t kDefaultFramesPerZone = 2000;
/// LIBSVM's time grows faster than the square of this.
inline constexpr std::uint64_t kMaxFramesPerZone = 100'000;

/// The descriptors of each zone.
using ZoneSamples = std::array<std::vector<Descriptor>, 4>;

/// The zones weigh alike: the samples of a smaller one are repeated up to the size of the largest. At least
/// two need samples. One without any is warned of, and never has the highest score.
CapsuleModel train_capsule_model(const ZoneSamples& samples, const Execution& execution);

}  // namespace tracta::capsule
