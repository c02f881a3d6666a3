#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tracta/execution.hpp"

namespace [[gnu::visibility("default")]] tracta {

/// A frame's MPEG-7 Scalable Color histogram without the Haar transform: a level from 0 to 15 for each bin.
/// A colour's bin is 64 (V >> 6) + 16 (S >> 6) + (H >> 4).
using Descriptor = std::array<std::uint8_t, 256>;

/// Full-range 8-bit colour, top row first, with no gap between rows.
struct CapsuleFrame {
  std::span<const std::uint8_t> pixels;
  /// 3 for R, G and B; 4 where a byte of no meaning follows them.
  std::size_t bytes_per_pixel = 3;
};

/// One descriptor a frame, the same on every device. Frames may differ in size.
std::vector<Descriptor> describe_frames(std::span<const CapsuleFrame> frames,
                                        const Execution& execution = {});

/// For a support vector x and a frame's features z. The order is LIBSVM's and SVMlight's.
enum class SvmKernel {
  linear,      ///< x·z
  polynomial,  ///< (gamma x·z + coef0)^degree
  rbf,         ///< exp(-gamma |x - z|²)
  sigmoid,     ///< tanh(gamma x·z + coef0)
};

/// A binary classifier. Its decision value is the sum of coefficient × kernel over the vectors, minus `rho`.
struct Svm {
  SvmKernel kernel = SvmKernel::polynomial;
  std::uint32_t degree = 3;
  double gamma = 1;
  double coef0 = 1;
  double rho = 0;
  /// One a vector.
  std::vector<double> coefficients;
  /// Vector v has the entries from `starts[v]` up to `starts[v + 1]` of `bins`, which rise, and of `values`.
  std::vector<std::uint32_t> starts{0};
  std::vector<std::uint8_t> bins;
  std::vector<double> values;
};

/// What a descriptor's level becomes as a feature.
enum class FeatureScale {
  unit,  ///< The level over 15.
  raw,   ///< The level.
};

struct CapsuleModel {
  /// Oesophagus, stomach, small bowel and colon. Each is positive for its own zone.
  std::array<Svm, 4> zones;
  FeatureScale scale = FeatureScale::unit;
  /// The zones that had no frames to train on, and so never have the highest score.
  std::array<bool, 4> is_untrained{};
};

/// The decision values of a model's four zones, always finite. Nine digits give one back exactly.
using ZoneScores = std::array<float, 4>;

class CapsuleClassifier;

namespace capsule {
class ResidentModel;
const ResidentModel& resident_model(const CapsuleClassifier& classifier);
}  // namespace capsule

/// A model made ready to score, which stays on its device between calls. Any thread may call it.
class CapsuleClassifier {
 public:
  /// `execution` picks the device.
  explicit CapsuleClassifier(CapsuleModel model, const Execution& execution = {});

  /// `execution.device` is not used.
  std::vector<ZoneScores> score(std::span<const Descriptor> descriptors,
                                const Execution& execution = {}) const;

 private:
  friend const capsule::ResidentModel& capsule::resident_model(const CapsuleClassifier& classifier);
  std::shared_ptr<const capsule::ResidentModel> model_;
};

}  // namespace tracta
