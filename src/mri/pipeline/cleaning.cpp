#include "mri/pipeline/cleaning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "base/core/text.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/pipeline/step_pictures.hpp"
#include "mri/preprocess/bias_field.hpp"
#include "mri/preprocess/correction.hpp"
#include "mri/preprocess/denoise.hpp"
#include "mri/preprocess/distortion.hpp"
#include "mri/preprocess/motion.hpp"
#include "mri/preprocess/noise_map.hpp"
#include "mri/preprocess/unring.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

constexpr const char* kCleaningKey = "TractaCleaning";

bool is_whole_series(const Scan& scan) {
  return std::ranges::max(scan.table.gradients, {}, &Gradient::b).b > kMaxUnweightedB;
}

/// Of a reversed series without weighting, only the first volume is needed.
std::size_t joined_volumes(const std::optional<Scan>& reversed) {
  return !reversed ? 0 : is_whole_series(*reversed) ? reversed->image.volumes : 1;
}

Series joined(const Scan& scan, const std::optional<Scan>& reversed, const Host& host) {
  const std::size_t own = scan.image.volumes, more = joined_volumes(reversed);
  Series series{{scan.image.grid, own + more}, scan.table.gradients, scan.acquisition};
  for (std::size_t volume = 0; volume < more; ++volume) {
    series.gradients.push_back(reversed->table.gradients[volume]);
    series.acquisition.phase_encodings.push_back(reversed->acquisition.phase_encodings[volume]);
  }
  std::atomic<std::size_t> replaced = 0;
  host.for_each(own + more, [&](std::size_t volume, unsigned) {
    replaced += copy_volume(volume < own ? scan.image : reversed->image, volume < own ? volume : volume - own,
                            series.volumes()[volume]);
  });
  if (replaced > 0)
    warn(host.execution, fmt::format("{}: took {} that had no finite value as 0.", scan.header.path.string(),
                                     count_of(replaced, "sample")));
  return series;
}

