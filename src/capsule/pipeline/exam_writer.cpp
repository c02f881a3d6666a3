#include "capsule/pipeline/exam_writer.hpp"

#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/pipeline/exam_folder.hpp"

namespace tracta::capsule {

void claim_exam_folder(Outputs& outputs, const Path& folder) {
  outputs.hold_folder(folder);
  refuse_other_kind(folder, ResultKind::exam);
  outputs.claim_folder(folder);
}

struct ExamWriter::State {
  const Outputs& outputs;
  picture::Video video;
  BarrierOptions options;
  Share frames;
  Exam exam;
  /// A whole run has the first, and a shard the other two.
  std::optional<ExamFiles> files;
  OutputFile* shard_frames = nullptr;
  OutputFile* shard_source = nullptr;
};

ExamWriter::ExamWriter(Outputs& outputs, const Path& folder, const picture::Video& video, ExamJob job)
    : state_(
          std::make_unique<State>(State{outputs, video, job.options, share_of(job.shard, video.frames())})) {
  if (job.shard.count == 1) {
    check_barrier_options(job.options, video.frames());
    claim_exam_folder(outputs, folder);
    state_->files.emplace(outputs, folder);
  } else {
    if (job.options != BarrierOptions{}) {
      throw UsageError("a shard has no barriers to confine or correct. Do that when the shards are joined.");
    }
    outputs.hold_folder(folder);
    if (std::error_code missing; std::filesystem::exists(folder / kSegmentsFile, missing)) {
      throw file_error(folder, "it holds the result of a whole exam", "Give each shard a folder of its own");
    }
    claim_exam_folder(outputs, folder);
    state_->shard_frames = &outputs.create(folder / kFramesFile);
    state_->shard_source = &outputs.create(folder / kSourceFile);
  }
  const Share frames = state_->frames;
  Exam& exam = state_->exam;
  exam.source = {video_name(video), std::move(job.model), video.frames(), frames.first};
  exam.source->model_checksum = job.model_checksum;
  if (!state_->files) add_video_fingerprint(video, *exam.source);
  exam.source->colours.reserve(frames.size());
  exam.table.first_frame = frames.first;
  exam.table.reserve(frames.size());
}

ExamWriter::~ExamWriter() = default;

Share ExamWriter::frames() const { return state_->frames; }

const Exam& ExamWriter::exam() const { return state_->exam; }

void ExamWriter::add(std::span<const FrameResult> results) {
  Exam& exam = state_->exam;
  for (const FrameResult& result : results) {
    const ZoneScores& scores = result.is_decoded ? result.scores : kUnscored;
    exam.table.add(best_zone(scores), scores, to_microsecond(state_->video.time(result.frame).value_or(NAN)));
    exam.source->colours.push_back(result.colour);
  }
}

std::optional<Segments> ExamWriter::finish(std::span<const std::string> warnings,
                                           const Execution& execution) {
  throw_if_cancelled(execution);
  Exam& exam = state_->exam;
  if (exam.table.size() != state_->frames.size()) throw std::logic_error("an exam lacks some of its frames");
  for (const std::string& warning : warnings)
    exam.source->warnings.push_back(state_->outputs.without_folders(warning));
  if (!state_->files) {
    write_frames_csv(exam.table, nullptr,
                     [&](std::string_view piece) { state_->shard_frames->write(piece); });
    state_->shard_source->write(source_json(*exam.source));
    return std::nullopt;
  }
  Segments segments = find_barriers(exam.table.zones, exam.table.times, state_->options);
  if (segments.unscored_frames == segments.frames) {
    throw damaged_file_error(state_->video.path(), "none of its frames can be decoded");
  }
  state_->files->write(exam, segments, &state_->video);
  return segments;
}

}  // namespace tracta::capsule
