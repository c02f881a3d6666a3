#include "mri/pipeline/fit_step.hpp"

#include <fmt/format.h>

#include <array>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/dti/options.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

std::shared_ptr<const Mask> mask_for_scan(const Scan& scan, const RegionSource& mask, Job& job) {
  if (!is_automatic_mask(mask)) return load_mask(mask, scan.image.grid, job);
  auto brain =
      std::make_shared<const Mask>(job.timed("mask", [&] { return brain_mask(scan.dwi(), job.execution); }));
  if (count_inside(*brain) == 0) {
    throw file_error(scan.header.path, "it has no signal in which to find a brain",
                     "Check the scan, or give a mask with --mask");
  }
  return brain;
}

void fit_maps(FitStep& step, const Job& job) {
  // An earlier fit's memory is given back first.
  step.fit = {};
  step.fit = job.timed("fit", [&] { return fit_tensors(step.scan.dwi(), step.options, job.execution); });
}

void summarise_check(FitStep& step, const Execution& execution) {
  constexpr std::array kVerdicts{"right", "wrong", "unclear"};
  const GradientCheck& check = *step.check;
  auto& figures = step.summary.figures["gradient_check"];
  figures = {{"device", execution.device == "reference" ? "reference" : "cpu"},
             {"verdict", kVerdicts.at(static_cast<std::size_t>(check.verdict))},
             {"best", check.ranking[check.chosen].axes},
             {"lead", check.lead},
             {"seeds", check.seeds},
             {"fixed", step.is_mended}};
  for (const GradientVariant& variant : check.ranking)
    figures["ranking"].push_back({{"axes", variant.axes}, {"mean_length_mm", variant.mean_length_mm}});
}

void check_table(FitStep& step, TableCheck wanted, const Job& job) {
  GradientTable& table = step.scan.table;
  const GradientCheck& check = step.check.emplace(job.timed(
      "check", [&] { return check_gradients(step.fit.maps.at(Map::tensor), table.frame, job.execution); }));
  const bool is_wrong = check.verdict == GradientVerdict::wrong;
  step.is_mended = is_wrong && wanted == TableCheck::mend;
  summarise_check(step, job.execution);
  if (wanted == TableCheck::rank) return;
  if (is_wrong) {
    warn(job.execution,
         fmt::format("{}: {} {}", table.file.string(), describe(check),
                     step.is_mended ? "The results use those axes."
                                    : "Directions and fibres are wrong unless you add --fix-gradients."));
  } else if (check.chosen != check.given) {
    warn(job.execution, fmt::format("{}: {}", table.file.string(), describe(check)));
  } else {
    step.summary.lines.push_back(describe(check));
  }
  if (!step.is_mended) return;
  table.gradients = with_variant(table.gradients, check.ranking[check.chosen]);
  fit_maps(step, job);
}

void summarise_fit(FitStep& step) {
  const FitResult& fit = step.fit;
  auto& [figures, lines] = step.summary;
  const std::string_view method = kFitMethodNames.at(static_cast<std::size_t>(step.options.method));
  figures["device"] = fit.device;
  figures["fit"] = {{"device", fit.device},
                    {"method", method},
                    {"volumes_used", fit.volumes_used},
                    {"voxels_fitted", fit.voxels_fitted},
                    {"voxels_unfit", fit.voxels_unfit}};
  lines.push_back(fmt::format("Fitted {} to {} volumes by {}, on {}.", count_of(fit.voxels_fitted, "voxel"),
                              fit.volumes_used, method, fit.device));
  if (fit.voxels_unfit > 0) {
    lines.push_back(
        fmt::format("Voxels with too few usable samples, which hold 0: {}.", with_commas(fit.voxels_unfit)));
  }
}

}  // namespace

FitStep fit_scan(Scan scan, const FitSettings& settings, Job& job) {
  FitStep step{std::move(scan), settings.options};
  step.options.mask = mask_for_scan(step.scan, settings.mask, job);
  const bool checks = settings.table_check != TableCheck::skip;
  if (checks) step.options.maps.push_back(Map::tensor);
  fit_maps(step, job);
  if (checks) check_table(step, settings.table_check, job);
  summarise_fit(step);
  return step;
}

std::string describe(const GradientCheck& check) {
  const GradientVariant& best = check.ranking.front();
  const double lead_percent = 100 * (check.lead - 1);
  if (check.verdict == GradientVerdict::right) {
    return fmt::format(
        "The gradient table is right: its fibres are {:.0f}% longer than with any flip or swap.",
        lead_percent);
  }
  if (check.verdict == GradientVerdict::wrong) {
    return fmt::format(
        "The gradient table is flipped or swapped: with its axes as '{}', fibres are {:.1f} mm long rather "
        "than {:.1f} mm, and {:.0f}% longer than with any other.",
        best.axes, best.mean_length_mm, check.ranking[check.given].mean_length_mm, lead_percent);
  }
  if (check.seeds == 0)
    return "This scan cannot tell whether the gradient table is right: it has almost no anisotropy.";
  return fmt::format(
      "This scan cannot tell whether the gradient table is right: fibres are {:.1f} mm long with its axes "
      "as '{}' and {:.1f} mm as '{}'.{}",
      best.mean_length_mm, best.axes, check.ranking[1].mean_length_mm, check.ranking[1].axes,
      check.chosen == check.given
          ? ""
          : fmt::format(" As given they are only {:.1f} mm.", check.ranking[check.given].mean_length_mm));
}

}  // namespace tracta::mri
