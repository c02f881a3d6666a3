#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "capsule/io/exam.hpp"

namespace tracta::viewer {

using Corrections = PerBarrier<std::optional<Correction>>;

/// An exam's folder, open for correction. Only `exam` may be used during a `save`.
class Review {
 public:
  /// Whether the folder has a result to open.
  static bool exists_in(const Path& folder);

  /// Refuses a result of another video.
  Review(picture::Video video, Path folder, const Execution& execution);

  const capsule::Exam& exam() const { return exam_; }
  /// As last saved.
  const Segments& segments() const { return segments_; }
  Segments with(const Corrections& corrections) const;

  /// Replaces all the folder's files, and refuses where another program has changed them since they were
  /// read. A file that had been edited before that is first copied. Returns the names of such copies.
  std::vector<std::string> save(const Corrections& corrections);

 private:
  /// Of frames.csv and segments.json.
  using Checksums = std::array<std::uint32_t, 2>;

  Checksums checksums_on_disk() const;
  Checksums checksums_as_written() const;

  picture::Video video_;
  Path folder_;
  Checksums seen_;
  capsule::Exam exam_;
  Segments segments_;
};

}  // namespace tracta::viewer
