// The folder that `capsule segment` writes, from a video's scores as they arrive:
//
//   ExamWriter writer(outputs, folder, video, {.model = "model.tcm", .shard = shard, .options = options});
//   score_video(video, writer.frames(), classifier, [&](auto batch) { writer.add(batch); }, execution);
//   const std::optional<Segments> segments = writer.finish(warnings, execution);
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/core/outputs.hpp"
#include "capsule/io/exam.hpp"
#include "capsule/pipeline/video_scores.hpp"

namespace tracta::capsule {

/// For a new run of an exam or a shard. Refuses a folder that holds a scan's maps.
void claim_exam_folder(Outputs& outputs, const Path& folder);

struct ExamJob {
  /// The file's name, without its folder.
  std::string model;
  std::uint32_t model_checksum = 0;
  Shard shard;
  BarrierOptions options;
};

class ExamWriter {
 public:
  /// Claims the folder, creates the files and checks the options, so make it before the long work. A whole
  /// run gets frames.csv, segments.json, report.html and source.json; a shard only the first and the last,
  /// and takes no options.
  ExamWriter(Outputs& outputs, const Path& folder, const picture::Video& video, ExamJob job);
  ~ExamWriter();

  /// Those to score: the shard's.
  Share frames() const;
  /// Takes every one of `frames()`, in order.
  void add(std::span<const FrameResult> results);
  /// Writes the files, which the caller then commits. Empty for a shard. The report shows `warnings`.
  std::optional<Segments> finish(std::span<const std::string> warnings, const Execution& execution);
  const Exam& exam() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tracta::capsule
