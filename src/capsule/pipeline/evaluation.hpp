// How well a model's zones and barriers agree with a manifest's labels. Only listed frames count.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capsule/pipeline/labelled_frames.hpp"
#include "tracta/barriers.hpp"

namespace tracta::capsule {

/// Each is empty for a zone that is not there, and for the one in which the listed frames begin.
struct BarrierComparison {
  /// By the barriers that fit the labels best, so labels that go back and forth still give one.
  std::optional<std::uint64_t> labelled;
  std::optional<std::uint64_t> found;
  /// Found minus labelled. Empty too where the video has no times.
  std::optional<double> error_minutes;

  std::optional<std::int64_t> error_frames() const;
};

struct VideoEvaluation {
  std::string video;
  std::string patient;
  /// From 1, or 0 without folds.
  std::size_t fold = 0;
  PerBarrier<BarrierComparison> barriers;
};

/// Of the sizes of some errors.
struct ErrorSizes {
  double median = 0;
  double mean = 0;
  double largest = 0;
};

/// One barrier over all videos.
struct BarrierErrors {
  /// Videos in which the labels and the model both have the barrier, only the labels, and only the model.
  std::size_t compared = 0;
  std::size_t missed = 0;
  std::size_t invented = 0;
  std::optional<ErrorSizes> frames;
  std::optional<ErrorSizes> minutes;
};

struct Evaluation {
  /// Frames by their label, and then by their highest score.
  std::array<std::array<std::uint64_t, 4>, 4> confusion{};
  std::uint64_t damaged = 0;
  std::vector<VideoEvaluation> videos;
  std::string device;

  std::uint64_t frames() const;
  double accuracy() const;
  /// Empty for a zone that is neither labelled nor picked.
  std::optional<double> f1(std::size_t zone) const;
  /// The mean of the zones' F1.
  double macro_f1() const;
  BarrierErrors errors(std::size_t barrier) const;
};

Evaluation evaluate_model(const Manifest& manifest, const CapsuleClassifier& classifier,
                          const picture::FrameTiming& timing, const Execution& execution);

/// The patients are dealt to the folds in the order of their names. Each fold's videos are scored by a model
/// that is trained on the other folds.
Evaluation evaluate_folds(const Manifest& manifest, std::size_t folds, std::uint64_t frames_per_zone,
                          const picture::FrameTiming& timing, const Execution& execution);

}  // namespace tracta::capsule
