#include "mri/pipeline/clean_pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/report/scan_findings.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

/// What is learnt from a scan before it is changed.
struct FirstLook {
  /// On its grid.
  std::shared_ptr<const Mask> brain;
  std::optional<GradientCheck> check;
  std::optional<Check> noise;
  /// Direction colour, for the report.
  Backdrop colours;
  Summary summary;
};

bool can_fit(const Scan& scan) { return !why_undetermined(scan.table.gradients, INFINITY); }

/// A table is turned with the head, which would spoil one that is flipped, so it is mended first.
FirstLook look_at(Scan& scan, const CleanSettings& settings, Job& job) {
  const PerStep<bool>& wanted = settings.steps.is_wanted;
  const bool has_verdict = !settings.steps.is_only,
             turns = wanted.of(CleanStep::distortion) || wanted.of(CleanStep::motion);
  FirstLook look;
  if (!has_verdict && !turns && !wanted.of(CleanStep::bias)) return look;
  if (can_fit(scan) && (has_verdict || (turns && settings.table_check != TableCheck::skip))) {
    const FitStep step = fit_scan(scan, {{.maps = {Map::rgb}}, settings.mask, settings.table_check}, job);
    scan.table = step.scan.table;
    look = {step.options.mask, step.check};
    if (has_verdict) look.colours = direction_colours(step.fit.maps.at(Map::rgb));
    if (step.check) look.summary.figures["gradient_check"] = step.summary.figures["gradient_check"];
  } else {
    look.brain = mask_for_scan(scan, settings.mask, job);
  }
  if (!is_automatic_mask(settings.mask))
    look.brain = std::make_shared<const Mask>(mask_on_grid(look.brain, scan.image.grid));
  if (has_verdict)
    look.noise = job.timed("quality", [&] {
      return noise_finding(signal_to_noise(scan.dwi(), *look.brain, Host(job.execution)));
    });
  return look;
}

Summary summary_of(const Cleaned& cleaned, const StepChoice& choice, const Execution& execution) {
  Summary summary;
  for (std::size_t step = 0; step < kCleanStepNames.size(); ++step) {
    const auto& [has_run, account] = cleaned.steps[step];
    summary.figures["steps"][kCleanStepNames[step]] = {{"ran", has_run},
                                                       {has_run ? "account" : "reason", account}};
    if (!choice.is_wanted[step]) continue;
    if (!has_run && choice.is_only) {
      warn(execution, fmt::format("left out {}. {}", kCleanStepNames[step], account));
    } else {
      summary.lines.push_back(has_run ? account
                                      : fmt::format("Left out {}. {}", kCleanStepNames[step], account));
    }
  }
  return summary;
}

Verdict judge_cleaned(const Cleaned& cleaned, FirstLook look, const CleanSettings& settings,
                      const std::function<Provenance()>& provenance, Job& job) {
  FitStep step{cleaned.scan,
               {.max_b = b_limit(cleaned.scan.table.gradients, 0),
                .maps = {Map::fa, Map::md, Map::rgb},
                .mask = cleaned.mask}};
  step.fit = job.timed("fit", [&] { return fit_tensors(step.scan.dwi(), step.options, job.execution); });
  step.check = std::move(look.check);
  const QualityChecks checks(step, is_automatic_mask(settings.mask),
                             {cleaned.motion ? &*cleaned.motion : nullptr, std::move(look.noise)}, job);
  const std::vector sections{
      checks.gradients,
      cleaning_section(cleaned.steps, cleaned.changes, {look.colours, step.fit.maps.at(Map::rgb)},
                       *cleaned.mask, cleaned.agreement),
      checks.motion,
      checks.maps,
      checks.tissue,
      checks.volumes,
      methods_section(cleaned.steps)};
  const std::string device = fmt::format("{}, with {}", device_name(Host(job.execution).backend),
                                         count_of(thread_count(job.execution), "thread"));
  return give_verdict(cleaned.scan.header.path.filename(), checks, sections, device, provenance, job);
}

}  // namespace

