#include "capsule/classify/selftest.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/random.hpp"
#include "capsule/classify/cubic.hpp"

namespace tracta::capsule {
namespace {

/// Colours whose bins and levels were worked out by hand from the definition, in a frame of 2,047 pixels.
double test_descriptor_error(const Execution& execution) {
  struct Patch {
    std::array<std::uint8_t, 3> colour;
    std::size_t pixels;
    std::size_t bin;
    std::uint8_t level;
  };
  constexpr std::array<Patch, 8> kPatches{{{{255, 0, 0}, 753, 255, 15},
                                           {{0, 255, 0}, 752, 245, 14},
                                           {{0, 0, 255}, 336, 250, 11},
                                           {{200, 120, 80}, 144, 224, 7},
                                           {{100, 100, 100}, 41, 64, 5},
                                           {{0, 0, 0}, 18, 0, 3},
                                           {{130, 140, 150}, 2, 137, 1},
                                           {{60, 40, 50}, 1, 30, 1}}};
  std::vector<std::uint8_t> pixels;
  Descriptor expected{};
  for (const Patch& patch : kPatches) {
    for (std::size_t i = 0; i < patch.pixels; ++i)
      pixels.insert(pixels.end(), patch.colour.begin(), patch.colour.end());
    expected[patch.bin] = patch.level;
  }
  const Descriptor found = describe_frames(std::array{CapsuleFrame{pixels}}, execution).front();
  double error = 0;
  for (std::size_t bin = 0; bin < kDescriptorBins; ++bin)
    error = worse(error, std::abs(found[bin] - expected[bin]));
  return error;
}

void add_test_vector(Svm& svm, double coefficient, const Descriptor& levels, double unit) {
  svm.coefficients.push_back(coefficient);
  for (std::size_t bin = 0; bin < kDescriptorBins; ++bin) {
    if (levels[bin] == 0) continue;
    svm.bins.push_back(static_cast<std::uint8_t>(bin));
    svm.values.push_back(levels[bin] * unit);
  }
  svm.starts.push_back(static_cast<std::uint32_t>(svm.bins.size()));
}

/// About 23 bins of 96, as in a real frame.
Descriptor test_levels(std::uint64_t index) {
  Descriptor levels{};
  for (std::uint32_t draw = 0; draw < 26; ++draw) {
    const auto words = random_words(1, index, draw);
    levels[words[0] % 96 * 8 / 3] = static_cast<std::uint8_t>(1 + words[1] % 15);
  }
  return levels;
}

/// The third difference of (t x·z + 1)³ over t is 6 (x·z)³, which is left when far larger terms cancel.
double test_cubic_error(const Execution& execution) {
  constexpr double kStep = 1.0 / 1024;
  CapsuleModel model;
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    const std::array weights{-1, 3, -3, 1};
    for (std::size_t t = 0; t < weights.size(); ++t) {
      add_test_vector(model.zones[zone], weights[t] / std::pow(kStep, 3), test_levels(zone),
                      static_cast<double>(t) * kStep / 15);
    }
  }
  const std::array descriptors{test_levels(0), test_levels(1), test_levels(2), test_levels(3)};
  const std::vector<ZoneScores> scores = CapsuleClassifier(model, execution).score(descriptors, execution);
  double error = 0;
  for (std::size_t frame = 0; frame < descriptors.size(); ++frame) {
    for (std::size_t zone = 0; zone < kModelZones; ++zone) {
      double dot = 0;
      for (std::size_t bin = 0; bin < kDescriptorBins; ++bin)
        dot += descriptors[frame][bin] * descriptors[zone][bin] / 225.0;
      const double expected = 6 * std::pow(dot, 3);
      error = worse(error, std::abs(scores[frame][zone] - expected) / (1 + expected));
    }
  }
  return error;
}

/// One vector with x·z = 0.8 and |x - z|² = 0.4, and a `rho` that cancels all but 1 of a million.
double test_kernels_error(const Execution& execution) {
  constexpr double kCoefficient = 1e6;
  Descriptor vector{};
  Descriptor frame{};
  vector[7] = 15;
  frame[7] = 12;
  frame[200] = 9;
  const std::array values{0.8, 1.4 * 1.4, std::exp(-0.2), std::tanh(1.4)};
  CapsuleModel model;
  for (std::size_t zone = 0; zone < kModelZones; ++zone) {
    model.zones[zone] = {static_cast<SvmKernel>(zone), 2, 0.5, 1, kCoefficient * values[zone] - 1};
    add_test_vector(model.zones[zone], kCoefficient, vector, 1.0 / 15);
  }
  const ZoneScores scores = CapsuleClassifier(model, execution).score({&frame, 1}, execution).front();
  double error = 0;
  for (const float score : scores) error = worse(error, std::abs(score - 1));
  return error;
}

/// Returns the number of frames.
template <class Row>
std::uint64_t frames_into(BenchmarkOutput* output, const std::vector<Row>& rows) {
  if (output != nullptr) {
    for (const Row& row : rows) output->insert(output->end(), row.begin(), row.end());
  }
  return rows.size();
}

Benchmark descriptor_benchmark() {
  constexpr std::size_t kPixels = 256 * 256;
  constexpr std::size_t kPictures = 16;
  return {"Descriptors of 256 by 256 frames",
          "frames",
          "pixels",
          {64, 1024, 16384},
          [](std::uint64_t frames, const Execution& execution) -> BenchmarkJob {
            std::vector<std::uint8_t> bytes(kPictures * kPixels * 4);
            for (std::size_t pixel = 0; pixel < kPictures * kPixels; ++pixel) {
              const auto noise = random_words(2, pixel);
              for (std::size_t channel = 0; channel < 3; ++channel)
                bytes[4 * pixel + channel] =
                    static_cast<std::uint8_t>(170 - 60 * channel + noise[channel] % 48);
            }
            return [=, bytes = std::move(bytes)](BenchmarkOutput* output) {
              std::vector<CapsuleFrame> all(frames);
              for (std::size_t i = 0; i < frames; ++i)
                all[i] = {std::span(bytes).subspan(i % kPictures * kPixels * 4, kPixels * 4), 4};
              return frames_into(output, describe_frames(all, execution)) * kPixels;
            };
          }};
}

Benchmark score_benchmark(const std::string& kernel_name, SvmKernel kernel) {
  return {"Scores by the " + kernel_name + " kernel, with 40,568 vectors",
          "frames",
          "frames",
          {256, 4096, 58'467},
          [kernel](std::uint64_t frames, const Execution& execution) -> BenchmarkJob {
            constexpr std::array<std::uint64_t, kModelZones> kVectors{830, 8441, 17'481, 13'816};
            CapsuleModel model;
            std::uint64_t index = 0;
            for (std::size_t zone = 0; zone < kModelZones; ++zone) {
              model.zones[zone].kernel = kernel;
              for (std::uint64_t i = 0; i < kVectors[zone]; ++i)
                add_test_vector(model.zones[zone], i % 2 == 0 ? 1 : -1, test_levels(index++), 1.0 / 15);
            }
            std::vector<Descriptor> descriptors(frames);
            for (Descriptor& descriptor : descriptors) descriptor = test_levels(index++);
            return [execution, descriptors = std::move(descriptors),
                    classifier = CapsuleClassifier(std::move(model), execution)](BenchmarkOutput* output) {
              return frames_into(output, classifier.score(descriptors, execution));
            };
          },
          1e-3};
}

}  // namespace

SelfTests capsule_selftests() {
  return {"capsule",
          {{"capsule descriptor", 0, test_descriptor_error},
           {"capsule scores, cubic", 1e-5, test_cubic_error},
           {"capsule scores, other kernels", 1e-5, test_kernels_error}},
          {descriptor_benchmark(), score_benchmark("cubic", SvmKernel::polynomial),
           score_benchmark("RBF", SvmKernel::rbf)}};
}

}  // namespace tracta::capsule
