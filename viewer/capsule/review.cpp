#include "viewer/capsule/review.hpp"

#include "base/core/checksum.hpp"
#include "base/io/byte_order.hpp"
#include "base/io/byte_source.hpp"
#include "capsule/pipeline/exam_folder.hpp"

namespace tracta::viewer {
namespace {

constexpr std::array kCheckedFiles{capsule::kFramesFile, capsule::kSegmentsFile};

}  // namespace

bool Review::exists_in(const Path& folder) {
  std::error_code missing;
  const bool has_segments = exists(folder / capsule::kSegmentsFile, missing);
  if (!has_segments && exists(folder / capsule::kFramesFile, missing)) {
    throw file_error(folder, "it has scores but no segments.json, as a shard does",
                     "Make a whole result with `tracta capsule barriers SHARD... -o DIR`");
  }
  return has_segments;
}

Review::Review(picture::Video video, Path folder, const Execution& execution)
    : video_(std::move(video)),
      folder_(std::move(folder)),
      seen_(checksums_on_disk()),
      exam_(capsule::read_exam({&folder_, 1}, execution)),
      segments_(capsule::read_saved_segments(folder_, exam_, execution)) {
  capsule::check_exam_is_of(video_, exam_, segments_, folder_);
}

Segments Review::with(const Corrections& corrections) const {
  return find_barriers(exam_.table.zones, exam_.table.times, {segments_.options.ranges, corrections});
}

Review::Checksums Review::checksums_on_disk() const {
  Checksums sums{};
  for (std::size_t file = 0; file < sums.size(); ++file) {
    read_pieces(folder_ / kCheckedFiles[file],
                [&](std::string_view piece) { sums[file] = crc32_of(as_byte_span(piece), sums[file]); });
  }
  return sums;
}

Review::Checksums Review::checksums_as_written() const {
  Checksums sums{0, crc32_of(as_byte_span(segments_json(segments_)))};
  capsule::write_frames_csv(exam_.table, &segments_, [&](std::string_view piece) {
    sums[0] = crc32_of(as_byte_span(piece), sums[0]);
  });
  return sums;
}

std::vector<std::string> Review::save(const Corrections& corrections) {
  const Segments corrected = with(corrections);
  Outputs outputs(true);
  const Checksums ours = checksums_as_written();
  std::vector<std::string> copies;
  for (std::size_t file = 0; file < ours.size(); ++file) {
    if (seen_[file] == ours[file]) continue;
    copies.push_back(capsule::keep_copy_of(folder_ / kCheckedFiles[file], outputs).filename().string());
  }
  capsule::ExamFiles(outputs, folder_).write(exam_, corrected, &video_);
  if (checksums_on_disk() != seen_) {
    throw file_error(folder_, "another program has changed it since the viewer read it, so nothing was saved",
                     "Note your corrections, and start the viewer again");
  }
  outputs.commit();
  segments_ = corrected;
  seen_ = checksums_as_written();
  return copies;
}

}  // namespace tracta::viewer
