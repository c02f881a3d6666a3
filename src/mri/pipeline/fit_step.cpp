#include "mri/pipeline/fit_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "mri/dti/design.hpp"
#include "mri/dti/options.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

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
             {"given_is_beaten", check.given_is_beaten},
             {"seeds", check.seeds},
             {"fixed", step.is_mended}};
  for (const GradientVariant& variant : check.ranking)
    figures["ranking"].push_back({{"axes", variant.axes}, {"mean_length_mm", variant.mean_length_mm}});
}

/// The others are the same whichever way the table's axes lie.
bool holds_directions(Map map) {
  return map == Map::tensor || map == Map::v1 || map == Map::v2 || map == Map::v3 || map == Map::rgb;
}

GradientCheck check_table(const FitStep& step, const FitSettings& settings, const Execution& execution) {
  const CheckDepth depth = settings.table_check == TableCheck::rank ? CheckDepth::full : CheckDepth::quick;
  const Mat3& frame = step.scan.table.frame;
  GradientCheck check = check_gradients(step.fit.maps.at(Map::tensor), frame, execution, depth);
  if (check.verdict != GradientVerdict::unclear || is_automatic_mask(settings.mask)) return check;
  // A small region cannot tell, and the noise around a head can hide what the brain would show.
  const Execution on_cpu{.device = "cpu", .threads = execution.threads, .cancel = execution.cancel};
  const FitOptions options{.method = step.options.method,
                           .max_b = step.options.max_b,
                           .mask = std::make_shared<const Mask>(brain_mask(step.scan.dwi(), on_cpu))};
  if (count_inside(*options.mask) == step.fit.voxels_fitted + step.fit.voxels_unfit) return check;
  const FitResult brain = fit_tensors(step.scan.dwi(), options, on_cpu);
  GradientCheck of_brain = check_gradients(brain.maps.at(Map::tensor), frame, execution, depth);
  return of_brain.verdict != GradientVerdict::unclear || of_brain.given_is_beaten ? of_brain : check;
}

void mend_table(FitStep& step, const Job& job) {
  refuse_unmendable_table(step);
  const GradientCheck& check = *step.check;
  if (check.verdict != GradientVerdict::wrong) return step.summary.lines.push_back(describe(check));
  GradientTable& table = step.scan.table;
  warn(job.execution,
       fmt::format("{}: {} The results use those axes.", table.file.string(), describe(check)));
  table.gradients = with_variant(table.gradients, check.ranking[check.chosen]);
  step.is_mended = true;
}

/// Such as "0, 1000".
std::string listed(std::span<const double> b_values) {
  constexpr std::size_t kMostListed = 6;
  if (b_values.size() > kMostListed) return fmt::format("{} to {}", b_values.front(), b_values.back());
  return fmt::to_string(fmt::join(b_values, ", "));
}

void summarise_fit(FitStep& step) {
  const FitResult& fit = step.fit;
  auto& [figures, lines] = step.summary;
  const std::string_view method = kFitMethodNames.at(static_cast<std::size_t>(step.options.method));
  const std::vector<Gradient>& gradients = step.scan.table.gradients;
  std::vector<double> used;
  std::vector<double> left_out;
  for (const Shell& shell : shells_of(gradients))
    (gradients[shell.volumes.front()].b <= step.options.max_b ? used : left_out).push_back(shell.b);
  figures["device"] = fit.device;
  figures["fit"] = {{"device", fit.device},
                    {"method", method},
                    {"shells", used},
                    {"shells_left_out", left_out},
                    {"volumes_used", fit.volumes_used},
                    {"voxels_fitted", fit.voxels_fitted},
                    {"voxels_unfit", fit.voxels_unfit}};
  lines.push_back(fmt::format("Fitted {} to {} volumes at b = {} by {}, on {}.",
                              count_of(fit.voxels_fitted, "voxel"), fit.volumes_used, listed(used), method,
                              fit.device));
  if (!left_out.empty())
    lines.push_back(
        fmt::format("The volumes at b = {} were left out; --bmax inf takes them too.", listed(left_out)));
  if (fit.voxels_unfit > 0) {
    lines.push_back(fmt::format("{} had too few usable samples, and {} set to 0.",
                                count_of(fit.voxels_unfit, "voxel"), fit.voxels_unfit == 1 ? "was" : "were"));
  }
}

}  // namespace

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