/// The volumes of each phase encoding. They show the head in one shape.
std::vector<std::vector<std::size_t>> volumes_by_encoding(const Series& series) {
  const std::vector<PhaseEncoding>& encodings = series.acquisition.phase_encodings;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t volume = 0; volume < series.gradients.size(); ++volume) {
    const auto group = std::ranges::find_if(groups, [&](const std::vector<std::size_t>& members) {
      return encodings.empty() || (encodings[members[0]].axis == encodings[volume].axis &&
                                   encodings[members[0]].sign == encodings[volume].sign);
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(volume);
  }
  return groups;
}

class Cleaner {
 public:
  Cleaner(Scan scan, Polarities polarities, const CleanSettings& settings, std::shared_ptr<const Mask> brain,
          Job& job)
      : settings_(settings),
        job_(job),
        host_(job.execution),
        brain_(std::move(brain)),
        polarities_(std::move(polarities)),
        series_(job.timed("read", [&] { return joined(scan, polarities_.reversed, host_); })),
        kept_volumes_(polarities_.reversed && is_whole_series(*polarities_.reversed)
                          ? series_.gradients.size()
                          : scan.image.volumes),
        pictures_(series_, !settings.steps.is_only),
        cleaned_{std::move(scan)} {
    cleaned_.scan.image.samples.reset();
    cleaned_.scan.header.image.samples.reset();
    polarities_.reversed.reset();
  }

  Cleaned run() {
    run_step(CleanStep::denoise, &Cleaner::remove_noise);
    run_step(CleanStep::unring, &Cleaner::remove_ringing);
    run_step(CleanStep::distortion, &Cleaner::find_distortion);
    run_step(CleanStep::motion, &Cleaner::find_motion);
    if (displacements_) undo_both();
    run_step(CleanStep::bias, &Cleaner::remove_bias);
    describe_scan();
    cleaned_.changes = std::move(pictures_.changes);
    return std::move(cleaned_);
  }

 private:
  static StepOutcome left_out(std::string reason) { return {false, std::move(reason)}; }

  void run_step(CleanStep step, StepOutcome (Cleaner::*work)()) {
    const std::string_view name = kCleanStepNames[static_cast<std::size_t>(step)];
    StepOutcome& outcome = cleaned_.steps.of(step);
    outcome = !settings_.steps.is_wanted.of(step) ? left_out("It was not asked for.")
              : had(step) ? left_out("The scan has had it already, as its sidecar says.")
                          : job_.timed(name, [&] { return (this->*work)(); });
    if (outcome.has_run && step != CleanStep::distortion && step != CleanStep::motion) pictures_.after(step);
  }

  bool had(CleanStep step) const { return has_had(cleaned_.scan, step); }

  bool was_resampled() const { return had(CleanStep::distortion) || had(CleanStep::motion); }

  StepOutcome remove_noise() {
    if (was_resampled()) return left_out("The scan has been resampled, which mixes the noise of its voxels.");
    const std::size_t shown = shells_of(series_.gradients).back().volumes.front();
    pictures_.before(CleanStep::denoise, shown);
    StepOutcome outcome = left_out("Noise is told from signal only in a shell of eight volumes or more.");
    for (const std::vector<std::size_t>& members : volumes_by_encoding(series_)) {
      std::vector<Gradient> gradients;
      gradients.reserve(members.size());
      for (const std::size_t volume : members) gradients.push_back(series_.gradients[volume]);
      if (!shows_noise(gradients)) continue;
      const Volumes volumes = series_.volumes(members);
      const std::vector<float> noise = noise_map(volumes, gradients, host_);
      denoise(volumes, noise, host_);
      if (outcome.has_run) continue;
      cleaned_.noise = image_of(series_.grid(), noise);
      outcome = {true, fmt::format("Removed noise in patches of {} voxels.",
                                   fmt::join(patch_size(volumes.size, members.size()), " x "))};
    }
    return outcome;
  }

  StepOutcome remove_ringing() {
    if (series_.acquisition.is_interpolated || was_resampled())
      return left_out(
          fmt::format("The {}, so its ringing no longer keeps step with its voxels.",
                      was_resampled() ? "scan has been resampled" : "scanner has interpolated the scan"));
    const std::size_t slice_axis = series_.acquisition.slice_axis;
    const auto [shortest, longest] =
        std::minmax({series_.grid().size[(slice_axis + 1) % 3], series_.grid().size[(slice_axis + 2) % 3]});
    if (shortest < kLeastUnringSide || longest > kMostUnringSide)
      return left_out(fmt::format("It takes slices of {} to {} voxels a side.", kLeastUnringSide,
                                  with_commas(kMostUnringSide)));
    pictures_.before(CleanStep::unring, reference_volume(series_.gradients));
    unring(series_.volumes(), slice_axis, host_);
    return {true, fmt::format("Removed ringing in the slices across axis {}.", "ijk"[slice_axis])};
  }

  StepOutcome find_distortion() {
    if (!polarities_.why_not.empty()) return left_out(polarities_.why_not);
    const std::size_t opposite =
        opposite_volume(series_.gradients, series_.acquisition.phase_encodings).value();
    Displacements& displacements = displacements_.emplace(series_, *brain_);
    cleaned_.agreement = estimate_distortion(series_, opposite, *brain_, displacements, host_);
    pictures_.before(CleanStep::distortion, displacements.reference);
    pictures_.before(CleanStep::distortion, opposite);
    const std::size_t own = cleaned_.scan.image.volumes;
    series_.keep_first(kept_volumes_);
    displacements.poses.resize(kept_volumes_);
    if (polarities_.knows_field) cleaned_.field_hz = image_of(series_.grid(), displacements.field.hertz);
    return {
        true,
        fmt::format("Undid the distortion along axis {}.{}{}", "ijk"[displacements.encodings[0].axis],
                    kept_volumes_ > own ? fmt::format(" The {} of the reversed series follow the scan's own.",
                                                      count_of(kept_volumes_ - own, "volume"))
                    : opposite >= own
                        ? " Of the reversed series, which counts as b=0, it took the first volume only."
                        : "",
                    polarities_.knows_field ? ""
                                            : " The field is not written, since that takes the sign of the "
                                              "phase encoding and the readout time.")};
  }

  StepOutcome find_motion() {
    if (const auto cause = why_motion_is_hidden(series_.samples.image, *brain_))
      return left_out(fmt::format("The scan does not allow it: {}.", *cause));
    if (!displacements_ && volumes_by_encoding(series_).size() > 1)
      return left_out(
          "The volumes differ in their phase encoding, so without the distortion step they cannot be "
          "aligned.");
    Displacements& displacements =
        displacements_ ? *displacements_ : displacements_.emplace(series_, *brain_);
    SliceTable slices = find_motion_and_outliers(series_, *brain_, displacements, host_);
    const MotionRecord& record =
        cleaned_.motion.emplace(record_of(displacements, series_.gradients, std::move(slices)));
    const auto displacement = [](const std::optional<VolumeMotion>& motion) {
      return motion ? motion->displacement : 0;
    };
    const auto furthest = std::ranges::max_element(record.volumes, {}, displacement);
    pictures_.before(CleanStep::motion, furthest - record.volumes.begin());
    const std::size_t outliers = std::transform_reduce(record.slices.begin(), record.slices.end(),
                                                       std::size_t{0}, std::plus(), count_outliers);
    return {
        true,
        fmt::format(
            "Corrected motion and eddy currents of up to {:.2g} mm, with the phase axis {} as {}, and {}.",
            displacement(*furthest), series_.acquisition.phase_encodings.empty() ? "found" : "given",
            "ijk"[displacements.encodings[0].axis], count_of(outliers, "outlier slice"))};
  }

  void undo_both() {
    job_.timed("resample", [&] { undo_displacements(series_, *displacements_, host_); });
    displacements_.reset();
    if (is_automatic_mask(settings_.mask)) {
      auto found = std::make_shared<const Mask>(
          job_.timed("mask", [&] { return brain_mask(series_.dwi(), host_.execution); }));
      if (count_inside(*found) > 0) brain_ = std::move(found);
    }
    pictures_.after(CleanStep::distortion);
    pictures_.after(CleanStep::motion);
  }

  StepOutcome remove_bias() {
    const Shell lowest = shells_of(series_.gradients).front();
    if (lowest.b > 0) return left_out("The scan has no unweighted volume.");
    std::vector<float> field =
        bias_field(mean_volume(series_.volumes(lowest.volumes), host_), *brain_, host_);
    if (field.empty())
      return left_out(
          "The scan holds too small or thin a part of the brain to tell the bias from the anatomy.");
    pictures_.before(CleanStep::bias, reference_volume(series_.gradients));
    cleaned_.bias = image_of(series_.grid(), field);
    const auto [least, most] = std::ranges::minmax(field);
    for (float& factor : field) factor = 1 / factor;
    multiply_volumes(series_.volumes(), field, host_);
    return {true, fmt::format("Divided by a bias field of {:.2f} to {:.2f}.", least, most)};
  }

  void describe_scan() {
    Scan& scan = cleaned_.scan;
    Sidecar done = Sidecar::array();
    for (std::size_t step = 0; step < kCleanStepNames.size(); ++step) {
      if (cleaned_.steps[step].has_run || had(static_cast<CleanStep>(step)))
        done.push_back(kCleanStepNames[step]);
    }
    scan.sidecar[kCleaningKey] = done;
    scan.image = series_.samples.image;
    scan.table.gradients = series_.gradients;
    scan.table.vector_lengths.clear();
    scan.acquisition = series_.acquisition;
    cleaned_.mask = brain_;
    if (!cleaned_.steps.of(CleanStep::distortion).has_run) return;
    // Without a direction, no other program will undistort it again.
    scan.sidecar["DistortionCorrected"] = true;
    for (PhaseEncoding& encoding : scan.acquisition.phase_encodings) encoding = {encoding.axis};
  }

  const CleanSettings& settings_;
  Job& job_;
  Host host_;
  std::shared_ptr<const Mask> brain_;
  Polarities polarities_;
  Series series_;
  std::size_t kept_volumes_;
  StepPictures pictures_;
  Cleaned cleaned_;
  std::optional<Displacements> displacements_;
};

}  // namespace

void refuse_too_many_volumes(const Scan& scan, const std::optional<Scan>& reversed) {
  const std::size_t count = scan.image.volumes + joined_volumes(reversed);
  if (count > kMostCleanedVolumes) {
    throw file_error(scan.header.path,
                     fmt::format("it comes to {} volumes, past the limit of {} for cleaning",
                                 with_commas(count), with_commas(kMostCleanedVolumes)),
                     "Clean each series by itself");
  }
}

bool has_had(const Scan& scan, CleanStep step) {
  const Sidecar steps = scan.sidecar.value(kCleaningKey, Sidecar::array());
  return std::count(steps.begin(), steps.end(), Sidecar(kCleanStepNames[static_cast<std::size_t>(step)])) > 0;
}

Cleaned run_cleaning(Scan scan, Polarities polarities, const CleanSettings& settings,
                     std::shared_ptr<const Mask> brain, Job& job) {
  return Cleaner(std::move(scan), std::move(polarities), settings, std::move(brain), job).run();
}

}  // namespace tracta::mri
