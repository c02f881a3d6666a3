#include "capsule/pipeline/evaluation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"
#include "capsule/pipeline/video_scores.hpp"

namespace tracta::capsule {
namespace {

std::optional<ErrorSizes> error_sizes(std::vector<double> errors) {
  if (errors.empty()) return std::nullopt;
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  const std::size_t count = errors.size();
  return ErrorSizes{(errors[(count - 1) / 2] + errors[count / 2]) / 2,
                    std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(count),
                    errors.back()};
}

/// The barriers are placed among the listed frames, as if no others were there.
PerBarrier<BarrierComparison> compare_barriers(const picture::Video& video,
                                               std::span<const std::uint64_t> frames,
                                               std::span<const Zone> labels, std::span<const Zone> picks) {
  const Segments by_labels = find_barriers(labels);
  const bool has_picks = std::ranges::any_of(picks, [](Zone zone) { return zone != Zone::none; });
  const Segments by_picks = has_picks ? find_barriers(picks) : Segments{};
  const auto first_pick = static_cast<std::uint64_t>(
      std::ranges::find_if(picks, [](Zone zone) { return zone != Zone::none; }) - picks.begin());
  PerBarrier<BarrierComparison> barriers;
  for (std::size_t i = 0; i < barriers.size(); ++i) {
    BarrierComparison& barrier = barriers[i];
    // Where the labels begin in a zone they do not show its barrier, and a model that begins there has none.
    if (const auto place = by_labels.barriers[i].first_frame; place && *place > 0)
      barrier.labelled = frames[*place];
    if (const auto place = by_picks.barriers[i].first_frame;
        place && (barrier.labelled || *place > first_pick))
      barrier.found = frames[*place];
    if (barrier.error_frames() && video.time(0))
      barrier.error_minutes = (*video.time(*barrier.found) - *video.time(*barrier.labelled)) / 60;
  }
  return barriers;
}

void evaluate_videos(const Manifest& manifest, const CapsuleClassifier& classifier,
                     const picture::FrameTiming& timing, std::size_t fold, const Execution& execution,
                     Evaluation& evaluation) {
  std::uint64_t total = 0;
  for (const LabelledVideo& video : manifest.videos) {
    for (const LabelledRange& range : video.ranges) total += range.frames.size();
  }
  Progress progress(execution, "Scoring", total);
  for (const LabelledVideo& labelled : manifest.videos) {
    const picture::Video video = open_labelled_video(manifest, labelled, timing, execution);
    std::vector<Share> runs;
    std::vector<Zone> labels;
    for (const LabelledRange& range : labelled.ranges) {
      runs.push_back(range.frames);
      labels.resize(labels.size() + range.frames.size(), range.zone);
    }
    std::vector<std::uint64_t> frames;
    std::vector<Zone> picks;
    const auto count = [&](std::span<const FrameResult> results) {
      for (const FrameResult& result : results) {
        const Zone pick = result.is_decoded ? best_zone(result.scores) : Zone::none;
        if (result.is_decoded) ++evaluation.confusion[zone_index(labels[frames.size()])][zone_index(pick)];
        frames.push_back(result.frame);
        picks.push_back(pick);
      }
      progress.advance(results.size());
    };
    const VideoSummary summary = stream_video(video, runs, &classifier, count, without_progress(execution));
    evaluation.damaged += summary.damaged;
    evaluation.device = summary.device;
    evaluation.videos.push_back(
        {labelled.name, labelled.patient, fold, compare_barriers(video, frames, labels, picks)});
  }
}

/// The fold of each video, from 0.
std::vector<std::size_t> deal_patients(const Manifest& manifest, std::size_t folds) {
  const std::vector<std::vector<std::size_t>> patients = videos_by_patient(manifest);
  if (patients.size() < folds) {
    throw file_error(
        manifest.path,
        fmt::format("it has {}, too few for {} folds", count_of(patients.size(), "patient"), folds),
        "Ask for fewer folds, or list more patients: a fold never splits one");
  }
  std::vector<std::size_t> fold_of(manifest.videos.size());
  for (std::size_t patient = 0; patient < patients.size(); ++patient) {
    for (const std::size_t video : patients[patient]) fold_of[video] = patient % folds;
  }
  return fold_of;
}

}  // namespace

std::optional<std::int64_t> BarrierComparison::error_frames() const {
  if (!labelled || !found) return std::nullopt;
  return static_cast<std::int64_t>(*found) - static_cast<std::int64_t>(*labelled);
}

std::uint64_t Evaluation::frames() const {
  std::uint64_t all = 0;
  for (const auto& row : confusion) all = std::accumulate(row.begin(), row.end(), all);
  return all;
}

double Evaluation::accuracy() const {
  std::uint64_t right = 0;
  for (std::size_t zone = 0; zone < confusion.size(); ++zone) right += confusion[zone][zone];
  return static_cast<double>(right) / static_cast<double>(frames());
}

std::optional<double> Evaluation::f1(std::size_t zone) const {
  std::uint64_t labelled_or_picked = 0;
  for (std::size_t other = 0; other < confusion.size(); ++other)
    labelled_or_picked += confusion[zone][other] + confusion[other][zone];
  if (labelled_or_picked == 0) return std::nullopt;
  return 2 * static_cast<double>(confusion[zone][zone]) / static_cast<double>(labelled_or_picked);
}

double Evaluation::macro_f1() const {
  double sum = 0;
  double zones = 0;
  for (std::size_t zone = 0; zone < confusion.size(); ++zone) {
    sum += f1(zone).value_or(0);
    zones += f1(zone) ? 1 : 0;
  }
  return sum / zones;
}

BarrierErrors Evaluation::errors(std::size_t barrier) const {
  BarrierErrors errors;
  std::vector<double> in_frames;
  std::vector<double> in_minutes;
  for (const VideoEvaluation& video : videos) {
    const BarrierComparison& each = video.barriers[barrier];
    if (const auto error = each.error_frames()) in_frames.push_back(static_cast<double>(*error));
    if (each.error_minutes) in_minutes.push_back(*each.error_minutes);
    errors.missed += each.labelled && !each.found ? 1 : 0;
    errors.invented += each.found && !each.labelled ? 1 : 0;
  }
  errors.compared = in_frames.size();
  errors.frames = error_sizes(in_frames);
  errors.minutes = error_sizes(in_minutes);
  return errors;
}

Evaluation evaluate_model(const Manifest& manifest, const CapsuleClassifier& classifier,
                          const picture::FrameTiming& timing, const Execution& execution) {
  check_videos_exist(manifest);
  Evaluation evaluation;
  evaluate_videos(manifest, classifier, timing, 0, execution, evaluation);
  if (evaluation.frames() == 0)
    throw file_error(manifest.path, "every frame that it lists is damaged",
                     "Check its videos with `tracta info`");
  return evaluation;
}

Evaluation evaluate_folds(const Manifest& manifest, std::size_t folds, std::uint64_t frames_per_zone,
                          const picture::FrameTiming& timing, const Execution& execution) {
  if (folds < 2) throw UsageError("there must be at least 2 folds.");
  check_videos_exist(manifest);
  const std::vector<std::size_t> fold_of = deal_patients(manifest, folds);
  if (std::ranges::count(manifest.videos, "", &LabelledVideo::patient) == std::ssize(manifest.videos)) {
    warn(execution, fmt::format("{}: it names no patients, so two videos of one patient may fall in "
                                "different folds and flatter the result. Add a column named patient.",
                                manifest.path.string()));
  }
  // Each video is opened once a fold.
  std::set<std::string, std::less<>> warned;
  Execution each = execution;
  each.on_warning = [&](std::string_view message) {
    if (warned.emplace(message).second) warn(execution, message);
  };
  Evaluation evaluation;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Manifest held_out{manifest.path};
    Manifest rest{manifest.path};
    for (std::size_t video = 0; video < fold_of.size(); ++video)
      (fold_of[video] == fold ? held_out : rest).videos.push_back(manifest.videos[video]);
    Execution training = each;
    training.on_warning = [&](std::string_view message) {
      warn(execution, fmt::format("fold {}: {}", fold + 1, message));
    };
    const CapsuleClassifier classifier(
        train_capsule_model(sample_frames(rest, frames_per_zone, each).samples, training), each);
    evaluate_videos(held_out, classifier, timing, fold + 1, each, evaluation);
  }
  return evaluation;
}

}  // namespace tracta::capsule