FitStep fit_scan(Scan scan, const FitSettings& settings, Job& job) {
  FitStep step{std::move(scan), settings.options};
  step.options.mask = mask_for_scan(step.scan, settings.mask, job);
  step.options.max_b = b_limit(step.scan.table.gradients, step.options.max_b);
  const bool checks =
      settings.table_check == TableCheck::rank ||
      (settings.table_check == TableCheck::mend && std::ranges::any_of(step.options.maps, holds_directions));
  if (checks) step.options.maps.push_back(Map::tensor);
  fit_maps(step, job);
  if (checks) {
    step.check = job.timed("check", [&] { return check_table(step, settings, job.execution); });
    if (settings.table_check == TableCheck::mend) mend_table(step, job);
    if (step.is_mended) fit_maps(step, job);
    summarise_check(step, job.execution);
  }
  summarise_fit(step);
  return step;
}

FitStep fit_in_mask(Scan scan, const FitOptions& options, const Job& job) {
  FitStep step{std::move(scan), options};
  step.options.max_b = b_limit(step.scan.table.gradients, options.max_b);
  fit_maps(step, job);
  summarise_fit(step);
  return step;
}

CheckedScan check_scan(Scan scan, const RegionSource& mask, TableCheck table_check, Job& job) {
  FitStep step{std::move(scan)};
  step.options.mask = mask_for_scan(step.scan, mask, job);
  if (table_check != TableCheck::skip) {
    step.options.max_b = b_limit(step.scan.table.gradients, 0);
    job.timed("check", [&] {
      step.fit = fit_tensors(step.scan.dwi(), step.options, job.execution);
      step.check = check_table(step, {.mask = mask}, job.execution);
    });
    mend_table(step, job);
    summarise_check(step, job.execution);
  }
  return {std::move(step.scan), step.options.mask, step.is_mended, step.summary};
}

void refuse_unmendable_table(const FitStep& step) {
  const GradientCheck& check = *step.check;
  if (check.verdict != GradientVerdict::unclear || !check.given_is_beaten) return;
  throw file_error(
      step.scan.table.file,
      fmt::format("this gradient table is flipped or swapped, and the scan cannot tell how: fibres are "
                  "{:.3g} mm long with it, {:.3g} mm with its axes as '{}' and {:.3g} mm as '{}'",
                  check.ranking[check.given].mean_length_mm, check.ranking[0].mean_length_mm,
                  check.ranking[0].axes, check.ranking[1].mean_length_mm, check.ranking[1].axes),
      "Mend it with `tracta dti check` on a whole head of the same protocol, or take it as it is with "
      "--no-fix-gradients");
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
    const GradientVariant& chosen = check.ranking[check.chosen];
    return fmt::format(
        "The gradient table is flipped or swapped: with its axes as '{}', fibres are {:.3g} mm long rather "
        "than {:.3g} mm, and {:.0f}% longer than with any other flip or swap.",
        chosen.axes, chosen.mean_length_mm, check.ranking[check.given].mean_length_mm, lead_percent);
  }
  if (check.seeds == 0)
    return "This scan cannot tell whether the gradient table is right: it has almost no anisotropy, or only "
           "one slice.";
  return fmt::format(
      "This scan cannot tell whether the gradient table is right: fibres are {:.3g} mm long with its axes "
      "as '{}' and {:.3g} mm as '{}'.{}",
      best.mean_length_mm, best.axes, check.ranking[1].mean_length_mm, check.ranking[1].axes,
      !check.given_is_beaten
          ? ""
          : fmt::format(" As given they are only {:.3g} mm.", check.ranking[check.given].mean_length_mm));
}

}  // namespace tracta::mri
