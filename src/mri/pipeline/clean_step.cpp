#include "mri/pipeline/clean_step.hpp"

#include <fmt/format.h>

#include "base/core/text.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/report/scan_findings.hpp"

namespace tracta::mri {
namespace {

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

}  // namespace

Section CleanedScan::section(const FitResult& fit) const {
  return cleaning_section(cleaned.steps, cleaned.changes, {look.colours, fit.maps.at(Map::rgb)},
                          *cleaned.mask, cleaned.agreement);
}

CleanedScan clean_scan(Scan scan, std::optional<Scan> reversed, const CleanSettings& settings, Job& job) {
  const bool has_verdict = !settings.steps.is_only,
             undistorts = settings.steps.is_wanted.of(CleanStep::distortion);
  if (reversed && !undistorts)
    throw UsageError("--reverse serves the step distortion, which is not among those chosen.");
  if (has_verdict || shells_of(scan.table.gradients).empty())
    check_gradient_table(scan.table, INFINITY, job.execution);
  apply_encoding_settings(scan, reversed, settings);
  Polarities polarities;
  if (undistorts && !has_had(scan, CleanStep::distortion))
    polarities = settle_polarities(scan, std::move(reversed), settings, job);

  refuse_too_many_volumes(scan, polarities.reversed);

  FirstLook look = look_at(scan, settings, job);
  if (polarities.reversed && can_fit(*polarities.reversed) && settings.table_check != TableCheck::skip)
    polarities.reversed->table = fit_scan(*polarities.reversed, {}, job).scan.table;
  CleanedScan step{run_cleaning(std::move(scan), std::move(polarities), settings, look.brain, job), look,
                   look.summary};
  step.summary.add(summary_of(step.cleaned, settings.steps, job.execution));
  return step;
}

}  // namespace tracta::mri