std::string motion_table(const MotionRecord& record, std::span<const Gradient> gradients) {
  std::string text =
      "volume,b,displacement_mm,outlier_slices,head_motion_mm,shift_x_mm,shift_y_mm,shift_z_mm,turn_x_deg,"
      "turn_y_deg,turn_z_deg,eddy_shift_mm,eddy_x,eddy_y,eddy_z\n";
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    text += fmt::format("{},{:.10g},", volume, gradients[volume].b);
    if (const std::optional<VolumeMotion>& motion = record.volumes[volume]) {
      text += fmt::format("{:.4f},{},{:.4f},{:.4f},{:.4f},{:.4f},{:.6f}\n", motion->displacement,
                          count_outliers(record.slices[volume]), motion->head_motion,
                          fmt::join(motion->shift, ","),
                          fmt::join(180 / std::numbers::pi * rotation_vector(motion->pose.rigid.linear), ","),
                          motion->eddy_shift, fmt::join(motion->pose.eddy, ","));
    } else {
      text += ",,,,,,,,,,,,\n";
    }
  }
  return text;
}

CleanPipeline::CleanPipeline(CleanSettings settings, std::optional<Path> folder, std::string suffix, Job& job)
    : settings_(std::move(settings)), folder_(std::move(folder)), suffix_(std::move(suffix)), job_(job) {
  // Every voxel is cleaned whatever the mask, which only says where the brain is.
  if (!settings_.mask.image && lower_case(settings_.mask.text) == "none") settings_.mask = {"auto"};
  if (!folder_) return;
  job.outputs->hold_folder(*folder_);
  refuse_other_kind(*folder_, ResultKind::cleaned_scan);
  job.outputs->claim_folder(*folder_);
  scan_files_.emplace(*job.outputs, *folder_ / ("dwi." + suffix_), SideFiles::always);
  if (!settings_.steps.is_only) verdict_files_.emplace(*job.outputs, *folder_);
}

CleanResult CleanPipeline::run(Scan scan, std::optional<Scan> reversed,
                               const std::function<Provenance()>& provenance) {
  const bool has_verdict = !settings_.steps.is_only,
             undistorts = settings_.steps.is_wanted.of(CleanStep::distortion);
  if (reversed && !undistorts)
    throw UsageError("--reverse serves the step distortion, which is not among those chosen.");
  if (has_verdict || shells_of(scan.table.gradients).empty())
    check_gradient_table(scan.table, INFINITY, job_.execution);
  apply_encoding_settings(scan, reversed, settings_);
  Polarities polarities;
  if (undistorts && !has_had(scan, CleanStep::distortion))
    polarities = settle_polarities(scan, std::move(reversed), settings_, job_);

  refuse_too_many_volumes(scan, polarities.reversed);

  FirstLook look = look_at(scan, settings_, job_);
  if (polarities.reversed && can_fit(*polarities.reversed) && settings_.table_check != TableCheck::skip)
    polarities.reversed->table = fit_scan(*polarities.reversed, {}, job_).scan.table;
  CleanResult result{
      run_cleaning(std::move(scan), std::move(polarities), settings_, look.brain, job_), {}, look.summary};
  result.summary.add(summary_of(result.cleaned, settings_.steps, job_.execution));
  if (folder_) result.summary.add(write(result.cleaned));
  if (!has_verdict) return result;

  const Verdict& verdict =
      result.verdict.emplace(judge_cleaned(result.cleaned, std::move(look), settings_, provenance, job_));
  result.summary.add(verdict.summary);
  if (verdict_files_) result.summary.add(verdict_files_->write(verdict));
  return result;
}

Summary CleanPipeline::write(const Cleaned& cleaned) {
  const Summary summary = scan_files_->write(cleaned.scan, job_);
  job_.timed("write", [&] {
    const auto write_as = [&](std::string_view name, const std::optional<Image>& image) {
      if (!image) return;
      write_image(job_.outputs->create(*folder_ / fmt::format("{}.{}", name, suffix_)), *image,
                  job_.execution, VolumeKind::unspecified, cleaned.scan.header.space);
    };
    write_as("noise", cleaned.noise);
    write_as("field_hz", cleaned.field_hz);
    write_as("bias", cleaned.bias);
    if (!cleaned.motion) return;
    write_as("mask", to_image(*cleaned.mask));
    job_.outputs->create(*folder_ / "motion.csv")
        .write(motion_table(*cleaned.motion, cleaned.scan.table.gradients));
  });
  return summary;
}

}  // namespace tracta::mri
